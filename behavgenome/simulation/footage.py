"""A made-up study that starts from video: rendered clips, labelled frames of other clips, and the truth."""

import json
from dataclasses import asdict, dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import shapely

from behavgenome.core import threads
from behavgenome.core.limits import check_range
from behavgenome.core.tables import OTHER
from behavgenome.core.threads import Progress
from behavgenome.simulation import render, scene
from behavgenome.simulation.cage import CAMERAS, ZONES, outline, write_maps
from behavgenome.simulation.scene import FRAME, Course
from behavgenome.simulation.study import TIMEZONE, animal_names, days_left
from behavgenome.store.build import Build
from behavgenome.video import _via as via
from behavgenome.video._codec import encode

_STAY = 4.0  # seconds; short, so that a short clip shows a lot
_LABELLED, _TRAINING_CLIPS = 200, 20  # frames, and the clips that they are from
_MOST_CLIPS, _MOST_SECONDS = 1000, 24 * 3600  # in all
_STUDY = f"""# Simulated data.
name = "simulated video"
timezone = "{TIMEZONE}"

[video]
model = "model/model.pt"

[[recordings]]
videos = "videos/*.mp4"
animals = {{ 1 = "{animal_names(1)[0]}", 2 = "{animal_names(1)[1]}" }}  # 2 wears the headpiece
moving_speed = 50

[[events]]
file = "husbandry.csv"
"""


@dataclass(frozen=True)
class VideoDesign:
    days: int
    clips: int
    seconds: int
    fps: float
    seed: int
    start: date

    def __post_init__(self) -> None:
        check_range(1, 3600, seconds=self.seconds)
        most = min(_MOST_CLIPS, _MOST_SECONDS // self.seconds)
        check_range(1, min(most, 15 * 3600 // self.seconds), clips=self.clips)  # from 09:00 to midnight
        check_range(1, min(most // self.clips, days_left(self.start)), days=self.days)
        check_range(2.1, 240, fps=self.fps)
        check_range(0, 2**63, seed=self.seed)


def _name(start: datetime, camera: str) -> str:
    return f"CamMod_1_{start:%Y%m%d_%H%M%S}_{camera}"


def _locations(course: Course) -> list[str | None]:
    """The zone that holds the body's centre, or none while that is out of either camera's view."""
    found = np.full(len(course.x), OTHER, object)
    for zone in ZONES:
        found[shapely.contains_xy(shapely.Polygon(np.transpose(outline(zone, "left"))), course.x, course.y)] = zone
    found[(course.x + min(CAMERAS.values()) < 0) | (course.x > FRAME[0])] = None
    return list(found)


def _render_clip(build: Build, design: VideoDesign, number: int, start: datetime, camera: str) -> pl.DataFrame:
    """Render one camera's clip, and return the truth about one frame in each second."""
    rng = np.random.default_rng([design.seed, 1, number])
    frames = max(round(design.fps * design.seconds * rng.uniform(0.985, 1.015)), 2)
    times = np.arange(frames) * design.seconds / frames
    courses, view = scene.courses(times, 2, rng, _STAY), render.View(camera, rng)
    chosen = ((np.arange(design.seconds) + rng.random(design.seconds)) * frames / design.seconds).astype(int)
    with encode.writing(build.path(f"videos/{_name(start, camera)}.mp4"), {}) as container:
        encoder = encode.Encoder(container, frames / design.seconds, quality=23)
        for index, seconds in enumerate(times):
            encoder.add(encode.to_frame(view.picture(render.blots(courses, index, camera))), seconds)
        encoder.finish()
    truth = [
        (_name(start, camera), frame, animal, places[frame])
        for animal, places in zip(animal_names(1), map(_locations, courses), strict=True)
        for frame in np.unique(chosen).tolist()
    ]
    schema = {"clip": pl.String, "frame": pl.Int64, "animal": pl.String, "location": pl.String}
    return pl.DataFrame(truth, schema, orient="row").sort("frame", maintain_order=True)


def _training_frames(build: Build, design: VideoDesign, number: int) -> dict[str, Any]:
    """Frames of one clip from the day before the study, as entries of a VIA export."""
    rng = np.random.default_rng([design.seed, 2, number])
    count = len(range(number, _LABELLED, _TRAINING_CLIPS))
    frames = np.sort(rng.choice(round(600 * design.fps), count, replace=False))
    courses, camera = scene.courses(np.r_[frames / design.fps, 600], 2, rng, _STAY), list(CAMERAS)[number % 2]
    start = datetime.combine(design.start - timedelta(1), time(9)) + timedelta(minutes=10 * number)
    view, entries = render.View(camera, rng), dict[str, Any]()
    for index, frame in enumerate(frames):
        animals, name = render.blots(courses, index, camera), via.image_name(_name(start, camera), frame)
        encode.save(view.picture(animals), path := build.path(f"training/{name}"))
        regions = [via.polygon(x, y, {"class": part}) for part, (x, y) in view.outlines(animals)]
        entries.update([via.entry(name, path.stat().st_size, regions, empty=not regions)])
    return entries


def write(design: VideoDesign, build: Build, progress: Progress) -> Path:
    """Write the study, and return its study file."""
    days = [datetime.combine(design.start + timedelta(day), time(9)) for day in range(design.days)]
    starts = [day + timedelta(seconds=design.seconds * clip) for day in days for clip in range(design.clips)]
    views = [(number, start, camera) for number, start in enumerate(starts) for camera in CAMERAS]
    truth = list(threads.each(lambda view: _render_clip(build, design, *view), views, progress, "Rendering"))
    pl.concat(truth[:: len(CAMERAS)]).write_csv(build.path("truth/labelled.csv"))
    entries = {
        name: entry for n in range(_TRAINING_CLIPS) for name, entry in _training_frames(build, design, n).items()
    }
    build.path("training/labels.json").write_text(json.dumps(entries))
    log = [f"{day + timedelta(seconds=2)},{day + timedelta(seconds=8)},cleaning\n" for day in days]
    build.path("husbandry.csv").write_text("".join(["start,end,event\n", *log]))
    write_maps(build)
    zones = (f'\n[[zones]]\nfile = "zones_{camera}.json"\ncamera = "{camera}"\n' for camera in CAMERAS)
    build.path("study.toml").write_text("".join([_STUDY, *zones]))
    build.commit({"design": asdict(design) | {"start": str(design.start)}})
    return build.out / "study.toml"
