"""Zones whose corners are keypoints, so that each video has its own wherever the arena stood."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import numpy as np

from behavgenome.core import markers
from behavgenome.core.errors import InputError, SettingError, listing, quote
from behavgenome.core.names import key
from behavgenome.core.tables import Poses

Places = dict[str, tuple[float, float] | None]  # by the key of each keypoint; None if it is no corner, or never found


def _median(poses: Poses, at: int, least: float) -> tuple[float, float] | None:
    x, y, score = poses.x[:, at], poses.y[:, at], poses.score[:, at]
    sure = np.isfinite(x) & np.isfinite(y) & ~markers.marked([x, y]) & ~((score >= 0) & (score < least))
    return (float(np.median(x[sure])), float(np.median(y[sure]))) if sure.any() else None


class Finder:
    """Takes the corners out of a video's poses as they go by, since no corner is part of an animal."""

    def __init__(self, corners: Collection[str], least_confidence: float) -> None:
        self._corners, self._least = set(map(key, corners)), least_confidence
        self.places: Places = {}

    def look_at(self, individuals: Iterable[Poses]) -> None:
        for poses in individuals:
            for at, name in enumerate(map(key, poses.keypoints)):
                place = _median(poses, at, self._least) if name in self._corners else None
                self.places[name] = self.places.get(name) or place

    def without_corners(self, individuals: Iterable[Poses]) -> Iterator[Poses]:
        for poses in individuals:
            self.look_at([poses])
            kept = [at for at, name in enumerate(poses.keypoints) if key(name) not in self._corners]
            if kept:
                x, y, *z = (axis[:, kept] for axis in poses.axes)
                yield Poses(
                    poses.track, [poses.keypoints[at] for at in kept], poses.frame, x, y, poses.score[:, kept], *z
                )


def _corner(name: str, zone: str, places: Places) -> tuple[float, float]:
    if key(name) not in places:
        raise SettingError(
            f"the file has no keypoint {quote(name)}, which is a corner of the zone {quote(zone)}",
            f"Correct corners under [[zones]], or list its sessions. The keypoints are {listing(places, 40)}",
        )
    if (place := places[key(name)]) is None:
        problem = f"the tracker never found {quote(name)}, which is a corner of the zone {quote(zone)}"
        raise InputError(problem, "Track it again, lower min_confidence, or draw a zone map for this video")
    return place


def tracked_shapes(zones: Mapping[str, Sequence[str]], places: Places) -> dict[str, str]:
    """Each zone's polygon, as WKB in hexadecimal. Four corners may come in any order."""
    import shapely

    found = {}
    for zone, names in zones.items():
        shape = shapely.Polygon([_corner(name, zone, places) for name in names])
        shape = shape.convex_hull if len(names) == 4 and not shape.is_valid else shape
        if not (shape.is_valid and shape.area):
            problem = f"the corners of the zone {quote(zone)} do not go round an area"
            raise SettingError(problem, "Under [[zones]], list them in order around its edge")
        found[zone] = shape.wkb_hex
    return found
