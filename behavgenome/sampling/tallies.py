"""One clip's detections, summed by animal, bin and location.

Sums, unlike means, can be added to those of the next clip where a bin spans both. A day has hundreds of small
clips, so this works on bare arrays, whose calls cost far less than a table's.
"""

import numpy as np
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints, repeats
from behavgenome.core.timeline import Genome

Points = dict[str, NDArray]  # who, at (on the line), x, y, index (in the clip's rows), and perhaps z, area and frame
TALLY = np.dtype(
    [(name, "<i8") for name in ("start", "end", "first")]
    + [(name, "<f8") for name in ("x", "y", "z", "area")]
    + [(name, "<i4") for name in ("who", "where", "rows", "areas")]
)


def take(points: Points, rows: Ints) -> Points:
    return {name: column.take(rows) for name, column in points.items()}


def in_order(points: Points, kept: NDArray[np.bool_]) -> tuple[Points, dict[str, int]]:
    """The kept points by animal and time, whatever their order in the file, less those that contradict each other."""
    moment, index = "frame" if "frame" in points else "at", np.flatnonzero(kept)
    index = index[np.argsort(points["who"].take(index), kind="stable")]
    points = take(points, index) | {"index": index}
    if not (repeats(points["who"])[1:] & (points[moment][1:] <= points[moment][:-1])).any():
        return points, {}
    points = take(points, np.lexsort((points[moment], points["who"])))
    if not repeats(points["who"], points[moment]).any():
        return points, {}
    points = take(
        points, np.lexsort([points[name] for name in ("area", "z", "y", "x", moment, "who") if name in points])
    )
    again = repeats(*(points[name] for name in ("who", moment, "x", "y", "z") if name in points))
    points, counts = take(points, np.flatnonzero(~again)), {"repeated row": int(again.sum())}
    # Clock stamps may be too coarse to tell frames apart, so only frame numbers can show a clash.
    if moment == "frame":
        second = repeats(points["who"], points["frame"])
        clash = second | np.roll(second, -1)
        points, counts["one animal in two places"] = take(points, np.flatnonzero(~clash)), int(clash.sum())
    return points, counts


def tally(points: Points, where: Ints, genome: Genome, bin_ms: int) -> NDArray:
    """Sum points that are `in_order`, over each stay in a bin and location. `where` numbers their locations."""
    who, at = points["who"], points["at"]
    first = np.flatnonzero(~repeats(who, genome.bin_starts(at, bin_ms), where))
    tallies = np.zeros(len(first), TALLY)
    tallies["start"], tallies["end"] = genome.bins(at[first], bin_ms)
    tallies["first"], tallies["who"], tallies["where"] = at[first], who[first], where[first]
    tallies["rows"] = np.append(first[1:], len(at)) - first
    tallies["z"] = np.nan
    sums = {axis: points[axis] for axis in "xyz" if axis in points}
    if "area" in points:
        sized = np.isfinite(points["area"])
        if sized.all():
            sums["area"], tallies["areas"] = points["area"], tallies["rows"]
        else:
            sums |= {"area": np.where(sized, points["area"], 0), "areas": sized.astype(np.int32)}
    for name, column in sums.items():
        tallies[name] = np.add.reduceat(column, first)
    return tallies
