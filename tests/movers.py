"""Made-up animals whose true movement is known, and the files that a tracker with faults would write of them."""

import numpy as np
import polars as pl

import behavgenome
from tests.helpers import write

FPS = 30
MOUSE = {"nose": 45, "left_ear": 25 + 10j, "right_ear": 25 - 10j, "body": -20, "tail_base": -75}  # from the centre


def still(frames, at=300 + 300j):
    """The centre and the heading in each frame, as complex numbers."""
    return np.full(frames, at), np.ones(frames, complex)


def walking(frames, rng, at=500 + 500j, share=0.5):
    """Walks at 100 px/s along winding lines, and rests, for 2 s at a time."""
    bouts = -(-frames // (2 * FPS))
    goes, turns = (np.repeat(v, 2 * FPS)[:frames] for v in (rng.random(bouts) < share, rng.normal(0, 1, bouts)))
    heading = np.exp(1j * np.cumsum(goes * turns / FPS))
    return at + np.cumsum(goes * heading * 100 / FPS), heading


def pose(path, rng=None, jitter=0.0, shape=MOUSE):
    """Each keypoint's place in each frame."""
    centre, heading = path
    noise = (lambda: rng.normal(0, jitter, (len(centre), 2)) @ [1, 1j]) if jitter else (lambda: 0)
    return {name: centre + heading * offset + noise() for name, offset in shape.items()}


def hidden(frames, rng, share=0.2, run=1):
    """Which frames lack a keypoint, `run` frames at a time."""
    return np.repeat(rng.random(-(-frames // run)) < share, run)[:frames]


def deeplabcut(name, points, unsure=None):
    """`unsure` has the frames in which a keypoint's likelihood is low, and its place wrong."""
    columns = {"frame": np.arange(len(next(iter(points.values()))))}
    for point, places in points.items():
        low = (unsure or {}).get(point, np.zeros(len(places), bool))
        places = np.where(low, 7 + 900j, places)
        columns |= {f"{point}.x": places.real, f"{point}.y": places.imag, f"{point}.p": np.where(low, 0.1, 0.99)}
    head = ["scorer" + ",s,s,s" * len(points), "bodyparts" + "".join(f",{point}" * 3 for point in points)]
    head.append("coords" + ",x,y,likelihood" * len(points))
    return write(name, "\n".join([*head, pl.DataFrame(columns).write_csv(include_header=False, float_precision=3)]))


def plain(name, paths, **columns):
    """A table of each animal's places."""
    parts = [
        pl.DataFrame({"frame": np.arange(len(path)), "animal": animal, "x": path.real, "y": path.imag, **columns})
        for animal, path in paths.items()
    ]
    return write(name, pl.concat(parts).write_csv(float_precision=3))


def converted(file, fps=FPS, **options):
    """The account and the samples."""
    return behavgenome.convert(file, "out", fps=fps, **options), behavgenome.load_samples("out")


def toy_study(seed, folder, days=40, seconds=20):
    """Alike days, on half of which a toy hides the nose and the tail in a fifth of the frames. Returns the study."""
    rng, frames, log = np.random.default_rng(seed), 3 * seconds * FPS, ["start,end,event"]
    toys = rng.permutation(days) < days // 2
    for day, toy in zip(np.datetime64("2022-05-01") + np.arange(days), toys, strict=True):
        during = toy & (np.arange(frames) // (seconds * FPS) == 1)
        unsure = {name: hidden(frames, rng, run=10) & during for name in ("nose", "tail_base")}
        points = pose(walking(frames, rng, share=0.25), rng, 1.5)
        deeplabcut(f"{folder}/p/m_{day.item():%Y%m%d}_090000.csv", points, unsure)
        start = day + np.timedelta64(9 * 3600 + seconds, "s")
        log += [f"{start},{start + seconds},toy"] if toy else []
    write(f"{folder}/log.csv", "\n".join(log))
    recording = f'[[recordings]]\nfiles = "p"\nfps = {FPS}\nanimals = ["M"]'
    return write(f"{folder}/study.toml", f'timezone = "UTC"\n{recording}\n[[events]]\nfile = "log.csv"')
