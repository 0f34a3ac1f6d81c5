"""Strands: tracks, joined where one plainly carries on from another, and cut into cells of half a second."""

from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.intervals import Ints, expand_ranges, repeats
from behavgenome.core.tables import Flags, Floats

CELL = 0.5  # seconds
# A sure join, then a likely one: body lengths a second, the longest break in seconds, and the chance that it is wrong.
_JOINS = ((0.25, 3.0, 0.01), (1.5, 4.0, 0.1))
# The chance that a strand changes animal: in any cell, for each second unseen, and beside another body.
_ALWAYS, _UNSEEN, _TOUCHING = 1e-5, 0.01, 0.05


class Cells(NamedTuple):
    """In order of strand and time."""

    of_row: Ints
    strand: Ints
    change: Floats  # the chance of being another animal than in the cell before
    together: tuple[Ints, Ints]  # the cells that share a moment, each pair both ways round


def _joins(ends: Floats, starts: Floats, pace: float, longest: float) -> tuple[Ints, Ints]:
    """The tracks that end and those that then start within reach, where neither has another such partner.

    Rows are time, x, y and size. Reach grows by `pace` body lengths a second.
    """
    order = np.argsort(starts[:, 0], kind="stable")
    since, until = (starts[order, 0].searchsorted(ends[:, 0] + wait, "right") for wait in (0, longest))
    ending, starting = expand_ranges(since, until - since)
    a, b = ends[ending], starts[starting := order[starting]]
    wait, across, down, _ = (b - a).T
    near = np.hypot(across, down) <= np.minimum(a[:, 3], b[:, 3]) * (0.75 + pace * wait)
    ending, starting, wait = ending[near], starting[near], wait[near]
    sole = np.ones(len(wait), bool)
    for side in (ending, starting):
        soonest = np.full(side.max(initial=0) + 1, np.inf)
        np.minimum.at(soonest, side, wait)
        rival = wait < soonest[side] + CELL / 4
        sole &= rival & (np.bincount(side, rival)[side] == 1)
    return ending[sole], starting[sole]


def _strands(track: Ints, time: Floats, boxes: Floats, headed: Flags) -> tuple[Ints, Floats]:
    """Each row's strand, and the doubt that a join adds there. Tracks count from 0."""
    order = np.argsort(track, kind="stable")
    opens = ~repeats(track[order])
    first, last = order[opens], order[np.roll(opens, -1)]
    places = np.c_[time, (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]).max(axis=1)]
    before, doubt, wanted = np.full(len(first), -1), np.zeros(len(time)), np.ones(len(first), bool)
    for pace, longest, risk in _JOINS:
        ends = np.setdiff1d(np.flatnonzero(wanted), before)
        starts = np.flatnonzero(wanted & (before < 0))
        ending, starting = _joins(places[last[ends]], places[first[starts]], pace, longest)
        before[starts[starting]], doubt[first[starts[starting]]] = ends[ending], risk
        wanted = np.bincount(track, headed) > 0  # a long join to a shadow would make an animal of it
    strand = np.arange(len(first))
    for own in np.argsort(first):
        strand[own] = strand[before[own]] if before[own] >= 0 else own
    return strand[track], doubt


def _neighbours(tick: Ints, strand: Ints) -> tuple[Ints, Ints]:
    """Pairs of cells of different strands, at most one tick apart."""
    order = np.argsort(tick, kind="stable")
    since = np.searchsorted(tick[order], tick - 1)
    a, b = expand_ranges(since, np.searchsorted(tick[order], tick + 1, "right") - since)
    other = strand[a] != strand[order[b]]
    return a[other], order[b][other]


def _touching(a: Floats, b: Floats) -> Flags:
    """Whether boxes share enough for a tracker to mix them up."""
    shared = (np.minimum(a[:, 2:], b[:, 2:]) - np.maximum(a[:, :2], b[:, :2])).clip(0).prod(axis=1)
    return shared > 0.15 * np.minimum(*((box[:, 2:] - box[:, :2]).prod(axis=1) for box in (a, b)))


def cells(bodies: pl.DataFrame, time: Floats, headed: Flags) -> Cells:
    """`bodies` are in order of `time`, and there is at least one. Those that are `headed` are surely animals."""
    left, top, width, height = (bodies[name].to_numpy() for name in ("left", "top", "width", "height"))
    boxes = np.c_[left, top, left + width, top + height]
    track = bodies["track"].fill_null(-1 - pl.Series(np.arange(len(bodies)))).to_numpy()
    strand, doubt = _strands(np.unique(track, return_inverse=True)[1], time, boxes, headed)
    tick = (time / CELL).astype(np.int64)
    order = np.argsort(strand, kind="stable")
    opens = ~repeats(strand[order], tick[order])
    of_row = np.empty(len(order), np.int64)
    of_row[order] = np.cumsum(opens) - 1
    first, last = order[opens], order[np.roll(opens, -1)]
    box = np.add.reduceat(boxes[order], np.flatnonzero(opens)) / np.bincount(of_row)[:, None]

    a, b = _neighbours(tick[first], strand[first])
    change = _ALWAYS + _UNSEEN * (time[first] - np.roll(time[last], 1) - CELL).clip(0)
    change += np.bincount(of_row, doubt)
    change[a[_touching(box[a], box[b])]] += _TOUCHING
    shared = (time[first][a] <= time[last][b]) & (time[first][b] <= time[last][a])
    return Cells(of_row, strand[first], change.clip(max=0.5), (a[shared], b[shared]))


def smooth(found: Cells, evidence: Floats) -> Floats:
    """The chance of each animal in each cell, given all the evidence along its strand (forward-backward)."""
    count, animals = evidence.shape
    likely = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    opens = ~repeats(found.strand)
    depth = np.arange(count) - np.flatnonzero(opens)[np.cumsum(opens) - 1]
    order = np.argsort(depth, kind="stable")
    steps = np.split(order, np.flatnonzero(np.diff(depth[order])) + 1)[1:]  # all strands advance together
    other = found.change[:, None] / max(animals - 1, 1)
    kept = 1 - found.change[:, None] - other

    def carried(belief: Floats, into: Ints) -> Floats:
        return belief / belief.sum(axis=1, keepdims=True) * kept[into] + other[into]

    ahead, behind = likely.copy(), np.ones_like(likely)
    for step in steps:
        ahead[step] *= carried(ahead[step - 1], step)
    for step in reversed(steps):
        behind[step - 1] = carried(behind[step] * likely[step], step)
    both = ahead * behind
    return both / both.sum(axis=1, keepdims=True)
