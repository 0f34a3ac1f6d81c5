"""The centre of a body whose keypoints come and go.

The mean of those in view would jump whenever one is hidden. So a hidden keypoint keeps the offset from the rest of
the body that it had just before and just after. Offsets are measured, never summed, so the centre cannot drift.
Points in a plane are complex numbers here, since turning one is then a multiplication.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

_LONG_GAP = 10  # frames, in which the animal may have turned
_LEVER = 2  # a keypoint this many times further out than those that show the heading would magnify their jitter


def _bridged(frame: NDArray, offset: NDArray, known: NDArray, wanted: NDArray, heading: NDArray | None) -> NDArray:
    """The offset in the rows `wanted`, from the rows in which it is `known`. In a long gap it turns with the body."""
    after = np.searchsorted(known, wanted)
    before, after = known[np.maximum(after - 1, 0)], known[np.minimum(after, len(known) - 1)]
    share = (frame[wanted] - frame[before]) / np.maximum(frame[after] - frame[before], 1) * (after > before)

    def between(values: NDArray) -> NDArray:
        return values[before] + share * (values[after] - values[before])

    bridged = between(offset)
    long = np.abs(frame[wanted] - frame[before]) + np.abs(frame[after] - frame[wanted]) > _LONG_GAP
    if heading is not None and long.any():
        some = known[:: max(1, len(known) // 2000)]
        fit, power = np.nansum(offset[some] * heading[some].conj()), np.nansum(np.abs(heading[some]) ** 2)
        if abs(fit) < _LEVER * power:
            bridged += np.nan_to_num(heading[wanted] - between(heading)) * (fit / power) * long
    return bridged


def _offset(frame: NDArray, body: NDArray, point: NDArray, heading: NDArray | None) -> NDArray:
    """From the body to a keypoint, in every frame that has either."""
    offset = point - body
    has_body, has_point = np.isfinite(body), np.isfinite(point)
    known, wanted = np.flatnonzero(has_body & has_point), np.flatnonzero(has_body != has_point)
    if not len(known):  # never seen together, so the closest sightings in time stand in
        seen, own = np.flatnonzero(has_body), np.flatnonzero(has_point)
        beside = seen[np.minimum(np.searchsorted(seen, own), len(seen) - 1)]
        apart = np.abs(frame[own] - frame[beside])
        offset[wanted] = (point[own] - body[beside])[apart.argmin()] if apart.min() <= _LONG_GAP else 0
    elif len(wanted):
        offset[wanted] = _bridged(frame, offset, known, wanted, heading)
    return offset


def centre(frame: NDArray, column: Callable[[int], NDArray], body: Sequence[int], limbs: Sequence[int]) -> NDArray:
    """The mean of the `body`'s keypoints, seen or not. `limbs` only carry it through frames that show none of them.

    `column` gives a keypoint's place in each frame, or NaN. List first the keypoints that are seen most.
    """
    mean = column(body[0]).astype(np.complex128) if body else np.full(len(frame), np.nan, np.complex128)
    heading, reach = None, 0.0
    for count, at in enumerate([*body[1:], *limbs], 2):
        unseen = np.isnan(mean)
        if unseen.all() or (count > len(body) and not unseen.any()):
            break
        point = column(at)
        if np.isnan(point).all():
            continue
        offset = _offset(frame, mean, point, heading)
        np.subtract(point, offset, out=mean, where=unseen)
        if count <= len(body):
            mean += offset / count
            some = np.abs(offset[:: max(1, len(offset) // 2000)])
            if (usual := np.nansum(some) / max(1, np.isfinite(some).sum())) > reach:
                heading, reach = offset, usual
    return mean
