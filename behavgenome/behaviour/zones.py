"""Which zone holds each position."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.names import key
from behavgenome.core.tables import OTHER

_OVERHANG = 1.1  # people draw a little past the frame's edge


class ZoneMap(NamedTuple):
    """One [[zones]] entry with its file read. Shapes are WKB in hexadecimal, by image and zone."""

    file: str | None
    cage: str | None
    camera: str | None
    start: int
    end: int
    images: dict[str, dict[str, str]]

    def serves(self, cage: str) -> bool:
        return key(self.cage or cage) == key(cage)

    def shapes(self, camera: str | None) -> dict[str, str]:
        if len(self.images) <= 1:
            return next(iter(self.images.values()), {})
        word = re.compile(f"(?<![a-z0-9]){re.escape(key(camera or '/'))}(?![a-z0-9])")
        if len(fitting := [image for image in self.images if word.search(key(image))]) == 1:
            return self.images[fitting[0]]
        problem = f"zones are drawn on several images: {listing(self.images, 6)}"
        raise InputError(problem, 'Choose one in its [[zones]] entry: image = "NAME"', self.file)


def _layers(maps: Sequence[ZoneMap], camera: str | None, frame: tuple[float, float] | None) -> list[tuple[str, Any]]:
    """The zones of the maps that hold together, smallest first, so that a hose wins over the floor behind it."""
    import shapely

    zones: dict[str, tuple[str, Any]] = {}
    for zone_map in maps:
        for name, wkb in zone_map.shapes(camera).items():
            shape = shapely.from_wkb(wkb)  # afresh, as threads cannot share a prepared shape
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
    return sorted(zones.values(), key=lambda zone: (zone[1].area, zone[0]))


def _holding(shapes: Sequence[Any], x: Any, y: Any) -> Ints:
    """The first shape that holds each point, its edge included, or -1."""
    import shapely

    found = np.full(len(x), -1)
    for index, shape in enumerate(shapes):
        left, top, right, bottom = shape.bounds
        near = np.flatnonzero((found < 0) & (x >= left) & (x <= right) & (y >= top) & (y <= bottom))
        if len(near):
            shapely.prepare(shape)
            found[near[shapely.intersects_xy(shape, x[near], y[near])]] = index
    return found


def _stated(column: pl.Series) -> tuple[list[str], Ints]:
    filled = column.fill_null(OTHER)
    typed = filled.unique().sort().to_list()
    spelling = {key(name): name for name in [*typed, OTHER]}
    names = list(dict.fromkeys([OTHER, *spelling.values()]))
    codes = np.array([names.index(spelling[key(name)]) for name in typed], np.int64)
    return names, codes[filled.cast(pl.Enum(typed)).to_physical().to_numpy()]


def locate(
    rows: pl.DataFrame, maps: Sequence[ZoneMap], camera: str | None, frame: tuple[float, float] | None
) -> tuple[list[str], Ints]:
    """The locations, and each row's place among them (-1 where no map and no column gives one)."""
    time, x, y = (rows[name].to_numpy() for name in ("at", "x", "y"))
    maps = [m for m in maps if m.camera is None or key(m.camera) == key(camera or "")]
    edges = np.unique([edge for m in maps for edge in (m.start, m.end)])
    period = np.searchsorted(edges, time, side="right") - 1
    names, codes, drawn = [OTHER], np.full(len(rows), -1), np.zeros(len(rows), bool)
    for index in range(max(period.min(initial=len(edges)), 0), period.max(initial=-1) + 1):
        current = [m for m in maps if m.start <= edges[index] < m.end]
        zones, within = _layers(current, camera, frame), period == index
        if current:
            codes[within] = 0
        if zones:
            names += [name for name, _ in zones if name not in names]
            places = np.array([*(names.index(name) for name, _ in zones), 0])
            codes[within] = places[_holding([shape for _, shape in zones], x[within], y[within])]
            drawn |= within
    if "location" in rows and not drawn.all():
        stated, which = _stated(rows["location"].filter(~drawn))
        names += [name for name in stated if name not in names]
        codes[~drawn] = np.array([names.index(name) for name in stated])[which]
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
