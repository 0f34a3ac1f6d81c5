"""Logs of what was done to the animals, as people keep them."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import key
from behavgenome.core.study import Behaviours, Table
from behavgenome.core.tables import ROWS, Schema, Unread, conform, refuse, stack
from behavgenome.core.timeline import DAY
from behavgenome.readers import statuses
from behavgenome.readers.statuses import VERDICTS, Words
from behavgenome.readers.tabular import pairing, sheets, timed
from behavgenome.readers.tabular.sheet import Sheet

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
JUDGED: Schema = {**ROWS, **VERDICTS}  # a row, and whether it happened
_NO_WORDS = Words()
_MOST_FAULTS = 50  # each costs a new reading, and more than these are one fault of the whole table
_TIMES = ("start_date", "start", "end_date", "end")


class Log(NamedTuple):
    """A log's `JUDGED` rows, with `animal` and `cage` as typed.

    A cancelled row has no times. A row with a `problem` spans the dates in it, and stops a run that it is near.
    """

    rows: pl.DataFrame
    unread: list[Unread]
    notes: Sequence[str] = ()


def is_header(row: list[str]) -> bool:
    return sheets.has(row, COLUMNS["label"], COLUMNS["start"] + COLUMNS["start_date"])


def joined(parts: Sequence[Log], schema: Schema) -> Log:
    columns, notes = [c for part in parts for c in part.unread], [note for part in parts for note in part.notes]
    return Log(stack((part.rows for part in parts), schema), columns, notes)


def refuse_faults(rows: pl.DataFrame) -> None:
    """Stop at the first of these `JUDGED` rows that has a problem."""
    if len(faulty := rows.drop_nulls("problem")):
        raise InputError(*faulty.sort("origin", "row")["problem", "remedy", "origin", "row"].row(0))


def judged(rows: pl.DataFrame, verdicts: pl.DataFrame) -> pl.DataFrame:
    """`ROWS` with the verdicts on them, as `JUDGED` rows."""
    place = ["origin", "row"]
    rows = conform(rows, ROWS).join(verdicts, place, "left", maintain_order="left")
    return conform(rows.with_columns(pl.col("cancelled").fill_null(False)), JUDGED)


def unread_columns(sheet: Sheet, rows: pl.DataFrame, of_statuses: Collection[str]) -> list[Unread]:
    """A log's unread columns, but for those `of_statuses`, with their cells in the `rows` that name no animal."""
    could_be = tuple(role for role in ("animal", "cage") if not rows[role].count())
    nameless = rows.filter(pl.col("animal").is_null())["row"]
    return [column for column in sheet.unread("", could_be, nameless) if column.heading not in of_statuses]


def refuse_unread_ends(sheet: Sheet, taken: Collection[int | None]) -> None:
    """Read as absent, a column of ends would silently make every event a point."""
    for at, name in enumerate(sheet.names):
        timely = any(re.search(r"\d[-:/.h ]?\d", cell) for cell in sheet.first_cells(at))
        if at not in taken and re.match(r"(end(ed|s|time)?|stop\w*|fin|finish\w*)(_|$)", name) and timely:
            raise InputError(
                f"the column {quote(sheet.header[at])} may be the event's end",
                "If it is, rename it end; if not, add an empty column of that name",
                sheet.origin,
                sheet.first_row - 1,
            )


def _columns(sheet: Sheet) -> dict[str, int | None]:
    columns = {name: sheet.column(*aliases) for name, aliases in COLUMNS.items()}
    if columns["end"] is None:
        refuse_unread_ends(sheet, columns.values())
    return columns


def _with_times(
    sheet: Sheet, table: pl.DataFrame, columns: dict[str, int | None], settings: Table, timezone: str, needs_label: bool
) -> pl.DataFrame:
    if needs_label:
        sheet.refuse(table, table["label"].is_null(), "the event has no name", "Name it, or delete the row")
    table, dated = timed.read(sheet, table, columns, settings, timezone, None)
    if not dated and len(table):
        raise InputError("the time has no date", "Add a date column, or set start", sheet.origin, table["row"][0])
    if pairing.is_marked(table["status"]):
        table, _ = pairing.pair(table, ["label", "animal", "cage"], settings.unpaired)
    return timed.with_kinds(table)


