"""Keypoints of one individual over time, and the position that they give."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial, reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import limits, markers
from behavgenome.core.names import pick
from behavgenome.core.study import Recording
from behavgenome.core.tables import DETECTIONS, Clip, stack
from behavgenome.readers.trackers import anatomy
from behavgenome.readers.trackers.anatomy import Anatomy, Flags
from behavgenome.readers.trackers.centres import centre

Floats = NDArray[np.float64]
DEFAULT_CONFIDENCE = 0.5
BLOCK = 2**14  # frames whose keypoints fit in a processor's cache
DOUBTFUL = "no confident keypoint"
_STRETCHES, _STRETCH = 20, 100  # of successive frames, by which a long clip's keypoints are judged
_STRAY = 1.5  # body lengths from the other keypoints, beyond which one has landed on something else


class Poses(NamedTuple):
    """`x`, `y` and `score` have a row for each frame and a column for each keypoint."""

    track: str | None
    keypoints: list[str]
    frame: NDArray[np.int64]
    x: Floats
    y: Floats
    score: Floats
    z: Floats | None = None

    @property
    def axes(self) -> list[Floats]:
        return [self.x, self.y] if self.z is None else [self.x, self.y, self.z]

    def rows(self, which: NDArray) -> "Poses":
        x, y, *z = (axis[which] for axis in self.axes)
        return Poses(self.track, self.keypoints, self.frame[which], x, y, self.score[which], *z)


def _found(poses: Poses) -> tuple[Flags, Flags]:
    """Which keypoints have a position, and which have a mark for "lost" in its place."""
    placed = reduce(np.logical_and, ((axis < limits.COORDINATE) & (axis > -limits.COORDINATE) for axis in poses.axes))
    lost = markers.marked(poses.axes)
    if poses.z is not None:  # only then can 0,0 be in the middle of the cage
        for point in np.flatnonzero(lost.any(axis=0)):
            rows = placed[:, point]
            lost[rows, point] = markers.lost([axis[rows, point] for axis in poses.axes])
    return placed & ~lost, lost


def _points(poses: Poses, valid: Flags, rows: NDArray) -> Floats:
    """Frames, keypoints and axes, with NaN for the keypoints that are not valid."""
    return np.where(valid[rows, :, None], np.stack([axis[rows] for axis in poses.axes], -1, dtype=np.float64), np.nan)


def _anatomy(poses: Poses, valid: Flags, listed: list[str]) -> Anatomy:
    rows = np.flatnonzero(valid.any(axis=1))
    if len(rows) > _STRETCHES * _STRETCH:
        starts = np.linspace(0, len(rows) - _STRETCH, _STRETCHES).astype(np.int64)
        rows = np.concatenate([rows[start : start + _STRETCH] for start in starts])
    chosen = np.isin(poses.keypoints, [pick(name, poses.keypoints, "keypoint") for name in listed]) if listed else None
    points = _points(poses, valid, rows) if len(rows) else np.full((1, len(poses.keypoints), 2), np.nan)
    return anatomy.of(poses.keypoints, points, chosen)


def _strays(poses: Poses, valid: Flags, parts: Anatomy) -> tuple[NDArray, NDArray]:
    """The frames and the numbers of the body's keypoints that are far from the rest of it."""
    valid, limit = valid & parts.body, _STRAY * parts.size or np.inf
    wide = np.zeros(len(valid), bool)
    for axis in poses.axes:  # finding the middle of every pose would be slow
        seen = np.where(valid, axis, np.nan)
        wide |= np.fmax.reduce(seen, 1, initial=np.nan) - np.fmin.reduce(seen, 1, initial=np.nan) > limit
    rows = np.flatnonzero(wide)
    points = _points(poses, valid, rows)
    row, point = np.nonzero(np.linalg.norm(points - anatomy.median(points.swapaxes(0, 1))[:, None], axis=2) > limit)
    return rows[row], point


