"""One clip's detections, summed by animal, bin and location.

Sums, unlike means, can be added to those of the next clip where a bin spans both.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints
from behavgenome.core.timeline import Genome

TALLIES = {
    **dict.fromkeys(["animal", "location"], pl.String),
    **dict.fromkeys(["start", "end", "first", "rows", "areas"], pl.Int64),
    **dict.fromkeys(["x", "y", "area"], pl.Float64),
}


def _repeats(*columns: NDArray) -> NDArray[np.bool_]:
    """Which rows equal the one above."""
    same = np.zeros(len(columns[0]), bool)
    same[1:] = np.logical_and.reduce([column[1:] == column[:-1] for column in columns])
    return same


def in_order(rows: pl.DataFrame) -> tuple[pl.DataFrame, dict[str, int]]:
    """Rows by animal and time, whatever their order in the file, less those that contradict each other."""
    moment = "frame" if "frame" in rows else "at"
    who, when = rows["who"].to_numpy(), rows[moment].to_numpy()
    order = np.lexsort((when, who))
    if not _repeats(who[order], when[order]).any():
        return rows[order], {}
    rows = rows.sort("who", moment, *(name for name in ("x", "y", "area", "location") if name in rows))
    rows = rows.filter(~_repeats(*(rows[name].to_numpy() for name in ("who", moment, "x", "y"))))
    counts = {"repeated row": len(who) - len(rows)}
    # Clock stamps may be too coarse to tell frames apart, so only frame numbers can show a clash.
    if moment == "frame":
        second = _repeats(rows["who"].to_numpy(), rows["frame"].to_numpy())
        clash = second | np.roll(second, -1)
        rows, counts["one animal in two places"] = rows.filter(~clash), int(clash.sum())
    return rows, counts


def tally(
    rows: pl.DataFrame,
    animals: Sequence[str],
    locations: Sequence[str],
    where: Ints,
    genome: Genome,
    bin_ms: int,
) -> pl.DataFrame:
    """Sum rows that are `in_order`. `at` is their place on the genome's line."""
    who, at = rows["who"].to_numpy(), rows["at"].to_numpy()
    start, end = genome.bins(at, bin_ms)
    cell = np.cumsum(~_repeats(who, start)) * len(locations) + where
    _, first, group = np.unique(cell, return_index=True, return_inverse=True)
    area = rows["area"].to_numpy() if "area" in rows else np.full(len(rows), np.nan)
    sized = np.isfinite(area)
    columns = {
        "animal": pl.Series(animals, dtype=pl.String).gather(who[first]),
        "location": pl.Series(locations, dtype=pl.String).gather(where[first]),
        "start": start[first],
        "end": end[first],
        "first": at[first],
        "rows": np.bincount(group),
        "areas": np.bincount(group[sized], minlength=len(first)),
        **{axis: np.bincount(group, rows[axis].to_numpy()) for axis in "xy"},
        "area": np.bincount(group, np.where(sized, area, 0)),
    }
    return pl.DataFrame(columns, schema=TALLIES)
