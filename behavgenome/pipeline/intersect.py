"""What a track holds during the events of one label."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TYPE_CHECKING, BinaryIO, Literal

import polars as pl

from behavgenome.behaviour.events import labelled
from behavgenome.core import clock, intervals, timeline
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import bed_name, pick
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import SECOND, UNDATED
from behavgenome.core.tracks import Track
from behavgenome.formats import bed, bedgraph, bedtools
from behavgenome.formats.bedtools import Bedtools
from behavgenome.store.exports import CHROM_SIZES
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd

Length = str | float | timedelta
Role = Literal["subject", "cage_mate", "any"]


def _milliseconds(length: Length) -> int:
    return min(clock.duration(length.total_seconds() if isinstance(length, timedelta) else length), UNDATED // 4)


@dataclass(frozen=True)
class Question:
    event: str
    track: str
    before: Length = 0
    after: Length = 0
    invert: bool = False
    split: bool = False
    role: Role = "subject"


def _concerning(output: Output, events: pl.DataFrame, track: Track, role: Role) -> pl.DataFrame:
    """The events that concern a track's animals, or their cage mates and not them."""
    own = events.filter(pl.col("animal").is_in(track.animals)) if track.animals else events
    if role == "subject" or not track.animals:
        return own.unique("id")
    cages = output.table("coverage").filter(pl.col("animal").is_in(track.animals)).select("chrom", "cage").unique()
    near = output.genome.place(events).join(cages, ["chrom", "cage"], "semi")
    mates = events.join(near, "id", "semi").join(own, "id", "anti")
    return (mates if role == "cage_mate" else pl.concat([own, mates])).unique("id")


def _windows(output: Output, events: pl.DataFrame, question: Question) -> pl.DataFrame:
    """The stretches to look at, on the line, with a number for each row of the answer."""
    start, end = pl.col("start"), pl.col("end")
    early, late = start - _milliseconds(question.before), end + _milliseconds(question.after)
    events = events.sort("id").select("id", "start", "end", event="label")
    if question.invert:
        whole = pl.concat(map(output.genome.span, output.genome.sizes))
        outside = intervals.subtract(whole, events.select(start=early, end=late))
        return outside.with_columns(window=pl.lit(0, pl.Int64), id=0, event=pl.lit(f"not {question.event}"))
    parts = {"before": (early, start), "during": (start, end), "after": (end, late)}
    chosen = parts if question.split else {"during": (early, late)}
    windows = pl.concat(events.with_columns(start=a, end=b, part=pl.lit(name)) for name, (a, b) in chosen.items())
    return windows.filter(end > start).sort("id", "start").with_columns(window=pl.int_range(pl.len()))


def _asked(output: Output, question: Question) -> list[tuple[Track, pl.DataFrame]]:
    events = output.whole("event")
    if events.is_empty():
        raise InputError("the study has no events", "Name a husbandry log under [[events]], and run tracks again")
    if question.role not in ("subject", "cage_mate", "any"):
        raise InputError(f"there is no role {quote(question.role)}", "Use subject, cage_mate or any")
    events = labelled(events, [pick(question.event, events["label"].unique(), "event")])
    tracks = output.find_tracks(question.track)
    found = [(track, _concerning(output, events, track, question.role)) for track in tracks]
    if not any(len(own) for _, own in found):
        raise InputError(
            f"no {quote(question.event)} event concerns {listing(t.name for t in tracks)} as {question.role}",
            f"They concern {listing(events['animal'].drop_nulls().unique().sort())}. "
            "Choose another track, or another --role: subject, cage_mate or any",
        )
    return [(track, _windows(output, own, question)) for track, own in found if len(own) or question.invert]


def _pieces(output: Output, tool: Bedtools, track: Track, windows: pl.DataFrame) -> pl.DataFrame:
    found = tool.overlaps(output.file(track.path), output.genome.place(windows))
    if track.is_signal:
        return found.with_columns(value=pl.col("name").cast(pl.Float64)).drop("name")
    typed = {bed_name(label): label for label in output.labels(track)}
    return found.with_columns(label=pl.col("name").replace(typed)).drop("name")


