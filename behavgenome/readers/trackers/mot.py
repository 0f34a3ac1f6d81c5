"""MOTChallenge text: frame, track, left, top, width, height, confidence.

The extended form goes on with class, individual and the individual's confidence.
"""

import re
from pathlib import Path

import polars as pl

from behavgenome.core.tables import Clip, Unread
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, whole_frames
from behavgenome.readers.trackers.record import Parsing, TrackerFormat, always

_COLUMNS = ("frame", "track", "left", "top", "width", "height", "confidence", "class", "animal", "sureness")
_HEADINGS = ["frame", "frame_id", "frame_number"], ["bb_left", "left", "x"], ["bb_width", "width", "w"]
_WHOLE = re.compile(r"-?\d+([.,]0*)?|-?\d([.,]\d+)?e\+\d+", re.IGNORECASE)


def is_first_row(row: list[str]) -> bool:
    """One bad cell is let through, so that the row is reported and not taken for a title."""
    numbers = sum(bool(re.fullmatch(r"[-+\d.,eE]+", cell)) for cell in row[:6])
    return 6 <= len(row) <= 12 and numbers >= 5 and any(_WHOLE.fullmatch(cell) for cell in row[:2])


def _has_own_headings(sheet: Sheet) -> bool:
    """Any table of numbers looks like MOT, so headings above the rows must be MOT's, if there are any."""
    headers = (row for row in sheet.above if sum(map(bool, row)) > 5)
    return all(sheets.has(row, *_HEADINGS) for row in headers)


def _counts(table: pl.DataFrame, name: str) -> bool:
    """Whether a column holds 0, 1, 2 and so on, and not the -1 or world position of plain MOT."""
    if name not in table.columns:
        return False
    return bool((table[name] == table[name].floor()).all() and (table[name] >= 0).any())


def read_rows(path: Path) -> tuple[pl.DataFrame, list[Unread]]:
    """Every row, with frames from 0 and the box's centre, and the columns past MOT's ten.

    The rows have an `animal` only where the file names individuals.
    """
    wanted = "MOT rows (frame, track, left, top, width, height)"
    sheet = sheets.require(path, is_first_row, wanted, headed=False)[0]
    sheet.require_whole()
    table = whole_frames(sheet, sheet.read(numbers=dict(zip(_COLUMNS, range(len(sheet.header)), strict=False))))
    classed = _counts(table, "class")
    extended = classed and _counts(table, "animal") and "sureness" in table.columns
    extended = extended and bool(table["sureness"].is_between(0, 1).any() and (table["sureness"] <= 1).all())
    labels = pl.col([name for name, held in (("track", True), ("class", classed), ("animal", extended)) if held])
    rows = table.select(
        "row",
        pl.col("frame") - (pl.col("frame").min() > 0).cast(pl.Int64),  # MOT counts from 1; some writers do not
        pl.when(labels >= 0).then(labels.cast(pl.Int64, strict=False)),
        pl.col("^(width|height|confidence)$"),
        x=pl.col("left") + pl.col("width") / 2,
        y=pl.col("top") + pl.col("height") / 2,
        area=pl.col("width") * pl.col("height"),
    )
    return rows, sheet.unread(could_be=() if extended else ("animal",))


def _is_flagged(rows: pl.DataFrame) -> bool:
    """Ground truth has a flag where a tracker has its confidence: 1 for a box that counts, 0 for one that does not."""
    if "confidence" not in rows:
        return False
    ones, zeros = (int((rows["confidence"] == flag).sum()) for flag in (1, 0))
    return 0 < zeros < ones + zeros == rows["confidence"].count()


def read(parsing: Parsing, path: Path) -> list[Clip]:
    rows, unread = read_rows(path)
    clip = Clip(rows, labels="identities" if "animal" in rows else "tracks", unread=unread)
    if _is_flagged(rows):
        clip = clip.without(pl.col("confidence") == 0, "flagged 0 in the ground truth")
    if "animal" in rows:
        clip = clip.without(pl.col("animal").is_null().all().over("class"), "a class with no individuals")
    return [clip]


FORMAT = TrackerFormat(
    read, is_header=is_first_row, is_sheet=_has_own_headings, is_one_clip=always, ends_by_clip_seconds=True
)
