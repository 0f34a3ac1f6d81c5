"""DeepLabCut predictions as CSV or HDF5, for one animal or several, in 2D or 3D."""

import io
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from behavgenome.core.errors import InputError, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Clip, Flags, Floats, Poses, Unread, numbered
from behavgenome.readers.files import HDF5, RECOPY, decoded, open_hdf5, read_bytes
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, whole_frames
from behavgenome.readers.trackers import pickles
from behavgenome.readers.trackers.record import Parsing, TrackerFormat, always

Column = tuple[str | None, str, str]  # individual, keypoint, coordinate
_COORDS = ("x", "y", "z", "likelihood")
_IMAGE = r"([^/\\]+)[/\\]img(\d+)\.png$"
_TRAINING = re.compile(r"CollectedData_|machinelabels")
_UNTRACKED = re.compile(r"shuffle\d+_.*snapshot[-_](best[-_])?\d+(_filtered)?\.\w+$")
_LANDMARKS = "single"  # the individual under which DeepLabCut files the points that belong to no animal


def is_header(row: list[str]) -> bool:
    return len(row) > 2 and row[0].lower() == "coords"


def is_hdf5(file: Any) -> bool:
    return any("pandas_type" in node.attrs for node in file.values())


class _Table(NamedTuple):
    columns: list[Column]
    frame: Ints
    values: Sequence[ArrayLike]  # for each column
    videos: pl.Series | None = None  # of each row, where rows are named after images
    unread: Sequence[Unread] = ()


def read(parsing: Parsing, path: Path) -> list[Clip]:
    if _TRAINING.match(path.name):
        remedy = "Use the file that DeepLabCut's analysis of a video wrote"
        raise InputError("these are a few images labelled for training, not a tracked video", remedy, path)
    table = _from_hdf5(path) if read_bytes(path, 4) == HDF5 else _from_text(path)
    if not len(table.frame):
        raise InputError("the file has a header and no frames", RECOPY, path)
    # Triangulated positions are in the units of the calibration.
    unit = "units" if any(axis == "z" for _, _, axis in table.columns) else "px"
    return [
        replace(clip, unit=unit, unread=list(table.unread), notes=_untracked(table, path))
        for clip in _videos(table, path)
    ]


def _untracked(table: _Table, path: Path) -> list[str]:
    individuals = {individual for individual, _, _ in table.columns} - {_LANDMARKS}
    if len(individuals) < 2 or not _UNTRACKED.search(path.name):
        return []
    return [
        "A DeepLabCut file whose name ends with its snapshot is from before tracking, so its individuals may "
        "change places in any frame. Use the file that ends in _el, _bx, _sk or _ctd."
    ]


def _videos(table: _Table, path: Path) -> list[Clip]:
    if table.videos is None:
        return [replace(_clip(table, path), frames=int(table.frame.max()) + 1, first_frame=int(table.frame.min()))]
    # Frames with no animal have no row here, so the rows do not show where a video begins or ends.
    names, which = numbered(table.videos)
    return [replace(_clip(table, path, which == n), name=name) for n, name in enumerate(names)]


def _clip(table: _Table, path: Path, rows: Flags | slice = slice(None)) -> Clip:
    at = {column: index for index, column in enumerate(table.columns)}
    if len(at) < len(table.columns):
        twice = next(column for index, column in enumerate(table.columns) if at[column] != index)
        raise InputError(f"the keypoint {quote(twice[1])} is there twice", "Keep one scorer's columns", path)
    individuals = list(dict.fromkeys(individual for individual, _, _ in at)) or [None]

    def poses(individual: str | None) -> Poses:
        keypoints = [point for who, point, axis in at if who == individual and axis == "x"]

        def matrix(axis: str) -> Floats | None:
            columns = [at.get((individual, point, axis), -1) for point in keypoints]
            return np.array([table.values[n] for n in columns]).T[rows] if columns and -1 not in columns else None

        x, y, z, score = map(matrix, _COORDS)
        if x is None or y is None:
            raise InputError("the keypoints lack x or y", "Use the file that DeepLabCut's analysis wrote", path)
        score = np.broadcast_to(np.nan, x.shape) if score is None else score
        return Poses(individual, keypoints, table.frame[rows], x, y, score, z)

    animals = [name for name in individuals if name != _LANDMARKS] or individuals
    return Clip(poses=map(poses, animals), fixtures=map(poses, set(individuals) - set(animals)))


def _column(levels: tuple[str, ...]) -> Column:
    return levels[-3] if len(levels) > 3 else None, levels[-2], levels[-1].lower()


def _by_image(sheet: Sheet, numbers: dict[str, int]) -> pl.DataFrame:
    """sleap-io names each row as if it were an image, labeled-data/VIDEO/img0012.png."""
    table = sheet.read({"image": 0}, numbers)
    image = pl.col("image").str
    table = table.with_columns(video=image.extract(_IMAGE, 1), frame=image.extract(_IMAGE, 2).cast(pl.Float64))
    sheet.refuse(
        table, table["frame"].is_null(), "the image {image} has no frame number", "Correct it, or delete the row"
    )
    return table


def _from_text(path: Path) -> _Table:
    sheet = sheets.require(path, is_header, "DeepLabCut header (rows scorer, bodyparts, coords)")[0]
    sheet.require_whole()
    above = {row[0].lower(): row for row in sheet.above if len(row) == len(sheet.header)}
    if "bodyparts" not in above:
        raise InputError("there is no bodyparts row above the coords row", "Export the file again", path)
    rows = [sheet.header, *(above[level] for level in ("individuals", "bodyparts") if level in above), sheet.header]
    columns = {
        at: _column(levels) for at, levels in enumerate(zip(*rows, strict=True)) if levels[-1].lower() in _COORDS
    }
    numbers, images = {str(at): at for at in columns}, any(re.search(_IMAGE, cell) for cell in sheet.first_cells(0))
    table = whole_frames(sheet, _by_image(sheet, numbers) if images else sheet.read(numbers={"frame": 0, **numbers}))
    values, videos = [table[name] for name in numbers], table.get_column("video", default=None)
    return _Table(list(columns.values()), table["frame"].to_numpy(), values, videos, sheet.unread("", ("animal",)))


def _from_hdf5(path: Path) -> _Table:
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
        return _Table(columns, frame.astype(np.int64), list(matrix.reshape(len(frame), len(columns)).T))


def _fixed_labels(group: Any, items: str) -> list[tuple[str, ...]]:
    levels = (
        [decoded(name) for name in group[f"{items}_level{n}"][:][group[f"{items}_label{n}"][:]]]
        for n in range(group.attrs[f"{items}_nlevels"])
    )
    return list(zip(*levels, strict=True))


FORMAT = TrackerFormat(read, is_hdf5=is_hdf5, is_header=is_header, is_one_clip=always)
