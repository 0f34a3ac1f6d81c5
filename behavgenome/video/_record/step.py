"""From a camera to clips."""

import math
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from threading import Event

from pydantic import TypeAdapter

from behavgenome.core import clock
from behavgenome.core.errors import InputError
from behavgenome.core.limits import check_range
from behavgenome.core.names import file_name
from behavgenome.core.settings import TimeOfDay, check_timezone
from behavgenome.core.timeline import SECOND
from behavgenome.store.output import Location
from behavgenome.video import _libraries as libraries


def record(
    source: str | int,
    out: Location,
    *,
    name: str = "camera",
    since: str = "00:00",
    until: str = "00:00",
    clip: str | float = "10min",
    stop_after: str | float | None = None,
    size: tuple[int, int] | None = None,
    fps: float | None = None,
    min_free: float = 2.0,
    timezone: str | None = None,
    stop: Event | None = None,
    say: Callable[[str], object] = lambda text: None,
) -> list[Path]:
    """Record a camera as clips, each day between two clock times.

    Parameters
    ----------
    source
        "pi" for a Raspberry Pi's camera, or what OpenCV opens: a camera's number, a device or a stream's address.
        A video file stands in for a camera, and plays at its own rate.
    out
        The folder for the clips.
    name
        What each clip's name starts with. Its date and time follow.
    since, until
        The clock times at which to start and stop each day. If they are the same, it records day and night.
    clip
        The length of each clip. Clips change on the clock, counting from `since`.
    stop_after
        Stop for good after this long, such as "30s". By default it goes on until `stop` is set.
    size, fps
        The width and height, and the frames a second, to ask the camera for.
    min_free
        Raise an error once the disk has fewer GB than this free.
    timezone
        The zone of `since`, `until` and the clips' names. By default it is this machine's.
    stop
        Set this from another thread to end the recording.
    say
        Called with each piece of news, such as a new clip or a lost camera.

    Returns
    -------
    list of Path
        The clips, as raw H.264. Beside each lies a `.times.csv` with the time of every frame, for `prepare`.

    Notes
    -----
    When the camera stalls for 2 s or is lost, the clip ends, and a new one begins when frames come again. The gap is
    not recorded time, so it never counts as an animal out of view. A power cut loses at most the last few seconds.

    Examples
    --------
    >>> import behavgenome
    >>> clips = behavgenome.video.record("videos/north_20220512_090000.mp4", "raw", stop_after="2s", min_free=0.1)
    >>> clips[0].suffix, clips[0].with_suffix(".times.csv").exists()
    ('.h264', True)
    """
    libraries.require(libraries.CODECS)
    from tzlocal import get_localzone_name

    from behavgenome.video._record import cameras, recorder

    if source == cameras.PI and find_spec("picamera2") is None:
        remedy = "Install python3-picamera2 with apt, and make the environment with --system-site-packages"
        raise InputError("a Raspberry Pi camera needs picamera2, which this Python lacks", remedy)
    seconds = round(clock.duration(clip) / SECOND)
    check_range(1, 86_400, clip=seconds)
    check_range(0.5, 1000, fps=fps)
    check_range(0, min_free=min_free)
    opens, closes = map(TypeAdapter(TimeOfDay).validate_python, (since, until))
    end = math.inf if stop_after is None else cameras.now() + clock.duration(stop_after)
    hours = recorder.RecordingHours(check_timezone(timezone or get_localzone_name()), opens, closes, seconds, end)
    (folder := Path(out)).mkdir(parents=True, exist_ok=True)
    camera, stop = partial(cameras.shots, str(source), size, fps), stop or Event()
    made = recorder.Recorder(camera, folder, file_name(name), hours, min_free * 1e9, stop, say).run()
    if not made and not stop.is_set():
        raise InputError("nothing was recorded", "Check the camera, and that the time is between --from and --until")
    return made
