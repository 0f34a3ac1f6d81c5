"""What the three purposes share: reading the clips, saving frames of them, and the result."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.names import file_name
from behavgenome.core.tables import to_pandas
from behavgenome.core.threads import Progress
from behavgenome.readers.clip_names import clip_name
from behavgenome.store.build import Build
from behavgenome.video import _labels as labels
from behavgenome.video._codec import decode, encode
from behavgenome.video._files import DamagedError
from behavgenome.video._text import noted

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")


@dataclass(frozen=True, repr=False)
class Frames:
    """What `frames` wrote. Printing it gives the text that the command line shows."""

    file: Path  # the VIA project, the sheet to fill in, or the table of set-ups
    notes: list[str]
    _table: pl.DataFrame
    _text: str

    @property
    def table(self) -> "pd.DataFrame":
        """Each frame's, or each clip's, `image`."""
        return to_pandas(self._table)

    def __repr__(self) -> str:
        return "\n".join([*noted(self.notes), self._text])


@dataclass
class Work:
    build: Build
    videos: list[Path]
    rng: np.random.Generator
    progress: Progress
    notes: list[str] = field(default_factory=list)

    def each(self, videos: Iterable[Path], step: Callable[[Path], Result]) -> Iterator[tuple[Path, Result]]:
        """A damaged video is noted and passed over."""
        for video in self.progress(list(videos), "Reading clips"):
            try:
                yield video, step(video)
            except DamagedError as error:
                self.notes.append(f"{video} {error.problem}, and is left out.")

    def some(self, count: int) -> list[Path]:
        """That many of the videos, at random."""
        return sorted(self.videos[n] for n in self.rng.permutation(len(self.videos))[:count])

    def nothing_read(self) -> InputError:
        return InputError(" ".join(["no frame could be read.", *self.notes[:3]]).rstrip("."), "Check the videos")

    def save(self, chosen: dict[Path, list[int]]) -> pl.DataFrame:
        rows = []
        for video, found in self.each(sorted(chosen), decode.timed):
            for frame, image in decode.stills(video, found, chosen[video]):
                name = labels.image_name(file_name(self._name(video)), frame)
                encode.save(image, self.build.path(name))
                rows.append((name, clip_name(video), frame, float(found.times[frame])))
        if not rows:
            raise self.nothing_read()
        return pl.DataFrame(rows, ["image", "clip", "frame", "seconds"], orient="row")

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(video.stem for video in self.videos)

    def _name(self, video: Path) -> str:
        """With its folders, if another video has the same name."""
        return "_".join(video.with_suffix("").parts[-3:]) if self._uses[video.stem] > 1 else video.stem
