"""Cameras as streams of H.264 frames, each with the moment at which it was taken."""

import queue
import time
from collections.abc import Generator
from contextlib import closing
from fractions import Fraction
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import av
import cv2

from behavgenome.core.timeline import SECOND
from behavgenome.video._codec.encode import to_frame

PI = "pi"
_PATIENCE = 5  # seconds with no frame, after which a camera is lost
_USUAL_FPS = 30


class Shot(NamedTuple):
    instant: int
    data: bytes
    key: bool  # a clip can start here


class LostError(Exception):
    """The camera cannot be opened, or has stopped."""


Shots = Generator[Shot, None, None]


def now() -> int:
    return time.time_ns() // 10**6


def _from_pi(size: tuple[int, int] | None, fps: float | None) -> Shots:
    """The Pi encodes by itself, and its sensor stamps each frame."""
    shots: queue.Queue[Shot] = queue.Queue()
    encoder = import_module("picamera2.encoders").H264Encoder(repeat=True, iperiod=round(fps or _USUAL_FPS))

    class Collector(import_module("picamera2.outputs").Output):  # type: ignore[misc]
        def outputframe(self, frame: Any, keyframe: bool = True, timestamp: int = 0, *_: Any, **__: Any) -> None:
            # The stamp counts microseconds from the first frame's, which counts from the machine's start.
            age = time.monotonic_ns() // 1000 - encoder.firsttimestamp - timestamp
            shots.put(Shot(now() - (age // 1000 if 0 <= age < _PATIENCE * 10**6 else 0), bytes(frame), bool(keyframe)))

    try:
        with closing(import_module("picamera2").Picamera2()) as camera:
            main, controls = {"size": size} if size else {}, {"FrameRate": fps} if fps else {}
            camera.configure(camera.create_video_configuration(main=main, controls=controls))
            try:
                camera.start_recording(encoder, Collector())
                while True:
                    yield shots.get(timeout=_PATIENCE)
            finally:
                camera.stop_recording()  # closing the camera would leave the encoder's thread and device open
    except (queue.Empty, RuntimeError, IndexError, OSError) as error:
        raise LostError(str(error) or "it sent no frame") from None


def _encoder(frame: Any, fps: float) -> Any:
    """Each frame comes out at once, in order, and each key frame carries the headers that a clip starts with."""
    codec: Any = av.CodecContext.create("libx264", "w")
    codec.height, codec.width = frame.height, frame.width
    codec.pix_fmt, codec.framerate = "yuv420p", Fraction(fps).limit_denominator(1000)
    codec.time_base, codec.options = 1 / codec.framerate, {"preset": "superfast", "tune": "zerolatency", "crf": "21"}
    return codec


def _capture(source: str, size: tuple[int, int] | None, fps: float | None) -> Any:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)  # it would repeat itself at each retry
    waits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, _PATIENCE * SECOND, cv2.CAP_PROP_READ_TIMEOUT_MSEC, _PATIENCE * SECOND]
    if "://" in source:
        return cv2.VideoCapture(source, cv2.CAP_FFMPEG, waits)
    capture = cv2.VideoCapture(int(source)) if source.isdecimal() else cv2.VideoCapture(source)
    if size:
        capture.set(cv2.CAP_PROP_FRAME_WIDTH, size[0])
        capture.set(cv2.CAP_PROP_FRAME_HEIGHT, size[1])
    if fps:
        capture.set(cv2.CAP_PROP_FPS, fps)
    return capture


def _from_opencv(source: str, size: tuple[int, int] | None, fps: float | None) -> Shots:
    """Frames are stamped as they arrive. A file stands in for a camera, and plays at its own rate."""
    capture, began = _capture(source, size, fps), time.monotonic()
    codec, count, keyed_second = None, 0, 0
    try:
        rate = own if 0 < (own := capture.get(cv2.CAP_PROP_FPS)) < 1000 else fps or _USUAL_FPS
        playing = Path(source).is_file()
        while (read := capture.read())[0]:
            if playing:
                time.sleep(max(began + count / rate - time.monotonic(), 0))
            instant, frame = now(), to_frame(read[1])
            codec = codec or _encoder(frame, rate)
            frame.pts, count = count, count + 1
            if instant // SECOND != keyed_second:  # on each second of the clock, so that clips can start on time
                frame.pict_type, keyed_second = av.video.frame.PictureType.I, instant // SECOND
            yield from (Shot(instant, bytes(packet), packet.is_keyframe) for packet in codec.encode(frame))
    finally:
        capture.release()
    raise LostError("it sends no more frames" if count else "it cannot be opened")


def shots(source: str, size: tuple[int, int] | None, fps: float | None) -> Shots:
    """Frames until the camera is lost. Closing the stream lets the camera go."""
    return _from_pi(size, fps) if source == PI else _from_opencv(source, size, fps)
