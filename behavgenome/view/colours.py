"""Colours for labels that stand side by side. Figures and the browser know them all, which a BED file does not."""

from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from behavgenome.core.colours import SAFE, Rgb, colour, is_chosen
from behavgenome.core.names import natural

LEAST = 0.05  # in Oklab, where 0.02 can just be seen
_MOST = 40  # labels, beyond which no colours would tell them apart
_BLANK = [(255, 255, 255), (230, 230, 230)]  # zero, and time that nobody observed
_OTHERS = [(red, green, blue) for red, green, blue in product(range(20, 240, 42), repeat=3)]
# Normal sight, protanopia and deuteranopia in linear RGB, after Machado, Oliveira and Fernandes (2009).
_SIGHTS = np.array(
    [
        np.eye(3),
        [[0.152286, 1.052583, -0.204868], [0.114503, 0.786281, 0.099216], [-0.003882, -0.048116, 1.051998]],
        [[0.367322, 0.860646, -0.227968], [0.280085, 0.672501, 0.047413], [-0.011820, 0.042940, 0.968881]],
    ]
)
_CONES = np.array([[0.412221, 0.536333, 0.051446], [0.211903, 0.680700, 0.107397], [0.088302, 0.281719, 0.629979]])
_OKLAB = np.array([[0.210454, 0.793618, -0.004072], [1.977998, -2.428592, 0.450594], [0.025904, 0.782772, -0.808676]])


def _seen(colours: Sequence[Rgb]) -> np.ndarray:
    """Oklab coordinates, by sight and colour."""
    parts = np.array(colours) / 255
    linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
    return np.cbrt((linear @ _SIGHTS.transpose(0, 2, 1)).clip(0, 1) @ _CONES.T) @ _OKLAB.T


def clearance(colours: Sequence[Rgb], taken: Sequence[Rgb]) -> np.ndarray:
    """How far each colour is from the nearest of those `taken`, for the sight that finds them most alike."""
    return np.linalg.norm(_seen(colours)[:, :, None] - _seen(taken)[:, None], axis=-1).min(axis=(0, 2))


def _another(taken: Sequence[Rgb]) -> Rgb:
    schemed = clearance(SAFE, taken)
    return SAFE[schemed.argmax()] if schemed.max() >= 1.5 * LEAST else _OTHERS[clearance(_OTHERS, taken).argmax()]


def apart(*kinds: Iterable[str]) -> dict[str, Rgb]:
    """Each label keeps its colour in the tracks, unless that is too like an earlier one.

    Labels of a later kind change nothing for an earlier kind, so zones look the same with and without behaviours.
    """
    found: dict[str, Rgb] = {}
    for kind in kinds:
        displaced = []
        for label in sorted(set(kind) - found.keys(), key=lambda label: (not is_chosen(label), natural(label), label)):
            least = LEAST if is_chosen(label) else 1.5 * LEAST
            if len(found) >= _MOST or clearance([colour(label)], [*_BLANK, *found.values()])[0] >= least:
                found[label] = colour(label)
            else:
                displaced.append(label)
        for label in displaced:
            found[label] = _another([*_BLANK, *found.values()]) if len(found) < _MOST else colour(label)
    return found


def series(count: int) -> list[Rgb]:
    """Colours for animals or groups, which have none of their own."""
    found = list(SAFE[:count])
    while len(found) < min(count, _MOST):
        found.append(_another([*_BLANK, (0, 0, 0), *found]))
    return [found[at % _MOST] for at in range(count)]
