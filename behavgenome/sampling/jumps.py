"""Positions that are the tracker's mistake: marks for "lost", and jumps that no animal can make.

A day has hundreds of clips with nothing to remove, so each search first narrows down to the few long steps.
"""

from collections import Counter
from functools import reduce
from operator import iadd
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from behavgenome.core import markers
from behavgenome.core.intervals import Ints, expand_ranges, repeats
from behavgenome.core.timeline import SECOND
from behavgenome.core.tracks import DEFAULT_MOVING_SPEED
from behavgenome.sampling.tallies import Points, take

JUMP = "impossible jump"
_INSTANT = 130  # ms. A real leap takes longer, so at 8 frames a second or more it shows as several steps
_BRIEF = SECOND  # the longest stay in a wrong place that is looked for
_SWAP_ROWS = 3  # and at lower frame rates, in another animal's place
_SUDDEN = 3  # a sudden step is this many times as long as those beside it
_WILD_STEP, _WILD_SPEED = 1e4, 1e5  # wider than any picture; in centimetres, a kilometre a second
_PASSES = 4  # taking out one jump may lay bare another around it


class _Steps(NamedTuple):
    """Steps from one of an animal's points to its next."""

    row: Ints  # from which each starts
    move: NDArray[np.float64]  # a column for each axis
    length: NDArray[np.float64]
    ms: Ints


def _axes(points: Points) -> list[NDArray]:
    return [points[axis] for axis in "xyz" if axis in points]


def _places(points: Points, rows: Ints) -> NDArray[np.float64]:
    return np.array([axis[rows] for axis in _axes(points)], np.float64).T


