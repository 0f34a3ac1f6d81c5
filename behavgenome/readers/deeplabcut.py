"""DeepLabCut predictions as CSV or HDF5, for one animal or several."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.readers import pickles, sheets
from behavgenome.readers.files import HDF5, RECOPY, decoded, open_hdf5, read_bytes
from behavgenome.readers.frames import whole_frames
from behavgenome.readers.poses import Poses, to_clip

Column = tuple[str | None, str, str]  # individual, keypoint, coordinate
_COORDS = ("x", "y", "likelihood")
_LANDMARKS = "single"  # the individual under which DeepLabCut files the points that belong to no animal


def is_header(row: list[str]) -> bool:
    return len(row) > 2 and row[0].lower() == "coords"


def is_hdf5(file: Any) -> bool:
    return any("pandas_type" in node.attrs for node in file.values())


def read(recording: Recording, path: Path) -> list[Clip]:
    frame, individuals = read_poses(path)
    clip = to_clip(individuals, recording)
    if not len(frame):
        raise InputError("the file has a header and no frames", RECOPY, path)
    clip.first_frame, clip.frames = int(frame.min()), int(frame.max()) + 1
    return [clip]


def read_poses(path: Path) -> tuple[Ints, Iterator[Poses]]:
    """The frames, and each individual's poses in turn."""
    columns, frame, values = _from_hdf5(path) if read_bytes(path, 4) == HDF5 else _from_text(path)
    at = {column: index for index, column in enumerate(columns)}
    individuals = list(dict.fromkeys(individual for individual, _, _ in columns)) or [None]

    def poses(individual: str | None) -> Poses:
        keypoints = [point for who, point, axis in columns if who == individual and axis == "x"]
        if not keypoints or any((individual, point, "y") not in at for point in keypoints):
            raise InputError("the keypoints lack x or y", "Use the file that DeepLabCut's analysis wrote", path)
        x, y = (np.array([values[at[individual, point, axis]] for point in keypoints]).T for axis in "xy")
        scores = [at.get((individual, point, "likelihood"), -1) for point in keypoints]
        score = np.broadcast_to(np.nan, x.shape) if -1 in scores else np.array([values[n] for n in scores]).T
        return Poses(individual, keypoints, frame, x, y, score)

    return frame, map(poses, [name for name in individuals if name != _LANDMARKS] or individuals)


def _column(levels: tuple[str, ...]) -> Column:
    return levels[-3] if len(levels) > 3 else None, levels[-2], levels[-1].lower()


def _from_text(path: Path) -> tuple[list[Column], Ints, Sequence[ArrayLike]]:
    sheet = sheets.require(path, is_header, "DeepLabCut header (rows scorer, bodyparts, coords)")[0]
    sheet.require_whole()
    above = {row[0].lower(): row for row in sheet.above if len(row) == len(sheet.header)}
    if "bodyparts" not in above:
        raise InputError("there is no bodyparts row above the coords row", "Export the file again", path)
    rows = [sheet.header, *(above[level] for level in ("individuals", "bodyparts") if level in above), sheet.header]
    columns = {
        at: _column(levels) for at, levels in enumerate(zip(*rows, strict=True)) if levels[-1].lower() in _COORDS
    }
    table = whole_frames(sheet, sheet.read(numbers={"frame": 0, **{str(at): at for at in columns}}))
    return list(columns.values()), table["frame"].to_numpy(), [table[str(at)] for at in columns]


def _from_hdf5(path: Path) -> tuple[list[Column], Ints, Sequence[ArrayLike]]:
    """Both of pandas' layouts, read without pandas, which would unpickle whatever the file holds."""
    with open_hdf5(path, "DeepLabCut HDF5") as file:
        group = [node for node in file.values() if "pandas_type" in node.attrs][0]  # noqa: RUF015
        if "table" in group:
            table = group["table"][:]
            frame, blocks = table["index"], table.dtype.names[1:]
            labels = [pickles.load(io.BytesIO(group["table"].attrs[f"{block}_kind"])) for block in blocks]
            values = [table[block] for block in blocks]
        else:
            frame, blocks = group["axis1"][:], [f"block{n}" for n in range(group.attrs["nblocks"])]
            labels = [_fixed_labels(group, f"{block}_items") for block in blocks]
            values = [group[f"{block}_values"][:] for block in blocks]
        columns = [_column(tuple(levels)) for block in labels for levels in block]
        matrix = np.asarray(values[0] if len(values) == 1 else np.hstack(values), np.float64)
        return columns, frame.astype(np.int64), list(matrix.reshape(len(frame), len(columns)).T)


def _fixed_labels(group: Any, items: str) -> list[tuple[str, ...]]:
    levels = (
        [decoded(name) for name in group[f"{items}_level{n}"][:][group[f"{items}_label{n}"][:]]]
        for n in range(group.attrs[f"{items}_nlevels"])
    )
    return list(zip(*levels, strict=True))
