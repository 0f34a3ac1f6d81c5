"""A file of poses may cover several videos, and each of them is a clip."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints
from behavgenome.core.names import are_names
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, Unread
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.trackers import marked_keypoints
from behavgenome.readers.trackers.poses import Poses


class Video(NamedTuple):
    """Its individuals in turn, and what the file says about it."""

    name: str
    poses: Iterator[Poses]
    frames: int | None = None
    first_frame: int = 0
    fps: float | None = None
    frame_size: tuple[float, float] | None = None
    corrected: int = 0  # the predictions that a person replaced, which are not among the poses


def video_names(paths: Sequence[str]) -> list[str]:
    """Clips' names for videos on any system. Those of the same name keep the folders that tell them apart."""
    parts = [[*path.parts[bool(path.anchor) : -1], clip_name(path.name)] for path in map(PureWindowsPath, paths)]
    names = [own[-1] for own in parts]
    for depth in range(2, max(map(len, parts), default=0) + 1):
        uses = Counter(names)
        names = ["/".join(own[-depth:]) if uses[name] > 1 else name for name, own in zip(names, parts, strict=True)]
    return names


def corrected(frame: Ints, track: NDArray[np.integer], predicted: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which poses are predictions that a person has replaced, by drawing the same track in the same frame.

    A track of -1 is none. Such poses replace each other only in a video of one animal.
    """
    if predicted.all() or not predicted.any():
        return np.zeros(len(frame), bool)
    slot, loose = frame * 2**24 + track, frame[predicted & (track < 0)]
    one_animal = (track < 0).all() and len(np.unique(loose)) == len(loose)
    return predicted & np.isin(slot, slot[~predicted]) & ((track >= 0) | one_animal)


def to_clips(videos: Sequence[Video], unread: Sequence[Unread], recording: Recording) -> list[Clip]:
    """The only video of a file goes by the file's name."""

    def clip_of(video: Video) -> Clip:
        clip = marked_keypoints.to_clip(video.poses, recording)
        clip.name = video.name if len(videos) > 1 else None
        clip.frames, clip.first_frame = video.frames, video.first_frame
        clip.fps, clip.frame_size = video.fps, video.frame_size
        clip.set_aside["replaced by a correction"] = video.corrected
        clip.unread = [column._replace(could_be=()) if clip.labels == "names" else column for column in unread]
        return clip

    return list(map(clip_of, videos))


def as_animals(clip: Clip) -> Clip:
    """Say that a clip's tracks are the same animals in every clip."""
    clip.labels = "identities" if all(label.isdecimal() for label in clip.individuals) else "names"
    clip.rows = clip.rows.with_columns(animal=pl.col("track"))
    return clip


def labelled(clip: Clip) -> Clip:
    """The clip, with its tracks as animals if they bear names."""
    return as_animals(clip) if are_names(clip.individuals) else clip
