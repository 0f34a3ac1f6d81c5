"""What a file's name says: the clip, its start, its camera and its animal."""

import re
from datetime import datetime
from functools import cache
from pathlib import Path, PurePath
from typing import NamedTuple

from behavgenome.core import timeline
from behavgenome.core.errors import InputError, SettingError, quote
from behavgenome.readers import idtracker_session

_VIDEOS = "mp4|m4v|mov|webm|mkv|avi|ogv|h264|mpg|mts|wmv"
_SUFFIXES = rf"(\.(gz|csv|tsv|txt|xlsx?|h5|hdf5|slp|npy|parquet|{_VIDEOS}|analysis|predictions))+$"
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


class NameFacts(NamedTuple):
    start: str | None = None
    camera: str | None = None
    animal: str | None = None


def clip_name(path: PurePath | str) -> str:
    """A file's name without what trackers add to the name of its video. idtracker.ai names only the folder."""
    if video := idtracker_session.video_name(Path(path)):
        return video
    stem = re.sub(_SUFFIXES, "", Path(path).name, flags=re.IGNORECASE)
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
