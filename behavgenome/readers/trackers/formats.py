"""Which format a tracker's file has, and its clips as that format's reader parses them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.core.tables import Clip
from behavgenome.core.tracker_formats import TRACKER_FORMATS
from behavgenome.readers import trackers
from behavgenome.readers.files import HDF5, RECOPY, open_hdf5, read_bytes
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers.record import Parsing, TrackerFormat


def named(name: str) -> TrackerFormat:
    return getattr(trackers, trackers.MODULES[name]).FORMAT


def _first(fits: Callable[[TrackerFormat], bool]) -> str | None:
    return next((name for name in TRACKER_FORMATS if fits(named(name))), None)


def _by_header(row: list[str]) -> str | None:
    return _first(lambda format: format.is_header(row))


def recognise(path: Path) -> str | None:
    """The name of the format that a file's content shows."""
    if name := _first(lambda format: format.is_binary(path)):
        return name
    if read_bytes(path, 4) == HDF5:
        with open_hdf5(path) as file:
            return _first(lambda format: format.is_hdf5(file))
    found = sheets.find(path, lambda row: _by_header(row) is not None)
    name = _by_header(found[0].header) if found else None
    return name if name and named(name).is_sheet(found[0]) else None


def require_format(path: Path) -> str:
    if name := recognise(path):
        return name
    raise InputError(
        "this is not the output of a known tracker",
        f"A plain table needs the columns time or frame, animal, x and y. The formats are {', '.join(TRACKER_FORMATS)}",
        path,
    )


def gather(name: str, files: Sequence[Path], base: Path) -> dict[Path, list[Path]]:
    """The files that are read together, under the path that names their clip. Their paths start from `base`."""
    return named(name).gather(files, base)


def parse(name: str, paths: Sequence[Path], parsing: Parsing) -> list[Clip]:
    """The clips in one file, or in one of `gather`'s groups, with all their rows or poses."""
    if not (clips := named(name).read(parsing, *paths)):
        raise InputError("the file has a header and no rows", RECOPY, paths[0])
    return clips
