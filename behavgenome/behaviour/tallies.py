"""One clip's detections, summed by animal, bin and location.

Sums, unlike means, can be added to those of the next clip where a bin spans both. A day has hundreds of small
clips, so this works on bare arrays, whose calls cost far less than a table's.
"""

import numpy as np
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints, repeats
from behavgenome.core.timeline import Genome

Points = dict[str, NDArray]  # who, at (on the line), x, y, area, index (in the clip's rows), and perhaps frame
TALLY = np.dtype(
    [(name, "<i8") for name in ("start", "end", "first")]
    + [(name, "<f8") for name in ("x", "y", "area")]
    + [(name, "<i4") for name in ("who", "where", "rows", "areas")]
)


def take(points: Points, which: NDArray) -> Points:
    return {name: column[which] for name, column in points.items()}


def in_order(points: Points) -> tuple[Points, dict[str, int]]:
    """Points by animal and time, whatever their order in the file, less those that contradict each other."""
    moment = "frame" if "frame" in points else "at"
    points = take(points, np.lexsort((points[moment], points["who"])))
    if not repeats(points["who"], points[moment]).any():
        return points, {}
    points = take(points, np.lexsort([points[name] for name in ("area", "y", "x", moment, "who")]))
    again = repeats(*(points[name] for name in ("who", moment, "x", "y")))
    points, counts = take(points, ~again), {"repeated row": int(again.sum())}
    # Clock stamps may be too coarse to tell frames apart, so only frame numbers can show a clash.
    if moment == "frame":
        second = repeats(points["who"], points["frame"])
        clash = second | np.roll(second, -1)
        points, counts["one animal in two places"] = take(points, ~clash), int(clash.sum())
    return points, counts


def tally(points: Points, where: Ints, genome: Genome, bin_ms: int) -> NDArray:
    """Sum points that are `in_order`. `where` numbers their locations."""
    who, at, area = points["who"], points["at"], points["area"]
    start, end = genome.bins(at, bin_ms)
    cell = np.cumsum(~repeats(who, start)) * (where.max(initial=0) + 1) + where
    order = np.argsort(cell, kind="stable")
    opens = np.flatnonzero(~repeats(cell[order]))
    first, sized = order[opens], np.isfinite(area)
    tallies = np.empty(len(first), TALLY)
    for name, column in {"start": start, "end": end, "first": at, "who": who, "where": where}.items():
        tallies[name] = column[first]
    sums = {"x": points["x"], "y": points["y"], "area": np.where(sized, area, 0), "areas": sized.astype(np.int64)}
    for name, column in sums.items():
        tallies[name] = np.add.reduceat(column[order], opens)
    tallies["rows"] = np.diff(opens, append=len(at))
    return tallies
