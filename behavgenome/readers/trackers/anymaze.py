"""ANY-maze's test data report, which is a file for each test of one animal."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import limits
from behavgenome.core.intervals import expand_ranges
from behavgenome.core.tables import Clip
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import flags, table
from behavgenome.readers.trackers.record import Parsing, TrackerFormat

_X, _Y = (
    [f"{word}_{axis}" for word in ("centre_position", "center_position", "centre_posn", "center_posn")] for axis in "xy"
)
_ZONE = re.compile(r"In\s+(.+)", re.IGNORECASE)
# Its clock, the points of the body, and what it works out from them.
_HARMLESS = r"time|frame(_number)?|(centre|center|head|tail)_pos(itio)?n_[xy]|speed|distance_.+|turn_angle"
_LONGEST_REST = HOUR  # with no change in the position; a longer wait is more likely a wrong time
_HELD = (
    "Where ANY-maze wrote no row for a while and the animal was then in the same place, it is taken to have stayed "
    "there. Its last row is repeated for that time, and the repeats count among the rows read."
)


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _X, _Y, ["time"])


def _with_rests(clip: Clip) -> Clip:
    """The report lists changes, so an animal that keeps still has no rows. This repeats its last row at the usual rate.

    Otherwise rest would count as time not recorded. A wait after which the animal is elsewhere stays unrecorded.
    """
    rows = clip.rows
    clock, unit = ("instant", 1) if "instant" in rows else ("time", SECOND)
    if clock not in rows or "animal" in rows or len(rows) < 3:
        return clip
    waits = np.rint(np.diff(rows[clock].to_numpy()) * unit)
    if (waits < 0).any() or not waits.any():
        return clip
    step = np.quantile(waits[waits > 0], 0.25, method="lower")
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    moves = np.hypot(np.diff(x), np.diff(y))
    usual = moves[(waits <= 1.5 * step) & np.isfinite(moves)]
    stayed = moves <= (np.quantile(usual, 0.9) if len(usual) else 0)
    held = (stayed | np.isnan(x[:-1])) & (waits > 1.5 * step) & (waits <= _LONGEST_REST)
    if not held.any():
        return clip
    count = np.append(np.where(held, np.rint(waits / step), 1), 1).astype(np.int64)
    limits.check(int(count.sum()), limits.ROWS, "positions, with those of its rests", "Check the times")
    row, later = expand_ranges(np.zeros(len(rows), np.int64), count)
    times = pl.Series(clock, rows[clock].to_numpy()[row] + later * step / unit).cast(rows[clock].dtype)
    return replace(clip, rows=rows[row].with_columns(times), notes=[*clip.notes, _HELD])


def read(parsing: Parsing, path: Path) -> list[Clip]:
    mapping, clips = parsing.own_mapping("anymaze"), []
    found = sheets.require(path, is_header, "ANY-maze header (Time, Centre position X, Centre position Y)")
    for sheet in found:
        marks = flags.read(sheet, _HARMLESS)
        for clip in table.clips(sheet, parsing, mapping):
            table.pass_row_numbers(sheet)
            unread = sheet.unread(_HARMLESS, () if "animal" in clip.rows else ("animal",))
            whole = _with_rests(flags.added(clip, marks, _ZONE, "ANY-maze"))
            clips.append(replace(whole, name=sheet.title if len(found) > 1 else None, unread=unread))
    return clips


FORMAT = TrackerFormat(read, is_header=is_header, names_cages=True, takes_mapping=True)
