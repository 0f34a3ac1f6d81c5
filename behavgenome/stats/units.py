"""Permutation tests in which each number is one independent unit: an animal, a cage or a day."""

import math
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from behavgenome.stats import inference
from behavgenome.stats.signals import Bools, Floats

_TIE = 1 - 1e-9


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float
    p_min: float


@lru_cache(maxsize=32)
def splits(a: int, b: int, draws: int, seed: int) -> Bools:
    """Which units are in the second group, in every split or in `draws` random ones. Row 0 is the true one."""
    true = np.arange(a + b) >= a
    if math.comb(a + b, b) > draws:
        return np.vstack([true, inference.generator(seed, "splits", a, b).permuted(np.tile(true, (draws, 1)), axis=1)])
    chosen = np.array(list(combinations(range(a + b), b))[::-1])
    return (chosen[..., None] == np.arange(a + b)).any(axis=1)


@lru_cache(maxsize=32)
def _signs(count: int, draws: int, seed: int) -> Floats:
    if 2**count > draws:
        return np.vstack(
            [np.ones(count), inference.generator(seed, "signs", count).choice([-1.0, 1.0], (draws, count))]
        )
    return 1.0 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)


def share_as_far(statistics: Floats) -> Floats:
    """The share of rows that lie as far from zero as row 0."""
    return (np.abs(statistics) >= np.abs(statistics[0]) * _TIE).mean(axis=0)


def least_p(a: int, b: int, draws: int) -> float:
    """Groups of one size can swap places, which gives the same difference."""
    return max((1 + (a == b)) / math.comb(a + b, b), 1 / (draws + 1))


def welch(values: Floats, second: Bools) -> tuple[Floats, Floats, Floats]:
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
    margin = error[0] * inference.t_multiple(freedom[0])
    return Difference(difference[0], difference[0] - margin, difference[0] + margin, max(p, least), least)


def paired(differences: Floats, draws: int, seed: int) -> Difference:
    count, mean = len(differences), float(differences.mean())
    p, least = float(share_as_far(_signs(count, draws, seed) @ differences)), max(2.0 ** (1 - count), 1 / (draws + 1))
    margin = float(differences.std(ddof=1) / np.sqrt(count) * inference.t_multiple(count - 1))
    return Difference(mean, mean - margin, mean + margin, max(p, least), least)
