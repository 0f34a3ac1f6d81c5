"""Clips that are named in the hour that happens twice, when the clocks go back. Their order may tell which it is."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

import numpy as np

from behavgenome.core import timeline
from behavgenome.core.errors import InputError
from behavgenome.core.names import natural
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.readers.clip_names import STAMP, name_facts

Readings = dict[str, tuple[int, int]]  # the earlier and later instant that each name may mean; mostly they are one
_NEAR = 6 * HOUR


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


def starts(names: Sequence[str], pattern: str | None, timezone: str) -> dict[str, int]:
    """The instants of those names in a repeated hour that their order settles."""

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
