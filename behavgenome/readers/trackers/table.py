"""A plain table of time or frame, animal, x and y."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError, quote
from behavgenome.core.tables import Clip
from behavgenome.core.timeline import DAY, MINUTE, SECOND
from behavgenome.readers.tabular import sheets, stamps
from behavgenome.readers.tabular.mapping import Mapping
from behavgenome.readers.tabular.sheet import Sheet, whole_frames
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

_X, _Y, _Z = ((axis, f"{axis}_position", f"position_{axis}", f"pos_{axis}", f"centroid_{axis}") for axis in "xyz")
TIME = ("datetime", "date_time", "timestamp", "time", "seconds", "t")
FRAME = ("frame", "frame_number", "frame_idx", "frame_index", "frame_id")
ANIMAL = ("animal", "animal_id", "animal_name", "individual", "subject", "name")
_MEASURES = {"z": _Z, "area": ("area",), "confidence": ("confidence", "conf"), "likelihood": ("likelihood",)}
_COLUMNS = {
    **{"time": TIME, "frame": FRAME, "x": _X, "y": _Y, **_MEASURES},
    "date": ("date",),
    "animal": ANIMAL,
    "track": ("track", "track_id", "id"),
    "location": ("location", "zone"),
    "cage": ("cage",),
    "camera": ("camera",),
    "clip": ("clip", "video"),
}
CENTIMETRES = {"mm": 0.1, "cm": 1, "m": 100}
# A second way to tell the time, a box's size, and what follows from the positions.
HARMLESS = "|".join([*TIME, *FRAME, "index|row|unnamed_0|width|height|w|h|speed|velocity|v[xyz]|distance|heading"])
_DEGREES = re.compile(r"(^|_)(lat|latitude|lon|long|lng|longitude|deg|degrees)(_|$)")


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _X, _Y, (*TIME, *FRAME, "date"))


def read(parsing: Parsing, path: Path) -> list[Clip]:
    mapping = parsing.own_mapping()
    found = mapping.sheets(path) if mapping else sheets.require(path, is_header, "header with time or frame, x and y")
    each = ((sheet.title, clip) for sheet in found for clip in _accounted(sheet, parsing, mapping))
    return [replace(clip, name=clip.name or title) if len(found) > 1 else clip for title, clip in each]


def pass_row_numbers(sheet: Sheet) -> None:
    """R and pandas write them under an empty heading, and they need no place in the account."""
    if not sheet.header[0] and all(map(str.isdecimal, sheet.first_cells(0))):
        sheet.used.add(0)


def _accounted(sheet: Sheet, parsing: Parsing, mapping: Mapping | None) -> list[Clip]:
    """The clips, the first of which lists the columns that were not read."""
    found = clips(sheet, parsing, mapping)
    if mapping:
        sheet.used.update(at for at, title in enumerate(sheet.header) if title in mapping.columns.get("dummy", []))
    pass_row_numbers(sheet)
    for clip in found[:1]:
        clip.notes = list(_doubts(clip))
        lacking = {"animal": "animal" not in clip.rows and "track" not in clip.rows, "cage": clip.cage is None}
        clip.unread = sheet.unread(HARMLESS, tuple(role for role, lacks in lacking.items() if lacks))
    return found


def _doubts(clip: Clip) -> Iterator[str]:
    spread = clip.rows.select(pl.max_horizontal(pl.col("x", "y").max() - pl.col("x", "y").min())).item()
    if clip.unit == "px" and len(clip.rows) >= 20 and 0 < (spread or 0) <= 1:
        yield (
            "All of a table's positions lie within one pixel. If they are metres, head the columns x (m) and y (m). "
            "If they are degrees, or shares of the picture, its speeds are wrong until they are converted."
        )


def _columns(sheet: Sheet, mapping: Mapping | None) -> dict[str, int | None]:
    if mapping is None:
        return {name: sheet.column(*aliases) for name, aliases in _COLUMNS.items()}
    found = {role: at[0] for role, at in mapping.positions(sheet.header).items()}
    if not {"x", "y"} <= found.keys():
        raise InputError("the mapping gives no x and y among the columns", "Map a column to each", sheet.origin)
    # A mapping has no terms for these, so their headings speak, unless it puts them to another use.
    mapped = {at for places in mapping.positions(sheet.header).values() for at in places}
    headed = {name: sheet.column(*titles) for name, titles in _MEASURES.items()}
    found |= {name: at for name, at in headed.items() if at is not None and at not in mapped}
    return {name: found.get({"time": "start", "date": "start_date"}.get(name, name)) for name in _COLUMNS}


def _refuse_degrees(sheet: Sheet, table: pl.DataFrame, columns: dict[str, int | None]) -> None:
    """A degree of longitude has no fixed length, so distances in them would be wrong in any unit."""
    for axis in "xy":
        title = sheet.header[columns[axis] or 0]
        if (
            _DEGREES.search(re.sub(r"[\W_]+", "_", title.lower().replace("°", " deg")))
            and (table[axis].abs() <= 360).all()
        ):
            raise InputError(
                f"the column {quote(title)} holds degrees, which give no distances or speeds",
                "Project the positions to metres, as UTM does, and head those columns x (m) and y (m)",
                sheet.origin,
                sheet.first_row - 1,
            )


def _in_one_unit(sheet: Sheet, table: pl.DataFrame, columns: dict[str, int | None]) -> tuple[pl.DataFrame, str]:
    """Centimetres where x has a unit of length. An axis with no unit has that of x."""
    scale = CENTIMETRES.get(sheet.unit(columns["x"]) or "")
    own = {axis: CENTIMETRES.get(sheet.unit(columns[axis]) or "", scale) for axis in "xyz" if axis in table}
    if "z" in table and (table["z"].count() == 0 or (own["z"] and not scale)):
        sheet.used.discard(columns["z"] or 0)  # a height in centimetres cannot be set against pixels
        table = table.drop("z")
    if not scale:
        return table, "px"
    scaled = (pl.col(axis) * factor for axis, factor in own.items() if axis in table)
    return table.with_columns(*scaled, pl.col("^area$") * scale**2), "cm"


def timed_rows(
    sheet: Sheet, parsing: Parsing, texts: dict[str, int | None], numbers: dict[str, int | None]
) -> pl.DataFrame:
    """These columns, with a `frame`, `time` or `instant`. `texts` has the places of time, frame and date too."""
    sheet.require_whole()
    texts, numbers = dict(texts), dict(numbers)
    frame, time = texts.pop("frame"), texts["time"]
    if time is None or parsing.times == "frames":
        numbers["frame"], texts["time"] = time if frame is None else frame, None
    elif texts["date"] is None and stamps.are_counts(sheet.first_cells(time), parsing.times):
        numbers["time"] = texts.pop("time")  # quicker parsed as they are read
    if (table := sheet.read(texts, numbers)).is_empty():
        return table
    return whole_frames(sheet, table) if "frame" in table else _timed(sheet, table, time, parsing)


def clips(sheet: Sheet, parsing: Parsing, mapping: Mapping | None) -> list[Clip]:
    columns = _columns(sheet, mapping)
    numbers = {name: columns.pop(name) for name in ("x", "y", *_MEASURES)}
    if (table := timed_rows(sheet, parsing, columns, numbers)).is_empty():
        return []
    _refuse_degrees(sheet, table, numbers)
    if "location" in table:
        table = table.with_columns(pl.col("location").replace("-", None))
    table, unit = _in_one_unit(sheet, table, numbers)
    keys = [name for name in ("clip", "camera", "cage") if name in table]
    parts = table.partition_by(keys, as_dict=True, include_key=False) if keys else {(): table}
    labels: Literal["names", "tracks"] = "names" if "animal" in table else "tracks"
    found = ((dict(zip(keys, values, strict=True)), rows) for values, rows in parts.items() if len(rows))
    return [
        Clip(rows, own.get("clip"), own.get("camera"), own.get("cage"), unit=unit, labels=labels) for own, rows in found
    ]


def _stopwatch(text: pl.Series) -> pl.Series | None:
    """The seconds of times like 0:00:01.120 from the first minute on. Unlike a clock's, they may pass 24 hours."""
    if not re.match(r"0?0:00:", text[0]):
        return None
    parts = text.str.extract_groups(r"^(\d{1,4}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$").struct.unnest()
    hours, minutes, seconds = (part.str.replace(",", ".", literal=True).cast(pl.Float64) for part in parts)
    return None if hours.has_nulls() else (hours * 60 + minutes) * 60 + seconds


