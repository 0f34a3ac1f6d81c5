"""How poses become positions: the centre of the body's valid keypoints, whichever tracker found them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import limits, markers
from behavgenome.core.names import pick
from behavgenome.core.tables import DETECTIONS, Clip, Flags, Floats, Poses, stack
from behavgenome.sampling import anatomy, marked_keypoints
from behavgenome.sampling.anatomy import KEYPOINT_CONFIDENCE, Anatomy
from behavgenome.sampling.centres import centre, running_mean

DOUBTFUL = "no confident keypoint"
_BLOCK = 2**11  # frames whose keypoints fit in a processor's cache
_STRETCHES, _STRETCH = 20, 100  # of successive frames, by which a long clip's keypoints are judged
_STRAY = 1.5  # body lengths from the other keypoints, beyond which one has landed on something else


def _by_column(values: NDArray) -> NDArray:
    """The array with each keypoint's values together, as the work goes a keypoint at a time."""
    if values.flags.f_contiguous:
        return values
    columns = np.empty(values.shape, values.dtype, order="F")
    for at in range(0, len(values), _BLOCK):  # several times quicker than all at once
        columns[at : at + _BLOCK] = values[at : at + _BLOCK]
    return columns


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
    return anatomy.classify(poses.keypoints, points, chosen)


def _strays(poses: Poses, valid: Flags, parts: Anatomy) -> tuple[NDArray, NDArray]:
    """The frames and the numbers of the body's keypoints that are far from the rest of it."""
    valid, limit = valid & parts.body, _STRAY * parts.size or np.inf
    wide = np.zeros(len(valid), bool)
    for axis in poses.axes:  # finding the middle of every pose would be slow
        low: Any = np.nan
        high: Any = np.nan
        for at in np.flatnonzero(parts.body):
            seen = axis[:, at] if valid[:, at].all() else np.where(valid[:, at], axis[:, at], np.nan)
            low, high = np.fmin(low, seen), np.fmax(high, seen)
        wide |= high - low > limit
    rows = np.flatnonzero(wide)
    points = _points(poses, valid, rows)
    row, point = np.nonzero(np.linalg.norm(points - anatomy.median(points.swapaxes(0, 1))[:, None], axis=2) > limit)
    return rows[row], point


def _positions(poses: Poses, valid: Flags, parts: Anatomy, rows: NDArray | slice) -> Iterator[tuple[str, Floats]]:
    """Each axis, in the `rows`, which have a valid keypoint."""
    sightings = np.array([np.count_nonzero(column) for column in valid.T])
    order = [at for at in np.argsort(-sightings, kind="stable") if sightings[at]]
    body, limbs = ([at for at in order if flags[at]] for flags in (parts.body, parts.limbs))

    if body and all(valid[rows, at].all() for at in body):
        for name, axis in zip("xyz", poses.axes, strict=False):
            yield name, running_mean(axis[rows, at] for at in body)
        return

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
    """One individual's positions, and what each of its keypoints was taken for."""

    track: str | None
    keypoints: list[str]
    body: set[str]
    landmarks: set[str]
    rows: pl.DataFrame
    set_aside: Counter[str]
    marked: bool = False  # it is one of several animals in one skeleton
    notes: tuple[str, ...] = ()


def _place(poses: Poses, listed: list[str], least: float) -> _Placed:
    if (np.diff(poses.frame) < 0).any():
        poses = poses.rows(np.argsort(poses.frame, kind="stable"))
    x, y, *z = map(_by_column, poses.axes)
    poses = Poses(poses.track, poses.keypoints, poses.frame, x, y, poses.score, *z)
    found, lost = _found(poses)
    doubtful = (poses.score >= 0) & (poses.score < least)  # NaN and -1 state no confidence
    valid = found & ~_by_column(doubtful)
    parts = _anatomy(poses, valid, listed)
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


def _place_animals(poses: Poses, listed: list[str], least: float) -> list[_Placed]:
    """One individual, or each of the animals that the marks on its keypoints tell apart."""
    if not (sets := marked_keypoints.animals(poses, listed)):
        return [_place(poses, listed, least)]
    notes = tuple(marked_keypoints.notes(poses, sets))
    return [
        _place(marked_keypoints.of_animal(poses, mark, parts), listed, least)._replace(marked=True, notes=notes)
        for mark, parts in sets.items()
    ]


def place(clip: Clip, listed: list[str], min_confidence: float | None) -> Clip:
    """The clip with a row for each of its poses, at the centre of the animal's body.

    `listed` are the keypoints that the study says are the animal's. With none, names and movement decide.
    """
    least = KEYPOINT_CONFIDENCE if min_confidence is None else min_confidence
    # Unlike a loop, map lets go of one individual's poses before it loads the next.
    placed = list(chain.from_iterable(map(partial(_place_animals, listed=listed, least=least), clip.poses or ())))
    columns = ["frame", "track", "x", "y", *{"z" for one in placed if "z" in one.rows}]
    keypoints = list(dict.fromkeys(name for one in placed for name in one.keypoints))
    longest = max((len(one.rows) for one in placed), default=0)
    main = [one for one in placed if len(one.rows) * 20 >= longest]  # a scrap of a track may be a lone leg
    body = [name for name in keypoints if any(name in one.body for one in main)]
    clip = replace(
        clip,
        poses=None,
        rows=stack((one.rows for one in placed), {name: DETECTIONS[name] for name in columns}),
        individuals=[one.track for one in placed if one.track],
        keypoints=keypoints,
        body=body,
        landmarks=[name for name in keypoints if name not in body and any(name in one.landmarks for one in main)],
        set_aside=sum((one.set_aside for one in placed), Counter()) + clip.set_aside,
        notes=[*dict.fromkeys(note for one in placed for note in one.notes), *clip.notes],
    )
    # The network has learned which mark is which animal, so marks hold from clip to clip whatever they are.
    all_marked = bool(clip.individuals) and all(one.marked for one in placed if one.track)
    clip = clip.with_tracks_as_animals() if all_marked else clip.with_named_tracks_as_animals()
    if clip.labels == "names":  # so no other column is needed to say which animal it is
        return replace(clip, unread=[column._replace(could_be=()) for column in clip.unread])
    return clip
