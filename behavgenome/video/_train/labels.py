"""Reading labelled frames: regions drawn in VIA, or poses from SLEAP."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import numpy as np
import shapely

from behavgenome.core.errors import InputError, quote
from behavgenome.core.footage import BODY
from behavgenome.core.names import key, pick
from behavgenome.core.tables import Poses
from behavgenome.readers import zone_maps
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, read_bytes, read_text, understood
from behavgenome.readers.tabular import sheets
from behavgenome.readers.trackers import sleap
from behavgenome.video._via import EMPTY, clip_and_frame

Shape = tuple[str, Any]  # a class, and a shapely polygon
_NAMING = ("class", "label", "name", "part", "type")  # attributes that may hold a region's class
_YES = ("yes", "y", "true", "1", "x")


class Example(NamedTuple):
    """A labelled frame. With no shapes, it is background."""

    source: Path  # an image, or the video that holds the frame
    clip: str
    frame: int
    shapes: list[Shape]
    in_video: bool = False


def _text(value: Any) -> str:
    if isinstance(value, dict):  # check boxes
        value = "_".join(name for name, ticked in value.items() if ticked)
    return "" if value is None else str(value).strip()


def _is_empty(attributes: dict[str, Any]) -> bool:
    return any(key(name) == EMPTY and key(_text(value)) in _YES for name, value in attributes.items())


def _images_listed(path: Path) -> dict[str, bool]:
    """Every image, with regions or not, and whether it is marked as empty."""
    text = read_text(path)
    with understood(path, "VIA labels"):
        if text.lstrip().startswith(("{", "[")):
            content = json.loads(text)
            images = content.get("_via_img_metadata", content).values()
            return {image["filename"].strip(): _is_empty(image.get("file_attributes") or {}) for image in images}
        sheet = sheets.require(path, zone_maps.is_header, "VIA header")[0]
        table = sheet.read({"image": sheet.column("filename"), "marks": sheet.column("file_attributes")})
        rows = (row for row in table.iter_rows(named=True) if row["image"])
        return {row["image"]: _is_empty(json.loads(row.get("marks") or "{}")) for row in rows}


def _class(region: zone_maps.Region, attribute: str | None, path: Path) -> str:
    if not (name := _text(region.attributes.get(attribute)) if attribute else BODY):
        raise InputError(f"a region of {quote(region.image)} has no {attribute}", "Give it one, or delete it", path)
    return name


def _example(name: str, shapes: list[Any], folder: Path, path: Path) -> Example:
    plain = PureWindowsPath(name)
    source = next((file for file in (folder / name, folder / plain.name) if os.path.isfile(file)), None)  # noqa: PTH113
    if source is None:
        raise InputError(f"the image {quote(name)} is not in {folder}", "Give its folder with --images", path)
    return Example(source, *clip_and_frame(plain.stem), shapes)


def from_via(path: Path, images: Path | None, attribute: str | None, background: bool) -> tuple[list[Example], int]:
    """The labelled images, and the number of the others.

    An image with no region may well show animals that nobody has outlined yet. It is background only if it is marked
    as empty, or if `background` says that all such images are.
    """
    listed, shapes = _images_listed(path), defaultdict(list)
    with understood(path, "VIA labels"):
        regions = [region for region in zone_maps.regions(path) if region.shape.convex_hull.area > 0]
        attribute = zone_maps.naming_attribute(regions, attribute, path, _NAMING, "Choose one with --attribute")
        for region in regions:
            shapes[region.image.strip()].append((_class(region, attribute, path), region.shape))
    names = sorted(name for name, empty in listed.items() if name in shapes or empty or background)
    return [_example(name, shapes[name], images or path.parent, path) for name in names], len(listed) - len(names)


def is_sleap(path: Path) -> bool:
    return read_bytes(path, 4) == HDF5 or (path.suffix.lower() != ".json" and bool(sheets.find(path, sleap.is_header)))


def _sleap_videos(path: Path) -> list[tuple[str, list[Poses]]]:
    return [(video.name or "", list(video.poses or ())) for video in sleap.videos(path)]


def _hulls(individuals: Sequence[Poses], by_track: bool, keypoints: Sequence[str]) -> dict[int, list[Shape]]:
    """The shape round each pose's keypoints. A pose with under half of the usual number is a stray, and is left out."""
    valid = [np.isfinite(poses.x) & np.isfinite(poses.y) for poses in individuals]
    for poses, own in zip(individuals, valid, strict=True):
        own &= np.isin(poses.keypoints, [pick(k, poses.keypoints, "keypoint") for k in keypoints] or poses.keypoints)
    counts = np.concatenate([own.sum(axis=1) for own in valid])
    least = max(np.median(counts[counts > 0]) / 2, 2) if counts.any() else 2
    frames = defaultdict(list)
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
