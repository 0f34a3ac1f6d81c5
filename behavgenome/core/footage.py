"""What our own tracker knows of a clip besides its bodies."""

from typing import NamedTuple

import polars as pl

BODY, HEAD, HEADPIECE = "body", "head", "headpiece"
LONGEST_PAUSE = 0.5  # seconds without a frame, beyond which the camera was not running


class DetectorClass(NamedTuple):
    """One of a detector's classes, with its error rates where they were measured."""

    name: str
    part: str | None  # None: the class is not used
    precision: float | None = None
    recall: float | None = None


class DetectorOutput(NamedTuple):
    kinds: list[DetectorClass]
    parts: pl.DataFrame  # the heads and headpieces
    looked: pl.Series  # the frames that were looked at
    step: float  # seconds from one look to the next
    gaps: list[tuple[float, float]]  # seconds in which frames are missing or damaged
    failure: str | None = None

    @property
    def animals(self) -> dict[int, str]:
        """The classes that each stand for one animal."""
        bodies = {index: kind.name for index, kind in enumerate(self.kinds) if kind.part == BODY}
        return bodies if len(bodies) > 1 else {}

    @property
    def marked(self) -> bool:
        """Whether a headpiece is what tells the animals apart."""
        return not self.animals and any(kind.part == HEADPIECE for kind in self.kinds)
