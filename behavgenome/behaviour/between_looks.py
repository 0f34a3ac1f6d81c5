"""Positions in the frames that our tracker did not look at.

Three looks to a bin fall unevenly in it, which would jolt its speed and could tip its location.
"""

import numpy as np
import polars as pl

from behavgenome.core.intervals import ranges
from behavgenome.core.tables import Clip


def fill(clip: Clip) -> None:
    """Add a row for each frame between two successive looks at one track, on the straight line between them."""
    footage = clip.footage
    if footage is None or len(footage.looked) == clip.frames or clip.rows.is_empty():
        return
    rows = clip.rows.sort("track", "frame").drop("outline")
    same = pl.col("track", *["animal"] * ("animal" in rows))
    elapsed = pl.col("time") if "time" in rows else pl.col("frame") / (clip.fps or 1)
    joined = pl.all_horizontal(same == same.shift(-1), elapsed.shift(-1) - elapsed < 1.5 * footage.step)
    frames = rows.select(pl.when(joined).then(pl.col("frame").shift(-1) - pl.col("frame")).otherwise(1))
    count = frames.to_series().to_numpy()
    row, offset = ranges(np.zeros(len(rows), np.int64), count)
    filled = {"frame": rows["frame"].to_numpy()[row] + offset}
    for name in {"time", "x", "y", "area"} & set(rows.columns):
        values = rows[name].to_numpy()
        filled[name] = values[row] + np.where(offset, (np.roll(values, -1) - values)[row] * offset / count[row], 0)
    clip.rows = rows[row].with_columns(**filled)
