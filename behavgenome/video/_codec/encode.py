"""Writing video and pictures."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2

from behavgenome.store.files import aside, in_the_way
from behavgenome.video._codec.decode import OURS, Image, notes_of, opened
from behavgenome.video._files import DamagedError

TICK = Fraction(1, 90_000)


def save(image: Image, path: Path) -> None:
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())


@contextmanager
def writing(path: Path, notes: Mapping[str, Any]) -> Iterator[Any]:
    """An MP4 file that a browser can play and seek in. It appears only once it is whole."""
    options = {"movflags": "faststart", "video_track_timescale": str(TICK.denominator)}
    with aside(path) as draft, av.open(str(draft.absolute()), "w", "mp4", options=options) as container:
        container.metadata["comment"] = OURS + json.dumps(notes)
        yield container


def to_frame(image: Image) -> Any:
    """A picture as an encoder takes it. H.264 needs even sides."""
    even = image[: len(image) & ~1, : image.shape[1] & ~1]
    return av.VideoFrame.from_numpy_buffer(cv2.cvtColor(even, cv2.COLOR_BGR2YUV_I420), "yuv420p")


class Encoder:
    """H.264 with a key frame each second, for quick seeking."""

    def __init__(self, container: Any, fps: float, quality: int = 20) -> None:
        options = {"crf": str(quality), "preset": "superfast", "bf": "0", "g": str(max(round(fps), 1))}
        self._stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1000), options, time_base=TICK)
        self._container, self._lasts = container, round(1 / fps / TICK)

    def add(self, frame: Any, seconds: float) -> None:
        frame.pts, frame.time_base = round(seconds / TICK), TICK
        if not self._stream.codec_context.is_open:
            self._stream.width, self._stream.height, self._stream.pix_fmt = frame.width, frame.height, "yuv420p"
        self._mux(frame)

    def _mux(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._lasts
            self._container.mux(packet)

    def finish(self) -> None:
        self._mux(None)


def earlier_notes(path: Path) -> dict[str, Any]:
    """What we wrote into the video that is about to be replaced. Someone else's file is never replaced."""
    if not path.exists():
        return {}
    with suppress(DamagedError), opened(path) as stream:
        if notes := notes_of(stream):
            return notes
    raise in_the_way(path)
