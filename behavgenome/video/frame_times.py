"""The file beside each recorded clip that says when each frame was taken."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints
from behavgenome.readers import sheet as sheets

HEADER = "frame,time\n"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def beside(video: Path) -> Path:
    return video.with_suffix(".times.csv")


def stamp(instant: int) -> str:
    """In UTC, which no clock change makes ambiguous."""
    return (_EPOCH + timedelta(milliseconds=instant)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def read(path: Path) -> Ints:
    """Each frame's instant. A power cut may have left the last row unfinished."""
    sheet = sheets.require(path, lambda row: sheets.has(row, ["frame"], ["time"]), "header with frame and time")[0]
    if isinstance(sheet.body, bytes) and not sheet.body.rstrip().endswith(b"Z"):
        sheet.body = sheet.body[: sheet.body.rfind(b"\n") + 1]
    table = sheet.read({"time": sheet.column("time")}, {"frame": sheet.column("frame")})
    remedy = "Restore the file that record wrote, or remove it and give --seconds"
    if table.is_empty():
        raise InputError("holds no frame", remedy, path)
    sheet.refuse(
        table, table["frame"].ne_missing(pl.Series(np.arange(len(table)))), "frame {frame} is out of turn", remedy
    )
    sheet.refuse(table, ~pl.col("time").str.ends_with("Z").fill_null(False), "the time is {time}, not UTC", remedy)
    with sheet.located(table):
        instants = clock.to_instants(clock.parse(table["time"].str.strip_suffix("Z")), "UTC")
    sheet.refuse(table, (instants.diff() <= 0).fill_null(False), "the time {time} is not after the last", remedy)
    return instants.to_numpy()
