"""Quantities as running totals on the timeline, so that the sum over any window costs two look-ups."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import intervals
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Floats

Bounds = tuple[Ints, Ints]


def divide(top: NDArray | float, bottom: NDArray | float) -> Floats:
    """A ratio that is NaN, and never zero, where nothing was observed."""
    top, bottom = np.broadcast_arrays(top, bottom)
    return np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0)


class Signal(NamedTuple):
    """A running total, known at some instants (`knots`), which grows evenly between them."""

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
    """`size` windows, each made of any number of pieces. `owner` is the window that each piece belongs to."""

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
