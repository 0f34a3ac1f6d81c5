"""The start and end of each row of a table, however its times are written."""

import re
from collections.abc import Mapping

import numpy as np
import polars as pl

from behavgenome.core import clock, limits
from behavgenome.core.errors import CellError, InputError, quote
from behavgenome.core.study import Behaviours, Table
from behavgenome.core.timeline import DAY, HOUR, MINUTE, SECOND
from behavgenome.readers.tabular import stamps
from behavgenome.readers.tabular.sheet import Sheet

ROLES = ("start_date", "start", "end_date", "end", "duration")
_BLANKS = ["-", "NA", "n/a", "N/A", "nan", "NaN"]
_TWO_PARTS = r"^(\d{1,4}):(\d\d(?:[.,]\d+)?)$"  # minutes and seconds, or hours and minutes
_NEAR_ZERO, _LONGEST_VIDEO = 10 * MINUTE, 4 * HOUR


def _durations(sheet: Sheet, text: pl.Series, column: int | None, unit: float | None) -> pl.Series:
    named = (sheet.unit(column) or sheet.names[column]) if column is not None else ""
    unit, lengths = clock.UNITS.get(named, unit), {}
    bare = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False) * (unit or np.nan)
    bare = bare.set(~bare.is_between(0, limits.DAYS * DAY).fill_null(True), None).round().cast(pl.Int64)
    for typed in text.filter(bare.is_null()).drop_nulls().unique(maintain_order=True):
        try:
            lengths[typed] = clock.duration(typed, unit)
        except InputError as error:
            remedy = f'{error.remedy}, or name the column "duration (min)"'
            raise CellError(error.problem, remedy, text.index_of(typed) or 0) from None
    return bare.fill_null(text.replace_strict(lengths, default=None, return_dtype=pl.Int64))


def _undated_clock(first: pl.DataFrame, last: pl.DataFrame, start: str | None) -> tuple[pl.DataFrame, bool]:
    """Times with no date are on the day that `start` gives, or from a stopwatch if they begin near zero."""
    day, time, _ = clock.parse(pl.Series([start], dtype=pl.String)).row(0)
    if day is not None and not time:
        return first.with_columns(day=pl.lit(day, pl.Int64)), False
    return first, bool((first["time"] < _NEAR_ZERO).any()) and last["day"].is_null().all()


def _in_video(sheet: Sheet, table: pl.DataFrame, times: pl.Series, settings: Table) -> bool:
    """Whether times such as 00:00:52 are positions in a video. Beside a date alone, only the study can say."""
    if settings.times or not isinstance(settings, Behaviours):
        return settings.times == "video"
    near_zero = (times < _NEAR_ZERO).any() and (times < _LONGEST_VIDEO).all() and times.n_unique() > 1
    if not near_zero or not table["start"].str.contains(r"^\d+:[\d:.,]+$").all():
        return False
    if "video" in table:
        return True
    sheet.refuse(
        table,
        table["start_date"].is_not_null() & table["start"].is_not_null(),
        "{start} could be a position in a video or a clock time just after midnight, and so could every other start",
        'Under its [[behaviours]], set times = "video" or times = "clock" (with convert, --times)',
    )
    return False


def _videos(table: pl.DataFrame, days: pl.Series) -> pl.Series:
    """The `video` of each row. Each date has its own, whether or not a column names it."""
    day = days.cast(pl.Datetime("ms")).dt.to_string("%Y-%m-%d")
    name = table.get_column("video", default=day.clear(len(day)))
    return pl.select(video=pl.concat_str(day, name, separator="_", ignore_nulls=True).replace("", None)).to_series()


