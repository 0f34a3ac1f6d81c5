"""The numbers that trackers write in place of a position when they have lost the animal."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

LOST = "marked as lost"
_NINES = (99, 999, 9999, 99_999, 999_999)
_MARKS = np.array([0, -1, *(-nines for nines in _NINES), *_NINES[1:], -(2**15), 2**15 - 1, 2**16 - 1], np.float64)
_STEPS = 3  # an animal that really was at such a place came from within this many of its usual steps


def marked(axes: Sequence[NDArray]) -> NDArray[np.bool_]:
    """Which points have one of the marks on every axis, such as 0,0 or -1,-1."""
    found = axes[0] == axes[1]
    if found.any():
        at = np.nonzero(found)
        value = axes[0][at]
        found[at] = (value[:, None] == _MARKS).any(axis=1) & (axes[-1][at] == value)
    return found


def lost(axes: Sequence[NDArray]) -> NDArray[np.bool_]:
    """Which of one animal's successive points are `marked`, but for those that it walked to and from.

    In a centred coordinate system, 0,0 is a place like any other.
    """
    marks = marked(axes)
    if marks.all() or not marks.any():
        return marks
    points = np.stack(axes, axis=1)
    others, places = points[~marks], points[marks, 0]
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    ordinary = steps[~marks[1:] & ~marks[:-1]]
    reach = _STEPS * np.quantile(ordinary, 0.9, method="lower") if len(ordinary) else 0
    opens = np.diff(marks, prepend=False) & marks
    stay = np.cumsum(opens)[marks] - 1
    leapt = np.append(steps > reach, False) | np.append(False, steps > reach)
    wrong = np.bincount(stay, leapt[marks])[stay] > 0
    # Where rows are far apart in time, any place is within a few steps. But no animal keeps coming back to one
    # exact point beyond a corner of its range, and pixels are not negative.
    beyond = (places < others.min()) | (places > others.max())
    marks[marks] = wrong | (beyond & ((places != 0) | (opens.sum() > 2)))
    return marks
