"""Clips with what the study made of them drawn on, to check the numbers by eye."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core import clock, intervals, timeline
from behavgenome.core.errors import InputError
from behavgenome.core.limits import check_range
from behavgenome.core.names import file_name, pick
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import UNDATED
from behavgenome.readers import study_file
from behavgenome.readers.clip_names import clip_name
from behavgenome.store import clip_times
from behavgenome.store.output import Location, Output
from behavgenome.video import _libraries as libraries


class _Window(NamedTuple):
    """Time on the line, and what to show of it."""

    start: int
    end: int
    title: str
    cages: list[str] | None = None
    clip: str | None = None


def _clip_window(coverage: pl.DataFrame, clip: str) -> _Window:
    name = pick(clip_name(clip) if "/" not in clip or Path(clip).suffix else clip, coverage["clip"].unique(), "clip")
    start, end = intervals.bounds(coverage.filter(clip=name))
    return _Window(int(start.min()), int(end.max()), "", clip=name)


def _event_windows(output: Output, coverage: pl.DataFrame, event: str) -> Iterator[_Window]:
    events = output.whole("event")
    label = pick(event, events["label"].unique(), "event")
    whole = events.filter(label=label).group_by("id").agg(pl.col("start").min(), pl.col("end").max(), "animal")
    for _, start, end, animals in whole.sort("start", "id").rows():
        there = coverage.filter(pl.col("animal").is_in(animals), pl.col("start") < end, pl.col("end") > start)
        if len(there):
            yield _Window(start, end, label, there["cage"].unique().to_list())


def _locus_window(output: Output, when: str) -> _Window:
    found = clip_times.find(output.folder, when).row(0, named=True)
    origin = output.genome.origins[found["chrom"]]
    return _Window(origin + found["start"], origin + found["end"], "")


def _spans(coverage: pl.DataFrame, window: _Window) -> pl.DataFrame:
    """A row for each clip in the window, whichever animals and days it has."""
    rows = intervals.clip(coverage, intervals.spans([window.start], [window.end]))
    rows = rows.filter(pl.col("cage").is_in(window.cages) if window.cages else True)
    rows = rows.filter(pl.col("clip") == window.clip if window.clip else True)
    whole = pl.col("start").min(), pl.col("end").max(), pl.col("cage", "camera", "zero", "fps", "status").first()
    return rows.group_by("source", "clip").agg(whole).sort("start", "clip")


def _windows(
    output: Output, coverage: pl.DataFrame, clip: str | None, event: str | None, locus: str | None, margin: int
) -> list[_Window]:
    if sum(map(bool, (clip, event, locus))) != 1:
        raise InputError("it is not clear what to show", "Give one of --clip, --event and --locus")
    if clip:
        return [_clip_window(coverage, clip)]
    windows = _event_windows(output, coverage, event) if event else [_locus_window(output, locus or "")]
    return [window._replace(start=window.start - margin, end=window.end + margin) for window in windows]


def overlay(
    study: Location,
    out: Location,
    to: Location = "overlays",
    *,
    clip: str | None = None,
    event: str | None = None,
    locus: str | None = None,
    margin: str | float = "5s",
    longest: str | float = "10min",
    most: int = 5,
    progress: Progress = silent,
) -> list[Path]:
    """Draw a run's masks, names, zones and clock time on its videos, to check them by eye.

    Give one of `clip`, `event` and `locus`.

    Parameters
    ----------
    study
        The study file.
    out
        The output folder of its finished run.
    to
        The folder for the new videos.
    clip
        The name of a clip to show.
    event
        The label of the events to show.
    locus
        A locus or a clock time to show.
    margin
        How much to show before and after an event or a locus.
    longest
        The most that one video shows.
    most
        How many events to show, from the first that was filmed.
    progress
        Wraps the list of videos to write, as a progress bar does. By default nothing is shown.

    Returns
    -------
    list of Path
        An MP4 file for each camera and each event.

    Notes
    -----
    Time with no video is cut out, so a video may be shorter than its event; the clock in the picture shows the jump.
    A body that has no name is grey, with a question mark.

    Examples
    --------
    >>> import behavgenome
    >>> videos = behavgenome.video.overlay("study.toml", "out", clip="north_20220512_090000", longest="3s")
    >>> [video.name for video in videos]
    ['north_20220512_090000_overlay.mp4']
    """
    libraries.require(libraries.CODECS)
    from behavgenome.video._overlay.draw import Painter

    check_range(1, most=most)
    output, limit = Output.open(out), clock.duration(longest)
    coverage = clip_times.filmed(output)
    films = {}
    for window in _windows(output, coverage, clip, event, locus, clock.duration(margin))[:most]:
        for (cage, camera), spans in _spans(coverage, window).partition_by("cage", "camera", as_dict=True).items():
            first = spans["start"][0]
            when = f"{timeline.local(first, output.timezone):%Y%m%d_%H%M%S}" if first < UNDATED else None
            words = [window.clip, "overlay"] if window.clip else [window.title, cage, when or spans["clip"][0], camera]
            path = Path(to, "_".join(file_name(word) for word in words if word) + ".mp4")
            films[path] = intervals.clip(spans, intervals.spans([first], [first + limit])), window.title
    if not films:
        raise InputError("no camera was running then", "See what was recorded with behavgenome locus")
    painter = Painter(study_file.located(study), output)
    for path, (spans, title) in progress(list(films.items()), "Drawing"):
        painter.film(spans, title, path)
    return list(films)
