"""A day's tallies as samples: one for each animal and bin, from the cameras together."""

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.timeline import SECOND

_VIEW = ("animal", "start", "cage", "camera")


def _views(tallies: pl.DataFrame) -> pl.DataFrame:
    """What each camera saw of each animal in each bin."""
    ranked = tallies.sort(*_VIEW, "first")
    new_view = pl.any_horizontal(pl.col(*_VIEW).ne_missing(pl.col(*_VIEW).shift())).cum_sum()
    ranked = ranked.with_columns(view=new_view).with_columns(votes=pl.col("rows").sum().over("view", "location"))
    view = ranked["view"].to_numpy() - 1
    sums = {name: np.bincount(view, ranked[name].to_numpy()) for name in ("x", "y", "area", "areas", "rows")}
    winners = ranked.filter(pl.col("votes") == pl.col("votes").max().over("view"))
    winners = winners.filter(pl.col("view").is_first_distinct())  # a tie goes to the location seen first
    return winners.with_columns(**sums).with_columns(
        pl.col("x", "y") / pl.col("rows"),
        (pl.col("area") / pl.col("areas")).fill_nan(None),
        pl.col("rows").cast(pl.Int64),
    )


def _cameras_running(bins: pl.DataFrame, coverage: pl.DataFrame) -> np.ndarray:
    running = np.zeros(len(bins), np.int64)
    start, end = intervals.bounds(bins)
    rows_of = dict(bins.with_row_index().group_by("animal").agg("index").iter_rows())
    for (animal, _, _), spans in coverage.group_by("animal", "cage", "camera"):
        rows = np.array(rows_of.get(animal, []), np.int64)
        overlapping = intervals.pairs((start[rows], end[rows]), intervals.bounds(intervals.union(spans)))[0]
        running[rows[overlapping]] += 1  # once, however often a row is named
    return running


def with_speed(samples: pl.DataFrame) -> pl.DataFrame:
    """Speed on the later of two adjacent bins that one camera saw. Samples are by animal and time."""
    same = pl.col("animal", "cage", "camera", "unit", "scale")
    adjacent = pl.all_horizontal(same.eq_missing(same.shift())) & (pl.col("start") == pl.col("end").shift())
    distance = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt()
    seconds = (pl.col("start") + pl.col("end")).diff() / (2 * SECOND)  # between the bins' middles
    return samples.with_columns(speed=pl.when(adjacent).then(distance / seconds))


def combine(tallies: pl.DataFrame, coverage: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples, and the bins that were set aside, with their `reason`.

    Tallies carry their clip's `cage`, `camera`, `agreement`, `preferred`, `unit` and `scale`.
    """
    views = _views(tallies).with_columns(bin=pl.struct("animal", "start").rle_id())
    number = views["bin"].to_numpy()
    # The views of a bin are in the order of their cameras' names; the study may prefer another.
    best = np.lexsort((~views["preferred"].to_numpy(), number))
    bins = views[best[np.flatnonzero(np.diff(number, prepend=-1))]]
    differing = (views["location"] != bins["location"].gather(number)).to_numpy()
    strict = pl.col("agreement") == "all"
    reason = (
        pl.when(strict & pl.Series(np.bincount(number, differing) > 0))
        .then(pl.lit("cameras disagree"))
        .when(strict & pl.Series(np.bincount(number) < _cameras_running(bins, coverage)))
        .then(pl.lit("not seen by every camera"))
    )
    bins = bins.with_columns(reason=reason, rows=np.bincount(number, views["rows"].to_numpy()).astype(np.int64))
    kept = bins.filter(pl.col("reason").is_null())
    kept = kept.with_columns(pl.col("x", "y") / pl.col("scale"), pl.col("area") / pl.col("scale") ** 2)
    return with_speed(kept), bins.drop_nulls("reason")


def observed(samples: pl.DataFrame, recorded: pl.DataFrame) -> pl.DataFrame:
    """One animal's samples, cut to its recorded time. A speed needs the time before it to be recorded too."""
    spans = intervals.union(recorded)
    continuous = intervals.holder(samples["start"].to_numpy() - 1, intervals.bounds(spans)) >= 0
    return intervals.clip(samples.with_columns(speed=pl.when(pl.Series(continuous)).then("speed")), spans)
