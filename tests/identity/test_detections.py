"""Our detections in a study. None of this needs the video extra."""

from pathlib import Path

import numpy as np
import pytest

import behavgenome
from behavgenome import InputError
from benchmarks import made_detections
from tests.helpers import records, spans, table, tracks
from tests.video.made import bare, marked, save, stored

OURS = 'files = "d/*.parquet"\nanimals = { 1 = "BM", 2 = "BC" }\n'
CLIP = "d/cam_20220512_090000.parquet"


def pair(frames):
    return bare(frames, 1, 100) + marked(frames, 2, 600)


def test_the_headpiece_names_the_animals(here):
    save(CLIP, *stored(pair(range(300))))
    account = tracks(OURS)
    assert spans("BM/visible") == [(0, 30_000)] and spans("BC/recorded") == [(0, 60_000)]
    assert behavgenome.load_samples("out").groupby("animal")["x"].mean().to_dict() == {"BC": 600, "BM": 100}
    assert account.set_aside == {"head or headpiece": 900}


def test_speed_is_even_although_looks_fall_unevenly_in_bins(here):
    looks = range(0, 2190, 6)
    save(CLIP, *stored(bare(looks, 1, lambda frame: frame * 10 / 3.65), 2190, 36.5, stride=6))
    tracks(OURS, rest="[video]\ncheck_days = false")
    speeds = behavgenome.load_samples("out")["speed"].dropna().iloc[:-1]
    assert len(speeds) > 100 and speeds.between(96, 104).all()


def test_missing_frames_are_not_recorded_time(here):
    looked = [*range(200), *range(400, 600)]
    save(CLIP, *stored(pair(looked), looked=looked))
    tracks(OURS)
    assert spans("BM/recorded") == spans("BM/visible") == [(0, 20_000), (40_000, 60_000)]


def test_a_clips_table_corrects_the_rate_of_a_video(here):
    save(CLIP, *stored(pair(range(300))))
    table("clips.csv", "clip,frames,seconds", [("cam_20220512_090000", 600, 30)])
    tracks(OURS + 'clips = "clips.csv"')
    assert spans("BM/visible") == [(0, 15_000)]


def test_too_few_looks_for_a_bin(here):
    save(CLIP, *stored(pair(range(0, 600, 10)), stride=10))
    with pytest.raises(InputError, match="bin_ms = 1000"):
        tracks(OURS)


def test_days_on_which_the_headpiece_says_nothing_are_flagged(here):
    for day, animals in {12: [False, False], 13: [False, True], 14: [True, True]}.items():
        for minute in (0, 10, 20):
            rows, about = made_detections.clip(np.random.default_rng([day, minute]), animals)
            save(f"d/cam_202205{day}_09{minute:02d}00.parquet", rows.drop("truth"), about)
    account = tracks(OURS)
    for track in ("BM/visible", "BC/visible", "BM/recorded"):
        assert {chrom for chrom, *_ in records(track)} == {"d20220513"}
    assert "neither animal seems to wear a headpiece on d20220512" in str(account)
    assert "both animals seem to wear a headpiece on d20220514" in str(account)
    assert "failed" not in str(account)
    assert tracks(OURS, rest="[video]\ncheck_days = false").rows_read == account.rows_read
    assert len({chrom for chrom, *_ in records("BM/visible")}) == 3


def test_a_day_with_one_kind_of_animal_could_be_either(here):
    save(CLIP, *stored(bare(range(600), 1, 100)))
    save("d/cam_20220513_090000.parquet", *stored(pair(range(600))))
    assert "no animal with a headpiece was seen on d20220512," in str(tracks(OURS))


def test_init_offers_both_animals(here):
    save(CLIP, *stored(pair(range(300))))
    behavgenome.init(["d"], "study.toml", timezone="UTC")
    assert behavgenome.tracks("study.toml", "out").animals["visible_share"].tolist() == [0.5, 0.5]


def test_a_cut_off_file(here):
    save(CLIP, *stored(pair(range(300))))
    Path(CLIP).write_bytes(Path(CLIP).read_bytes()[:-9])
    with pytest.raises(InputError, match="not a whole behavgenome detections file"):
        tracks(OURS)


def test_videos_need_a_model(here):
    Path("a.mp4").write_bytes(b"video")
    with pytest.raises(InputError, match="videos to track, and no model"):
        tracks('videos = "a.mp4"')
    with pytest.raises(InputError, match=r"yolov8n-seg\.pt: there are no such weights"):
        tracks('videos = "a.mp4"', rest='[video]\nmodel = "yolov8n-seg.pt"')


def test_damaged_videos_are_named_up_to_a_few(here):
    for minute in range(10, 40):
        rows, about = stored(pair(range(10)), frames=10)
        save(f"d/cam_20220512_09{minute}00.parquet", rows, about | {"damage": f"{minute} of its 99 frames are damaged"})
    notes = tracks(OURS, rest="[video]\ncheck_days = false").notes
    named = [note for note in notes if "frames are damaged" in note]
    assert named[0] == "cam_20220512_091000: 10 of its 99 frames are damaged. That time is not recorded."
    assert f"There is such a note on {30 - len(named)} more clips." in notes
