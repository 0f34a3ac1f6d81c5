"""From a frame to the network's input, and from its output to detections."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from behavgenome.core.footage import BODY, DetectorClass
from behavgenome.video._codec.decode import Image

Numbers = NDArray[Any]  # of any precision
FAINT = 0.1  # a body this faint may carry a track on, though it cannot start one
_GREY = 114  # what YOLO pads with
_OVERLAP = 0.7  # two boxes that share this much (IoU) are of one thing


class Letterbox(NamedTuple):
    """How a frame lies in the network's input: scaled, and centred in padding. Pairs are width and height."""

    frame: tuple[int, int]
    scaled: tuple[int, int]
    padded: tuple[int, int]

    @classmethod
    def of(cls, frame: tuple[int, int], size: int, stride: int) -> "Letterbox":
        width, height = (max(round(side * size / max(frame)), 1) for side in frame)
        return cls(frame, (width, height), (math.ceil(width / stride) * stride, math.ceil(height / stride) * stride))

    @property
    def margin(self) -> Numbers:
        return np.subtract(self.padded, self.scaled) // 2

    def pad(self, images: Sequence[Image]) -> Image:
        batch = np.full((len(images), *self.padded[::-1], 3), _GREY, np.uint8)
        (left, top), (width, height) = self.margin, self.scaled
        for place, image in zip(batch, images, strict=True):
            place[top : top + height, left : left + width] = image
        return batch

    def to_frame(self, points: Numbers) -> Numbers:
        return ((points - self.margin) * np.divide(self.frame, self.scaled)).clip(0, self.frame)


class Detection(NamedTuple):
    """In the frame's pixels. `x` and `y` are the mask's centroid, or else the box's centre."""

    kind: int
    confidence: float
    x: float
    y: float
    left: float
    top: float
    width: float
    height: float
    area: float
    outline: list[int] | None


def _candidates(output: Numbers, classes: int, ranked: bool) -> tuple[Numbers, Numbers, Numbers, Numbers]:
    """Corners, confidence, class and mask coefficients."""
    if ranked:
        output = output[output[:, 4] >= FAINT / 2]
        return output[:, :4], output[:, 4], output[:, 5].astype(int), output[:, 6:]
    output = output[:, output[4 : 4 + classes].max(axis=0) >= FAINT / 2].T
    scores, centre, half = output[:, 4 : 4 + classes], output[:, :2], output[:, 2:4] / 2
    return np.c_[centre - half, centre + half], scores.max(axis=1), scores.argmax(axis=1), output[:, 4 + classes :]


def _mask(
    corners: Numbers, coefficients: Numbers, prototypes: Numbers, letterbox: Letterbox
) -> tuple[Numbers, float, list[int]] | None:
    """Centroid, area and outline. Only the part of the mask inside the box is ever made."""
    cell = letterbox.padded[0] // prototypes.shape[2]
    box = corners.reshape(2, 2).round().astype(int).clip(0, letterbox.padded)
    (left, top), (right, bottom) = low, _ = (box // cell + [[-1], [2]]).clip(0)
    coarse = np.einsum("k,kyx->yx", coefficients, prototypes[:, top:bottom, left:right])
    (left, top), (right, bottom) = box - low * cell
    mask = (cv2.resize(coarse, None, fx=cell, fy=cell)[top:bottom, left:right] > 0).astype(np.uint8)
    if not mask.any():
        return None
    moments = cv2.moments(mask, True)
    centroid = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    largest = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
    points = letterbox.to_frame(np.r_[[centroid], cv2.approxPolyDP(largest, 1, True)[:, 0]] + box[0] + 0.5)
    area = moments["m00"] * math.prod(letterbox.frame) / math.prod(letterbox.scaled)
    return points[0], area, points[1:].round().astype(int).ravel().tolist()


def detections(
    outputs: Sequence[Numbers], letterbox: Letterbox, kinds: Sequence[DetectorClass], confidence: float, ranked: bool
) -> list[Detection]:
    """What one image's outputs hold. One body is one detection, even if the network gives it two animals' classes."""
    corners, score, kind, coefficients = _candidates(outputs[0], len(kinds), ranked)
    parts = [each.part for each in kinds]
    least_of_part = {BODY: min(FAINT, confidence), None: np.inf}  # a class that is no part of an animal is dropped
    least = np.array([least_of_part.get(part, confidence) for part in parts])
    wanted = np.flatnonzero(score >= least[kind])
    boxes = np.c_[corners[:, :2], corners[:, 2:] - corners[:, :2]][wanted]
    groups = np.array([parts.index(part) for part in parts])[kind[wanted]]
    # No top_k: OpenCV cuts before it suppresses, and each animal has about ten candidates.
    kept = cv2.dnn.NMSBoxesBatched(boxes.tolist(), score[wanted].tolist(), groups.tolist(), 0, _OVERLAP)
    found = []
    for index in wanted[list(kept)]:
        low, high = letterbox.to_frame(corners[index].reshape(2, 2))
        if (high > low).all():
            mask = _mask(corners[index], coefficients[index], outputs[1], letterbox) if len(outputs) > 1 else None
            centre, area, outline = mask or ((low + high) / 2, np.prod(high - low), None)
            numbers = np.r_[centre, low, high - low, area].round(1).tolist()
            found.append(Detection._make([int(kind[index]), round(float(score[index]), 3), *numbers, outline]))
    return found
