"""Where made-up animals are, moment by moment, in one clip. Unlike `animals`, they travel in view, and meet."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from behavgenome.core.tables import Floats
from behavgenome.simulation.cage import MARGIN, ZONES

FRAME = (822, 1232)
BODY = (62, 80)  # half of its width and height
_BOXES = np.array(list(ZONES.values()))
_MEETS, _LEAVES = 0.15, 0.15  # of an animal's moves
_HEAD_SHOWN = 0.78  # as in the published test frames: 204 heads to 263 bodies


class Course(NamedTuple):
    """One animal at each of the clip's times."""

    x: Floats
    y: Floats
    facing: NDArray[np.bool_]  # whether its head can be seen


def spells(times: Floats, mean: float, rng: Generator) -> NDArray[np.int64]:
    """The number of the spell that each time is in. A few spells last many times the `mean`."""
    lengths = rng.lognormal(np.log(mean) - 0.32, 0.8, int(2 * times[-1] / mean) + 50)
    return np.searchsorted(np.cumsum(lengths), times + rng.uniform(0, mean))


def in_runs(times: Floats, share: float, mean: float, rng: Generator) -> NDArray[np.bool_]:
    """True for `share` of the time, in spells."""
    spell = spells(times, mean, rng)
    return (rng.random(spell[-1] + 1) < share)[spell]


def _spot(rng: Generator) -> Floats:
    box = _BOXES[rng.integers(len(_BOXES))]
    return rng.uniform(np.maximum(box[:2] + MARGIN, 100), np.minimum(box[2:] - MARGIN, np.array(FRAME) - 80))


def _course(times: Floats, others: list[Course], stay: float, rng: Generator) -> Course:
    knots, places = [0.0], [_spot(rng)]
    while knots[-1] <= times[-1]:
        outside = not 0 < places[-1][0] < FRAME[0]
        knots.append(knots[-1] + 0.5 + rng.exponential(stay * (3 if outside else 1)))
        places.append(places[-1])
        move, goal = rng.random(), _spot(rng)
        if move < _LEAVES and not outside:
            goal = np.array([-200 if places[-1][0] < FRAME[0] / 2 else FRAME[0] + 200, places[-1][1]])
        elif move > 1 - _MEETS and others:
            other, soon = others[rng.integers(len(others))], knots[-1] + 2
            beside = rng.choice([-1, 1]) * rng.uniform(0.8, 1.8) * BODY[0]
            goal = np.array([np.interp(soon, times, other.x) + beside, np.interp(soon, times, other.y)])
        knots.append(knots[-1] + 0.1 + np.hypot(*(goal - places[-1])) / rng.uniform(150, 350))
        places.append(goal)
    x, y = (np.interp(times, knots, axis) for axis in np.transpose(places))
    return Course(x, y, in_runs(times, _HEAD_SHOWN, 2.5, rng))


def courses(times: Floats, animals: int, rng: Generator, stay: float = 6.0) -> list[Course]:
    """`times` are seconds. An animal rests for `stay` seconds on average, and is away for three times that."""
    found: list[Course] = []
    for _ in range(animals):
        found.append(_course(times, found, stay, rng))
    return [found[index] for index in rng.permutation(animals)]  # so that any of them may be the one that visits
