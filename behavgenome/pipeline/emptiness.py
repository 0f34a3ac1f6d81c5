"""A run that uses none of its trackers' rows. It would seem to show animals that always hide."""

from collections.abc import Sequence

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.tables import USED
from behavgenome.pipeline.jobs import ClipResult


def check(quality: pl.DataFrame, clips: Sequence[ClipResult], notes: Sequence[str]) -> None:
    """`notes` are the account's, which name the remedy for most reasons. Clips with no rows at all are a result."""
    tracked = quality.filter(pl.col("source").is_in({clip.source for clip in clips}), pl.col("rows") > 0)
    reasons = tracked.group_by("reason").agg(pl.sum("rows")).sort("rows", "reason", descending=[True, False])
    if len(reasons) and USED not in reasons["reason"]:
        why = "; ".join(f"{reason}: {rows:,}" for reason, rows in reasons.rows())
        raise InputError(
            f"no row of the tracker files can be used ({why})",
            ".\n".join(["Correct the study, so that some can", *(note.removesuffix(".") for note in notes)]),
        )
