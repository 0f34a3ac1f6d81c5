"""idtracker.ai trajectories as CSV, HDF5, NumPy, pickle or Parquet. Identities count from 1, as the program shows them.

They hold within one video only, so they are track numbers unless a person has given them names.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError
from behavgenome.core.tables import Clip, Floats
from behavgenome.readers import idtracker_session
from behavgenome.readers.files import HDF5, RECOPY, decoded, open_hdf5, read_bytes, read_text, understood
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, heading
from behavgenome.readers.trackers import pickles
from behavgenome.readers.trackers.native import PARQUET
from behavgenome.readers.trackers.record import Parsing, TrackerFormat, always

NUMPY = b"\x93NUM"
_PICKLE = b"\x80"
_WHAT = "idtracker.ai trajectories"
_TIDY = ["frame", "time", "individual", "x", "y", "probability"]
_LONE = ["trajectories1", "trajectories2"]  # the headings of x and y where there is one animal
Attributes = Mapping[str, Any]


def is_header(row: list[str]) -> bool:
    names = [heading(cell)[0] for cell in row]
    if names[: len(_TIDY)] == _TIDY or set(_LONE) <= set(names):
        return True
    # Beside any other heading, x1, y1, x2 and y2 could be the corners of a box.
    return {"x1", "y1"} <= set(names) and all(re.fullmatch(r"[xy]\d+|time|seconds|", name) for name in names)


def is_hdf5(file: Any) -> bool:
    return "trajectories" in file


def is_binary(path: Path) -> bool:
    """Whether this is one of its NumPy, pickle or Parquet files."""
    top = read_bytes(path, 64)
    if top.startswith(PARQUET):
        # A damaged one is left to the reader of our own detections, which says so.
        with suppress(InputError), understood(path, _WHAT), path.open("rb") as file:
            return set(_TIDY) <= set(pl.read_parquet_schema(file))
    return top.startswith(NUMPY) or (top.startswith(_PICKLE) and b"trajectories" in top)


def read(parsing: Parsing, path: Path, attributes: Path | None = None) -> list[Clip]:
    """`attributes` is the JSON file that goes with a CSV."""
    magic = read_bytes(path, 4)
    if magic == HDF5:
        with open_hdf5(path, _WHAT) as file:
            return [_from_array(file["trajectories"][:], dict(file.attrs))]
    if magic in (NUMPY, PARQUET) or magic.startswith(_PICKLE):
        with understood(path, _WHAT):
            return [_from_parquet(path) if magic == PARQUET else _from_pickle(path, magic == NUMPY)]
    with understood(attributes or path, "the attributes of idtracker.ai trajectories"):
        about = dict(json.loads(read_text(attributes))) if attributes else {}
    return [_from_text(path, about)]


def _number(about: Attributes, name: str) -> float | None:
    return float(pickles.numbers(about.get(name) or 0)) or None


def _names(about: Attributes, numbers: list[int]) -> list[str]:
    """The labels that a person gave the identities with these numbers, or else the numbers."""
    given = about.get("identities_labels")
    names = [decoded(label) for label in given if label] if isinstance(given, list | np.ndarray) else []
    if len(set(names)) == len(names) >= max(numbers, default=0) and min(numbers, default=1) > 0:
        return [names[number - 1] for number in numbers]
    return list(map(str, numbers))


def _clip(rows: pl.DataFrame, about: Attributes, names: list[str], frames: int | None = None) -> Clip:
    width, height = _number(about, "width"), _number(about, "height")
    size, fps = (width, height) if width and height else None, _number(about, "frames_per_second")
    return Clip(rows, frames=frames, fps=fps, frame_size=size, individuals=names).with_named_tracks_as_animals()


def _counts_frames(time: Floats, frame: Any, about: Attributes) -> bool:
    """Whether times are only the frames over the stated rate, rounded to the millisecond."""
    fps = _number(about, "frames_per_second")
    return fps is not None and bool((np.abs(time - frame / fps) < 0.001).all())


def _from_array(
    positions: Floats, about: Attributes, time: Floats | None = None, numbers: list[int] | None = None
) -> Clip:
    frames, animals, _ = positions.shape
    names = _names(about, numbers or list(range(1, animals + 1)))
    if time is not None and _counts_frames(time, np.arange(frames), about):
        time = None
    rows = pl.DataFrame(
        {
            **({"frame": np.arange(frames).repeat(animals)} if time is None else {"time": time.repeat(animals)}),
            "track": pl.Series(names).gather(np.tile(np.arange(animals), frames)),
            "x": positions[..., 0].ravel(),
            "y": positions[..., 1].ravel(),
        },
        nan_to_null=True,
    )
    return _clip(rows, about, names, frames if time is None else None)


def _from_tidy(table: pl.DataFrame, about: Attributes) -> Clip:
    """A row for each frame and individual, and those count from 0."""
    if table.is_empty():
        raise InputError("the file has a header and no rows", RECOPY)
    table = table.with_columns(pl.col("frame", "individual").cast(pl.Int64, strict=False))
    found = table["individual"].drop_nulls().unique().sort().to_list()
    names = _names(about, [number + 1 for number in found])
    track = pl.col("individual").replace_strict(found, names, default=None, return_dtype=pl.String)
    rows, frame = table.with_columns(track=track).drop("individual"), table["frame"].to_numpy()
    if not _counts_frames(table["time"].to_numpy(), frame, about):
        return _clip(rows.drop("frame"), about, names)
    clip = _clip(rows.drop("time"), about, names, int(frame.max()) + 1)
    clip.first_frame = int(frame.min())
    return clip


def _from_pickle(path: Path, in_numpy: bool) -> Clip:
    with path.open("rb") as file:
        if in_numpy:
            version = np.lib.format.read_magic(file)
            header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
            if not header(file)[2].hasobject:
                return _from_array(np.load(path), {})
        loaded = pickles.load(file)
    about = loaded.state[-1][0] if in_numpy else loaded  # NumPy puts the dictionary inside an array of objects
    return _from_array(pickles.numbers(about["trajectories"]), about)


def _from_parquet(path: Path) -> Clip:
    with path.open("rb") as file:
        about = json.loads(pl.read_parquet_metadata(file).get("idtrackerai_attributes", "{}"))
    table = pl.scan_parquet(path, glob=False)
    limits.check(table.select(pl.len()).collect().item(), limits.ROWS, "rows", "Split it into several files", path)
    return _from_tidy(table.select(_TIDY[:-1]).fill_nan(None).collect(), about)


def _from_wide(sheet: Sheet, about: Attributes) -> Clip:
    if set(_LONE) <= set(sheet.names):
        numbers, points = [1], {name: sheet.column(name) for name in _LONE}
    else:
        listed = [name[1:] for name in sheet.names if re.fullmatch(r"x\d+", name) and f"y{name[1:]}" in sheet.names]
        numbers, points = list(map(int, listed)), {axis + n: sheet.column(axis + n) for n in listed for axis in "xy"}
    time = sheet.column("time", "seconds")
    table = sheet.read(numbers={"time": time, **points}, keep_empty=time is None)
    if "time" in table:
        sheet.refuse(table, table["time"].is_null(), "the time is empty", "Fill it in, or delete the row")
    positions = table[list(points)].to_numpy().reshape(len(table), len(numbers), 2)
    return _from_array(positions, about, table["time"].to_numpy() if "time" in table else None, numbers)


def _from_text(path: Path, about: Attributes) -> Clip:
    sheet = sheets.require(path, is_header, "idtracker.ai header (time, x1, y1, x2, y2)")[0]
    sheet.require_whole()
    if sheet.names[: len(_TIDY)] == _TIDY:
        clip = _from_tidy(sheet.read(numbers={name: at for at, name in enumerate(_TIDY[:-1])}), about)
    else:
        clip = _from_wide(sheet, about)
    clip.unread = sheet.unread("probability", ("animal",) if clip.labels == "tracks" else ())
    return clip


FORMAT = TrackerFormat(
    read,
    is_binary=is_binary,
    is_hdf5=is_hdf5,
    is_header=is_header,
    gather=idtracker_session.gather,
    is_one_clip=always,
)
