"""What made-up animals truly do all day, and the `cbc` files that a faulty tracker would write about it.

Times are milliseconds from the start of the day's recording.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from behavgenome.core.intervals import Ints, containing
from behavgenome.core.tables import Floats
from behavgenome.core.timeline import HOUR, SECOND
from behavgenome.simulation.cage import CAMERAS, MARGIN, ZONES

REFUGE = "top_balcony"  # where animals go during cleaning
_STAY = 40 * SECOND  # in one zone, on average
_CLIMB = 1500  # out of view between two zones
_STRIDE = 2 * SECOND  # between chances to move within a zone
_MISSED_FRAMES, _MISSED_SECONDS, _UNSURE_TRACKS = 0.03, 0.03, 0.04  # the tracker's faults, as shares
_PARTS = {1: 1.0, 2: 0.75, 3: 0.6}  # how often the body, the head and the headpiece are found


class Character(NamedTuple):
    liking: Floats  # for each zone; it sums to 1
    boldness: float  # the share of time in view
    activity: float  # the share of strides in which it moves


class Day(NamedTuple):
    """Stays in view, and the path through them."""

    start: Ints
    end: Ints
    zone: Ints
    knots: Ints  # the times of the path's corners
    x: Floats
    y: Floats


def character(rng: Generator) -> Character:
    liking = rng.dirichlet(np.full(len(ZONES), 3.0))
    liking[list(ZONES).index(REFUGE)] = rng.uniform(0.2, 0.3)
    return Character(liking / liking.sum(), rng.uniform(0.26, 0.36), rng.uniform(0.15, 0.4))


def rhythm(hour: Floats) -> Floats:
    """Peaks in the morning and the late afternoon, and little at night."""
    return 0.35 + 1.1 * np.exp(-(((hour - 9.5) / 2.5) ** 2)) + 0.9 * np.exp(-(((hour - 16) / 2) ** 2))


def _zones(liking: Floats, raised: NDArray[np.bool_], effect: float, rng: Generator) -> Ints:
    """A zone for each stay. Where `raised`, the refuge's share is 1 + `effect` times its usual one."""
    refuge = list(ZONES).index(REFUGE)
    elsewhere = np.where(np.arange(len(liking)) == refuge, 0, liking)
    there = rng.random(len(raised)) < liking[refuge] * np.where(raised, 1 + effect, 1)
    return np.where(there, refuge, rng.choice(len(liking), len(raised), p=elsewhere / elsewhere.sum()))


def live(who: Character, first_hour: float, length: int, cleaning: Sequence[int], effect: float, rng: Generator) -> Day:
    """One day. `cleaning` is empty, or its start and end."""
    changes = rng.integers(0, length, rng.poisson(length / _STAY))
    edges = np.unique(np.concatenate([[0, length], changes, cleaning]).astype(np.int64))
    start, end = edges[:-1] + _CLIMB, edges[1:]
    in_view = (rng.random(len(start)) < who.boldness * rhythm(first_hour + start / HOUR)) & (end > start)
    start, end = start[in_view], end[in_view]
    liking = who.liking * rng.lognormal(0, 0.15, len(ZONES))  # no two days are alike
    raised = (start >= cleaning[0]) & (start < cleaning[1]) if cleaning else np.zeros(len(start), bool)
    zone = _zones(liking / liking.sum(), raised, effect, rng)

    knots = np.unique(np.concatenate([np.arange(0, length, _STRIDE), start, end - 1]))
    stay = containing(knots, (start, end))
    knots, stay = knots[stay >= 0], stay[stay >= 0]
    moves = rng.random(len(knots)) < who.activity * rhythm(first_hour + knots / HOUR)
    spot = np.maximum.accumulate(np.where(moves | (np.diff(stay, prepend=-1) > 0), np.arange(len(knots)), 0))
    boxes = np.array(list(ZONES.values()))[zone[stay]].reshape(-1, 4)
    x, y = rng.uniform(boxes[:, :2] + MARGIN, boxes[:, 2:] - MARGIN)[spot].T
    return Day(start, end, zone, knots, x, y)


def _tracker_rows(day: Day, number: int, times: Ints, shift: int, rng: Generator) -> Iterator[pl.DataFrame]:
    """The tracker's rows for each part of animal `number`, as a camera that is `shift` pixels aside sees it."""
    stay = containing(times, (day.start, day.end))
    second = (times - times[0]) // 1000
    hidden = (rng.random(len(times)) < _MISSED_FRAMES) | (rng.random(second[-1] + 1) < _MISSED_SECONDS)[second]
    frame = np.flatnonzero((stay >= 0) & ~hidden)
    if not len(frame):
        return
    stay = stay[frame]
    unsure = rng.random(len(day.start)) < _UNSURE_TRACKS
    identity = np.where(unsure, rng.choice([0, 3], len(unsure), p=[0.9, 0.1]), number)[stay]
    for part, share in list(_PARTS.items())[: number + 1]:  # only animal 2 has a headpiece
        x, y = (np.interp(times[frame], day.knots, path) + rng.normal(0, 1.5, len(frame)) for path in (day.x, day.y))
        yield pl.DataFrame(
            {
                "frame_number": frame,
                "track_id": (stay - stay[0]) * 6 + number * 3 + part,
                "animal_id": identity.astype(float),
                "seg_class": float(part),
                "track_conf": rng.uniform(0.5, 0.98, len(frame)).round(6),
                "poly_area": (rng.normal(9000, 600, len(frame)) / part**3).round(1),
                "location": pl.Series(list(ZONES)).gather(day.zone[stay]),
                "x": (x + shift).round().astype(int),
                "y": (y - 12 * (part - 1)).round().astype(int),
            }
        ).filter(rng.random(len(frame)) < share)


def write_clip(path: Path, camera: str, times: Ints, animals: Sequence[Day], rng: Generator) -> None:
    """`times` are those of the clip's frames."""
    parts = [rows for n, day in enumerate(animals, 1) for rows in _tracker_rows(day, n, times, CAMERAS[camera], rng)]
    if not parts:
        path.write_text(",file_name\n")
        return
    table = pl.concat(parts).sort("frame_number", "track_id").with_row_index("index")
    table = table.with_columns(file_name=pl.lit(path.stem.removeprefix("prediction_")))
    with path.open("wb") as file:
        file.write(",".join(["", *table.columns[1:]]).encode() + b"\n")
        table.write_csv(file, include_header=False)
