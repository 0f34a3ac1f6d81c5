"""What a detector and tracker with known faults would store about a made-up clip, with the truth beside it."""

from dataclasses import dataclass
from itertools import combinations, count
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from behavgenome.core.footage import BODY, HEAD, HEADPIECE, DetectorClass
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Floats, stack
from behavgenome.identity.evidence import PUBLISHED as PART_RATES
from behavgenome.readers.trackers.native import TRACKED
from behavgenome.simulation import scene
from behavgenome.simulation.scene import FRAME, Course, in_runs

# Mask precision and recall in Andres (2024).
PUBLISHED = [
    DetectorClass(BODY, BODY, 0.905, 0.878),
    *(DetectorClass(part, part, *rates) for part, rates in PART_RATES.items()),
]
_SIZES = {BODY: (2 * scene.BODY[0], 2 * scene.BODY[1]), HEAD: (70, 70), HEADPIECE: (50, 30)}
_RAISED = {BODY: 0, HEAD: 40, HEADPIECE: 65}


@dataclass(frozen=True)
class Faults:
    run: float = 1.0  # seconds that a spell of right or wrong answers lasts, on average
    track: float = 20.0  # seconds until a track breaks, on average
    swap: float = 0.3  # of the times that two bodies touch
    own_class: float = 0.8  # with a class for each animal, how often it is the right one


def _tracks(times: Floats, courses: list[Course], seen: list[Any], faults: Faults, rng: Generator) -> list[Ints]:
    """Each animal's track numbers: new after a second unseen and at random, and exchanged at some meetings."""
    tracks = []
    for number, visible in enumerate(seen):
        lost = np.zeros(len(times), bool)
        lost[visible] = np.diff(times[visible], prepend=0) > 1
        broken = rng.random(len(times)) < times[1] / faults.track
        tracks.append(np.cumsum(lost | broken) * len(seen) + number)
    swaps = []
    for a, b in combinations(range(len(seen)), 2):
        apart = np.hypot(courses[a].x - courses[b].x, courses[a].y - courses[b].y)
        edges = np.flatnonzero(np.diff(apart < 1.5 * scene.BODY[0], prepend=False, append=False))
        swaps += [(rng.integers(*meeting), a, b) for meeting in edges.reshape(-1, 2) if rng.random() < faults.swap]
    for at, a, b in sorted(swaps):
        first, second = tracks[a][at], tracks[b][at]
        tracks[a][at:][tracks[a][at:] == first], tracks[b][at:][tracks[b][at:] == second] = second, first
    return tracks


def _rows(part: str, course: Course, where: Any, rng: Generator, **columns: Any) -> pl.DataFrame:
    x, y = np.array([course.x, course.y - _RAISED[part]]) + rng.normal(0, 3, (2, len(where)))
    width, height = _SIZES[part]
    table = {"frame": np.arange(len(where)), "x": x, "y": y, "left": x - width / 2, "top": y - height / 2, **columns}
    sure = rng.uniform(0.5, 0.98, len(where))
    return (
        pl.DataFrame(table).with_columns(part=pl.lit(part), width=width, height=height, confidence=sure).filter(where)
    )


def _false_bodies(times: Floats, wanted: float, kinds: int, faults: Faults, rng: Generator) -> list[pl.DataFrame]:
    """Short tracks of things that are no animal."""
    tables, numbers = [], count(10**9)
    while wanted > 0:
        start = rng.uniform(0, times[-1])
        where = (times >= start) & (times < start + rng.exponential(faults.run))
        x, y = (np.full(len(times), rng.uniform(0, side)) for side in FRAME)
        labels = {"track": next(numbers), "class": int(rng.integers(kinds))}
        tables.append(_rows(BODY, Course(x, y, where), where, rng, **labels))
        wanted -= where.sum()
    return tables


def _head_parts(
    times: Floats, courses: list[Course], seen: list[Any], marked: list[bool], faults: Faults, rng: Generator
) -> list[pl.DataFrame]:
    """Every false part is put where it misleads: headpieces on a bare head, heads on a body that is turned away."""
    (head_precision, head_recall), (precision, recall) = (np.array(kind[2:]) for kind in PUBLISHED[1:])
    tables = []
    for course, visible, wears in zip(courses, seen, marked, strict=True):
        shown = course.facing.mean()
        false = min(head_recall * (1 / head_precision - 1) * shown / max(1 - shown, 0.01), 1)
        found, imagined = (in_runs(times, share, faults.run, rng) for share in (head_recall, false))
        tables.append(_rows(HEAD, course, visible & np.where(course.facing, found, imagined), rng, **{"class": 1}))
        found = in_runs(times, recall if wears else recall * (1 / precision - 1), faults.run, rng)
        tables.append(_rows(HEADPIECE, course, visible & course.facing & found, rng, **{"class": 2}))
    return tables


def clip(
    rng: Generator, animals: list[bool] | int, seconds: float = 600, fps: float = 6, faults: Faults | None = None
) -> tuple[pl.DataFrame, dict[str, Any]]:
    """Rows and metadata as `video track` stores them, and each body's `truth`: its animal's place, or null.

    `animals` says of each whether it wears a headpiece. A number is a group with a class for each animal.
    """
    faults, times = faults or Faults(), np.arange(round(seconds * fps)) / fps
    marked = [False] * animals if isinstance(animals, int) else animals
    group = [DetectorClass(f"A{n}", BODY, faults.own_class) for n in range(animals)] if isinstance(animals, int) else []
    courses = scene.courses(times, len(marked), rng)
    precision, recall = np.array(PUBLISHED[0][2:])
    seen = [(c.x > 0) & (c.x < FRAME[0]) & in_runs(times, recall, faults.run, rng) for c in courses]
    tables = [] if group else _head_parts(times, courses, seen, marked, faults, rng)
    for number, track in enumerate(_tracks(times, courses, seen, faults, rng)):
        spell, kinds = scene.spells(times, faults.run, rng), max(len(group), 1)
        wrong = rng.integers(1, max(kinds, 2), spell[-1] + 1) * (rng.random(spell[-1] + 1) > faults.own_class)
        labels = {"track": track, "class": (number + wrong[spell]) % kinds, "truth": number}
        tables.append(_rows(BODY, courses[number], seen[number], rng, **labels))
    tables += _false_bodies(times, np.sum(seen) * (1 / precision - 1), max(len(group), 1), faults, rng)
    rows = stack(tables, {**TRACKED, "truth": pl.Int64})
    empty = pl.DataFrame({"frame": np.setdiff1d(np.arange(len(times)), rows["frame"])})
    rows = stack([rows, empty], rows.schema).with_columns(time=pl.col("frame") / fps).sort("frame", maintain_order=True)
    about = {"frames": len(times), "fps": fps, "seconds": len(times) / fps, "step": 1 / fps, "frame_size": FRAME}
    return rows, about | {"kinds": group or PUBLISHED}
