"""The samples of a cage of unnamed animals: one for each body in view in a bin, and never more than the cage holds.

Here `who` is a track, and not an animal. One animal may be two tracks in a bin, or one in each camera.
"""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints, repeats
from behavgenome.core.tables import OTHER
from behavgenome.core.timeline import Genome
from behavgenome.sampling import samples
from behavgenome.sampling.tallies import Points, take

COUNTED, SURPLUS = "animal already counted in its bin", "more bodies than the cage has animals"
_BIN = ("animal", "start")


def _at_fullest_moment(since: Ints, until: Ints, bins: Ints) -> NDArray[np.bool_]:
    """Which stretches hold the first moment of their bin at which the most are in view. Both ends are included."""
    in_view = np.searchsorted(np.sort(since), since, "right") - np.searchsorted(np.sort(until), since, "left")
    order = np.lexsort((since, -in_view, bins))
    fullest = order[~repeats(bins[order])]
    moment = since[fullest][np.searchsorted(bins[fullest], bins)]
    return (since <= moment) & (moment <= until)


def counted(
    points: Points, confidence: NDArray | None, headcount: int, genome: Genome, bin_ms: int
) -> tuple[Points, Counter[str]]:
    """Of one clip's points that are `in_order`, those of the bodies that count, and the others by their reason.

    Only tracks that are in view at one moment are surely different animals. Of too many, the longest are kept, and
    then the surest. `confidence` is for the clip's rows.
    """
    who, at = points["who"], points["at"]
    if not len(at):
        return points, Counter()
    first = np.flatnonzero(~repeats(who, genome.bin_starts(at, bin_ms)))
    rows = np.diff(first, append=len(at))
    start, end = genome.bins(at[first], bin_ms)
    # A track that goes on into the next bin is there until then, though the tracker may miss a frame.
    goes_on = np.append(repeats(who) & (np.diff(at, prepend=at[0]) <= bin_ms), False)
    since = np.where(goes_on[first], start, at[first])
    until = np.where(goes_on[first + rows], end - 1, at[first + rows - 1])
    distinct = _at_fullest_moment(since, until, start)

    sureness = np.zeros(len(first)) if confidence is None else confidence[points["index"][first]]
    order = np.lexsort((-sureness, -np.bincount(who)[who[first]], ~distinct, start))
    kept = distinct.copy()
    kept[order] &= np.arange(len(order)) - np.searchsorted(start[order], start[order]) < headcount
    counts = Counter({COUNTED: int(rows[~distinct].sum()), SURPLUS: int(rows[distinct & ~kept].sum())})
    return take(points, np.flatnonzero(kept.repeat(rows))), counts


def _sightings(tallies: pl.DataFrame) -> pl.DataFrame:
    """A row for each track and bin. Those of a bin are in the order of the cameras, with the longest tracks first."""
    views = samples.views_of(tallies.with_columns(who="track"))
    found = tallies[views["row"]].with_columns(
        **{name: views[name] for name in samples.SUMS}, own_rows=views["rows"], rows=views["rows"].astype(np.int64)
    )
    return found.sort(*_BIN, ~pl.col("preferred"), "view", -pl.len().over("track").cast(pl.Int64), "track")


def _of_one_clip() -> pl.Expr:
    """Where a bin spans two clips of one camera, the clip that shows more bodies in it stands for both."""
    return pl.col("rank") == pl.col("rank").sort_by("bodies", "rank").last().over(*_BIN, "view", "individual")


def _across_cameras(sightings: pl.DataFrame) -> pl.DataFrame:
    """A row for each body, with the `reason` if it does not count.

    The first body that each camera sees in a zone is taken for the same animal, and so on for the second.
    """
    same = (*_BIN, "where", "nth")
    # A zone that only one camera ever has an animal in is out of the others' sight.
    in_common = (pl.col("view").n_unique().over("animal", "where") > 1) | (pl.col("location") == OTHER)
    table = sightings.with_columns(nth=pl.int_range(pl.len()).over(*_BIN, "view", "where"), in_common=in_common)
    table = table.with_columns(
        pl.col("rows").sum().over(same),
        agreed=pl.len().over(same) >= pl.col("running"),
        is_first=pl.int_range(pl.len()).over(same) == 0,
        most_in_common=pl.col("in_common").sum().over(*_BIN, "view"),
    )
    table = table.with_columns(
        pl.col("most_in_common").max().over(_BIN),
        dissenting=pl.col("view").filter(~pl.col("agreed")).n_unique().over(_BIN),
    ).filter("is_first")
    unconfirmed = (pl.col("agreement") == "all") & ~pl.col("agreed")
    # Where any camera will do, two that put one animal in different zones must not make two of it.
    again = pl.col("in_common") & (pl.col("in_common").cum_sum().over(_BIN) > pl.col("most_in_common"))
    table = table.with_columns(
        reason=pl.when(unconfirmed & (pl.col("dissenting") >= pl.col("running")))
        .then(pl.lit(samples.DISAGREE))
        .when(unconfirmed)
        .then(pl.lit(samples.ONE_SIDED))
        .when((pl.col("agreement") != "all") & again)
        .then(pl.lit(COUNTED))
    )
    surplus = pl.col("reason").is_null().cum_sum().over(_BIN) > pl.col("headcount")
    return table.with_columns(pl.col("reason").fill_null(pl.when(surplus).then(pl.lit(SURPLUS))))


def combine(tallies: pl.DataFrame, coverage: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """As `samples.combine`, for tallies that also carry their `track`, `individual` and `headcount`."""
    found = _sightings(tallies)
    found = found.with_columns(running=samples.cameras_running(found, coverage), bodies=pl.len().over(*_BIN, "rank"))
    found = found.with_columns(reason=pl.when(~_of_one_clip()).then(pl.lit(COUNTED)))
    bodies = _across_cameras(found.filter(pl.col("reason").is_null()))
    kept = samples.averaged(bodies.filter(pl.col("reason").is_null())).with_columns(who="track").sort("who", "start")
    refused = pl.concat([found, bodies.select(found.columns)]).drop_nulls("reason")
    return samples.with_speed(kept).sort(*_BIN, "track"), refused
