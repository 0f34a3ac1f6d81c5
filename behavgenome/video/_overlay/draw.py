"""A stretch of a study's clips as a video, with its zones, masks, names and clock drawn on."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import polars as pl
import shapely

from behavgenome.core import timeline
from behavgenome.core.colours import colour
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import key
from behavgenome.core.timeline import SECOND, UNDATED
from behavgenome.identity import assign, naming
from behavgenome.pipeline import clip as clip_stage
from behavgenome.pipeline import plan, reading, sessions
from behavgenome.pipeline.jobs import ClipJob
from behavgenome.readers import study_file
from behavgenome.sampling import coverage as covering
from behavgenome.sampling import timing
from behavgenome.store import video_paths
from behavgenome.store.output import Output
from behavgenome.video._codec import decode, encode
from behavgenome.video._codec.decode import Image
from behavgenome.video._track.step import with_detections

_WHITE, _BLACK, _UNNAMED = (255, 255, 255), (0, 0, 0), (160, 160, 160)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
# Okabe and Ito's, as blue, green and red: two cage mates never get like colours, as their names' own might be.
_ANIMALS = [(0, 159, 230), (233, 180, 86), (115, 158, 0), (167, 121, 204), (66, 228, 240), (0, 94, 213), (178, 114, 0)]
_TINT = 0.35


def animal_colour(place: int) -> tuple[int, int, int]:
    return _ANIMALS[place % len(_ANIMALS)] if place >= 0 else _UNNAMED


def _label(image: Image, text: str, x: float, y: float, ground: tuple[int, ...], size: float = 1) -> None:
    """Text on a plate whose bottom left corner is at x, y, moved where need be to stay in the picture."""
    scale = size * max(min(image.shape[:2]) / 1100, 0.45)
    (width, height), below = cv2.getTextSize(text, _FONT, scale, 1)
    width, height = width + 6, height + below + 4
    left, top = int(max(min(x, image.shape[1] - width), 0)), int(max(min(y, len(image)) - height, 0))
    cv2.rectangle(image, (left, top), (left + width, top + height), ground, -1)
    ink = _BLACK if np.dot(ground, (0.11, 0.59, 0.3)) > 125 else _WHITE
    cv2.putText(image, text, (left + 3, top + height - below - 1), _FONT, scale, ink, 1, cv2.LINE_AA)


def _zone_outlines(zones: Mapping[str, str]) -> list[tuple[str, list[Any]]]:
    """Each zone's rings, from its WKB."""
    shapes = {name: shapely.get_rings(shapely.get_parts(shapely.from_wkb(wkb))) for name, wkb in zones.items()}
    return [
        (name, [shapely.get_coordinates(r).round().astype(np.int32) for r in rings]) for name, rings in shapes.items()
    ]


def _draw_zones(image: Image, outlines: Iterable[tuple[str, list[Any]]]) -> None:
    for name, rings in outlines:
        ink, corner = colour(name)[::-1], rings[0][rings[0].sum(axis=1).argmin()]
        cv2.polylines(image, rings, True, ink, 2)
        _label(image, name, corner[0], corner[1] + min(image.shape[:2]) / 40, ink, 0.65)


def _outline(row: Mapping[str, Any]) -> Any:
    """The mask's, else the box's, else a ring round the position."""
    if row.get("outline"):
        return np.array(row["outline"], np.int32).reshape(-1, 2)
    if row.get("width") and row.get("height"):
        left, top = row.get("left", row["x"] - row["width"] / 2), row.get("top", row["y"] - row["height"] / 2)
        corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * (row["width"], row["height"])
        return np.add(corners, (left, top)).round().astype(np.int32)
    return cv2.ellipse2Poly((round(row["x"]), round(row["y"])), (10, 10), 0, 0, 360, 30)


def _draw_part(image: Image, row: Mapping[str, Any]) -> None:
    cv2.polylines(image, [_outline(row)], True, _WHITE, 1, cv2.LINE_AA)


def _draw_body(image: Image, row: Mapping[str, Any], name: str, ink: tuple[int, int, int]) -> None:
    outline = _outline(row)
    left, top = outline.min(axis=0).clip(0).tolist()
    right, bottom = outline.max(axis=0).clip(0).tolist()
    if (patch := image[top : bottom + 1, left : right + 1]).size:
        filled = cv2.fillPoly(patch.copy(), [outline], ink, offset=(-left, -top))
        patch[:] = cv2.addWeighted(filled, _TINT, patch, 1 - _TINT, 0)
    cv2.polylines(image, [outline], True, ink, 2, cv2.LINE_AA)
    cv2.circle(image, (round(row["x"]), round(row["y"])), 3, _WHITE, -1)
    _label(image, name, left, top, ink)


class Painter:
    """Draws on the videos of one finished run. Names and times are worked out again as the run did."""

    def __init__(self, study: Path, output: Output) -> None:
        self.base, self.output = study.parent, output
        self.study = sessions.expand(with_detections(study_file.read(study), self.base, output.folder)[0], self.base)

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
        clip = reading.read(job.recording, [self.base / file for file in job.files])[0]
        clip = assign.identify(clip, job.recording.animals, job.identity).clip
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
        found, (bodies, parts, step) = decode.timed(video), self._marks(job, span["status"] != covering.FAILED)
        ms = (np.arange(len(found.stamps)) / span["fps"] if span["fps"] else found.times) * SECOND
        camera, stamps, scaler = span["camera"], bodies["ms"].to_numpy(), decode.VideoReformatter()
        maps = [m for m in job.zone_maps if m.start <= span["start"] < m.end and m.serves(span["cage"])]
        shapes = (m.shapes(camera) for m in maps if m.camera is None or key(m.camera) == key(camera or ""))
        outlines = _zone_outlines({name: wkb for own in shapes for name, wkb in own.items()})
        first = min(int(ms.searchsorted(span["start"] - span["zero"])), len(ms) - 1)
        for number, frame in decode.decode(video, found, first):
            if (at := span["zero"] + round(ms[number])) >= span["end"]:
                return
            image = decode.picture(frame, scaler=scaler)
            _draw_zones(image, outlines)
            last = stamps.searchsorted(ms[number] + 1, "right")
            held = last and ms[number] - stamps[last - 1] < max(step, 2) - 1
            rows = bodies[int(stamps.searchsorted(stamps[last - 1])) : int(last)].to_dicts() if held else []
            for row in rows:
                _draw_body(image, row, row["name"], animal_colour(row["place"]))
            if rows and len(parts):
                for row in parts.filter(frame=rows[0]["frame"]).to_dicts():
                    _draw_part(image, row)
            caption = "  ".join(filter(None, [self._clock(at), f"frame {number}", title]))
            _label(image, caption, 0, len(image), _BLACK)
            yield at, found.fps, image

    def film(self, spans: pl.DataFrame, title: str, path: Path) -> None:
        """One camera's stretches, one after another. Time with no video is left out."""
        encode.earlier_notes(path)  # stops if the file is someone else's
        with encode.writing(path, {"overlay": True}) as container:
            encoder, seconds, last = None, 0.0, None
            for at, fps, image in (f for span in spans.to_dicts() for f in self.frames(span, title)):
                encoder = encoder or encode.Encoder(container, fps, quality=23)
                if last is not None:
                    seconds += (at - last) / SECOND if 0 < at - last < SECOND else 1 / fps
                encoder.add(encode.to_frame(image), seconds)
                last = at
            if encoder is None:
                raise InputError("the video has no frame at that time", "Choose a longer stretch")
            encoder.finish()
