"""The genome description and session that IGV desktop opens. Every path in them is relative."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree

import polars as pl

from behavgenome.core.colours import rgb_text
from behavgenome.core.names import file_name, natural
from behavgenome.core.tracks import Track
from behavgenome.store import exports
from behavgenome.store.build import Build
from behavgenome.store.output import Output

SESSION = "igv_session.xml"
_OVERVIEW_DAYS = 100  # past this many, IGV's view of the whole genome silently shows the first day
_ORDER = ("dark", "phases", "events", "recorded", "observed", "visible", "location", "behaviour", "moving", "speed")
_NOT_FOR_PAIRS = ("visible", "behaviour")  # the two animals' own tracks show these


def _plain(text: str) -> str:
    """IGV puts names into HTML pop-ups as they are, and XML cannot hold control characters."""
    return re.sub(r"[\x00-\x1f]", " ", text).replace("<", "\u2039").replace(">", "\u203a")


def _write_genome(build: Build, output: Output) -> str:
    # IGV does not reload a genome whose id it has, and looks for the file in its working folder first.
    digest = hashlib.sha256(repr((output.genome.sizes, output.study.lights)).encode()).hexdigest()[:8]
    name = f"{file_name(output.study.name)}-{digest}"
    fasta = exports.FASTA.removeprefix("genome/")
    content: dict[str, Any] = {
        "id": name,
        "name": _plain(output.study.name),
        "fastaURL": fasta,
        "indexURL": f"{fasta}.fai",
        "compressedIndexURL": f"{fasta}.gzi",
        "cytobandURL": exports.CYTOBANDS.removeprefix("genome/"),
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
    chrom = min(set(coverage["chrom"]) & set(events.filter(category="event")["chrom"]) or coverage["chrom"])
    start, end = coverage.filter(chrom=chrom).select(pl.col("start").min(), pl.col("end").max()).row(0)
    return f"{chrom}:{start + 1}-{end}"


def _rounded(value: float) -> str:
    return str(float(f"{value:.2g}"))


def _place(track: Track) -> tuple[Any, ...]:
    owner = len(track.animals), track.group, [natural(animal) for animal in track.animals]
    return owner, _ORDER.index(track.kind) if track.kind in _ORDER else len(_ORDER), track.kind


def _resources(output: Output) -> Iterator[dict[str, str]]:
    """Each track's file, name and look."""
    table = output.table("tracks")
    # One scale for each kind, so that animals can be compared by eye.
    ranges = table.with_columns(pl.col("low").min().over("kind", "unit"), pl.col("high").max().over("kind", "unit"))
    rows = dict(zip(output.tracks, ranges.iter_rows(named=True), strict=True))
    yield {"path": exports.HOURS, "name": "Clock"}
    for track in sorted(rows, key=_place):
        row, name = (
            rows[track],
            _plain(
                " ".join(
                    filter(None, [f"Mean of {track.group}:" * bool(track.group), " + ".join(track.animals), track.kind])
                )
            ),
        )
        if not row["records"] or track.kind == "light" or (len(track.animals) == 2 and track.kind in _NOT_FOR_PAIRS):
            continue
        if track.is_signal:
            scale = f"autoScale=off viewLimits={_rounded(row['low'])}:{_rounded(row['high'] or 1)}"
            look = f"track {scale} windowingFunction=mean color={rgb_text(track.kind)}"
            yield {"path": track.bigwig, "name": f"{name} ({row['unit']})" if row["unit"] else name, "trackLine": look}
        elif track.kind in ("events", "phases", "location", "behaviour"):
            yield {"path": track.path, "name": name}
        else:
            yield {"path": track.path, "name": name, "trackLine": "track visibility=squish maxHeightPixels=18:18:18"}


def write(build: Build, output: Output) -> None:
    """The session has no Track elements: IGV 2.16 matches them by file name alone, and mixes the animals up."""
    genome = _write_genome(build, output)
    session = ElementTree.Element("Session", genome=genome, locus=_first_view(output), version="8")
    resources = ElementTree.SubElement(session, "Resources")
    for attributes in _resources(output):
        ElementTree.SubElement(resources, "Resource", attributes)
    ElementTree.indent(session, " ")
    ElementTree.ElementTree(session).write(build.path(SESSION), encoding="UTF-8", xml_declaration=True)
