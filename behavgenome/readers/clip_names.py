"""What a file's name says: the clip, its start, its camera and its animal."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from behavgenome.core import timeline
from behavgenome.core.errors import InputError, SettingError, quote
from behavgenome.core.names import natural
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.readers import idtracker_session

_VIDEOS = "mp4|m4v|mov|webm|mkv|avi|ogv|h264|mpg|mts|wmv"
_SUFFIXES = rf"(\.(gz|csv|tsv|txt|xlsx?|h5|hdf5|nwb|slp|np[yz]|parquet|{_VIDEOS}|analysis|predictions))+$"
_SCORER = r"(?<=.)((DLC_|DeepCut_).*shuffle\d.*|_DLC_3D(_filtered)?$|_superanimal_.*)"
_CODES = {
    "%Y": r"(?P<Y>\d{4})",
    **{f"%{code}": rf"(?P<{code}>\d\d)" for code in "ymdHMS"},
    "%f": r"(?P<f>\d{1,6})",
    "{camera}": r"(?P<camera>[^_/]+?)",
    "{animal}": r"(?P<animal>[^/]+?)",
    "*": ".*?",
}
STAMP = re.compile(
    r"(?<!\d)(?P<Y>19[7-9]\d|20\d\d)[-_.]?(?P<m>[01]\d)[-_.]?(?P<d>[0-3]\d)[-_ T]*(?:at )?"
    r"(?P<H>[0-2]\d)[-_.:h]?(?P<M>[0-5]\d)(?:[-_.:m]?(?P<S>[0-5]\d))?(?!\d)(?P<zone>Z(?![a-z]))?"
)
Readings = dict[str, tuple[int, int]]  # the earlier and later instant that each name may mean; mostly they are one
_NEAR = 6 * HOUR


class NameFacts(NamedTuple):
    start: str | None = None
    camera: str | None = None
    animal: str | None = None


def clip_name(path: PurePath | str) -> str:
    """A file's name without what trackers add to the name of its video. idtracker.ai names only the folder."""
    path = path if isinstance(path, PurePath) else PurePath(path)
    if video := idtracker_session.video_name(path):
        return video
    stem = re.sub(_SUFFIXES, "", path.name, flags=re.IGNORECASE)
    return re.sub(_SCORER, "", stem).removeprefix("prediction_") or stem


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(%.|\{\w*\}|\*)", re.sub(_SUFFIXES, "", pattern).removeprefix("prediction_"))
    codes = [piece for piece in pieces[1::2] if piece != "*"]
    if not codes or set(codes) - set(_CODES) or len(set(codes)) < len(codes) or pieces.count("*") > 4:
        raise InputError(
            f"name_pattern {quote(pattern)} cannot be used",
            'Use each of %Y %y %m %d %H %M %S %f {camera} {animal} at most once, as in "*_%Y%m%d_%H%M%S_{camera}"',
        )
    return re.compile("(?:^|/)" + "".join(_CODES.get(piece, re.escape(piece)) for piece in pieces) + "$")


def name_facts(name: str, pattern: str | None) -> NameFacts:
    """Read a clip's name. A pattern may reach into its folders; without one, a year-first stamp is its start."""
    matches = list(_compiled(pattern).finditer(name) if pattern else STAMP.finditer(name.rpartition("/")[2]))
    if pattern and not matches:
        raise SettingError(
            f"the name {quote(name)} does not fit name_pattern {quote(pattern)}",
            "Correct the pattern; * stands for any text",
        )
    part = {code: value for code, value in matches[-1].groupdict().items() if value} if matches else {}
    start = None
    if "m" in part and "d" in part:
        day = f"{part.get('Y') or '20' + part.get('y', '')}-{part['m']}-{part['d']}"
        time = ":".join(part.get(code, "00") for code in "HMS")
        start = f"{day} {time}.{part.get('f', '0')}{part.get('zone', '')}"
    return NameFacts(start, part.get("camera"), part.get("animal"))


def name_start(facts: NameFacts, timezone: str) -> int | None:
    if facts.start is None:
        return None
    try:
        moment = datetime.fromisoformat(facts.start)
    except ValueError:
        raise InputError(f"the name gives the start {facts.start}, which is no date", "Set name_pattern") from None
    try:
        return timeline.instant_at(moment, timezone)
    except InputError as error:
        raise SettingError(error.problem, "Give the clip's start, with its offset from UTC, in a clips table") from None


# When the clocks go back, the names of one hour are used twice.


def _by_rhythm(readings: Readings) -> dict[str, int]:
    """A camera that starts a clip every ten minutes goes on so through the change. Each step must fit one name."""
    unsure = {name: both for name, both in readings.items() if both[0] < both[1]}
    first = min(early for early, _ in unsure.values())
    before = sorted(at for at, late in readings.values() if at == late < first)
    after = sorted(at for at, late in readings.values() if at == late > first)
    steps = np.r_[np.diff(before[-6:]), np.diff(after[:6])]
    if not before or not len(steps):
        return {}
    step, at, placed = np.median(steps), before[-1], {}
    slack = 2 * np.median(np.abs(steps - step)) + SECOND
    while unsure:
        fits = [(name, one) for name, both in unsure.items() for one in both if abs(one - at - step) <= slack]
        if len(fits) != 1:
            return {}
        name, at = fits[0]
        placed[name] = at
        del unsure[name]
    return placed if not after or abs(after[0] - at - step) <= slack else {}


def _by_number(readings: Readings) -> dict[str, int]:
    """In the order of a running number in the names, the clock steps back just once."""
    names = sorted(readings, key=natural)
    back = [at for at, (a, b) in enumerate(pairwise(names), 1) if readings[b][0] <= readings[a][0]]
    if len(back) != 1 or all(early < late for early, late in readings.values()):
        return {}
    placed = {name: readings[name][at >= back[0]] for at, name in enumerate(names)}
    return placed if all(a < b for a, b in pairwise(placed.values())) else {}


def _series(readings: Readings, shared: Callable[[str], object]) -> Iterator[Readings]:
    groups: dict[object, Readings] = defaultdict(dict)
    for name, both in readings.items():
        groups[shared(name)][name] = both
    return (group for group in groups.values() if any(early < late for early, late in group.values()))


def _readings(names: Iterable[str], pattern: str | None, timezone: str) -> Readings:
    found = {}
    for name in names:
        with suppress(InputError, ValueError):  # the clip's own stage reports a name that cannot be read
            if start := name_facts(name, pattern).start:
                found[name] = timeline.both_instants(datetime.fromisoformat(start), timezone)
    return found


def repeated_hour_starts(names: Sequence[str], pattern: str | None, timezone: str) -> dict[str, int]:
    """The starts of clips that are named in the hour that happens twice, where their order shows which it is."""

    def camera(name: str) -> object:
        return name_facts(name, pattern)[1:] if pattern else STAMP.sub("", name.rpartition("/")[2])

    def numbered(name: str) -> object:
        return name_facts(name, pattern)[1:], re.sub(r"\d", "", name)

    readings, placed = _readings(names, pattern, timezone), dict[str, int]()
    unsure = {name: early for name, (early, late) in readings.items() if early < late}
    for night in {at // _NEAR: at for at in unsure.values()}.values():
        near = {name: both for name, both in readings.items() if abs(both[0] - night) < _NEAR}
        for settle, shared in ((_by_rhythm, camera), (_by_number, numbered)):
            for series in _series(near, shared):
                placed |= {name: at for name, at in settle(series).items() if name in unsure}
    return placed
