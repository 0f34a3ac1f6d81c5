"""Two animals, of which one wears a headpiece: the evidence that it gives, and the days when it cannot be trusted."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.footage import HEAD, HEADPIECE, DetectorOutput
from behavgenome.core.intervals import Ints, expand_ranges
from behavgenome.core.study import Identity
from behavgenome.core.tables import Flags, Floats
from behavgenome.identity.evidence import UNSURE, Evidence, rates
from behavgenome.identity.smoothing import CELL, Cells

_REACH = 0.1  # of a body's box: a headpiece stands a little proud of the head
_SURE = 0.75  # the chance from which a body counts as surely with or without one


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


def evidence(bodies: pl.DataFrame, footage: DetectorOutput, settings: Identity) -> Evidence:
    """For the animal without a headpiece, and the one with it. A body that shows neither part says nothing."""
    head, headpiece = (bodies_with_part(bodies, footage.parts, part) for part in (HEAD, HEADPIECE))
    by_part = {kind.part: rates(kind, settings) for kind in footage.kinds}
    precision, recall = by_part[HEADPIECE]
    # The chance of finding a headpiece on each. At worst, every false one is found on the animal that has none.
    found = np.array([min(recall * (1 - precision) / precision, recall), recall])
    if HEAD in by_part:
        head_precision, head_recall = by_part[HEAD]
        # Given that something was seen: a true head, a headpiece, or a head on a body that is turned away.
        found /= 1 - (1 - head_recall) * (1 - found) + head_recall * (1 / head_precision - 1)
        bare, headed = head, head | headpiece
    else:
        bare, headed = np.ones(len(bodies), bool), None
    found = np.minimum(found, 0.97)
    log_likelihood = np.where(headpiece[:, None], np.log(found), np.where(bare[:, None], np.log1p(-found), 0))
    return Evidence(log_likelihood, np.where(head, headpiece, UNSURE), headed)


class Contrast(NamedTuple):
    """Seconds of bodies; of those surely without and surely with a headpiece; and of two such seen together."""

    seen: float = 0
    bare: float = 0
    marked: float = 0
    unlike: float = 0
    alike: float = 0


def doubt(clips: Iterable[Contrast]) -> str | None:
    """Why the headpiece cannot be trusted in the clips of one cage and day, if it cannot."""
    seen, bare, marked, unlike, alike = np.sum([Contrast(), *clips], axis=0)
    if seen >= 10 and bare + marked < 0.1 * seen:
        return "the model can seldom tell whether an animal wears a headpiece"
    if alike >= 10 and alike > unlike / 2:
        return "both animals seem to wear a headpiece" if marked > bare else "neither animal seems to wear a headpiece"
    if unlike < 10 and min(bare, marked) < 0.1 * (bare + marked):
        return f"no animal {'without' if marked > bare else 'with'} a headpiece was seen"
    return None


def contrast(cells: Cells, own: Floats) -> Contrast:
    """How well the headpiece parts one clip's bodies. `own` is the chance of each animal in each cell."""
    sure, marked = own.max(axis=1) >= _SURE, own[:, 1] > 0.5
    a, b = cells.together
    both, same = sure[a] & sure[b] & (a < b), marked[a] == marked[b]
    kinds = np.ones_like(sure), sure & ~marked, sure & marked, both & ~same, both & same
    return Contrast(*(float(kind.sum() * CELL) for kind in kinds))
