"""Which tracks a browser shows, and the genome and session that IGV desktop opens. Every path in them is relative."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from xml.etree import ElementTree

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.colours import rgb_text
from behavgenome.core.names import file_name, natural
from behavgenome.core.tracks import Track
from behavgenome.store.build import Build
from behavgenome.store.output import CYTOBANDS, FASTA, HOURS, Output
from behavgenome.store.session_list import list_sessions

SESSION = "igv_session.xml"
EACH_SESSION = "igv"  # the folder with a file like it for each session of the study
_OVERVIEW_DAYS = 100  # past this many, IGV's view of the whole genome silently shows the first day
_ORDER = ("dark", "phases", "events", "recorded", "observed", "visible", "location", "behaviour", "moving", "speed")
_NOT_FOR_PAIRS = ("visible", "behaviour")  # the two animals' own tracks show these


class Shown(NamedTuple):
    track: Track
    records: int
    unit: str | None
    scale: tuple[float, float]


def _place(one: Shown) -> tuple[Any, ...]:
    track = one.track
    owner = len(track.animals), track.group, [natural(animal) for animal in track.animals]
    kind = "location" if track.is_count else track.kind
    return owner, _ORDER.index(kind) if kind in _ORDER else len(_ORDER), track.is_signal, track.kind


def shown(output: Output) -> list[Shown]:
    """The tracks in their order on the screen. Each kind of signal has one scale, so that animals compare by eye."""
    table = output.table("tracks")
    alike = (
        pl.when(pl.Series([track.is_count for track in output.tracks], dtype=pl.Boolean)).then(None).otherwise("kind"),
        "unit",
    )
    scales = table.select("records", "unit", pl.col("low").min().over(alike), pl.col("high").max().over(alike))
    found = (
        Shown(track, records, unit, (float(f"{low:.2g}"), float(f"{high or 1:.2g}")))
        for track, (records, unit, low, high) in zip(output.tracks, scales.iter_rows(), strict=True)
        if track.kind != "light" and not (len(track.animals) == 2 and track.kind in _NOT_FOR_PAIRS)
    )
    return sorted(found, key=_place)


def _plain(text: str) -> str:
    """IGV puts names into HTML pop-ups as they are, and XML cannot hold control characters."""
    return re.sub(r"[\x00-\x1f]", " ", text).replace("<", "\u2039").replace(">", "\u203a")


def _write_genome(build: Build, output: Output) -> str:
    # IGV does not reload a genome whose id it has, and looks for the file in its working folder first.
    digest = hashlib.sha256(repr((output.genome.sizes, output.study.lights)).encode()).hexdigest()[:8]
    name = f"{file_name(output.study.name)}-{digest}"
    fasta = FASTA.removeprefix("genome/")
    content: dict[str, Any] = {
        "id": name,
        "name": _plain(output.study.name),
        "fastaURL": fasta,
        "indexURL": f"{fasta}.fai",
        "compressedIndexURL": f"{fasta}.gzi",
        "cytobandURL": CYTOBANDS.removeprefix("genome/"),
        "ordered": True,
    }
    if len(output.genome.sizes) > _OVERVIEW_DAYS:
        content["chromosomeOrder"] = (output.recorded_chroms or list(output.genome.sizes))[:_OVERVIEW_DAYS]
    build.path(f"genome/{name}.json").write_text(json.dumps(content, indent=1) + "\n")
    return f"genome/{name}.json"


def _first_view(output: Output) -> str:
    """The recorded part of the first day with an event, or else of the first day."""
    coverage, events = output.table("coverage"), output.table("intervals")
    if coverage.is_empty():
        return next(iter(output.genome.sizes))
    days = set(coverage["chrom"].unique())
    chrom = min(days & set(events.filter(category="event")["chrom"].unique()) or days)
    start, end = coverage.filter(chrom=chrom).select(pl.col("start").min(), pl.col("end").max()).row(0)
    return f"{chrom}:{start + 1}-{end}"


def _own(tracks: Sequence[Shown], animals: Sequence[str]) -> list[Shown]:
    """The tracks of these animals and their pairs. The study's events would add those of other animals at that time."""
    return [
        one
        for one in tracks
        if set(one.track.animals) <= set(animals) and (one.track.animals or one.track.kind in ("dark", "phases"))
    ]


def _resources(tracks: Sequence[Shown]) -> Iterator[dict[str, str]]:
    """Each track's file, name and look."""
    yield {"path": HOURS, "name": "Clock"}
    for track, _, unit, (low, high) in (one for one in tracks if one.records):
        owner = f"Mean of {track.group}:" if track.group else " + ".join(track.animals)
        name = _plain(f"{owner} {track.kind}".strip())
        if track.is_signal:
            look = f"track autoScale=off viewLimits={low}:{high} windowingFunction=mean color={rgb_text(track.kind)}"
            yield {"path": track.bigwig, "name": f"{name} ({unit})" if unit else name, "trackLine": look}
        elif track.kind in ("events", "phases", "location", "behaviour"):
            yield {"path": track.path, "name": name}
        else:
            yield {"path": track.path, "name": name, "trackLine": "track visibility=squish maxHeightPixels=18:18:18"}


def _write_session(build: Build, name: str, genome: str, locus: str, tracks: Sequence[Shown]) -> None:
    """The session has no Track elements: IGV 2.16 matches them by file name alone, and mixes the animals up."""
    up = "../" * name.count("/")
    session = ElementTree.Element("Session", genome=up + genome, locus=locus, version="8")
    resources = ElementTree.SubElement(session, "Resources")
    for attributes in _resources(tracks):
        ElementTree.SubElement(resources, "Resource", attributes | {"path": up + attributes["path"]})
    ElementTree.indent(session, " ")
    ElementTree.ElementTree(session).write(build.path(name), encoding="UTF-8", xml_declaration=True)


def write(build: Build, output: Output) -> None:
    """IGV shows every track on every chromosome, so each of the study's sessions gets a file with its own animals."""
    genome, tracks, sessions = _write_genome(build, output), shown(output), list_sessions(output)
    views = {}
    for name, animals, start, end in sessions.each["session", "animal", "start", "end"].iter_rows():
        chrom, start, end = output.genome.place(intervals.spans([start], [end])).row(0)
        views[f"{EACH_SESSION}/{file_name(name)}.xml"] = f"{chrom}:{start + 1}-{end}", _own(tracks, animals)
    views[SESSION] = next(iter(views.values())) if sessions.are_all else (_first_view(output), tracks)
    for name, (locus, own) in views.items():
        _write_session(build, name, genome, locus, own)
