"""A SLEAP project's poses, read as arrays: sleap-io makes an object of each instance, and opens the videos.

Records are picked with `take` and `compress`, which copy them whole. Indexing goes field by field, and is slow.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from behavgenome.core import threads
from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints, ranges
from behavgenome.readers.files import RECOPY, decoded
from behavgenome.readers.pose_videos import Video, corrected, video_names
from behavgenome.readers.poses import BLOCK, Floats, Poses

_POINTS, _PREDICTED = ("points", "pred_points"), 1
_NEXT_FORMAT = 3  # sleap-io keeps this number for a layout that today's readers would misread
_OTHER_SHAPES = ("centroids", "bboxes", "masks")
_REAL = {"x", "y", "score", "tracking_score", "identity_score"}
Size = tuple[float, float]


def _records(dataset: Any) -> Any:
    """A table. sleap-io.js cannot write records, so it writes a matrix and lists the names of its columns."""
    if dataset.dtype.names or "field_names" not in dataset.attrs:
        return dataset[:]
    names = json.loads(decoded(dataset.attrs["field_names"]))
    columns = zip(names, dataset[:].reshape(-1, len(names)).T, strict=True)
    return np.rec.fromarrays(
        [values if name in _REAL else values.astype(np.int64) for name, values in columns], names=names
    )


def _skeletons(file: Any) -> list[list[str]]:
    """The names of each skeleton's nodes."""
    stored = file["metadata"].attrs["json"]
    metadata = json.loads(stored.tobytes() if isinstance(stored, np.ndarray) else stored)
    graphs = (skeleton.get("nx_graph", skeleton) for skeleton in metadata["skeletons"])
    return [[metadata["nodes"][node["id"]]["name"] for node in graph["nodes"]] for graph in graphs]


def video_facts(backend: Mapping[str, Any]) -> tuple[int | None, float | None, Size | None]:
    """A video's frames, its rate, and its width and height, as far as they are stated."""
    frames, height, width = (backend.get("shape") or [None] * 3)[:3]
    return frames or None, backend.get("fps") or None, (width, height) if width and height else None


class _Project:
    """The arrays that all of a project's videos share."""

    def __init__(self, file: Any) -> None:
        self._frames, self._instances = _records(file["frames"]), _records(file["instances"])
        self._order = np.argsort(self._frames["video"], kind="stable")
        self.videos = self._frames["video"][self._order].astype(np.int64)
        self._skeletons = _skeletons(file) if len(self._instances) else []
        self._labels = [json.loads(track)[1] for track in file["tracks_json"][:]]
        self._identity = self._identities(file) if "identity/links" in file else None
        kinds = self._instances["instance_type"]
        self._points = {kind: _records(file[name]) for kind, name in enumerate(_POINTS) if kind in kinds}
        # Older files count from the pixel's corner.
        self._corner = 0.5 if file["metadata"].attrs["format_id"] < 1.1 else 0

    def _identities(self, file: Any) -> Ints:
        """Each instance's label: the animal where the file names one apart from the track, or else the track."""
        links, label = _records(file["identity/links"]), self._instances["track"].astype(np.int64)
        links = links[links["owner_type"] == 0]  # the others belong to boxes and masks
        label[links["owner_id"]] = len(self._labels) + links["identity_idx"]
        self._labels += [decoded(name) for name in file["identity/name"][:]]
        return label

    def instances(self, video: int) -> tuple[Ints, Ints, int]:
        """The places of a video's instances, their frames, and how many more a person has replaced."""
        frames = self._frames.take(self._order[slice(*self.videos.searchsorted([video, video + 1]))])
        first = frames["instance_id_start"].astype(np.int64)
        owner, index = ranges(first, frames["instance_id_end"].astype(np.int64) - first)
        frame = frames["frame_idx"].astype(np.int64)[owner]
        predicted = self._instances["instance_type"][index] == _PREDICTED
        if predicted.all():
            return index, frame, 0
        replaced = corrected(frame, self._instances["track"][index], predicted)
        replaced |= predicted & np.isin(index, self._instances["from_predicted"][index[~predicted]])
        return index[~replaced], frame[~replaced], int(replaced.sum())

    def _keypoints(self, instances: Any, nodes: int) -> Floats:
        """The x, y and score of each instance's nodes."""
        found = np.empty((3, len(instances), nodes))

        def fill(at: int) -> None:
            block, part = instances[at : at + BLOCK], found[:, at : at + BLOCK]
            part.fill(np.nan)
            for kind, points in self._points.items():
                rows = block["instance_type"] == kind
                own = points.take(block["point_id_start"][rows].astype(np.int64)[:, None] + np.arange(nodes))
                for axis, name in zip(part, "xy", strict=False):
                    axis[rows] = np.where(own["visible"], own[name] - self._corner, np.nan)
                part[2, rows] = own["score"] if kind == _PREDICTED else np.nan

        list(threads.each(fill, range(0, len(instances), BLOCK)))
        return found

    def poses(self, index: Ints, frame: Ints) -> Iterator[Poses]:
        """The poses of these instances, for each label and skeleton in turn."""
        label = (self._instances["track"] if self._identity is None else self._identity)[index]
        count = len(self._skeletons)
        kinds = label.astype(np.int64) * count + self._instances["skeleton"][index] if count > 1 else label
        for kind in np.unique(kinds).tolist():
            rows, (number, skeleton) = kinds == kind, divmod(kind, count)
            name, nodes = self._labels[number] if number >= 0 else None, self._skeletons[skeleton]
            yield Poses(name, nodes, frame[rows], *self._keypoints(self._instances.take(index[rows]), len(nodes)))


