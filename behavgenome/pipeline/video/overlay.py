"""Clips with what the study made of them drawn on, to check the numbers by eye."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import identity, naming, timing
from behavgenome.core import clock, intervals, timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import file_name, key, pick
from behavgenome.core.progress import Progress, silent
from behavgenome.core.timeline import SECOND, UNDATED
from behavgenome.pipeline import clip_stage, plan
from behavgenome.pipeline import locus as loci
from behavgenome.pipeline.jobs import ClipJob
from behavgenome.pipeline.video import inputs
from behavgenome.pipeline.video.track import with_detections
from behavgenome.readers import study_file, trackers
from behavgenome.readers.clip_names import clip_name
from behavgenome.store.output import Location, Output
from behavgenome.video import libraries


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
    found = loci.find(output.folder, when).row(0, named=True)
    origin = output.genome.origins[found["chrom"]]
    return _Window(origin + found["start"], origin + found["end"], "")


class _Painter:
    def __init__(self, study: Path, output: Output) -> None:
        self.base, self.output = study.parent, output
        self.study = with_detections(study_file.read(study), self.base, output.folder, [])

    @cached_property
    def _jobs(self) -> dict[tuple[str, str], ClipJob]:
        jobs, _ = plan.clip_jobs(self.study, self.base, plan.zone_maps(self.study, self.base))
        return {(job.source, job.name): job for job in jobs}

    def _inputs(self, source: str, clip: str) -> tuple[ClipJob, Path]:
        if (job := self._jobs.get((source, clip))) is None:
            raise InputError(f"the clip {quote(clip)} has no tracker file of its own", "Run the study again")
        if (found := self.output.table("videos").filter(source=source, clip=clip)).is_empty():
            remedy = 'Add videos = "videos/*.mp4" to its [[recordings]], and run the study again'
            raise InputError(f"no video is named {quote(clip)}", remedy)
        return job, self.output.folder / found["path"][0]

    def _marks(self, job: ClipJob, named: bool) -> tuple[pl.DataFrame, pl.DataFrame, float]:
        """Bodies with their `ms` from the clip's start and their `name`, the other parts, and how long each holds."""
        clip = trackers.read(job.recording, [self.base / file for file in job.files])[0]
        identity.identify(clip, job.recording.animals, job.identity)
        about = clip_stage.describe(clip, job)
        times = timing.timing(clip, about.facts, job.recording, about.start, job.bin_ms)
        who = naming.name_rows(clip, job.recording, about.name, about.animal, job.alone)
        place = who.codes.clip(-1) if named else np.full(len(who.codes), -1)
        names = pl.Series([*who.animals, "?"]).gather(place)
        bodies = clip.rows.with_columns(ms=times.times - times.start, name=names, place=place).drop_nulls(["x", "y"])
        return bodies.sort("ms"), clip.footage.parts if clip.footage else pl.DataFrame({"frame": []}), times.step

    def _clock(self, at: int) -> str:
        if at >= UNDATED:
            return f"{(at - UNDATED) % timeline.DAY / SECOND:.1f} s"
        return f"{timeline.local(at, self.study.timezone):%Y-%m-%d %H:%M:%S.%f}"[:-5]

    def frames(self, span: dict[str, Any], title: str) -> Iterator[tuple[int, float, Any]]:
        """The painted frames of one stretch of a clip, each with its place on the line and the clip's rate."""
        from behavgenome.video import clips, drawing

        job, video = self._inputs(span["source"], span["clip"])
        found, (bodies, parts, step) = clips.timed(video), self._marks(job, span["status"] != covering.FAILED)
        ms = (np.arange(len(found.stamps)) / span["fps"] if span["fps"] else found.times) * SECOND
        camera, stamps, scaler = span["camera"], bodies["ms"].to_numpy(), clips.VideoReformatter()
        maps = [m for m in job.zone_maps if m.start <= span["start"] < m.end and m.serves(span["cage"])]
        shapes = (m.shapes(camera) for m in maps if m.camera is None or key(m.camera) == key(camera or ""))
        outlines = drawing.zone_outlines({name: wkb for own in shapes for name, wkb in own.items()})
        for number, frame in clips.decode(
            video, found, min(int(ms.searchsorted(span["start"] - span["zero"])), len(ms) - 1)
        ):
            if (at := span["zero"] + round(ms[number])) >= span["end"]:
                return
            image = clips.picture(frame, scaler=scaler)
            drawing.zones(image, outlines)
            last = stamps.searchsorted(ms[number] + 1, "right")
            held = last and ms[number] - stamps[last - 1] < max(step, 2) - 1
            rows = bodies[int(stamps.searchsorted(stamps[last - 1])) : int(last)].to_dicts() if held else []
            for row in rows:
                drawing.body(image, row, row["name"], drawing.animal_colour(row["place"]))
            for row in parts.filter(frame=rows[0]["frame"]).to_dicts() if rows and len(parts) else ():
                drawing.part(image, row)
            drawing.caption(image, "  ".join(filter(None, [self._clock(at), f"frame {number}", title])))
            yield at, found.fps, image

    def film(self, spans: pl.DataFrame, title: str, path: Path) -> None:
        """One camera's stretches, one after another. Time with no video is left out."""
        from behavgenome.video import clips

        clips.earlier_notes(path)
        with clips.writing(path, {"overlay": True}) as container:
            encoder, seconds, last = None, 0.0, None
            for at, fps, image in (f for span in spans.to_dicts() for f in self.frames(span, title)):
                encoder = encoder or clips.Encoder(container, fps, quality=23)
                seconds += 0 if last is None else (at - last) / SECOND if 0 < at - last < SECOND else 1 / fps
                encoder.add(image, seconds)
                last = at
            if encoder is None:
                raise InputError("the video has no frame at that time", "Choose a longer stretch")
            encoder.finish()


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
    """Write videos with masks, names, zones and clock time into the folder `to`, and return them.

    `out` holds the study's finished run. Give a `clip`; an `event`'s label, for the first `most` that were filmed;
    or a `locus` or clock time. Each camera gets a video that starts `margin` early and lasts at most `longest`.
    """
    libraries.require(libraries.CODECS)
    inputs.check_range(1, most=most)
    output, limit = Output.open(out), clock.duration(longest)
    coverage = output.on_line("coverage").drop_nulls("clip").with_columns(zero=pl.col("start") - pl.col("clip_ms"))
    films = {}
    for window in _windows(output, coverage, clip, event, locus, clock.duration(margin))[:most]:
        for (cage, camera), spans in _spans(coverage, window).partition_by("cage", "camera", as_dict=True).items():
            first = spans["start"][0]
            when = f"{timeline.local(first, output.study.timezone):%Y%m%d_%H%M%S}" if first < UNDATED else None
            words = [window.clip, "overlay"] if window.clip else [window.title, cage, when or spans["clip"][0], camera]
            path = Path(to, "_".join(file_name(word) for word in words if word) + ".mp4")
            films[path] = intervals.clip(spans, intervals.spans([first], [first + limit])), window.title
    if not films:
        raise InputError("no camera was running then", "See what was recorded with behavgenome locus")
    painter = _Painter(inputs.study_path(study), output)
    for path, (spans, title) in progress(list(films.items()), "Drawing"):
        painter.film(spans, title, path)
    return list(films)
