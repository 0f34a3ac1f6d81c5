"""What one frame says about which animal a body is: a log likelihood for each animal."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core.footage import HEAD, HEADPIECE, DetectorClass
from behavgenome.core.intervals import Ints, expand_ranges
from behavgenome.core.names import key
from behavgenome.core.study import Identity

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Precision and recall of the macaque model in Andres (2024), for weights that come with no figures of their own.
PUBLISHED = {HEAD: (0.811, 0.609), HEADPIECE: (0.837, 0.58)}
_UNMEASURED = (0.8, 0.8)
_BEST = 0.92  # a detector that was never wrong on its test frames will be, on months of video
_REACH = 0.1  # of a body's box: a headpiece stands a little proud of the head


def rates(kind: DetectorClass, settings: Identity) -> tuple[float, float]:
    """Precision and recall: the study's, else those stored with the model, else the published ones."""
    found = []
    usual = PUBLISHED.get(kind.part or "", _UNMEASURED)
    for given, measured, default in zip((settings.precision, settings.recall), kind[2:], usual, strict=True):
        stated = {key(name): value for name, value in given.items()}
        value = stated.get(key(kind.name)) or stated.get(kind.part or "") or (default if measured is None else measured)
        found.append(float(np.clip(value, 1 - _BEST, _BEST)))
    return found[0], found[1]


def _within_outline(bodies: pl.DataFrame, body: Ints, x: Floats, y: Floats) -> Flags:
    """Whether each point is inside its body's outline: a ray from it then crosses an odd number of edges."""
    outlines = bodies["outline"].gather(body)
    count = outlines.list.len().fill_null(0).to_numpy().astype(np.int64) // 2
    corners = outlines.explode(empty_as_null=False, keep_nulls=False).to_numpy().reshape(-1, 2).astype(float)
    point, corner = expand_ranges(np.zeros(len(body), np.int64), count)
    following = corners[np.arange(len(corners)) - corner + (corner + 1) % count[point]]
    (x0, y0), (x1, y1) = (corners - np.c_[x, y][point]).T, (following - np.c_[x, y][point]).T
    crossed = ((y0 > 0) != (y1 > 0)) & ((x0 * y1 - x1 * y0) * (y1 - y0) > 0)
    return np.bincount(point, crossed, len(body)) % 2 == 1


def bodies_with_part(bodies: pl.DataFrame, parts: pl.DataFrame, part: str) -> Flags:
    """Which bodies, sorted by frame, show this part. One that could be either of two bodies' counts for neither."""
    parts = parts.filter(part=part)
    frames, at = bodies["frame"].to_numpy(), parts["frame"].to_numpy()
    first = np.searchsorted(frames, at)
    which, body = expand_ranges(first, np.searchsorted(frames, at, "right") - first)
    x, y = parts["x"].to_numpy()[which], parts["y"].to_numpy()[which]
    left, top, width, height = (bodies[name].to_numpy()[body] for name in ("left", "top", "width", "height"))
    inside = np.maximum(np.abs((x - left) / width - 0.5), np.abs((y - top) / height - 0.5)) <= 0.5 + _REACH
    if (shared := inside & (np.bincount(which, inside)[which] > 1)).any():
        inside[shared] = _within_outline(bodies, body[shared], x[shared], y[shared])
    shown = np.zeros(len(bodies), bool)
    shown[body[inside & (np.bincount(which, inside)[which] == 1)]] = True
    return shown


def from_marker(head: Flags, marker: Flags, kinds: Sequence[DetectorClass], settings: Identity) -> Floats:
    """For the animal without a headpiece, and the one with it. A body that shows neither part says nothing."""
    by_part = {kind.part: rates(kind, settings) for kind in kinds}
    precision, recall = by_part[HEADPIECE]
    # At worst, every false headpiece is found on the animal that has none.
    found = np.array([min(recall * (1 - precision) / precision, recall), recall])
    if HEAD in by_part:
        head_precision, head_recall = by_part[HEAD]
        # Given that something was seen: a true head, a headpiece, or a head on a body that is turned away.
        found /= 1 - (1 - head_recall) * (1 - found) + head_recall * (1 / head_precision - 1)
    else:
        head = np.ones(len(marker), bool)
    found = np.minimum(found, 0.97)
    return np.where(marker[:, None], np.log(found), np.where(head[:, None], np.log1p(-found), 0))


def from_class(kinds: Sequence[DetectorClass], animals: int, settings: Identity) -> Floats:
    """For each class, how much more it speaks for its own animal than for any one of the others."""
    precision = np.array([rates(kind, settings)[0] for kind in kinds])
    return np.log(precision / (1 - precision) * max(animals - 1, 1)).clip(0)
