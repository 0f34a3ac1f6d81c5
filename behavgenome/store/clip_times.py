"""Between times that people type, places on the line, and the frames of the clips that show them."""

import re
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals, timeline
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key, pick
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import SECOND, UNDATED, Genome
from behavgenome.sampling import coverage as covering
from behavgenome.store.output import Location, Output
from behavgenome.store.session_list import list_sessions

if TYPE_CHECKING:
    import pandas as pd

_LOCUS = re.compile(r"(d\d{8}|r_\w+)(?::([\d,]+)(?:-([\d,]+))?)?", re.IGNORECASE)
_CLIP = ("source", "cage", "camera", "clip", "clip_s", "frame")
_PREDICTED = {"clip": pl.String, "frame": pl.Int64, "animal": pl.String, "location": pl.String}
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
    """The clips that show a place on the line, with the second (`clip_s`) and `frame` in each, and its `animals`."""
    chrom, position, _ = output.genome.place(intervals.spans([at], [at + 1])).row(0)
    showing = output.table("coverage").filter(pl.col("start") <= position, pl.col("end") > position, chrom=chrom)
    into = pl.col("clip_ms") + position - pl.col("start")
    showing = showing.with_columns(clip_s=into / SECOND, frame=(into * pl.col("fps") / SECOND + 1e-6).cast(pl.Int64))
    status, animals = pl.col("status").unique().sort().str.join(", "), pl.col("animal").drop_nulls().unique().sort()
    return showing.drop_nulls("clip").group_by(_CLIP).agg(status, animals=animals).sort(_CLIP)


def untracked_videos(output: Output, at: int) -> pl.DataFrame:
    """Like `clips`, for the videos of sessions that have no tracker file. Such a video starts with its session."""
    videos = output.table("videos").join(output.table("coverage"), "source", "anti")
    now = list_sessions(output).each.filter(pl.col("start") <= at, pl.col("end") > at)
    showing = now.select(
        "cage", source="session " + pl.col("session"), clip_s=(at - pl.col("start")) / SECOND, animals="animal"
    )
    return showing.join(videos.drop("path"), "source").with_columns(status=pl.lit(covering.RECORDED))


def filmed(output: Output) -> pl.DataFrame:
    """The clips' coverage on the line, with the `zero` at which each starts."""
    return output.on_line("coverage").drop_nulls("clip").with_columns(zero=pl.col("start") - pl.col("clip_ms"))


def recorded(output: Output) -> pl.DataFrame:
    """The part of it that counts as recorded. `name` is the clip as a table spells it."""
    coverage = covering.recorded(filmed(output))
    names = {clip: key(clip.rpartition("/")[2]) for clip in coverage["clip"].unique()}
    return coverage.with_columns(name=pl.col("clip").replace(names))


def predictions(output: Output, labels: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples that hold each labelled frame, and the labels that are of recorded time."""
    frames = labels.with_columns(labels.get_column("seconds", default=pl.lit(None, pl.Float64).alias("seconds")))
    frames = frames.group_by("clip", "frame").agg(pl.col("seconds").max())
    spans = frames.join(recorded(output).rename({"clip": "full", "name": "clip"}), "clip")
    if len(namesakes := spans.filter(pl.col("full").n_unique().over("clip") > 1)):
        raise InputError(f"several clips have one name: {listing(namesakes['full'].unique().sort(), 4)}", "Rename them")
    seconds = pl.coalesce(pl.col("frame") / pl.col("fps"), "seconds")
    spans = spans.with_columns(at=pl.col("zero") + (seconds * SECOND + 1e-6).clip(-1, 2**53).cast(pl.Int64))
    if len(untimed := spans.filter(pl.col("at").is_null())):
        problem = f"the frames of {listing(untimed['clip'].unique().sort(), 3)} come at no even rate"
        raise InputError(problem, "Give the labels a column of seconds from the clip's start")
    wanted = spans.filter(pl.col("at").is_between("start", "end", closed="left")).select(
        "clip", "frame", "animal", "at"
    )
    chroms = output.genome.place(intervals.spans(wanted["at"].to_numpy(), wanted["at"].to_numpy() + 1))["chrom"]
    found = [pl.DataFrame(schema=_PREDICTED)]
    for day in output.samples(set(chroms)):
        samples = day.select("animal", "start", "end", "location").sort("start")
        held = wanted.sort("at").join_asof(samples, left_on="at", right_on="start", by="animal", check_sortedness=False)
        found.append(held.filter(pl.col("at") < pl.col("end")).select(*_PREDICTED))
    return pl.concat(found), labels.join(wanted, ["clip", "frame"], "semi")


def find(out: Location, when: str | datetime) -> pl.DataFrame:
    """The table of `locus`."""
    output = Output.open(out)
    genome = output.genome
    start, end = span(genome, str(when))
    placed = genome.place(intervals.spans([start], [end]))
    times = timeline.clock_text(np.array([start, end]), genome.timezone) if start < UNDATED else [None, None]
    region = pl.format("{}:{}-{}", "chrom", pl.col("start") + 1, "end").str.join(" ")
    where = placed.select(pl.col("chrom", "start", "end").first(), locus=region).with_columns(
        time=pl.lit(times[0], pl.String), until=pl.lit(times[1] if end - start > 1 else None, pl.String)
    )
    showing = clips(output, start).drop("source", "animals")
    return where.join(showing if len(showing) else showing.clear(1), how="cross", maintain_order="right")


def locus(out: Location, when: str | datetime) -> "pd.DataFrame":
    """The locus of a clock time, or the clock time of a locus, with the clips that show it.

    Parameters
    ----------
    out : str or path
        The output folder of a run.
    when : str or datetime
        A time, a date, two times joined by " to ", or a locus such as "d20220512:32400001", which counts from 1 as
        IGV's search box does.

    Returns
    -------
    pandas.DataFrame
        A row for each clip that shows the start, with the `locus`, the clock `time`, and the `clip` with its second
        (`clip_s`), `frame` and `status`.

    Notes
    -----
    If no camera was running there is one row, whose clip is missing. A recording with no date has no clock time. The
    frame comes from the clip's rate, so it is missing where there is no even rate, and is a little off if frames were
    dropped.

    Examples
    --------
    >>> import behavgenome
    >>> behavgenome.locus("out", "2022-05-12 09:31")[["locus", "camera", "clip_s"]]
                             locus camera  clip_s
    0  d20220512:34260001-34260001   left    60.0
    1  d20220512:34260001-34260001  right    60.0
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