def records(out: Location, question: Question) -> pl.DataFrame:
    """The track's records, clipped to the windows. Time in two windows is there once."""
    output = Output.open(out)
    found = []
    with bedtools.session(output.file(CHROM_SIZES)) as tool:
        for track, windows in _asked(output, question):
            pieces = _pieces(output, tool, track, intervals.union(windows).with_columns(window=0))
            found.append(pieces.drop("window").with_columns(animal=pl.lit("--".join(track.animals))))
    return pl.concat(found).sort("chrom", "start", "end", "animal", pl.nth(3))


def write_records(out: Location, question: Question, file: BinaryIO) -> None:
    """`records` in the track's own format, which has no column for the animal."""
    found = records(out, question)
    if found["animal"].n_unique() > 1:
        names = (f"{animal}/{question.track}" for animal in found["animal"].unique().sort())
        raise InputError("a BED file holds one track", f"Add --table, or name one of: {listing(names)}")
    (bedgraph if "value" in found else bed).write(found, file)


def _seconds(pieces: pl.DataFrame, name: str, *by: str) -> pl.DataFrame:
    return pieces.group_by("window", *by).agg(((pl.col("end") - pl.col("start")).sum() / SECOND).alias(name))


def _totals(output: Output, tool: Bedtools, track: Track, windows: pl.DataFrame) -> pl.DataFrame:
    """A row for each window and label. Where nothing could be seen there is no value, which is not zero."""
    pieces = _pieces(output, tool, track, windows)
    rows = windows.unique("window", keep="first", maintain_order=True)
    basis = output.basis(track)
    seen = _seconds(_pieces(output, tool, basis, windows), "basis_s") if basis else None
    whole = _seconds(windows, "basis_s")
    rows = rows.join(whole if seen is None else seen, "window", "left").with_columns(pl.col("basis_s").fill_null(0))
    if track.is_signal:
        length = pl.col("end") - pl.col("start")
        totals = pieces.group_by("window").agg(
            seconds=length.sum() / SECOND, mean=(length * pl.col("value")).sum() / length.sum()
        )
        rows = rows.with_columns(label=pl.lit(track.kind)).join(totals, "window", "left")
    else:
        labels = pl.DataFrame({"label": output.labels(track)}, {"label": pl.String})
        rows = rows.join(labels, how="cross").join(_seconds(pieces, "seconds", "label"), ["window", "label"], "left")
    rows = rows.with_columns(seconds=pl.when(pl.col("basis_s") > 0).then(pl.col("seconds").fill_null(0)))
    value = pl.col("mean") if track.is_signal else (pl.col("seconds") / pl.col("basis_s")).alias("share")
    denominator = pl.col("basis_s").alias(f"{basis.kind if basis else 'window'}_s")
    animal = pl.lit("--".join(track.animals)).alias("animal")
    return rows.select("id", "event", pl.col("^part$"), "start", "end", animal, "label", "seconds", denominator, value)


def summary(out: Location, question: Question) -> pl.DataFrame:
    """A row for each event, animal and label, with the window's start and end as local clock times."""
    output = Output.open(out)
    with bedtools.session(output.file(CHROM_SIZES)) as tool:
        rows = pl.concat(_totals(output, tool, track, windows) for track, windows in _asked(output, question))
    rows = rows.sort("id", "animal", "start", "label").drop("id")
    if question.invert:
        return rows.drop("start", "end")
    times = timeline.clock_text(pl.concat([rows["start"], rows["end"]]).to_numpy(), output.study.timezone)
    rows = rows.with_columns(start=times[: len(rows)], end=times[len(rows) :])
    return rows.rename({"part": "window"}) if question.split else rows.drop("part")


def intersect(
    out: Location,
    event: str,
    track: str,
    *,
    before: Length = 0,
    after: Length = 0,
    invert: bool = False,
    table: bool = False,
    split: bool = False,
    role: Role = "subject",
) -> "pd.DataFrame":
    """The parts of `track` that fall in the events labelled `event`, or outside them with `invert`.

    `before` and `after` widen each event, by seconds or by a length such as "10min". `table` sums the result
    for each event, animal and label, and `split` gives the time before, during and after rows of their own.
    """
    question = Question(event, track, before, after, invert, split, role)
    return to_pandas(summary(out, question) if table or split else records(out, question))
