"""Beside `movement` and bedtools. MOVEMENT_PYTHON names a Python that has `movement`, if this one has not."""

import os
import sys
from pathlib import Path

import behavgenome
from benchmarks.shapes import START, deeplabcut, sleap
from benchmarks.timing import cli, compare, header

SPEED = """
from movement.io import load_poses
from movement.kinematics import compute_speed
compute_speed(load_poses.from_{}_file({!r}, fps=25).position.mean("keypoints")).values
"""


def run(folder: Path) -> None:
    header("Peer")
    out, peer = folder / "out", os.environ.get("MOVEMENT_PYTHON", sys.executable)
    for frames in (10_000, 1_000_000):
        files = {"dlc": deeplabcut(folder / "dlc.csv", frames), "sleap": sleap(folder / "sleap.analysis.h5", frames)}
        for kind, path in files.items():
            ours, theirs = (
                cli("convert", path, "-o", out, "--fps", 25, *START),
                [peer, "-c", SPEED.format(kind, str(path))],
            )
            compare(f"`convert` and movement, {kind}, {frames:,} frames", ours, theirs, fresh=out, repeats=3)
    behavgenome.tracks(behavgenome.simulate(folder / "lab", days=10, clips=81, fps=2.5), folder / "lab/out")
    events, location = (folder / f"lab/out/tracks/BM/{kind}.bed" for kind in ("events", "location"))
    ours = cli("intersect", folder / "lab/out", "--event", "cleaning", "--track", "BM/location")
    compare(
        "`intersect` and bedtools, 10 days", ours, ["bedtools", "intersect", "-sorted", "-a", location, "-b", events]
    )
