"""The three uses of frames: outlining animals for training, naming them for validation, and drawing zones."""

import json
import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, listing, noted
from behavgenome.core.names import file_name, key
from behavgenome.core.tables import to_pandas
from behavgenome.core.threads import Progress
from behavgenome.core.timeline import SECOND
from behavgenome.formats import tsv
from behavgenome.readers.clip_names import clip_name
from behavgenome.store import clip_times
from behavgenome.store.build import Build
from behavgenome.store.output import Location, Output
from behavgenome.video import _via as via
from behavgenome.video._codec import decode, encode
from behavgenome.video._files import DamagedError, camera_of
from behavgenome.video._frames import choose
from behavgenome.video._frames.choose import SetUp

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")
_CANDIDATES = 6  # frames that are looked at for each one chosen for training
_MOST_SET_UPS = 200
_SET_UP_COLUMNS = dict.fromkeys(["clip", "camera", "image", "left_out"], pl.String)


@dataclass(frozen=True, repr=False)
class Frames:
    """What `frames` wrote. Printing it gives the text that the command line shows."""

    file: Path  # the VIA project, the sheet to fill in, or the table of set-ups
    notes: list[str]
    _table: pl.DataFrame
    _text: str

    @property
    def table(self) -> "pd.DataFrame":
        """Each frame's, or each clip's, `image`."""
        return to_pandas(self._table)

    def __repr__(self) -> str:
        return "\n".join([*noted(self.notes), self._text])


@dataclass
class Clips:
    """The videos to take frames from, the folder that gets them, and notes on any that cannot be read."""

    build: Build
    videos: list[Path]
    rng: np.random.Generator
    progress: Progress
    notes: list[str] = field(default_factory=list)

    def each(self, videos: Iterable[Path], step: Callable[[Path], Result]) -> Iterator[tuple[Path, Result]]:
        """Each video with what `step` makes of it. A damaged one is noted and passed over."""
        for video in self.progress(list(videos), "Reading clips"):
            try:
                yield video, step(video)
            except DamagedError as error:
                self.notes.append(f"{video} {error.problem}, and is left out.")

    def some(self, count: int) -> list[Path]:
        """That many of the videos, at random."""
        return sorted(self.videos[n] for n in self.rng.permutation(len(self.videos))[:count])

    def nothing_read(self) -> InputError:
        return InputError(" ".join(["no frame could be read.", *self.notes[:3]]).rstrip("."), "Check the videos")

    def save(self, chosen: dict[Path, list[int]]) -> pl.DataFrame:
        """Write the `chosen` frames of each video as images, and list them."""
        rows = []
        for video, found in self.each(sorted(chosen), decode.timed):
            for frame, image in decode.stills(video, found, chosen[video]):
                name = via.image_name(file_name(self._name(video)), frame)
                encode.save(image, self.build.path(name))
                rows.append((name, clip_name(video), frame, float(found.times[frame])))
        if not rows:
            raise self.nothing_read()
        return pl.DataFrame(rows, ["image", "clip", "frame", "seconds"], orient="row")

    @cached_property
    def _stem_counts(self) -> Counter[str]:
        return Counter(video.stem for video in self.videos)

    def _name(self, video: Path) -> str:
        """With its folders, if another video has the same name."""
        return "_".join(video.with_suffix("").parts[-3:]) if self._stem_counts[video.stem] > 1 else video.stem


def for_training(clips: Clips, count: int, classes: Sequence[str]) -> Frames:
    """Varied frames, and a VIA project in which to outline the `classes`."""
    some = clips.some(count)
    each = math.ceil(count * _CANDIDATES / len(some))
    seen = [glance for _, own in clips.each(some, lambda v: choose.glances(v, each, clips.rng)) for glance in own]
    if not seen:
        raise clips.nothing_read()
    chosen = defaultdict(list)
    for glance in choose.varied([glance for glance in seen if not glance.dark] or seen, count):
        chosen[glance.video].append(glance.frame)
    table, path = clips.save(chosen), clips.build.out / "project.json"
    images = dict(via.entry(name, clips.build.path(name).stat().st_size) for name in table["image"])
    clips.build.path(path.name).write_text(json.dumps(via.project(images, classes, clips.build.out)))
    command = shlex.join(["behavgenome", "video", "train", str(path.with_name("labels.json")), "-o", "model"])
    text = f"Open {path} in VIA 2, outline every {listing(classes)} in its {counted(len(table), 'frame')}"
    rest = f", tick {via.EMPTY} under File Annotations where there is no animal, and save it there as labels.json."
    return Frames(path, clips.notes, table, f"{text}{rest}\nNext: {command}")


def _any_moments(clips: Clips, count: int) -> dict[Path, list[float]]:
    """Clips are drawn by their length, so that every second is as likely as any other."""
    lengths = dict(clips.each(clips.some(2 * count), lambda video: decode.timed(video).seconds))
    edges, chosen = np.cumsum([0, *lengths.values()]), defaultdict(list)
    for at in clips.rng.uniform(0, edges[-1], count if lengths else 0):
        index = edges.searchsorted(at, "right") - 1
        chosen[list(lengths)[index]].append(at - edges[index])
    return chosen


