"""Zones, masks, names and the clock, drawn on a frame."""

from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np
import shapely

from behavgenome.core.colours import colour
from behavgenome.video.clips import Image

_WHITE, _BLACK, _UNNAMED = (255, 255, 255), (0, 0, 0), (160, 160, 160)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
# Okabe and Ito's, as blue, green and red: two cage mates never get like colours, as their names' own might be.
_ANIMALS = [(0, 159, 230), (233, 180, 86), (115, 158, 0), (167, 121, 204), (66, 228, 240), (0, 94, 213), (178, 114, 0)]
_TINT = 0.35


def animal_colour(place: int) -> tuple[int, int, int]:
    return _ANIMALS[place % len(_ANIMALS)] if place >= 0 else _UNNAMED


def _label(image: Image, text: str, x: float, y: float, ground: tuple[int, ...], size: float = 1) -> None:
    """Text on a plate whose bottom left corner is at x, y, moved where need be to stay in the picture."""
    scale = size * max(min(image.shape[:2]) / 1100, 0.45)
    (width, height), below = cv2.getTextSize(text, _FONT, scale, 1)
    width, height = width + 6, height + below + 4
    left, top = int(max(min(x, image.shape[1] - width), 0)), int(max(min(y, len(image)) - height, 0))
    cv2.rectangle(image, (left, top), (left + width, top + height), ground, -1)
    ink = _BLACK if np.dot(ground, (0.11, 0.59, 0.3)) > 125 else _WHITE
    cv2.putText(image, text, (left + 3, top + height - below - 1), _FONT, scale, ink, 1, cv2.LINE_AA)


def zone_outlines(zones: Mapping[str, str]) -> list[tuple[str, list[Any]]]:
    """Each zone's rings, from its WKB."""
    shapes = {name: shapely.get_rings(shapely.get_parts(shapely.from_wkb(wkb))) for name, wkb in zones.items()}
    return [
        (name, [shapely.get_coordinates(r).round().astype(np.int32) for r in rings]) for name, rings in shapes.items()
    ]


def zones(image: Image, outlines: Iterable[tuple[str, list[Any]]]) -> None:
    for name, rings in outlines:
        ink, corner = colour(name)[::-1], rings[0][rings[0].sum(axis=1).argmin()]
        cv2.polylines(image, rings, True, ink, 2)
        _label(image, name, corner[0], corner[1] + min(image.shape[:2]) / 40, ink, 0.65)


def _outline(row: Mapping[str, Any]) -> Any:
    """The mask's, else the box's, else a ring round the position."""
    if row.get("outline"):
        return np.array(row["outline"], np.int32).reshape(-1, 2)
    if row.get("width") and row.get("height"):
        left, top = row.get("left", row["x"] - row["width"] / 2), row.get("top", row["y"] - row["height"] / 2)
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (row["width"], row["height"])
        return np.add(corners, (left, top)).round().astype(np.int32)
    return cv2.ellipse2Poly((round(row["x"]), round(row["y"])), (10, 10), 0, 0, 360, 30)


def part(image: Image, row: Mapping[str, Any]) -> None:
    cv2.polylines(image, [_outline(row)], True, _WHITE, 1, cv2.LINE_AA)


def body(image: Image, row: Mapping[str, Any], name: str, ink: tuple[int, int, int]) -> None:
    outline = _outline(row)
    left, top = outline.min(axis=0).clip(0).tolist()
    right, bottom = outline.max(axis=0).clip(0).tolist()
    if (patch := image[top : bottom + 1, left : right + 1]).size:
        filled = cv2.fillPoly(patch.copy(), [outline], ink, offset=(-left, -top))
        patch[:] = cv2.addWeighted(filled, _TINT, patch, 1 - _TINT, 0)
    cv2.polylines(image, [outline], True, ink, 2, cv2.LINE_AA)
    cv2.circle(image, (round(row["x"]), round(row["y"])), 3, _WHITE, -1)
    _label(image, name, left, top, ink)


def caption(image: Image, text: str) -> None:
    _label(image, text, 0, len(image), _BLACK)
