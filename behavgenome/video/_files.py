"""Video files as files: telling one from another, and writing one whole or not at all."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from behavgenome.core.errors import InputError

CAMERAS = ("left", "right")  # the halves of one frame
_ENDS = 2**16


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


def digest(path: Path) -> str:
    """From all of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


@contextmanager
def aside(path: Path) -> Iterator[Path]:
    """A hidden name to write to, which becomes `path` once the file is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}.{path.name}")  # machines that share a folder may share a pid
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def in_the_way(path: Path) -> InputError:
    problem = "is in the way of an output, and behavgenome did not write it"
    return InputError(problem, "Move it, or choose another output folder", path)


def require_empty(folder: Path, what: str) -> None:
    """For outputs that cost someone hours."""
    if folder.is_dir() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise InputError("is not empty", f"Choose a new folder, so that no {what} is lost", folder)
