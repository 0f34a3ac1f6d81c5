"""Tables and movement datasets in place of files. Each is saved for the length of a call, and read as any file is."""

import inspect
import sys
from collections.abc import Callable
from functools import wraps
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ParamSpec, TypeAlias, TypeVar

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import file_name

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")
# A path, a pandas or polars table, or a movement dataset, whose library need not be installed.
Data: TypeAlias = str | PathLike[str] | Any


def _is_pandas(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def _is_dataset(value: object) -> bool:
    return hasattr(type(value), "data_vars")


def _is_in_memory(value: object) -> bool:
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or _is_pandas(value) or _is_dataset(value)


def _save_pandas(table: Any, path: Path) -> None:
    if table.columns.nlevels > 1:  # DeepLabCut's layout, whose index is the frames
        table.to_csv(path)
        return
    if table.index.name is None and table.index.dtype.kind in "mM":
        table = table.rename_axis("time")
    # An index with no name that only numbers the rows is no data, nor is one that repeats a column.
    only_numbers = table.index.name is None and table.index.dtype.kind in "iu"
    table = table.reset_index(drop=only_numbers or table.index.name in table.columns)
    for at, kind in enumerate(table.dtypes):
        if kind.kind == "m":
            table.isetitem(at, table.iloc[:, at].dt.total_seconds())
    table.to_csv(path, index=False)


def _save_polars(table: pl.DataFrame, path: Path) -> None:
    if nested := [name for name, kind in table.schema.items() if kind.is_nested() or kind in (pl.Object, pl.Binary)]:
        raise InputError(f"the cells of {listing(nested)} are not numbers, times or text", "Drop those columns", path)
    seconds = pl.col(pl.Duration).dt.total_microseconds() / 1e6
    table.with_columns(seconds).with_columns(pl.col(pl.Float32, pl.Float64).fill_nan(None)).write_csv(path)


def _save_dataset(dataset: Any, path: Path) -> None:
    """As the least of NWB that our reader takes: a series for each individual and keypoint."""
    import h5py

    if "position" not in dataset.data_vars or not {"time", "space"} <= set(dataset["position"].dims):
        raise InputError("the dataset has no position over time and space", "Load it with movement", path)

    def each(part: Any, dimension: str) -> dict[str, Any]:
        """movement's dimensions were once in the plural. Boxes have no keypoints, and a selection may lack either."""
        name = next((name for name in (dimension, f"{dimension}s") if name in part.coords), None)
        if name is None or name not in part.dims:
            return {str(part[name].values) if name else dimension: part}
        return {str(label): part.isel({name: at}) for at, label in enumerate(part[name].values)}

    with h5py.File(path, "w") as file:
        file.attrs["nwb_version"] = "2"
        for individual, poses in each(dataset, "individual").items():
            for keypoint, point in each(poses, "keypoint").items():
                names = (name.replace("/", "_") for name in (f"track={individual}", keypoint))
                series = file.create_group("/".join(["processing/behavior", *names]))
                series.attrs["neurodata_type"] = "PoseEstimationSeries"
                series["data"] = point["position"].transpose("time", "space").values
                series["timestamps"] = np.asarray(dataset["time"].values, float)
                series["timestamps"].attrs["unit"] = dataset.attrs.get("time_unit") or "frames"
                if "confidence" in point.data_vars:
                    series["confidence"] = point["confidence"].values


def _saved(value: Any, name: str, folder: Path) -> Any:
    """`value`, with the path of a file in `folder` in place of each table or dataset in it."""
    if isinstance(value, dict):
        return [_saved(item, str(own), folder / str(at)) for at, (own, item) in enumerate(value.items())]
    if isinstance(value, list | tuple):
        return [_saved(item, f"{name}_{number}", folder) for number, item in enumerate(value, 1)]
    if not _is_in_memory(value):
        return value
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (file_name(name) + (".nwb" if _is_dataset(value) else ".csv"))
    if _is_dataset(value):
        _save_dataset(value, path)
    elif _is_pandas(value):
        _save_pandas(value, path)
    else:
        _save_polars(value.lazy().collect(), path)
    return str(path)


def _holds_data(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
    return any(map(_is_in_memory, items))


def accepts_data(**names: str) -> Callable[[Callable[Arguments, Returned]], Callable[Arguments, Returned]]:
    """Let a function take tables and datasets for these parameters, each given with the name that its data goes by.

    A parameter may also hold a list of them, which are numbered, or a dict, whose keys are their names.
    """

    def decorate(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
        first = list(inspect.signature(function).parameters)

        @wraps(function)
        def accepting(*arguments: Any, **options: Any) -> Returned:
            given = dict(zip(first, arguments, strict=False)) | options
            if not (held := [name for name in names if _holds_data(given.get(name))]):
                return function(*arguments, **options)
            with TemporaryDirectory() as folder:
                try:
                    files = {name: _saved(given[name], names[name], Path(folder, name)) for name in held}
                    placed = [files.get(first[at], value) for at, value in enumerate(arguments)]
                    named = {name: files.get(name, value) for name, value in options.items()}
                    return function(*placed, **named)
                except InputError as error:
                    if str(error.file).startswith(folder):  # the user knows of no such file
                        path = Path(str(error.file)).relative_to(folder)
                        own = "" if path.stem == names[path.parts[0]] else f" ({path.stem})"
                        error.file = f"the data given as {path.parts[0]}{own}"
                    raise

        return accepting

    return decorate
