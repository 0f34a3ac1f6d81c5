"""A whole made-up study: tracker files, zones, a log, a study file, and the truth behind them."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date, time, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from behavgenome.core import limits, timeline
from behavgenome.core.errors import InputError
from behavgenome.core.limits import check_range
from behavgenome.core.threads import Progress
from behavgenome.core.timeline import HOUR, MINUTE, SECOND
from behavgenome.simulation import animals
from behavgenome.simulation.cage import CAMERAS, ZONES, write_maps
from behavgenome.store.build import Build

TIMEZONE = "Europe/London"
RECORD = "simulation.json"
_CLIP = 600 * SECOND
_MOST_CAGE_DAYS = 20_000  # their truth is held in memory
_FRAME_BYTES = 220  # of tracker files, on average
_RECORDING = """
[[recordings]]
format = "cbc"
files = "predictions/prediction_CamMod_{cage}_*.csv"
cage = "cage_{cage}"
clips = "clips.csv"
fps = {fps}
clip_seconds = 600
animals = {{ 1 = "{0}", 2 = "{1}" }}
moving_speed = 10
"""
_ZONES = """
[[zones]]
file = "zones_{camera}.json"
camera = "{camera}"
groups = {{ enrichment = ["top_hose"] }}
tags = {{ elevated = ["*_balcony", "top_hose"], front = ["front_*"] }}
"""


def days_left(start: date) -> int:
    """From `start` to the end of the last year that a study may name."""
    return (date(limits.YEARS.stop, 1, 1) - start).days


@dataclass(frozen=True)
class Design:
    days: int
    cages: int
    clips: int
    fps: float
    effect: float
    seed: int
    start: date

    def __post_init__(self) -> None:
        check_range(1, limits.ANIMALS // 2, cages=self.cages)
        check_range(1, min(limits.DAYS, _MOST_CAGE_DAYS // self.cages, days_left(self.start)), days=self.days)
        check_range(1, 144, clips=self.clips)
        check_range(2.1, 1000, fps=self.fps)
        check_range(-1, 2, effect=self.effect)
        check_range(0, 2**63, seed=self.seed)

    @property
    def first_minute(self) -> int:
        """Short days centre on 10:00. A day of 81 clips is the published one, from 05:30 to 19:00."""
        return min(max(600 - self.clips // 2 * 10, 330), 1440 - self.clips * 10)


def animal_names(cage: int) -> tuple[str, str]:
    return ("BM", "BC") if cage == 1 else (f"BM{cage}", f"BC{cage}")


def _events(number: int, length: int, cage: int, rng: Generator) -> Iterator[tuple[int, int, str, str | None]]:
    """Start, end, label and animal. Only cleaning has an effect, so the others show what chance looks like."""
    for label, happens, minutes, animal in (
        ("cleaning", number % 2 == 0, 45, None),
        ("new toy", number % 5 == 1, 20, None),
        ("health check", number % 7 == 3, 10, animal_names(cage)[0]),
    ):
        if happens:
            lasts = min(minutes, length // MINUTE // 2)
            start = int(rng.integers(0, length // MINUTE - lasts + 1))
            yield start * MINUTE, (start + lasts) * MINUTE, label, animal


class _Writer:
    def __init__(self, build: Build, design: Design) -> None:
        self.build, self.design = build, design
        self.log: list[tuple[object, ...]] = []
        self.clips: list[tuple[object, ...]] = []
        self.truth: list[pl.DataFrame] = []

    def day(self, cage: int, number: int, pair: list[animals.Character]) -> None:
        design, day = self.design, self.design.start + timedelta(number)
        rng = np.random.default_rng([design.seed, cage, number + 1])
        first = timeline.instant_of(day, TIMEZONE, time(*divmod(design.first_minute, 60)))
        length = min(design.clips * _CLIP, timeline.instant_of(day + timedelta(1), TIMEZONE) - first)
        events = list(_events(number, length, cage, rng))
        self.log += [(first + a, first + b, label, who, f"cage_{cage}") for a, b, label, who in events]
        cleaning = [edge for a, b, label, _ in events if label == "cleaning" for edge in (a, b)]
        lives = [
            animals.live(who, design.first_minute * MINUTE / HOUR, length, cleaning, design.effect, rng) for who in pair
        ]
        for name, life in zip(animal_names(cage), lives, strict=True):
            stays = {
                "start": first + life.start,
                "end": first + life.end,
                "zone": pl.Series(list(ZONES)).gather(life.zone),
            }
            self.truth.append(pl.DataFrame(stays).select(pl.lit(name).alias("animal"), pl.all()))
        for offset in range(0, length, _CLIP):
            frames = round(design.fps * 600 * rng.uniform(0.985, 1.015))
            video = f"CamMod_{cage}_{timeline.local(first + offset, TIMEZONE):%Y%m%d_%H%M%S}"
            self.clips.append((video, first + offset, frames, 600))
            for camera in CAMERAS:
                path = self.build.path(f"predictions/prediction_{video}_{camera}.csv")
                animals.write_clip(path, camera, offset + np.arange(frames) * _CLIP // frames, lives, rng)

    def table(self, name: str, table: pl.DataFrame) -> None:
        table = table.sort("start", maintain_order=True)
        times = [column for column in ("start", "end") if column in table]
        clock = {column: timeline.clock_text(table[column].to_numpy(), TIMEZONE) for column in times}
        table.with_columns(**clock).write_csv(self.build.path(name))


def _study_file(design: Design) -> str:
    head = (
        f'# Simulated data.\nname = "simulated"\ntimezone = "{TIMEZONE}"\nlights = {{ on = "07:00", off = "19:00" }}\n'
    )
    recordings = (_RECORDING.format(*animal_names(n), cage=n, fps=design.fps) for n in range(1, design.cages + 1))
    zones = (_ZONES.format(camera=camera) for camera in CAMERAS)
    return "".join([head, *recordings, '\n[[events]]\nfile = "husbandry.csv"\n', *zones])


def _check_room(folder: Path, design: Design) -> None:
    size = design.days * design.cages * design.clips * _CLIP / SECOND * design.fps * _FRAME_BYTES
    if size > (free := shutil.disk_usage(folder).free):
        problem = f"the study would take about {size / 1e9:,.1f} GB, and {free / 1e9:,.1f} GB is free"
        raise InputError(problem, "Lower --days, --cages, --clips or --fps", folder)


def write(design: Design, build: Build, progress: Progress) -> Path:
    """Write the study, and return its study file."""
    _check_room(build.out, design)
    writer, pairs = _Writer(build, design), {}
    for cage in range(1, design.cages + 1):
        rng = np.random.default_rng([design.seed, cage])
        pairs[cage] = [animals.character(rng), animals.character(rng)]
    for cage, number in progress([(cage, number) for cage in pairs for number in range(design.days)], "Simulating"):
        writer.day(cage, number, pairs[cage])
    log = pl.DataFrame(writer.log, ["start", "end", "event", "animal", "cage"], orient="row", infer_schema_length=None)
    writer.table("husbandry.csv", log)
    writer.table("clips.csv", pl.DataFrame(writer.clips, ["clip", "start", "frames", "seconds"], orient="row"))
    writer.table("truth/stays.csv", pl.concat(writer.truth))
    write_maps(build)
    characters = {
        name: {"in_view": who.boldness, "activity": who.activity, "liking": dict(zip(ZONES, who.liking, strict=True))}
        for cage, pair in pairs.items()
        for name, who in zip(animal_names(cage), pair, strict=True)
    }
    effects = {"cleaning": {"zone": animals.REFUGE, "ratio": 1 + design.effect}}
    build.path("truth/truth.json").write_text(json.dumps({"effects": effects, "animals": characters}, indent=1))
    build.path("study.toml").write_text(_study_file(design))
    build.commit({"design": asdict(design) | {"start": str(design.start)}})
    return build.out / "study.toml"
