"""A day's tallies as samples: one for each animal and bin, from the cameras together."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import intervals
from behavgenome.core.intervals import repeats
from behavgenome.core.tables import split
from behavgenome.core.timeline import SECOND
from behavgenome.core.tracks import DEFAULT_MOVING_SPEED
from behavgenome.sampling.zones import grouped

DISAGREE, ONE_SIDED = "cameras disagree", "not seen by every camera"
SUMS = ("x", "y", "z", "area", "areas")


def views_of(tallies: pl.DataFrame) -> dict[str, NDArray]:
    """What each camera saw of each animal in each bin: its sums, and the `row` of a tally of its usual location."""
    column = {name: tallies[name].to_numpy() for name in ("who", "start", "view", "where", "first", "rows")}
    order = np.lexsort([column[name] for name in ("first", "where", "view", "start", "who")])
    who, start, view, where, first, rows = (values[order] for values in column.values())
    number = np.cumsum(~repeats(who, start, view)) - 1
    places = np.flatnonzero(~repeats(number, where))
    # The most rows win, and a tie goes to the location seen first.
    ranked = places[np.lexsort((first[places], -np.add.reduceat(rows, places), number[places]))]
    winners = ranked[~repeats(number[ranked])]
    sums = {name: np.bincount(number, tallies[name].to_numpy()[order]) for name in (*SUMS, "rows")}
    bins = np.cumsum(~repeats(who[winners], start[winners])) - 1
    return {"row": order[winners], "bin": bins, "where": where[winners], **sums}


def cameras_running(bins: pl.DataFrame, coverage: pl.DataFrame) -> np.ndarray:
    """For each of the bins, which are in the order of their animals."""
    running = np.zeros(len(bins), np.int64)
    start, end = intervals.bounds(bins)
    edges = np.flatnonzero(np.diff(bins["who"].to_numpy().astype(np.int64), prepend=-1, append=-1))
    rows_of = {bins["animal"][int(first)]: np.arange(first, last) for first, last in pairwise(edges)}
    for (animal, _, _), spans in coverage.partition_by("animal", "cage", "camera", as_dict=True).items():
        rows = rows_of.get(animal, edges[:0])
        overlapping = intervals.overlap_pairs((start[rows], end[rows]), intervals.bounds(intervals.union(spans)))[0]
        running[rows[overlapping]] += 1  # once, however often a row is named
    return running


def averaged(bins: pl.DataFrame) -> pl.DataFrame:
    """The sums over each bin's `own_rows` as means, in the samples' unit."""
    return bins.with_columns(
        pl.col("x", "y") / pl.col("own_rows") / pl.col("scale"),
        pl.col("z").fill_nan(None) / pl.col("own_rows") / pl.col("scale"),
        (pl.col("area") / pl.col("areas") / pl.col("scale") ** 2).fill_nan(None),
    )


def with_speed(samples: pl.DataFrame) -> pl.DataFrame:
    """Speed on the later of two adjacent bins that one camera saw. Samples are by animal and time."""
    same = pl.col("who", "view", "scale")
    adjacent = pl.all_horizontal(same.eq_missing(same.shift())) & (pl.col("start") == pl.col("end").shift())
    distance = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2 + pl.col("z").diff().fill_null(0) ** 2).sqrt()
    seconds = (pl.col("start") + pl.col("end")).diff() / (2 * SECOND)  # between the bins' middles
    return samples.with_columns(speed=pl.when(adjacent).then(distance / seconds))


def combine(tallies: pl.DataFrame, coverage: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples, and the bins that were set aside, with their `reason`.

    Tallies carry their clip's `cage`, `camera`, `agreement`, `preferred`, `unit` and `scale`.
    """
    views = views_of(tallies)
    number = views["bin"]
    # The views of a bin are in the order of their cameras' names; the study may prefer another.
    ranked = np.lexsort((~tallies["preferred"].to_numpy()[views["row"]], number))
    best = ranked[~repeats(number[ranked])]
    bins = tallies[views["row"][best]].with_columns(
        **{name: views[name][best] for name in SUMS},
        own_rows=views["rows"][best],
        rows=np.bincount(number, views["rows"]).astype(np.int64),
    )
    strict = pl.col("agreement") == "all"
    reason = (
        pl.when(strict & pl.Series(np.bincount(number, views["where"] != views["where"][best][number]) > 0))
        .then(pl.lit(DISAGREE))
        .when(strict & pl.Series(np.bincount(number) < cameras_running(bins, coverage)))
        .then(pl.lit(ONE_SIDED))
    )
    bins = bins.with_columns(reason=reason)
    return with_speed(averaged(bins.filter(pl.col("reason").is_null()))), bins.drop_nulls("reason")


def _within(samples: pl.DataFrame, recorded: pl.DataFrame) -> pl.DataFrame:
    """A speed needs the time before it to be recorded too."""
    spans = intervals.union(recorded)
    continuous = intervals.containing(samples["start"].to_numpy() - 1, intervals.bounds(spans)) >= 0
    return intervals.clip(samples.with_columns(speed=pl.when(pl.Series(continuous)).then("speed")), spans)


def observed(
    stored: pl.DataFrame, recorded: Mapping[str, pl.DataFrame], zones: pl.DataFrame, moving: Mapping[str, float]
) -> dict[str, pl.DataFrame]:
    """Each animal's samples within its recorded time, with their grouped location as `label`.

    `moving` has the `moving_speed` of the sources that state one.
    """
    usual = pl.col("unit").replace_strict(DEFAULT_MOVING_SPEED, return_dtype=pl.Float64)
    samples = stored.with_columns(
        label=grouped(stored, zones),
        moving_speed=pl.col("source").replace_strict(moving, default=usual, return_dtype=pl.Float64),
    )
    return {a: _within(own, recorded[a]) for a, own in sorted(split(samples, "animal").items()) if a in recorded}