def _with_hours(sheet: Sheet, table: pl.DataFrame, column: int | None) -> pl.DataFrame:
    """Positions such as 01:30 written out as 0:01:30, where the heading or a cell shows that they are mm:ss."""
    cells = pl.concat([table["start"], table["end"]]).rename("cell")
    short = cells.filter(cells.str.contains(_TWO_PARTS))
    title = "" if column is None else sheet.header[column].lower()
    if short.is_empty() or re.search(r"\bh+:mm(?!:)", title):
        return table
    # No clock shows more than 24 hours, and only seconds have decimals.
    no_clock = (short.str.extract(_TWO_PARTS).cast(pl.Int64) > 24) | short.str.contains("[.,]")
    if not (re.search(r"(?<!:)\bm+:ss", title) or no_clock.any()):
        raise InputError(
            f"{quote(short[0])} could be minutes and seconds, or hours and minutes",
            "Add (mm:ss) or (hh:mm) to the heading of the starts, in the table and in its mapping, "
            "or write the times like 0:01:30",
            sheet.origin,
            table["row"][(cells.index_of(short[0]) or 0) % len(table)],
        )

    def written_out(name: str) -> pl.Expr:
        minutes, seconds = pl.col(name).str.extract(_TWO_PARTS).cast(pl.Int64), pl.col(name).str.extract(_TWO_PARTS, 2)
        full = pl.format("{}:{}:{}", minutes // 60, (minutes % 60).cast(pl.String).str.zfill(2), seconds)
        return full.fill_null(pl.col(name)).alias(name)

    return table.with_columns(map(written_out, ("start", "end", "duration")))


def _parsed(sheet: Sheet, table: pl.DataFrame, settings: Table) -> list[pl.DataFrame]:
    return stamps.parse(sheet, table, [("start_date", "start"), ("end_date", "end")], settings.date_order)


def _from_clock(
    sheet: Sheet, table: pl.DataFrame, column: int | None, settings: Table, timezone: str
) -> tuple[pl.DataFrame, bool]:
    """`start` and `end`, and whether they are instants."""
    first, last = _parsed(sheet, table, settings)
    in_video, stopwatch = _in_video(sheet, table, first["time"], settings), False
    if not in_video and first["day"].is_null().all():
        first, stopwatch = _undated_clock(first, last, settings.start)
    is_guess = (in_video or stopwatch) and isinstance(settings, Behaviours) and settings.times is None
    if is_guess and (full := _with_hours(sheet, table, column)) is not table:
        first, last = _parsed(sheet, full, settings)
    if in_video:
        sheet.refuse(table, first["time"].is_null(), "the row has no position in its video", "Fill in its start")
        return pl.DataFrame({"start": first["time"], "end": last["time"], "video": _videos(table, first["day"])}), False
    if stopwatch:
        return pl.DataFrame({"start": first["time"], "end": last["time"]}), False
    untimed = first["time"].is_null()
    sheet.refuse(
        table,
        untimed & last["time"].is_not_null() & last["day"].is_null(),
        "the row has an end time and no start time",
        "Fill in its start, or empty its end to mean the whole day",
    )
    # An end with no date is on the start's day, and a start with no time and no end is that whole day.
    same_day = last["time"].is_not_null() | (untimed & table["duration"].is_null())
    last = last.with_columns(last["day"].fill_null(first["day"].set(~same_day, None)))
    midnight = (last["time"] == 0) & (last["day"] == first["day"]) & (first["time"] > 0)
    last = last.with_columns(last["time"].set(midnight.fill_null(False), DAY))
    with sheet.located(table):
        start, end = clock.to_instants(first, timezone), clock.to_instants(last, timezone, ending=True)
    # The day before the start ends where the start begins, which must not pass for a point event.
    backwards = ((last["day"] < first["day"]) & (end == start)).fill_null(False)
    return pl.DataFrame({"start": start, "end": end - backwards.cast(pl.Int64)}), True


def _from_counts(
    sheet: Sheet, table: pl.DataFrame, column: int | None, settings: Table
) -> tuple[pl.DataFrame, stamps.Scale]:
    values = {name: sheet.numbers(table, name) for name in ("start", "end")}
    sheet.refuse(table, values["start"].is_null(), "the start is {start}", "Fill it in, or delete the row")
    times = None if settings.times == "video" else settings.times
    if times is None and settings.fps and not sheet.unit(column) and (values["start"] % 1 == 0).all():
        times = "frames" if (values["start"] < 3e8).all() else None
    scale = stamps.scale(
        sheet, column, values["start"], times, settings.fps, seconds=bool(settings.start) or settings.times == "video"
    )
    return pl.DataFrame({name: stamps.milliseconds(sheet, table, name, v, scale) for name, v in values.items()}), scale


def read(
    sheet: Sheet,
    table: pl.DataFrame,
    columns: Mapping[str, int | None],
    settings: Table,
    timezone: str,
    bare: int | None,
) -> tuple[pl.DataFrame, bool]:
    """`table` with `start` and `end` in ms (the end null where none is given), and whether they are instants.

    `bare` is the unit of a duration that states none, beside clock times. Times that are not instants count from the
    start of the row's `video`, where the table has that column.
    """
    table = table.with_columns(pl.lit(None, pl.String).alias(name) for name in ROLES if name not in table)
    table = table.with_columns(pl.col("end", "end_date", "duration").replace(_BLANKS, None))
    blank = table["start"].is_null() & table["start_date"].is_null()
    sheet.refuse(table, blank, "the row has no start", "Fill it in, or delete the row")
    unit: float | None = bare
    has_dates, at = columns.get("start_date") is not None, columns.get("start")
    # Beside a date, 12.30 is a clock time, unless the study says otherwise or it is so many seconds into a video.
    may_count = not has_dates or (at is not None and (settings.times or ("video" in table and sheet.unit(at))))
    if may_count and stamps.are_counts(table["start"], settings.times):
        found, scale = _from_counts(sheet, table, at, settings)
        dated, unit = scale.epoch, scale.ms
        if has_dates and not dated:
            days = stamps.parse(sheet, table, [("start_date", "start_date")], settings.date_order)[0]["day"]
            found = found.with_columns(_videos(table, days))
    else:
        table = _with_hours(sheet, table, at) if settings.times == "video" else table
        found, dated = _from_clock(sheet, table, at, settings, timezone)
    if "video" in found:
        table = table.with_columns(found.drop_in_place("video"))
    if table["duration"].count():
        with sheet.located(table):
            length = _durations(sheet, table["duration"], columns.get("duration"), unit)
        found = found.with_columns(pl.col("end").fill_null(pl.col("start") + length))
    if settings.duration:
        found = found.with_columns(pl.col("end").fill_null(pl.col("start") + round(settings.duration * SECOND)))
    if (backwards := found["end"] < found["start"]).any():
        shown = {side: pl.concat_str(f"{side}_date", side, separator=" ", ignore_nulls=True) for side in found.columns}
        remedy = "Correct it; a row that runs past midnight needs the date of its end"
        sheet.refuse(table.with_columns(**shown), backwards, "the end {end} is before the start {start}", remedy)
    if settings.start and not dated:
        if "video" in table and table["video"].n_unique() > 1:
            problem = "the table holds several videos, which cannot all have one start"
            raise InputError(problem, "Remove start, or save each video's rows as a file of its own", sheet.origin)
        found, dated = found + clock.moment(settings.start, timezone), True
    return table.drop(ROLES).hstack(found), dated


def with_kinds(table: pl.DataFrame) -> pl.DataFrame:
    """A row with no length is a point event, which is one base long."""
    point = (pl.col("end") <= pl.col("start")).fill_null(True)
    kind = pl.when(point).then(pl.lit("point")).otherwise(pl.lit("state"))
    return table.with_columns(kind=kind, end=pl.when(point).then(pl.col("start") + 1).otherwise("end"))


def with_valued_kind(table: pl.DataFrame, kind: str) -> pl.DataFrame:
    """The rows that have a value are of this `kind`: amount or level."""
    return table.with_columns(kind=pl.when(pl.col("value").is_null()).then("kind").otherwise(pl.lit(kind)))