def _seen_moments(clips: Clips, count: int, output: Output) -> dict[Path, list[float]]:
    """Moments drawn evenly from the samples, a day at a time, each in the clip that gave its position."""
    videos = {key(clip_name(video)): video for video in clips.videos}
    spans = clip_times.recorded(output).filter(pl.col("name").is_in(list(videos)))
    drawn: list[pl.DataFrame] = []
    views = spans.partition_by("animal", "camera", as_dict=True)
    for day in output.samples():
        for view, own in day.partition_by("animal", "camera", as_dict=True).items():
            if view in views:
                filmed, at = views[view].sort("start"), (own["start"] + own["end"]).to_numpy() // 2
                row = intervals.containing(at, intervals.bounds(filmed))
                held = filmed[row[row >= 0]].select("name", seconds=(pl.Series(at[row >= 0]) - pl.col("zero")) / SECOND)
                # Each moment draws a lot, and only the `count` highest so far are kept, so memory stays small.
                drawn = [pl.concat([*drawn, held.with_columns(lot=clips.rng.random(len(held)))]).top_k(count, by="lot")]
    if not drawn or drawn[0].is_empty():
        raise InputError("has no sample from these videos", "Name the videos of that study", output.folder)
    return {videos[name]: seconds for name, seconds in drawn[0].group_by("name").agg("seconds").rows()}


def for_validation(clips: Clips, count: int, seen: Location | None) -> Frames:
    """Random frames, and a sheet in which to say who is where."""
    wanted = _seen_moments(clips, count, Output.open(seen)) if seen else _any_moments(clips, count)
    probes = clips.each(sorted(wanted), decode.timed)
    table = clips.save({v: (found.times.searchsorted(wanted[v], "right") - 1).tolist() for v, found in probes})
    path, blank = clips.build.out / "labels.csv", pl.lit(None, pl.String)
    sheet = tsv.render(table.with_columns(animal=blank, location=blank), ",", 3)
    clips.build.path(path.name).write_text(sheet, encoding="utf-8")
    text = (
        f"Fill in the animal and location in {path} for each of its {counted(len(table), 'frame')}. "
        "Copy a row for a second animal, and write none where there is no animal."
    )
    command = shlex.join(["behavgenome", "validate", str(seen or "OUT"), str(path)])
    return Frames(path, clips.notes, table, f"{text}\nNext: {command}")


def _grouped(clips: Clips, change: float) -> tuple[list[SetUp], list[Path]]:
    """The set-ups, and the clips that are too dark to show one."""
    set_ups: list[SetUp] = []
    dark = []
    for video, (glance, mean) in clips.each(clips.videos, lambda video: choose.summary(video, clips.rng)):
        if glance.dark:
            dark.append(video)
            continue
        view = camera_of(video.stem), glance.size
        changes = {set_up: set_up.change(glance) for set_up in set_ups if (set_up.camera, set_up.size) == view}
        nearest = min(changes, key=changes.__getitem__, default=None)
        if nearest is None or changes[nearest] > change:
            if len(set_ups) == _MOST_SET_UPS:
                raise InputError(f"the clips show over {_MOST_SET_UPS} set-ups", "Raise --change, or give one cage's")
            set_ups.append(nearest := SetUp(*view))
        nearest.add(glance, mean)
    if not (set_ups or dark):
        raise clips.nothing_read()
    return set_ups, dark


def _is_passing(set_up: SetUp, among: Sequence[SetUp]) -> bool:
    """Cleaning, or a person in the way, shows in a clip or two of a long series."""
    return len(set_up.videos) <= 2 and sum(len(other.videos) for other in among if other.camera == set_up.camera) >= 10


def for_zones(clips: Clips, change: float) -> Frames:
    """The mean frame of each cage set-up, and a table of the clips that it serves."""
    set_ups, dark = _grouped(clips, change)
    rows: list[tuple[str | None, ...]] = [(clip_name(video), camera_of(video.stem), None, "dark") for video in dark]
    lines, numbers = [], Counter[str | None]()
    for set_up in set_ups:
        names, camera = [clip_name(video) for video in set_up.videos], set_up.camera
        if _is_passing(set_up, set_ups):
            rows += [(name, camera, None, "passing") for name in names]
            continue
        numbers[camera] += 1
        image = "_".join(filter(None, [f"setup_{numbers[camera]}", camera])) + ".png"
        encode.save(set_up.picture, clips.build.path(image))
        rows += [(name, camera, image, None) for name in names]
        lines.append(f"{image}: {counted(len(names), 'clip')}, from {names[0]} to {names[-1]}")
    table, path = pl.DataFrame(rows, _SET_UP_COLUMNS, orient="row").sort("clip"), clips.build.out / "setups.csv"
    clips.build.path(path.name).write_text(tsv.render(table, ","), encoding="utf-8")
    if left_out := table["left_out"].count():
        clips.notes.append(f"Left out as dark or passing: {counted(left_out, 'clip')}.")
    text = f"Draw zones on each image in {path.parent}. {path.name} says which clips it serves."
    return Frames(path, clips.notes, table, "\n".join([*lines, text]))
