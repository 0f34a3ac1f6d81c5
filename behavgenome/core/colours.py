"""A colour for each label, which depends on the label alone."""

import colorsys
import hashlib
import re
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from behavgenome.core.names import key, natural

Rgb = tuple[int, int, int]
SHADES = 8
# From Okabe and Ito's scheme and Paul Tol's, and a brown. Colour-blind readers can tell any two apart.
SAFE: tuple[Rgb, ...] = (
    *((0, 114, 178), (213, 94, 0), (0, 158, 115), (204, 121, 167), (51, 34, 136)),
    *((230, 159, 0), (136, 204, 238), (136, 34, 85), (240, 228, 66), (102, 51, 0)),
)
_FIXED = {
    "sensed": (170, 170, 170),
    "observed": (170, 170, 170),
    "recorded": (170, 170, 170),
    "visible": (0, 158, 115),
    "moving": (213, 94, 0),
    "speed": (213, 94, 0),
    "proximity": (204, 121, 167),
    "distance": (0, 114, 178),
    "light": (240, 228, 66),
    "dark": (50, 50, 90),
    "other": (200, 200, 200),
    # The zones of a cbc cage, in Paul Tol's muted scheme, which colour-blind readers can tell apart.
    "top_balcony": (51, 34, 136),
    "mid_balcony": (136, 204, 238),
    "front_balcony": (68, 170, 153),
    "back_left_balcony": (17, 119, 51),
    "back_right_balcony": (153, 153, 51),
    "front_left_floor": (221, 204, 119),
    "front_right_floor": (204, 102, 119),
    "back_left_floor": (136, 34, 85),
    "back_right_floor": (170, 68, 153),
    # Common events and behaviours, from Okabe and Ito's scheme and Paul Tol's, for the same reason.
    **dict.fromkeys(["cleaning", "cage_cleaning", "water", "drinking"], (0, 114, 178)),
    **dict.fromkeys(["sedation", "food_fat", "aggression"], (213, 94, 0)),
    **dict.fromkeys(["new_toy", "toy", "play", "playing", "playing_with"], (230, 159, 0)),
    **dict.fromkeys(["feeding", "food", "food_sc", "eating", "foraging"], (0, 158, 115)),
    **dict.fromkeys(["health_check", "grooming"], (136, 34, 85)),
    **dict.fromkeys(["rest", "resting", "sleep"], (136, 204, 238)),
    **dict.fromkeys(["surgery", "invisible", "out_of_sight"], (60, 60, 60)),
    "enrichment": (240, 228, 66),
}


def is_chosen(label: str) -> bool:
    """Whether its colour comes from a scheme, and not from its spelling."""
    return colour(label) in (*SAFE, *_FIXED.values())


def colour(label: str) -> Rgb:
    """Numbered labels, such as `zone 1` and `zone 2`, take the safe colours in turn."""
    if key(label) in _FIXED:
        return _FIXED[key(label)]
    if numbered := re.fullmatch(r"(.*\D|)(\d{1,6})", key(label)):
        return SAFE[(hashlib.sha256(numbered[1].encode()).digest()[0] + int(numbered[2])) % len(SAFE)]
    # Lightness varies too, so that most labels differ without colour vision.
    hue, lightness, saturation = hashlib.sha256(key(label).encode()).digest()[:3]
    red, green, blue = colorsys.hls_to_rgb(hue / 256, 0.25 + lightness / 600, 0.5 + saturation / 600)
    return round(red * 255), round(green * 255), round(blue * 255)


def rgb_text(label: str) -> str:
    return shades(colour(label))[-1]


def shades(base: tuple[int, ...]) -> list[str]:
    """`SHADES` steps from pale to the colour itself, as BED spells them."""
    strengths = (0.3 + 0.7 * step / (SHADES - 1) for step in range(SHADES))
    return [",".join(str(round(255 - (255 - part) * strength)) for part in base) for strength in strengths]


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
