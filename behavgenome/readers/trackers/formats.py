"""Which reader takes which tracker's files. A new format is a module, and a line in each table that fits."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core.errors import InputError
from behavgenome.core.study import Format, Recording
from behavgenome.core.tables import Clip
from behavgenome.readers import idtracker_session
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, RECOPY, open_hdf5, read_bytes
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import cbc, deeplabcut, ethovision, idtracker, mot, native, sleap, table, yolo
from behavgenome.readers.trackers.poses import DEFAULT_CONFIDENCE

# A likelihood is a keypoint's. A box counts for more, and trackers follow one down to a confidence of 0.1.
_USUAL_CONFIDENCE = {"likelihood": DEFAULT_CONFIDENCE, "confidence": 0.1}
_READERS: dict[Format, Callable[..., list[Clip]]] = {
    "cbc": cbc.read,
    "behavgenome": native.read,
    "deeplabcut": deeplabcut.read,
    "sleap": sleap.read,
    "mot": mot.read,
    "yolo": yolo.read,
    "idtracker": idtracker.read,
    "ethovision": ethovision.read,
    "table": table.read,
}
_BY_HDF5: dict[Format, Callable[[Any], bool]] = {
    "sleap": sleap.is_hdf5,
    "idtracker": idtracker.is_hdf5,
    "deeplabcut": deeplabcut.is_hdf5,
}
_BY_ROW: dict[Format, Callable[[list[str]], bool]] = {
    "cbc": cbc.is_header,
    "deeplabcut": deeplabcut.is_header,
    "sleap": sleap.is_header,
    "idtracker": idtracker.is_header,
    "ethovision": ethovision.is_header,
    "table": table.is_header,
    "yolo": yolo.is_first_row,
    "mot": mot.is_first_row,
}


def _format_of(row: list[str]) -> Format | None:
    return next((name for name, fits in _BY_ROW.items() if fits(row)), None)


def recognise(path: Path) -> Format | None:
    """The format that a file's content shows."""
    magic = read_bytes(path, 4)
    if idtracker.is_binary(path):
        return "idtracker"
    if magic == native.PARQUET:
        return "behavgenome"
    if magic == HDF5:
        with open_hdf5(path) as file:
            return next((name for name, fits in _BY_HDF5.items() if fits(file)), None)
    found = sheets.find(path, lambda row: _format_of(row) is not None)
    name = _format_of(found[0].header) if found else None
    # Any table of numbers looks like MOT, so under headings they must be MOT's.
    if name == "mot" and any(sum(map(bool, row)) > 5 and not mot.is_header(row) for row in found[0].above):
        return None
    return name


def require_format(path: Path) -> Format:
    if name := recognise(path):
        return name
    raise InputError(
        "this is not the output of a known tracker",
        f"A plain table needs the columns time or frame, animal, x and y. The formats are {', '.join(_READERS)}",
        path,
    )


def is_one_clip(format: Format | None, file: str) -> bool:
    """Whether a file surely holds one clip and no start of its own, so that its name speaks for all its rows."""
    if format == "cbc":
        return cbc.is_clip_name(clip_name(file))
    if format == "sleap":
        return file.lower().endswith((".h5", ".analysis.csv"))
    return format in ("deeplabcut", "mot", "yolo", "idtracker")


def gather(format: Format, files: Sequence[Path], base: Path) -> dict[Path, list[Path]]:
    """The files that are read together, under the path that names their clip. They are named from `base`."""
    if format == "yolo":
        return yolo.gather(files)
    return idtracker_session.gather(files, base) if format == "idtracker" else {file: [file] for file in files}


def read(recording: Recording, paths: Sequence[Path]) -> list[Clip]:
    """The clips in one file (or one of `gather`'s groups), less the rows that the study does not want."""
    try:
        clips = _READERS[recording.format or require_format(paths[0])](recording, *paths)
        if not clips:
            raise InputError("the file has a header and no rows", RECOPY)
    except InputError as error:
        raise error.within(paths[0]) from None
    for clip in clips:
        if recording.classes and "class" in clip.rows:
            clip.drop(~pl.col("class").is_in(recording.classes), "another class")
        if clip.footage:  # its times are known without its rows, which are about to be given identities
            drop_doubtful(recording, clip)
    return clips


def drop_doubtful(recording: Recording, clip: Clip) -> NDArray[np.bool_] | slice:
    """Set aside the rows of low confidence, and say which of the rows were kept. NaN and -1 state no confidence."""
    column = next((name for name in _USUAL_CONFIDENCE if name in clip.rows), None)
    if column is None:
        return slice(None)
    least, confidence = recording.min_confidence, clip.rows[column].to_numpy()
    if least is None:
        # Our own tracker has applied the study's limit already, and some others write 0 throughout.
        least = 0 if clip.footage or not confidence.any() else _USUAL_CONFIDENCE[column]
    doubtful = (confidence >= 0) & (confidence < least)
    if not doubtful.any():
        return slice(None)
    clip.drop(pl.lit(pl.Series(doubtful)), "low confidence")
    return ~doubtful
