"""A table with a row for each moment and an x and a y for each animal: `x_Ada`, `Ada_x`, `Ada.x` or AnimalTA's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.body_words import BODY_PARTS, MORE_LIMBS, MORE_TRUNK
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key
from behavgenome.core.tables import Clip
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet
from behavgenome.readers.trackers import table
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

_VALUE = "(?P<value>[xyz]|likelihood|confidence)"
_UNIT = r"(?:(?:\s*[(\[]|[_. ])(?P<unit>px|pixels|mm|cm|(?<=[(\[])m|(?-i:m))[)\]]?)?"
_HEADINGS = [
    re.compile(pattern + _UNIT, re.IGNORECASE)
    for pattern in (rf"{_VALUE}[-_. ]+(?P<label>[^(\[]+?)", rf"(?P<label>.+?)[-_. ]+{_VALUE}")
]
_ANIMALTA = re.compile(r"(?P<arena>Arena\d+)_(?P<animal>.+?)(_(Head|Tail|part[01]))?", re.IGNORECASE)
# Pairs of x and y that are named with these words are points of one body, or are no places at all.
_KEYPOINTS = BODY_PARTS | MORE_LIMBS | MORE_TRUNK | {"bodypart", "keypoint", "kp", "point", "node", "joint", "marker"}
_NO_ANIMALS = re.compile(
    r"pos(ition)?|cent(er|re|roid)|raw|smooth(ed)?|filtered|scaled|norm(ali[sz]ed)?|px|pixels?|[cm]m|mean|s[dt]d?|"
    r"v|vel(ocity)?|speed|acc(el(eration|erometer)?)?|gyro(scope)?|mag(netometer)?|delta|diff|size|"
    r"b?box|corner|landmark|start|end|top|bottom"
)


class _Column(NamedTuple):
    at: int
    unit: str | None


Points = dict[str, dict[str, _Column]]  # for each label, its columns under x, y, z, likelihood and confidence


def _words(label: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", label)}


def _points(row: Sequence[str]) -> Points:
    """The labels that have an x and a y, and could be animals or their keypoints."""
    found: Points = defaultdict(dict)
    spelling: dict[str, str] = {}
    for at, cell in enumerate(row):
        if named := _HEADINGS[0].fullmatch(cell) or _HEADINGS[1].fullmatch(cell):
            label = spelling.setdefault(key(named["label"]), named["label"])
            found[label].setdefault(named["value"].lower(), _Column(at, named["unit"] and named["unit"].lower()))
    corners = {"min", "max"} if {"min", "max"} <= {word for label in found for word in _words(label)} else set()
    return {
        label: columns
        for label, columns in found.items()
        if {"x", "y"} <= columns.keys()
        and (_ANIMALTA.fullmatch(label) or not any(_NO_ANIMALS.fullmatch(w) or w in corners for w in _words(label)))
    }


def is_header(row: list[str]) -> bool:
    if len(row) < 3 or not sheets.has(row, (*table.TIME, *table.FRAME, "date")):
        return False
    labels = _points(row)
    if labels and all(map(_ANIMALTA.fullmatch, labels)):
        return True
    if len(labels) < 2 or any(_words(label) & _KEYPOINTS for label in labels):
        return False
    # With a plain x, or a column of animals, a row is about one animal.
    plain = any(re.fullmatch(r"x( ?[(\[].*)?", cell, re.IGNORECASE) for cell in row)
    return not (plain or sheets.has(row, (*table.ANIMAL, "track", "track_id")))


def _arenas(labels: Sequence[str]) -> dict[str | None, dict[str, list[str]]]:
    """The animals of each of AnimalTA's arenas, each with its labels, which are two for a head and a tail."""
    found: dict[tuple[str | None, str], list[str]] = defaultdict(list)
    for label in labels:
        named = _ANIMALTA.fullmatch(label)
        found[(named["arena"], named["animal"]) if named else (None, label)].append(label)
    places, animals = zip(*found, strict=True)
    if len(set(animals)) < len(found):  # each arena counts from Ind0
        housed_alone = len(set(places)) == len(found)
        animals = tuple(f"{place}_{own}" if housed_alone else str(n) for n, (place, own) in enumerate(found))
    arenas: dict[str | None, dict[str, list[str]]] = defaultdict(dict)
    for place, animal, own in zip(places, animals, found.values(), strict=True):
        arenas[place if len(set(places)) > 1 else None][animal] = own
    return arenas


def _centimetres(sheet: Sheet, points: Points) -> float | None:
    """How many of them the positions' unit is, if it is a length."""
    axes = (column for own in points.values() for value, column in own.items() if value in "xyz")
    units = {column.unit or sheet.units.get(column.at) for column in axes} - {None}
    if len(scales := {table.CENTIMETRES.get(unit or "") for unit in units}) > 1:
        problem = f"the positions are in several units: {listing(sorted(map(quote, units)))}"
        raise InputError(
            problem, "Keep one x and one y for each animal, in one unit", sheet.origin, sheet.first_row - 1
        )
    return scales.pop() if scales else None


def _clips(sheet: Sheet, parsing: Parsing) -> Iterator[Clip]:
    points = _points(sheet.header)
    scale = _centimetres(sheet, points)
    values = [v for v in ("x", "y", "z", "likelihood", "confidence") if all(v in own for own in points.values())]
    times = {"time": sheet.column(*table.TIME), "frame": sheet.column(*table.FRAME), "date": sheet.column("date")}
    numbers: dict[str, int | None] = {f"{v} {label}": own[v].at for label, own in points.items() for v in values}
    if (rows := table.timed_rows(sheet, parsing, times, numbers)).is_empty():
        return
    table.pass_row_numbers(sheet)
    unread, arenas = sheet.unread(table.HARMLESS, ("cage",)), _arenas(list(points))
    when = rows.select(name for name in ("row", "frame", "time", "instant") if name in rows)

    def of_animal(animal: str, labels: list[str]) -> pl.DataFrame:
        middle = {v: sum((rows[f"{v} {label}"] for label in labels[1:]), rows[f"{v} {labels[0]}"]) for v in values}
        factors = {v: (scale or 1 if v in "xyz" else 1) / len(labels) for v in values}
        return when.with_columns(track=pl.lit(animal), **{v: middle[v] * factors[v] for v in values})

    for arena, animals in arenas.items():
        own = pl.concat(of_animal(animal, labels) for animal, labels in animals.items())
        clip = Clip(own, cage=arena, unit="cm" if scale else "px", individuals=list(animals), unread=unread)
        if "frame" in rows:  # it has a row for a frame in which nobody was found
            frame = rows["frame"].to_numpy()
            clip.frames, clip.first_frame = int(frame.max()) + 1, int(frame.min())
        yield clip.with_named_tracks_as_animals()


def read(parsing: Parsing, path: Path) -> list[Clip]:
    found = sheets.require(path, is_header, "header with time or frame, and an x and a y for each of several animals")
    each = ((sheet.title, clip) for sheet in found for clip in _clips(sheet, parsing))
    return [replace(clip, name=title) if len(found) > 1 else clip for title, clip in each]


FORMAT = TrackerFormat(read, is_header=is_header, names_cages=True)
