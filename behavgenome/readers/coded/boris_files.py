"""The events in a BORIS project, or in its tabular and aggregated exports, old and new, with their times as written."""

import json
import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from behavgenome.core import limits
from behavgenome.core.tables import Unread, conform, stack
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import read_bytes, read_text, understood
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, heading

NO_SUBJECT = "No focal subject"  # BORIS's own name for it
DATE_FROM = limits.CLIP_DAYS * 86_400  # seconds; a later time counts from 1970
# What an observation's times count. An export does not say which of the first two a live one has.
TIME_OF_DAY, STOPWATCH, LIVE = "time of day", "stopwatch", "live"
_OBSERVATION = {
    **dict.fromkeys(["origin", "coding", "coder", "date", "clock", "media"], pl.String),
    "offset": pl.Float64,
}
SPANS = {"origin": pl.String, "coding": pl.String, "start": pl.Float64, "end": pl.Float64}
EVENTS = {
    **_OBSERVATION,
    **dict.fromkeys(["animal", "label", "modifier", "note", "status"], pl.String),
    **dict.fromkeys(["start", "end"], pl.Float64),
    "row": pl.Int64,
}
_ANIMAL = ("animal", "animal_id")  # an independent variable that stands in for a missing subject
_CODER = ("coder", "coder_id", "coder_name", "observer", "observer_id", "observer_name", "rater", "scorer")
_HARMLESS = (
    r"description|(observation|coding)_duration.*|duration|fps|behavioral_category|behavior_type|comment_stop"
    r"|media_file_(name|path)|image_(index|file_path).*|frame_index"
)


class Contents(NamedTuple):
    events: pl.DataFrame  # of `EVENTS`, in seconds
    spans: pl.DataFrame  # what each observation says that it covers; an edge that it leaves open is null
    subjects: list[str]  # of a project, with events or not
    unread: list[Unread]
    notes: list[str]


def is_header(row: list[str]) -> bool:
    aggregated = sheets.has(row, ["observation_id"], ["behavior_type"], ["start", "time"])
    return sheets.has(row, ["subject"], ["behavior"]) and (
        aggregated or sheets.has(row, ["time"], ["status"], ["fps", "behavioral_category"])
    )


def is_project(path: Path) -> bool:
    head = read_bytes(path, 4096)
    return path.name.lower().endswith((".boris", ".boris.gz")) or (
        head.removeprefix(BOM_UTF8).lstrip().startswith(b"{") and b'"time_format"' in head
    )


def _lacking(events: pl.DataFrame) -> tuple[str, ...]:
    """Where no event has a subject, an independent variable may be what tells the animals apart."""
    return ("animal", "cage") if events["animal"].fill_null("").is_in(["", NO_SUBJECT]).all() else ()


def _played(observation: dict[str, Any]) -> list[str]:
    """The first player's files, which BORIS requires to be the longest."""
    players = observation.get("file")
    return list(players.get("1", [])) if isinstance(players, dict) else []


def _project_spans(observation: dict[str, Any]) -> Iterator[tuple[float | None, float | None]]:
    media, offset = observation.get("media_info") or {}, float(observation.get("time offset") or 0)
    lengths = [(file, float(media.get("length", {}).get(file, 0))) for file in _played(observation)]
    if observation.get("media_creation_date_as_offset"):
        made = media.get("media_creation_time", {})
        starts = ((offset + float(made[file]), length) for file, length in lengths if file in made)
        yield from ((start, start + length) for start, length in starts)
        return
    first, last = map(float, observation.get("observation time interval") or (0, 0))
    last = last or sum(length for _, length in lengths)
    on_the_clock = observation.get("start_from_current_time") or observation.get("start_from_current_epoch_time")
    yield None if on_the_clock and not first else offset + first, offset + last if last else None


def _project(path: Path) -> Contents:
    project = json.loads(read_text(path))
    states = {entry["code"] for entry in project["behaviors_conf"].values() if "state" in entry["type"].lower()}
    events, spans = [], []
    unread: dict[str, dict[str, None]] = defaultdict(dict)
    for name, observation in project["observations"].items():
        about = {
            "origin": str(path),
            "coding": name,
            "date": observation.get("date"),
            "clock": TIME_OF_DAY if observation.get("start_from_current_time") else STOPWATCH,
            "media": ";".join(_played(observation)) or None,
            "offset": float(observation.get("time offset") or 0),
        }
        spans += [(str(path), name, *span) for span in _project_spans(observation)]
        animal = None
        for variable, value in (observation.get("independent_variables") or {}).items():
            if heading(variable)[0] in _ANIMAL:
                animal = str(value)
            elif heading(variable)[0] in _CODER:
                about["coder"] = str(value)
            else:
                unread[variable][str(value)] = None
        for time, subject, code, modifier, comment, *_ in observation["events"]:
            event = {"start": float(time), "animal": subject or animal, "label": code, "modifier": modifier}
            events.append(about | event | {"note": comment, "status": "toggle" if code in states else "point"})
    subjects = [str(subject["name"]) for subject in project.get("subjects_conf", {}).values()]
    table = pl.DataFrame(events, EVENTS)
    variables = [Unread(str(path), 0, name, _lacking(table), tuple(values)) for name, values in unread.items()]
    return Contents(table, pl.DataFrame(spans, SPANS, orient="row"), subjects, variables, [])


