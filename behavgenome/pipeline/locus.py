"""From clock time to a locus and back, with the clips that show that moment."""

import re
from datetime import datetime
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals, timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import pick
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import SECOND, UNDATED, Genome
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd

_LOCUS = re.compile(r"(d\d{8}|r_\w+)(?::([\d,]+)(?:-([\d,]+))?)?", re.IGNORECASE)
_CLIPS = ("cage", "camera", "clip", "clip_s", "frame", "status")


def _from_locus(match: re.Match[str], genome: Genome) -> tuple[int, int]:
    """A locus counts from 1 and includes its end, as in IGV's search box."""
    chrom = pick(match[1], genome.sizes, "chromosome")
    size = genome.sizes[chrom]
    first, last = (int(text.replace(",", "") or 0) if text else None for text in (match[2], match[3] or match[2]))
    first, last = (1, size) if first is None or last is None else (max(first, 1), max(last, 1))
    if not first <= last <= size:
        raise InputError(f"{quote(match[0])} is not within {chrom}", f"Use positions from 1 to {size:,}, in order")
    return genome.origins[chrom] + first - 1, genome.origins[chrom] + last


def _from_clock(text: str, genome: Genome) -> tuple[int, int]:
    parsed = clock.parse(pl.Series(re.split(r"\s+(?:to|-)\s+", text, maxsplit=1)))
    parsed = parsed.with_columns(pl.col("day").forward_fill())
    start = clock.to_instants(parsed.head(1), genome.timezone)[0]
    end = clock.to_instants(parsed.tail(1), genome.timezone, ending=True)[0]
    if end < start:
        raise InputError(f"{quote(text)} ends before it starts", "Give the end a date of its own")
    if not len(genome.place(intervals.spans([start], [start + 1]))):
        days = f"from {genome.days[0]} to {genome.days[-1]}" if genome.days else "as a locus, since it has no dates"
        raise InputError(f"{quote(text)} is outside the study", f"Give a time {days}")
    return start, max(end, start + 1)


def find(out: Location, when: str | datetime) -> pl.DataFrame:
    output = Output.open(out)
    genome, text = output.genome, str(when).strip()
    start, end = _from_locus(match, genome) if (match := _LOCUS.fullmatch(text)) else _from_clock(text, genome)
    placed = genome.place(intervals.spans([start], [end]))
    times = timeline.clock_text(np.array([start, end]), genome.timezone) if start < UNDATED else [None, None]
    region = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end").str.join(" ")
    where = placed.select(pl.col("chrom", "start", "end").first(), locus=region).with_columns(
        time=pl.lit(times[0], pl.String), until=pl.lit(times[1] if end - start > 1 else None, pl.String)
    )
    showing = output.on_line("coverage").filter(pl.col("start") <= start, pl.col("end") > start)
    into = pl.col("clip_ms") + start - pl.col("start")
    showing = showing.with_columns(clip_s=into / SECOND, frame=(into * pl.col("fps") / SECOND + 1e-6).cast(pl.Int64))
    status = pl.col("status").unique().sort().str.join(", ")
    clips = showing.group_by(_CLIPS[:-1]).agg(status).sort(_CLIPS)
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
