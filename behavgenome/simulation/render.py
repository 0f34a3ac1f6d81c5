"""Pictures of the made-up cage and its two animals, with the outline of everything that can be seen."""

from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from behavgenome.core.footage import BODY, HEAD, HEADPIECE
from behavgenome.simulation import scene
from behavgenome.simulation.cage import CAMERAS, ZONES
from behavgenome.simulation.scene import FRAME, Course
from behavgenome.video._codec.decode import Image

_FUR, _FACE, _PLASTIC, _STEEL = (52, 84, 120), (150, 165, 225), (240, 225, 90), (70, 70, 66)  # blue, green, red
_POST = (404, 436)  # the sides of a post that animals pass behind
_NOISE = 5  # grey levels, from darkest to lightest
_SMALLEST = 0.25  # of a part's area; less is not labelled
Blot = tuple[str, Any, tuple[int, int, int]]  # part, polygon and colour


def _oval(centre: Any, half: Any, angle: float = 0) -> Any:
    return cv2.ellipse2Poly(tuple(map(round, centre)), tuple(map(round, half)), round(angle), 0, 360, 15)


def _animal(x: float, y: float, facing: bool, marked: bool) -> Iterator[Blot]:
    """Both animals look alike, but for the headpiece. Nearer the floor is nearer the camera."""
    scale, lean = 0.85 + 0.3 * y / FRAME[1], 25 * np.sin(x / 90 + y / 130)
    yield BODY, _oval((x, y), np.multiply(scene.BODY, scale), lean), _FUR
    if facing:
        up = np.array([np.sin(np.radians(lean)), -np.cos(np.radians(lean))]) * scale
        yield HEAD, _oval((x, y) + 28 * up, (40 * scale, 42 * scale)), _FACE
        if marked:
            yield HEADPIECE, _oval((x, y) + 58 * up, (32 * scale, 21 * scale), lean), _PLASTIC


def blots(courses: Sequence[Course], index: int, camera: str) -> list[list[Blot]]:
    """Each animal's parts, from the back of the cage to the front. The second animal wears the headpiece."""
    poses = [(c.x[index] + CAMERAS[camera], c.y[index], c.facing[index], n == 1) for n, c in enumerate(courses)]
    return [list(_animal(*pose)) for pose in sorted(poses, key=lambda pose: pose[1])]


class View:
    """One camera in one clip."""

    def __init__(self, camera: str, rng: Generator) -> None:
        self.camera, self._rng, self._light = camera, rng, rng.uniform(0.8, 1.1)
        wall = cv2.resize(np.random.default_rng(0).uniform(135, 175, (24, 16)), FRAME, interpolation=cv2.INTER_CUBIC)
        image = (wall[..., None] * (1.0, 1.02, 0.97)).astype(np.uint8)
        for name, (left, top, right, bottom) in ZONES.items():
            colour = (95, 150, 175) if "floor" in name else (70, 130, 60) if "hose" in name else (125, 120, 112)
            corners = (left + CAMERAS[camera], top), (right + CAMERAS[camera], bottom)
            cv2.rectangle(image, *corners, colour, -1)
            cv2.rectangle(image, *corners, _STEEL, 3)
        self._empty = cv2.convertScaleAbs(image, alpha=self._light)
        self._noise = rng.integers(0, _NOISE + 1, (FRAME[1] + 256, FRAME[0], 3), np.uint8)

    def _lit(self, colour: Sequence[int]) -> list[float]:
        return [value * self._light for value in colour]

    def picture(self, animals: Sequence[Sequence[Blot]]) -> Image:
        image = self._empty.copy()
        for part, polygon, colour in (blot for animal in animals for blot in animal):
            cv2.fillConvexPoly(image, polygon, self._lit(colour))
            cv2.polylines(image, [polygon], True, self._lit(np.multiply(colour, 0.5).tolist()), 3, cv2.LINE_AA)
            for side in (-15, 15) if part == HEAD else ():
                eye = polygon.mean(axis=0) + np.array([side, 8])
                cv2.circle(image, eye.astype(int).tolist(), 5, (30, 30, 30), -1)
        left, right = (side + CAMERAS[self.camera] for side in _POST)
        cv2.rectangle(image, (left, 0), (right, FRAME[1]), self._lit(_STEEL), -1)
        first = self._rng.integers(256)
        return cv2.add(image, self._noise[first : first + FRAME[1]], image)

    def outlines(self, animals: Sequence[Sequence[Blot]]) -> Iterator[tuple[str, Any]]:
        """The x and y that a labeller would draw: the part that no other animal hides, straight across the post."""
        for place, animal in enumerate(animals):
            for part, polygon, _ in animal:
                mask = np.zeros(FRAME[::-1], np.uint8)
                cv2.fillConvexPoly(mask, polygon, [1])
                for nearer in animals[place + 1 :]:
                    cv2.fillConvexPoly(mask, nearer[0][1], [0])
                found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
                largest = max(found, key=cv2.contourArea, default=None)
                if largest is not None and cv2.contourArea(largest) >= _SMALLEST * cv2.contourArea(polygon):
                    yield part, cv2.approxPolyDP(largest, 1.5, True)[:, 0].T.tolist()
