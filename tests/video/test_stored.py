"""Stored models and detections are never lost."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from pytest import approx

import behavgenome
from behavgenome import InputError
from behavgenome.core.study import Tracking
from behavgenome.readers import study_file
from behavgenome.readers.trackers import native
from behavgenome.video._track import resuming, shelves
from behavgenome.video._track.model import Model
from behavgenome.video._track.step import track_study
from tests.helpers import contents, records, total, write
from tests.integration.test_privacy import leaks
from tests.nextflow import planned, task
from tests.video.made import encode, played

pytestmark = pytest.mark.usefixtures("tiny")
CLIPS = [f"north_202205{day}_090000" for day in (12, 13, 14)]
OLDEST = f"videos/{CLIPS[0]}.mp4"


def test_a_model_of_version_1_finds_what_it_found_then(networks):
    behavgenome.video.track(f"videos/{CLIPS[0]}.mp4", "new", model="model/model.pt", rate=3, device="cpu")
    then, now = (pl.read_parquet(f"{folder}/{CLIPS[0]}.parquet") for folder in ("out/detections/videos", "new"))
    then, now = (rows.sort("frame", "part", "y") for rows in (then, now))
    assert now["frame", "part"].equals(then["frame", "part"]) and now["track"].drop_nulls().n_unique() == 2
    assert now["x", "y"].to_numpy() == approx(then["x", "y"].to_numpy(), abs=1.5)


def study(old, new):
    write("study.toml", Path("study.toml").read_text().replace(old, new))


def stored():
    return contents("out/detections")


def seen(step=behavgenome.tracks):
    """The seconds for which Ada is in view, and the account."""
    account = step("study.toml", "out")
    return total("Ada/visible") / 1000, str(account)


def tracked(study, out):
    """`run`, without its analyses."""
    path = study_file.located(study)
    track_study(study_file.read(path), path.parent, Path(out))
    return behavgenome.tracks(study, out)


def remake(video, name, frames=60, fps=6):
    """The same pictures in another file."""
    pictures = [image for _, image in played(video)][:frames]
    Path(video).unlink()
    return encode(name, pictures, fps=fps)


@pytest.mark.parametrize("loss", ["oldest", "all", "folder", "emptied", "link", "model", "model and folder"])
def test_detections_outlive_their_videos_and_their_model(loss):
    before = stored()
    for name in {"oldest": [OLDEST], "link": [OLDEST], "all": list(Path("videos").iterdir())}.get(loss, []):
        Path(name).unlink()
    if loss == "link":
        Path(OLDEST).symlink_to("../unplugged/a.mp4")
    if loss == "emptied":
        write(OLDEST, "")
    if "folder" in loss:
        shutil.rmtree("videos")
    if "model" in loss:
        shutil.rmtree("model")
    seconds, said = seen(tracked)
    assert seconds == 30 and stored() == before
    assert ("model.pt is not there" in said) == ("model" in loss)
    assert ("whose video is gone or empty: north_20220512_090000" in said) == (loss != "model")
    plan = planned(outdir="out")
    assert plan["videos"] == [] and sum(".parquet" in file for batch in plan["clips"] for file in batch["files"]) == 3


@pytest.mark.parametrize("pattern", ["videos", "videos/*", "**/north_*.mp4", "videos/*.mp*", "videos/*.*", "v*/*0.mp4"])
def test_any_pattern_finds_the_detections_of_its_own_videos(pattern):
    study("videos/*.mp4", pattern)
    shutil.rmtree("videos")
    (north, south), loose = shelves.arrange(study_file.read(Path("study.toml")), Path(), Path("out"))
    assert [path.stem for path in north.archived] == CLIPS and south.archived == loose == []


def test_a_narrower_pattern_leaves_clips_out_and_a_wrong_one_stops():
    shutil.rmtree("videos")
    study("*.mp4", "*0513*.mp4")
    seconds, said = seen()
    assert seconds == 10 and "No recording's videos are named like 2 files" in said
    study("videos/*0513*", "video/*")
    with pytest.raises(InputError, match="no file matches 'video/"):
        seen()


def test_new_settings_are_named_where_they_cannot_be_applied():
    study("rate = 3", "rate = 6")
    with pytest.raises(InputError, match="3 videos not yet tracked"):
        seen()
    shutil.rmtree("model")
    with pytest.raises(InputError, match="there are no such weights"):
        seen(tracked)
    shutil.rmtree("videos")
    seconds, said = seen()
    assert seconds == 30 and "other settings than the study's made the detections of 3 clips" in said


def test_a_renamed_video_takes_its_detections_along():
    Path(OLDEST).rename("videos/north_20220516_090000.mp4")
    seconds, said = seen()
    assert seconds == 30 and "gone" not in said
    assert [chrom for chrom, *_ in records("Ada/visible")] == ["d20220513", "d20220514", "d20220516"]


@pytest.mark.parametrize("archived", [False, True])
def test_folders_outside_the_study_are_not_named_in_the_output(tmp_path_factory, archived):
    """Version 1 mirrored the whole path."""
    outside = tmp_path_factory.mktemp("drive") / "alice/cam"
    outside.parent.mkdir(), Path("videos").rename(outside)
    former = Path("out/detections", *outside.parts[1:])
    former.parent.mkdir(parents=True), Path("out/detections/videos").rename(former)
    study("videos/*", f"{outside}/*")
    if archived:
        shutil.rmtree(outside.parent)
    assert seen()[0] == 30
    assert leaks("out", "alice") == []
    (home,) = Path("out/detections").iterdir()
    assert home.name.startswith("elsewhere-") and sorted(path.stem for path in home.iterdir()) == CLIPS
    study('cage = "north"', 'cage = "north"\nname_pattern = "{camera}/north_%Y%m%d_%H%M%S"')
    assert seen()[0] == 30 and "cam" in set(behavgenome.load_coverage("out").camera)


def test_a_release_that_adds_a_setting_tracks_nothing_again(monkeypatch):
    class Later(Tracking):
        mirrored: bool = False

    video, place, model = Path(OLDEST), Path(f"out/detections/videos/{CLIPS[0]}.parquet"), Model(Path("model/model.pt"))
    monkeypatch.setattr(native, "FORMAT_VERSION", 99)
    assert resuming.done(video, place, model, Later(rate=3)).reused
    assert resuming.done(video, place, model, Later(rate=3, mirrored=True)) is None
    assert resuming.deciding(Later()) == resuming.deciding(Tracking())


def test_the_job_of_a_video_is_spelt_as_in_version_1():
    """Nextflow knows by its text that a task was done."""
    shutil.rmtree("out")
    assert planned(outdir="out")["videos"][0]["job"] == (
        '{"names": ["north_20220512_090000.mp4"], "settings": {"model": null, "size": null, "rate": 3.0, '
        '"skip_still": true, "confidence": null, "tracker": "botsort", "body": ["body"], "head": ["head"], '
        '"headpiece": ["headpiece"]}, "device": "cpu"}'
    )


@pytest.mark.parametrize("harm", ["cut", "zeros", "shortened"])
def test_a_failed_attempt_never_replaces_good_detections(networks, harm):
    before, good = stored(), Path(OLDEST).read_bytes()
    if harm == "shortened":
        remake(OLDEST, OLDEST, frames=30)
    else:
        Path(OLDEST).write_bytes(good[: len(good) // 2] if harm == "cut" else bytes(len(good)))
    seconds, said = seen(tracked)
    assert seconds == 30 and f"damaged or shorter after tracking: {CLIPS[0]}.mp4" in said
    assert before.items() <= stored().items()
    assert behavgenome.video.track("study.toml", "out").clips["reused"].all()
    Path(OLDEST).write_bytes(good)
    assert "damaged" not in seen()[1]


def test_an_emptied_video_keeps_its_detections_without_a_study(networks):
    before = stored()
    write(OLDEST, "")
    done = behavgenome.video.track("videos", "out/detections/videos", model="model/model.pt", rate=3)
    assert done.clips["kept"].tolist() == [True, False, False] and before.items() <= stored().items()


def test_a_video_whose_rate_was_corrected_is_tracked_again(networks):
    remake(OLDEST, OLDEST, fps=12)
    assert seen(tracked)[0] == 25


def test_a_task_keeps_the_detections_of_a_video_that_was_cut_short(networks):
    before = stored()
    remake(OLDEST, OLDEST, frames=30)
    plan = planned(outdir="out")
    (video,) = plan["videos"]
    files = {"files": video["files"] + video["stored"], "model.pt": video["model"]}
    made = task("track", video["job"], **files) / "out/0.parquet"
    assert made.read_bytes() == before[f"videos/{CLIPS[0]}.parquet"]
    assert resuming.copy(Path(OLDEST), made, Path(f"out/detections/videos/{CLIPS[0]}.parquet")).kept
    assert planned(outdir="out")["videos"] == [] and seen()[0] == 30


def test_a_video_damaged_from_the_first_is_noted_and_tracked_again_when_mended(networks):
    good, video = Path(OLDEST).read_bytes(), Path("videos/north_20220515_090000.mp4")
    video.write_bytes(good[: len(good) // 2] + bytes(1500) + good[len(good) // 2 + 1500 :])
    seconds, said = seen(tracked)
    assert 30 < seconds < 39 and f"Note: {video.stem}: " in said and "frames are damaged or missing" in said
    video.write_bytes(good)
    seconds, said = seen(tracked)
    assert seconds == 40 and "damaged" not in said
