"""SLEAP's project files, analysis HDF5 and analysis CSV.

Project files are read as arrays: sleap-io makes an object of each instance, and opens the videos.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core.intervals import ranges
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, Parts
from behavgenome.readers import sheets
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, decoded, open_hdf5, read_bytes
from behavgenome.readers.frames import whole_frames
from behavgenome.readers.poses import Floats, Poses, to_clip

_CLASSIC_AXES = ["track", "xy", "node", "frame"]
_POINTS, _PREDICTED = ("points", "pred_points"), 1


def is_header(row: list[str]) -> bool:
    return sheets.has(row, ["frame_idx"]) and any(cell.lower().endswith(".x") for cell in row)


def is_hdf5(file: Any) -> bool:
    return "pred_points" in file or "node_names" in file


def read(recording: Recording, path: Path) -> list[Clip]:
    if read_bytes(path, 4) != HDF5:
        return [to_clip(text_poses(path), recording)]
    with open_hdf5(path, "a SLEAP file") as file:
        if "node_names" in file:
            clip = to_clip(analysis_poses(file), recording)
            clip.frames = file["tracks"].shape[_axes(file["tracks"]).index("frame")]
            return [clip]
        videos = [json.loads(video).get("backend", {}) for video in file["videos_json"]] or [{}]
        clips = [to_clip(project_poses(file, index), recording) for index in range(len(videos))]
        for index, (clip, video) in enumerate(zip(clips, videos, strict=True)):
            clip.fps = video.get("fps")
            if len(clips) > 1:
                clip.name = clip_name(PureWindowsPath(str(video.get("filename", index))).name)
        # A project lists videos that were never analysed, and those were not observed.
        return [clip for clip in clips if clip.keypoints] or clips[:1]


def text_poses(path: Path) -> Iterator[Poses]:
    sheet = sheets.require(path, is_header, "SLEAP header (track, frame_idx, NODE.x, NODE.y)")[0]
    sheet.require_whole()
    at = {cell.lower(): index for index, cell in enumerate(sheet.header)}
    nodes = [cell[:-2] for cell in sheet.header if cell.lower().endswith(".x")]
    points = {f"{node}.{axis}": at.get(f"{node.lower()}.{axis}") for node in nodes for axis in ("x", "y", "score")}
    table = whole_frames(sheet, sheet.read({"track": at.get("track")}, {"frame": sheet.column("frame_idx"), **points}))
    table = table.with_columns(pl.lit(None, pl.Float64).alias(k) for k in ("track", *points) if k not in table.columns)
    parts = Parts(table.cast({"track": pl.String}), "track")

    def poses(track: str | None) -> Poses:
        rows = parts.of(track)
        x, y, score = (rows[[f"{node}.{axis}" for node in nodes]].to_numpy() for axis in ("x", "y", "score"))
        return Poses(track, nodes, rows["frame"].to_numpy(), x, y, score)

    return map(poses, parts.values)


def _axes(dataset: Any) -> list[str]:
    classic = [axis for axis in _CLASSIC_AXES if dataset.ndim == 4 or axis != "xy"]
    return json.loads(dataset.attrs["dims"]) if "dims" in dataset.attrs else classic


def _of_track(dataset: Any, index: int) -> Any:
    """One track's values as (frame, node) or (frame, node, xy), whatever the file's order of axes."""
    axes = _axes(dataset)
    values = dataset[tuple(index if axis == "track" else slice(None) for axis in axes)]
    axes.remove("track")
    return values.transpose([axes.index(axis) for axis in ("frame", "node", "xy") if axis in axes])


def analysis_poses(file: Any) -> Iterator[Poses]:
    nodes, tracks = ([decoded(name) for name in file[names][:]] for names in ("node_names", "track_names"))

    def poses(index: int) -> Poses:
        x, y = np.moveaxis(_of_track(file["tracks"], index), -1, 0)
        score = _of_track(file["point_scores"], index) if "point_scores" in file else np.broadcast_to(np.nan, x.shape)
        return Poses(tracks[index] if tracks else None, nodes, np.arange(len(x)), x, y, score)

    return map(poses, range(file["tracks"].shape[_axes(file["tracks"]).index("track")]))


def _nodes(file: Any) -> list[str]:
    metadata = json.loads(decoded(file["metadata"].attrs["json"]))
    skeleton = metadata["skeletons"][0]
    return [metadata["nodes"][node["id"]]["name"] for node in skeleton.get("nx_graph", skeleton)["nodes"]]


def _instances(file: Any, video: int) -> tuple[Any, Any]:
    """A video's instances and their frames. A person's correction replaces the prediction that it corrects."""
    frames, instances = file["frames"][:], file["instances"][:]
    frames = frames[frames["video"] == video]
    first = frames["instance_id_start"].astype(np.int64)
    owner, index = ranges(first, frames["instance_id_end"].astype(np.int64) - first)
    instances, frame = instances[index], frames["frame_idx"].astype(np.int64)[owner]
    predicted, slot = instances["instance_type"] == _PREDICTED, owner * 2**24 + instances["track"]
    replaced = np.isin(index, instances["from_predicted"][~predicted])
    replaced |= np.isin(slot, slot[~predicted]) & (instances["track"] >= 0)
    return instances[~(predicted & replaced)], frame[~(predicted & replaced)]


def _points(file: Any, tables: Sequence[Any], instances: Any, nodes: int) -> Floats:
    """The x, y and score of each instance's nodes. `tables` are a person's points and the predicted ones."""
    found = np.full((3, len(instances), nodes), np.nan)
    corner = 0.5 if file["metadata"].attrs["format_id"] < 1.1 else 0  # older files count from the pixel's corner
    for kind, points in enumerate(tables):
        (rows,) = np.nonzero(instances["instance_type"] == kind)
        for block in np.array_split(rows, len(rows) // 2**14 + 1) if len(rows) else ():
            own = points[instances["point_id_start"][block].astype(np.int64)[:, None] + np.arange(nodes)]
            found[:2, block] = [np.where(own["visible"], own[axis] - corner, np.nan) for axis in "xy"]
            found[2, block] = own["score"] if kind == _PREDICTED else np.nan
    return found


def project_poses(file: Any, video: int) -> Iterator[Poses]:
    instances, frame = _instances(file, video)
    nodes = _nodes(file) if len(instances) else []
    tracks = [json.loads(track)[1] for track in file["tracks_json"][:]]
    tables = [file[name][:] if kind in instances["instance_type"] else None for kind, name in enumerate(_POINTS)]
    for track in np.unique(instances["track"]):
        rows = instances["track"] == track
        name = tracks[track] if track >= 0 else None
        yield Poses(name, nodes, frame[rows], *_points(file, tables, instances[rows], len(nodes)))
