"""Measures as running totals on the line, so that the sum over any window costs two look-ups."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import intervals
from behavgenome.core.intervals import Ints
from behavgenome.core.timeline import MINUTE, SECOND

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
Bounds = tuple[Ints, Ints]
SHARE, PER_HOUR = "share", "per hour"


def divide(top: NDArray | float, bottom: NDArray | float) -> Floats:
    """A ratio that is NaN, and never zero, where nothing was observed."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


class Signal(NamedTuple):
    """A quantity that accrues evenly between knots."""

    knots: Floats
    totals: Floats

    @classmethod
    def steps(cls, start: Ints, end: Ints, height: NDArray | int = 1) -> Self:
        """A height times the milliseconds, over intervals that are sorted and disjoint."""
        totals = np.append(0, np.cumsum(height * (end - start))).repeat(2)[1:-1]
        return cls(np.column_stack([start, end]).ravel().astype(float), totals.astype(float))

    @classmethod
    def time(cls, table: pl.DataFrame) -> Self:
        """The milliseconds that any row covers."""
        return cls.steps(*intervals.merged(*intervals.bounds(table)))

    @classmethod
    def spread(cls, start: Ints, end: Ints, amount: NDArray | float) -> Self:
        """Amounts, each shared out over its interval. The intervals may overlap."""
        knots, place = np.unique(np.concatenate([start, end]), return_inverse=True)
        rate = amount / (end - start)
        slope = np.cumsum(np.bincount(place, np.concatenate([rate, -rate]), len(knots)))
        running = np.cumsum(np.bincount(place, np.repeat([1, -1], len(start)), len(knots)))
        # Rounding leaves a trace of slope behind an interval, which a long gap would multiply.
        last_gap = np.maximum.accumulate(np.where(running == 0, np.arange(len(knots)), -1))
        slope = slope - np.append(slope, 0)[last_gap]
        return cls(knots.astype(float), np.append(0, np.cumsum(slope[:-1] * np.diff(knots)))[: len(knots)])

    @classmethod
    def points(cls, at: Ints, amount: NDArray | float = 1.0) -> Self:
        return cls.spread(at, at + 1, amount)

    def between(self, start: NDArray, end: NDArray) -> Floats:
        if not len(self.knots):
            return np.zeros(np.shape(start))
        return np.interp(end, *self) - np.interp(start, *self)


class Windows(NamedTuple):
    """`size` windows, each made of any number of pieces."""

    owner: Ints
    start: Ints
    end: Ints
    size: int

    @classmethod
    def of(cls, start: Ints, end: Ints) -> Self:
        """Windows of one piece each."""
        return cls(np.arange(start.size), start.ravel(), end.ravel(), start.size)

    @classmethod
    def joined(cls, table: pl.DataFrame) -> Self:
        """One window, from all the time that a table covers."""
        start, end = intervals.bounds(intervals.union(table))
        return cls(np.zeros(len(start), np.int64), start, end, 1)

    def take(self, which: NDArray) -> "Windows":
        return Windows(self.owner[which], self.start[which], self.end[which], self.size)

    def clip(self, within: Bounds) -> "Windows":
        rows, _, start, end = intervals.overlap_pairs((self.start, self.end), within)
        return Windows(self.owner[rows], start, end, self.size)

    def sum(self, signal: Signal) -> Floats:
        return np.bincount(self.owner, signal.between(self.start, self.end), self.size).astype(float)

    @property
    def lengths(self) -> Floats:
        return np.bincount(self.owner, self.end - self.start, self.size).astype(float)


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
    """A denominator, and the watched time of which it is a part."""

    name: str
    signal: Signal
    watch: ObservedTime
    is_time: bool = True

    def seconds(self, sums: Floats | float) -> Floats:
        """NaN if it is a count, as of bouts."""
        return np.asarray(sums) / (SECOND if self.is_time else np.nan)


@dataclass(frozen=True, eq=False)
class Measure:
    """One animal's measure. Its value in a window is its sum over its basis's sum, times `scale`."""

    name: str
    signal: Signal
    basis: Denominator
    unit: str = SHARE
    scale: float = 1.0
    on_request: bool = False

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
