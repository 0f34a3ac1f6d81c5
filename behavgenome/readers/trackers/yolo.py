"""Ultralytics' `save_txt` output: a file for each frame that has detections, named VIDEO_FRAME.txt.

A line is the class, then a box, an oriented box, an outline or a box with keypoints, as fractions of the frame.
The confidence and the track number follow where there are any. Nothing says which, so the values must show it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.tables import DETECTIONS, Clip, Floats
from behavgenome.readers.files import RECOPY, read_text
from behavgenome.readers.trackers.record import Parsing, TrackerFormat, always

_NAME = re.compile(r"(.+)_(\d{1,9})")
_COLUMNS = ("frame", "class", "track", "x", "y", "area", "confidence")


def is_first_row(row: list[str]) -> bool:
    fractions = all(re.fullmatch(r"-?(0(\.\d+)?|1(\.0\d*)?|\d(\.\d+)?e-\d+)", cell) for cell in row[1:5])
    return len(row) >= 5 and row[0].isdecimal() and fractions and any("." in cell for cell in row[1:5])


def video_and_frame(path: Path) -> tuple[str, int]:
    if not (match := _NAME.fullmatch(path.stem)):
        raise InputError(
            "the name has no frame number, so the time of these detections is lost",
            "Track a video file with save_txt=True, which writes VIDEO_FRAME.txt for each frame",
            path,
        )
    return match[1], int(match[2])


def gather(paths: Iterable[Path], base: Path) -> dict[Path, list[Path]]:
    """The files of each video, under the video's name."""
    videos = defaultdict(list)
    for path in paths:
        videos[path.parts[:-1], video_and_frame(path)[0]].append(path)
    return {members[0].with_name(name): members for (_, name), members in videos.items()}


def lines(path: Path) -> list[list[float]]:
    text = read_text(path) if path.stat().st_size else ""
    found = []
    for number, line in enumerate(text.splitlines(), 1):
        if not (words := line.split()):
            continue
        try:
            values = [float(word) for word in words]
        except ValueError:
            values = []
        if len(values) < 5 or not all(abs(value) < 2**31 for value in values):
            raise InputError(f"{quote(line)} is not a class and a box or outline", RECOPY, path, number)
        found.append(values)
    return found


def split_tracks(rows: list[list[float]]) -> list[tuple[int | None, list[float]]]:
    """Each line's track number and its other values. A last 1 is a track only where most lines end whole."""
    numbered = [len(row) > 5 and row[-1] >= 1 and row[-1].is_integer() for row in rows]
    tracked = 2 * sum(numbered) > sum(len(row) > 5 for row in rows)
    return [
        (int(row[-1]), row[1:-1]) if has and (tracked or row[-1] > 1) else (None, row[1:])
        for row, has in zip(rows, numbered, strict=True)
    ]


def _tracks(found: list[tuple[int, list[float]]]) -> list[tuple[int | None, list[float]]]:
    """`split_tracks` for lines with their frames. Two animals of one frame are not both track 1: that is a score."""
    split = split_tracks([line for _, line in found])
    frames = [frame for (frame, _), (track, _) in zip(found, split, strict=True) if track == 1]
    if len(set(frames)) < len(frames) and all(track in (1, None) for track, _ in split):
        return [(None, line[1:]) for _, line in found]
    return split


def _are_oriented(values: Floats) -> bool:
    """Four corners whose diagonals halve each other, as a rectangle's do however the frame is scaled."""
    if values.shape[1] not in (8, 9):
        return False
    a, b, c, d = values[:, :8].reshape(-1, 4, 2).swapaxes(0, 1)
    return bool((np.abs(a + c - b - d) < 1e-3).all(axis=1).mean() > 0.9)


def _offsets(values: Floats, stride: int) -> Floats:
    """Where keypoints of `stride` values lie from the box's centre, in boxes. NaN is one that was not found."""
    count = (values.shape[1] - 4) // stride
    points = values[:, 4 : 4 + count * stride].reshape(len(values), count, stride)[..., :2]
    offset = (points - values[:, None, :2]) / np.maximum(values[:, None, 2:4], 1e-9)
    return np.where(points.any(axis=2, keepdims=True), offset, np.nan)


def _misfit(values: Floats, stride: int) -> tuple[float, int]:
    """How far outside the box keypoints of `stride` values would lie, and then how many values would be left over."""
    away = np.abs(_offsets(values, stride)).max(axis=2)
    outside = (away[~np.isnan(away)] - 0.5).clip(0, 1)
    return round(float(outside.mean()), 2) if len(outside) else 0, (values.shape[1] - 4) % stride


