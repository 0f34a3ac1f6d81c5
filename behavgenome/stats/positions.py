"""What the samples say of the whole study, kept as counts: which speeds are fast, and where animals were."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError
from behavgenome.core.tables import split, stack
from behavgenome.stats.signals import Bounds
from behavgenome.store.output import RERUN, Output, samples_file

SPEED_DIGITS = 2  # speeds are counted at this precision, so that a quartile needs no copy of them all
_VIEW = ("cage", "camera", "unit")
_OCCUPANCY = {
    **dict.fromkeys(["chrom", "animal", *_VIEW], pl.String),
    **dict.fromkeys(["x", "y", "cell"], pl.Float64),
    "ms": pl.Int64,
}
_SPEEDS = {"unit": pl.String, "speed": pl.Float64, "len": pl.Int64}
_CELLS = 24  # at least this many, and under twice as many, along a view's longer side


def _coarse(table: pl.DataFrame, *by: str) -> pl.DataFrame:
    corner = (pl.col("x", "y") / pl.col("cell")).floor() * pl.col("cell")
    return table.group_by(*by, *_VIEW, corner, "cell").agg(pl.col("ms").sum())


def cells(chrom: str, animal: str, samples: pl.DataFrame) -> pl.DataFrame:
    """One animal's time in each cell on one day. Cells are powers of two wide, so those of different days nest."""
    placed = samples.select(*_VIEW, "x", "y", ms=pl.col("end") - pl.col("start")).drop_nulls(["x", "y"])
    extent = max(np.ptp(placed[axis].to_numpy()) for axis in "xy") if len(placed) else 0
    cell = 2.0 ** np.floor(np.log2(max(extent, 1e-6) / _CELLS))
    return _coarse(placed.with_columns(cell=cell)).with_columns(chrom=pl.lit(chrom), animal=pl.lit(animal))


def occupancy(days: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """`cells` on one grid for each view. A day with a stray position does not set its size."""
    table = stack(days, _OCCUPANCY)
    return _coarse(table.with_columns(pl.col("cell").quantile(0.75, "higher").over(_VIEW)), "chrom", "animal")


def speed_counts(output: Output, recorded: Mapping[str, Bounds], chrom: str) -> pl.DataFrame:
    """How often each speed occurs in a day's recorded time."""
    path = output.file(samples_file(chrom))
    try:
        stored = pl.read_parquet(path, columns=["animal", "start", "unit", "speed"], glob=False)
    except pl.exceptions.PolarsError:
        raise InputError("is damaged", RERUN, path) from None
    counts = []
    for animal, own in split(stored.drop_nulls("speed"), "animal").items():
        if animal in recorded:
            inside = intervals.holder(own["start"].to_numpy() + output.genome.origins[chrom], recorded[animal]) >= 0
            counts.append(own.filter(inside).group_by("unit", pl.col("speed").round(SPEED_DIGITS)).len())
    return stack(counts, _SPEEDS)


def third_quartiles(days: Iterable[pl.DataFrame]) -> dict[str, float]:
    """The speed that a quarter of the samples reach, in each unit. It is above 0, or still animals would be fast."""
    counts = stack(days, _SPEEDS).group_by("unit", "speed").sum().sort("speed")
    reached = counts.filter((pl.col("len").cum_sum() >= 0.75 * pl.col("len").sum()).over("unit"))
    return dict(reached.group_by("unit").agg(pl.col("speed").min().clip(10.0**-SPEED_DIGITS)).sort("unit").rows())
