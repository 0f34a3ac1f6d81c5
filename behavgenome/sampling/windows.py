"""Values in windows, smoothed, and joined. All of it works on bare integers, in any unit of time."""

from collections.abc import Iterable
from typing import Literal

import numpy as np
import polars as pl

from behavgenome.core import intervals

Statistic = Literal["sum", "mean", "count", "item_mean", "cover"]


def join(tracks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """Several tracks as one, in order of start. Their records may overlap."""
    joined = pl.concat(tracks)
    return joined if joined["start"].is_sorted() else joined.sort("start", maintain_order=True)


def summarise(table: pl.DataFrame, windows: pl.DataFrame, statistic: Statistic) -> pl.DataFrame:
    """A `value` for each of the sorted, disjoint windows.

    `sum` shares each record's value out by overlap. `item_mean` divides that by the records in the window, where
    those that cross its edges are one between them, as Pergola has it. `mean` weighs values by time, and leaves out
    a window that has none. `count` counts the records that start in the window, and `cover` adds up their time in it.
    """
    start, end = intervals.bounds(table)
    rows, window, first, last = intervals.overlap_pairs((start, end), intervals.bounds(windows))
    overlap = last - first

    def total(weights: np.ndarray | None) -> np.ndarray:
        return np.bincount(window, weights, len(windows)).astype(np.float64)

    if statistic in ("count", "cover"):
        return windows.with_columns(value=total(overlap if statistic == "cover" else first == start[rows]))
    value = table["value"].to_numpy()[rows]
    if statistic == "mean":
        covered = total(overlap)
        return windows.with_columns(value=total(value * overlap) / np.maximum(covered, 1)).filter(covered > 0)
    sums = total(value * (overlap / (end - start)[rows]))
    inside = overlap == (end - start)[rows]
    items = total(inside) + (total(~inside) > 0)
    return windows.with_columns(value=sums if statistic == "sum" else sums / np.maximum(items, 1))


def flatten(table: pl.DataFrame) -> pl.DataFrame:
    """A signal that does not overlap itself: where records do, their mean."""
    ordered = table.select("start", "end", "value").sort("start", "end", "value")
    start, end = intervals.bounds(ordered)
    if (start[1:] >= end[:-1]).all():
        return ordered
    edges = intervals.distinct(np.concatenate([start, end]))
    return summarise(ordered, intervals.spans(edges[:-1], edges[1:]), "mean")


def smooth(signal: pl.DataFrame, width: int) -> pl.DataFrame:
    """Each value as the mean over the `width` around its middle. A gap stays a gap, and counts for nothing."""
    if signal.is_empty():
        return signal
    start, end = (side - signal["start"][0] for side in intervals.bounds(signal))
    edges, middle = np.column_stack([start, end]).ravel(), (start + end) / 2

    def within(amounts: np.ndarray) -> np.ndarray:
        running = np.column_stack([np.cumsum(amounts) - amounts, np.cumsum(amounts)]).ravel()
        return np.interp(middle + width / 2, edges, running) - np.interp(middle - width / 2, edges, running)

    return signal.with_columns(value=within(signal["value"].to_numpy() * (end - start)) / within(end - start))


def shared_out(pieces: pl.DataFrame) -> pl.DataFrame:
    """Pieces of rows that were `whole` long: an amount is shared out among them, and a level repeats."""
    share = pl.when(kind="amount").then((pl.col("end") - pl.col("start")) / pl.col("whole")).otherwise(1)
    return pieces.with_columns(pl.col("value") * share).drop("whole")


def with_whole(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(whole=pl.col("end") - pl.col("start"))
