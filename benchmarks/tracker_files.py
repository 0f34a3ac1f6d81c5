"""Made-up files of each tracker. Unless stated, two animals walk at random at 25 frames a second."""

import json
import pickle
from itertools import product
from pathlib import Path

import h5py
import numpy as np
import polars as pl

from behavgenome.core.tables import Clip
from behavgenome.readers.trackers import native

FPS, CAGE = 25, 1000
_NAMES, _KEYPOINTS = ["Ann", "Bea"], [f"p{n}" for n in range(8)]
_COORDS = list(product(["net"], _KEYPOINTS, ["x", "y", "likelihood"]))


def walk(*shape: int, seed: int = 0) -> np.ndarray:
    """Random walks along the first axis, folded into the cage."""
    rng = np.random.default_rng([seed, *shape])
    steps = rng.uniform(0, CAGE, shape[1:]) + rng.normal(0, 2, shape).cumsum(axis=0)
    return np.abs(steps % (2 * CAGE) - CAGE).round(2)


def rows(frames: int, animals: int = 2, seed: int = 0) -> pl.DataFrame:
    x, y = walk(frames, animals, 2, seed=seed).reshape(-1, 2).T
    frame, track = np.divmod(np.arange(frames * animals), animals)
    return pl.DataFrame({"frame": frame, "track": track + 1, "x": x, "y": y})


def under(path: Path, top: list[list[str]], table: pl.DataFrame) -> None:
    """A table under rows of our own choosing."""
    with path.open("wb") as file:
        file.write("".join(",".join(row) + "\n" for row in top).encode())
        table.write_csv(file, include_header=False)


def positions(path: Path, frames: int, animals: int = 2, fps: float = FPS, seed: int = 0) -> None:
    table = rows(frames, animals, seed)
    table.select(time=pl.col("frame") / fps, animal=pl.format("a{}", "track"), x="x", y="y").write_csv(path)


def short_clips(folder: Path, count: int) -> None:
    """Ten seconds of each minute."""
    folder.mkdir()
    for minute in range(count):
        day, hour = divmod(minute // 60, 24)
        positions(folder / f"cam_202205{12 + day}_{hour:02}{minute % 60:02}00.csv", 10 * FPS, seed=minute)


def undated_clips(folder: Path, count: int) -> None:
    """Each becomes a chromosome."""
    folder.mkdir()
    for number in range(count):
        positions(folder / f"trial{number}.csv", 10 * FPS, seed=number)


def ours(path: Path, frames: int) -> None:
    table = rows(frames).with_columns(animal=pl.format("a{}", "track"))
    native.write(Clip(table, frames=frames, fps=FPS, labels="names"), path)


def _one_pose(frames: int) -> np.ndarray:
    values = walk(frames, len(_KEYPOINTS), 3)
    values[..., 2] = 0.99
    return values.reshape(frames, -1)


def deeplabcut_csv(path: Path, frames: int) -> None:
    """One animal."""
    top = [list(row) for row in zip(("scorer", "bodyparts", "coords"), *_COORDS, strict=True)]
    under(path, top, pl.DataFrame(_one_pose(frames)).with_row_index())


def deeplabcut_hdf5(path: Path, frames: int) -> None:
    """One animal, in pandas' table layout."""
    table = np.empty(frames, [("index", "<i8"), ("values_block_0", "<f8", len(_COORDS))])
    table["index"], table["values_block_0"] = np.arange(frames), _one_pose(frames)
    with h5py.File(path, "w") as file:
        group = file.create_group("df_with_missing")
        group.attrs["pandas_type"] = b"frame_table"
        group.create_dataset("table", data=table).attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(_COORDS, 0))


def sleap_analysis(path: Path, frames: int) -> None:
    with h5py.File(path, "w") as file:
        file["tracks"] = walk(frames, len(_KEYPOINTS), 2, 2).T
        file["point_scores"] = np.full((2, len(_KEYPOINTS), frames), 0.99)
        file["track_occupancy"] = np.ones((frames, 2), np.uint8)
        file["track_names"], file["node_names"] = _NAMES, _KEYPOINTS


def sleap_csv(path: Path, frames: int) -> None:
    poses = pl.DataFrame(_one_pose(2 * frames).reshape(2, frames, -1).swapaxes(0, 1).reshape(2 * frames, -1))
    first = rows(frames).select(pl.format("a{}", "track"), "frame", score=0.9)
    points = [f"{point}.{axis}" for point, axis in product(_KEYPOINTS, ["x", "y", "score"])]
    under(path, [["track", "frame_idx", "instance.score", *points]], first.hstack(poses))


def _records(**fields: object) -> np.ndarray:
    return np.rec.fromarrays(np.broadcast_arrays(*fields.values()), names=list(fields))


