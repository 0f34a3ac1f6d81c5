"""Keypoints of one individual over time, and the position that they give."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import limits
from behavgenome.core.names import pick
from behavgenome.core.study import Recording
from behavgenome.core.tables import DETECTIONS, Clip

Floats = NDArray[np.float64]
DEFAULT_CONFIDENCE = 0.5
_SCHEMA = {name: DETECTIONS[name] for name in ("frame", "track", "x", "y")}


class Poses(NamedTuple):
    """`x`, `y` and `score` have a row for each frame and a column for each keypoint."""

    track: str | None
    keypoints: list[str]
    frame: NDArray[np.int64]
    x: Floats
    y: Floats
    score: Floats


def _landmarks(poses: Poses, x: Floats, y: Floats, valid: NDArray[np.bool_]) -> set[str]:
    """Keypoints that stay put while others travel: corners of the arena, not parts of the animal."""
    step = max(1, len(x) // 2000)
    reach = {}
    for index, name in enumerate(poses.keypoints):
        seen = valid[::step, index]
        if seen.sum() >= 50:
            low, high = np.quantile([x[::step, index][seen], y[::step, index][seen]], [0.05, 0.95], axis=1)
            reach[name] = float(np.hypot(*(high - low)))
    moving = np.array([reach.get(name, 0) > 100 for name in poses.keypoints])
    # Neither a stray keypoint nor the waving limbs of a seated animal may turn its body into landmarks.
    if moving.sum() < max(1, len(reach) / 4):
        return set()
    travel = np.median([far for far in reach.values() if far > 100])
    body = [np.ma.array(axis[::step, moving], mask=~valid[::step, moving]).ptp(axis=1) for axis in (x, y)]
    if travel < 2 * np.ma.median(np.hypot(*body)):
        return set()
    return {name for name, far in reach.items() if far < 0.05 * travel}


def to_clip(individuals: Iterable[Poses], recording: Recording) -> Clip:
    """A row for each pose, at the mean of its valid keypoints. Unless the study lists those, landmarks are left out."""
    least = DEFAULT_CONFIDENCE if recording.min_confidence is None else recording.min_confidence
    clip, tables = Clip(pl.DataFrame()), [pl.DataFrame(schema=_SCHEMA)]
    landmarks: set[str] = set()
    for poses in individuals:
        x, y = poses.x, poses.y
        found = (np.abs(x) < limits.COORDINATE) & (np.abs(y) < limits.COORDINATE) & ((x != 0) | (y != 0))
        valid = found & ~((poses.score >= 0) & (poses.score < least))  # NaN and -1 state no confidence
        if recording.keypoints:
            valid &= np.isin(poses.keypoints, [pick(k, poses.keypoints, "keypoint") for k in recording.keypoints])
        elif fixed := _landmarks(poses, x, y, valid):
            valid &= ~np.isin(poses.keypoints, list(fixed))
            landmarks |= fixed
        count = valid.sum(axis=1)
        kept = count > 0
        clip.set_aside["no confident keypoint"] += int((found.any(axis=1) & ~kept).sum())
        means = {name: v.sum(axis=1, where=valid)[kept] / count[kept] for name, v in (("x", x), ("y", y))}
        table = pl.DataFrame({"frame": poses.frame[kept], **means}).with_columns(track=pl.lit(poses.track))
        tables.append(table.select(*_SCHEMA).cast(_SCHEMA))  # type: ignore[arg-type]
        clip.keypoints = poses.keypoints
        clip.individuals += [poses.track] if poses.track else []
    clip.rows = pl.concat(tables)
    clip.landmarks = [name for name in clip.keypoints if name in landmarks]
    return clip
