"""Reading video, frame by frame."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints
from behavgenome.readers.files import RECOPY
from behavgenome.video.files import DamagedError

Image = NDArray[Any]
RAW = ("h264", "hevc")
OURS = "behavgenome "  # how the comment starts in a video that we wrote
_LOCAL = {"protocol_whitelist": "file"}  # a playlist named like a video could otherwise fetch anything


class Probe(NamedTuple):
    """What can be known of a video without decoding it."""

    stamps: Ints  # of its frames, in order, in ticks
    tick: float
    last_lasts: float  # seconds
    whole: int  # its frames, with any that its header counts and that are cut off
    raw: bool  # a bare stream, whose stamps are made up
    copyable: bool  # H.264 that is stored in the order in which it is shown
    notes: dict[str, Any]  # what we wrote into it

    @property
    def times(self) -> NDArray[np.float64]:
        return (self.stamps - self.stamps[0]) * self.tick

    @property
    def seconds(self) -> float:
        return float((self.stamps[-1] - self.stamps[0]) * self.tick + self.last_lasts)

    @property
    def fps(self) -> float:
        return len(self.stamps) / self.seconds


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The video stream of a file."""
    try:
        container = av.open(str(path.absolute()), options=_LOCAL, metadata_errors="replace")
    except av.FFmpegError as error:
        raise DamagedError(f"cannot be read as video ({error.strerror})", RECOPY, path) from None
    with container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise DamagedError("holds no video", RECOPY, path)
        yield container.streams.video[0]


def packets(stream: Any) -> Iterator[Any]:
    """As far as the file can be read."""
    with suppress(av.FFmpegError):
        yield from (packet for packet in stream.container.demux(stream) if packet.size)


def notes_of(stream: Any) -> dict[str, Any]:
    """Empty if the video is not ours or they are damaged."""
    comment = stream.container.metadata.get("comment", "")
    with suppress(ValueError):
        if comment.startswith(OURS + "{"):
            return dict(json.loads(comment.removeprefix(OURS)))
    return {}


def _usual_step(stamps: Ints) -> float | None:
    """Ticks from one frame to the next, apart from pauses."""
    steps = np.diff(np.unique(stamps))
    return float(steps[steps <= 2 * np.median(steps)].mean()) if len(steps) else None


def probe(path: Path) -> Probe:
    with opened(path) as stream:
        raw, codec, tick = stream.container.format.name in RAW, stream.codec_context, float(stream.time_base)
        read = [(n if raw else p.dts if p.pts is None else p.pts, p.is_discard) for n, p in enumerate(packets(stream))]
        stored = np.array([stamp for stamp, hidden in read if stamp is not None and not hidden], np.int64)
        if not len(stored) or not codec.width:
            raise DamagedError("holds no frame", RECOPY, path)
        step, hidden = _usual_step(stored), len(read) - len(stored)  # an editor's cut hides the frames before it
        usual = step * tick if step else float(1 / (stream.guessed_rate or 1))
        in_order = not (codec.has_b_frames or hidden) and bool((np.diff(stored) > 0).all())
        whole = max(stream.frames - hidden, len(stored))
        return Probe(np.sort(stored), tick, usual, whole, raw, codec.name == "h264" and in_order, notes_of(stream))


def timed(path: Path) -> Probe:
    """`probe`, for steps that need to know when each frame was taken."""
    if (found := probe(path)).raw:
        raise InputError("is a raw stream with no frame times", "Run behavgenome video prepare on it first", path)
    return found


def _sound(stream: Any) -> Iterator[Any]:
    """Decoded frames. After a damaged one, those that build on it are left out too."""
    spoilt = False
    for packet in (packet for part in (packets(stream), [None]) for packet in part):
        try:
            decoded = stream.codec_context.decode(packet)
        except av.FFmpegError:
            decoded, spoilt = [], True
        for frame in decoded:
            spoilt = frame.is_corrupt or (spoilt and not frame.key_frame)
            if not spoilt:
                yield frame


def decode(path: Path, found: Probe, first: int = 0) -> Iterator[tuple[int, Any]]:
    """Each sound frame from number `first` on, with its number."""
    with opened(path) as stream:
        stream.codec_context.thread_count = 1  # the network has the other cores, and threads hide damage
        number, ordered = -1, found.raw or (stream.container.format.name == "avi" and stream.codec_context.has_b_frames)
        if first and not ordered:
            with suppress(av.FFmpegError):
                stream.container.seek(int(found.stamps[first]), stream=stream)
        for frame in _sound(stream):
            number = number + 1 if ordered or frame.pts is None else int(found.stamps.searchsorted(frame.pts))
            if first <= number < len(found.stamps):
                first = number + 1  # a damaged stamp must not turn time back
                yield number, frame


def turns(frame: Any) -> int:
    """The quarter turns that make a frame upright."""
    return round(frame.rotation / 90)


def upright_size(frame: Any) -> tuple[int, int]:
    return (frame.height, frame.width) if turns(frame) % 2 else (frame.width, frame.height)


def picture(
    frame: Any, size: tuple[int, int] | None = None, colours: str = "bgr24", scaler: VideoReformatter | None = None
) -> Image:
    """A frame the way up that a player shows it. Keeping one `scaler` for a clip saves setting it up each time."""
    width, height = (size or upright_size(frame))[:: -1 if turns(frame) % 2 else 1]
    scaled = (scaler or VideoReformatter()).reformat(frame, width, height, colours, interpolation="FAST_BILINEAR")
    return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns(frame)))


def stills(path: Path, found: Probe, numbers: Iterable[int]) -> Iterator[tuple[int, Image]]:
    """These frames, in order, less any that are damaged."""
    frames: Iterator[tuple[int, Any]] = iter(())
    at, frame, scaler = -1, None, VideoReformatter()
    for number in sorted(set(numbers)):
        if frame is None or number - at > found.fps * 3:
            at, frames = -1, decode(path, found, number)
        while at < number:
            at, frame = next(frames, (len(found.stamps), None))
        if at == number:
            yield number, picture(frame, scaler=scaler)
