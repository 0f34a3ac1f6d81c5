"""What an imperfect tracker writes about made-up animals, as cbc rows."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from behavgenome.core.intervals import Ints, holder
from behavgenome.simulate.animals import Day
from behavgenome.simulate.cage import CAMERAS, ZONES

_MISSED_FRAMES, _MISSED_SECONDS, _UNSURE_TRACKS = 0.03, 0.03, 0.04
_PARTS = {1: 1.0, 2: 0.75, 3: 0.6}  # how often the body, the head and the headpiece are found


def _rows(day: Day, number: int, times: Ints, shift: int, rng: Generator) -> Iterator[pl.DataFrame]:
    stay = holder(times, (day.start, day.end))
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
    parts = [rows for n, day in enumerate(animals, 1) for rows in _rows(day, n, times, CAMERAS[camera], rng)]
    if not parts:
        path.write_text(",file_name\n")
        return
    table = pl.concat(parts).sort("frame_number", "track_id").with_row_index("index")
    table = table.with_columns(file_name=pl.lit(path.stem.removeprefix("prediction_")))
    with path.open("wb") as file:
        file.write(",".join(["", *table.columns[1:]]).encode() + b"\n")
        table.write_csv(file, include_header=False)
