"""Labelled frames as a YOLO data set, split so that the test frames are unlike the training frames."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import shapely

from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.footage import BODY, HEAD, HEADPIECE
from behavgenome.core.names import file_name, key
from behavgenome.readers.files import RECOPY, read_bytes
from behavgenome.video._codec import decode, encode
from behavgenome.video._codec.decode import Image
from behavgenome.video._files import recording_of
from behavgenome.video._train.labels import Example

SHARES = {"train": 0.7, "val": 0.15, "test": 0.15}
_FEWEST_FRAMES = 10
_FEWEST_CLIPS = 6
Splits = dict[str, list[Example]]


def classes(examples: Sequence[Example]) -> list[str]:
    """Each class in one spelling, with the body, head and headpiece first."""
    names = {key(name): name for name in sorted({name for e in examples for name, _ in e.shapes}, reverse=True)}
    return [part for part in (BODY, HEAD, HEADPIECE) if names.pop(part, None)] + sorted(names.values())


def split(examples: Sequence[Example], seed: int) -> tuple[Splits, str]:
    """The training, validation and test frames, and the words for how they were split.

    Whole clips go to one side, a recording's cameras together. With few clips, each is cut into three stretches.
    """
    if (labelled := sum(bool(example.shapes) for example in examples)) < _FEWEST_FRAMES:
        raise InputError(f"there are labels on {counted(labelled, 'frame')}", f"Label at least {_FEWEST_FRAMES}")
    groups = defaultdict(list)
    for example in sorted(examples, key=lambda e: (e.frame, e.clip)):
        groups[recording_of(example.clip)].append(example)
    runs = [groups[name] for name in np.random.default_rng(seed).permutation(sorted(groups))]
    sizes = np.array([len(run) for run in runs])
    by_clip = len(runs) >= _FEWEST_CLIPS and sizes.max() <= 0.3 * len(examples)
    # Each frame gets a place from 0 to 1, and the shares then cut that line in three.
    if by_clip:
        place = np.repeat((np.cumsum(sizes) - sizes / 2) / len(examples), sizes)
    else:
        place = np.concatenate([(np.arange(size) + 0.5) / size for size in sizes])
    which = np.cumsum(list(SHARES.values())).searchsorted(place)
    ordered = [example for run in runs for example in run]
    splits = {name: [ordered[n] for n in np.flatnonzero(which == index)] for index, name in enumerate(SHARES)}
    if bare := [name for name, own in splits.items() if not any(example.shapes for example in own)]:
        raise InputError(f"no labelled frame is left for the {bare[0]} set", "Label more frames, or use another --seed")
    return splits, "clip" if by_clip else "stretch of each clip"


def _images(examples: Sequence[Example]) -> Iterator[tuple[Example, Image]]:
    videos: dict[Path, dict[int, Example]] = defaultdict(dict)
    for example in examples:
        if example.in_video:
            videos[example.source][example.frame] = example
        elif (image := cv2.imdecode(np.frombuffer(read_bytes(example.source), np.uint8), cv2.IMREAD_COLOR)) is None:
            raise InputError("cannot be read as an image", RECOPY, example.source)
        else:
            yield example, image
    for video, frames in videos.items():
        if max(frames) >= len((found := decode.probe(video)).stamps):
            problem = f"has {len(found.stamps):,} frames, but frame {max(frames):,} is labelled"
            raise InputError(problem, "Give the video that the labels were made on", video)
        yield from ((frames[number], image) for number, image in decode.stills(video, found, frames))


def _lines(example: Example, size: tuple[int, int], names: Sequence[str]) -> Iterator[str]:
    """Polygons, from which ultralytics also takes the boxes for a detection model."""
    for name, shape in example.shapes:
        points = shapely.get_coordinates(shape)[:-1] / size
        if np.abs(points - 0.5).max() > 0.75 or ((points.min(axis=0) >= 1) | (points.max(axis=0) <= 0)).any():
            problem = f"a {quote(name)} of frame {example.frame} lies outside the picture of {size[0]} by {size[1]}"
            raise InputError(problem, "Give the images that the labels were drawn on", example.source)
        number = [key(each) for each in names].index(key(name))
        yield " ".join([str(number), *(f"{value:.5f}" for value in points.clip(0, 1).ravel())]) + "\n"


def write(folder: Path, splits: Splits, names: Sequence[str], size: int) -> Path:
    """Images are stored no larger than the network sees them, which makes each epoch quicker."""
    for part, examples in splits.items():
        for kind in ("images", "labels"):
            (folder / kind / part).mkdir(parents=True)
        for number, (example, image) in enumerate(_images(examples)):
            stem, shape = f"{number:05d}_{file_name(example.clip)}_{example.frame}", image.shape[1::-1]
            (folder / "labels" / part / f"{stem}.txt").write_text("".join(_lines(example, shape, names)))
            scale = min(size / max(shape), 1)
            encode.save(cv2.resize(image, None, fx=scale, fy=scale), folder / "images" / part / f"{stem}.jpg")
    path = folder / "data.yaml"  # JSON is YAML too, and keeps a class called "no" or "1" as text
    content = {**{part: f"images/{part}" for part in splits}, "names": list(names)}
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
    return path
