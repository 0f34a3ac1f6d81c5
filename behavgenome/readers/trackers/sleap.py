"""SLEAP's and sleap-io's files: projects, analysis HDF5 and CSV.

Records are picked with `take` and `compress`, which copy them whole. Indexing goes field by field, and is slow.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from behavgenome.core import threads
from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints, expand_ranges
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip, Unread
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, RECOPY, decoded, open_hdf5, read_bytes
from behavgenome.readers.trackers import sleap_text
from behavgenome.readers.trackers.pose_videos import Video, corrected, to_clips, video_names
from behavgenome.readers.trackers.poses import BLOCK, Floats, Poses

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
        owner, index = expand_ranges(first, frames["instance_id_end"].astype(np.int64) - first)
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
        yield [_analysis(file, clip_name(path))] if "node_names" in file else videos(file), []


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
    stated, fps, size = video_facts(about)
    rows, version = _length(file, "frame"), re.findall(r"\d+", decoded(file.attrs.get("sleap_io_version", "")))
    frames = max(rows, stated or 0)
    first = frames - rows if list(map(int, version[:2])) >= [0, 7] else 0
    return Video(name, analysis_poses(file, first), frames, 0, fps, size)
