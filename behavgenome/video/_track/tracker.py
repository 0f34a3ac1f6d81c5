"""One video to one detections file.

This thread decodes and tracks while others run the network, a few frames ahead.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import polars as pl

from behavgenome.core.footage import BODY, DetectorClass
from behavgenome.core.study import Tracking
from behavgenome.readers.files import RECOPY
from behavgenome.readers.trackers import native
from behavgenome.store.files import digest
from behavgenome.video import _libraries as libraries
from behavgenome.video._codec import decode
from behavgenome.video._codec.decode import Image, Probe
from behavgenome.video._files import DamagedError, camera_of
from behavgenome.video._track import detect, resuming
from behavgenome.video._track.detect import FAINT, Detection, Letterbox
from behavgenome.video._track.model import Model
from behavgenome.video._track.resuming import TrackingResult

_MEMORY = 1.0  # seconds for which a lost track can be picked up again
_ROOM = 1.5  # boxes are enlarged, so that an animal still overlaps itself when frames are left out
_CHANGED = 10  # grey levels, in any patch of 4 by 4 pixels of the network's input, that make a scene no longer still
_LONGEST_SKIP = 2.0  # seconds after which the network sees even a still scene again
_ROWS_HELD = 20_000  # in memory, before they go to disk


class Follower:
    """Links bodies from one look to the next, with a tracker from ultralytics. `step` is the seconds between looks."""

    def __init__(self, tracker: str, confidence: float, step: float) -> None:
        options = SimpleNamespace(
            track_high_thresh=confidence,
            new_track_thresh=confidence,
            track_low_thresh=FAINT,
            track_buffer=max(round(_MEMORY / step), 1),
            match_thresh=0.8,
            fuse_score=False,
            gmc_method=None,  # the camera is fixed
            with_reid=False,
            proximity_thresh=0.5,
            appearance_thresh=0.8,
        )
        trackers = libraries.ultralytics("trackers")
        self._tracker = (trackers.BOTSORT if tracker == "botsort" else trackers.BYTETracker)(options)
        self._boxes = libraries.ultralytics("engine.results").Boxes

    def follow(self, bodies: Sequence[Detection]) -> dict[int, int]:
        """The track of each body that has one, by its place in `bodies`.

        A track counts from its first frame, not its second: whether it is an animal is for the identity step to say.
        """
        table = np.array([(b.left, b.top, b.width, b.height, b.confidence, 0) for b in bodies]).reshape(-1, 6)
        centre, half = table[:, :2] + table[:, 2:4] / 2, table[:, 2:4] * _ROOM / 2
        self._tracker.update(self._boxes(np.c_[centre - half, centre + half, table[:, 4:]], (0, 0)))
        current = (track for track in self._tracker.tracked_stracks if track.frame_id == self._tracker.frame_id)
        return {int(track.idx): track.track_id for track in current}


class _Reading:
    """One reading of a video."""

    def __init__(self, path: Path, found: Probe, model: Model, settings: Tracking) -> None:
        self.settings, self.model, self.times = settings, model, found.times
        self.confidence = settings.confidence or model.confidence
        self.kinds: list[DetectorClass] = model.kinds(settings)
        rate = math.inf if settings.rate == "all" else settings.rate
        self.step = max(round(1 / found.last_lasts / rate), 1) * found.last_lasts
        self._due = self.step - found.last_lasts / 2 if self.step > found.last_lasts else -math.inf
        frames = decode.decode(path, found)
        if (first := next(frames, None)) is None:
            raise DamagedError("holds no sound frame", RECOPY, path)
        self._frames = chain([first], frames)
        self.letterbox = Letterbox.of(decode.upright_size(first[1]), settings.size or model.size, model.stride)
        self.decoded = self.bodies = 0

    def _looks(self) -> Iterator[tuple[int, Image | None]]:
        """The frames to look at. One that shows what the network last saw comes with no image."""
        scaler, looked, seen, last = decode.VideoReformatter(), -math.inf, -math.inf, np.empty(0)
        for number, frame in self._frames:
            self.decoded += 1
            if (time := self.times[number]) - looked < self._due:
                continue
            looked, image = time, decode.picture(frame, self.letterbox.scaled, "rgb24", scaler)
            if self.settings.skip_still:
                grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
                patches = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
                # Against the last frame that the network saw, so that slow movement adds up.
                if time - seen < _LONGEST_SKIP and cv2.norm(patches, last, cv2.NORM_INF) < _CHANGED:
                    yield number, None
                    continue
                seen, last = time, patches
            yield number, image

    def _found(self) -> Iterator[tuple[int, list[Detection]]]:
        """Each look's frame number and detections. A still scene repeats those of the look before."""
        network, ranked = self.model.network(*self.letterbox.padded[::-1]), self.model.ranked

        def find(images: list[Image]) -> list[list[Detection]]:
            outputs = zip(*network.run(self.letterbox.pad(images)), strict=True) if images else ()
            return [detect.detections(own, self.letterbox, self.kinds, self.confidence, ranked) for own in outputs]

        ahead = 2 * network.workers  # batches
        waiting: deque[tuple[dict[int, bool], Future[list[list[Detection]]]]] = deque()
        detections: list[Detection] = []
        with ThreadPoolExecutor(network.workers) as pool:
            # Empty batches at the end push the last real ones out of the queue.
            for batch in chain(_batches(self._looks(), network.batch), [[]] * ahead):
                images = [image for _, image in batch if image is not None]
                waiting.append(({number: image is not None for number, image in batch}, pool.submit(find, images)))
                if len(waiting) > ahead:
                    looks, future = waiting.popleft()
                    results = iter(future.result())
                    for number, fresh in looks.items():
                        detections = next(results) if fresh else detections
                        yield number, detections

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """In the order of `native.TRACKED`."""
        follower = Follower(self.settings.tracker, self.confidence, self.step)
        for number, detections in self._found():
            bodies = [detection for detection in detections if self.kinds[detection.kind].part == BODY]
            tracked = [(bodies[place], track) for place, track in sorted(follower.follow(bodies).items())]
            self.bodies += len(tracked)
            parts = [detection for detection in detections if self.kinds[detection.kind].part != BODY]
            kept = [*tracked, *((detection, None) for detection in parts)]
            when = number, round(float(self.times[number]), 4)
            for detection, track in kept:
                part = self.kinds[detection.kind].part
                yield *when, part, detection.kind, track, *detection[2:-1], detection.confidence, detection.outline
            if not kept:
                yield *when, *[None] * (len(native.TRACKED) - 2)


