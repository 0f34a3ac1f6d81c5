"""Factorial analysis of variance, and Tukey's test, as R's `aov` and `emmeans` give them.

They work on the cells' means, and count degrees of freedom by rank, so that empty cells do no harm.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import polars as pl

from behavgenome.stats._data.observations import TooLittle

RESIDUALS = "residuals"
WARNING = "published test; its false positive rate is far above 5%"


def _cells(table: pl.DataFrame, factors: Sequence[str]) -> tuple[pl.DataFrame, float, int]:
    """Each cell's mean and size, and the sum of squares and degrees of freedom within cells."""
    value = pl.col("value")
    cells = table.sort(*factors, "value").group_by(factors, maintain_order=True)
    found = cells.agg(mean=value.mean(), n=pl.len().cast(pl.Int64), within=((value - value.mean()) ** 2).sum())
    within, freedom = float(found["within"].sum()), len(table) - len(found)
    if freedom < 1 or within <= 1e-20:
        raise TooLittle("there are too few differing values for an analysis of variance", "Record more days")
    return found, within, freedom


def anova(table: pl.DataFrame, factors: Sequence[str]) -> pl.DataFrame:
    """Sequential sums of squares of `value`, for the factors and all their interactions."""
    from scipy.special import fdtrc

    cells, within, freedom = _cells(table, factors)
    weight = np.sqrt(cells["n"].to_numpy())
    means, design, rows = cells["mean"].to_numpy() * weight, weight[:, None], []
    left, rank = float(((means - weight * (weight @ means) / (weight @ weight)) ** 2).sum()), 1
    for term in (term for size in range(len(factors)) for term in combinations(factors, size + 1)):
        level = cells.select(pl.struct(term).rank("dense") - 1).to_series().to_numpy()
        design = np.hstack([design, np.eye(level.max() + 1)[level] * weight[:, None]])
        fit, _, new_rank, _ = np.linalg.lstsq(design, means, rcond=1e-10)
        new_left = float(((means - design @ fit) ** 2).sum())
        if df := int(new_rank) - rank:
            squares = max(left - new_left, 0)
            f = squares / df / (within / freedom)
            rows.append((" x ".join(term), df, squares, f, float(fdtrc(df, freedom, f))))
        left, rank = new_left, int(new_rank)
    schema = {"term": pl.String, "df": pl.Int64, **dict.fromkeys(["sum_sq", "f", "p"], pl.Float64)}
    return pl.DataFrame([*rows, (RESIDUALS, freedom, within, None, None)], schema, orient="row")


def tukey(table: pl.DataFrame, factor: str, by: str, reference: str) -> pl.DataFrame:
    """Each level of `factor` against `reference` within each level of `by`, adjusted for all pairs there."""
    from scipy.stats import studentized_range

    cells, within, freedom = _cells(table, [by, factor])
    usual = cells.filter(pl.col(factor) == reference).select(by, usual="mean", m="n")
    pairs = cells.with_columns(levels=pl.len().over(by)).join(usual, by, maintain_order="left")
    pairs = pairs.filter(pl.col(factor) != reference).with_columns(
        difference=pl.col("mean") - pl.col("usual"),
        se=(within / freedom * (1 / pl.col("n") + 1 / pl.col("m"))).sqrt(),
        df=pl.lit(freedom, pl.Int64),
    )
    t = (pairs["difference"] / pairs["se"]).to_numpy()
    p = studentized_range.sf(np.abs(t) * np.sqrt(2), pairs["levels"].to_numpy(), freedom)
    return pairs.select(by, factor, "n", "mean", "difference", "se", "df", t=t, p=pl.Series(p, dtype=pl.Float64))
