"""Damaged videos, frame times, labels and pipeline parameters: `python -m tests.video.fuzz SECONDS [FIRST_SEED]`.

As in tests/fuzz.py, every outcome must be a result or an InputError. Videos are tracked if VIDEO_MODEL names weights.
"""

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

import behavgenome
from behavgenome.core.study import Tracking
from behavgenome.video import _via as via
from behavgenome.video._codec import encode
from behavgenome.video._track.model import Model
from behavgenome.video._track.step import track_clip
from behavgenome.video._train import dataset
from behavgenome.video._train.labels import from_via
from behavgenome.workflow.nextflow.plan import Parameters
from tests import helpers
from tests.fuzz import DATA, WORDS, harm, main
from tests.helpers import write
from tests.nextflow import planned
from tests.video.made import counting
from tests.workflow.test_validate import HEADER, LABELLED, PREDICTED

CLIP = "cam_20220512_090000"
TIMES = "frame,time\n" + "".join(f"{n},2022-05-12T09:00:0{n // 10}.{n % 10}00Z\n" for n in range(30))
VIDEOS = [(".mp4", {}), (".mp4", {"bf": "2"}), (".h264", {}), (".mkv", {}), (".avi", {"codec": "mpeg4"}), (".mov", {})]


@cache
def model():
    return Model(Path(os.environ["VIDEO_MODEL"]))


def video(rng):
    suffix, options = rng.choice(VIDEOS)
    path = counting(f"v/{CLIP}{suffix}", **options)
    if rng.random() < 0.3:  # ours, with notes inside
        write(path.with_suffix(".times.csv"), TIMES)
        path = behavgenome.video.prepare(path, "ours").table.with_name(f"{CLIP}.mp4")
    content = bytearray(path.read_bytes())
    for _ in range(rng.choice([1, 2, 8, 40])):
        at, size = rng.randrange(len(content)), rng.choice([1, 1, 4, 200])
        content[at : at + size] = rng.choice([bytes(size), b"\xff" * size, rng.randbytes(size)])
    path.write_bytes(content[: rng.choice([None, None, rng.randrange(len(content))])])
    with suppress(behavgenome.InputError):
        behavgenome.video.prepare(path, "p", seconds=rng.choice([3, None]), split=rng.random() < 0.3)
    with suppress(behavgenome.InputError):
        behavgenome.video.frames(path, "f", purpose=rng.choice(["training", "validation", "zones"]), count=3)
    if "VIDEO_MODEL" in os.environ:
        track_clip(path, Path(f"d/{CLIP}.parquet"), model(), Tracking(size=32))
        helpers.tracks('files = "d/*"\nanimals = "BM"')


def times(rng):
    harm(write("a.times.csv", TIMES), rng)
    behavgenome.video.prepare(counting("a.h264"), "out")


def labels(rng):
    names, region = [f"{n}.png" for n in range(12)], via.polygon([1, 9, 9], [1, 1, 9], {"class": "body"})
    for name in names:
        encode.save(np.zeros((10, 10, 3), np.uint8), Path(name))
    cells = (json.dumps(part).replace('"', '""') for part in region.values())
    rows = ',{},"' + '","'.join(cells) + '"\n'
    table = "filename,file_attributes,region_shape_attributes,region_attributes\n" + rows.join([*names, ""])
    images = dict(via.entry(name, 1, [region]) for name in names)
    path = rng.choice([write("l.csv", table), write("l.json", json.dumps(via.project(images, ["body"], Path())))])
    harm(rng.choice([path] * 5 + [Path("3.png")]), rng)
    examples, _ = from_via(path, None, None, False)
    dataset.write(Path("set"), dataset.split(examples, 0)[0], dataset.classes(examples), 32)


def scores(rng):
    kind = rng.randrange(3)
    if kind == 0:
        pair = [helpers.table("p.csv", HEADER, PREDICTED), helpers.table("l.csv", HEADER, LABELLED)]
    elif kind == 1:
        texts = ((DATA / f"mot/tud_campus_{name}.txt").read_text().splitlines(True) for name in ("tracker", "gt"))
        pair = [write(f"{n}.txt", "".join(lines[:40])) for n, lines in enumerate(texts)]
    else:
        helpers.cbc(helpers.still(range(20)))
        rows = [("CamMod_1_20220512_090000_left", n, "BM", "perch", n / 10) for n in range(3)]
        pair = [helpers.tracks().out, helpers.table("l.csv", f"{HEADER},seconds", rows)]
    harm(rng.choice([path for path in pair if path.is_file()]), rng)
    frames = rng.choice([None, None, f"{rng.choice(['', 3])}-{rng.choice(WORDS).decode('latin_1')}"])
    repr(behavgenome.validate(*pair, frames=frames, distance=rng.choice([None, 20]), out="v"))


def parameters(rng):
    helpers.cbc(helpers.still(range(10)))
    helpers.study()
    words = [word.decode("latin_1") for word in WORDS if word != b"../x"] + ["*", "**", "[", ",", ".", "~x", "p"]
    values = [*words, True, False, None, 0, 1.5, [], ["study.toml", 1], {"a": 1}, "study.toml,", "study.toml/x"]
    planned(**{name: rng.choice(values) for name in rng.sample([*Parameters.model_fields, "stdy", "other"], 2)})


if __name__ == "__main__":
    cases = {case.__name__: case for case in (video, times, labels, scores, parameters)}
    main(cases, [*cases, "video"])
