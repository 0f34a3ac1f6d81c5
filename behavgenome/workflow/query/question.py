"""What `intersect` is asked: which tracks, and in which windows of time."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal, NamedTuple

import polars as pl

from behavgenome.core import clock, intervals
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import bed_name, pick
from behavgenome.core.tracks import Track
from behavgenome.formats import bed
from behavgenome.sampling.events import labelled
from behavgenome.store.output import Output

Length = str | float | timedelta
Role = Literal["subject", "cage_mate", "any"]


@dataclass(frozen=True)
class Question:
    event: str | None
    track: str
    against: str | None = None
    before: Length = 0
    after: Length = 0
    invert: bool = False
    split: bool = False
    total: bool = False
    role: Role = "subject"
    rest: bool = False

    def __post_init__(self) -> None:
        if (self.event is None) == (self.against is None):
            raise InputError("intersect needs an event or another track", "Give one of --event and --against")
        if self.role not in ("subject", "cage_mate", "any"):
            raise InputError(f"there is no role {quote(self.role)}", "Use subject, cage_mate or any")
        if self.rest and (self.invert or not self.total):
            raise InputError("--rest adds the time outside the events to their total", "Give --total, and no --invert")


class Asked(NamedTuple):
    track: Track
    labels: list[str]
    windows: pl.DataFrame  # on the line, with the number of the `window` that each is, or is part of


def _milliseconds(length: Length) -> int:
    return clock.duration(length.total_seconds() if isinstance(length, timedelta) else length)


def _chosen(output: Output, name: str) -> dict[Track, list[str]]:
    """Tracks with their labels, of which `BM/behaviour:Grooming` keeps one."""
    folder, slash, last = name.partition("/") if "/" in name.partition(":")[0] else ("", "", name)
    kind, _, label = last.partition(":")
    found = {track: output.tracks[track] or [track.kind] for track in output.find_tracks(folder + slash + kind)}
    if not label:
        return found
    label = pick(label, {one for labels in found.values() for one in labels}, f"label in {kind} named")
    return {track: [label] for track, labels in found.items() if label in labels}


def _concerning(output: Output, events: pl.DataFrame, track: Track, role: Role) -> pl.DataFrame:
    """The events that concern a track's animals, or their cage mates and not them."""
    own = events.filter(pl.col("animal").is_in(track.animals)) if track.animals else events
    if role == "subject" or not track.animals:
        return own.unique("id")
    cages = output.table("coverage").filter(pl.col("animal").is_in(track.animals)).select("chrom", "cage").unique()
    near = output.genome.place(events).join(cages, ["chrom", "cage"], "semi")
    mates = events.join(near, "id", "semi").join(own, "id", "anti")
    return (mates if role == "cage_mate" else pl.concat([own, mates])).unique("id")


def _events(output: Output, question: Question, tracks: list[Track]) -> dict[Track, pl.DataFrame]:
    events = output.whole("event")
    if events.is_empty():
        raise InputError("the study has no events", "Name a husbandry log under [[events]], or use --against TRACK")
    events = labelled(events, [pick(question.event or "", events["label"].unique(), "event")])
    found = {track: _concerning(output, events, track, question.role) for track in tracks}
    if not any(map(len, found.values())):
        raise InputError(
            f"no {quote(question.event)} event concerns {listing(t.name for t in tracks)} as {question.role}",
            f"They concern {listing(events['animal'].drop_nulls().unique().sort())}. "
            "Choose another track, or another --role: subject, cage_mate or any",
        )
    return found


def _against(output: Output, against: str, tracks: list[Track]) -> dict[Track, tuple[Track, list[str]]]:
    """The other track that each is set against, with its labels. A kind alone means that of its own animal or pair."""
    found, (other, labels) = {}, next(iter(_chosen(output, against).items()))
    if "/" in against.partition(":")[0] or not other.animals:
        return dict.fromkeys(tracks, (other, labels))
    for track in tracks:
        if (own := other._replace(animals=track.animals)) in output.tracks:
            found[track] = own, labels if ":" in against else output.tracks[own]
    if not found:
        raise InputError(
            f"{listing(t.name for t in tracks)} has no {other.kind} beside it", f"Name one, as in {other.name}"
        )
    return found


def _records(output: Output, other: Track, labels: list[str]) -> pl.DataFrame:
    """Another track's records, in place of events."""
    rows = bed.read(output.file(other.path))
    typed = pl.col("label").replace_strict({bed_name(label): label for label in labels}, default=None)
    rows = rows.with_columns(label=pl.lit(other.kind) if other.is_signal else typed).drop_nulls("label")
    return output.genome.to_line(rows).with_row_index("id")


def _known(output: Output, other: Track, labels: list[str]) -> pl.DataFrame:
    """When a gap in a track's records means that nothing happened. A behaviour is unknown while nobody scored it."""
    if other.kind != "behaviour" or not other.animals:
        return output.genome.whole
    sources = [source for label in labels for source in output.sources_of.get("behaviour", {}).get(label, [])]
    watched = output.observers.filter(pl.col("source").is_in(sources), pl.col("animal").is_in(other.animals))
    return intervals.union(watched) if sources else output.genome.whole


def _windows(events: pl.DataFrame, known: pl.DataFrame, question: Question) -> pl.DataFrame:
    start, end = pl.col("start"), pl.col("end")
    early, late = start - _milliseconds(question.before), end + _milliseconds(question.after)
    events, name = events.select("id", "start", "end", event="label"), question.event or question.against
    outside = []
    if question.invert or question.rest:
        rest = intervals.subtract(known, events.select(start=early, end=late))
        outside = [rest.with_columns(window=3, id=0, part=pl.lit("outside"), event=pl.lit(f"not {name}"))]
    if question.invert:
        return outside[0]
    parts = {"before": (early, start), "during": (start, end), "after": (end, late)}
    found = []
    for number, (part, (a, b)) in enumerate((parts if question.split else {"during": (early, late)}).items()):
        own = events.with_columns(start=a, end=b).filter(end > start)
        own = intervals.union(own).with_columns(id=0, event=pl.lit(name)) if question.total else own
        found.append(own.with_columns(part=pl.lit(part), window=pl.col("id").cast(pl.Int64) * 3 + number))
    return pl.concat([*found, *outside], how="diagonal_relaxed")


def asked(output: Output, question: Question) -> list[Asked]:
    tracks = _chosen(output, question.track)
    if question.against:
        others = _against(output, question.against, list(tracks))
        when = {track: _records(output, *other) for track, other in others.items()}
        known = {track: _known(output, *other) for track, other in others.items()}
    else:
        when, known = _events(output, question, list(tracks)), dict.fromkeys(tracks, output.genome.whole)
    when = {track: own for track, own in when.items() if len(own) or question.invert or question.rest} or when
    return [Asked(track, tracks[track], _windows(own, known[track], question)) for track, own in when.items()]
