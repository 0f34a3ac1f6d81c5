"""Beside `movement` and bedtools. MOVEMENT_PYTHON names a Python that has `movement`; without it those are left out."""

import os
from collections.abc import Iterator
from functools import partial

from benchmarks.cases import Case, both
from benchmarks.commands import GROUPS, make_results, results
from benchmarks.shapes import FRAMES, convert, tracked

BASELINE = "Peer"
_SPEED = """from movement.io import load_poses
from movement.kinematics import compute_speed
compute_speed(load_poses.from_{}_file({!r}, fps=25).position.mean("keypoints")).values
"""


def _movement(python: str) -> Iterator[Case]:
    for format, loader in (("DeepLabCut CSV", "dlc"), ("SLEAP analysis", "sleap")):
        for frames in FRAMES:
            file = tracked(format, frames)
            peer = [python, "-c", _SPEED.format(loader, str(file.path))]
            yield Case(f"`convert` and movement, {format}, {frames:,} frames", convert(file.path), peer, file.ready)


def cases() -> Iterator[Case]:
    if python := os.environ.get("MOVEMENT_PYTHON"):
        yield from _movement(python)
    for size, group in GROUPS.items():
        out = results(group)
        for track, name in (("location", "location.bed"), ("speed", "speed.bedGraph")):
            ours = both("intersect", out, event="cleaning", track=f"a1/{track}")
            peer = ["bedtools", "intersect", "-sorted", "-a", out / "tracks/a1" / name, "-b", out / "tracks/events.bed"]
            yield Case(f"`intersect` and bedtools, {track}, {size}", ours, peer, partial(make_results, group))
