"""Random frames, and a sheet in which to say who is where."""

import shlex
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted
from behavgenome.core.names import key
from behavgenome.core.timeline import SECOND
from behavgenome.formats import tsv
from behavgenome.pipeline.video import moments
from behavgenome.pipeline.video.frames.work import Frames, Work
from behavgenome.readers.clip_names import clip_name
from behavgenome.store.output import Location, Output
from behavgenome.video import clips


def _any_moments(work: Work, count: int) -> dict[Path, list[float]]:
    """Clips are drawn by their length, so that every second is as likely as any other."""
    lengths = dict(work.each(work.some(2 * count), lambda video: clips.timed(video).seconds))
    edges, chosen = np.cumsum([0, *lengths.values()]), defaultdict(list)
    for at in work.rng.uniform(0, edges[-1], count if lengths else 0):
        index = edges.searchsorted(at, "right") - 1
        chosen[list(lengths)[index]].append(at - edges[index])
    return chosen


def _seen_moments(work: Work, count: int, output: Output) -> dict[Path, list[float]]:
    """Moments drawn evenly from the samples, a day at a time, each in the clip that gave its position."""
    videos = {key(clip_name(video)): video for video in work.videos}
    spans = moments.recorded(output).filter(pl.col("name").is_in(list(videos)))
    drawn: list[pl.DataFrame] = []
    views = spans.partition_by("animal", "camera", as_dict=True)
    for day in output.samples():
        for view, own in day.partition_by("animal", "camera", as_dict=True).items():
            if view in views:
                filmed, at = views[view].sort("start"), (own["start"] + own["end"]).to_numpy() // 2
                row = intervals.holder(at, intervals.bounds(filmed))
                held = filmed[row[row >= 0]].select("name", seconds=(pl.Series(at[row >= 0]) - pl.col("zero")) / SECOND)
                drawn = [pl.concat([*drawn, held.with_columns(lot=work.rng.random(len(held)))]).top_k(count, by="lot")]
    if not drawn or drawn[0].is_empty():
        raise InputError("has no sample from these videos", "Name the videos of that study", output.folder)
    return {videos[name]: seconds for name, seconds in drawn[0].group_by("name").agg("seconds").rows()}


def write(work: Work, count: int, seen: Location | None) -> Frames:
    wanted = _seen_moments(work, count, Output.open(seen)) if seen else _any_moments(work, count)
    probes = work.each(sorted(wanted), clips.timed)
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
