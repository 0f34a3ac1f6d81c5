"""What a track holds during the events of one label, or during the records of another track."""

import io
from functools import reduce
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core import intervals, timeline
from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import bed_name
from behavgenome.core.tables import Parts, to_pandas
from behavgenome.core.timeline import SECOND, UNDATED
from behavgenome.core.totals import Floats, Signal, Windows, divide
from behavgenome.core.tracks import TOGETHER, Track
from behavgenome.formats import bed, bedgraph, bedtools
from behavgenome.formats.bedtools import Bedtools
from behavgenome.sampling.observation import without_hidden_scans
from behavgenome.store.output import CHROM_SIZES, Location, Output
from behavgenome.workflow.query.question import Asked, Length, Question, Role, asked

if TYPE_CHECKING:
    import pandas as pd

_FILMED = ("visible", "location", "moving", "speed", "distance", "proximity", TOGETHER)


def _pieces(output: Output, tool: Bedtools, one: Asked) -> pl.DataFrame:
    """A track's records, clipped to the windows. Time in two windows is there once."""
    found = tool.overlaps(output.file(one.track.path), output.genome.place(intervals.union(one.windows)))
    if one.track.is_signal:
        return found.with_columns(label=pl.lit(one.labels[0]), value=pl.col("name").cast(pl.Float64))
    typed = pl.col("name").replace_strict({bed_name(label): label for label in one.labels}, default=None)
    return found.with_columns(label=typed.cast(pl.String)).drop_nulls("label")


def records(out: Location, question: Question) -> pl.DataFrame:
    """The pieces of every track that is asked for."""
    output, found = Output.open(out), []
    with bedtools.session(output.file(CHROM_SIZES)) as tool:
        for one in asked(output, question):
            pieces = _pieces(output, tool, one)
            fourth = "value" if one.track.is_signal else "label"
            found.append(pieces.select("chrom", "start", "end", fourth, animal=pl.lit(one.track.owner)))
    return pl.concat(found).sort("chrom", "start", "end", "animal", pl.nth(3))


def records_text(out: Location, question: Question) -> str:
    """`records` in the track's own format, which has no column for the animal."""
    found = records(out, question)
    if found["animal"].n_unique() > 1:
        names = (f"{animal}/{question.track}" for animal in found["animal"].unique().sort())
        raise InputError("a BED file holds one track", f"Add --table, or name one of: {listing(names)}")
    (bedgraph if "value" in found else bed).write(found, text := io.BytesIO())
    return text.getvalue().decode()


def _observed(output: Output, track: Track, sources: list[str]) -> pl.DataFrame:
    """When these sources observed a track's animals: both for a contact, and either for what one did to the other."""
    groups = output.table("animals").filter(group=track.group)["animal"]
    ours = output.observers.filter(pl.col("source").is_in(sources))
    each = [intervals.union(ours.filter(animal=animal)) for animal in track.animals or groups]
    return reduce(intervals.clip, each) if track.kind in ("proximity", "contact") else intervals.union(pl.concat(each))


def _visible_scans(output: Output, track: Track) -> dict[str, pl.DataFrame]:
    """For each label that only scans have, the scans of its sources. Each is 1 ms long, so a share is one of scans."""
    rows = output.table("intervals").filter(category="behaviour")
    if track.is_signal or not (rows["kind"] == "scan").any():
        return {}
    labels = rows.group_by("label").agg(pl.col("source").unique(), scanned=(pl.col("kind") == "scan").all())
    scans = output.genome.to_line(rows.filter(pl.col("animal").is_in(track.animals), kind="scan"))
    scans = without_hidden_scans(scans, [label for part in output.study.behaviours for label in part.unobserved])
    own = labels.filter("scanned")["label", "source"].rows()
    return {label: scans.filter(pl.col("source").is_in(sources)) for label, sources in own}


