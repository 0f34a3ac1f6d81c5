"""Reading video, frame by frame."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints
from behavgenome.readers.files import RECOPY
from behavgenome.video._files import DamagedError

Image = NDArray[Any]
RAW = ("h264", "hevc")
OURS = "behavgenome "  # how the comment starts in a video that we wrote
_LOCAL = {"protocol_whitelist": "file"}  # a playlist named like a video could otherwise fetch anything
_READ_AHEAD = 32  # frames that a decoder may have taken in beyond the last that it gave out


class Probe(NamedTuple):
    """What can be known of a video without decoding it."""

    stamps: Ints  # of its frames, in order, in ticks
    tick: float
    last_lasts: float  # seconds
    whole: int  # its frames, with any that its header counts and that are cut off
    raw: bool  # a bare stream, whose stamps are made up
    copyable: bool  # H.264 that is stored in the order in which it is shown
    notes: dict[str, Any]  # what we wrote into it
    keys: Ints  # the numbers of the frames at which decoding can start

    @property
    def times(self) -> NDArray[np.float64]:
        return (self.stamps - self.stamps[0]) * self.tick

    @property
    def seconds(self) -> float:
        return float((self.stamps[-1] - self.stamps[0]) * self.tick + self.last_lasts)

    @property
    def fps(self) -> float:
        return len(self.stamps) / self.seconds

    def key_for(self, number: int) -> int:
        """The last frame up to this one at which decoding can start."""
        return int(self.keys[self.keys.searchsorted(number, "right") - 1])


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
        stream = container.streams.video[0]
        stream.codec_context.thread_count = 1  # the network has the other cores, and threads hide damage
        yield stream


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


def _stamp(packet: Any) -> Any:
    return packet.dts if packet.pts is None else packet.pts


def _by_count(stream: Any) -> bool:
    """Whether its stamps do not say which frame is which, so that only counting from the start does."""
    name = stream.container.format.name
    return name in RAW or (name == "avi" and bool(stream.codec_context.has_b_frames))


def probe(path: Path) -> Probe:
    with opened(path) as stream:
        raw, codec, tick = stream.container.format.name in RAW, stream.codec_context, float(stream.time_base)
        read = [(n if raw else _stamp(p), p.is_keyframe, p.is_discard) for n, p in enumerate(packets(stream))]
        shown = [(stamp, key) for stamp, key, hidden in read if stamp is not None and not hidden]
        stored, is_key = np.array(shown, np.int64).reshape(-1, 2).T
        if not len(stored) or not codec.width:
            raise DamagedError("holds no frame", RECOPY, path)
        step, hidden = _usual_step(stored), len(read) - len(stored)  # an editor's cut hides the frames before it
        usual = step * tick if step else float(1 / (stream.guessed_rate or 1))
        in_order = not (codec.has_b_frames or hidden) and bool((np.diff(stored) > 0).all())
        whole, stamps = max(stream.frames - hidden, len(stored)), np.sort(stored)
        keys = np.union1d([0], stamps.searchsorted(stored[:0] if _by_count(stream) else stored[is_key > 0]))
        return Probe(stamps, tick, usual, whole, raw, codec.name == "h264" and in_order, notes_of(stream), keys)


def timed(path: Path) -> Probe:
    """`probe`, for steps that need to know when each frame was taken."""
    if (found := probe(path)).raw:
        raise InputError("is a raw stream with no frame times", "Run behavgenome video prepare on it first", path)
    return found


def _undamaged(stream: Any, coded: Iterable[Any]) -> Iterator[Any]:
    """Decoded frames. After a damaged one, those that build on it are left out too."""
    spoilt = False
    for packet in chain(coded, [None]):
        try:
            decoded = stream.codec_context.decode(packet)
        except av.FFmpegError:
            decoded, spoilt = [], True
        for frame in decoded:
            spoilt = frame.is_corrupt or (spoilt and not frame.key_frame)
            if not spoilt:
                yield frame


def _frames_from(stream: Any, unread: Iterator[Any], found: Probe, first: int) -> Iterator[tuple[int, Any]]:
    """Each undamaged frame from number `first` on, out of the packets that are still `unread`.

    Packets before its key frame are read and passed over, which is quick. The libraries' own seeking is not exact
    where a file has no index: in .mts and .mpg it lands after the key frame, or gives frames their neighbours' stamps.
    """
    if key := found.key_for(first):
        stream.codec_context.flush_buffers()
        unread = dropwhile(lambda packet: not (packet.is_keyframe and _stamp(packet) == found.stamps[key]), unread)
    number, counting = key - 1, _by_count(stream)
    for frame in _undamaged(stream, unread):
        number = number + 1 if counting or frame.pts is None else int(found.stamps.searchsorted(frame.pts))
        if first <= number < len(found.stamps):
            first = number + 1  # a damaged stamp must not turn time back
            yield number, frame


def decode(path: Path, found: Probe, first: int = 0) -> Iterator[tuple[int, Any]]:
    """Each undamaged frame from number `first` on, with its number."""
    with opened(path) as stream:
        yield from _frames_from(stream, packets(stream), found, first)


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
    # FAST_BILINEAR would move things to the left, by about a pixel of the smaller picture.
    scaled = (scaler or VideoReformatter()).reformat(frame, width, height, colours, interpolation="BILINEAR")
    return np.ascontiguousarray(np.rot90(scaled.to_ndarray(), turns(frame)))


def stills(path: Path, found: Probe, numbers: Iterable[int]) -> Iterator[tuple[int, Image]]:
    """These frames, in order, less any that are damaged."""
    with opened(path) as stream:
        unread, scaler = packets(stream), VideoReformatter()
        at, frame, frames = -1, None, None
        for number in sorted(set(numbers)):
            if frames is None or found.key_for(number) > at + _READ_AHEAD:
                frames = _frames_from(stream, unread, found, number)
            while at < number:
                at, frame = next(frames, (len(found.stamps), None))
            if at == number and frame is not None:
                yield number, picture(frame, scaler=scaler)
