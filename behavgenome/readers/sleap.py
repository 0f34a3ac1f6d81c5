"""SLEAP's project files, analysis HDF5 and analysis CSV."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, Parts
from behavgenome.readers import sheets, sleap_project
from behavgenome.readers.files import HDF5, decoded, open_hdf5, read_bytes
from behavgenome.readers.frames import whole_frames
from behavgenome.readers.poses import Poses, to_clip

_CLASSIC_AXES = ["track", "xy", "node", "frame"]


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
        videos = sleap_project.videos(file)
        clips = [to_clip(video.poses, recording) for video in videos]
        for clip, video in zip(clips, videos, strict=True):
            clip.fps, clip.name = video.fps, video.name if len(videos) > 1 else None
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
