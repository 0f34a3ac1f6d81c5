"""The Observer XT's exports of event logs: a row for each start, stop and point event.

A source's files are read together, as an export may hold a single observation.
"""

import re
from collections.abc import Sequence

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError
from behavgenome.core.names import key
from behavgenome.core.tables import ROWS, Coded, stack
from behavgenome.core.timeline import SECOND
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.readers.coded import boris, codings
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request
from behavgenome.readers.tabular import pairing, sheets, stamps, timed
from behavgenome.readers.tabular.sheet import Sheet

_HARMLESS = r"(date|time|duration)(_\w+)?|event_log"  # the same times, written in other ways
_MARKS = {"state_start": "start", "state_stop": "stop", "state_point": "point", "point": "point"}
_EVENTS = {
    **ROWS,
    **dict.fromkeys(["coding", "coder", "modifier", "status"], pl.String),
    "opened": pl.Int64,  # when the observation began
}


def _is_header(row: list[str]) -> bool:
    return len(row) > 2 and sheets.has(row, ["time_relative_sf"], ["behavior"], ["event_type"])


def _instants(sheet: Sheet, table: pl.DataFrame, timezone: str) -> pl.Series | None:
    """The clock time of each event, if the export has it."""
    if {"date", "time"} <= set(table.columns):
        columns = ("date", "time")  # a spreadsheet keeps these whole, and may cut the full stamp down to its minutes
    elif "stamp" in table:
        columns, table = ("stamp", "stamp"), table.drop("ms", strict=False)
    else:
        return None
    (parsed,) = stamps.parse(sheet, table, [columns], "dmy")
    sheet.refuse(table, (parsed["day"] + parsed["time"]).is_null(), "the event has no date or no time", "Fill it in")
    with sheet.located(table):
        instants = clock.to_instants(parsed, timezone)
    return instants + table["ms"].fill_null(0).cast(pl.Int64) if "ms" in table else instants


def _placed(sheet: Sheet, table: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Each event's `start`, when its observation `opened`, and the `axis` of an observation with no date."""
    settings, timezone = request.settings, request.timezone
    sheet.refuse(table, table["relative"].is_null(), "the event has no relative time", "Fill it in")
    since = stamps.milliseconds(sheet, table, "relative", table["relative"], stamps.Scale(SECOND))
    if settings.start and table["coding"].n_unique() > 1:
        problem = "the export holds several observations, which cannot all have one start"
        raise InputError(problem, "Remove start, or choose one with observations", sheet.origin)
    instants = None if settings.start or settings.times == "video" else _instants(sheet, table, timezone)
    if instants is not None:
        return table.with_columns(start=instants, opened=instants - since)
    zeros = {
        name: clock.moment(settings.start, timezone)
        if settings.start
        else name_start(name_facts(name, settings.name_pattern), timezone)
        for name in table["coding"].unique()
    }
    zero = pl.col("coding").replace_strict(zeros, default=None, return_dtype=pl.Int64)
    opened = zero.fill_null(0)
    return table.with_columns(start=opened + since, opened=opened, axis=pl.when(zero.is_null()).then("coding"))


def _table(sheet: Sheet, file: NamedFile) -> pl.DataFrame:
    modifiers = {name: at for at, name in enumerate(sheet.names) if re.fullmatch(r"modifier(_\d+)?|receiver", name)}
    text = {
        **{"coding": "observation", "animal": "subject", "label": "behavior", "status": "event_type"},
        **{"note": "comment", "date": "date_dmy", "time": "time_absolute_hms", "stamp": "date_time_absolute_dmy_hmsf"},
    }
    figures = {"relative": "time_relative_sf", "duration": "duration_sf", "ms": "time_absolute_f"}
    texts, numbers = ({role: sheet.column(name) for role, name in part.items()} for part in (text, figures))
    table = sheet.read(texts | modifiers, numbers)
    table = table.with_columns(pl.lit(None, pl.String).alias(n) for n in ("coding", "animal") if n not in table)
    return table.with_columns(
        pl.col("coding").fill_null(pl.lit(file.name)),
        modifier=pl.concat_str([*modifiers, pl.lit(None, pl.String)], separator="|", ignore_nulls=True),
        origin=pl.lit(sheet.origin),
    )


def _events(sheet: Sheet, table: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Where the export has durations, a start is a whole bout, and its stop only repeats its end."""
    typed = {text: _MARKS.get(key(text)) for text in table["status"].drop_nulls().unique()}
    marks = table["status"].replace_strict(typed, default=None, return_dtype=pl.String)
    unknown = marks.is_null() & table["label"].is_not_null()
    sheet.refuse(table, unknown, "the event type is {status}", "Write State start, State stop or Point")
    table = _placed(sheet, table, request).with_columns(status=marks)
    if pattern := request.settings.name_pattern:
        named = {name: name_facts(name, pattern).animal for name in table["coding"].unique()}
        own = pl.col("coding").replace_strict(named, default=None, return_dtype=pl.String)
        table = table.with_columns(pl.col("animal").fill_null(own))
    if "duration" not in table:
        return table
    starts = (marks == "start").fill_null(False)
    sheet.refuse(table, starts & table["duration"].is_null(), "the state has no duration", "Fill it in")
    length = stamps.milliseconds(sheet, table, "duration", table["duration"], stamps.Scale(SECOND))
    table = table.with_columns(end=pl.when(starts).then(pl.col("start") + length), status=pl.lit("point"))
    return table.filter(marks.ne_missing("stop"))


def _read(files: Sequence[NamedFile], request: Request) -> Coded:
    settings = request.settings
    tables = [
        (sheet, _table(sheet, file))
        for file in files
        for sheet in sheets.require(file.path, _is_header, "event log of The Observer XT", sheet=settings.sheet)
    ]
    subjects = [name for _, table in tables for name in table["animal"].drop_nulls().unique()]
    unread = [
        column
        for sheet, table in tables
        for column in sheet.unread(_HARMLESS, () if table["animal"].count() else ("animal", "cage"))
    ]
    if settings.observations:
        wanted = codings.chosen(pl.concat(table.select("coding") for _, table in tables), settings.observations)
        tables = [(sheet, table.join(wanted, "coding", "semi", maintain_order="left")) for sheet, table in tables]
    events = stack((_events(sheet, table, request) for sheet, table in tables if len(table)), _EVENTS)
    observation = ["origin", "coding"]
    events = events.with_columns(limit=pl.max_horizontal("start", "end").max().over(observation))
    labelled = events.drop_nulls("label")
    bouts, strays = pairing.pair(labelled, [*observation, "animal", "label", "modifier"], settings.unpaired)
    bouts = boris.with_recipients(timed.with_kinds(bouts), [*request.animals, *subjects])
    reach = {"start": pl.col("opened").min(), "end": pl.max_horizontal("end", "limit").max()}
    sessions = bouts.select(
        *observation, "axis", "animal", **{side: at.over(observation) for side, at in reach.items()}
    )
    coded = codings.once(bouts, sessions.unique(maintain_order=True), "observation")
    coded.set_aside.update({pairing.UNPAIRED: strays, "no label": len(events) - len(labelled)})
    coded.unread = unread
    return coded


FORMAT = CodedFormat("observer_xt", _read, is_header=_is_header)
