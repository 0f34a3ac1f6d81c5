"""Training labels, from VIA's polygons or SLEAP's poses."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import shapely

from behavgenome.core.errors import InputError, quote
from behavgenome.core.footage import BODY
from behavgenome.core.names import key, pick
from behavgenome.readers import sheet as sheets
from behavgenome.readers import sleap, zones
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, open_hdf5, read_bytes, read_text, understood
from behavgenome.readers.poses import Poses

Shape = tuple[str, Any]  # a class, and a shapely polygon
_NAMING = ("class", "label", "name", "part", "type")
_CHOOSE = "Choose one with --attribute"
_NUMBERED = re.compile(r"(.*?)[-_ ]*(?:frame[-_ ]?)?(\d+)")


class Example(NamedTuple):
    """A labelled frame. With no shapes, it is background."""

    source: Path  # an image, or the video that holds the frame
    clip: str
    frame: int
    shapes: list[Shape]
    in_video: bool = False


def image_name(clip: str, frame: int) -> str:
    """The name from which `from_via` can tell which frames are of one clip."""
    return f"{clip}_frame{frame:06d}.jpg"


def is_sleap(path: Path) -> bool:
    return read_bytes(path, 4) == HDF5 or (path.suffix.lower() != ".json" and bool(sheets.find(path, sleap.is_header)))


def _listed(path: Path) -> list[str]:
    """Every image of a VIA file, with regions or not."""
    text = read_text(path)
    if text.lstrip().startswith(b"{"):
        with understood(path, "VIA labels"):
            content = json.loads(text)
            return [image["filename"] for image in content.get("_via_img_metadata", content).values()]
    sheet = sheets.find(path, zones.is_header)[0]
    return sheet.read({"image": sheet.column("filename")})["image"].drop_nulls().unique().to_list()


def _class(region: zones.Region, attribute: str | None, path: Path) -> str:
    value = region.attributes.get(attribute) if attribute else BODY
    if isinstance(value, dict):  # check boxes
        value = "_".join(name for name, ticked in value.items() if ticked)
    if not (name := "" if value is None else str(value).strip()):
        raise InputError(f"a region of {quote(region.image)} has no {attribute}", "Give it one, or delete it", path)
    return name


def from_via(path: Path, images: Path | None, attribute: str | None) -> list[Example]:
    regions = [region for region in zones.regions(path) if region.shape.convex_hull.area > 0]
    attribute, shapes = zones.naming_attribute(regions, attribute, path, _NAMING, _CHOOSE), defaultdict(list)
    for region in regions:
        shapes[region.image].append((_class(region, attribute, path), region.shape))
    examples = []
    for name in sorted(set(_listed(path))):
        folder, plain = images or path.parent, PureWindowsPath(name)
        source = next((file for file in (folder / name, folder / plain.name) if file.is_file()), None)
        if source is None:
            raise InputError(f"the image {quote(name)} is not in {folder}", "Give its folder with --images", path)
        numbered = _NUMBERED.fullmatch(plain.stem)
        clip, frame = (numbered[1], int(numbered[2])) if numbered else (plain.stem, 0)
        examples.append(Example(source, clip, frame, shapes[name]))
    return examples


def _sleap_videos(path: Path) -> Iterator[tuple[str, list[Poses]]]:
    if read_bytes(path, 4) != HDF5:
        yield clip_name(path), list(sleap.text_poses(path))
        return
    with open_hdf5(path, "a SLEAP file") as file:
        if "node_names" in file:
            yield clip_name(path), list(sleap.analysis_poses(file))
            return
        for index, video in enumerate(list(file["videos_json"]) or ["{}"]):
            name = PureWindowsPath(str(json.loads(video).get("backend", {}).get("filename", index))).name
            yield clip_name(name), list(sleap.project_poses(file, index))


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


def from_sleap(path: Path, videos: Sequence[Path], by_track: bool, keypoints: Sequence[str]) -> list[Example]:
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