def _basis(output: Output, tool: Bedtools, one: Asked) -> tuple[str, list[Signal]]:
    """The name of a track's denominator, and its time for each label."""
    track, count = one.track, len(one.labels)
    camera = track._replace(
        kind="recorded" if track.kind == "visible" or track.is_count else "visible", is_signal=False
    )
    filmed = track.is_count or track.kind in _FILMED
    if filmed and camera in output.tracks:
        seen = _pieces(output, tool, Asked(camera, [camera.kind], one.windows))
        return camera.kind, [Signal.time(output.genome.to_line(seen))] * count
    contacts = track.kind in ("proximity", "contact")
    feeding = output.sources_of.get("contact" if contacts else "behaviour", {})
    if not feeding or not (contacts or track.kind == "behaviour" or one.labels[0] in feeding):
        return "window", [Signal.time(one.windows)] * count
    every = [name for names in feeding.values() for name in names]
    if contacts:
        return "observed", [Signal.time(_observed(output, track, every))] * count
    scans = _visible_scans(output, track)
    return "observed", [
        Signal.time(scans[label] if label in scans else _observed(output, track, feeding[label]))
        for label in one.labels
    ]


def _sums(pieces: pl.DataFrame, windows: Windows, track: Track, amounts: bool) -> dict[str, Floats]:
    """One label's time in each window, and its mean or amount. Where its bouts overlap, their time counts once."""
    (start, end), sums = intervals.bounds(pieces), {"ms": windows.sum(Signal.time(pieces))}
    if track.is_signal:
        sums["mean"] = divide(windows.sum(Signal.steps(start, end, pieces["value"].to_numpy())), sums["ms"])
    elif amounts:
        rate = pieces["last"].cast(pl.Float64, strict=False).fill_null(0) / pieces["whole"]
        sums["amount"] = windows.sum(Signal.spread(start, end, rate.to_numpy() * (end - start)))
    return sums


def _totals(output: Output, tool: Bedtools, one: Asked, amounts: list[str]) -> pl.DataFrame:
    """A row for each window and label. Where nothing could be seen there is no value, which is not zero.

    Sums come from running totals, as thousands of windows may each hold the same thousands of records.
    """
    heads = one.windows.unique("window", keep="first").sort("window")
    owner = heads["window"].to_numpy().searchsorted(one.windows["window"].to_numpy())
    windows = Windows(owner, *intervals.bounds(one.windows), len(heads))
    name, bases = _basis(output, tool, one)
    pieces = Parts(output.genome.to_line(_pieces(output, tool, one)).sort("start"), "label")
    counted, parts = bool(amounts) and one.track.kind == "behaviour", []
    for label, basis in zip(one.labels, bases, strict=True):
        sums = _sums(pieces.of(label), windows, one.track, counted)
        parts.append(heads.with_columns(label=pl.lit(label), basis=windows.sum(basis), **sums))
    rows = pl.concat(parts).with_columns(pl.col("^(mean|amount)$").round_sig_figs(bedgraph.SIGNIFICANT))
    seen = pl.col("basis") > 0
    share = pl.when(seen).then(pl.col("ms") / pl.col("basis")).alias("share")
    values = [pl.col("mean").fill_nan(None) if one.track.is_signal else share]
    if "amount" in rows:
        values.append(pl.when(seen & pl.col("label").is_in(amounts)).then("amount"))
    about = ("window", "id", "event", "part", "start", "end", pl.lit(one.track.owner).alias("animal"), "label")
    seconds = pl.when(seen).then(pl.col("ms") / SECOND).alias("seconds"), (pl.col("basis") / SECOND).alias(f"{name}_s")
    return rows.select(*about, *seconds, *values)