def sleap_project(path: Path, frames: int, videos: int = 1) -> None:
    frame, instance, nodes = np.arange(frames), np.arange(2 * frames), len(_KEYPOINTS)
    x, y = walk(frames, 2 * nodes, 2).reshape(-1, 2).T
    about = {"nodes": [{"name": name} for name in _KEYPOINTS], "skeletons": [{"nodes": [{"id": n} for n in range(8)]}]}
    with h5py.File(path, "w") as file:
        file.create_group("metadata").attrs.update(format_id=1.2, json=json.dumps(about))
        file["videos_json"] = [json.dumps({"backend": {"filename": f"video{n}.mp4"}}) for n in range(videos)]
        file["tracks_json"] = [json.dumps([0, name]) for name in _NAMES]
        video, at = np.divmod(frame, frames // videos)
        file["frames"] = _records(video=video, frame_idx=at, instance_id_start=2 * frame, instance_id_end=2 * frame + 2)
        file["instances"] = _records(
            instance_type=1, track=instance % 2, from_predicted=-1, point_id_start=instance * nodes
        )
        file["pred_points"] = _records(x=x, y=y, visible=True, complete=False, score=0.99)


def mot(path: Path, frames: int) -> None:
    boxes = rows(frames).with_columns(pl.col("frame") + 1, width=80, height=60, confidence=0.9, a=-1, b=-1, c=-1)
    under(path, [], boxes)


def yolo(folder: Path, frames: int) -> None:
    folder.mkdir()
    for frame, animals in enumerate((walk(frames, 2, 2) / CAGE).tolist(), 1):
        lines = (f"0 {x:.5f} {y:.5f} 0.08 0.06 0.9 {track}\n" for track, (x, y) in enumerate(animals, 1))
        (folder / f"cage_{frame}.txt").write_text("".join(lines))


def idtracker_csv(path: Path, frames: int) -> None:
    table = np.column_stack([np.arange(frames) / FPS, walk(frames, 4)])
    under(path, [["time", "x1", "y1", "x2", "y2"]], pl.DataFrame(table))


def idtracker_hdf5(path: Path, frames: int) -> None:
    with h5py.File(path, "w") as file:
        file["trajectories"] = walk(frames, 2, 2)


def ethovision(path: Path, frames: int) -> None:
    """One animal."""
    top = [
        ["Number of header lines:", "5"],
        ["Arena name", "Arena 1"],
        ["Subject name", "Subject 1"],
        ["Trial time", "Recording time", "X center", "Y center", "Area"],
        ["s", "s", "cm", "cm", "cm2"],
    ]
    time = pl.col("frame") / FPS
    under(path, top, rows(frames, 1).select(time, time.alias("recording"), "x", "y", area=20))


def anymaze(path: Path, frames: int) -> None:
    """One animal, with times as a stopwatch shows them."""
    ms = pl.col("frame") * 1000 // FPS
    parts = (ms // 60_000 % 60, 2), (ms // 1000 % 60, 2), (ms % 1000, 3)
    time = pl.format("{}:{}:{}.{}", ms // 3_600_000, *(part.cast(pl.String).str.zfill(n) for part, n in parts))
    table = rows(frames, 1).select(time, "x", "y", zone=(pl.col("x") < CAGE / 2).cast(pl.Int8))
    under(path, [["Time", "Centre position X", "Centre position Y", "In Left"]], table)


def _trex_fields(frames: int) -> pl.DataFrame:
    own = {"X#wcentroid": "x", "Y#wcentroid": "y", "X": "x", "Y": "y"}
    return rows(frames, 1).select("frame", **own, missing=0, time=pl.col("frame") / FPS)


def trex_csv(path: Path, frames: int) -> None:
    """One animal."""
    _trex_fields(frames).write_csv(path)


def trex_npz(path: Path, frames: int) -> None:
    """One animal."""
    np.savez(path, **{column.name: column.cast(pl.Float32).to_numpy() for column in _trex_fields(frames)})


def anipose(path: Path, frames: int) -> None:
    """One animal."""
    values = np.concatenate(
        [walk(frames, len(_KEYPOINTS), 3), np.tile([2.5, 3, 0.99], (frames, len(_KEYPOINTS), 1))], 2
    )
    names = [f"{point}_{value}" for point, value in product(_KEYPOINTS, ["x", "y", "z", "error", "ncams", "score"])]
    pl.DataFrame(values.reshape(frames, -1), names).with_columns(fnum=np.arange(frames)).write_csv(path)


def wide(path: Path, frames: int) -> None:
    names = [f"{axis}_{name}" for name, axis in product(_NAMES, "xy")]
    pl.DataFrame(np.column_stack([np.arange(frames) / FPS, walk(frames, 4)]), ["time", *names]).write_csv(path)


def zones(path: Path, side: int) -> None:
    """GeoJSON: a round zone in each cell of a grid."""
    turn, cell = np.linspace(0, 2 * np.pi, 17)[[*range(16), 0]], CAGE / side
    ring = np.column_stack([np.cos(turn), np.sin(turn)]) / 2 + 0.5
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"zone_{x}_{y}"},
            "geometry": {"type": "Polygon", "coordinates": [(np.add(ring, (x, y)) * cell).tolist()]},
        }
        for x, y in product(range(side), repeat=2)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
