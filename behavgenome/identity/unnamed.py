"""Which rows are of one body, where nobody asks which animal that is."""

import numpy as np
import polars as pl

from behavgenome.core.intervals import Ints


def _numbers(*columns: pl.Expr) -> pl.Expr:
    return pl.struct(*columns).rank("dense").cast(pl.Int64)


def tracks(rows: pl.DataFrame) -> Ints:
    """A number for each row's track. A row with no track is a track of its own, and so never has a speed.

    The tracker's number counts for more than its guess at the animal or the class, which may change along a track.
    """
    if rows.is_empty():
        return np.zeros(0, np.int64)
    moment = next(name for name in ("frame", "time", "instant") if name in rows)
    track, animal, kind = (
        pl.col(name) if name in rows else pl.repeat(None, pl.len(), dtype=pl.Int64).alias(name)
        for name in ("track", "animal", "class")
    )
    table = rows.select(moment, track, animal, kind, sighting=_numbers(pl.col(moment), pl.col("^[xyz]$")))
    track, animal, kind = map(pl.col, ("track", "animal", "class"))
    followed = track.is_not_null() | animal.is_not_null()
    twice = followed & (pl.col("sighting").min() != pl.col("sighting").max()).over("number", moment)

    table = table.with_columns(number=_numbers(track, pl.when(track.is_null()).then(animal)))
    if table.select(twice.any()).item():  # some trackers count the tracks of each animal or class from 1
        table = table.with_columns(number=_numbers(track, animal, kind))
        if moment == "frame":  # clock stamps may be too coarse to tell frames apart
            followed &= ~twice
    return (
        table.select(pl.when(followed).then("number").otherwise(pl.col("sighting") + pl.len())).to_series().to_numpy()
    )
