"""Real tracker files, against the values in FACTS.tsv."""

import csv
import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
import sleap_io

import behavgenome
from behavgenome import InputError
from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from behavgenome.readers.trackers import deeplabcut, formats, mot, sleap, yolo
from behavgenome.readers.trackers.record import Parsing
from tests.helpers import contents, total

DEEPLABCUT = ["chimp_bossou8_multi.csv", "chimp_bossou8_multi.h5", "mice_deepof_madlc.h5", "mouse_epm_single.csv"]
FORMATS = {
    **{f"dlc/{name}": "deeplabcut" for name in DEEPLABCUT},
    **dict.fromkeys(["sleap/flies_pair.slp", "sleap/flies_pair_standard.analysis.h5"], "sleap"),
    **dict.fromkeys(["sleap/mice3_aeon.analysis.h5", "sleap/flies_minimal.analysis.csv"], "sleap"),
    **dict.fromkeys(["mot/lemur_silvi.txt", "mot/tud_campus_gt.txt", "mot/tud_campus_tracker.txt"], "mot"),
    "other/idtrackerai_trajectories.csv": "idtracker",
}


def facts(data, name):
    with (data / "FACTS.tsv").open() as file:
        rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {
            fact: json.loads(value)
            for path, kind, fact, value in rows
            if (path, kind) == (name, "fact") and " " not in fact
        }


@pytest.mark.parametrize("name", FORMATS)
def test_every_tracker_file_converts(data, here, name):
    assert formats.recognise(data / name) == FORMATS[name]
    account = behavgenome.convert(data / name, "out", fps=25)
    assert account.rows_used > 0
    for animal in account.animals.animal:
        assert total(f"{animal}/recorded") >= total(f"{animal}/location") == total(f"{animal}/visible")


@pytest.mark.parametrize("name", DEEPLABCUT)
def test_deeplabcut(data, name):
    fact, poses = facts(data, f"dlc/{name}"), list(deeplabcut.read(Parsing(), data / "dlc" / name)[0].poses)
    x, y, score = (np.stack([getattr(one, part) for one in poses]) for part in ("x", "y", "score"))
    found = {
        "frames": len(poses[0].frame),
        "first_last_frame": poses[0].frame[[0, -1]].tolist(),
        "individuals": [one.track or "(single)" for one in poses],
        "bodyparts": poses[0].keypoints,
        "points": x.size,
        "points_x_nan": np.isnan(x).sum(),
        "points_x_nan_but_likelihood_1": (np.isnan(x) & (score == 1)).sum(),
        "points_at_0_0": ((x == 0) & (y == 0)).sum(),
        "points_finite_and_likelihood_ge_0p6": (np.isfinite(x) & (score >= 0.6)).sum(),
        "likelihood_range": [round(np.nanmin(score), 3), round(np.nanmax(score), 3)],
        "frames_with_any_finite_point": {p.track or "(single)": np.isfinite(p.x).any(axis=1).sum() for p in poses},
    }
    assert found == {name: fact[name] for name in found}
    assert round(np.nanmean(x[0, :, 0]), 3) == fact["first_column_and_nanmean"][1]


def test_the_maze_corners_are_not_the_mouse(data):
    (clip,) = reading.read(Recording(), [data / "dlc/mouse_epm_single.csv"])
    assert clip.landmarks == facts(data, "dlc/mouse_epm_single.csv")["bodyparts"][:12]


@pytest.mark.parametrize("name", ["flies_pair_standard.analysis.h5", "mice3_aeon.analysis.h5"])
def test_sleap_analysis(data, name):
    fact = facts(data, f"sleap/{name}")
    poses = list(sleap.videos(data / "sleap" / name)[0].poses)
    scores = np.stack([one.score for one in poses])
    found = {
        "frames": len(poses[0].frame),
        "track_names": [one.track for one in poses],
        "nodes": poses[0].keypoints,
        "occupied_frames_per_track": [np.isfinite(one.x).any(axis=1).sum() for one in poses],
        "finite_points": sum(np.isfinite(one.x).sum() for one in poses),
        "track0_node0_nanmean_xy": [round(np.nanmean(axis[:, 0]), 3) for axis in (poses[0].x, poses[0].y)],
        "point_scores_nan": np.isnan(scores).sum(),
        "point_scores_range": [round(np.nanmin(scores), 3), round(np.nanmax(scores), 3)],
    }
    assert found == {name: fact[name] for name in found}


