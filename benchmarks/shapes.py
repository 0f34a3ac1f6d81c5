"""Studies of other shapes than a pair of macaques, each beside a process that only reads its files."""

from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import polars as pl

from benchmarks.timing import cli, compare, header, python

START = ("--start", "2022-05-12 00:00", "--timezone", "UTC")
READ_TEXT = "import glob, polars as pl\nfor name in glob.glob({!r}): pl.read_csv(name, skip_rows={})"
READ_HDF5 = "import h5py\nwith h5py.File({!r}) as f: f['tracks'][:], f['point_scores'][:]"


def _walk(*shape: int) -> np.ndarray:
    """Random walks along the first axis, folded into a cage of 1,000 px."""
    steps = np.random.default_rng(shape).normal(0, 2, shape).cumsum(axis=0)
    return np.abs((steps + 500) % 2000 - 1000).round(2)


def positions(path: Path, animals: int, frames: int, fps: float) -> Path:
    x, y = _walk(frames, animals, 2).reshape(-1, 2).T
    names = pl.Series([f"a{n}" for n in range(animals)]).gather(np.tile(np.arange(animals), frames))
    pl.DataFrame({"time": np.arange(frames).repeat(animals) / fps, "animal": names, "x": x, "y": y}).write_csv(path)
    return path


def deeplabcut(path: Path, frames: int, keypoints: int = 8) -> Path:
    values = _walk(frames, keypoints, 3)
    values[..., 2] = 0.99
    top = [
        ["scorer", *["net"] * 3 * keypoints],
        ["bodyparts", *(f"p{n}" for n in range(keypoints) for _ in range(3))],
        ["coords", *["x", "y", "likelihood"] * keypoints],
    ]
    with path.open("wb") as file:
        file.write("".join(",".join(row) + "\n" for row in top).encode())
        pl.DataFrame(values.reshape(frames, -1)).with_row_index().write_csv(file, include_header=False)
    return path


def sleap(path: Path, frames: int, keypoints: int = 8) -> Path:
    """An analysis file of two animals."""
    with h5py.File(path, "w") as file:
        file["tracks"] = _walk(frames, keypoints, 2, 2).T
        file["point_scores"] = np.full((2, keypoints, frames), 0.99)
        file["track_occupancy"] = np.ones((frames, 2), np.uint8)
        file["track_names"] = [b"Ann", b"Bea"]
        file["node_names"] = [f"p{n}".encode() for n in range(keypoints)]
    return path


def _short_clips(folder: Path, count: int) -> Path:
    folder.mkdir()
    text = positions(folder / "one", 2, 250, 25).read_bytes()
    (folder / "one").unlink()
    for minute in range(count):
        day, hour = divmod(minute // 60, 24)
        (folder / f"cam_202205{12 + day}_{hour:02}{minute % 60:02}00.csv").write_bytes(text)
    return folder


def run(folder: Path) -> None:
    header("Bare read")
    out, table = folder / "out", folder / "table.csv"
    shapes: dict[str, Callable[[], Path]] = {
        "20 animals, 2 hours at 25 fps": lambda: positions(table, 20, 180_000, 25),
        "2 animals, 24 hours at 25 fps": lambda: positions(table, 2, 2_160_000, 25),
    }
    for name, make in shapes.items():
        bare = python(READ_TEXT.format(str(make()), 0))
        compare(f"`convert`, {name}", cli("convert", table, "-o", out, *START), bare, fresh=out, repeats=3)
    clips = _short_clips(folder / "clips", 2000)
    ours = cli("convert", clips, "-o", out, *START[2:])
    compare("`convert`, 2,000 clips of 10 s", ours, python(READ_TEXT.format(f"{clips}/*", 0)), fresh=out, repeats=1)
    for frames in (10_000, 1_000_000):
        dlc, slp = deeplabcut(folder / "dlc.csv", frames), sleap(folder / "sleap.analysis.h5", frames)
        for name, path, bare in (
            ("DeepLabCut", dlc, READ_TEXT.format(str(dlc), 2)),
            ("SLEAP", slp, READ_HDF5.format(str(slp))),
        ):
            ours = cli("convert", path, "-o", out, "--fps", 25, *START)
            compare(f"`convert`, {name}, {frames:,} frames", ours, python(bare), fresh=out, repeats=3)
