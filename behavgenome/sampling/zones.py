"""Which zone holds each position."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import pairwise, product
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.tables import OTHER, numbered
from behavgenome.sampling.corners import Places, tracked_shapes
from behavgenome.sampling.tallies import Points

_CELLS, _ON_AN_EDGE = 128, -2
_OVERHANG = 1.1  # people draw a little past the frame's edge


class ZoneMap(NamedTuple):
    """One [[zones]] entry with its file read. Shapes are WKB in hexadecimal, by image and zone."""

    file: str | None
    cage: str | None
    camera: str | None
    start: int
    end: int
    images: dict[str, dict[str, str]]
    corners: Mapping[str, list[str]] = {}  # of the zones that each clip's keypoints give

    def __hash__(self) -> int:
        return hash(self[:5])

    def serves(self, cage: str) -> bool:
        return key(self.cage or cage) == key(cage)

    def is_of(self, camera: str | None) -> bool:
        return self.camera is None or key(self.camera) == key(camera or "")

    def at(self, places: Places, camera: str | None) -> "ZoneMap":
        """The map of one clip, whose keypoints lie at these `places`."""
        if not (self.corners and self.is_of(camera)):
            return self
        return self._replace(images={"": self.shapes(camera) | tracked_shapes(self.corners, places)})

    def shapes(self, camera: str | None) -> dict[str, str]:
        if len(self.images) <= 1:
            return next(iter(self.images.values()), {})
        word = re.compile(f"(?<![a-z0-9]){re.escape(key(camera or '/'))}(?![a-z0-9])")
        if len(fitting := [image for image in self.images if word.search(key(image))]) == 1:
            return self.images[fitting[0]]
        problem = f"zones are drawn on several images: {listing(self.images, 6)}"
        raise InputError(problem, 'Choose one in its [[zones]] entry: image = "NAME"', self.file)


class _Layers:
    """Zones in order of precedence. A grid answers for the cells that no edge crosses, which is most points."""

    def __init__(self, names: list[str], shapes: list[Any]) -> None:
        import shapely

        self.names, self._shapes = names, shapes
        self._lock = Lock()  # threads cannot share a prepared shape
        shapely.prepare(shapes)
        corners = shapely.total_bounds(shapes).reshape(2, 2)
        self._low, self._size = corners[0], np.ptp(corners, axis=0).max() / _CELLS
        column, row = np.indices((_CELLS + 2, _CELLS + 2)).reshape(2, -1)
        x, y = (self._low + (np.c_[column, row] - 0.5) * self._size).T
        self._grid = self._exactly(x, y).reshape(_CELLS + 2, -1)
        # Any part of an edge is within a quarter of a cell of one of these points.
        edges = shapely.get_coordinates(shapely.segmentize(shapes, self._size / 2))
        for offset in product((-0.3, 0.3), repeat=2):
            self._grid[self._cell(*(edges + np.array(offset) * self._size).T)] = _ON_AN_EDGE

    def _cell(self, x: Any, y: Any) -> tuple[Ints, ...]:
        """The outermost cells reach to infinity."""
        axes = zip((x, y), self._low, strict=True)
        return tuple(np.clip((at - low) / self._size + 1, 0, _CELLS + 1).astype(np.int64) for at, low in axes)

    def _exactly(self, x: Any, y: Any) -> Ints:
        import shapely

        found = np.full(len(x), -1)
        with self._lock:
            for index, shape in enumerate(self._shapes):
                left, top, right, bottom = shape.bounds
                near = np.flatnonzero((found < 0) & (x >= left) & (x <= right) & (y >= top) & (y <= bottom))
                found[near[shapely.intersects_xy(shape, x[near], y[near])]] = index
        return found

    def holding(self, x: Any, y: Any) -> Ints:
        """The first zone that holds each point, its edge included, or -1."""
        found = self._grid[self._cell(x, y)]
        if len(unsure := np.flatnonzero(found == _ON_AN_EDGE)):
            found[unsure] = self._exactly(x[unsure], y[unsure])
        return found


@lru_cache(maxsize=64)
def _layers(maps: tuple[ZoneMap, ...], camera: str | None, frame: tuple[float, ...] | None) -> _Layers:
    """The zones of the maps that hold together, smallest first, so that a hose wins over the floor behind it."""
    import shapely

    zones: dict[str, tuple[str, Any]] = {}
    for zone_map in maps:
        for name, wkb in zone_map.shapes(camera).items():
            shape = shapely.from_wkb(wkb)
            if zones.setdefault(key(name), (name, shape))[1] is not shape:
                problem = f"the zone {quote(name)} is drawn twice for one camera and time"
                raise InputError(problem, "Give each [[zones]] entry its camera, from and until", zone_map.file)
            _, _, right, bottom = shape.bounds
            if frame and (right > frame[0] * _OVERHANG or bottom > frame[1] * _OVERHANG):
                raise InputError(
                    f"the zone {quote(name)} reaches x = {right:.0f}, y = {bottom:.0f}, "
                    f"but the frames are {frame[0]:.0f} by {frame[1]:.0f}",
                    "Draw the map on a frame of this camera alone, or set frame_size = [width, height]",
                    zone_map.file,
                )
    ordered = sorted(zones.values(), key=lambda zone: (zone[1].area, zone[0]))
    return _Layers([name for name, _ in ordered], [shape for _, shape in ordered])


def _stated(column: pl.Series) -> tuple[list[str], Ints]:
    found, which = numbered(column.cast(pl.String))
    typed = [name or OTHER for name in found]
    spelling = {key(name): name.strip() for name in [*typed, OTHER]} | {"": OTHER}
    names = list(dict.fromkeys([OTHER, *spelling.values()]))
    return names, np.array([names.index(spelling[key(name)]) for name in typed], np.int64)[which]


def locate(
    points: Points,
    stated: pl.Series | None,
    maps: Sequence[ZoneMap],
    camera: str | None,
    frame: tuple[float, float] | None,
) -> tuple[list[str], Ints]:
    """The locations, and each point's place among them. A map wins over the `stated` column; -1 has neither."""
    time, x, y = points["at"], points["x"], points["y"]
    maps = [m for m in maps if m.is_of(camera)]
    names, codes, drawn = [OTHER], np.full(len(x), -1), np.zeros(len(x), bool)
    first, last = (int(time.min()), int(time.max())) if maps and len(time) else (0, -1)
    edges = sorted({first, last + 1, *(edge for m in maps for edge in (m.start, m.end) if first < edge <= last)})
    for since, until in pairwise(edges):
        current = tuple(m for m in maps if m.start <= since < m.end)
        within = slice(None) if len(edges) == 2 else (time >= since) & (time < until)
        if any(m.images for m in current):
            zones = _layers(current, camera, tuple(frame) if frame else None)
            names += [name for name in zones.names if name not in names]
            codes[within] = np.array([*map(names.index, zones.names), 0])[zones.holding(x[within], y[within])]
            drawn[within] = True
        elif current:
            codes[within] = 0
    if stated is not None and not drawn.all():
        typed, which = _stated(stated.gather(points["index"][~drawn]))
        names += [name for name in typed if name not in names]
        codes[~drawn] = np.array([names.index(name) for name in typed])[which]
    return names, codes


def members(patterns: Sequence[str], zones: Sequence[str]) -> list[str]:
    """The zones that a group's or tag's names match. `*` stands for any text."""
    fits = re.compile("|".join(".*".join(map(re.escape, key(pattern).split("*"))) for pattern in patterns))
    return [zone for zone in zones if fits.fullmatch(key(zone))]


def grouped(samples: pl.DataFrame, zones: pl.DataFrame) -> pl.Series:
    """Each sample's location with its groups applied. The samples are on the line."""
    labels = samples["location"]
    start = samples["start"].to_numpy()
    for rules in zones.drop_nulls("group").partition_by("entry"):
        cage, camera, since, until = rules.select("cage", "camera", "since", "until").row(0)
        applies = pl.Series((start >= since) & (start < until))
        for column, value in (("cage", cage), ("camera", camera)):
            applies &= samples[column].eq_missing(value) if value else True
        group = samples["location"].replace_strict(rules["zone"], rules["group"], default=None, return_dtype=pl.String)
        labels = group.zip_with(applies & group.is_not_null(), labels)
    return labels
