"""The centre of a body whose keypoints come and go.

The mean of those in view would jump whenever one is hidden. So a hidden keypoint keeps the offset from the rest of
the body that it had just before and just after. Offsets are measured, never summed, so the centre cannot drift.
Points in a plane are complex numbers here, since turning one is then a multiplication.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

_LONG_GAP = 10  # frames, in which the animal may have turned
_EDGE = 15  # frames on either side of a gap
_LEVER = 2  # a keypoint this many times further out than those that show the heading would magnify their jitter


def _some(values: NDArray) -> NDArray:
    return values[:: max(1, len(values) // 2000)]


def _jitter(offsets: NDArray) -> float:
    """A change in an offset that may be the tracker's noise alone."""
    rows = _some(np.arange(len(offsets) - 1))
    steps = np.abs(offsets[rows + 1] - offsets[rows])
    return min(2 * np.median(steps), np.abs(offsets[rows]).mean() / 4) if len(rows) else 0.0


def _across(offsets: NDArray, before: NDArray, after: NDArray, share: NDArray) -> NDArray:
    """The offsets `share` of the way across gaps. The noise of one frame at an edge must not last the whole gap,
    so the mean of several stands in for it, unless the animal was changing its posture."""
    sums, jitter = np.append(0, np.cumsum(offsets)), _jitter(offsets)

    def edge(row: NDArray, first: NDArray, last: NDArray) -> NDArray:
        mean, own = (sums[last] - sums[first]) / (last - first), offsets[row]
        return np.where(np.abs(mean - own) <= jitter, mean, own)

    start = edge(before, np.maximum(before + 1 - _EDGE, 0), before + 1)
    return start + share * (edge(after, after, np.minimum(after + _EDGE, len(offsets))) - start)


def _bridged(frame: NDArray, offset: NDArray, known: NDArray, wanted: NDArray, heading: NDArray | None) -> NDArray:
    """The offset in the rows `wanted`, from the rows in which it is `known`. In a long gap it turns with the body."""
    after = np.searchsorted(known, wanted)
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(known) - 1)
    since, until = frame[wanted] - frame[known[before]], frame[known[after]] - frame[wanted]
    share = since / np.maximum(since + until, 1) * (after > before)
    offsets, long = offset[known], np.abs(since) + np.abs(until) > _LONG_GAP
    bridged = _across(offsets, before, after, share)
    if heading is None or not long.any():
        return bridged
    headings = heading[known]
    fit, power = np.vdot(_some(headings), _some(offsets)), np.vdot(_some(headings), _some(headings)).real
    if abs(fit) < _LEVER * power:
        turn = heading[wanted[long]] - _across(headings, before[long], after[long], share[long])
        bridged[long] += np.where(np.abs(turn) > _jitter(headings), turn * (fit / power), 0)
    return bridged


def _offset(frame: NDArray, body: NDArray, point: NDArray, heading: NDArray | None) -> NDArray:
    """From the body to a keypoint, in every frame."""
    offset = point - body
    has_body, has_point = np.isfinite(body), np.isfinite(point)
    both = has_body & has_point
    known, wanted = np.flatnonzero(both), np.flatnonzero(~both)
    if not len(known):  # never seen together, so the closest sightings in time stand in
        seen, own = np.flatnonzero(has_body), np.flatnonzero(has_point)
        beside = seen[np.minimum(np.searchsorted(seen, own), len(seen) - 1)]
        apart = np.abs(frame[own] - frame[beside])
        offset[wanted] = (point[own] - body[beside])[apart.argmin()] if apart.min() <= _LONG_GAP else 0
    elif len(wanted):
        offset[wanted] = _bridged(frame, offset, known, wanted, heading)
    return offset


def running_mean(columns: Iterator[NDArray]) -> NDArray:
    """What `centre` gives on one axis where no keypoint is ever hidden, to the last digit and far sooner."""
    mean = next(columns).astype(np.float64)
    for count, column in enumerate(columns, 2):
        step = column - mean
        step *= 1 / count
        mean += step
    return mean


def centre(frame: NDArray, column: Callable[[int], NDArray], body: Sequence[int], limbs: Sequence[int]) -> NDArray:
    """The mean of the `body`'s keypoints, seen or not. `limbs` only carry it through frames that show none of them.

    `column` gives a keypoint's place in each frame, or NaN. List first the keypoints that are seen most.
    """
    if not len(frame):
        return np.zeros(0, np.complex128)
    mean, heading, reach = column(body[0]), None, 0.0
    for count, at in enumerate([*body[1:], *limbs], 2):
        unseen = np.isnan(mean)
        if count > len(body) and not unseen.any():
            break
        point = column(at)
        offset = _offset(frame, mean, point, heading)
        np.subtract(point, offset, out=mean, where=unseen)
        if count <= len(body):
            mean += offset / count
            if (usual := np.abs(_some(offset)).mean()) > reach:
                heading, reach = offset, usual
    return mean
