"""Which keypoints are the animal's body, which are its limbs, and which belong to the room.

Names speak first, as they say the same in a clip of a sleeping animal and in one of a walking animal. Movement
decides for the keypoints whose names say nothing.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from behavgenome.core.body_words import FOREPARTS, LIMBS, MORE_LIMBS, MORE_TRUNK, SIDES, SPECIES, TRUNK
from behavgenome.core.tables import Flags, Floats


def _any_of(words: frozenset[str]) -> str:
    return f"(?:{'|'.join(sorted(words))})"


_ROOM = re.compile(
    r"corner|maze|arena|wall|cage|box|landmark|object|feeder|poke|spout|lever|handle|platform|door|bottle|nest"
    r"|\b(?:[tb][lr]|led|light|lamp|port|edge|food|water|(?:top|bottom) ?(?:left|right))\b"
)
_LIMB = re.compile(
    rf"\b{_any_of(SIDES)}*[lr]?{_any_of(LIMBS | MORE_LIMBS)}"
    r"|tail ?(?:tip|end|mid|cent|[em]\b|[2-9])|(?:tip|end|mid) ?(?:of )?tail"
)
_BODY = re.compile(
    rf"{_any_of(FOREPARTS | TRUNK | MORE_TRUNK)}|body(?! ?part)"
    rf"|\b{_any_of(SIDES)}*(?:ear|eye|[bf]?hip)(?:s|l|r|left|right)?\b"
    rf"|\b(?:{_any_of(SPECIES)}|face|chin|mouth|throat|waist)\b|^(?:upper|mid|lower)? ?back$"
)
_TAIL = re.compile(r"\btail$")  # its base or its tip
KEYPOINT_CONFIDENCE = 0.5  # from which a keypoint counts as seen, unless the study says otherwise
_ENOUGH = 20  # sightings of a keypoint, to judge it by its movement
_STILL = 0.15  # of the body's travel, under which a keypoint stays put


class Anatomy(NamedTuple):
    """Each array has a flag for each keypoint. One with no flag could not be shown to be the animal's."""

    body: Flags
    limbs: Flags
    landmarks: Flags
    size: float  # the usual distance between the body's furthest keypoints; 0 if unknown


def median(values: Floats) -> Floats:
    """Over the first axis, leaving out NaN. Unlike `np.nanmedian` it is quick on short axes, and never warns."""
    ordered, count = np.sort(values, axis=0), (values == values).sum(axis=0, keepdims=True)
    low, high = (np.take_along_axis(ordered, at, 0)[0] for at in (np.maximum(count - 1, 0) // 2, count // 2))
    return (low + high) / 2


def _mean(values: Floats) -> Floats:
    count = (values == values).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(count, count, np.nan)


def _length(moves: Floats) -> Floats:
    return np.sqrt((moves * moves).sum(axis=-1))


def _strayed(points: Floats) -> Floats:
    """How far points are from their usual place."""
    return _length(points - median(points))


def _centre(points: Floats) -> Floats:
    return median(points.swapaxes(0, 1))


def _size(points: Floats) -> float:
    some = points[:: max(1, len(points) // 200)]
    return float(np.nan_to_num(median(_length(some[:, :, None] - some[:, None]))).max(initial=0))


def _named(pattern: re.Pattern[str], names: Sequence[str]) -> Flags:
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)|[\W_]+", " ", name).lower() for name in names)
    return np.array([bool(pattern.search(name)) for name in spaced], bool)


def names_a_body(names: Sequence[str]) -> bool:
    """Whether one of these keypoints is known by its name to be on the body."""
    return bool(_named(_BODY, names).any())


def _unnamed_body(points: Floats, among: Flags) -> Flags:
    """Where some keypoints travel and others do not, those are the corners of an arena or the body of a sitter."""
    travel = np.nan_to_num(_mean(_strayed(points)))
    judged = among & (np.isfinite(points[..., 0]).sum(axis=0) >= _ENOUGH)
    # A corner may flicker to another place, so how far it usually is from home counts, not how far at times.
    home = np.nan_to_num(median(_strayed(points)))
    moving = judged & (travel > travel[judged].max(initial=0) / 3) & (home >= home[judged].max(initial=0) / 3)
    still = judged & ~moving & (home < _STILL * travel[moving].min(initial=np.inf))
    if not (moving.any() and still.any()):
        return among
    path, spots = _centre(points[:, moving]), median(points[:, still])
    path = path[np.isfinite(path[:, 0])]
    room, mover = _size(points[:, still]), _size(points[:, moving])
    beyond_reach = np.quantile(_length(path - spots.mean(axis=0)), 0.9) > 2.5 * max(room, mover)
    inside = ((path >= spots.min(axis=0)) & (path <= spots.max(axis=0)))[:, :2].all(axis=1).mean() > 0.75
    return moving if beyond_reach or (inside and room > 3 * mover > 0) else among


def _restless(points: Floats, body: Flags, size: float) -> Flags:
    """The keypoints that move far while at least half of the body rests."""
    restless = np.zeros(len(body), bool)
    for lag in (1, 4, 15) if body.sum() > 2 else ():  # whatever the frame rate and the pace of the limb
        moved = _length(points[lag:, body] - points[:-lag, body])
        seen = np.isfinite(moved).sum(axis=1)
        usual = np.sort(moved, axis=1)[np.arange(len(moved)), np.maximum(seen - 1, 0) // 2]
        resting = (seen > 2) & (usual <= size / 20)
        if resting.sum() >= _ENOUGH:
            far = moved[resting] > np.maximum(size / 8, 6 * usual[resting].mean())
            restless[body] |= far.sum(axis=0) > 0.1 * np.isfinite(moved[resting]).sum(axis=0)
    return restless if (body & ~restless).sum() > 1 else np.zeros(len(body), bool)


def classify(names: Sequence[str], points: Floats, listed: Flags | None) -> Anatomy:
    """`points` has frames, keypoints and axes, with NaN where unseen. Keypoints that are `listed` are the animal's."""
    limbs, anatomical = _named(_LIMB, names), _named(_BODY, names)
    room = _named(_ROOM, names) if listed is None else ~listed
    if room.all():
        room = ~room
    landmarks = room & (listed is None)
    limbs &= ~room
    body = ~room & ~limbs
    if listed is None and body.any():
        seen = np.isfinite(points[..., 0]).sum(axis=0)
        known = body & anatomical & (seen > 0)
        core = known if known.any() else _unnamed_body(points, body)
        path = _centre(points[:, core])
        # The rest belong only if the body's travel explains theirs. To leave out part of a sleeping animal does no
        # harm, but to take in a corner does.
        follows = _mean(_strayed(points - path[:, None])) < 0.8 * _mean(_strayed(points))
        fixed = ~follows & (median(_strayed(points)) < _STILL * _mean(_strayed(path))) & (seen >= _ENOUGH)
        landmarks |= body & ~core & fixed
        body &= core | follows
    if not np.isfinite(points[:, body]).any():
        body, limbs = body | limbs, np.zeros(len(names), bool)
    size = _size(points[:, body])
    restless = _restless(points, body, size) & (~anatomical | _named(_TAIL, names))
    return Anatomy(body & ~restless, limbs | restless, landmarks, size)
