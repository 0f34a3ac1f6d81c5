"""Checks that every text format with frame numbers shares."""

import numpy as np
import polars as pl

from behavgenome.readers.sheet import Sheet

_MOST = 10**10  # a year at 300 frames a second


def whole_frames(sheet: Sheet, table: pl.DataFrame) -> pl.DataFrame:
    """`table` with its `frame` column as integers."""
    frame = table["frame"].to_numpy()
    wrong = pl.Series(~((frame >= 0) & (frame <= _MOST) & (frame == np.floor(frame))))
    sheet.refuse(table, wrong, "the frame number is {frame}", "Correct it to a whole number, or delete the row")
    return pl.DataFrame(table.to_dict() | {"frame": frame.astype(np.int64)})
