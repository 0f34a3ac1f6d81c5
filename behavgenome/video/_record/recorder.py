"""Writing a camera's frames as clips, on a daily schedule.

A clip is a raw stream that is only ever appended to, so a power cut loses at most its last seconds.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import time
from itertools import count
from pathlib import Path
from threading import Event
from typing import NamedTuple

from behavgenome.core import timeline
from behavgenome.core.errors import InputError
from behavgenome.core.timeline import SECOND
from behavgenome.video._codec import frame_times
from behavgenome.video._record import cameras
from behavgenome.video._record.cameras import LostError, Shot, Shots

_STALL = 2 * SECOND  # with no frame; the clip then ends, so that the stall is not recorded time
_SYNC = 5 * SECOND  # between forcing the clip onto the disk
_RETRY = 2.0  # seconds until a lost camera is tried again
_NAP = 0.25  # seconds between looks at the clock, outside the recording hours


class RecordingHours(NamedTuple):
    timezone: str
    opens: time
    closes: time  # the same as `opens`: day and night
    clip_seconds: int
    stop_at: float  # an instant, or infinity

    def is_on(self, instant: int) -> bool:
        clock = timeline.local(instant, self.timezone).time()
        within = (
            self.opens <= clock < self.closes if self.opens < self.closes else not self.closes <= clock < self.opens
        )
        return within and instant < self.stop_at

    def slot(self, instant: int) -> int:
        """Clips change on the clock: at 05:30, 05:40 and so on, whenever recording began."""
        clock = timeline.local(instant, self.timezone)
        since = (clock.hour - self.opens.hour) * 3600 + (clock.minute - self.opens.minute) * 60 + clock.second
        return (clock.toordinal() + since // 86_400) * 86_400 + since % 86_400 // self.clip_seconds


class _Clip:
    def __init__(self, folder: Path, name: str, first: Shot, hours: RecordingHours) -> None:
        stem = f"{name}_{timeline.local(first.instant, hours.timezone):%Y%m%d_%H%M%S}"
        # A name comes round again when the clocks go back, or when a Pi starts with the wrong time.
        paths = (folder / (f"{stem}_{number}.h264" if number > 1 else f"{stem}.h264") for number in count(1))
        self.path = next(path for path in paths if not (path.exists() or frame_times.beside(path).exists()))
        self._video = self.path.open("xb", buffering=0)
        self._times = frame_times.beside(self.path).open("xb", buffering=0)
        self._times.write(frame_times.HEADER.encode())
        self.slot, self.frames = hours.slot(first.instant), 0
        self.last = self._synced = first.instant - 1

    def add(self, shot: Shot) -> None:
        self.last = max(shot.instant, self.last + 1)  # frames that waited in a buffer arrive together
        self._video.write(shot.data)
        self._times.write(f"{self.frames},{frame_times.stamp(self.last)}\n".encode())
        self.frames += 1
        if self.last - self._synced > _SYNC:
            self._synced = self.last
            self._sync()

    def _sync(self) -> None:
        os.fsync(self._video.fileno())
        os.fsync(self._times.fileno())

    def close(self) -> None:
        self._sync()
        self._video.close()
        self._times.close()


class Recorder(NamedTuple):
    camera: Callable[[], Shots]
    folder: Path
    name: str
    hours: RecordingHours
    least_free: float  # bytes
    stop: Event
    say: Callable[[str], object]

    def _check_space(self) -> None:
        if (free := shutil.disk_usage(self.folder).free) < self.least_free:
            problem = f"recording stopped, as only {free / 1e9:.2f} GB is free"
            raise InputError(problem, "Move clips elsewhere, or lower --min-free", self.folder)

    def _session(self) -> Iterator[Path]:
        """The clips, each as it begins, of one spell with the camera open."""
        clip = None
        try:
            with closing(self.camera()) as shots:
                for shot in shots:
                    if self.stop.is_set() or not self.hours.is_on(shot.instant):
                        return
                    jumped = clip and abs(shot.instant - clip.last) > _STALL
                    if clip and (jumped or (shot.key and self.hours.slot(shot.instant) != clip.slot)):
                        clip.close()
                        clip = None
                    if shot.key:
                        self._check_space()
                    if shot.key and not clip:
                        clip = _Clip(self.folder, self.name, shot, self.hours)
                        yield clip.path
                    if clip:
                        clip.add(shot)
        finally:
            if clip:
                clip.close()

    def run(self) -> list[Path]:
        """Record until told to stop, or until the schedule's end. Returns the clips."""
        made, last_said = [], None
        while not self.stop.is_set() and (instant := cameras.now()) < self.hours.stop_at:
            wait, news = _NAP, f"Waiting until {self.hours.opens:%H:%M}."
            if self.hours.is_on(instant):
                self._check_space()
                try:
                    for path in self._session():
                        made.append(path)
                        self.say(last_said := f"Recording {path}")
                    continue
                except LostError as error:
                    wait, news = _RETRY, f"The camera is lost ({error}). Trying again every {_RETRY:g} s."
            if news != last_said:
                self.say(last_said := news)
            self.stop.wait(wait)
        return made
