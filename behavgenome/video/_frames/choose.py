"""Which frames are worth labelling, and which clips show one cage set-up."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from behavgenome.readers.files import RECOPY
from behavgenome.video._codec import decode
from behavgenome.video._codec.decode import Image
from behavgenome.video._files import DamagedError

_THUMB = (48, 48)
_BACKGROUND = 0.1  # the share of the frames to label that should look empty
_DIFFERS = 0.15  # a pixel differs if it is off by this share of the picture's usual brightness
_DARK = 30  # a picture is dark below this mean grey level
_MEAN_OF = 36  # frames of a clip that go into its mean picture


class Glance(NamedTuple):
    """A frame or a whole clip, as a thumbnail that a change of light leaves much the same."""

    video: Path
    frame: int
    size: tuple[int, ...]
    thumb: Image
    dark: bool


def _glance(video: Path, frame: int, image: Image) -> Glance:
    thumb = cv2.resize(image, _THUMB, interpolation=cv2.INTER_AREA).astype(np.float32)
    return Glance(video, frame, image.shape, thumb / max(np.median(thumb), 1), bool(thumb.mean() < _DARK))


def scattered(video: Path, count: int, rng: Generator) -> Iterator[tuple[int, Image]]:
    """A random frame from each of `count` stretches of a clip."""
    found = decode.timed(video)
    numbers = (np.arange(count) + rng.random(count)) * len(found.stamps) / count
    return decode.stills(video, found, numbers.astype(int).tolist())


def glances(video: Path, count: int, rng: Generator) -> list[Glance]:
    return [_glance(video, frame, image) for frame, image in scattered(video, count, rng)]


def varied(candidates: Sequence[Glance], count: int) -> list[Glance]:
    """A few of the emptiest frames, then again and again the one least like any that is chosen."""
    thumbs = np.array([candidate.thumb.ravel() for candidate in candidates])
    emptiest_first = np.abs(thumbs - np.median(thumbs, axis=0)).mean(axis=1).argsort()
    empty_count = max(round(min(count, len(candidates)) * _BACKGROUND), 1)
    queue = emptiest_first[: max(len(emptiest_first) // 10, empty_count)]
    queue = queue[np.linspace(0, len(queue) - 1, empty_count).astype(int)].tolist()
    chosen: list[int] = []
    # `nearest` is each candidate's squared distance from the chosen frame that is most like it.
    lengths, nearest = (thumbs**2).sum(axis=1), np.full(len(thumbs), np.inf)
    while len(chosen) < min(count, len(candidates)):
        chosen.append(pick := queue.pop() if queue else int(nearest.argmax()))
        nearest = np.minimum(nearest, lengths - 2 * thumbs @ thumbs[pick] + lengths[pick])
        nearest[pick] = -np.inf
    return [candidates[index] for index in sorted(chosen)]


def summary(video: Path, rng: Generator) -> tuple[Glance, Image]:
    """A clip's median thumbnail, from which passing animals drop out, and its mean frame."""
    seen, total = [], 0
    for frame, image in scattered(video, _MEAN_OF, rng):
        seen.append(_glance(video, frame, image))
        total = total + image.astype(np.float32)  # type: ignore[assignment]
    if not seen:
        raise DamagedError("holds no sound frame", RECOPY, video)
    thumb, dark = np.median([each.thumb for each in seen], axis=0), np.mean([each.dark for each in seen]) > 0.5
    return seen[0]._replace(thumb=thumb, dark=bool(dark)), np.divide(total, len(seen))


class SetUp:
    """Clips of one camera that look alike. Its look is their mean, so an animal that sat through one fades."""

    def __init__(self, camera: str | None, size: tuple[int, ...]) -> None:
        self.camera, self.size = camera, size
        self.videos: list[Path] = []
        self._thumbs = self._images = np.float32(0)

    def add(self, glance: Glance, mean: Image) -> None:
        self.videos.append(glance.video)
        self._thumbs, self._images = self._thumbs + glance.thumb, self._images + mean  # type: ignore[assignment]

    def change(self, glance: Glance) -> float:
        """The share of the picture that differs."""
        return float((np.abs(glance.thumb - self._thumbs / len(self.videos)).max(axis=2) > _DIFFERS).mean())

    @property
    def picture(self) -> Image:
        return np.asarray(self._images / len(self.videos)).round().astype(np.uint8)
