import json
from pathlib import Path

import numpy as np
import pytest

import behavgenome
from behavgenome import InputError
from tests import helpers
from tests.helpers import write
from tests.video.made import bare, counting, encode, marked, number_in, played, save, stored

pytestmark = pytest.mark.usefixtures("codecs", "here")
CLIP = "CamMod_1_20220512_090000_left"


def cage(toy=0, light=1.0, animal=None):
    image = np.full((96, 96, 3), 140.0)
    image[:24, toy : toy + 24] = (40, 200, 40)
    if animal is not None:
        image[60:80, animal : animal + 20] = 30
    return (image * light).astype(np.uint8)


def image(path):
    import cv2

    return cv2.imread(str(path))


def test_frames_to_label_favour_the_rare_animal():
    encode("a.mp4", [cage(animal=(n - 100) * 2 if 100 <= n < 136 else None) for n in range(120 + 60)])
    result = behavgenome.video.frames("a.mp4", "label", count=8)
    assert result.table["frame"].between(100, 135).sum() == 7
    project = json.loads(result.file.read_text())["_via_img_metadata"]
    assert sorted(entry["filename"] for entry in project.values()) == sorted(
        p.name for p in Path("label").glob("*.jpg")
    )
    with pytest.raises(InputError, match="is not empty"):
        behavgenome.video.frames("a.mp4", "label")


def test_a_validation_sheet_goes_from_frames_to_validate():
    counting(f"{CLIP}.mp4")
    helpers.cbc(helpers.still(range(10, 20)))
    helpers.tracks()
    result = behavgenome.video.frames(f"{CLIP}.mp4", "check", purpose="validation", seen="out")
    assert result.table["frame"].tolist() == [12, 17]
    assert [number_in(image(f"check/{name}")) for name in result.table["image"]] == [12, 17]
    write(result.file, result.file.read_text().replace(",,\n", ",BM,perch\n", 1).replace(",,\n", ",BC,perch\n"))
    assert behavgenome.validate("out", result.file).scores["right"].tolist() == [1, 2, 1, 1]


def test_random_frames_are_drawn_by_length():
    counting("v/long.mp4", 30, fps=1), counting("v/short.mp4", 30, fps=30), write("v/broken.mp4", "no")
    result = behavgenome.video.frames("v", "check", purpose="validation", count=20)
    assert (result.table["clip"] == "short").sum() <= 3 < len(result.table)
    assert "broken.mp4 cannot be read" in str(result)


def test_clips_are_grouped_by_set_up():
    looks = [{"light": 0.8}, {}, {"light": 0.1}, {"light": 1.2}, {"toy": 30}, *[{"toy": 60}] * 5, {}]
    for number, look in enumerate(looks):
        encode(f"v/c{number:02d}_left.mp4", [cage(**look, animal=2 * n) for n in range(36)])
    table = behavgenome.video.frames("v", "zones", purpose="zones").table.fillna("")
    first, second = "setup_1_left.png", "setup_2_left.png"
    assert (table["image"] + table["left_out"]).tolist() == [
        first,
        first,
        "dark",
        first,
        "passing",
        *[second] * 5,
        first,
    ]
    assert np.abs(image(f"zones/{second}")[:50].astype(int) - cage(toy=60)[:50]).mean() < 4


def test_overlay_draws_each_animal_where_and_when_it_was():
    encode(f"v/{CLIP}.mp4", [np.zeros((400, 700, 3), np.uint8)] * 200)
    save(f"d/{CLIP}.parquet", *stored(bare(range(100), 1, 100) + marked(range(200), 2, 600), 200))
    recording = 'files = "d/*"\nvideos = "v"\nanimals = { 1 = "BM", 2 = "BC" }'
    helpers.tracks(recording, log="start,end,event\n2022-05-12 09:00:09,2022-05-12 09:00:11,../toy\n")
    (path,) = behavgenome.video.overlay("study.toml", "out", event="../toy", margin="1s")
    frames = [picture[260:290].astype(int) for _, picture in played(path)]
    assert path.parent == Path("overlays") and len(frames) == 40
    assert [picture[:, 70:130].mean() > 20 for picture in frames] == [True] * 20 + [False] * 20
    assert np.abs(frames[0][:, 70:130] - frames[0][:, 570:630]).mean() > 20
    assert len(played(*behavgenome.video.overlay("study.toml", "out", clip=CLIP, longest="3s"))) == 30
    assert len(played(*behavgenome.video.overlay("study.toml", "out", locus="d20220512:32419001", margin=0.5))) == 11
    with pytest.raises(InputError, match="no camera was running"):
        behavgenome.video.overlay("study.toml", "out", locus="2022-05-12 12:00")


def test_overlay_of_another_trackers_files():
    encode(f"{CLIP}.mp4", [np.zeros((200, 200, 3), np.uint8)] * 20)
    helpers.cbc(helpers.still(range(10), x=100, y=100))
    helpers.tracks(helpers.CBC + 'videos = "*.mp4"')
    frames = played(*behavgenome.video.overlay("study.toml", "out", clip=CLIP))
    assert [picture[100, 100].mean() > 100 for _, picture in frames] == [True] * 10 + [False] * 10


def test_no_set_up_comes_of_damaged_clips():
    with pytest.raises(InputError, match="no frame could be read"):
        behavgenome.video.frames(write("a.mp4", "no"), "zones", purpose="zones")


def test_a_month_of_video_is_not_rendered():
    with pytest.raises(InputError, match=r"days is 30\. Use a number from 1 to 2\."):
        behavgenome.simulate("cage", video=True, days=30, clips=72, seconds=600)
