"""idtracker.ai trajectories as CSV, HDF5 or a NumPy file. Identities count from 1, as the program shows them."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.readers import pickles, sheets
from behavgenome.readers.files import HDF5, decoded, open_hdf5, read_bytes, understood
from behavgenome.readers.poses import Floats
from behavgenome.readers.sheet import heading

NUMPY = b"\x93NUM"
_TIDY = ["frame", "time", "individual", "x", "y", "probability"]


def is_header(row: list[str]) -> bool:
    return [cell.lower() for cell in row] == _TIDY or sheets.has(row, ["x1"], ["y1"]) and _is_wide(row)  # noqa: RUF021


def _is_wide(row: list[str]) -> bool:
    return all(re.fullmatch(r"[xy]\d+|time|seconds|", heading(cell)[0]) for cell in row)


def is_hdf5(file: Any) -> bool:
    return "trajectories" in file


def read(recording: Recording, path: Path) -> list[Clip]:
    magic = read_bytes(path, 4)
    if magic == HDF5:
        with open_hdf5(path, "idtracker.ai trajectories") as file:
            return [_clip(file["trajectories"][:], dict(file.attrs))]
    if magic == NUMPY:
        with understood(path, "idtracker.ai trajectories"):
            return [_from_numpy(path)]
    return [_from_text(path)]


def _clip(positions: Floats, about: dict[str, Any], time: Floats | None = None) -> Clip:
    frames, animals, _ = positions.shape
    names = [decoded(label) for label in about.get("identities_labels") if label] if _labelled(about) else []  # type: ignore[union-attr]
    names = names if len(set(names)) == animals else [str(number + 1) for number in range(animals)]
    rows = pl.DataFrame(
        {
            **({"frame": np.arange(frames).repeat(animals)} if time is None else {"time": time.repeat(animals)}),
            "track": pl.Series(names).gather(np.tile(np.arange(animals), frames)),
            "x": positions[..., 0].ravel(),
            "y": positions[..., 1].ravel(),
        },
        nan_to_null=True,
    )
    fps = float(pickles.numbers(about.get("frames_per_second") or 0)) or None
    return Clip(rows, frames=frames if time is None else None, fps=fps, individuals=names)


def _labelled(about: dict[str, Any]) -> bool:
    return isinstance(about.get("identities_labels"), list | np.ndarray)


def _from_numpy(path: Path) -> Clip:
    with path.open("rb") as file:
        version = np.lib.format.read_magic(file)
        header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
        if not header(file)[2].hasobject:
            return _clip(np.load(path), {})
        about = pickles.load(file).state[-1][0]  # the one dictionary inside an array of objects
    return _clip(pickles.numbers(about["trajectories"]), about)


def _from_text(path: Path) -> Clip:
    sheet = sheets.require(path, is_header, "idtracker.ai header (time, x1, y1, x2, y2)")[0]
    sheet.require_whole()
    time = {"time": sheet.column("time", "seconds")}
    if sheet.names == _TIDY:
        table = sheet.read(numbers={**time, "track": 2, "x": 3, "y": 4})
        return Clip(table.with_columns(pl.col("track").cast(pl.Int64, strict=False) + 1))
    animals = [name[1:] for name in sheet.names if name.startswith("x") and f"y{name[1:]}" in sheet.names]
    points = {axis + animal: sheet.column(axis + animal) for animal in animals for axis in "xy"}
    table = sheet.read(numbers={**time, **points}, keep_empty=time["time"] is None)
    if "time" in table:
        sheet.refuse(table, table["time"].is_null(), "the time is empty", "Fill it in, or delete the row")
    positions = table[list(points)].to_numpy().reshape(len(table), len(animals), 2)
    return _clip(positions, {"identities_labels": animals}, table["time"].to_numpy() if "time" in table else None)
