"""Made-up NWB files, with only the groups that hold the data."""

from pathlib import Path

import h5py
import numpy as np

from benchmarks.tracker_files import FPS, walk

READ = """import h5py
with h5py.File(files[0]) as file:
    file.visit((names := []).append)
    [file[name][()] for name in names if isinstance(file[name], h5py.Dataset)]"""


def poses(path: Path, frames: int) -> None:
    """Two animals of eight keypoints each, as sleap-io names them."""
    with h5py.File(path, "w") as file:
        for seed, animal in enumerate(["Ann", "Bea"]):
            for number in range(8):
                series = file.create_group(f"processing/behavior/track={animal}/p{number}")
                series.attrs["neurodata_type"] = "PoseEstimationSeries"
                series["data"] = walk(frames, 2, seed=seed) + 5 * number
                series["confidence"], series["timestamps"] = np.full(frames, 0.99), np.arange(frames) / FPS


def intervals(path: Path, count: int) -> None:
    """A bout in every 4 s, and as many rows of a level."""
    with h5py.File(path, "w") as file:
        file["session_start_time"] = "2012-05-02T00:00:00+00:00"
        table, level = file.create_group("intervals/bouts"), file.create_group("processing/behavior/pupil")
        table.attrs["colnames"], level.attrs["neurodata_type"] = ["start_time", "stop_time", "label"], "TimeSeries"
        table["start_time"], table["stop_time"] = np.arange(count) * 4.0, np.arange(count) * 4.0 + 1
        table["label"] = np.resize(np.array([b"groom", b"rear", b"eat"]), count)
        level["data"], level["timestamps"] = walk(count), np.arange(count) * 4.0
