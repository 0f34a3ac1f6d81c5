"""`video track` beside stock `model.track()`: the same weights, input size and 822x1232 clip, as whole processes.

VIDEO_MODEL names weights trained on `simulate --video` frames; without it, some are trained first, which is slow.
VIDEO_SECONDS is the clip's length. VIDEO_TRACKER is stock's tracker file.
"""

import os
import sys
from pathlib import Path

import pandas as pd

import behavgenome
from benchmarks.timing import Command, Cost, once

SEED = 7
_STUDY = """timezone = "UTC"
video.check_days = false
[[recordings]]
files = "{files}/*.parquet"
camera = "left"
animals = {{ 1 = "BM", 2 = "BC" }}
[[zones]]
file = "zones_left.json"
"""


def ours(video: Path, model: Path, out: Path, *options: str) -> Command:
    return [sys.executable, "-m", "behavgenome", "video", "track", video, "--model", model, "-o", out, *options]


def _locations(folder: Path, files: str) -> pd.Series:
    (study := folder / f"{files}.toml").write_text(_STUDY.format(files=files))
    behavgenome.tracks(study, folder / f"{files}_out")
    return behavgenome.load_samples(folder / f"{files}_out").set_index(["animal", "start"])["location"]


def _agreement(ours: pd.Series, theirs: pd.Series) -> str:
    both = pd.concat([ours, theirs], axis=1)
    same = (both.iloc[:, 0] == both.iloc[:, 1]).sum()
    return f"{same / len(both.dropna()):.1%} of {len(both.dropna()):,} | {same / len(both):.1%} of {len(both):,}"


def _stock(video: Path, model: Path, folder: Path) -> Cost:
    out, tracker = folder / "stock" / f"{video.stem}.parquet", os.environ.get("VIDEO_TRACKER", "botsort.yaml")
    cost = once([sys.executable, "-m", "benchmarks.video_stock", model, video, out, tracker])
    return cost._replace(seconds=cost.seconds - float(out.with_suffix(".seconds").read_text()))


def weights(folder: Path) -> Path:
    labels = folder / "training" / "labels.json"
    return Path(os.environ.get("VIDEO_MODEL") or behavgenome.video.train(labels, folder / "model", epochs=15).model)


def run(folder: Path) -> None:
    seconds = int(os.environ.get("VIDEO_SECONDS", "60"))
    os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
    behavgenome.simulate(folder, video=True, clips=1, seconds=seconds, seed=SEED)
    video, model = next(folder.glob("videos/*_left.mp4")), weights(folder)
    jobs = {
        "first": ("Our defaults, first use of these weights", []),
        "usual": ("Our defaults", []),
        "all": ("Ours, every frame", ["--rate", "all", "--no-skip"]),
    }
    costs = {name: once(ours(video, model, folder / name, *options)) for name, (_, options) in jobs.items()}
    stock, theirs = _stock(video, model, folder), _locations(folder, "stock")
    print(f"| {seconds} s of video | Seconds | MB | Times as fast | Same location, where both have a sample | Either |")
    print(f"|---|--:|--:|--:|--:|--:|\n| Stock, every frame | {stock.seconds:.1f} | | 1 | | |")
    for name, (own, memory) in costs.items():
        same = _agreement(_locations(folder, name), theirs)
        print(f"| {jobs[name][0]} | {own:.1f} | {memory:.0f} | {stock.seconds / own:.1f} | {same} |")
