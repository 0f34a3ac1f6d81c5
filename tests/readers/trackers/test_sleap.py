"""SLEAP's files, as sleap-io writes them."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
import sleap_io

import behavgenome
from behavgenome import InputError
from behavgenome.core.study import Recording
from behavgenome.pipeline import reading
from tests.helpers import spans, write

pytestmark = pytest.mark.usefixtures("here")
BODY = sleap_io.Skeleton(["head", "tail"])
ADA, BO = sleap_io.Track("Ada"), sleap_io.Track("Bo")
LAYOUTS = ["sleap", "instances", "points", "frames"]


def video(name="a.mp4", frames=40):
    return sleap_io.Video(name, open_backend=False, backend_metadata={"shape": [frames, 480, 640, 1], "fps": 2})


def pose(x, track=None, skeleton=BODY, drawn=False):
    """Centred on x."""
    points = np.c_[x + np.linspace(-5, 5, len(skeleton)) * (len(skeleton) > 1), np.full(len(skeleton), 50.0)]
    if drawn:
        return sleap_io.Instance.from_numpy(points, skeleton, track)
    return sleap_io.PredictedInstance.from_numpy(points, skeleton, np.full(len(points), 0.9), 0.9, track)


def labels(poses, film=None):
    film = film or video()
    return sleap_io.Labels([sleap_io.LabeledFrame(film, frame, own) for frame, own in poses.items()])


def two_animals():
    """In 20 s of video, Ada is there from 2 s to 12 s and Bo from 10 s to 15 s, and he comes first in a frame."""
    return labels({n: [pose(500 + n, BO)] * (n >= 20) + [pose(100 + n, ADA)] * (n < 24) for n in range(4, 30)})


def read(path):
    return reading.read(Recording(), [Path(path)])


def found(clip):
    return sorted(clip.rows["track", "frame", "x"].rows(), key=str)


def check_two_animals(path, seconds):
    behavgenome.convert(path, "out", fps=2)
    assert (spans("Ada/visible", 0), spans("Bo/visible", 0)) == ([(2000, 12_000)], [(10_000, 15_000)])
    assert spans("Bo/recorded", 0) == [(0, seconds * 1000)]
    samples = behavgenome.load_samples("out").groupby("animal")
    assert (samples.x.mean().to_dict(), samples.speed.mean().tolist()) == ({"Ada": 113.5, "Bo": 524.5}, [2, 2])


def as_matrices(path):
    """Store the tables as sleap-io.js does."""
    with h5py.File(path, "r+") as file:
        for name in ("frames", "instances", "points", "pred_points"):
            records = file.pop(name)[:]
            file[name] = np.column_stack([records[field].astype(float) for field in records.dtype.names])
            file[name].attrs["field_names"] = json.dumps(records.dtype.names)


@pytest.mark.parametrize("from_the_web", [False, True])
def test_a_project_lasts_as_long_as_its_video(from_the_web):
    sleap_io.save_slp(two_animals(), "v.slp")
    if from_the_web:
        as_matrices("v.slp")
    check_two_animals("v.slp", 20)
    (clip,) = read("v.slp")
    assert (clip.frame_size, clip.fps, clip.labels) == ((640, 480), 2, "names")


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "matlab"},
        {"preset": "standard"},
        {"frame_dim": 2, "track_dim": 3, "node_dim": 0, "xy_dim": 1},
        {"all_frames": False},
        {"save_metadata": False, "min_occupancy": 0.1},
    ],
    ids=str,
)
def test_analysis_hdf5(options):
    sleap_io.save_analysis_h5(two_animals(), "v.h5", **options)
    check_two_animals("v.h5", 20)
    assert read("v.h5")[0].frame_size == ((640, 480) if options.get("save_metadata", True) else None)


@pytest.mark.parametrize("layout", [*LAYOUTS, "dlc"])
@pytest.mark.parametrize("whole", [False, True])
def test_each_layout_of_csv(layout, whole):
    sleap_io.save_csv(two_animals(), "v.csv", layout, include_empty=whole, include_score=not whole)
    check_two_animals("v.csv", 20 if whole and layout not in ("points", "dlc") else 15)
    (clip,) = read("v.csv")
    assert (clip.unread, clip.labels) == ([], "names")


def test_a_csv_of_part_of_a_video_is_recorded_for_that_part():
    sleap_io.save_csv(two_animals(), "v.csv", include_empty=True, start_frame=2, end_frame=36)
    behavgenome.convert("v.csv", "out", fps=2)
    assert spans("Bo/recorded", 0) == [(1000, 18_000)]


def saved(project, form):
    if form == "slp":
        sleap_io.save_slp(project, "v.slp")
        return "v.slp"
    sleap_io.save_csv(project, "v.csv", form)
    return "v.csv"


@pytest.mark.parametrize("form", ["slp", *LAYOUTS])
def test_a_correction_wins(form):
    project = labels({0: [pose(100, ADA), pose(300, ADA, drawn=True), pose(9, BO)], 1: [pose(301, ADA)]})
    (clip,) = read(saved(project, form))
    assert found(clip) == [("Ada", 0, 300), ("Ada", 1, 301), ("Bo", 0, 9)]
    assert +clip.set_aside == {"replaced by a correction": 1}


@pytest.mark.parametrize("form", ["slp", *LAYOUTS])
def test_with_no_tracks_a_correction_wins_only_where_there_is_one_animal(form):
    frames = {0: [pose(100), pose(300, drawn=True)], 1: [pose(301)]}
    assert found(read(saved(labels(frames), form))[0]) == [(None, 0, 300), (None, 1, 301)]
    frames[1].append(pose(9))
    assert len(read(saved(labels(frames), form))[0].rows) == 4


@pytest.mark.parametrize("form", ["slp", "sleap", "instances", "points"])
def test_each_instance_has_its_own_skeleton(form):
    pup = sleap_io.Skeleton(["p"])
    project = labels({n: [pose(400, BO, pup), pose(100, ADA)] for n in range(2)})
    assert found(read(saved(project, form))[0]) == [("Ada", 0, 100), ("Ada", 1, 100), ("Bo", 0, 400), ("Bo", 1, 400)]


def two_videos(*names):
    films = list(map(video, names))
    return sleap_io.Labels(
        [
            sleap_io.LabeledFrame(film, n, [pose(x, ADA)])
            for film, x in zip(films, (100, 200), strict=True)
            for n in (0, 1)
        ]
    )


@pytest.mark.parametrize("form", ["slp", "instances", "points", "frames", "dlc"])
def test_each_video_is_a_clip(form):
    clips = read(saved(two_videos("/films/one.mp4", "/films/two.mp4"), form))
    assert [(clip.name, clip.rows["x"].to_list()) for clip in clips] == [("one", [100, 100]), ("two", [200, 200])]


def test_videos_of_one_name_keep_their_folders():
    clips = read(saved(two_videos("C:\\lab\\mon\\v.mp4", "C:\\lab\\tue\\v.mp4"), "slp"))
    assert [clip.name for clip in clips] == ["mon/v", "tue/v"]


def test_videos_that_a_csv_does_not_tell_apart_are_refused():
    project = two_videos("one.mp4", "two.mp4")
    with pytest.raises(InputError, match=r"row 4: frame 0 comes again.*one video at a time"):
        read(saved(project, "sleap"))
    sleap_io.save_csv(project, "v.csv", video_id="index")
    assert [clip.name for clip in read("v.csv")] == ["video_0", "video_1"]


def test_a_package_lasts_as_long_as_the_video_that_its_frames_came_from():
    sleap_io.save_video(np.zeros((12, 32, 48, 3), np.uint8), "film.mp4", fps=2)
    sleap_io.save_slp(labels({7: [pose(20, ADA)]}, sleap_io.load_video("film.mp4")), "v.pkg.slp", embed="all")
    (clip,) = read("v.pkg.slp")
    assert (clip.frames, clip.frame_size, found(clip)) == (12, (48, 32), [("Ada", 7, 20)])


def test_an_identity_wins_over_a_track_and_track_numbers_are_no_names():
    poses = {n: [pose(100, sleap_io.Track(f"track_{n}"))] for n in range(2)}
    assert read(saved(labels(poses), "slp"))[0].labels == "tracks"
    ada = sleap_io.Identity("Ada")
    for (one,) in poses.values():
        one.identity = ada
    (clip,) = read(saved(labels(poses), "slp"))
    assert (clip.labels, found(clip)) == ("names", [("Ada", 0, 100), ("Ada", 1, 100)])


def test_a_newer_project_is_refused_as_such():
    with h5py.File(saved(two_animals(), "slp"), "r+") as file:
        file["metadata"].attrs["format_id"] = 3.0
        del file["pred_points"]
    with pytest.raises(InputError, match=r"v\.slp: .*format 3, which is newer.*Upgrade"):
        read("v.slp")


def test_a_project_of_boxes_is_not_a_video_in_which_the_animals_hid():
    project = labels({0: []})
    project[0].bboxes.append(sleap_io.PredictedBoundingBox(x1=1, y1=1, x2=9, y2=9, score=0.9))
    with pytest.raises(InputError, match="holds bboxes and no poses"):
        read(saved(project, "slp"))


def test_a_column_that_was_added_is_named():
    write("v.csv", "track,frame_idx,instance.score,a.x,a.y,a.score,Rat\n,0,1,5,5,1,Ada\n")
    assert [(one.heading, one.values) for one in read("v.csv")[0].unread] == [("Rat", ("Ada",))]
