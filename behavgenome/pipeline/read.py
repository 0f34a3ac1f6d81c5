"""One file of tracks or behaviour as a table with clock times, outside any study."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.errors import InputError
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Behaviours
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import SECOND, Genome
from behavgenome.pipeline import survey
from behavgenome.pipeline.convert import given
from behavgenome.pipeline.sources import read_files
from behavgenome.readers import genome_files, study_file
from behavgenome.store.output import STUDY, Location, Output

if TYPE_CHECKING:
    import pandas as pd


def _timezone(path: Path, stated: str | None) -> str:
    """A track in an output folder is in its study's time zone."""
    if stated:
        return check_timezone(stated)
    for folder in path.resolve().parents[:3]:
        if (folder / STUDY).is_file():
            return Output(folder).timezone
    raise InputError("the time zone of its clock times is not known", "Give one, as in --timezone Europe/London", path)


def rows(file: Location, timezone: str | None, mapping: Location | None = None, **settings: Any) -> pl.DataFrame:
    path, zone = Path(file), _timezone(Path(file), timezone)
    if mapping is None and not genome_files.is_track(path):
        _, mapping = survey.identify(path) or (None, None)
    entry = given(file=str(path), mapping=mapping and os.fspath(mapping), **settings)
    table = read_files(study_file.check_section(Behaviours, entry), Path(), zone)[2].rows
    table = table.sort("axis", "start", "end", maintain_order=True)
    dated, (start, end) = table["axis"].is_null(), intervals.bounds(table)
    chrom = pl.Series([timeline.undated_name(axis) for axis in table["axis"].drop_nulls()], dtype=pl.String)
    offset = start.copy()
    if count := int(dated.sum()):  # these rows come first
        days = Genome(timeline.day_sizes(start[0], start[count - 1], zone), zone)
        placed = days.place(intervals.spans(start[:count], start[:count] + 1))
        chrom, offset[:count] = pl.concat([placed["chrom"], chrom.rename("chrom")]), placed["start"]
    length = np.where(table["kind"].is_in(["point", "scan"]), 0, end - start)
    text = timeline.clock_text(np.concatenate([start, start + length]), zone)
    times = {"time": text[: len(table)].set(~dated, None), "until": text[len(table) :].set(~dated, None)}
    about = (
        column for column in table["animal", "label", "kind", "value", "recipient", "note", "phase"] if column.count()
    )
    place = {"chrom": chrom, "start": offset, "end": offset + end - start}
    return pl.DataFrame({**place, **times, "seconds": length / SECOND}).hstack(list(about))


def read(
    file: Location, *, timezone: str | None = None, mapping: Location | None = None, **settings: Any
) -> "pd.DataFrame":
    """The rows of a BED, bedGraph, bigWig or GFF file, or of a table of behaviour, with `time` and `until`.

    A row is on the day of its start, and is not split at midnight. Other keywords are those of [[behaviours]].
    """
    return to_pandas(rows(file, timezone, mapping, **settings))
