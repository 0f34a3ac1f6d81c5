"""Logs of what was done to the animals, as people keep them."""

import re
from pathlib import Path

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import CellError, InputError, quote
from behavgenome.core.study import Events
from behavgenome.core.tables import stack
from behavgenome.core.timeline import DAY, MINUTE
from behavgenome.readers import sheet as sheets
from behavgenome.readers import stamps
from behavgenome.readers.sheet import Sheet

_COLUMNS = {
    "start_date": ("start_date", "date_start", "date_from", "from_date", "date", "day"),
    "start": (
        *("start", "start_time", "time_start", "start_datetime", "started", "begin", "from", "time_from"),
        *("datetime", "date_time", "date_and_time", "timestamp", "time", "when"),
    ),
    "end_date": ("end_date", "date_end", "date_to", "to_date", "stop_date"),
    "end": (
        *(
            "end",
            "end_time",
            "time_end",
            "end_datetime",
            "ended",
            "stop",
            "stop_time",
            "finish",
            "finish_time",
        ),
        *("finished", "until", "to", "time_to"),
    ),
    "duration": ("duration", "length", "minutes", "hours", "seconds"),
    "label": (
        "event",
        "events",
        "event_type",
        "event_name",
        "procedure",
        "activity",
        "label",
        "what",
        "type",
    ),
    "animal": (
        "animal",
        "animals",
        "animal_id",
        "animal_name",
        "subject",
        "subjects",
        "individual",
        "monkey",
        "who",
    ),
    "cage": ("cage", "cages", "cage_id", "cage_number", "cage_no", "pen", "enclosure"),
    "note": ("note", "notes", "comment", "comments", "remarks", "details", "description"),
}
# Read as absent, these would silently give every event to all animals, or take away its end.
_LOOKALIKES = {
    "animal": r"animal|subject|monkey|macaque|^id$|^name$",
    "cage": "cage",
    "end": r"^(end|stop|fin)",
}
LOG = {
    **dict.fromkeys(["origin", "label", "animal", "cage", "note", "kind"], pl.String),
    **dict.fromkeys(["row", "start", "end"], pl.Int64),
}


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _COLUMNS["label"], _COLUMNS["start"] + _COLUMNS["start_date"])


def read(path: Path, settings: Events, timezone: str) -> pl.DataFrame:
    """A row for each event, in instants, with `animal` and `cage` as typed. Every sheet with a log counts."""
    found = sheets.require(path, is_header, "header with the columns start and event", sheet=settings.sheet)
    return stack((_events(sheet, settings, settings.timezone or timezone) for sheet in found), LOG)


def _columns(sheet: Sheet) -> dict[str, int | None]:
    columns = {name: sheet.column(*aliases) for name, aliases in _COLUMNS.items()}
    for role, pattern in _LOOKALIKES.items():
        for at, name in enumerate(sheet.names):
            if columns[role] is None and at not in columns.values() and re.search(pattern, name):
                raise InputError(
                    f"the column {quote(sheet.header[at])} may be the event's {role}",
                    f"If it is, rename it {role}; if not, add an empty column of that name",
                    sheet.origin,
                    sheet.first_row - 1,
                )
    return columns


def _events(sheet: Sheet, settings: Events, timezone: str) -> pl.DataFrame:
    columns = _columns(sheet)
    table = sheet.read(columns)
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in _COLUMNS if name not in table)
    table = table.remove(pl.all_horizontal(pl.col("start", "end", "label", "duration").is_null()) & _is_footnote())
    table = table.with_columns(pl.col("end", "end_date", "duration").replace(["-", "NA", "n/a", "N/A"], None))
    table = table.with_columns(
        first=pl.concat_str("start_date", "start", separator=" ", ignore_nulls=True),
        last=pl.concat_str("end_date", "end", separator=" ", ignore_nulls=True),
    )
    sheet.refuse(table, pl.col("label").is_null(), "the event at {first} has no name", "Name it, or delete the row")
    sheet.refuse(table, pl.col("first") == "", "the event {label} has no start", "Fill it in, or delete the row")
    first, last = stamps.parse(sheet, table, [("start_date", "start"), ("end_date", "end")], settings.date_order)
    sheet.refuse(
        table,
        first["time"].is_null() & last["time"].is_not_null() & last["day"].is_null(),
        "the event {label} has an end time and no start time",
        "Fill in its start, or empty its end to mean the whole day",
    )
    # An end with no date is on the start's day, and a start with no time and no end is that whole day.
    same_day = last["time"].is_not_null() | (first["time"].is_null() & table["duration"].is_null())
    last = last.with_columns(last["day"].fill_null(first["day"].set(~same_day, None)))
    midnight = (last["time"] == 0) & (last["day"] == first["day"]) & (first["time"] > 0)
    last = last.with_columns(last["time"].set(midnight.fill_null(False), DAY))
    with sheet.located(table):
        start = clock.to_instants(first, timezone)
        end = clock.to_instants(last, timezone, ending=True)
        end = end.fill_null(start + _durations(sheet, table["duration"], columns["duration"])).fill_null(start)
    sheet.refuse(
        table,
        (end < start) | ((end == start) & last["time"].is_null() & last["day"].is_not_null()),
        "the end {last} is before the start {first}",
        "Correct it; an event that runs past midnight needs the date of its end",
    )
    kind = pl.when(end == start).then(pl.lit("point")).otherwise(pl.lit("state"))
    return table.with_columns(
        origin=pl.lit(sheet.origin), kind=kind, start=start, end=pl.max_horizontal(end, start + 1)
    )


def _is_footnote() -> pl.Expr:
    """Text alone in the date column, with no digit: a remark or a month's heading, not an event."""
    return ~pl.col("start_date").fill_null("").str.contains(r"\d") & pl.col("animal").is_null()


def _durations(sheet: Sheet, text: pl.Series, column: int | None) -> pl.Series:
    unit = clock.UNITS.get((sheet.unit(column) or sheet.names[column]) if column is not None else "")
    lengths = {}
    for typed in text.drop_nulls().unique(maintain_order=True):
        try:
            lengths[typed] = min(clock.duration(typed, unit), 10**9 * MINUTE)
        except InputError as error:
            remedy = f'{error.remedy}, or name the column "duration (min)"'
            raise CellError(error.problem, remedy, text.index_of(typed) or 0) from None
    return text.replace_strict(lengths, default=None, return_dtype=pl.Int64)