def _positions(poses: Poses, valid: Flags, parts: Anatomy, rows: NDArray | slice) -> Iterator[tuple[str, Floats]]:
    """Each axis, in the `rows`, which have a valid keypoint."""
    sightings = valid.sum(axis=0)
    order = [at for at in np.argsort(-sightings, kind="stable") if sightings[at]]
    body, limbs = ([at for at in order if flags[at]] for flags in (parts.body, parts.limbs))

    def column(real: Floats, imaginary: Floats | None, at: int) -> NDArray[np.complex128]:
        places = real[rows, at].astype(np.complex128)
        places.imag = 0 if imaginary is None else imaginary[rows, at]
        places[~valid[rows, at]] = np.nan
        return places

    plane = centre(poses.frame[rows], partial(column, poses.x, poses.y), body, limbs)
    yield from (("x", plane.real), ("y", plane.imag))
    if poses.z is not None:
        yield "z", centre(poses.frame[rows], partial(column, poses.z, None), body, limbs).real


class _Placed(NamedTuple):
    track: str | None
    keypoints: list[str]
    body: set[str]
    landmarks: set[str]
    rows: pl.DataFrame
    set_aside: Counter[str]


def _placed(recording: Recording, poses: Poses) -> _Placed:
    if (np.diff(poses.frame) < 0).any():
        poses = poses.rows(np.argsort(poses.frame, kind="stable"))
    x, y, *z = map(np.asfortranarray, poses.axes)  # the work goes a keypoint at a time
    poses = Poses(poses.track, poses.keypoints, poses.frame, x, y, poses.score, *z)
    least = DEFAULT_CONFIDENCE if recording.min_confidence is None else recording.min_confidence
    found, lost = _found(poses)
    doubtful = (poses.score >= 0) & (poses.score < least)  # NaN and -1 state no confidence
    valid = found & ~np.asfortranarray(doubtful)
    parts = _anatomy(poses, valid, recording.keypoints)
    valid[_strays(poses, valid, parts)] = False
    kept = (valid & (parts.body | parts.limbs)).any(axis=1) & (valid & parts.body).any()
    columns = {
        "frame": poses.frame[kept],
        "track": pl.repeat(poses.track, int(kept.sum()), dtype=pl.String, eager=True),
        **dict(_positions(poses, valid, parts, slice(None) if kept.all() else np.flatnonzero(kept))),
    }
    marked = lost[~kept].any(axis=1) & ~(found[~kept] & (parts.body | parts.limbs)).any(axis=1)
    counts = {markers.LOST: int(marked.sum()), DOUBTFUL: int((found[~kept].any(axis=1) & ~marked).sum())}
    names = np.array(poses.keypoints, object)
    body, landmarks = set(names[parts.body & valid.any(axis=0)]), set(names[parts.landmarks])
    rows = pl.DataFrame(columns, {name: DETECTIONS[name] for name in columns})
    return _Placed(poses.track, poses.keypoints, body, landmarks, rows, Counter(counts))


def to_clip(individuals: Iterable[Poses], recording: Recording) -> Clip:
    """A row for each pose, at the centre of the animal's body."""
    placed = list(map(partial(_placed, recording), individuals))  # unlike a loop, map lets go of each before the next
    names = ["frame", "track", "x", "y", *{"z" for one in placed if "z" in one.rows}]
    keypoints = list(dict.fromkeys(name for one in placed for name in one.keypoints))
    longest = max((len(one.rows) for one in placed), default=0)
    main = [one for one in placed if len(one.rows) * 20 >= longest]  # a scrap of a track may be a lone leg
    body = [name for name in keypoints if any(name in one.body for one in main)]
    return Clip(
        stack((one.rows for one in placed), {name: DETECTIONS[name] for name in names}),
        individuals=[one.track for one in placed if one.track],
        keypoints=keypoints,
        body=body,
        landmarks=[name for name in keypoints if name not in body and any(name in one.landmarks for one in main)],
        set_aside=sum((one.set_aside for one in placed), Counter()),
    )
