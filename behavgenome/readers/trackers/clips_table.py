"""A table of each clip's start, frames and length, which wins over names and nominal rates."""

from pathlib import Path

import polars as pl

from behavgenome.core import clock
from behavgenome.core.clock import DateOrder
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import key
from behavgenome.core.tables import ClipFacts, Unread
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.tabular import sheets, stamps
from behavgenome.readers.tabular.sheet import Sheet

_CLIP = ("clip", "file", "file_name", "filename", "video", "name")
_TEXT = {
    "clip": _CLIP,
    "date": ("date", "start_date"),
    "time": ("start", "start_time", "datetime", "time"),
    "camera": ("camera",),
    "status": ("status",),
}
_NUMBERS = {
    "frames": ("frames", "n_frames", "frame_count"),
    "seconds": ("seconds", "duration", "length"),
    "fps": ("fps",),
}
_STATUS = {"ok": False, "recorded": False, "failed": True}


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _CLIP, [*_TEXT["time"], "status", *(name for names in _NUMBERS.values() for name in names)])


def _find(path: Path) -> tuple[Sheet, dict[str, int | None], dict[str, int | None]]:
    """The table, and its columns of text and of numbers."""
    sheet = sheets.require(path, is_header, "header with clip, and start, frames or seconds")[0]
    text, numbers = ({name: sheet.column(*aliases) for name, aliases in part.items()} for part in (_TEXT, _NUMBERS))
    return sheet, text, numbers


def unread(path: Path) -> list[Unread]:
    """The columns that `read` leaves out."""
    sheet, text, numbers = _find(path)
    sheet.used.update(at for at in (text | numbers).values() if at is not None)
    return sheet.unread("timed_by")  # which `video prepare` writes


def read(path: Path, date_order: DateOrder | None, timezone: str) -> dict[str, ClipFacts]:
    """The facts of each clip, under the key of its name."""
    sheet, text, numbers = _find(path)
    table = sheet.read(text, numbers)
    sheet.refuse(table, pl.col("clip").is_null(), "the clip has no name", "Fill it in, or delete the row")
    if "status" in table:
        status = table["status"].str.to_lowercase().fill_null("ok")
        sheet.refuse(table, ~status.is_in(list(_STATUS)), "the status is {status}", "Write ok or failed")
        table = table.with_columns(failed=status.replace_strict(_STATUS, return_dtype=pl.Boolean))
    for name in _NUMBERS.keys() & table.columns:
        wrong = (table[name] <= 0) & ~table.get_column("failed", default=pl.Series([False]))
        sheet.refuse(table, wrong, f"{name} is {{{name}}}", "Correct it, or give the clip the status failed")
    if "frames" in table:
        sheet.refuse(table, table["frames"] % 1 != 0, "frames is {frames}", "Write it with no thousands mark")
    if "seconds" in table:
        table = table.with_columns(pl.col("seconds") * (clock.UNITS[sheet.unit(numbers["seconds"]) or "s"] / 1000))
    if "time" in table:
        parsed = stamps.parse(sheet, table, [("date", "time")], date_order)[0]
        with sheet.located(table):
            table = table.with_columns(start=clock.to_instants(parsed, timezone))
    facts: dict[str, ClipFacts] = {}
    for row in table.iter_rows(named=True):
        found = ClipFacts(**{name: row[name] for name in ClipFacts._fields if name in row})
        if facts.setdefault(key(clip_name(row["clip"].replace("\\", "/"))), found) != found:
            raise InputError(f"the clip {quote(row['clip'])} is listed twice", "Keep one row", sheet.origin, row["row"])
    return facts


def lookup(facts: dict[str, ClipFacts], name: str) -> ClipFacts:
    """A clip's row. One row may serve both halves of a video that was cut into `_left` and `_right`."""
    own = key(name.rpartition("/")[2])
    return facts.get(own) or facts.get(own.rpartition("_")[0]) or ClipFacts()