def _batches(looks: Iterable[tuple[int, Image | None]], images: int) -> Iterator[list[tuple[int, Image | None]]]:
    """Runs of looks that each hold this many `images`, besides the looks that have none."""
    batch, count = [], 0
    for number, image in looks:
        batch.append((number, image))
        if image is not None:
            count += 1
        if count == images:
            yield batch
            batch, count = [], 0
    yield batch


def _track(video: Path, model: Model, settings: Tracking, scratch: Path) -> tuple[pl.LazyFrame, dict[str, Any]]:
    """Rows go to files in `scratch` as they come, so memory does not grow with the clip."""
    found = decode.timed(video)
    reading = _Reading(video, found, model, settings)
    rows, parts = reading.rows(), list[Path]()
    while held := list(islice(rows, _ROWS_HELD)):
        parts.append(scratch / f"{len(parts)}.parquet")
        pl.DataFrame(held, native.TRACKED, orient="row").write_parquet(parts[-1])
    about = {
        "frames": len(found.stamps),
        "fps": found.fps,
        "seconds": found.seconds,
        "start": found.notes.get("start"),
        "prepared": found.notes.get("origin"),
        "frame_size": reading.letterbox.frame,
        "step": reading.step,
        "kinds": reading.kinds,
        "bodies": reading.bodies,
    }
    if (lost := found.whole - reading.decoded) > 1:
        about["damage"] = f"{lost:,} of its {found.whole:,} frames are damaged or missing"
    return pl.scan_parquet(parts, glob=False), about


def track_clip(video: Path, out: Path, model: Model, settings: Tracking) -> TrackingResult:
    """Write the detections of `video` to the file `out`.

    A video that cannot be read gives a file that says so, and its time will not count as recorded. Detections
    from before the video was harmed stay as they are.
    """
    about: dict[str, Any] = {"origin": resuming.origin(video, model, settings), "camera": camera_of(video.stem)}
    with TemporaryDirectory(prefix="behavgenome-") as scratch:
        try:
            rows, found = _track(video, model, settings, Path(scratch))
        except DamagedError as error:
            rows = pl.LazyFrame(schema=native.TRACKED)
            failure = f"the video {error.problem}"
            found = {"failure": failure, "kinds": model.kinds(settings), "step": 0, "seconds": None}
        if found.keys() & {"failure", "damage"}:  # a mended copy may have the same fingerprint
            found["damaged_video"] = digest(video)
        return resuming.store(video, out, rows, about | found)
