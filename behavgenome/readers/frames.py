"""Checks that every text format with frame numbers shares."""

import numpy as np
import polars as pl

from behavgenome.readers.sheet import Sheet

_MOST = 10**10  # a year at 300 frames a second


def whole_frames(sheet: Sheet, table: pl.DataFrame) -> pl.DataFrame:
    """`table` with its `frame` column as integers."""
    frame = table["frame"].to_numpy()
    whole = frame.astype(np.int64) if (right := (frame >= 0) & (frame <= _MOST)).all() else np.floor(frame)
    remedy = "Correct it to a whole number, or delete the row"
    sheet.refuse(table, ~(right & (whole == frame)), "the frame number is {frame}", remedy)
    return table.clone().replace_column(table.get_column_index("frame"), pl.Series("frame", whole))
