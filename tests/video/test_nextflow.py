"""From raw video to the report, on the real engine."""

import shutil
from pathlib import Path

import pytest

import behavgenome
from tests.helpers import contents, total, write
from tests.nextflow import STUDY_WIDE, done_again, engine, planned, task
from tests.video.made import counting, encode, played

pytestmark = pytest.mark.usefixtures("here")


@pytest.mark.slow
def test_from_raw_video_to_the_report(rendered, model, need, here):
    nextflow, folder = engine(need, here), Path("it's $1")
    shutil.copytree(rendered, folder, ignore=shutil.ignore_patterns("training", "videos"))
    shutil.copytree(model.parent, folder / "model")
    left, right = sorted(rendered.glob("videos/*.mp4"))[:2]
    raw = encode(folder / "videos" / f"{left.stem}.h264", (image for _, image in played(left)), fps=6)
    shutil.copy(right, folder / "videos")
    write(folder / "videos/CamMod_1_20220512_120000_left.h264", "no video")
    text = (folder / "study.toml").read_text().replace('/*.mp4"', '/*"\nclip_seconds = 20\nfps = 6')
    path = write(folder / "study.toml", text.replace("[video]", "[video]\ncheck_days = false"))

    said = nextflow("--study", path)
    assert "CamMod_1_20220512_120000_left failed, so its time is not recorded" in said
    assert total("BM/recorded.bed", "results") == 20_000 and total("BM/visible.bed", "results") > 5000
    assert "BM" in Path("results/report.html").read_text()
    assert len(list(Path("results/detections/videos").glob("*.parquet"))) == 3

    log = folder / "husbandry.csv"
    log.write_text(log.read_text().replace("cleaning", "washing"))
    nextflow("--study", path, "-resume")
    assert {name.split()[0] for name in done_again()} == {"CLIPS", "SCHEDULE", "DAY", *STUDY_WIDE}

    behavgenome.video.prepare(raw, "prepared", seconds=20, fps=6)
    raw.unlink()
    shutil.copy(Path("prepared", left.name), folder / "videos")
    behavgenome.run(folder.rename("plain"), "run")
    for part in ("tracks", "stats"):
        assert contents(f"results/{part}") == contents(f"run/{part}") != {}


@pytest.mark.usefixtures("codecs")
def test_a_raw_clip_is_timed_and_cut_into_its_cameras():
    counting("raw/a_20220512_090000.h264", 31)
    write("model.pt", "planning does not load it")
    text = 'timezone = "UTC"\n[video]\nmodel = "model.pt"\n[[recordings]]\nvideos = "raw"\nclip_seconds = 3\n'
    write("study.toml", text)
    assert "has no frame times beside it. Give fps and clip_seconds" in planned()
    write("study.toml", text + "fps = 10")
    own = planned(split=True)
    (video,), (batch,) = own["videos"], own["clips"]
    assert batch["needs"] == [[video["id"], "0.parquet"], [video["id"], "1.parquet"]]
    left, right = map(played, sorted(task("prepare", video["prepare"], files=video["files"]).glob("out/*.mp4")))
    assert (left[5][1].mean(), right[5][1].mean()) == pytest.approx((40, 215), abs=4)
    assert left[-1][0] == pytest.approx(3 * 30 / 31, abs=1e-3)
