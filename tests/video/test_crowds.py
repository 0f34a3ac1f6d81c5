"""Many animals in one frame."""

import numpy as np
import polars as pl
import pytest
from pytest import approx

import behavgenome
from behavgenome.core.footage import DetectorClass
from tests.video.made import encode


def grid(count):
    return [(32 + 56 * (n % 8), 32 + 56 * (n // 8)) for n in range(count)]


@pytest.mark.parametrize("count", [40, 400])
def test_each_animal_is_found_among_its_ten_candidates(codecs, count):
    from behavgenome.video._track import detect

    rows = [(x + n / 5, y, 38, 38, 0.9 - y / 1e4 - n / 1e5) for x, y in grid(count) for n in range(10)]
    fit = detect.Letterbox.of((3200, 3200), 3200, 32)
    found = detect.detections([np.array(rows).T], fit, [DetectorClass("body", "body")], 0.5, ranked=False)
    assert sorted((thing.x, thing.y) for thing in found) == sorted(grid(count))


@pytest.mark.slow
def test_forty_animals_each_get_a_track_and_a_mask(networks, tiny):
    import cv2

    picture = np.full((288, 456, 3), 90, np.uint8)
    for x, y in grid(40):
        cv2.circle(picture, (x, y), 19, (40, 170, 220), -1)
        cv2.circle(picture, (x - 9, y - 6), 9, (240, 240, 240), -1)
    behavgenome.video.track(encode("a.mp4", [picture] * 4, fps=6), "d", model="model/model.pt", size=456)
    rows = pl.read_parquet("d/a.parquet")
    bodies = rows.filter(part="body")
    assert bodies["track"].value_counts()["count"].to_list() == [4] * 40 and len(rows.filter(part="head")) == 160
    assert np.sort(bodies["x"])[::4] == approx(sorted(x for x, _ in grid(40)), abs=3)
    assert bodies["outline"].null_count() == 0


def test_a_network_that_ranks_its_boxes_gives_more_than_its_usual_300(networks, here):
    import torch

    from behavgenome.video import _libraries as libraries
    from behavgenome.video._track.model import Model

    network = libraries.ultralytics().YOLO("yolo26n.yaml").model
    network.model[-1].end2end = True
    torch.save({"model": network, "train_args": {}}, "ranked.pt")
    model = Model(here / "ranked.pt")
    assert model.ranked and model._module(torch.zeros(1, 3, 160, 160)).shape[1] == 20**2 + 10**2 + 5**2
