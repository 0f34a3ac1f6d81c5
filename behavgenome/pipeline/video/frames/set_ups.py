"""Clips grouped by cage set-up, with a picture of each to draw zones on."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError, counted
from behavgenome.formats import tsv
from behavgenome.pipeline.video.frames.work import Frames, Work
from behavgenome.readers.clip_names import clip_name
from behavgenome.video import choosing, encoding
from behavgenome.video.choosing import SetUp
from behavgenome.video.files import camera_of

_MOST = 200
_COLUMNS = dict.fromkeys(["clip", "camera", "image", "left_out"], pl.String)


def _grouped(work: Work, change: float) -> tuple[list[SetUp], list[Path]]:
    """The set-ups, and the clips that are too dark to show one."""
    set_ups: list[SetUp] = []
    dark = []
    for video, (glance, mean) in work.each(work.videos, lambda video: choosing.summary(video, work.rng)):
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


def write(work: Work, change: float) -> Frames:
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
        encoding.save(set_up.picture, work.build.path(image))
        rows += [(name, camera, image, None) for name in names]
        lines.append(f"{image}: {counted(len(names), 'clip')}, from {names[0]} to {names[-1]}")
    table, path = pl.DataFrame(rows, _COLUMNS, orient="row").sort("clip"), work.build.out / "setups.csv"
    work.build.path(path.name).write_text(tsv.render(table, ","), encoding="utf-8")
    if left_out := table["left_out"].count():
        work.notes.append(f"Left out as dark or passing: {counted(left_out, 'clip')}.")
    text = f"Draw zones on each image in {path.parent}. {path.name} says which clips it serves."
    return Frames(path, work.notes, table, "\n".join([*lines, text]))
