"""BORIS projects, and its tabular and aggregated exports, old and new.

An observation's date is when it was coded, so it counts only on request. A stamp in its id always does.
"""

import json
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import polars as pl

from behavgenome.core import clock, limits
from behavgenome.core.errors import InputError, listing
from behavgenome.core.study import Behaviours
from behavgenome.core.tables import ROWS, SESSIONS, Coded, conform, refuse, stack
from behavgenome.core.timeline import DAY, SECOND
from behavgenome.readers import pairing, sheets, timed
from behavgenome.readers.clip_names import clip_name, name_facts, name_start
from behavgenome.readers.files import read_bytes, read_text, understood
from behavgenome.readers.sheet import Sheet

NO_SUBJECT = "No focal subject"  # BORIS's own name for it
_TEXT = ("axis", "date", "animal", "label", "modifier", "note", "status", "origin")
_EVENTS = {
    **dict.fromkeys(_TEXT, pl.String),
    **dict.fromkeys(["start", "end", "length", "offset"], pl.Float64),
    "row": pl.Int64,
}


def is_header(row: list[str]) -> bool:
    aggregated = sheets.has(row, ["observation_id"], ["behavior_type"], ["start", "time"])
    return sheets.has(row, ["subject"], ["behavior"]) and (
        aggregated or sheets.has(row, ["time"], ["status"], ["fps", "behavioral_category"])
    )


def is_project(head: bytes, path: Path) -> bool:
    return path.name.lower().endswith((".boris", ".boris.gz")) or (
        head.removeprefix(BOM_UTF8).lstrip().startswith(b"{") and b'"time_format"' in head
    )


def _project_events(path: Path) -> Iterator[dict[str, Any]]:
    project = json.loads(read_text(path))
    states = {entry["code"] for entry in project["behaviors_conf"].values() if "state" in entry["type"].lower()}
    for name, observation in project["observations"].items():
        lengths, players = observation.get("media_info", {}).get("length", {}), observation.get("file") or {}
        played = sum(
            float(lengths.get(file, 0)) for file in (players.get("1", []) if isinstance(players, dict) else [])
        )
        offset = float(observation.get("time offset") or 0)
        first, last = map(float, observation.get("observation time interval") or (0, 0))
        about = {"axis": name, "date": observation.get("date"), "origin": str(path), "offset": offset + first}
        about["length"] = (last or played) - first if last or played else None
        for time, subject, code, modifier, comment, *_ in observation["events"]:
            event = {"start": float(time), "animal": subject, "label": code, "modifier": modifier, "note": comment}
            yield about | event | {"status": "toggle" if code in states else "point"}


def _export_events(sheet: Sheet, path: Path) -> pl.DataFrame:
    aggregated = "stop" in sheet.names
    modifiers = {f"modifier{at}": at for at, name in enumerate(sheet.names) if re.fullmatch(r"modifiers?(_\d+)?", name)}
    text = {
        "axis": sheet.column("observation_id"),
        "date": sheet.column("observation_date"),
        "animal": sheet.column("subject"),
        "label": sheet.column("behavior"),
        "note": sheet.column("comment_start", "comment"),
        "status": None if aggregated else sheet.column("status", "behavior_type"),
        "media": sheet.column("total_length", "media_duration", "total_duration"),
    }
    numbers = {
        "start": sheet.column("start", "time"),
        "end": sheet.column("stop"),
        "offset": sheet.column("time_offset"),
    }
    table = sheet.read(text | modifiers, numbers)
    for name, title in (("start", "time"), ("label", "behavior"), ("axis", "observation id")):
        if name in table:
            sheet.refuse(table, table[name].is_null(), f"the {title} is empty", "Fill it in")
    stated = {"axis": sheet.stated("observation_id") or clip_name(path), "date": sheet.stated("observation_date")}
    table = table.with_columns(
        pl.lit(value, pl.String).alias(name) for name, value in stated.items() if name not in table
    )
    if "media" in table:  # one player's files are joined by ;
        lengths = pl.col("media").str.replace_all(",", ".").str.split("|").list.first().str.split(";")
        table = table.with_columns(length=lengths.list.eval(pl.element().cast(pl.Float64, strict=False)).list.sum())
    modifier = pl.concat_str([*modifiers, pl.lit(None, pl.String)], separator="|", ignore_nulls=True)
    return conform(table.with_columns(modifier=modifier, origin=pl.lit(sheet.origin)), _EVENTS)


