"""TriKinetics' activity monitors (DAM), whose files have no header and a row for each reading of 32 tubes.

A reading holds the counts since the one before, so its time is the end of its epoch.
"""

import re

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.tables import Coded, Unread
from behavgenome.core.timeline import SECOND
from behavgenome.readers.clip_names import STAMP
from behavgenome.readers.coded import epochs
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, file_by_file
from behavgenome.readers.tabular import sheets, stamps
from behavgenome.readers.tabular.sheet import Sheet

_FIRST_CHANNEL, _CHANNELS = 10, 32
_VALID = 1  # the status of a reading that succeeded
# A monitor with several beams writes a row for each kind of data. The others are positions and dwell times.
_LABELS = {"0": epochs.ACTIVITY, "ct": epochs.ACTIVITY, "mt": "moves"}


def _is_reading(row: list[str]) -> bool:
    width = _FIRST_CHANNEL + _CHANNELS
    if len(row) < width or any(row[width:]):
        return False
    return row[0].isdecimal() and bool(re.match(r"\d\d?:\d\d", row[2])) and row[3].isdecimal()


def _timed(sheet: Sheet, table: pl.DataFrame, request: Request) -> pl.DataFrame:
    """Each reading's epoch. After a pause in the readings, it has the usual length."""
    (parsed,) = stamps.parse(sheet, table, [("date", "time")], request.settings.date_order)
    table = table.with_columns(face=parsed["day"] + parsed["time"])
    sheet.refuse(table, table["face"].is_null(), "the reading has no date or no time", "Fill it in")
    # When the clocks go back, an hour's times come twice, and the order of the rows shows which is which.
    again = (pl.col("face") <= pl.col("face").cum_max().shift()).over("label")
    which = pl.when(again).then(pl.lit("latest")).otherwise(pl.lit("earliest"))
    end = (
        pl.col("face")
        .cast(pl.Datetime("ms"))
        .dt.replace_time_zone(request.timezone, ambiguous=which, non_existent="null")
    )
    table = table.with_columns(end=end.dt.epoch("ms"))
    remedy = 'If the computer ignores summer time, give this source a timezone with none, such as "Etc/GMT-1"'
    sheet.refuse(table, table["end"].is_null(), "the clocks skip {time} on {date}", remedy)
    table = table.sort("label", "end", pl.col("status") != _VALID, maintain_order=True)
    table = table.unique(["label", "end"], keep="first", maintain_order=True)
    table = table.with_columns(step=pl.col("end").diff().over("label"))
    if not (stated := (request.settings.duration or 0) * SECOND) and not table["step"].count():
        raise InputError("the file has one reading, which does not show its length", "Use a longer file", sheet.origin)
    # One file can hold experiments with different epochs, so the usual step is that of the readings around.
    nearby = pl.col("step").rolling_median(11, min_samples=1, center=True).over("label")
    usual = pl.lit(stated) if stated else nearby.fill_null(pl.col("step").median())
    length = pl.when(pl.col("step") <= 1.5 * usual).then("step").otherwise(usual)
    return table.with_columns(start=pl.col("end") - length.cast(pl.Int64))


def _read(file: NamedFile, request: Request) -> Coded:
    sheet = sheets.require(file.path, _is_reading, "reading of 32 channels", headed=False)[0]
    sheet.require_whole()
    monitor = STAMP.sub("", file.name).strip("-_ ").replace("/", "_") or "channel"
    channels = {f"{monitor}_{n + 1:02}": _FIRST_CHANNEL + n for n in range(_CHANNELS)}
    every = sheet.read({"date": 1, "time": 2, "type": 7}, {"status": 3, **channels})
    label = pl.col("type").str.to_lowercase().replace_strict(_LABELS, default=None, return_dtype=pl.String)
    counted = every.with_columns(label=label).drop_nulls("label")
    if counted.is_empty():
        raise InputError("no reading holds counts or moves", "Record with the data type CT or MT", sheet.origin)
    table = _timed(sheet, counted, request)
    long = table.unpivot(list(channels), index=["row", "label", "start", "end", "status"], variable_name="animal")
    coded = epochs.counts(long.with_columns(value=pl.when(pl.col("status") == _VALID).then("value")), sheet.origin)
    coded.set_aside["position or dwell time"] = (len(every) - len(counted)) * _CHANNELS
    coded.set_aside["repeated reading"] = (len(counted) - len(table)) * _CHANNELS
    coded.unread = [Unread(sheet.origin, sheet.first_row, "light sensor")]
    return coded


FORMAT = CodedFormat("dam", file_by_file(_read), is_header=_is_reading)