def _length(move: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sqrt((move * move).sum(axis=1))


def _steps(points: Points, rows: Ints) -> _Steps:
    """Before an animal's first point and after its last, the step is nil."""
    rows = rows.clip(0)
    onto = np.minimum(rows + 1, len(points["at"]) - 1)
    onto = np.where(points["who"][onto] == points["who"][rows], onto, rows)
    move = _places(points, onto) - _places(points, rows)
    return _Steps(rows, move, _length(move), points["at"][onto] - points["at"][rows])


def _animals(points: Points) -> list[tuple[int, int]]:
    """The range of rows of each that has several. Unnamed rows with no track, each on its own, may be millions."""
    edges = np.append(np.flatnonzero(~repeats(points["who"])), len(points["who"]))
    several = np.diff(edges) > 1
    return list(zip(edges[:-1][several].tolist(), edges[1:][several].tolist(), strict=True))


def _lost(points: Points) -> Ints:
    axes = _axes(points)
    if not (lost := markers.marked(axes)).any():
        return np.zeros(0, np.int64)
    for first, last in _animals(points):
        lost[first:last] = markers.lost([axis[first:last] for axis in axes])
    return np.flatnonzero(lost)


def _wild(points: Points, steps: _Steps) -> Ints:
    """The rows at the far end of a step at a speed that nothing has, however long they stay there."""
    cuts = steps.row[steps.length * SECOND > _WILD_SPEED * steps.ms]
    found = [cuts[:0]]
    for first, last in _animals(points):
        if len(own := cuts[(cuts >= first) & (cuts < last)]):
            places = _places(points, np.arange(first, last))
            away = _length(places - np.quantile(places, 0.5, axis=0, method="lower"))
            start, length = np.append(first, own + 1), _steps(points, own).length
            far = away[start - first] > np.minimum(np.append(length, np.inf), np.append(np.inf, length)) / 2
            found.append(expand_ranges(start[far], np.diff(start, append=last)[far])[1])
    return np.concatenate(found)


def _sudden(points: Points, steps: _Steps) -> _Steps:
    """The steps with no run-up and no follow-through: those beside them are short, or undo them."""
    sudden = np.ones(len(steps.row), bool)
    for side in (-1, 1):
        beside = _steps(points, steps.row + side)
        left = np.minimum(beside.length, _length(beside.move + steps.move))
        sudden &= (left * _SUDDEN < steps.length) | (beside.ms > 4 * steps.ms) | (beside.row == steps.row)
    return _steps(points, steps.row[sudden])


def _traded(points: Points, out: Ints, length: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which of the steps from the rows `out` change places with another animal's step at the same time."""
    at, left, reached = points["at"][out], _places(points, out), _places(points, out + 1)
    order = np.argsort(at, kind="stable")
    first = np.searchsorted(at[order], at)
    one, other = expand_ranges(first, np.searchsorted(at[order], at, "right") - first)
    missed = np.maximum(_length(reached[one] - left[order[other]]), _length(left[one] - reached[order[other]]))
    return np.bincount(one, missed * _SUDDEN < length[one], len(out)) > 0


def _there_and_back(points: Points, steps: _Steps) -> Ints:
    """The rows between two sudden steps, of which the second undoes the first."""
    row, move, length, ms = _sudden(points, steps)
    if len(row) < 2:
        return row[:0]
    out, back, length = row[:-1], row[1:], np.minimum(length[:-1], length[1:])
    undone = (points["who"][out] == points["who"][back]) & (_length(move[:-1] + move[1:]) * 2 < length)
    # Between two mistakes the animal's true place looks like one too, but it lasts longer.
    rows = np.where(undone, back - out, np.inf)
    beside = np.minimum(np.append(rows[1:], np.inf), np.append(np.inf, rows[:-1]))
    instant = (ms > 0) & (ms <= _INSTANT)  # rows with one stamp may be up to a second apart, and in any order
    quick = (instant[:-1] | instant[1:]) & (points["at"][back + 1] - points["at"][out] <= _BRIEF)
    wrong = undone & quick & (rows <= beside)
    # Given over a second, two animals may really change places.
    if (slow := ~wrong & (rows <= _SWAP_ROWS) & (rows < beside) & (np.maximum(ms[:-1], ms[1:]) <= SECOND)).any():
        wrong[slow] = _traded(points, out[slow], length[slow])
    return expand_ranges(out[wrong] + 1, (back - out)[wrong])[1]


def _jumps(points: Points, least: float) -> Ints:
    moves = [axis[1:] - axis[:-1] for axis in _axes(points)]
    squares = reduce(iadd, map(np.square, moves))
    rows = np.flatnonzero(squares > least**2)
    rows = rows[points["who"][rows] == points["who"][rows + 1]]
    if len(wild := rows[squares[rows] > _WILD_STEP**2]) and len(wild := _wild(points, _steps(points, wild))):
        return wild
    # Most long steps span a time out of view, and have no second one close behind. Those of a run keep its course.
    out, back, at = rows[:-1], rows[1:], points["at"]
    slow = at[rows + 1] - at[rows] > _INSTANT
    close = (at[back + 1] - at[out] <= _BRIEF) | ((back - out <= _SWAP_ROWS) & slow[:-1] & slow[1:])
    close &= points["who"][out] == points["who"][back]
    along = reduce(iadd, (move[out] * move[back] for move in moves))
    if not (close & (along < np.sqrt(squares[out] * squares[back]) / 2)).any():
        return rows[:0]
    return _there_and_back(points, _steps(points, np.union1d(out[close], back[close])))


def _without(points: Points, rows: Ints) -> Points:
    return take(points, np.delete(np.arange(len(points["at"])), rows)) if len(rows) else points


def credible(points: Points, unit: str) -> tuple[Points, Counter[str]]:
    """Points that are `in_order`, less the tracker's mistakes, and how many there were of each kind."""
    lost = _lost(points)
    points, counts = _without(points, lost), Counter({markers.LOST: len(lost)})
    for _ in range(_PASSES):
        # A step shorter than a second of the slowest movement may be jitter, and can do little harm.
        if not len(wrong := _jumps(points, DEFAULT_MOVING_SPEED[unit])):
            break
        points = _without(points, wrong)
        counts[JUMP] += len(wrong)
    return points, counts
