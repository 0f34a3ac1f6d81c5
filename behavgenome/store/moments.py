"""Typed times and loci as places on the line, and the clips that show them."""

import re
from pathlib import Path

import polars as pl

from behavgenome.core import clock, intervals, timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import pick
from behavgenome.core.timeline import SECOND, Genome
from behavgenome.store.output import Output

_LOCUS = re.compile(r"(d\d{8}|r_\w+)(?::([\d,]+)(?:-([\d,]+))?)?", re.IGNORECASE)
_CLIP = ("source", "cage", "camera", "clip", "clip_s", "frame")
_VIDEOS = (".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".ogv", ".h264", ".mpg", ".mts", ".wmv")


def is_video(path: Path) -> bool:
    return path.suffix.lower() in _VIDEOS


def _from_locus(match: re.Match[str], genome: Genome) -> tuple[int, int]:
    """A locus counts from 1 and includes its end, as in IGV's search box."""
    chrom = pick(match[1], genome.sizes, "chromosome")
    size = genome.sizes[chrom]
    first, last = (int(text.replace(",", "") or 0) if text else None for text in (match[2], match[3] or match[2]))
    first, last = (1, size) if first is None or last is None else (max(first, 1), max(last, 1))
    if not first <= last <= size:
        raise InputError(f"{quote(match[0])} is not within {chrom}", f"Use positions from 1 to {size:,}, in order")
    return genome.origins[chrom] + first - 1, genome.origins[chrom] + last


def _from_clock(text: str, genome: Genome, chrom: str | None) -> tuple[int, int]:
    parsed = clock.parse(pl.Series(re.split(r"\s+(?:to|-)\s+", text, maxsplit=1)))
    day = timeline.day_of(chrom or "")
    if parsed["day"][0] is None and chrom and chrom in genome.sizes and not day:
        start, end = (genome.origins[chrom] + (parsed["time"][side] or 0) for side in (0, -1))
    else:
        usual = pl.lit(day, pl.Date).dt.epoch("ms")
        parsed = parsed.with_columns(pl.col("day").forward_fill().fill_null(usual))
        start = clock.to_instants(parsed.head(1), genome.timezone)[0]
        end = clock.to_instants(parsed.tail(1), genome.timezone, ending=True)[0]
    if end < start:
        raise InputError(f"{quote(text)} ends before it starts", "Give the end a date of its own")
    if not len(genome.place(intervals.spans([start], [start + 1]))):
        days = f"from {genome.days[0]} to {genome.days[-1]}" if genome.days else "within the recording, or a locus"
        raise InputError(f"{quote(text)} is outside the study", f"Give a time {days}")
    return start, max(end, start + 1)


def span(genome: Genome, text: str, chrom: str | None = None) -> tuple[int, int]:
    """The start and end of a time, a date, a range or a locus. A time with no date is on `chrom`."""
    found = _LOCUS.fullmatch(text.strip())
    return _from_locus(found, genome) if found else _from_clock(text.strip(), genome, chrom)


def clips(output: Output, at: int) -> pl.DataFrame:
    """The clips that show a place on the line, with the second (`clip_s`) and `frame` in each."""
    chrom, position, _ = output.genome.place(intervals.spans([at], [at + 1])).row(0)
    showing = output.table("coverage").filter(pl.col("start") <= position, pl.col("end") > position, chrom=chrom)
    into = pl.col("clip_ms") + position - pl.col("start")
    showing = showing.with_columns(clip_s=into / SECOND, frame=(into * pl.col("fps") / SECOND + 1e-6).cast(pl.Int64))
    return showing.drop_nulls("clip").group_by(_CLIP).agg(pl.col("status").unique().sort().str.join(", ")).sort(_CLIP)
