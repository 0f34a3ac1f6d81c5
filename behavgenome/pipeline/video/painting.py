"""A stretch of a study's clips as a video, with its zones, masks, names and clock drawn on."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import identity, naming, timing
from behavgenome.core import timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import key
from behavgenome.core.timeline import SECOND, UNDATED
from behavgenome.pipeline import clip_stage, plan
from behavgenome.pipeline.jobs import ClipJob
from behavgenome.pipeline.video.track import with_detections
from behavgenome.readers import study_file, trackers
from behavgenome.store import video_paths
from behavgenome.store.output import Output
from behavgenome.video import clips, drawing, encoding


class Painter:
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
        if not (video := video_paths.find(self.output.folder, found["path"][0])):
            raise InputError(f"the video of {quote(clip)} has moved", "Run the study again")
        return job, video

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
        job, video = self._inputs(span["source"], span["clip"])
        found, (bodies, parts, step) = clips.timed(video), self._marks(job, span["status"] != covering.FAILED)
        ms = (np.arange(len(found.stamps)) / span["fps"] if span["fps"] else found.times) * SECOND
        camera, stamps, scaler = span["camera"], bodies["ms"].to_numpy(), clips.VideoReformatter()
        maps = [m for m in job.zone_maps if m.start <= span["start"] < m.end and m.serves(span["cage"])]
        shapes = (m.shapes(camera) for m in maps if m.camera is None or key(m.camera) == key(camera or ""))
        outlines = drawing.zone_outlines({name: wkb for own in shapes for name, wkb in own.items()})
        first = min(int(ms.searchsorted(span["start"] - span["zero"])), len(ms) - 1)
        for number, frame in clips.decode(video, found, first):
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
        encoding.earlier_notes(path)
        with encoding.writing(path, {"overlay": True}) as container:
            encoder, seconds, last = None, 0.0, None
            for at, fps, image in (f for span in spans.to_dicts() for f in self.frames(span, title)):
                encoder = encoder or encoding.Encoder(container, fps, quality=23)
                seconds += 0 if last is None else (at - last) / SECOND if 0 < at - last < SECOND else 1 / fps
                encoder.add(encoding.to_frame(image), seconds)
                last = at
            if encoder is None:
                raise InputError("the video has no frame at that time", "Choose a longer stretch")
            encoder.finish()
