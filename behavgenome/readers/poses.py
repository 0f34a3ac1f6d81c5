"""Keypoints of one individual over time, and the position that they give."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import limits, threads
from behavgenome.core.names import pick
from behavgenome.core.study import Recording
from behavgenome.core.tables import DETECTIONS, Clip, stack

Floats = NDArray[np.float64]
DEFAULT_CONFIDENCE = 0.5
BLOCK = 2**14  # frames whose keypoints fit in a processor's cache
_SCHEMA = {name: DETECTIONS[name] for name in ("frame", "track", "x", "y")}


class Poses(NamedTuple):
    """`x`, `y` and `score` have a row for each frame and a column for each keypoint."""

    track: str | None
    keypoints: list[str]
    frame: NDArray[np.int64]
    x: Floats
    y: Floats
    score: Floats
    z: Floats | None = None


def _valid(poses: Poses, frames: slice, least: float) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which keypoints were found, and which of those with confidence. NaN and -1 state none."""
    x, y, score = poses.x[frames], poses.y[frames], poses.score[frames]
    found = (np.abs(x) < limits.COORDINATE) & (np.abs(y) < limits.COORDINATE) & ((x != 0) | (y != 0))
    return found, found & ~((score >= 0) & (score < least))


def _landmarks(poses: Poses, least: float) -> set[str]:
    """Keypoints that stay put while others travel: corners of the arena, not parts of the animal."""
    some = slice(None, None, max(1, len(poses.x) // 2000))
    x, y, valid = poses.x[some], poses.y[some], _valid(poses, some, least)[1]
    reach = {}
    for index, name in enumerate(poses.keypoints):
        seen = valid[:, index]
        if seen.sum() >= 50:
            low, high = np.quantile([x[:, index][seen], y[:, index][seen]], [0.05, 0.95], axis=1)
            reach[name] = float(np.hypot(*(high - low)))
    moving = np.array([reach.get(name, 0) > 100 for name in poses.keypoints])
    # Neither a stray keypoint nor the waving limbs of a seated animal may turn its body into landmarks.
    if moving.sum() < max(1, len(reach) / 4):
        return set()
    travel = np.median([far for far in reach.values() if far > 100])
    body = [np.ma.array(axis[:, moving], mask=~valid[:, moving]).ptp(axis=1) for axis in (x, y)]
    if travel < 2 * np.ma.median(np.hypot(*body)):
        return set()
    return {name for name, far in reach.items() if far < 0.05 * travel}


def _centres(poses: Poses, used: NDArray[np.bool_], least: float, frames: slice) -> tuple[NDArray, ...]:
    """The frames that have a valid keypoint with their mean x and y, and which frames have only doubtful ones."""
    found, valid = _valid(poses, frames, least)
    valid &= used
    count = valid.sum(axis=1, dtype=np.int32)
    kept = np.flatnonzero(count)
    x, y = (np.where(valid, axis[frames], 0).sum(axis=1, dtype=np.float64)[kept] for axis in (poses.x, poses.y))
    return poses.frame[frames][kept], x / count[kept], y / count[kept], found.any(axis=1) & (count == 0)


class _Placed(NamedTuple):
    track: str | None
    keypoints: list[str]
    landmarks: set[str]
    rows: pl.DataFrame
    doubtful: int  # frames whose keypoints all lack confidence


def _placed(recording: Recording, poses: Poses) -> _Placed:
    least = DEFAULT_CONFIDENCE if recording.min_confidence is None else recording.min_confidence
    fixed = set() if recording.keypoints else _landmarks(poses, least)
    listed = [pick(name, poses.keypoints, "keypoint") for name in recording.keypoints] or poses.keypoints
    used = np.array([name in listed and name not in fixed for name in poses.keypoints], bool)
    blocks = [slice(at, at + BLOCK) for at in range(0, len(poses.frame) + 1, BLOCK)]
    parts = threads.each(partial(_centres, poses, used, least), blocks)
    frame, x, y, doubtful = map(np.concatenate, zip(*parts, strict=True))
    track = pl.repeat(poses.track, len(frame), dtype=pl.String, eager=True)
    rows = pl.DataFrame({"frame": frame, "track": track, "x": x, "y": y}, _SCHEMA)
    return _Placed(poses.track, poses.keypoints, fixed, rows, int(doubtful.sum()))


def to_clip(individuals: Iterable[Poses], recording: Recording) -> Clip:
    """A row for each pose, at the mean of its valid keypoints. Unless the study lists those, landmarks are left out."""
    placed = list(map(partial(_placed, recording), individuals))  # unlike a loop, map lets go of each before the next
    clip = Clip(stack((one.rows for one in placed), _SCHEMA), individuals=[one.track for one in placed if one.track])
    clip.keypoints = placed[-1].keypoints if placed else []
    clip.landmarks = [name for name in clip.keypoints if any(name in one.landmarks for one in placed)]
    clip.set_aside["no confident keypoint"] = sum(one.doubtful for one in placed)
    return clip
