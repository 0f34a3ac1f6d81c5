"""From labels to scores with real networks, kept small. Training runs where any attempt to go online is caught."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx

import behavgenome
from behavgenome import InputError
from tests.helpers import command, spans, write
from tests.video.made import encode, played

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]


@pytest.fixture(scope="module")
def study(rendered, model, offline, tmp_path_factory):
    """The rendered study, trained and run. Tests must not change it.

    From scratch, training would take minutes, so it goes on from the stored weights. That is enough for a fault in
    the labels to spoil them. The flies show that a network learns from nothing.
    """
    folder = shutil.copytree(rendered, tmp_path_factory.mktemp("trained") / "study")
    options = ["--weights", model, "--size=320", "--epochs=2", "--batch=4", "--confidence=0.25"]
    offline(folder, "video", "train", "training/labels.json", "-o", "model", *options)
    offline(folder, "run", "study.toml", "-o", "out")
    return folder


def scene(places, seed=0):
    """Frames of one animal at these places."""
    from behavgenome.simulation import render
    from behavgenome.simulation.scene import Course

    view, (x, y) = render.View("left", np.random.default_rng(seed)), np.array(places, float).T
    return (view.picture(render.blots([Course(x, y, np.ones(len(x), bool))], n, "left")) for n in range(len(x)))


def bodies(path):
    return pl.read_parquet(path).filter(part="body")


def test_rendered_clips_that_training_never_saw(study):
    scores = behavgenome.validate(study / "out", study / "truth/labelled.csv").scores
    assert scores.loc["both", "of"] > 50
    assert scores.loc["identity", "share"] > 0.85 and scores.loc["both", "share"] > 0.75
    body = pl.read_csv(study / "model/scores.tsv", separator="\t").row(
        by_predicate=pl.col("class") == "body", named=True
    )
    assert body["recall"] > 0.9 and body["mask_recall"] > 0.9


def test_tracking_uses_the_confidence_at_which_the_model_was_measured(study):
    parts = pl.read_parquet(study / "out/detections/videos").filter(pl.col("part") != "body")
    assert 0.25 <= parts["confidence"].min() < 0.4


def test_the_weights_name_no_folder(study):
    assert b".behavgenome" not in (study / "model/model.pt").read_bytes()


def test_nothing_reached_for_the_network(study, watched):
    assert Path(watched["ATTEMPTS"]).read_text() == ""
    assert [path.name for path in study.rglob("*.pt")] == ["model.pt"]
    own = watched | {"ATTEMPTS": str(study.parent / "attempt")}
    subprocess.run([sys.executable, "-c", "import socket; socket.getaddrinfo('localhost', 1)"], env=own, check=False)
    assert "socket.getaddrinfo" in Path(own["ATTEMPTS"]).read_text()


def test_a_second_run_tracks_nothing_and_a_new_setting_is_noticed(study, here):
    shutil.copytree(study, "copy")
    assert behavgenome.video.track("copy/study.toml", "copy/out").clips["reused"].all()
    write("copy/study.toml", Path("copy/study.toml").read_text().replace("[video]", "[video]\nconfidence = 0.3"))
    with pytest.raises(InputError, match="6 videos not yet tracked with this model and settings"):
        behavgenome.tracks("copy/study.toml", "copy/out")


def test_we_find_what_stock_ultralytics_finds(networks, tiny):
    """With stored weights, as training gives others on each machine. A pixel of the network's is 4.8 of the frame's."""
    import cv2

    from behavgenome.video import _libraries as libraries

    pictures, weights = np.full((10, 616, 616, 3), 90, np.uint8), "model/model.pt"
    for picture, (x, y) in zip(pictures, np.random.default_rng(0).integers(100, 516, (10, 2)).tolist(), strict=True):
        cv2.circle(picture, (x, y), 91, (40, 170, 220), -1)
        cv2.circle(picture, (x - 43, y - 29), 43, (240, 240, 240), -1)
    video = encode("a.mp4", pictures, fps=3, preset="ultrafast")
    behavgenome.video.track(video, "d", model=weights, tracker="bytetrack", confidence=0.5, device="cpu")
    stock = libraries.ultralytics().YOLO(weights).predict([image for _, image in played(video)], classes=[0], conf=0.5)
    found = bodies("d/a.parquet")
    corners = found.select("left", "top", right=pl.col("left") + pl.col("width"), low=pl.col("top") + pl.col("height"))
    assert corners.to_numpy() == approx(np.concatenate([result.boxes.xyxy.cpu() for result in stock]), abs=6)


def test_an_animal_is_found_where_it_was_drawn(model):
    video = encode("a.mp4", scene([(200, 300), (600, 700), (300, 1000)]), fps=3)
    behavgenome.video.track(video, "d", model=model, tracker="bytetrack", confidence=0.5, device="cpu")
    found = bodies("d/a.parquet")
    assert found["x", "y"].to_numpy() == approx(np.array([(200, 300), (600, 700), (300, 1000)]), abs=12)
    assert found["area"][1] == approx(np.pi * 62 * 80 * 1.02**2, rel=0.25)


def test_a_still_animal_is_kept_and_a_creeping_one_is_followed(model, monkeypatch):
    from behavgenome.video._track import detect

    looks, detections = [], detect.detections
    monkeypatch.setattr(detect, "detections", lambda *given: looks.append(1) or detections(*given))
    video = encode("a.mp4", scene([(200 + max(n - 60, 0), 700) for n in range(120)]), fps=12, preset="ultrafast")
    behavgenome.video.track(video, "d", model=model)
    found = bodies("d/a.parquet")
    assert found["frame"].to_list() == list(range(0, 120, 2)) and found["track"].n_unique() == 1
    assert len(looks) < 40 and found["x"][-1] - found["x"][0] == approx(58, abs=10)


def test_damaged_clips_are_reported_and_their_time_is_not_recorded(model):
    good = encode("v/c_20220512_090000.mp4", scene([(200, 700)] * 60), preset="ultrafast").read_bytes()
    middle = len(good) // 2
    Path("v/c_20220512_090100.mp4").write_bytes(good[:middle] + bytes(2000) + good[middle + 2000 :])
    Path("v/c_20220512_090200.mp4").write_bytes(good[:middle])
    write("study.toml", f'timezone = "UTC"\nvideo.model = "{model}"\n[[recordings]]\nvideos = "v"\nanimals = "BM"')
    text = str(behavgenome.run("study.toml", "out"))
    assert "frames are damaged or missing" in text and "c_20220512_090200 failed" in text
    whole, before, after = spans("BM/recorded")
    assert whole == (0, 6000) and before[0] == 60_000 and before[1] + 400 < after[0] and after[1] == 66_000
    Path("v/c_20220512_090100.mp4").write_bytes(good)  # its size and its ends are as they were
    assert behavgenome.video.track("study.toml", "out").clips["reused"].tolist() == [True, False, True]


def test_weights_that_hold_more_than_a_network_are_refused(networks, here):
    import torch

    torch.save({"model": subprocess.CompletedProcess([], 0)}, "odd.pt")
    encode("a.mp4", [np.zeros((64, 64, 3), np.uint8)])
    with pytest.raises(InputError, match="holds more than a network"):
        behavgenome.video.track("a.mp4", "d", model="odd.pt")


def test_track_names_what_is_wrong(model):
    encode("a.h264", [np.zeros((64, 64, 3), np.uint8)])
    assert "video prepare" in command("video", "track", "a.h264", "--model", model, "-o", "d").stderr
    video = encode("a.mp4", [np.zeros((64, 64, 3), np.uint8)])
    with pytest.raises(InputError, match="no class 'cat'. Use one of: body, head, headpiece"):  # noqa: RUF043
        behavgenome.video.track(video, "d", model=model, body=["cat"])
    write("d/a.parquet", "mine")
    with pytest.raises(InputError, match="in the way"):
        behavgenome.video.track(video, "d", model=model)


def test_real_flies_with_a_detection_network(offline, data, here):
    video, poses = data / "video/flies_pair.mp4", data / "sleap/flies_pair.slp"
    options = ["--network=yolov8n", "--size=96", "--epochs=12", "--batch=4", "--most=100", "--frames=0-799"]
    offline(here, "video", "train", poses, "-o", "model", "--video", video, *options)
    behavgenome.video.track(video, "d", model="model/model.pt")
    scores = behavgenome.validate("d/flies_pair.parquet", poses, frames="800-", distance=20).scores
    assert scores["MOTA"] > 0.7 and scores["IDF1"] > 0.7


def test_weights_may_lie_in_a_folder_with_an_apostrophe(model):
    from behavgenome.video._track.model import load

    Path("Ann's").mkdir()
    assert load(Path(shutil.copy(model, "Ann's"))).names == load(Path(model)).names
