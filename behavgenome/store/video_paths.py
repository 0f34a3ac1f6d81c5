"""The way from an output folder to a video, written so that it names no folder outside the study's.

Each such folder is stored as a short mark. That is enough to pick it from its neighbours, and too little to name it.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MARKED = "?"


def _mark(name: str) -> str:
    return _MARKED + hashlib.sha256(os.fsencode(name)).hexdigest()[:3]


def way(video: Path, base: Path, out: Path) -> str:
    """`base` is the study's folder. It and `out` are resolved, and `video` starts from it."""
    whole = Path(os.path.normpath(base / video))
    steps = Path(os.path.relpath(whole, out)).parts
    named = len(whole.relative_to(base).parts) if whole.is_relative_to(base) else 1
    return "/".join([*(step if step == ".." else _mark(step) for step in steps[:-named]), *steps[-named:]])


def _follow(folder: Path, steps: tuple[str, ...]) -> list[Path]:
    if not steps:
        return [folder] if folder.is_file() else []
    with suppress(OSError):  # not a folder, or not ours to look in
        marked = steps[0].startswith(_MARKED) and not (folder / steps[0]).exists()
        names = [name for name in os.listdir(folder) if _mark(name) == steps[0]] if marked else steps[:1]  # noqa: PTH208
        return [file for name in names for file in _follow(folder / name, steps[1:])]
    return []


def find(out: Path, stored: str) -> Path | None:
    """The video, unless it has gone or two fit."""
    out, steps = out.resolve(), PurePosixPath(stored).parts
    found = _follow(out, steps)
    if not found and _MARKED in stored:  # the study and its output folder may have moved, and left the videos behind
        down = tuple(step for step in steps if step != "..")
        found = next(filter(None, (_follow(above, down) for above in out.parents)), [])
    return found[0] if len(found) == 1 else None