def _are_outlines(values: Floats, stride: int) -> bool:
    """Read as a pose, an outline lies to one side of its centre, which is really its first corner.

    Read as an outline, a pose zigzags, or starts with a leap to a corner that is really the size of its box.
    """
    offset = _offsets(values, stride)
    around = np.all(np.any(offset < 0, axis=1) & np.any(offset > 0, axis=1), axis=1)
    corners = values[:, : values.shape[1] // 2 * 2].reshape(len(values), -1, 2)
    edges, extent = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2), np.ptp(corners, axis=1)
    smooth = (edges[:, 0] < 0.7 * np.hypot(*extent.T)) & (edges.sum(axis=1) < 2.2 * extent.sum(axis=1))
    # A pose's box would be about as large as the pose. Here it would reach from the frame's corner to the animal.
    small = np.hypot(*extent.T) < 0.6 * np.hypot(*values[:, 2:4].T)
    # Real outlines seldom have the same number of corners in more than a few lines, so then it takes more evidence.
    likely = smooth & (small | ~around) if len(values) < 5 else small & (smooth | ~around)
    return bool(likely.mean() > 0.5)


def _keypoint_stride(shapes: list[list[float]]) -> int | None:
    """How many values a keypoint has, if these are poses and not boxes or outlines."""
    if not shapes:
        return None
    length, count = Counter(map(len, shapes)).most_common(1)[0]
    if length < 6 or count < 0.9 * len(shapes):  # the outlines of masks have any number of corners
        return None
    values = np.array([shape for shape in shapes if len(shape) == length][:: max(1, count // 200)])
    stride = min((3, 2) if length > 6 else (2,), key=partial(_misfit, values))
    return None if _are_oriented(values) or _are_outlines(values, stride) else stride


def _measure(shape: list[float], stride: int | None) -> tuple[float, float, float, float | None]:
    """Centre, area and confidence."""
    confidence = shape[-1] if (len(shape) - 4) % (stride or 2) == 1 else None
    if stride or len(shape) < 6:
        return shape[0], shape[1], shape[2] * shape[3], confidence
    x, y = np.array(shape[: len(shape) // 2 * 2]).reshape(-1, 2).T
    next_x, next_y = np.append(x[1:], x[0]), np.append(y[1:], y[0])
    cross = x * next_y - next_x * y
    if abs(area := cross.sum() / 2) < 1e-12:
        return x.mean(), y.mean(), 0.0, confidence
    return (x + next_x) @ cross / (6 * area), (y + next_y) @ cross / (6 * area), abs(area), confidence


def _refuse_hidden_stride(parsing: Parsing, frames: list[int], path: Path) -> None:
    """Files for nearly every number, which end at just a half or a third of the clip, were tracked with a stride."""
    if not (parsing.fps and parsing.clip_seconds):
        return
    expected, last = parsing.fps * parsing.clip_seconds, max(frames)
    stride = round(expected / max(last, 1))
    if 2 <= stride <= parsing.fps and last >= 50 and len(frames) > 0.9 * last and abs(last - expected / stride) <= 1:
        raise InputError(
            f"the files end at number {last:,} of {expected:,.0f} frames, as they do with vid_stride={stride}",
            f"Set vid_stride = {stride} if ultralytics was run with it, or vid_stride = 1 if it saw every frame",
            path,
        )


def read(parsing: Parsing, *paths: Path) -> list[Clip]:
    if not parsing.frame_size:
        remedy = "Give the video's width and height: frame_size = [1280, 720] (with convert, --frame-size 1280x720)"
        raise InputError("positions are fractions of a frame of unknown size", remedy, paths[0])
    frames = [video_and_frame(path)[1] for path in paths]
    found = [(frame, line) for frame, path in zip(frames, paths, strict=True) for line in lines(path)]
    first = min(1, *frames)  # ultralytics counts from 1, and keeps the last frame of each stride
    step, tracked = parsing.vid_stride or 1, _tracks(found)
    stride = _keypoint_stride([shape for _, shape in tracked])
    rows = [
        ((frame - first + 1) * step - 1, int(line[0]), track, *_measure(shape, stride))
        for (frame, line), (track, shape) in zip(found, tracked, strict=True)
    ]
    schema = {name: pl.Int64 if name == "track" else DETECTIONS[name] for name in _COLUMNS}
    width, height = parsing.frame_size
    table = pl.DataFrame(rows, schema=schema, orient="row")
    table = table.with_columns(pl.col("x") * width, pl.col("y") * height, pl.col("area") * width * height)
    clip = Clip(table, frame_step=step)
    if stride:
        keypoints = counted((max(len(shape) for _, shape in tracked) - 4) // stride, "keypoint")
        clip.notes.append(f"The ultralytics files hold poses of {keypoints}. The position is the centre of the box.")
    if parsing.vid_stride is None:
        _refuse_hidden_stride(parsing, frames, paths[0])
        clip.notes.append(
            "The numbers of the ultralytics files are taken for frames. If it was run with vid_stride, "
            "times and speeds are wrong until you set vid_stride here too."
        )
    return [clip]


FORMAT = TrackerFormat(
    read,
    is_header=is_first_row,
    gather=gather,
    file_per_frame=True,
    is_one_clip=always,
    ends_by_clip_seconds=True,
    needs_frame_size=True,
    offers={"frame_size": "[1280, 720]", "vid_stride": "1  # as it was given to ultralytics"},
)
