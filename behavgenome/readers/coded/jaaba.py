"""JAABA's scores files, which hold bouts, and its per-frame files, which hold a feature.

MATLAB counts frames from 1, and a bout's `t1` is the first frame after it.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import GIVE_FPS, InputError
from behavgenome.core.tables import ROWS, SESSIONS, Coded, conform, stack
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, file_by_file, in_ms, ms_per_unit, placed
from behavgenome.readers.files import open_hdf5, read_bytes, understood
from behavgenome.readers.tabular import timed

_FRAMES = {"animal": pl.String, "start": pl.Int64, "end": pl.Int64, "label": pl.String, "value": pl.Float64}


class Flies(NamedTuple):
    """What a file says of each fly, in frames counted from 0."""

    rows: pl.DataFrame  # animal, start, end, label and value
    tracked: pl.DataFrame  # animal, start and end
    are_bouts: bool  # or else a feature's value in each frame


def is_matlab(path: Path) -> bool:
    return read_bytes(path, 4) == b"MATL"


def _from_hdf5(node: Any) -> Any:
    if hasattr(node, "keys"):
        return {name: _from_hdf5(inner) for name, inner in node.items() if not name.startswith("#")}
    if node.attrs.get("MATLAB_empty"):
        return np.empty(0)
    values = node[()].ravel()
    if node.attrs.get("MATLAB_class") == b"char":
        return "".join(map(chr, values))
    return [_from_hdf5(node.file[inner]) for inner in values] if values.dtype == object else values


def _from_scipy(value: Any) -> Any:
    if value.dtype.names:
        fields = {name: [_from_scipy(one[name]) for one in value.ravel()] for name in value.dtype.names}
        return {name: each[0] if len(each) == 1 else each for name, each in fields.items()}
    if value.dtype.kind == "U":
        return "".join(value.ravel())
    return [_from_scipy(inner) for inner in value.ravel()] if value.dtype == object else value.ravel()


def _load(path: Path) -> dict[str, Any]:
    """A file's variables, with cells as lists and arrays flat."""
    if b"7.3" in read_bytes(path, 12):
        with open_hdf5(path, "a MATLAB file") as file:
            return dict(_from_hdf5(file))
    from scipy.io import loadmat

    content = loadmat(path, variable_names=["allScores", "behaviorName", "data", "trx"])
    return {name: _from_scipy(value) for name, value in content.items() if not name.startswith("__")}


def _bouts(content: dict[str, Any], path: Path) -> Iterator[tuple[pl.DataFrame, int, int]]:
    scores = content["allScores"]
    name = content.get("behaviorName") or re.sub(r"^.*?scores_?", "", path.stem, flags=re.IGNORECASE) or "behaviour"
    norm = float(np.ravel(scores.get("scoreNorm", 1))[0]) or 1
    for fly, values in enumerate(scores["scores"]):
        start, end = (np.asarray(scores[side][fly], np.int64) - 1 for side in ("t0s", "t1s"))
        running = np.append(0, np.cumsum(np.nan_to_num(values)))
        mean = (running[np.minimum(end, len(values))] - running[start]) / np.maximum(end - start, 1) / norm
        table = pl.DataFrame({"start": start, "end": end, "value": mean})
        yield table.with_columns(label=pl.lit("".join(name))), int(scores["tStart"][fly]) - 1, int(scores["tEnd"][fly])


def _trx_files(path: Path) -> list[Path]:
    found = (
        folder / name for folder in (path.parent, path.parent.parent) for name in ("trx.mat", "registered_trx.mat")
    )
    return [trx for trx in found if trx.exists()]


def _first_frames(path: Path, flies: int) -> list[int]:
    """Each fly's values begin with its own first frame, which only the experiment's trx.mat gives."""
    for trx in _trx_files(path):
        return [int(first) - 1 for first in np.ravel(_load(trx)["trx"]["firstframe"])]
    return [0] * flies


def _feature(content: dict[str, Any], path: Path) -> Iterator[tuple[pl.DataFrame, int, int]]:
    for values, first in zip(content["data"], _first_frames(path, len(content["data"])), strict=True):
        frame = first + np.flatnonzero(np.isfinite(values))
        table = pl.DataFrame({"start": frame, "end": frame + 1, "value": values[frame - first]})
        yield table.with_columns(label=pl.lit(path.stem)), first, first + len(values)


def read_flies(path: Path) -> Flies:
    with understood(path, "a JAABA file"):
        content = _load(path)
        if not content.keys() & {"allScores", "data"}:
            raise InputError("holds neither allScores nor data", "Use JAABA's scores or perframe files", path)
        flies = list((_bouts if "allScores" in content else _feature)(content, path))
    rows = stack((table.with_columns(animal=pl.lit(str(n))) for n, (table, _, _) in enumerate(flies, 1)), _FRAMES)
    tracked = [(str(n), first, last) for n, (_, first, last) in enumerate(flies, 1)]
    return Flies(rows, pl.DataFrame(tracked, ["animal", "start", "end"], orient="row"), "allScores" in content)


def _read(file: NamedFile, request: Request) -> Coded:
    flies = read_flies(file.path)
    if not (unit := ms_per_unit(request.settings)):
        raise InputError("the file counts frames", GIVE_FPS)
    # The files of one experiment share its folder, and so its chromosome.
    folder = file.path.resolve().parent
    experiment = (folder.parent if folder.name == "perframe" else folder).name
    rows, tracked = (
        in_ms(table, unit).with_columns(animal="track_" + pl.col("animal"), axis=pl.lit(experiment))
        for table in (flies.rows, flies.tracked)
    )
    rows = timed.with_kinds(rows)
    if not flies.are_bouts:
        rows = rows.with_columns(kind=pl.lit("level"))
    return placed(Coded(conform(rows, ROWS), conform(tracked, SESSIONS)), experiment, request)


FORMAT = CodedFormat("jaaba", file_by_file(_read), is_file=is_matlab, companions=_trx_files)
