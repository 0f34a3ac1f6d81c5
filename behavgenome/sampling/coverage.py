"""When each animal was being recorded. All tables here are on the line."""

from collections.abc import Iterable, Mapping

import polars as pl

from behavgenome.core import intervals

OBSERVED = "observed"  # what recorded is for a source with no camera
RECORDED, FAILED, AWAY, EXCLUDED = "recorded", "failed", "away", "excluded"


def _moved(pieces: pl.DataFrame) -> pl.DataFrame:
    return pieces.with_columns(pl.col("clip_ms") + pl.col("start") - pl.col("was")).drop("was")


def clip(coverage: pl.DataFrame, within: pl.DataFrame) -> pl.DataFrame:
    """`intervals.clip`, keeping each piece's place in its clip."""
    return _moved(intervals.clip(coverage.with_columns(was="start"), within))


def subtract(coverage: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    return _moved(intervals.subtract(coverage.with_columns(was="start"), other))


def without_overlaps(coverage: pl.DataFrame) -> pl.DataFrame:
    """Where clips of one camera overlap, the one of higher `precedence` keeps the time."""
    view = ("cage", "camera", "animal")
    ordered = coverage.sort(*view, "start")
    if not ordered.select((pl.col("start") < pl.col("end").cum_max().shift()).over(view).any()).item():
        return coverage
    kept = []
    for _, clips in ordered.group_by(view, maintain_order=True):
        taken = intervals.spans([], [])
        for spans in clips.sort("precedence", descending=True, maintain_order=True).partition_by("precedence"):
            kept.append(subtract(spans, taken))
            taken = intervals.union(pl.concat([taken, spans.select("start", "end")]))
    return pl.concat(kept)


def mark(coverage: pl.DataFrame, periods: Iterable[tuple[pl.Expr, pl.DataFrame]], status: str) -> pl.DataFrame:
    """Give `status` to the recorded time in each table of periods, for the rows that its condition picks."""
    for picks, spans in periods:
        hit = (picks & pl.col("status").is_in([RECORDED, OBSERVED])).fill_null(False)
        rows = coverage.filter(hit)
        marked = clip(rows, intervals.union(spans)).with_columns(status=pl.lit(status))
        coverage = pl.concat([coverage.remove(hit), subtract(rows, spans), marked])
    return coverage


def recorded(coverage: pl.DataFrame) -> pl.DataFrame:
    """The rows that say that an animal was recorded."""
    return coverage.filter(pl.col("status") == RECORDED, pl.col("animal").is_not_null())


def stays(coverage: pl.DataFrame, periods: Mapping[str, tuple[int, int]]) -> pl.DataFrame:
    """When each animal lived in each cage: until it is recorded in another, unless its source's period says more."""
    since, until = (
        pl.col("source").replace_strict({s: p[side] for s, p in periods.items()}, default=None, return_dtype=pl.Int64)
        for side in (0, 1)
    )
    ordered = coverage.with_columns(since=since, until=until).sort("animal", "start", "cage")
    runs = ordered.group_by("animal", "cage", pl.struct("animal", "cage").rle_id().alias("run")).agg(
        pl.col("start", "since").min(), pl.col("end", "until").max()
    )
    left = pl.col("end").shift().over("animal").fill_null(-intervals.ENDLESS)
    runs = runs.sort("run").with_columns(start=pl.when(pl.col("since") >= left).then("since").otherwise("start"))
    return runs.select(
        "animal", "cage", "start", end=pl.min_horizontal("until", pl.col("start").shift(-1).over("animal"))
    )


def in_two_cages(coverage: pl.DataFrame) -> dict | None:
    """A row at whose start its animal is recorded in the cage `other` as well."""
    ordered = recorded(coverage).sort("animal", "start")
    reach = pl.col("end").cum_max().over("animal")
    ordered = ordered.with_columns(reach=reach, other=pl.when(pl.col("end") == reach).then("cage").forward_fill())
    before = ordered.with_columns(pl.col("reach", "other").shift().over("animal"))
    clashes = before.filter(pl.col("start") < pl.col("reach"), pl.col("cage") != pl.col("other"))
    return clashes.row(0, named=True) if len(clashes) else None
