"""Interval arithmetic on bare integers. Intervals are half-open; touching is not overlapping.

The kernels take arrays. The verbs below them take tables with `start` and `end` on one line of time.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import limits

Ints = NDArray[np.int64]
ENDLESS = 2**62


def spans(start: Sequence[int] | Ints, end: Sequence[int] | Ints) -> pl.DataFrame:
    """A table of intervals."""
    return pl.DataFrame({"start": np.asarray(start, np.int64), "end": np.asarray(end, np.int64)})


def from_pairs(pairs: Sequence[tuple[int, int]]) -> pl.DataFrame:
    """A table of intervals, from the start and end of each. There must be at least one."""
    start, end = zip(*pairs, strict=True)
    return spans(start, end)


def bounds(table: pl.DataFrame) -> tuple[Ints, Ints]:
    """The starts and ends of a table."""
    return table["start"].to_numpy(), table["end"].to_numpy()


def repeats(*columns: NDArray) -> NDArray[np.bool_]:
    """Which rows equal the one above."""
    same = np.ones(len(columns[0]), bool)
    same[:1] = False
    for column in columns:
        same[1:] &= column[1:] == column[:-1]
    return same


def distinct(values: Ints) -> Ints:
    """As `np.unique`, whose hashing is ten times slower on millions of times that are nearly in order."""
    values = np.sort(values, kind="stable")
    return values[~repeats(values)]


def expand_ranges(first: Ints, count: Ints) -> tuple[Ints, Ints]:
    """Many ranges at once: for each of their numbers, the range that it belongs to, and the number.

    With first = [10, 50] and count = [2, 3], that is [0, 0, 1, 1, 1] and [10, 11, 50, 51, 52].
    """
    limits.check(int(count.sum()), limits.ROWS, "pieces of time", "Check the ends of the rows, and the window")
    owner = np.repeat(np.arange(len(count)), count)
    return owner, np.arange(len(owner)) - np.repeat(np.cumsum(count) - count - first, count)


def overlap_pairs(a: tuple[Ints, Ints], b: tuple[Ints, Ints]) -> tuple[Ints, Ints, Ints, Ints]:
    """Row of `a`, row of `b`, start and end of every overlap. `b` is sorted and disjoint."""
    first = np.searchsorted(b[1], a[0], side="right")
    count = np.searchsorted(b[0], a[1], side="left") - first
    count = np.where(a[1] > a[0], np.maximum(count, 0), 0)
    i, j = (np.arange(len(first)), first) if (count == 1).all() else expand_ranges(first, count)
    return i, j, np.maximum(a[0][i], b[0][j]), np.minimum(a[1][i], b[1][j])


def containing(points: Ints, b: tuple[Ints, Ints]) -> Ints:
    """The row of `b` that holds each point, or -1. `b` is sorted and disjoint."""
    row = np.searchsorted(b[0], points, side="right") - 1
    return np.where(points < np.append(b[1], -ENDLESS)[row], row, -1)


def split_at_multiples(start: Ints, end: Ints, width: int) -> tuple[Ints, Ints, Ints]:
    """Row, start and end of each piece, when intervals are cut at every multiple of `width`."""
    rows, cell = expand_ranges(start // width, (end - 1) // width - start // width + 1)
    return rows, np.maximum(start[rows], cell * width), np.minimum(end[rows], (cell + 1) * width)


def merged(start: Ints, end: Ints, gap: int = 0) -> tuple[Ints, Ints]:
    """Sorted, disjoint intervals over the same time, with gaps of up to `gap` closed."""
    if not len(start):
        return start, end
    if (start[1:] < start[:-1]).any():
        # The time that they cover does not depend on their pairing. A stable sort gains from runs that are in order.
        start, end = np.sort(start, kind="stable"), np.sort(end, kind="stable")
    reach = np.maximum.accumulate(end)
    breaks = np.flatnonzero(start[1:] > reach[:-1] + gap)
    return start[np.append(0, breaks + 1)], reach[np.append(breaks, -1)]


def outside(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """All the time that no interval covers, sorted and disjoint."""
    start, end = merged(start, end)
    return np.append(-ENDLESS, end), np.append(start, ENDLESS)


def pieces(table: pl.DataFrame, rows: Ints, start: Ints, end: Ints) -> pl.DataFrame:
    """Some rows with new bounds. Mostly they are all there, once each, and need no copying."""
    whole = len(rows) == len(table) and bool((rows == np.arange(len(rows))).all())
    return (table if whole else table[rows]).with_columns(start=start, end=end)


def union(table: pl.DataFrame, gap: int = 0) -> pl.DataFrame:
    return spans(*merged(*bounds(table), gap))


def clip(table: pl.DataFrame, within: pl.DataFrame) -> pl.DataFrame:
    """The pieces of each row that lie inside the sorted, disjoint intervals of `within`."""
    rows, _, start, end = overlap_pairs(bounds(table), bounds(within))
    return pieces(table, rows, start, end)


def subtract(table: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """The pieces of each row that lie outside every interval of `other`."""
    return clip(table, spans(*outside(*bounds(other))))


def runs(table: pl.DataFrame, column: str, gap: int = 0) -> pl.DataFrame:
    """Join neighbours of a sorted, disjoint table that share a value and are at most `gap` apart."""
    opens = (pl.col("start") > pl.col("end").shift() + gap) | pl.col(column).ne_missing(pl.col(column).shift())
    opens = opens.fill_null(True)
    return table.select(
        pl.col("start").filter(opens),
        pl.col("end").filter(opens.shift(-1, fill_value=True)),
        pl.col(column).filter(opens),
    )


def length(table: pl.DataFrame) -> int:
    """The summed length of all rows."""
    return int((table["end"] - table["start"]).sum())
