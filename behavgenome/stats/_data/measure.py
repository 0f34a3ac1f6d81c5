"""One animal's measure: a running total, and the time or count that it is divided by."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.intervals import Ints
from behavgenome.core.measures import PER_HOUR, SHARE, kind_of
from behavgenome.core.tables import Floats
from behavgenome.core.timeline import HOUR, MINUTE, SECOND
from behavgenome.core.totals import Bounds, Signal, Windows, divide


class ObservedTime:
    """When someone was looking at one animal, under each set-up: a cage with the cameras that ran in it."""

    def __init__(self, setups: Mapping[tuple[str, ...], pl.DataFrame]) -> None:
        ranked = sorted(setups.items(), key=lambda item: (-intervals.length(item[1]), item[0]))
        self.setups = [intervals.bounds(intervals.union(spans)) for _, spans in ranked]
        self.spans = intervals.union(pl.concat(spans.select("start", "end") for _, spans in ranked))
        self.time = Signal.time(self.spans)
        commonest = {cage: spans.select("start", "end") for (cage, *_), spans in reversed(ranked)}
        self.usual = intervals.union(pl.concat(commonest.values()))  # under each cage's commonest set-up

    @cached_property
    def stretches(self) -> Bounds:
        """The watched time, without the short breaks between clips."""
        return intervals.bounds(intervals.union(self.spans, MINUTE))

    @cached_property
    def sampled(self) -> bool:
        """Whether it is made of short sessions, such as focal samples, which no other day repeats exactly."""
        start, end = self.stretches
        return bool(np.median(end - start) < 30 * MINUTE)

    def setup_of(self, windows: Windows) -> Ints:
        """The set-up that holds most of each window."""
        if len(self.setups) == 1:
            return np.zeros(windows.size, np.int64)
        return np.argmax([windows.clip(spans).lengths for spans in self.setups], axis=0)

    def under(self, windows: Windows, setup: Ints) -> Windows:
        """Each window without the time in which other cameras ran than those of its own `setup`."""
        if len(self.setups) == 1:
            return windows
        own = setup[windows.owner]
        parts = [windows.take(own == number).clip(spans) for number, spans in enumerate(self.setups)]
        owner, start, end = (np.concatenate([part[field] for part in parts]) for field in (0, 1, 2))
        return Windows(owner, start, end, windows.size)


@dataclass(frozen=True, eq=False)
class Denominator:
    """What a measure is divided by, and the watched time in which that was counted. `name` seeds the tests' draws."""

    name: str
    signal: Signal
    watch: ObservedTime
    is_time: bool = True

    def seconds(self, sums: Floats | float) -> Floats:
        """NaN if it is a count, as of bouts."""
        return np.asarray(sums) / (SECOND if self.is_time else np.nan)


@dataclass(frozen=True, eq=False)
class Measure:
    """One animal's measure, of a kind in `core.measures`. Its value in a window is its sum over its basis's sum."""

    name: str
    signal: Signal
    basis: Denominator
    length_unit: str = ""  # px or cm, where the kind's unit has a place for it
    per_ms: int = 1  # a count with no unit of time is given for each this many ms

    @cached_property
    def unit(self) -> str:
        return kind_of(self.name).unit.format(self.length_unit)

    @property
    def scale(self) -> int:
        return HOUR if self.unit == PER_HOUR else self.per_ms

    def sums(self, windows: Windows) -> tuple[Floats, Floats]:
        return windows.sum(self.signal) * self.scale, windows.sum(self.basis.signal)

    def values(self, windows: Windows) -> Floats:
        return divide(*self.sums(windows))

    def usual(self, windows: Windows) -> tuple[Floats, Floats]:
        """`sums` over the time in which the cage's usual cameras ran."""
        watch = self.basis.watch
        return self.sums(windows.clip(intervals.bounds(watch.usual)) if len(watch.setups) > 1 else windows)

    def total(self, sums: Floats) -> Floats:
        """Sums as seconds, a count or an amount. A mean, such as speed, has no total."""
        return sums / {SHARE: SECOND if self.basis.is_time else 1, PER_HOUR: self.scale}.get(self.unit, np.nan)