def _first_player(column: str) -> pl.Expr:
    """An export joins players by |, and one player's files by ;."""
    return pl.col(column).str.replace(r"\|.*", "").str.replace(r"^player #1:\s*", "")


def _figures(column: str) -> pl.Expr:
    """A number for each of the first player's files."""
    return _first_player(column).str.replace_all(",", ".").str.split(";").cast(pl.List(pl.Float64), strict=False)


def _dated_media(rows: pl.DataFrame) -> pl.DataFrame:
    """The spans of media whose creation date is in their events' times, which is all that an export says of it.

    An event's frame number says how long before it the file began. Without one, the file begins at its first event.
    """
    files = _first_player("media").str.split(";")
    rows = rows.with_columns(files=files, length=_figures("length"), fps=_figures("fps"))
    rows = rows.filter(pl.col("files").list.len() == pl.col("length").list.len())
    rows = rows.with_columns(fps=pl.col("fps").list.first(), alone=pl.col("files").list.len() == 1)
    rows = rows.explode("files", "length").filter(pl.col("alone") | (pl.col("files") == pl.col("file")))
    began = (pl.col("start") - pl.col("frame").cast(pl.Float64, strict=False) / pl.col("fps")).median()
    each = rows.group_by("origin", "coding", "files").agg(
        pl.col("length").first(), start=pl.min_horizontal(began, pl.col("start").min()), placed=began.is_not_null()
    )
    return each.with_columns(end=pl.col("start") + pl.col("length"))


def _export_spans(table: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    changes = pl.col("coding").ne_missing(pl.col("coding").shift())  # so that few rows are left to tell apart
    heads = table.filter(changes).unique("coding", keep="first").with_columns(played=_figures("length").list.sum())
    by_creation = (pl.col("start") > DATE_FROM) & (pl.col("offset") <= DATE_FROM)
    spans = heads.remove(by_creation).with_columns(
        start="offset", end=pl.when(pl.col("played") > 0).then(pl.col("offset") + pl.col("played"))
    )
    dated = _dated_media(table.filter(by_creation))
    notes = []
    if not dated["placed"].all():
        notes.append(
            "A BORIS export does not say when its media began, so each file is taken to begin at its first event. "
            "The project file does say."
        )
    return stack([spans, dated], SPANS), notes


def _export(sheet: Sheet, path: Path) -> Contents:
    aggregated = "stop" in sheet.names
    modifiers = {f"modifier{at}": at for at, name in enumerate(sheet.names) if re.fullmatch(r"modifiers?(_\d+)?", name)}
    text = {
        "coding": sheet.column("observation_id"),
        "date": sheet.column("observation_date"),
        "type": sheet.column("observation_type"),
        "animal": sheet.column("subject"),
        "variable": sheet.column(*_ANIMAL),
        "coder": sheet.column(*_CODER),
        "label": sheet.column("behavior"),
        "note": sheet.column("comment_start", "comment"),
        "status": None if aggregated else sheet.column("status", "behavior_type"),
        "media": sheet.column("source", "media_file", "media_file_path"),
        "file": sheet.column("media_file_name"),
        "length": sheet.column("total_length", "media_duration", "total_duration"),
        "fps": sheet.column("fps"),
        "frame": sheet.column("image_index_start", "image_index"),
    }
    numbers = {
        "start": sheet.column("start", "time"),
        "end": sheet.column("stop"),
        "offset": sheet.column("time_offset"),
    }
    table = sheet.read(text | modifiers, numbers)
    for name, title in (("start", "time"), ("label", "behavior"), ("coding", "observation id")):
        if name in table:
            sheet.refuse(table, table[name].is_null(), f"the {title} is empty", "Fill it in")
    # An old tabular export has these above its header.
    stated = {
        "coding": sheet.stated("observation_id") or clip_name(path),
        "date": sheet.stated("observation_date"),
        "type": next((row[0] for row in sheet.above if row[:1] == ["Live observation"]), None),
        "offset": (sheet.stated("time_offset") or "0").replace(",", "."),
    }
    table = table.with_columns(pl.lit(stated.get(n), pl.String).alias(n) for n in (*text, "offset") if n not in table)
    live = (pl.col("type").str.contains("(?i)^live") | pl.col("media").is_in(["LIVE", "NA"])).fill_null(False)
    table = table.with_columns(
        pl.col("offset").cast(pl.Float64, strict=False).fill_null(0),
        pl.col("animal").replace(NO_SUBJECT, None).fill_null(pl.col("variable")),
        modifier=pl.concat_str([*modifiers, pl.lit(None, pl.String)], separator="|", ignore_nulls=True),
        origin=pl.lit(sheet.origin),
        clock=pl.when(live).then(pl.lit(LIVE)).otherwise(pl.lit(STOPWATCH)),
        media=pl.when(~live).then("media"),
    )
    spans, notes = _export_spans(table)
    return Contents(conform(table, EVENTS), spans, [], sheet.unread(_HARMLESS, _lacking(table)), notes)


def read(path: Path, sheet: str | None) -> list[Contents]:
    """A project, or each table of an export."""
    if is_project(path):
        with understood(path, "a BORIS project"):
            return [_project(path)]
    found = sheets.require(path, is_header, "BORIS header (Subject, Behavior, and Time or Start)", sheet=sheet)
    return [_export(one, path) for one in found]