def _when(output: Output, rows: pl.DataFrame) -> dict[str, pl.Series]:
    """Windows' starts and ends as clock times, or as seconds into a recording with no date."""
    points = np.concatenate(intervals.bounds(rows))
    text = timeline.clock_text(np.where(points < UNDATED // 2, points, 0), output.timezone)
    for index in np.flatnonzero(points >= UNDATED // 2):
        origins = output.genome.origins.items()
        origin, chrom = max((at, name) for name, at in origins if at <= rows["end"][int(index) % len(rows)])
        text[int(index)] = f"{chrom} {(points[index] - origin) / SECOND:.3f}"
    return {"start": text[: len(rows)], "end": text[len(rows) :]}


def summary(out: Location, question: Question) -> pl.DataFrame:
    """A row for each event, animal and label, with the window's start and end as local clock times."""
    output = Output.open(out)
    amounts = output.table("intervals").filter(kind="amount")["label"].unique().to_list()
    with bedtools.session(output.file(CHROM_SIZES)) as tool:
        rows = pl.concat(
            [_totals(output, tool, one, amounts) for one in asked(output, question)], how="diagonal_relaxed"
        )
    if question.invert or question.total:
        rows = rows.sort("animal", "window", "label").drop("start", "end")
    else:
        rows = rows.sort(pl.col("start").min().over("animal", "id"), "id", "animal", "window", "label")
        rows = rows.with_columns(**_when(output, rows))
    rows = rows.drop("window", "id")
    return rows.rename({"part": "window"}) if question.split else rows.drop("part")


def during_each_event(output: Output, track: str) -> pl.DataFrame | None:
    """The `summary` for each label of events that concerns the track, one below the other."""
    events, owners = output.whole("event"), [found.animals for found in output.find_tracks(track.partition(":")[0])]
    if all(owners):
        events = events.filter(pl.col("animal").is_in([animal for animals in owners for animal in animals]))
    tables = [summary(output.folder, Question(label, track)) for label in events["label"].unique().sort()]
    return pl.concat(tables, how="diagonal_relaxed") if tables else None


def intersect(
    out: Location,
    event: str | None = None,
    track: str = "location",
    *,
    against: str | None = None,
    before: Length = 0,
    after: Length = 0,
    invert: bool = False,
    table: bool = False,
    split: bool = False,
    total: bool = False,
    rest: bool = False,
    role: Role = "subject",
) -> "pd.DataFrame":
    """What a track holds during events, or during the records of another track. It needs bedtools.

    Parameters
    ----------
    out : str or path
        The output folder of a run.
    event : str, optional
        The label of the events. Give either this or `against`.
    track : str
        "BM/location", a kind alone for every animal, or either with ":LABEL" for one label.
    against : str, optional
        Another track, whose records take the events' place.
    before, after : str, float or timedelta
        How far to widen each event: seconds, or a length such as "10min".
    invert : bool
        Take the time outside the events. Outside a coded behaviour, that is only time in which it was scored.
    table : bool
        Sum the records for each event, animal and label.
    split : bool
        Make that table with rows of their own for the time before, during and after.
    total : bool
        Make that table summed over the events.
    rest : bool
        With `total`, add rows for the time outside the events.
    role : {"subject", "cage_mate", "any"}
        Whether to take an animal's own events, those of its cage mates alone, or both.

    Returns
    -------
    pandas.DataFrame
        The track's records, clipped to the events. A table has each label's `seconds`, their denominator such as
        `visible_s`, and their `share` or a signal's `mean`.

    Notes
    -----
    A share is of the time in view, or observed, and not of the whole event. It understates a place in which the animal
    is hard to see, and overstates the others. Where the denominator is 0 the values are NaN, and not zero.

    Examples
    --------
    >>> import behavgenome
    >>> table = behavgenome.intersect("out", "cleaning", "BM/location:top_balcony", total=True)
    >>> table[["label", "seconds", "visible_s"]]
             label  seconds  visible_s
    0  top_balcony    283.0      787.0
    """
    question = Question(event, track, against, before, after, invert, split, total, role, rest)
    return to_pandas(summary(out, question) if table or split or total else records(out, question))
