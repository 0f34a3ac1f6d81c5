"""Varied frames to outline, as a VIA project."""

import json
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.timeline import SECOND
from behavgenome.formats import tsv
from behavgenome.readers.clip_names import clip_name
from behavgenome.store import clip_times
from behavgenome.store.output import Location, Output
from behavgenome.video import _labels as via
from behavgenome.video._codec import decode, encode
from behavgenome.video._files import camera_of
from behavgenome.video._frames import choose
from behavgenome.video._frames.choose import SetUp
from behavgenome.video._frames.work import Frames, Work

_CANDIDATES = 6  # for each frame that is chosen


def for_training(work: Work, count: int, classes: Sequence[str]) -> Frames:
    some = work.some(count)
    each = -(-count * _CANDIDATES // len(some))
    seen = [glance for _, own in work.each(some, lambda v: choose.glances(v, each, work.rng)) for glance in own]
    chosen = defaultdict(list)
    for glance in choose.varied([glance for glance in seen if not glance.dark] or seen, count) if seen else ():
        chosen[glance.video].append(glance.frame)
    table, path = work.save(chosen), work.build.out / "project.json"
    images = dict(via.entry(name, work.build.path(name).stat().st_size) for name in table["image"])
    work.build.path(path.name).write_text(json.dumps(via.project(images, classes, work.build.out)))
    command = shlex.join(["behavgenome", "video", "train", str(path.with_name("labels.json")), "-o", "model"])
    text = f"Open {path} in VIA 2, outline every {listing(classes)} in its {counted(len(table), 'frame')}"
    rest = f", tick {via.EMPTY} under File Annotations where there is no animal, and save it there as labels.json."
    return Frames(path, work.notes, table, f"{text}{rest}\nNext: {command}")


def _any_moments(work: Work, count: int) -> dict[Path, list[float]]:
    """Clips are drawn by their length, so that every second is as likely as any other."""
    lengths = dict(work.each(work.some(2 * count), lambda video: decode.timed(video).seconds))
    edges, chosen = np.cumsum([0, *lengths.values()]), defaultdict(list)
    for at in work.rng.uniform(0, edges[-1], count if lengths else 0):
        index = edges.searchsorted(at, "right") - 1
        chosen[list(lengths)[index]].append(at - edges[index])
    return chosen


def _seen_moments(work: Work, count: int, output: Output) -> dict[Path, list[float]]:
    """Moments drawn evenly from the samples, a day at a time, each in the clip that gave its position."""
    videos = {key(clip_name(video)): video for video in work.videos}
    spans = clip_times.recorded(output).filter(pl.col("name").is_in(list(videos)))
    drawn: list[pl.DataFrame] = []
    views = spans.partition_by("animal", "camera", as_dict=True)
    for day in output.samples():
        for view, own in day.partition_by("animal", "camera", as_dict=True).items():
            if view in views:
                filmed, at = views[view].sort("start"), (own["start"] + own["end"]).to_numpy() // 2
                row = intervals.containing(at, intervals.bounds(filmed))
                held = filmed[row[row >= 0]].select("name", seconds=(pl.Series(at[row >= 0]) - pl.col("zero")) / SECOND)
                drawn = [pl.concat([*drawn, held.with_columns(lot=work.rng.random(len(held)))]).top_k(count, by="lot")]
    if not drawn or drawn[0].is_empty():
        raise InputError("has no sample from these videos", "Name the videos of that study", output.folder)
    return {videos[name]: seconds for name, seconds in drawn[0].group_by("name").agg("seconds").rows()}


def for_validation(work: Work, count: int, seen: Location | None) -> Frames:
    wanted = _seen_moments(work, count, Output.open(seen)) if seen else _any_moments(work, count)
    probes = work.each(sorted(wanted), decode.timed)
    table = work.save({v: (found.times.searchsorted(wanted[v], "right") - 1).tolist() for v, found in probes})
    path, blank = work.build.out / "labels.csv", pl.lit(None, pl.String)
    sheet = tsv.render(table.with_columns(animal=blank, location=blank), ",", 3)
    work.build.path(path.name).write_text(sheet, encoding="utf-8")
    text = (
        f"Fill in the animal and location in {path} for each of its {counted(len(table), 'frame')}. "
        "Copy a row for a second animal, and write none where there is no animal."
    )
    command = shlex.join(["behavgenome", "validate", str(seen or "OUT"), str(path)])
    return Frames(path, work.notes, table, f"{text}\nNext: {command}")


_MOST = 200
_COLUMNS = dict.fromkeys(["clip", "camera", "image", "left_out"], pl.String)


def _grouped(work: Work, change: float) -> tuple[list[SetUp], list[Path]]:
    """The set-ups, and the clips that are too dark to show one."""
    set_ups: list[SetUp] = []
    dark = []
    for video, (glance, mean) in work.each(work.videos, lambda video: choose.summary(video, work.rng)):
        if glance.dark:
            dark.append(video)
            continue
        view = camera_of(video.stem), glance.size
        changes = {set_up: set_up.change(glance) for set_up in set_ups if (set_up.camera, set_up.size) == view}
        nearest = min(changes, key=changes.__getitem__, default=None)
        if nearest is None or changes[nearest] > change:
            if len(set_ups) == _MOST:
                raise InputError(f"the clips show over {_MOST} set-ups", "Raise --change, or give one cage's")
            set_ups.append(nearest := SetUp(*view))
        nearest.add(glance, mean)
    if not (set_ups or dark):
        raise work.nothing_read()
    return set_ups, dark


def _is_passing(set_up: SetUp, among: Sequence[SetUp]) -> bool:
    """Cleaning, or a person in the way, shows in a clip or two of a long series."""
    return len(set_up.videos) <= 2 and sum(len(other.videos) for other in among if other.camera == set_up.camera) >= 10


def for_zones(work: Work, change: float) -> Frames:
    set_ups, dark = _grouped(work, change)
    rows: list[tuple[str | None, ...]] = [(clip_name(video), camera_of(video.stem), None, "dark") for video in dark]
    lines, numbers = [], Counter[str | None]()
    for set_up in set_ups:
        names, camera = [clip_name(video) for video in set_up.videos], set_up.camera
        if _is_passing(set_up, set_ups):
            rows += [(name, camera, None, "passing") for name in names]
            continue
        numbers[camera] += 1
        image = "_".join(filter(None, [f"setup_{numbers[camera]}", camera])) + ".png"
        encode.save(set_up.picture, work.build.path(image))
        rows += [(name, camera, image, None) for name in names]
        lines.append(f"{image}: {counted(len(names), 'clip')}, from {names[0]} to {names[-1]}")
    table, path = pl.DataFrame(rows, _COLUMNS, orient="row").sort("clip"), work.build.out / "setups.csv"
    work.build.path(path.name).write_text(tsv.render(table, ","), encoding="utf-8")
    if left_out := table["left_out"].count():
        work.notes.append(f"Left out as dark or passing: {counted(left_out, 'clip')}.")
    text = f"Draw zones on each image in {path.parent}. {path.name} says which clips it serves."
    return Frames(path, work.notes, table, "\n".join([*lines, text]))
