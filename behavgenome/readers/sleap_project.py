"""A SLEAP project's poses, read as arrays: sleap-io makes an object of each instance, and opens the videos.

Records are picked with `take` and `compress`, which copy them whole. Indexing goes field by field, and is slow.
"""

import json
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from behavgenome.core import threads
from behavgenome.core.intervals import ranges
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import decoded
from behavgenome.readers.poses import BLOCK, Floats, Poses

_POINTS, _PREDICTED = ("points", "pred_points"), 1


class Video(NamedTuple):
    name: str
    fps: float | None
    poses: Iterator[Poses]


def _nodes(file: Any) -> list[str]:
    metadata = json.loads(decoded(file["metadata"].attrs["json"]))
    skeleton = metadata["skeletons"][0]
    return [metadata["nodes"][node["id"]]["name"] for node in skeleton.get("nx_graph", skeleton)["nodes"]]


class _Project:
    """The arrays that all of a project's videos share."""

    def __init__(self, file: Any) -> None:
        self._frames, self._instances = file["frames"][:], file["instances"][:]
        self._order = np.argsort(self._frames["video"], kind="stable")
        self._videos = self._frames["video"][self._order].astype(np.int64)
        self._nodes = _nodes(file) if len(self._instances) else []
        self._tracks = [json.loads(track)[1] for track in file["tracks_json"][:]]
        kinds = self._instances["instance_type"]
        self._points = {kind: file[name][:] for kind, name in enumerate(_POINTS) if kind in kinds}
        # Older files count from the pixel's corner.
        self._corner = 0.5 if file["metadata"].attrs["format_id"] < 1.1 else 0

    def _of_video(self, video: int) -> tuple[Any, Any]:
        """Its instances and their frames. A person's correction replaces the prediction that it corrects."""
        frames = self._frames.take(self._order[slice(*self._videos.searchsorted([video, video + 1]))])
        first = frames["instance_id_start"].astype(np.int64)
        owner, index = ranges(first, frames["instance_id_end"].astype(np.int64) - first)
        instances, frame = self._instances.take(index), frames["frame_idx"].astype(np.int64)[owner]
        predicted, slot = instances["instance_type"] == _PREDICTED, owner * 2**24 + instances["track"]
        replaced = np.isin(index, instances["from_predicted"][~predicted])
        replaced |= np.isin(slot, slot[~predicted]) & (instances["track"] >= 0)
        kept = ~(predicted & replaced)
        return instances.compress(kept), frame[kept]

    def _keypoints(self, instances: Any) -> Floats:
        """The x, y and score of each instance's nodes."""
        found = np.empty((3, len(instances), len(self._nodes)))

        def fill(at: int) -> None:
            block, part = instances[at : at + BLOCK], found[:, at : at + BLOCK]
            part.fill(np.nan)
            for kind, points in self._points.items():
                rows = block["instance_type"] == kind
                own = points.take(block["point_id_start"][rows].astype(np.int64)[:, None] + np.arange(len(self._nodes)))
                for axis, name in zip(part, "xy", strict=False):
                    axis[rows] = np.where(own["visible"], own[name] - self._corner, np.nan)
                part[2, rows] = own["score"] if kind == _PREDICTED else np.nan

        list(threads.each(fill, range(0, len(instances), BLOCK)))
        return found

    def poses(self, video: int) -> Iterator[Poses]:
        instances, frame = self._of_video(video)
        for track in np.unique(instances["track"]):
            rows = instances["track"] == track
            name = self._tracks[track] if track >= 0 else None
            yield Poses(name, self._nodes, frame[rows], *self._keypoints(instances.compress(rows)))


def videos(file: Any) -> list[Video]:
    project = _Project(file)
    listed = [json.loads(video).get("backend", {}) for video in file["videos_json"][:]] or [{}]
    names = (clip_name(PureWindowsPath(str(video.get("filename", n))).name) for n, video in enumerate(listed))
    return [Video(name, listed[n].get("fps"), project.poses(n)) for n, name in enumerate(names)]
