import csv
import json
from pathlib import Path

import numpy as np
import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.video._train.labels import from_sleap, from_via
from tests.helpers import write

pytestmark = pytest.mark.usefixtures("networks", "here")
BOX = {"name": "rect", "x": 10, "y": 20, "width": 30, "height": 40}


def via(names, regions=lambda name: [(BOX, {"class": "Body"})]):
    import cv2

    entries = {}
    for name in names:
        cv2.imwrite(name, np.zeros((80, 100, 3), np.uint8))
        shapes = [{"shape_attributes": shape, "region_attributes": named} for shape, named in regions(name)]
        entries[name] = {"filename": name, "regions": shapes}
    return write("labels.json", json.dumps(entries))


def split(path):
    from behavgenome.video._train import dataset

    return dataset.split(from_via(path, None, None, True)[0], 0)


def test_a_recordings_frames_and_cameras_stay_together():
    names = [f"c{clip}_{side}_frame{n}.png" for clip in range(20) for side in ("left", "right") for n in range(2)]
    splits, how = split(via(names))
    recordings = [{example.clip.partition("_")[0] for example in own} for own in splits.values()]
    assert how == "clip" and list(map(len, recordings)) == [14, 3, 3] and len(set.union(*recordings)) == 20


def test_one_clip_is_split_by_stretch_with_its_background():
    from behavgenome.video._train import dataset

    splits, _ = split(
        via([f"{n}.png" for n in range(20)], lambda name: [] if name == "0.png" else [(BOX, {"class": "Body"})])
    )
    assert [[example.frame for example in own] for own in splits.values()] == [[*range(14)], [14, 15, 16], [17, 18, 19]]
    dataset.write(Path("set"), splits, dataset.classes(splits["train"]), 640)
    background, labelled = (path.read_text().split() for path in sorted(Path("set/labels/train").iterdir())[:2])
    assert background == [] and labelled[0] == "0"
    assert sorted(np.array(labelled[1:], float).reshape(-1, 2).tolist()) == [
        [0.1, 0.25],
        [0.1, 0.75],
        [0.4, 0.25],
        [0.4, 0.75],
    ]


def test_an_image_that_nobody_labelled_is_not_background():
    images = json.loads(
        via([f"{n}.png" for n in range(4)], lambda name: [(BOX, {})] if name == "0.png" else []).read_text()
    )
    images["1.png"]["file_attributes"], images["2.png"]["file_attributes"] = {"empty": {"yes": True}}, {"empty": {}}
    rows = [(n, i.get("file_attributes", {}), BOX if i["regions"] else {}) for n, i in images.items()]
    with Path("labels.csv").open("w") as file:
        file.write("filename,file_attributes,region_shape_attributes,region_attributes\n")
        csv.writer(file).writerows((name, json.dumps(marks), json.dumps(shape), "{}") for name, marks, shape in rows)
    for path in (write("labels.json", json.dumps(images)), Path("labels.csv")):
        examples, unlabelled = from_via(path, None, None, False)
        assert ([(example.frame, len(example.shapes)) for example in examples], unlabelled) == ([(0, 1), (1, 0)], 2)
        assert len(from_via(path, None, None, True)[0]) == 4


@pytest.mark.parametrize(
    ("regions", "message"),
    [
        (lambda name: [(BOX, {"class": "" if name == "3.png" else "body"})], "a region of '3.png' has no class"),
        (lambda name: [(BOX | {"x": 500}, {})], "lies outside the picture of 100 by 80"),
        (lambda name: [(BOX | {"x": -500}, {})], "lies outside the picture"),
        (lambda name: [(BOX | {"x": float("nan")}, {})], "labels.json: a region of '0.png' cannot be read"),
        (lambda name: [({"name": "polygon", "all_points_x": [1e999, 1, 2], "all_points_y": [1, 2, 5]}, {})], "number"),
        (lambda name: [], "labels on 0 frames"),
        (lambda name: [(BOX, {"a": 1, "b": 2})], "--attribute"),
    ],
)
def test_faulty_labels(regions, message):
    with pytest.raises(InputError, match=message):
        behavgenome.video.train(via([f"{n}.png" for n in range(40)], regions), "model")


@pytest.mark.parametrize("text", ['{"a":' * 10**5, "[" * 10**5, "[]"], ids=["objects", "lists", "no labels"])
def test_json_that_is_not_vias(text):
    with pytest.raises(InputError, match=r"labels\.json: .* VIA labels"):
        behavgenome.video.train(write("labels.json", text), "model")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "yolov8n-seg.pt"}, "no such weights"),
        ({"network": "yolov8n.pt"}, "no network"),
        ({"network": "yolov8n-pose"}, "no network"),
        ({"images": "elsewhere"}, "--images"),
        ({"device": "cuda:99"}, "no device"),
    ],
)
def test_faulty_options(options, message):
    with pytest.raises(InputError, match=message):
        behavgenome.video.train(via([f"{n}.png" for n in range(20)]), "model", **options)


def test_sleap_poses_less_their_strays(data):
    for name in ("flies_pair.slp", "flies_pair_standard.analysis.h5"):
        examples = from_sleap(data / "sleap" / name, [Path("flies.mp4")], True, ())
        assert len(examples) == 1100 and {track for e in examples for track, _ in e.shapes} == {"1", "2"}


def test_real_via_files(data):
    path = data / "via/via1_beet.json"
    for entry in json.loads(path.read_text()).values():
        write(entry["filename"], "")
    examples, _ = from_via(path, Path(), None, False)
    assert (len(examples), sum(len(example.shapes) for example in examples)) == (22, 358)
