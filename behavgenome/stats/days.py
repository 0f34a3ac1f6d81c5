"""The study's calendar as arrays. Recordings with no date have no place in it."""

from datetime import time, timedelta

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.intervals import Ints
from behavgenome.core.timeline import DAY, HOUR, Genome, day_of, instant_of
from behavgenome.stats.signals import Windows


def day_texts(chroms: pl.Series) -> pl.Series:
    """Chromosomes as the tables of results spell them: a day as its date, and a recording with none as it is."""
    return chroms.replace({chrom: str(day) for chrom in chroms.unique() if (day := day_of(chrom))}).alias("day")


class Days:
    def __init__(self, genome: Genome) -> None:
        self.dates, self.timezone = genome.days, genome.timezone
        self.names = pl.Series([day.isoformat() for day in self.dates], dtype=pl.String)
        self.start = self.at(time())
        self.end = self.at(time(), later=1)
        self.weekend = np.array([day.weekday() >= 5 for day in self.dates], bool)
        # Clocks change at night, so counting from noon keeps the clock time of all but those small hours.
        self._origin = self.at(time(12)) - 12 * HOUR

    def __len__(self) -> int:
        return len(self.dates)

    def at(self, clock: time, later: int = 0) -> Ints:
        return np.array([instant_of(day + timedelta(later), self.timezone, clock) for day in self.dates], np.int64)

    def of(self, instants: Ints) -> Ints:
        """The day of each instant."""
        return np.searchsorted(self.start, instants, side="right") - 1

    @property
    def whole(self) -> Windows:
        return Windows.of(self.start, self.end)

    def bins(self, width: int) -> Windows:
        """A window for each day and each `width` of its clock."""
        edges = np.append(np.arange(0, DAY, width), DAY) + self._origin[:, None]
        edges = np.clip(edges, self.start[:, None], self.end[:, None])
        edges[:, 0], edges[:, -1] = self.start, self.end
        return Windows.of(edges[:, :-1], edges[:, 1:])

    def split(self, windows: Windows) -> Windows:
        return windows.clip((self.start, self.end))

    def touched(self, start: Ints, end: Ints, later: int = 0) -> np.ndarray:
        """Which days the intervals touch, with `later` more days after each."""
        first, last = self.of(start), self.of(end - 1) + later
        marked = np.zeros(len(self) + later, bool)
        marked[intervals.ranges(first, last - first + 1)[1]] = True
        return marked[: len(self)]

    def shifted(self, windows: Windows, shifts: Ints) -> Windows:
        """Windows that are `split`, at the same clock times on other days: one for each window and shift."""
        day = self.of(windows.start)
        piece, step = np.nonzero((day[:, None] + shifts >= 0) & (day[:, None] + shifts < len(self)))
        target = day[piece] + shifts[step]
        move = self._origin[target] - self._origin[day[piece]]
        start, end = (np.clip(e[piece] + move, self.start[target], self.end[target]) for e in windows[1:3])
        return Windows(windows.owner[piece] * len(shifts) + step, start, end, windows.size * len(shifts))
