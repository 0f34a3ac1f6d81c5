"""What a video file's name and bytes say about it, with no decoding."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from behavgenome.core.errors import InputError

CAMERAS = ("left", "right")  # two cameras may be recorded as the halves of one frame
_ENDS = 2**16  # bytes at each end of a file that go into its fingerprint


class DamagedError(InputError):
    """A video of which nothing can be used."""


def camera_of(clip: str) -> str | None:
    return next((camera for camera in CAMERAS if clip.lower().endswith(f"_{camera}")), None)


def recording_of(clip: str) -> str:
    """What the names of a recording's cameras share."""
    return clip.rpartition("_")[0] if camera_of(clip) else clip


def fingerprint(path: Path) -> str:
    """From a file's size and its two ends: quick for months of video, and the same for a copy."""
    with path.open("rb") as file:
        head, size = file.read(_ENDS), file.seek(0, os.SEEK_END)
        file.seek(max(size - _ENDS, 0))
        return f"{size}-{hashlib.sha256(head + file.read()).hexdigest()[:16]}"


def prepared_from(sources: Iterable[Path], seconds: float | None, fps: float | None) -> list[Any]:
    """All that a prepared video depends on: its clip, any frame times, and what was said of its pace."""
    return [*map(fingerprint, sources), seconds, fps]


def require_empty(folder: Path, what: str) -> None:
    """For folders whose content costs someone hours, and so is never replaced."""
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError("is not empty", f"Choose a new folder, so that no {what} is lost", folder)
