"""The null for events: runs of event days move as blocks, each on its own, and keep their clock times.

Each day is first set against the days around it. That takes out drift and most of what neighbouring days share,
which is what lets blocks move independently. Every step is linear in the data, so the effects that the test
would not reject follow from the same draws.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Flags, Floats
from behavgenome.core.totals import divide
from behavgenome.stats._inference.inference import ALPHA

_NEAR = 3  # event days this close share a block,
_CLUSTER = 10  # unless they go on for longer than this, when only consecutive days do
_LONGEST = 14
_NEIGHBOURHOOD = 4.0  # days
_REFINED = 20  # times the draws, for a p that the first draws can hardly resolve
_RESOLVED = 5


@lru_cache(maxsize=4)
def _kernel(size: int) -> Floats:
    """The weight of each other day. Its tails are long, so that a lone day has neighbours too."""
    apart = np.subtract.outer(np.arange(size), np.arange(size))
    return (apart != 0) / (1 + (apart / _NEIGHBOURHOOD) ** 2) ** 2


def scores(sums: Floats, basis: Floats, comparable: Flags) -> tuple[Floats, Floats]:
    """How far each cell is from its neighbours, and its weight: an event's usual observed time, or 0.

    A thin cell is shrunk towards its neighbours, and a thick one gains nothing. So an event that only changes how
    much is seen does not look like one that changes what is seen.
    """
    usual = np.where(comparable, basis, 0).sum(axis=1, keepdims=True) / comparable.sum(axis=1, keepdims=True)
    trust = np.where(comparable, np.minimum(basis / usual, 1), 0)[..., None]
    rates = sums / np.where(comparable, basis, np.inf)[..., None]
    day = np.arange(basis.shape[1], dtype=float)[:, None]
    day = day - (trust * day).sum(axis=1, keepdims=True) / trust.sum(axis=1, keepdims=True)
    lever = trust * day / (trust * day**2).sum(axis=1, keepdims=True)
    rates -= day * (lever.transpose(0, 2, 1) @ rates)
    kernel = _kernel(basis.shape[1])
    rates -= kernel @ (trust * rates) / (kernel @ trust + 1e-300)
    return rates * (usual[..., None] * np.sqrt(trust)), usual * comparable


def _runs(days: Ints, gap: int) -> list[Ints]:
    return np.split(days, np.flatnonzero(np.diff(days) > gap) + 1)


def blocks(days: Ints) -> Iterator[Ints]:
    """The event days that move together."""
    for cluster in _runs(np.unique(days), _NEAR):
        for run in [cluster] if cluster[-1] - cluster[0] < _CLUSTER else _runs(cluster, 1):
            yield from np.array_split(run, math.ceil(len(run) / _LONGEST))


class Placements:
    """The places that each block can take, with its summed scores in each. Its own place comes first."""

    def __init__(self, day: Ints, score: Floats, weight: Floats) -> None:
        middle = score.shape[1] // 2
        self._options = []
        for block in blocks(day):
            rows = (day >= block[0]) & (day <= block[-1])
            held = (weight[rows] ** 2).sum(axis=0)
            places = np.flatnonzero(held >= 0.499 * held[middle])
            places = np.append(middle, places[places != middle])
            # Where some of a block falls on days that cannot be compared, the rest stands for it.
            self._options.append(score[rows].sum(axis=0)[places] * np.sqrt(held[middle] / held[places])[:, None])
        self.count = math.prod(len(options) for options in self._options)

    def totals(self, draws: int, rng: Generator, columns: Sequence[int] | slice = slice(None)) -> Floats:
        """Summed scores in every placement, or in `draws` random ones if there are more. Row 0 is the true one."""
        options = [np.ascontiguousarray(block[:, columns]) for block in self._options]
        totals = np.zeros((1 if self.count <= draws else draws + 1, options[0].shape[1]))
        for block in options:
            if self.count <= draws:
                totals = (totals[:, None] + block).reshape(-1, totals.shape[1])
            else:
                places = rng.integers(0, len(block), draws + 1)
                places[0] = 0
                totals += block.take(places, axis=0)
        return totals

    def p_values(self, totals: Floats, draws: int, rng: Generator) -> tuple[Floats, float]:
        """Two-sided p for the first columns' `totals`, and the smallest that this many places allow."""
        as_extreme = _tail(totals)
        p = 2 * as_extreme / len(totals)
        if self.count > draws and len(unresolved := np.flatnonzero(as_extreme <= _RESOLVED)):
            more = self.totals(draws * _REFINED, rng, unresolved.tolist())
            p[unresolved] = 2 * _tail(more) / len(more)
        least = min(2 / min(self.count, draws * _REFINED + 1), 1)
        return np.clip(p, least, 1), least


def _rounding(totals: Floats) -> Floats:
    return 1e-9 * np.abs(totals[:1000]).max(axis=0)


def _tail(totals: Floats) -> Ints:
    excess, slack = np.ascontiguousarray((totals - totals[0]).T), _rounding(totals)[:, None]
    return np.minimum((excess >= -slack).sum(axis=1), (excess <= slack).sum(axis=1))


def plausible(totals: Floats, exposure: Floats) -> tuple[Floats, Floats]:
    """The least and greatest b for which the test accepts the data less b times their `exposure` to the events."""
    rank = int(ALPHA / 2 * len(totals))
    gain, dose = (np.ascontiguousarray((part[0] - part).T) for part in (totals, exposure))
    # The b at which each placement overtakes the true one. Those that never do count against both limits.
    crossing = divide(gain, np.where(dose > _rounding(exposure)[:, None], dose, 0))
    never = np.isnan(crossing)
    low = np.partition(np.where(never, -np.inf, crossing), rank, axis=1)[:, rank]
    return low, -np.partition(np.where(never, -np.inf, -crossing), rank, axis=1)[:, rank]
