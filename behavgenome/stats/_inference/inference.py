"""What every test shares (its seed, its correction and its verdict), and the permutation tests of two means."""

import hashlib
import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from behavgenome.core.limits import check_range
from behavgenome.core.tables import Flags, Floats

ALPHA = 0.05
DRAWS = 10_000
_TIE = 1 - 1e-9  # statistics that differ only by rounding count as equal
HIGHER, LOWER, CHANGED = "higher", "lower", "changed"
POSSIBLE, UNCLEAR, TOO_LITTLE, UNTESTED = "possible", "unclear", "too little data", "not tested"


def generator(seed: int, *name: object) -> Generator:
    """A test's own random numbers, which do not depend on what else is tested."""
    return np.random.default_rng(list(hashlib.sha256(repr((seed, *map(str, name))).encode()).digest()))


def check_draws(draws: int) -> None:
    check_range(100, 200_000, draws=draws)


def q_values(*families: str) -> pl.Expr:
    """Benjamini and Hochberg's adjustment of the column `p`, within each family.

    A test holds it equal to scipy's `false_discovery_control`, whose import would add about half a second to `run`.
    """
    p = pl.col("p")
    scaled = (p * p.count() / p.rank("max")).clip(upper_bound=1)
    order = p.arg_sort(descending=True, nulls_last=True)
    q = scaled.gather(order).cum_min().gather(order.arg_sort())
    return (q.over(families) if families else q).alias("q")


def q_by_event(*families: str) -> pl.Expr:
    """The larger of the adjustments over all labels and within each.

    The first alone grows lenient when one label has many true effects, and then finds some for harmless ones too.
    """
    return pl.max_horizontal(q_values(*families), q_values("event", *families))


def holm(p: Sequence[float] | Floats) -> Floats:
    p = np.asarray(p, float)
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def verdict(effect: str | None, adjusted: str = "q") -> pl.Expr:
    """A word for each test. None of them is 'no change', which no test can show."""
    found = pl.when(pl.col(effect) > 0).then(pl.lit(HIGHER)).otherwise(pl.lit(LOWER)) if effect else pl.lit(CHANGED)
    return pl.coalesce(
        pl.when(pl.col("p").is_null()).then(pl.lit(UNTESTED)),
        pl.when(pl.col("p_min") > ALPHA).then(pl.lit(TOO_LITTLE)),
        pl.when(pl.col(adjusted) <= ALPHA).then(found),
        pl.when(pl.col("p") <= ALPHA).then(pl.lit(POSSIBLE)),
        pl.lit(UNCLEAR),
    ).alias("verdict")


def t_multiple(freedom: np.ndarray | float) -> Floats:
    """The standard errors in half a 95% interval."""
    from scipy.special import stdtrit

    return np.asarray(stdtrit(freedom, 1 - ALPHA / 2))


def mean_with_band(table: pl.DataFrame, by: Sequence[str], **columns: str) -> pl.DataFrame:
    """For each new name, a column's mean and its 95% interval (`NAME_low`, `NAME_high`). Each row is a unit."""
    first = next(iter(columns.values()))
    groups = table.group_by(by, maintain_order=True).agg(
        pl.col(first).count().cast(pl.Int64).alias("n"),
        *(pl.col(column).mean().alias(name) for name, column in columns.items()),
        *((pl.col(c).std() / pl.col(c).count().sqrt()).alias(f"{name}_low") for name, c in columns.items()),
    )
    multiple = pl.Series(t_multiple(groups["n"].to_numpy() - 1.0)).fill_nan(None)
    limits = (
        (pl.col(name) + sign * pl.col(f"{name}_low") * multiple).alias(f"{name}_{side}")
        for name in columns
        for side, sign in (("low", -1), ("high", 1))
    )
    ordered = (f"{name}{part}" for name in columns for part in ("", "_low", "_high"))
    return groups.with_columns(limits).select(*by, "n", *ordered)


def finite(table: pl.DataFrame) -> pl.DataFrame:
    """With an empty cell for each number that could not be worked out, or has no bound."""
    numbers = pl.col(pl.Float64)
    return table.with_columns(pl.when(numbers.is_finite()).then(numbers))


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float
    p_min: float


@lru_cache(maxsize=32)
def splits(a: int, b: int, draws: int, seed: int) -> Flags:
    """Which units are in the second group, in every split or in `draws` random ones. Row 0 is the true one."""
    true = np.arange(a + b) >= a
    if math.comb(a + b, b) > draws:
        return np.vstack([true, generator(seed, "splits", a, b).permuted(np.tile(true, (draws, 1)), axis=1)])
    chosen = np.array(list(combinations(range(a + b), b))[::-1])
    return (chosen[..., None] == np.arange(a + b)).any(axis=1)


@lru_cache(maxsize=32)
def _signs(count: int, draws: int, seed: int) -> Floats:
    if 2**count > draws:
        return np.vstack([np.ones(count), generator(seed, "signs", count).choice([-1.0, 1.0], (draws, count))])
    return 1.0 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)


def share_as_far(statistics: Floats) -> Floats:
    """The share of rows that lie as far from zero as row 0."""
    return (np.abs(statistics) >= np.abs(statistics[0]) * _TIE).mean(axis=0)


def least_p(a: int, b: int, draws: int) -> float:
    """Groups of one size can swap places, which gives the same difference."""
    return max((1 + (a == b)) / math.comb(a + b, b), 1 / (draws + 1))


def welch(values: Floats, second: Flags) -> tuple[Floats, Floats, Floats]:
    """The difference of means along the last axis, its standard error and degrees of freedom. NaNs are left out."""
    known, sides = np.isfinite(values), []
    values = np.where(known, values, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        for side in (~second & known, second & known):
            count = side.sum(axis=-1)
            mean = (values * side).sum(axis=-1) / count
            error = (((values - mean[..., None]) * side) ** 2).sum(axis=-1) / (count - 1) / count
            sides.append((mean, error, error**2 / (count - 1)))
        (first, a, a_part), (other, b, b_part) = sides
        return other - first, np.sqrt(a + b), (a + b) ** 2 / (a_part + b_part)


def two_groups(a: Floats, b: Floats, draws: int, seed: int) -> Difference:
    """The mean of `b` less that of `a`. Permuting Welch's t, not the means, allows for unequal spreads."""
    difference, error, freedom = welch(np.concatenate([a, b]), splits(len(a), len(b), draws, seed))
    p, least = float(share_as_far(difference / (error + 1e-12 * error.max()))), least_p(len(a), len(b), draws)
    margin = error[0] * t_multiple(freedom[0])
    return Difference(difference[0], difference[0] - margin, difference[0] + margin, max(p, least), least)


def paired(differences: Floats, draws: int, seed: int) -> Difference:
    count, mean = len(differences), float(differences.mean())
    p, least = float(share_as_far(_signs(count, draws, seed) @ differences)), max(2.0 ** (1 - count), 1 / (draws + 1))
    margin = float(differences.std(ddof=1) / np.sqrt(count) * t_multiple(count - 1))
    return Difference(mean, mean - margin, mean + margin, max(p, least), least)
