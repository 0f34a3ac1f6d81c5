"""SLEAP's and sleap-io's files: projects, analysis HDF5 and CSV."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, Unread
from behavgenome.readers import sleap_project, sleap_text
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, decoded, open_hdf5, read_bytes
from behavgenome.readers.pose_videos import Video, to_clips
from behavgenome.readers.poses import Poses

is_header = sleap_text.is_header
_CLASSIC_AXES = ["track", "xy", "node", "frame"]


def is_hdf5(file: Any) -> bool:
    return "pred_points" in file or "node_names" in file or "format_id" in getattr(file.get("metadata"), "attrs", ())


@contextmanager
def open_videos(path: Path) -> Iterator[tuple[list[Video], list[Unread]]]:
    """A file's videos, whose poses can be read while it is open, and the columns that were not read."""
    if read_bytes(path, 4) != HDF5:
        yield sleap_text.videos(path)
        return
    with open_hdf5(path, "a SLEAP file") as file:
        yield [_analysis(file, clip_name(path))] if "node_names" in file else sleap_project.videos(file), []


def read(recording: Recording, path: Path) -> list[Clip]:
    with open_videos(path) as (videos, unread):
        clips = to_clips(videos, unread, recording)
    # A project lists videos that were never analysed, and those were not observed.
    clips = [clip for clip in clips if clip.keypoints] or clips[:1]
    for clip in (clip for clip in clips if clip.frames and len(clip.rows) < clip.frames / 2):
        clip.notes.append(
            "Most frames of a SLEAP video have no pose, and count as time in which no animal was visible. "
            "That is wrong if SLEAP was run on only part of the video, which its files do not record."
        )
    return clips


def _axes(dataset: Any) -> list[str]:
    if "dims" in dataset.attrs:
        return list(json.loads(dataset.attrs["dims"]))
    classic = [axis for axis in _CLASSIC_AXES if dataset.ndim == 4 or axis != "xy"]
    return classic if dataset.file.attrs.get("transpose", True) else classic[::-1]


def _of_track(dataset: Any, index: int) -> Any:
    """One track's values as (frame, node) or (frame, node, xy), whatever the file's order of axes."""
    axes = _axes(dataset)
    values = dataset[tuple(index if axis == "track" else slice(None) for axis in axes)]
    axes.remove("track")
    return values.transpose([axes.index(axis) for axis in ("frame", "node", "xy") if axis in axes])


def _length(file: Any, axis: str) -> int:
    return int(file["tracks"].shape[_axes(file["tracks"]).index(axis)])


def analysis_poses(file: Any, first_frame: int = 0) -> Iterator[Poses]:
    nodes, tracks = ([decoded(name) for name in file[names][:]] for names in ("node_names", "track_names"))

    def poses(index: int) -> Poses:
        x, y = np.moveaxis(_of_track(file["tracks"], index), -1, 0)
        score = _of_track(file["point_scores"], index) if "point_scores" in file else np.broadcast_to(np.nan, x.shape)
        return Poses(tracks[index] if tracks else None, nodes, first_frame + np.arange(len(x)), x, y, score)

    return map(poses, range(_length(file, "track")))


def _analysis(file: Any, name: str) -> Video:
    """From version 0.7, sleap-io's arrays end with the video. Shorter ones then start late, by `all_frames=False`."""
    about = json.loads(decoded(file.attrs.get("video_backend_metadata", "{}")))
    stated, fps, size = sleap_project.video_facts(about)
    rows, version = _length(file, "frame"), re.findall(r"\d+", decoded(file.attrs.get("sleap_io_version", "")))
    frames = max(rows, stated or 0)
    first = frames - rows if list(map(int, version[:2])) >= [0, 7] else 0
    return Video(name, analysis_poses(file, first), frames, 0, fps, size)