def _original(listed: Mapping[str, Any]) -> Mapping[str, Any]:
    """A package holds copies of a few frames, and describes the video that they came from apart."""
    while listed.get("source_video"):
        listed = listed["source_video"]
    return {"filename": listed.get("filename"), **listed.get("backend", {})}


def _numbers(listed: list[Any], used: Ints) -> list[int]:
    """The number that frames know each video by: its place or, in a package that has lost some, its group's."""
    if used.max(initial=0) < len(listed):
        return list(range(len(listed)))
    groups = (re.match(r"video(\d+)/", video.get("backend", {}).get("dataset") or "") for video in listed)
    numbers = [int(group[1]) if group else place for place, group in enumerate(groups)]
    if not np.isin(used, numbers).all():
        raise InputError("some frames belong to a video that the project does not list", RECOPY)
    return numbers


def _check(file: Any) -> None:
    if (version := float(file["metadata"].attrs["format_id"])) >= _NEXT_FORMAT:
        remedy = "Upgrade behavgenome, or export the project as an analysis HDF5 file"
        raise InputError(
            f"the project has SLEAP's format {version:g}, which is newer than this release can read", remedy
        )
    if not len(file["instances"]) and (others := [name for name in _OTHER_SHAPES if name in file]):
        remedy = "Export their centres as a table with the columns frame, track, x and y"
        raise InputError(f"the project holds {' and '.join(others)} and no poses", remedy)


def videos(file: Any) -> list[Video]:
    _check(file)
    project, listed = _Project(file), [json.loads(video) for video in file["videos_json"][:]] or [{}]
    originals = list(map(_original, listed))
    names = video_names([str(video["filename"] or n) for n, video in enumerate(originals)])

    def video(name: str, number: int, about: Mapping[str, Any]) -> Video:
        index, frame, replaced = project.instances(number)
        frames, fps, size = video_facts(about)
        if frames and (about["filename"] == "." or frame.max(initial=0) >= frames):
            frames = None  # it counts the frames of a package, or is plainly wrong
        size = None if "video_crops" in file else size  # positions then count from the corner of the crop
        return Video(name, project.poses(index, frame), frames, 0, fps, size, replaced)

    return list(map(video, names, _numbers(listed, project.videos), originals))
