"""Checks that every text format with frame numbers shares."""

import polars as pl

from behavgenome.readers.sheet import Sheet

_MOST = 10**10  # a year at 300 frames a second


def whole_frames(sheet: Sheet, table: pl.DataFrame) -> pl.DataFrame:
    """`table` with its `frame` column as integers."""
    frame = table["frame"]
    wrong = ((frame < 0) | (frame > _MOST) | (frame != frame.floor())).fill_null(True)
    sheet.refuse(table, wrong, "the frame number is {frame}", "Correct it to a whole number, or delete the row")
    return table.with_columns(frame.cast(pl.Int64))