def _past_midnight(time: pl.Series) -> pl.Series:
    """Which times of day are the next day's, in a table that starts after noon and runs on through midnight."""
    crosses = (time.diff() < MINUTE - DAY).any() and time[0] >= DAY // 2
    return (time < time[0] - MINUTE) & crosses


def _timed(sheet: Sheet, table: pl.DataFrame, column: int | None, parsing: Parsing) -> pl.DataFrame:
    """Give the rows an `instant`, or a `time` in seconds from the clip's start."""
    table = table if "time" in table else table.rename({"date": "time"})
    sheet.refuse(table, table["time"].is_null(), "the time is empty", "Fill it in, or delete the row")
    if "date" not in table and (table["time"].dtype.is_numeric() or stamps.are_counts(table["time"], parsing.times)):
        values = sheet.numbers(table, "time")
        sheet.refuse(table, values.is_null(), "the time is {time}", "Correct it, or delete the row")
        scale = stamps.scale(sheet, column, values, parsing.times, parsing.fps, seconds=True)
        ms = stamps.milliseconds(sheet, table, "time", values, scale)
        found = ms.rename("instant") if scale.epoch else pl.Series("time", ms.to_numpy() / SECOND)
        return table.replace_column(table.get_column_index("time"), found)
    if "date" not in table and (seconds := _stopwatch(table["time"])) is not None:
        return table.with_columns(time=seconds)
    parsed = stamps.parse(sheet, table, [("date", "time")], parsing.date_order)[0]
    if parsed["day"].null_count() == len(parsed):
        past_midnight = _past_midnight(parsed["time"])
        if (parsed["time"] < MINUTE).any() and not past_midnight.any():  # a stopwatch
            return table.with_columns(time=parsed["time"] / SECOND)
        day, time, _ = clock.parse(pl.Series([parsing.start], dtype=pl.String)).row(0)
        if day is None or time:
            remedy = 'Add a date column, or give the date alone as the start: start = "2022-05-12"'
            raise InputError("the clock times have no date", remedy, sheet.origin, table["row"][0])
        parsed = parsed.with_columns(day=day + past_midnight.cast(pl.Int64) * DAY)
    with sheet.located(table):
        return table.with_columns(instant=clock.to_instants(parsed, parsing.clock)).drop("time")


FORMAT = TrackerFormat(read, is_header=is_header, names_cages=True, takes_mapping=True)
