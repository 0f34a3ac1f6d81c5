"""One recorded clip to seekable video that runs at its true rate."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from behavgenome.core.errors import InputError
from behavgenome.core.tables import Floats
from behavgenome.core.timeline import SECOND
from behavgenome.readers.files import RECOPY
from behavgenome.sampling.timing import DRIFT
from behavgenome.video._codec import decode, encode, frame_times
from behavgenome.video._codec.decode import Probe
from behavgenome.video._codec.encode import TICK
from behavgenome.video._files import CAMERAS, DamagedError, prepared_from


class Pace(NamedTuple):
    """What the user knows of clips that have no frame times beside them."""

    seconds: float | None = None  # of a whole clip
    fps: float | None = None  # nominal


class PreparedClip(NamedTuple):
    """A prepared clip, as it is noted inside its video."""

    start: int | None
    frames: int
    seconds: float
    timed_by: str
    copied: bool
    kept: bool = False  # it is from before the clip was damaged or cut short


def _as_noted(notes: dict[str, Any]) -> PreparedClip:
    return PreparedClip(**{name: notes[name] for name in PreparedClip._fields if name in notes})


def _times(video: Path, found: Probe, pace: Pace) -> tuple[Floats, int | None, str]:
    """Seconds from the clip's start to each frame and to its end, its start, and what said so."""
    count = len(found.stamps)
    if (path := frame_times.beside(video)).exists():
        instants = frame_times.read(path)
        steps = np.diff(instants)
        usual = float(np.median(steps)) if len(steps) else SECOND / (pace.fps or 30)
        # After a power cut either file may hold a few seconds more than the other.
        if abs(len(instants) - count) * usual > 60 * SECOND:
            problem = f"has {len(instants):,} times for the {count:,} frames of its clip"
            raise InputError(problem, frame_times.REMEDY, path)
        known = instants[:count] - instants[0]
        return np.r_[known, known[-1] + usual] / SECOND, int(instants[0]), "frame times"
    if pace.seconds and (not pace.fps or 1 / DRIFT <= found.whole / pace.seconds / pace.fps <= DRIFT):
        return np.arange(count + 1) * pace.seconds / found.whole, None, "its length"
    if pace.fps:
        return np.arange(count + 1) / pace.fps, None, "the nominal rate"
    if found.raw:
        remedy = "Give the length of a clip, as in --seconds 600, or else its rate with --fps"
        raise InputError("is a raw stream with no frame times", remedy, video)
    return np.r_[found.times, found.seconds], found.notes.get("start"), "its own stamps"


def _copy(video: Path, container: Any, times: Floats) -> None:
    """Give the frames new stamps, without decoding them."""
    ticks = np.round(times / float(TICK)).astype(int).tolist()
    with decode.opened(video) as source:
        stream = container.add_stream_from_template(source)
        for start, end, packet in zip(ticks, ticks[1:], decode.packets(source), strict=False):
            packet.stream, packet.time_base = stream, TICK
            packet.pts, packet.dts, packet.duration = start, start, end - start
            container.mux(packet)


def _halves(frame: Any) -> Iterator[Any]:
    """The left and right of a frame, as planes that go to the encoder with no change of colours."""
    frame = frame.reformat(format="yuv420p")
    planes = [np.frombuffer(p, np.uint8)[: p.height * p.line_size].reshape(p.height, -1) for p in frame.planes]
    width, height = frame.width // 4 * 2, frame.height // 2 * 2
    for left in (0, frame.width // 4 * 2):
        cut = (
            plane[: height // n, left // n : (left + width) // n] for plane, n in zip(planes, (1, 2, 2), strict=True)
        )
        half = np.concatenate([plane.ravel() for plane in cut]).reshape(-1, width)
        yield av.VideoFrame.from_numpy_buffer(half, "yuv420p")


def _encode(video: Path, found: Probe, containers: list[Any], times: Floats) -> None:
    encoders, number = [encode.Encoder(c, (len(times) - 1) / times[-1]) for c in containers], None
    for number, frame in decode.decode(video, found):
        if number >= len(times) - 1:
            break
        if len(encoders) == 1 or decode.turns(frame):
            frame = encode.to_frame(decode.picture(frame))
        for encoder, view in zip(encoders, [frame] if len(encoders) == 1 else _halves(frame), strict=True):
            encoder.add(view, times[number])
    if number is None:
        raise DamagedError("holds no sound frame", RECOPY, video)
    for encoder in encoders:
        encoder.finish()


def outputs(out: Path, split: bool) -> list[Path]:
    return [out.with_name(f"{out.stem}_{camera}.mp4") for camera in CAMERAS] if split else [out]


def prepare_clip(video: Path, out: Path, pace: Pace, split: bool) -> PreparedClip:
    """Write `video` as the MP4 file `out` or, if `split`, as its `_left` and `_right`. It is done only once.

    An earlier video stays if the clip has lost frames since.
    """
    sources = [path for path in (video, frame_times.beside(video)) if path.exists()]
    origin, paths = prepared_from(sources, *pace), outputs(out, split)
    if any(path.exists() and path.samefile(video) for path in paths):
        raise InputError("would be replaced by its own output", "Choose another output folder", video)
    earlier = [encode.earlier_notes(path) for path in paths]
    # A fingerprint cannot show that damage in the middle has been mended by copying the clip again.
    changed = max(path.stat().st_ctime_ns for path in sources)
    if all(notes.get("origin") == origin for notes in earlier) and changed < paths[0].stat().st_ctime_ns:
        return _as_noted(earlier[0])
    earlier_frames = min(notes.get("frames", 0) for notes in earlier)
    try:
        found = decode.probe(video)
        times, start, timed_by = _times(video, found, pace)
    except DamagedError:
        if not earlier_frames:
            raise
        return _as_noted(earlier[0])._replace(kept=True)
    if len(times) - 1 < earlier_frames:
        return _as_noted(earlier[0])._replace(kept=True)
    # H.264 can mark a crop without re-encoding, but decoders round its left edge, which would shift every zone.
    prepared = PreparedClip(start, len(times) - 1, round(float(times[-1]), 3), timed_by, found.copyable and not split)
    notes = {"origin": origin, **prepared._asdict()}
    del notes["kept"]
    try:
        with ExitStack() as stack:
            containers = [stack.enter_context(encode.writing(path, notes)) for path in paths]
            if prepared.copied:
                _copy(video, containers[0], times)
            else:
                _encode(video, found, containers, times)
    except (av.ArgumentError, av.InvalidDataError):
        raise DamagedError("has frames or times that no MP4 file can hold", RECOPY, video) from None
    return prepared
