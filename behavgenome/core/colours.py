"""A colour for each label, which depends on the label alone."""

import colorsys
import hashlib
import re

from behavgenome.core.names import key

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
