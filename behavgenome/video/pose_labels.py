"""Training labels from SLEAP's poses."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import shapely

from behavgenome.core.errors import InputError, quote
from behavgenome.core.footage import BODY
from behavgenome.core.names import key, pick
from behavgenome.readers import sheets, sleap
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, read_bytes
from behavgenome.readers.poses import Poses
from behavgenome.video.labels import Example, Shape


def is_sleap(path: Path) -> bool:
    return read_bytes(path, 4) == HDF5 or (path.suffix.lower() != ".json" and bool(sheets.find(path, sleap.is_header)))


def _sleap_videos(path: Path) -> list[tuple[str, list[Poses]]]:
    with sleap.open_videos(path) as (videos, _):
        return [(video.name, list(video.poses)) for video in videos]


def _hulls(individuals: Sequence[Poses], by_track: bool, keypoints: Sequence[str]) -> dict[int, list[Shape]]:
    """The shape round each pose's keypoints. A pose with under half of the usual number is a stray, and is left out."""
    valid = [np.isfinite(poses.x) & np.isfinite(poses.y) for poses in individuals]
    for poses, own in zip(individuals, valid, strict=True):
        own &= np.isin(poses.keypoints, [pick(k, poses.keypoints, "keypoint") for k in keypoints] or poses.keypoints)
    counts = np.concatenate([own.sum(axis=1) for own in valid])
    least, frames = max(np.median(counts[counts > 0]) / 2, 2) if counts.any() else 2, defaultdict(list)
    for poses, own in zip(individuals, valid, strict=True):
        for row in np.flatnonzero(own.sum(axis=1) >= least):
            if by_track and poses.track is None:
                raise InputError(f"a pose in frame {poses.frame[row]} has no track", "Give it one in SLEAP")
            points = np.c_[poses.x[row], poses.y[row]][own[row]]
            margin = max(0.06 * np.hypot(*np.ptp(points, axis=0)), 1)  # keypoints lie inside the animal
            hull = shapely.multipoints(points).convex_hull.buffer(margin, quad_segs=2)
            frames[int(poses.frame[row])].append((str(poses.track) if by_track else BODY, hull))
    return frames


def read(path: Path, videos: Sequence[Path], by_track: bool, keypoints: Sequence[str]) -> list[Example]:
    """Frames with no pose were not labelled, so none of them is taken for background."""
    labelled, examples = [(name, poses) for name, poses in _sleap_videos(path) if poses], []
    given = {key(clip_name(video)): video for video in videos}
    for name, individuals in labelled:
        video = videos[0] if len(videos) == len(labelled) == 1 else given.get(key(name))
        if video is None:
            raise InputError(f"labels the video {quote(name)}, which was not given", "Name it with --video", path)
        frames = sorted(_hulls(individuals, by_track, keypoints).items())
        examples += [Example(video, clip_name(video), frame, shapes, in_video=True) for frame, shapes in frames]
    return examples
