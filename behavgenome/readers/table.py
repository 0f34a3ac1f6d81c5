"""A plain table of time or frame, animal, x and y."""

from pathlib import Path

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.core.timeline import MINUTE, SECOND
from behavgenome.readers import cells, stamps
from behavgenome.readers import sheet as sheets
from behavgenome.readers.frames import whole_frames
from behavgenome.readers.sheet import Sheet

_X, _Y = ((axis, f"{axis}_position", f"position_{axis}", f"pos_{axis}", f"centroid_{axis}") for axis in "xy")
_TIME = ("datetime", "date_time", "timestamp", "time", "seconds", "t")
_FRAME = ("frame", "frame_number", "frame_idx", "frame_index", "frame_id")
_TEXT = {
    "date": ("date",),
    "animal": ("animal", "animal_id", "animal_name", "individual", "subject", "name"),
    "track": ("track", "track_id", "id"),
    "location": ("location", "zone"),
    "cage": ("cage",),
    "camera": ("camera",),
    "clip": ("clip", "video"),
}
_CENTIMETRES = {"mm": 0.1, "cm": 1, "m": 100}


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _X, _Y, (*_TIME, *_FRAME, "date"))


def read(recording: Recording, path: Path) -> list[Clip]:
    found = sheets.require(path, is_header, "header with time or frame, x and y")
    return [clip for sheet in found for clip in _clips(sheet, recording, len(found) > 1)]


def _clips(sheet: Sheet, recording: Recording, one_of_many: bool) -> list[Clip]:
    sheet.require_whole()
    x, y = sheet.column(*_X), sheet.column(*_Y)
    text = {name: sheet.column(*aliases) for name, aliases in {"time": _TIME, **_TEXT}.items()}
    numbers = {
        "x": x,
        "y": y,
        "area": sheet.column("area"),
        "confidence": sheet.column("confidence", "likelihood"),
    }
    if text["time"] is None:
        numbers["frame"] = sheet.column(*_FRAME)
    table = sheet.read(text, numbers)
    table = whole_frames(sheet, table) if "frame" in table else _timed(sheet, table, text["time"], recording)
    if scale := _CENTIMETRES.get(sheet.unit(x) or ""):
        table = table.with_columns(pl.col("x", "y") * scale, pl.col("^area$") * scale**2)
    table = table.with_columns(pl.lit(None, pl.String).alias(k) for k in ("clip", "camera", "cage") if k not in table)
    parts = table.partition_by("clip", "camera", "cage", as_dict=True, include_key=False)
    labels = "names" if "animal" in table else "tracks"
    own = sheet.title if one_of_many else None
    return [
        Clip(rows, name or own, camera, cage, unit="cm" if scale else "px", labels=labels)  # type: ignore[arg-type]
        for (name, camera, cage), rows in parts.items()
    ]


def _timed(sheet: Sheet, table: pl.DataFrame, column: int | None, recording: Recording) -> pl.DataFrame:
    """Give the rows an `instant`, or a `time` in seconds from the clip's start."""
    table = table if "time" in table else table.rename({"date": "time"})
    sheet.refuse(table, pl.col("time").is_null(), "the time is empty", "Fill it in, or delete the row")
    if "date" not in table and cells.are_numbers(table["time"]):
        ms = sheet.numbers(table, "time") * clock.UNITS.get(sheet.unit(column) or "s", SECOND)
        sheet.refuse(table, ms.is_null() | (ms < 0), "the time is {time}", "Correct it, or delete the row")
        if (instant := stamps.epoch(sheet, table, ms)) is not None:
            return table.with_columns(instant=instant).drop("time")
        return table.with_columns(time=ms / SECOND)
    parsed = stamps.parse(sheet, table, [("date", "time")], recording.date_order)[0]
    if parsed["day"].null_count() == len(parsed):
        if (parsed["time"] < MINUTE).any():  # a stopwatch
            return table.with_columns(time=parsed["time"] / SECOND)
        day, time, _ = clock.parse(pl.Series([recording.start], dtype=pl.String)).row(0)
        if day is None or time:
            remedy = 'Add a date column, or give the date alone as the start: start = "2022-05-12"'
            raise InputError("the clock times have no date", remedy, sheet.origin, table["row"][0])
        parsed = parsed.with_columns(day=pl.lit(day, pl.Int64))
    with sheet.located(table):
        return table.with_columns(instant=clock.to_instants(parsed, recording.clock)).drop("time")
