"""Labelled frames, whichever program drew them."""

import re
from pathlib import Path
from typing import Any, NamedTuple

Shape = tuple[str, Any]  # a class, and a shapely polygon
_NUMBERED = re.compile(r"(.*?)[-_ ]*(?:frame[-_ ]?)?(?<!\d)(\d{1,18})")


class Example(NamedTuple):
    """A labelled frame. With no shapes, it is background."""

    source: Path  # an image, or the video that holds the frame
    clip: str
    frame: int
    shapes: list[Shape]
    in_video: bool = False


def image_name(clip: str, frame: int) -> str:
    """The name from which `clip_and_frame` can tell which frames are of one clip."""
    return f"{clip}_frame{frame:06d}.jpg"


def clip_and_frame(stem: str) -> tuple[str, int]:
    """An image whose name ends in no number is a clip of its own."""
    numbered = _NUMBERED.fullmatch(stem)
    return (numbered[1], int(numbered[2])) if numbered else (stem, 0)
