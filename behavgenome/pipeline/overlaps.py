"""Clips of one camera that claim the same time. A few seconds are usual; more means a wrong setting."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, quote
from behavgenome.core.timeline import SECOND
from behavgenome.pipeline.jobs import ClipResult

_BRIEF = 5 * SECOND
_POSITION = pl.col("x", "y").sum() / pl.col("rows").sum()


def _agree(lost: pl.DataFrame, kept: pl.DataFrame) -> bool:
    """Whether both show the same movements, as two exports of the same hours do."""
    both = lost.group_by("start").agg(_POSITION).join(kept.group_by("start").agg(_POSITION), "start")
    ours, theirs = both["x", "y"].to_numpy(), both["x_right", "y_right"].to_numpy()
    return len(both) > 1 and bool(np.linalg.norm(ours - theirs, axis=1).mean() < 0.05 * ours.std(axis=0).max())


def check(clips: Sequence[ClipResult], tallies: pl.DataFrame, lost: np.ndarray, coverage: pl.DataFrame) -> None:
    """Stop where a clip loses a tenth of its time to another that shows the animal elsewhere.

    `lost` marks the tallies of time that went to another clip. In both tables, `rank` is a place in `clips`.
    """
    losses = tallies.filter(lost).group_by("rank", "animal", "cage", "camera").agg(pl.min("start"), pl.max("end"))
    for rank, animal, cage, camera, since, until in losses.sort("start", "rank", "animal").rows():
        clip = clips[rank]
        length = sum(end - start for start, end in clip.spans)
        most = min(length / 2, max(length / 10, _BRIEF))
        if until - since <= most or clip.may_overlap:
            continue
        view = (pl.col("animal") == animal) & (pl.col("cage") == cage) & pl.col("camera").eq_missing(camera)
        claimed = intervals.clip(intervals.spans(*zip(*clip.spans, strict=True)), intervals.spans([since], [until]))
        taken = intervals.clip(coverage.filter(view, pl.col("rank") != rank), claimed)
        if intervals.length(taken) <= most:
            continue
        other = clips[taken.sort("start")["rank"][0]]
        own, theirs = tallies.filter(lost, view, rank=rank), tallies.filter(~lost, view)
        if not clip.is_copy_of(other) and not _agree(own, theirs):
            raise InputError(
                f"{intervals.length(taken) / SECOND:g} s of this clip's {length / SECOND:g} s are also in "
                f"{quote(other.file)}, which shows {quote(animal)} doing something else",
                "If they follow one another, correct fps. If they show different animals or cameras, say so with "
                '{animal} or {camera} in name_pattern. To let the later clip win, add allow = ["overlaps"] under '
                "[[recordings]] (--allow overlaps)",
                clip.file,
            )