def events(path: Path, sheet: str | None = None) -> pl.DataFrame:
    """Every row as BORIS has it, with times in seconds."""
    if is_project(read_bytes(path, 4096), path):
        with understood(path, "a BORIS project"):
            return pl.DataFrame(list(_project_events(path)), schema=_EVENTS)
    found = sheets.require(path, is_header, "BORIS header (Subject, Behavior, and Time or Start)", sheet=sheet)
    return stack((_export_events(one, path) for one in found), _EVENTS)


def _chosen(table: pl.DataFrame, patterns: list[str]) -> pl.DataFrame:
    names = table["axis"].unique().sort().to_list()
    for pattern in patterns:
        if not any(name == pattern or fnmatch(name, pattern) for name in names):
            raise InputError(f"no observation is named {pattern!r}", f"There are: {listing(names)}")
    return table.filter(pl.col("axis").is_in([n for n in names if any(n == p or fnmatch(n, p) for p in patterns)]))


def _starts(table: pl.DataFrame, settings: Behaviours, timezone: str) -> dict[str, int]:
    observations = table.unique("axis", maintain_order=True)
    if settings.start and len(observations) > 1:
        raise InputError("one start cannot serve several observations", 'Choose one: observations = ["NAME"]')
    if settings.start:
        return dict.fromkeys(observations["axis"], clock.moment(settings.start, timezone))
    if settings.use_observation_date:
        dates = clock.to_instants(clock.parse(observations["date"], settings.date_order), timezone)
        starts = dict(zip(observations["axis"], dates, strict=True))
    else:
        starts = {name: name_start(name_facts(name, settings.name_pattern), timezone) for name in observations["axis"]}
    return {name: start for name, start in starts.items() if start is not None}


def _bouts(table: pl.DataFrame, unpaired: str, set_aside: Counter[str]) -> pl.DataFrame:
    marked = table.filter(pl.col("status").is_not_null())
    paired = pairing.pair(marked, ["axis", "animal", "label", "modifier"], unpaired, set_aside)
    table = pl.concat([table.filter(pl.col("status").is_null()).drop("status"), paired])
    refuse(table.filter(pl.col("end") < pl.col("start")), "the stop is before the start", "Correct it")
    return timed.with_kinds(table)


def read(path: Path, settings: Behaviours, timezone: str) -> Coded:
    table = events(path, settings.sheet)
    if table.is_empty():
        raise InputError("the file holds no events", "Check that it is the file you meant")
    longest = pl.col("start", "end", "offset").abs() > limits.CLIP_DAYS * DAY / SECOND
    wrong = table.filter(pl.any_horizontal(longest))
    refuse(wrong, lambda row: f"the time {row['start']:g} s is past any observation", "Correct it")
    table = table.with_columns(pl.when(pl.col("length").is_between(0, limits.CLIP_DAYS * DAY / SECOND)).then("length"))
    table = _chosen(table, settings.observations) if settings.observations else table
    table = table.with_columns(
        (pl.col("start", "end", "length", "offset") * SECOND).round().cast(pl.Int64),
        pl.col("animal").replace("", None).fill_null(NO_SUBJECT),
        pl.col("modifier", "note").replace(["", "None"], None),
    )
    offset = pl.col("offset").fill_null(0)
    table = table.with_columns(
        first=pl.min_horizontal(offset, pl.col("start").min()).over("axis"),
        limit=pl.max_horizontal(offset + pl.col("length"), pl.max_horizontal("start", "end").max()).over("axis"),
    )
    coded = Coded(pl.DataFrame())
    bouts = _bouts(table, settings.unpaired, coded.set_aside)
    starts = _starts(table, settings, timezone)
    zero = pl.col("axis").replace_strict(starts, default=None, return_dtype=pl.Int64)
    # With no date, a time before zero would be off the chromosome.
    shift = zero.fill_null(-pl.col("first").clip(upper_bound=0))
    bouts = bouts.with_columns(
        pl.col("start", "end", "first", "limit") + shift, axis=pl.when(zero.is_null()).then("axis")
    )
    subjects = pl.col("modifier").is_in(bouts["animal"].unique().to_list())
    note = pl.concat_str(pl.when(~subjects).then("modifier"), "note", separator="; ", ignore_nulls=True).replace(
        "", None
    )
    coded.rows = conform(bouts.with_columns(recipient=pl.when(subjects).then("modifier"), note=note), ROWS)
    coded.sessions = conform(
        bouts.with_columns(start="first", end=pl.max_horizontal("limit", "end")), SESSIONS
    ).unique()
    return coded