def test_sleap_project_against_the_facts_and_sleap_io(data):
    fact, path = facts(data, "sleap/flies_pair.slp"), data / "sleap/flies_pair.slp"
    poses = list(sleap.videos(path)[0].poses)
    assert [one.track for one in poses] == fact["track_names"]
    assert [len(one.frame) for one in poses] == list(fact["instances_per_track_index"].values())
    assert poses[0].keypoints == fact["nodes_in_skeleton_order"]
    assert sum(np.isfinite(one.x).sum() for one in poses) == fact["finite_points"]
    assert [round(np.nanmean(a[:, 0]), 3) for a in (poses[0].x, poses[0].y)] == fact["track0_node0_raw_nanmean_xy"]
    theirs = sleap_io.load_slp(str(path), open_videos=False).numpy()
    for index, one in enumerate(poses):
        np.testing.assert_allclose(np.stack([one.x, one.y], -1), theirs[one.frame, index], rtol=1e-6)


def test_sleap_csv(data):
    (video,) = sleap.videos(data / "sleap/flies_minimal.analysis.csv")
    (poses,) = video.poses
    assert (poses.track, poses.keypoints, poses.x.round(2).tolist()) == (None, ["A", "B"], [[205.93, 278.64]])


@pytest.mark.parametrize(
    "pair",
    [
        ("dlc/chimp_bossou8_multi.csv", "dlc/chimp_bossou8_multi.h5"),
        ("sleap/flies_pair.slp", "sleap/flies_pair_standard.analysis.h5"),
    ],
)
def test_two_forms_of_one_result_give_the_same_tracks(data, here, pair):
    for number, name in enumerate(pair):
        behavgenome.convert(data / name, str(number), fps=15, start="2022-05-12 09:00")
    assert contents("0/tracks") == contents("1/tracks")


@pytest.mark.parametrize("name", ["lemur_silvi.txt", "tud_campus_gt.txt", "tud_campus_tracker.txt"])
def test_mot(data, name):
    fact, (rows, _) = facts(data, f"mot/{name}"), mot.read_rows(data / "mot" / name)
    found = {
        "rows": len(rows),
        "frame_range": [rows["frame"].min() + 1, rows["frame"].max() + 1],
        "distinct_frames": rows["frame"].n_unique(),
        "rows_per_track": Counter(map(str, rows["track"])),
        "col7_range": [round(rows["confidence"].min(), 3), round(rows["confidence"].max(), 3)],
        "mean_box_centre": [round(rows[axis].mean(), 3) for axis in "xy"],
    }
    if "lemur" in name:
        found["rows_per_class_and_track"] = Counter(f"{kind}/{track}" for kind, track in rows["class", "track"].rows())
        found["individual_per_class0_track"] = {
            str(t): a for t, a in rows.drop_nulls("animal")["track", "animal"].rows()
        }
    assert found == {name: fact[name] for name in found}


def test_ultralytics_lines_parse_but_frames_in_one_file_are_refused(data, here):
    path = data / "mot/ultralytics_appended.txt"
    found = [track for track, _ in yolo.split_tracks(yolo.lines(path))]
    assert (len(found), found.count(None), len(set(found) - {None})) == (21654, 9, 4)
    with pytest.raises(InputError, match="no frame number"):
        behavgenome.convert(path, "out", fps=30, frame_size=(640, 480))


def test_idtracker(data):
    name = "other/idtrackerai_trajectories.csv"
    fact, (clip,) = facts(data, name), reading.read(Recording(), [data / name])
    animals = (
        clip.rows.group_by("track").agg(pl.len(), nan=pl.col("x").null_count(), x=pl.col("x").mean()).sort("track")
    )
    assert animals["len"].to_list() == [fact["rows"]] * fact["animals"]
    assert animals["nan"].to_list() == fact["nan_x_per_animal"]
    assert (round(animals["x"][0], 3), clip.rows["time"].max()) == (fact["mean_x1"], fact["last_seconds"])


@pytest.mark.parametrize("name", [name for name in FORMATS if "minimal" not in name])
def test_a_real_file_cut_off_is_refused(data, here, name):
    whole = (data / name).read_bytes()
    middle = len(whole) // 2
    cut = here / name.partition("/")[2]
    cut.write_bytes(whole[: middle if name.endswith(("h5", "slp")) else whole.index(b"\n", middle) + 12])
    with pytest.raises(InputError, match="cut off"):
        behavgenome.convert(cut, "out", fps=25)
