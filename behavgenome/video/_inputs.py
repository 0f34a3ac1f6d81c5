"""Arguments that several video steps take."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key
from behavgenome.core.study import Video
from behavgenome.readers.files import find_files
from behavgenome.store.clip_times import is_video
from behavgenome.store.output import Location

Locations = Location | Sequence[Location]


def paths(given: Locations) -> list[Path]:
    return [Path(path) for path in ([given] if isinstance(given, str | os.PathLike) else given)]


def videos(given: Locations, base: Path = Path()) -> list[Path]:
    """The videos that files, folders and patterns name, from `base`. Other files in a folder are passed over."""
    patterns = [str(path) for path in paths(given)]
    named = set(map(Path, patterns))
    found = [path for path in find_files(patterns, base) if is_video(path) or path in named]
    if not found:
        raise InputError(
            f"there is no video in {listing(patterns, 3)}",
            "Name the files themselves, if they do not end in .mp4, .h264 or the like",
        )
    return found


def output_names(files: Sequence[Path], suffix: str) -> list[Path]:
    """A name for each file's output. Folders are kept only where names alone would clash."""
    names = [Path(file.stem + suffix) for file in files]
    if len({key(str(name)) for name in names}) < len(names):
        root = os.path.commonpath([file.resolve().parent for file in files])
        names = [file.resolve().relative_to(root).with_suffix(suffix) for file in files]
    refuse_clashes(files, names)
    return names


def refuse_clashes(files: Sequence[Path], names: Sequence[Path]) -> None:
    """Stop if two files would have one output, as a.h264 and a.mp4 would."""
    first: dict[Path, Path] = {}
    for file, name in zip(files, names, strict=True):
        if (twin := first.setdefault(name, file)) != file:
            raise InputError(f"is the same clip as {quote(twin)}", "Leave one out, with a pattern such as *.mp4", file)


def settings(given: Video | None = None, **options: Any) -> Video:
    """Options in place of those in `given`, checked as a study's [video] is. None changes nothing."""
    chosen = {name: value for name, value in options.items() if value is not None}
    try:
        return Video.model_validate((given.model_dump() if given else {}) | chosen)
    except ValidationError as error:
        fault = error.errors()[0]
        problem = f"{fault['loc'][0]} = {quote(fault['input'])} cannot be used"
        raise InputError(problem, fault["msg"].replace("Input", "It", 1)) from None


def frame_range(frames: str | range | None) -> range:
    """`800-1099` includes both ends, and either may be left off."""
    if isinstance(frames, range):
        return frames
    if match := re.fullmatch(r"(\d{0,18})\s*[-:]\s*(\d{0,18})", (frames or "-").strip()):
        chosen = range(int(match[1] or 0), int(match[2] or 2**62) + 1)
    if not match or not chosen:
        raise InputError(f"{quote(frames)} is not a range of frames", "Write it like 800-1099, counting from 0")
    return chosen
