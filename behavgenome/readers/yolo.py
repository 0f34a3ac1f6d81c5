"""Ultralytics' `save_txt` output: a file for each frame that has detections, named VIDEO_FRAME.txt.

A line is the class, then a box, an outline or a box with keypoints, as fractions of the frame. The
confidence and the track number follow where there are any.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.core.study import Recording
from behavgenome.core.tables import DETECTIONS, Clip
from behavgenome.readers.files import RECOPY, read_text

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


def gather(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    """The files of each video, under the video's name."""
    videos = defaultdict(list)
    for path in paths:
        videos[path.parts[:-1], video_and_frame(path)[0]].append(path)
    return {members[0].with_name(name): members for (_, name), members in videos.items()}


def lines(path: Path) -> list[list[float]]:
    text = read_text(path).decode() if path.stat().st_size else ""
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


def _keypoint_stride(shapes: list[list[float]]) -> int | None:
    """How many values a keypoint has, if these are poses: lines of one length, with points that fill the box."""
    if len({len(shape) for shape in shapes}) != 1 or len(shapes[0]) < 6:
        return None
    values = np.array(shapes[:200])
    for stride in (3, 2):
        count = (values.shape[1] - 4) // stride
        if not count or (values.shape[1] - 4) % stride > 1:
            continue
        points = values[:, 4 : 4 + count * stride].reshape(len(values), count, stride)[..., :2]
        offset = (points - values[:, None, :2]) / np.maximum(values[:, None, 2:4], 1e-9)
        offset[~points.any(axis=2)] = 0  # a keypoint that was not found
        # Read as a box, an outline would be centred on its own first corner, with the rest to one side.
        around = ((offset.min(axis=1) < 0) & (offset.max(axis=1) > 0)).all(axis=1)
        if (np.abs(offset) < 0.6).mean() > 0.9 and (count == 1 or around.mean() > 0.5):
            return stride
    return None


def _measure(shape: list[float], stride: int | None) -> tuple[float, float, float, float | None]:
    """Centre, area and confidence."""
    confidence = shape[-1] if (len(shape) - 4) % (stride or 2) else None
    if stride or len(shape) < 6:
        return shape[0], shape[1], shape[2] * shape[3], confidence
    x, y = np.array(shape[: len(shape) // 2 * 2]).reshape(-1, 2).T
    next_x, next_y = np.append(x[1:], x[0]), np.append(y[1:], y[0])
    cross = x * next_y - next_x * y
    if abs(area := cross.sum() / 2) < 1e-12:
        return x.mean(), y.mean(), 0.0, confidence
    return (x + next_x) @ cross / (6 * area), (y + next_y) @ cross / (6 * area), abs(area), confidence


def read(recording: Recording, *paths: Path) -> list[Clip]:
    if not recording.frame_size:
        remedy = "Give the video's width and height: frame_size = [1280, 720] (with convert, --frame-size 1280x720)"
        raise InputError("positions are fractions of a frame of unknown size", remedy, paths[0])
    frames = [video_and_frame(path)[1] for path in paths]
    found = [(frame, line) for frame, path in zip(frames, paths, strict=True) for line in lines(path)]
    first = min(1, *frames)  # ultralytics counts from 1
    tracked = split_tracks([line for _, line in found])
    stride = _keypoint_stride([shape for _, shape in tracked])
    rows = [
        (frame - first, int(line[0]), track, *_measure(shape, stride))
        for (frame, line), (track, shape) in zip(found, tracked, strict=True)
    ]
    schema = {name: pl.Int64 if name == "track" else DETECTIONS[name] for name in _COLUMNS}
    width, height = recording.frame_size
    table = pl.DataFrame(rows, schema=schema, orient="row")
    return [Clip(table.with_columns(pl.col("x") * width, pl.col("y") * height, pl.col("area") * width * height))]
