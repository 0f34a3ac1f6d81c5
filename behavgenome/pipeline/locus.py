"""From clock time to a locus and back, with the clips that show that moment."""

from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import UNDATED
from behavgenome.store import moments
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def find(out: Location, when: str | datetime) -> pl.DataFrame:
    output = Output.open(out)
    genome = output.genome
    start, end = moments.span(genome, str(when))
    placed = genome.place(intervals.spans([start], [end]))
    times = timeline.clock_text(np.array([start, end]), genome.timezone) if start < UNDATED else [None, None]
    region = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end").str.join(" ")
    where = placed.select(pl.col("chrom", "start", "end").first(), locus=region).with_columns(
        time=pl.lit(times[0], pl.String), until=pl.lit(times[1] if end - start > 1 else None, pl.String)
    )
    clips = moments.clips(output, start).drop("source")
    return where.join(clips if len(clips) else clips.clear(1), how="cross", maintain_order="right")


def locus(out: Location, when: str | datetime) -> "pd.DataFrame":
    """The locus of a clock time, or the clock time of a locus: a row for each clip that shows its start.

    `when` is a time, a date, two times joined by ` to `, or a locus such as `d20220512:32400001`.
    """
    return to_pandas(find(out, when))


def describe(found: pl.DataFrame) -> str:
    """The result of `find`, for people."""
    first = found.row(0, named=True)
    lines = [f"locus  {first['locus']}"]
    if first["time"]:
        lines.append("time   " + " to ".join(filter(None, [first["time"], first["until"]])))
    for row in found.drop_nulls("clip").iter_rows(named=True):
        minutes, seconds = divmod(row["clip_s"], 60)
        frame = "" if row["frame"] is None else f", frame {row['frame']}"
        status = "" if row["status"] == "recorded" else f" ({row['status']})"
        lines.append(f"clip   {row['clip']} at {minutes:.0f}:{seconds:06.3f}{frame}{status}")
    return "\n".join(lines if first["clip"] else [*lines, "clip   none: no camera was running then"])
