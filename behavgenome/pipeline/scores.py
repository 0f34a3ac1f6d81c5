"""Behaviour that a tracker's own file holds, as a column of 0 and 1 beside the positions."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.intervals import Ints
from behavgenome.core.study import Behaviours
from behavgenome.core.tables import ROWS, SCORE, SESSIONS, Clip, Coded, conform, one_spelling
from behavgenome.core.timeline import UNDATED
from behavgenome.identity.naming import Named
from behavgenome.pipeline.jobs import ClipResult, Score
from behavgenome.pipeline.merge.coded_sources import Source

_NAME = "tracker's scores"
_SCORES = {"animal": pl.String, "label": pl.String, "start": pl.Int64, "end": pl.Int64}


def of_clip(clip: Clip, named: Named, times: Ints, spans: Sequence[tuple[int, int]], step: float) -> Iterator[Score]:
    """Each animal's bouts and, with no label, the time in which every column has a value."""
    if not (names := [name for name in clip.rows.columns if name.startswith(SCORE)]):
        return
    columns = clip.rows[names]
    recorded = intervals.from_pairs(spans)
    for who, animal in enumerate(named.animals):
        rows = np.flatnonzero(named.codes == who)
        rows = rows[np.argsort(times[rows], kind="stable")]
        start, own = times[rows], columns[rows]
        lasts = np.diff(start, append=intervals.ENDLESS)
        each = intervals.spans(start, start + np.where(lasts <= 1.5 * step, lasts, int(np.ceil(step))))
        scored = own.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        marks = [(None, scored), *((column.name.removeprefix(SCORE), column & scored) for column in own)]
        for label, marked in marks:
            bouts = intervals.clip(intervals.union(each.filter(marked)), recorded)
            yield from ((animal, label, since, until) for since, until in bouts.rows())


def _rows(clip: ClipResult) -> pl.DataFrame:
    rows = pl.DataFrame(clip.scores, _SCORES, orient="row")
    axis = pl.lit(clip.time.axis and clip.time.axis.removeprefix("r_"), pl.String)
    return rows.with_columns(
        pl.col("start", "end") - (UNDATED if clip.time.axis else 0), axis=axis, kind=pl.lit("state")
    )


def sources(clips: Sequence[ClipResult], animals: Sequence[str]) -> list[Source]:
    """The clips' scores as a source of behaviour, if there are any. `animals` gives the spelling of names."""
    if not (tables := [_rows(clip) for clip in clips if clip.scores and not clip.failure]):
        return []
    rows = pl.concat(tables).unique(maintain_order=True)  # a clip may be there twice
    rows = rows.with_columns(one_spelling(rows["animal"], animals), one_spelling(rows["label"]))
    sessions = conform(rows.filter(pl.col("label").is_null()), SESSIONS)
    settings = Behaviours.model_validate({"name": _NAME})
    return [Source(_NAME, settings, Coded(conform(rows.drop_nulls("label"), ROWS), sessions), sessions)]
