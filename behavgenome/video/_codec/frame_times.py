"""The file beside each recorded clip that says when each frame was taken."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import clock
from behavgenome.core.intervals import Ints
from behavgenome.core.timeline import HOUR
from behavgenome.readers.files import read_bytes
from behavgenome.readers.tabular import sheets
from behavgenome.video._files import DamagedError

HEADER = "frame,time\n"
REMEDY = "Restore the file that record wrote, or remove it and give --seconds"
_CUT_OFF = re.compile(rb"\n[\d,:.T-]*\0*\Z")  # a row as `record` writes it, short of its Z
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def beside(video: Path) -> Path:
    return video.with_suffix(".times.csv")


def stamp(instant: int) -> str:
    """In UTC, which no clock change makes ambiguous."""
    return (_EPOCH + timedelta(milliseconds=instant)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read(path: Path) -> Ints:
    """Each frame's instant. A power cut may have left the last row unfinished, or the file with no row."""
    if path.stat().st_size <= len(HEADER) or b"\0\0" in read_bytes(path, 4096):  # blocks that never reached the disk
        raise DamagedError("holds no frame's time", REMEDY, path)
    sheet = sheets.require(path, lambda row: sheets.has(row, ["frame"], ["time"]), "header with frame and time")[0]
    if isinstance(sheet.body, bytes) and (cut := _CUT_OFF.search(sheet.body, sheet.body.rfind(b"\n"))):
        sheet.body = sheet.body[: cut.start() + 1]
    table = sheet.read({"time": sheet.column("time")}, {"frame": sheet.column("frame")})
    if table.is_empty():
        raise DamagedError("holds no frame's time", REMEDY, path)
    in_turn = table["frame"].eq_missing(pl.Series(np.arange(len(table))))
    sheet.refuse(table, ~in_turn, "the frame number is {frame}, which is out of turn", REMEDY)
    with sheet.located(table):
        utc = table["time"].str.ends_with("Z").fill_null(False)  # without its Z, a stamp is parsed far more quickly
        parsed = clock.parse(table["time"].str.strip_suffix("Z"))
        instants = clock.to_instants(parsed, "UTC")
    unzoned = (~utc & parsed["offset"].is_null()) | instants.is_null()
    sheet.refuse(table, unzoned, "the time is {time}, with no Z or offset from UTC", REMEDY)
    steps = instants.diff().fill_null(1)
    sheet.refuse(table, steps <= 0, "the time {time} is not after the last", REMEDY)
    sheet.refuse(table, steps > HOUR, "the time {time} is over an hour after the last", REMEDY)
    return instants.to_numpy()
