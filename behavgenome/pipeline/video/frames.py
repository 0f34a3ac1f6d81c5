"""Pictures for a person to work on: frames to label for training or validation, and cage set-ups to draw zones on."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.footage import BODY, HEAD, HEADPIECE
from behavgenome.core.names import file_name, key, pick
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import SECOND
from behavgenome.formats import tsv
from behavgenome.pipeline.video import inputs, moments
from behavgenome.pipeline.video.inputs import Locations
from behavgenome.readers.clip_names import clip_name
from behavgenome.store.build import Build, building
from behavgenome.store.output import Location, Output
from behavgenome.video import libraries
from behavgenome.video.files import camera_of, require_empty

if TYPE_CHECKING:
    import pandas as pd

Result = TypeVar("Result")
PURPOSES = ("training", "validation", "zones")
_CANDIDATES = 6  # for each frame that is chosen
_MOST_SET_UPS = 200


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
        return "\n".join([*(f"Note: {note}" for note in self.notes), self._text])


@dataclass
class _Work:
    build: Build
    videos: list[Path]
    rng: np.random.Generator
    progress: Progress
    notes: list[str] = field(default_factory=list)

    def each(self, videos: Iterable[Path], step: Callable[[Path], Result]) -> Iterator[tuple[Path, Result]]:
        """A damaged video is noted and passed over."""
        from behavgenome.video.clips import DamagedError

        for video in self.progress(list(videos), "Reading clips"):
            try:
                yield video, step(video)
            except DamagedError as error:
                self.notes.append(f"{video} {error.problem}, and is left out.")

    def save(self, chosen: dict[Path, list[int]]) -> pl.DataFrame:
        from behavgenome.video import clips, labels

        rows = []
        for video, found in self.each(sorted(chosen), clips.timed):
            for frame, image in clips.stills(video, found, chosen[video]):
                name = labels.image_name(file_name(self.name(video)), frame)
                clips.save(image, self.build.path(name))
                rows.append(
                    (name, clip_name(video), frame, float((found.stamps[frame] - found.stamps[0]) * found.tick))
                )
        if not rows:
            raise InputError(" ".join(["no frame could be read.", *self.notes[:3]]).rstrip("."), "Check the videos")
        return pl.DataFrame(rows, ["image", "clip", "frame", "seconds"], orient="row")

    @cached_property
    def _uses(self) -> Counter[str]:
        return Counter(video.stem for video in self.videos)

    def name(self, video: Path) -> str:
        """With its folders, if another video has the same name."""
        return "_".join(video.with_suffix("").parts[-3:]) if self._uses[video.stem] > 1 else video.stem


def _via_project(table: pl.DataFrame, folder: Path, classes: Sequence[str]) -> dict[str, Any]:
    sizes = {name: (folder / name).stat().st_size for name in table["image"]}
    images = {
        f"{n}{size}": {"filename": n, "size": size, "regions": [], "file_attributes": {}} for n, size in sizes.items()
    }
    choice = {"type": "radio", "description": "", "options": dict.fromkeys(classes, ""), "default_options": {}}
    core = {"buffer_size": 18, "filepath": {}, "default_filepath": f"{folder.parents[1].resolve()}/"}
    return {
        "_via_settings": {"core": core, "project": {"name": "labels"}},
        "_via_img_metadata": images,
        "_via_attributes": {"region": {"class": choice}, "file": {}},
        "_via_data_format_version": "2.0.10",
        "_via_image_id_list": list(images),
    }


def _for_training(work: _Work, count: int, classes: Sequence[str]) -> Frames:
    from behavgenome.video import choosing

    some = sorted(work.videos[n] for n in work.rng.permutation(len(work.videos))[:count])
    each = -(-count * _CANDIDATES // len(some))
    seen = [glance for _, own in work.each(some, lambda v: choosing.glances(v, each, work.rng)) for glance in own]
    chosen = defaultdict(list)
    for glance in choosing.varied([glance for glance in seen if not glance.dark] or seen, count) if seen else ():
        chosen[glance.video].append(glance.frame)
    table, path = work.save(chosen), work.build.out / "project.json"
    work.build.path(path.name).write_text(json.dumps(_via_project(table, work.build.aside, classes)))
    command = shlex.join(["behavgenome", "video", "train", str(path.with_name("labels.json")), "-o", "model"])
    text = f"Open {path} in VIA 2, outline every {listing(classes)} in its {counted(len(table), 'frame')}"
    return Frames(path, work.notes, table, f"{text}, and save it there as labels.json.\nNext: {command}")


def _any_moments(work: _Work, count: int) -> dict[Path, list[float]]:
    """Clips are drawn by their length, so that every second is as likely as any other."""
    from behavgenome.video import clips

    some = sorted(work.videos[n] for n in work.rng.permutation(len(work.videos))[: 2 * count])
    lengths = dict(work.each(some, lambda video: clips.timed(video).seconds))
    edges, chosen = np.cumsum([0, *lengths.values()]), defaultdict(list)
    for at in work.rng.uniform(0, edges[-1], count if lengths else 0):
        index = edges.searchsorted(at, "right") - 1
        chosen[list(lengths)[index]].append(at - edges[index])
    return chosen


def _seen_moments(work: _Work, count: int, output: Output) -> dict[Path, list[float]]:
    """Moments drawn evenly from the samples, a day at a time, each in the clip that gave its position."""
    videos = {key(clip_name(video)): video for video in work.videos}
    spans = moments.recorded(output).filter(pl.col("name").is_in(list(videos)))
    drawn: list[pl.DataFrame] = []
    views = spans.partition_by("animal", "camera", as_dict=True)
    for day in output.samples():
        for view, own in day.partition_by("animal", "camera", as_dict=True).items():
            if view in views:
                clips, at = views[view].sort("start"), (own["start"] + own["end"]).to_numpy() // 2
                row = intervals.holder(at, intervals.bounds(clips))
                held = clips[row[row >= 0]].select("name", seconds=(pl.Series(at[row >= 0]) - pl.col("zero")) / SECOND)
                drawn = [pl.concat([*drawn, held.with_columns(lot=work.rng.random(len(held)))]).top_k(count, by="lot")]
    if not drawn or drawn[0].is_empty():
        raise InputError("has no sample from these videos", "Name the videos of that study", output.folder)
    return {videos[name]: seconds for name, seconds in drawn[0].group_by("name").agg("seconds").rows()}


def _for_validation(work: _Work, count: int, seen: Location | None) -> Frames:
    from behavgenome.video import clips

    wanted = _seen_moments(work, count, Output.open(seen)) if seen else _any_moments(work, count)
    probes = work.each(sorted(wanted), clips.timed)
    table = work.save(
        {video: (found.times.searchsorted(wanted[video], "right") - 1).tolist() for video, found in probes}
    )
    path, blank = work.build.out / "labels.csv", pl.lit(None, pl.String)
    sheet = tsv.render(table.with_columns(animal=blank, location=blank), ",", 3)
    work.build.path(path.name).write_text(sheet, encoding="utf-8")
    text = (
        f"Fill in the animal and location in {path} for each of its {counted(len(table), 'frame')}. "
        "Copy a row for a second animal, and write none where there is no animal."
    )
    return Frames(
        path, work.notes, table, f"{text}\nNext: behavgenome validate {shlex.join([str(seen or 'OUT'), str(path)])}"
    )


def _for_zones(work: _Work, change: float) -> Frames:
    from behavgenome.video import choosing, clips

    set_ups: list[choosing.SetUp] = []
    rows: list[tuple[str | None, ...]] = []
    for video, found in work.each(work.videos, lambda video: choosing.summary(video, work.rng)):
        camera = camera_of(video.stem)
        if not found or found[0].dark:
            rows.append((clip_name(video), camera, None, "dark"))
            continue
        fits = [(s.change(found[0]), n) for n, s in enumerate(set_ups) if (s.camera, s.size) == (camera, found[0].size)]
        if min(fits, default=(1, 0))[0] > change:
            if len(set_ups) == _MOST_SET_UPS:
                raise InputError(f"the clips show over {_MOST_SET_UPS} set-ups", "Raise --change, or give one cage's")
            fits, set_ups = [(0, len(set_ups))], [*set_ups, choosing.SetUp(camera, found[0].size)]
        set_ups[min(fits)[1]].add(*found)
    lines, numbers = [], defaultdict(int)  # type: ignore[var-annotated]
    for set_up in set_ups:
        # Cleaning, or a person in the way, shows in a clip or two of a long series.
        passing = len(set_up.videos) <= 2 and sum(len(s.videos) for s in set_ups if s.camera == set_up.camera) >= 10
        numbers[set_up.camera] += not passing
        image = None if passing else "_".join(filter(None, [f"setup_{numbers[set_up.camera]}", set_up.camera])) + ".png"
        names = [clip_name(video) for video in set_up.videos]
        rows += [(name, set_up.camera, image, "passing" if passing else None) for name in names]
        if image:
            clips.save(set_up.picture, work.build.path(image))
            lines.append(f"{image}: {counted(len(names), 'clip')}, from {names[0]} to {names[-1]}")
    table = pl.DataFrame(rows, dict.fromkeys(["clip", "camera", "image", "left_out"], pl.String), orient="row").sort(
        "clip"
    )
    path = work.build.out / "setups.csv"
    work.build.path(path.name).write_text(tsv.render(table, ","), encoding="utf-8")
    work.notes += [f"Left out as dark or passing: {counted(n, 'clip')}." for n in [table["left_out"].count()] if n]
    text = f"Draw zones on each image in {path.parent}. {path.name} says which clips it serves."
    return Frames(path, work.notes, table, "\n".join([*lines, text]))


def frames(
    videos: Locations,
    out: Location,
    *,
    purpose: Literal["training", "validation", "zones"] = "training",
    count: int = 200,
    classes: Sequence[str] = (BODY, HEAD, HEADPIECE),
    seen: Location | None = None,
    change: float = 0.04,
    seed: int = 0,
    progress: Progress = silent,
) -> Frames:
    """Write pictures into the new folder `out`.

    For `training`: `count` varied frames, and a VIA project that offers `classes`. For `validation`: `count` random
    frames and a sheet to fill in; with `seen`, a run's output folder, only moments at which it saw an animal. For
    `zones`: the mean frame of each cage set-up, a new one being where more than `change` of the picture differs.
    """
    libraries.require(libraries.CODECS)
    inputs.check_range(1, 10_000, count=count)
    inputs.check_range(0, 1, change=change)
    inputs.check_range(0, 2**63, seed=seed)
    wanted, found = pick(purpose, PURPOSES, "purpose"), inputs.videos(videos)
    require_empty(Path(out), "label or drawing")
    with building(Path(out), "frames.json") as build:
        work = _Work(build, found, np.random.default_rng(seed), progress)
        if wanted == "zones":
            result = _for_zones(work, change)
        else:
            result = _for_training(work, count, classes) if wanted == "training" else _for_validation(work, count, seen)
        build.commit({"purpose": wanted, "seed": seed})
    return result
