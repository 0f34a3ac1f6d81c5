"""Logs of what was done to the animals, as people keep them."""

import re
from collections import Counter
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.core.study import Table
from behavgenome.core.tables import ROWS, refuse, stack
from behavgenome.readers import pairing, sheets, timed
from behavgenome.readers.sheet import Sheet

_HEADINGS = {
    "start_date": "start_date date_start date_from from_date date day",
    "start": "start start_time time_start start_datetime started begin from time_from "
    "datetime date_time date_and_time timestamp time when",
    "end_date": "end_date date_end date_to to_date stop_date",
    "end": "end end_time time_end end_datetime ended stop stop_time finish finish_time finished until to time_to",
    "duration": "duration length minutes hours seconds",
    "label": "event events event_type event_name procedure activity label what type phase",
    "animal": "animal animals animal_id animal_name subject subjects individual monkey who",
    "cage": "cage cages cage_id cage_number cage_no pen enclosure",
    "status": "status state start_stop",
    "note": "note notes comment comments remarks details description",
}
COLUMNS = {role: names.split() for role, names in _HEADINGS.items()}
# Read as absent, these would silently give every event to all animals, or take away its end.
_LOOKALIKES = {"animal": r"animal|subject|monkey|macaque|^id$|^name$", "cage": "cage", "end": r"^(end|stop|fin)"}


def is_header(row: list[str]) -> bool:
    return sheets.has(row, COLUMNS["label"], COLUMNS["start"] + COLUMNS["start_date"])


def read(path: Path, settings: Table, timezone: str) -> pl.DataFrame:
    """The `ROWS` of a log, with `animal` and `cage` as typed. Every sheet with a log counts."""
    found = sheets.require(path, is_header, "header with the columns start and event", sheet=settings.sheet)
    return stack((_events(sheet, settings, timezone) for sheet in found), ROWS)


def sessions(path: Path, settings: Table, timezone: str) -> pl.DataFrame:
    """A table of the times at which someone was watching, which is a log that needs no event."""
    columns = COLUMNS["start"] + COLUMNS["start_date"], COLUMNS["end"] + COLUMNS["end_date"] + COLUMNS["duration"]
    found = sheets.require(path, lambda row: sheets.has(row, *columns), "header with the columns start and end")
    table = stack((_events(sheet, settings, timezone, named=False) for sheet in found), ROWS)
    refuse(table.filter(kind="point"), "the session has no end", "Fill it in")
    return table


def _columns(sheet: Sheet) -> dict[str, int | None]:
    columns = {name: sheet.column(*aliases) for name, aliases in COLUMNS.items()}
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


def _events(sheet: Sheet, settings: Table, timezone: str, named: bool = True) -> pl.DataFrame:
    columns = _columns(sheet)
    table = sheet.read(columns)
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in COLUMNS if name not in table)
    table = table.remove(pl.all_horizontal(pl.col("start", "end", "label", "duration").is_null()) & _is_footnote())
    if named:
        sheet.refuse(table, table["label"].is_null(), "the event has no name", "Name it, or delete the row")
    if not (settings.times or settings.start) and table["start"].str.contains(r"^\d{5}([.,]\d+)?$").all():
        settings = settings.model_copy(update={"times": "clock"})  # a spreadsheet's dates
    table, dated = timed.read(sheet, table, columns, settings, timezone, None)
    if not dated and len(table):
        raise InputError("the time has no date", "Add a date column, or set start", sheet.origin, table["row"][0])
    table = table.with_columns(origin=pl.lit(sheet.origin))
    if pairing.is_marked(table["status"]):
        table = pairing.pair(table, ["label", "animal", "cage"], settings.unpaired, Counter())
    return timed.with_kinds(table)


def _is_footnote() -> pl.Expr:
    """Text alone in the date column, with no digit: a remark or a month's heading, not an event."""
    return ~pl.col("start_date").fill_null("").str.contains(r"\d") & pl.col("animal").is_null()