def _with_faults_apart(
    sheet: Sheet, table: pl.DataFrame, columns: dict[str, int | None], settings: Table, timezone: str, needs_label: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that can be read, and those that cannot but show their date, which may be years from the study."""
    if not (settings.times or settings.start) and table["start"].str.contains(r"^\d{5}([.,]\d+)?$").all():
        settings = settings.model_copy(update={"times": "clock"})  # a spreadsheet's dates
    faults: list[dict[str, Any]] = []
    while True:
        try:
            return _with_times(sheet, table, columns, settings, timezone, needs_label), pl.DataFrame(faults, JUDGED)
        except InputError as error:
            # The row that is taken out may be the one that shows whether the day comes first.
            order = settings.date_order or clock.order_in(pl.concat(table[name] for name in _TIMES))
            settings, faulty = settings.model_copy(update={"date_order": order}), table.filter(row=error.row or 0)
            days = clock.days_in(pl.concat(faulty[name] for name in _TIMES), order)
            if not days or len(faults) == _MOST_FAULTS:
                raise
            open_ended = faulty["end"].str.contains(r"^\D+$").any()  # such as "ongoing"
            span = {"start": min(days), "end": ENDLESS if open_ended else max(days) + DAY}
            fault = {"problem": error.problem, "remedy": error.remedy, "cancelled": False}
            faults.append(faulty["origin", "row", "label"].row(0, named=True) | span | fault)
            table = table.remove(row=error.row)


def _is_footnote() -> pl.Expr:
    """Text alone in the date column, with no digit: a remark or a month's heading, not an event."""
    return ~pl.col("start_date").fill_null("").str.contains(r"\d") & pl.col("animal").is_null()


def _events(sheet: Sheet, settings: Table, timezone: str, words: Words, needs_label: bool = True) -> Log:
    columns = _columns(sheet)
    table = sheet.read(columns)
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in COLUMNS if name not in table)
    table = table.remove(pl.all_horizontal(pl.col("start", "end", "label", "duration").is_null()) & _is_footnote())
    verdicts, titles = statuses.read(sheet, {at: role for role, at in columns.items() if at is not None}, words)
    verdicts = verdicts.join(table, "row", "semi")
    cancelled = verdicts.filter("cancelled")
    table = table.join(cancelled, "row", "anti", maintain_order="left").with_columns(origin=pl.lit(sheet.origin))
    rows, faults = _with_faults_apart(sheet, table, columns, settings, timezone, needs_label)
    return Log(stack([judged(rows, verdicts), faults, cancelled], JUDGED), unread_columns(sheet, table, titles))


def read_log(path: Path, settings: Table, timezone: str, words: Words = _NO_WORDS) -> Log:
    """Every sheet with a log counts."""
    found = sheets.require(path, is_header, "header with the columns start and event", sheet=settings.sheet)
    return joined([_events(sheet, settings, timezone, words) for sheet in found], JUDGED)


def read_session_log(path: Path, source: Behaviours, timezone: str) -> Log:
    """The table of the times at which a `source` was observed, which is a log that needs no event."""
    settings, zone = Table(date_order=source.date_order, start=source.start), source.timezone or timezone
    columns = COLUMNS["start"] + COLUMNS["start_date"], COLUMNS["end"] + COLUMNS["end_date"] + COLUMNS["duration"]
    found = sheets.require(path, lambda row: sheets.has(row, *columns), "header with the columns start and end")
    return joined([_events(sheet, settings, zone, _NO_WORDS, needs_label=False) for sheet in found], JUDGED)


def sessions(path: Path, source: Behaviours, timezone: str) -> pl.DataFrame:
    """The `ROWS` of the sessions that took place. Any fault in their table is an error."""
    rows = read_session_log(path, source, timezone).rows
    refuse_faults(rows)
    table = conform(rows.remove("cancelled"), ROWS)
    refuse(table.filter(kind="point"), "the session has no end", "Fill it in")
    caged = table.filter(pl.col("animal").is_null()).drop_nulls("cage")
    if len(set(map(key, caged["cage"]))) > 1:
        problem = "the session names a cage and no animal, so it would count for the animals of every cage"
        refuse(caged, problem, "List those that were watched in a column headed animal, or write all there")
    return table
