"""NWB files, made by pynwb, ndx-pose and sleap-io."""

from datetime import UTC, datetime

import h5py
import ndx_pose
import numpy as np
import pynwb
import pytest
import sleap_io
from pynwb import behavior
from sleap_io.io import nwb_predictions

import behavgenome
from behavgenome import InputError
from tests.helpers import HOUR, records, total, write

pytestmark = pytest.mark.usefixtures("here")
TEN = 10 * HOUR
WALK = np.column_stack([100 + 10.0 * np.arange(40), np.full(40, 50.0)])  # 10 px a frame


def session(subject="m1", start=datetime(2024, 5, 2, 10, tzinfo=UTC)):
    file = pynwb.NWBFile("A test.", "id", start, subject=subject and pynwb.file.Subject(subject_id=subject))
    return file, file.create_processing_module("behavior", "Behaviour.")


def save(file, name="v.nwb"):
    with pynwb.NWBHDF5IO(name, "w") as io:
        io.write(file)
    return name


def poses(name="PoseEstimation", data=WALK, **timing):
    nose = ndx_pose.PoseEstimationSeries(
        name="nose", data=data, reference_frame="top left", confidence=np.ones(len(data)), **timing or {"rate": 2.0}
    )
    return ndx_pose.PoseEstimation(name=name, pose_estimation_series=[nose])


def with_poses(*estimates, **about):
    file, module = session(**about)
    module.add(list(estimates))
    return save(file)


def speeds(animal):
    return {value for *_, value in records(f"{animal}/speed")}


def test_poses_have_their_subject_start_and_times():
    behavgenome.convert(with_poses(poses(timestamps=np.arange(40) / 2)), "out")
    assert records("m1/visible") == [("d20240502", TEN, TEN + 20_000, "visible")]
    assert speeds("m1") == {20}


def test_a_pause_in_the_times_is_not_recorded_and_an_empty_row_is_not_visible():
    data = WALK.copy()
    data[:4] = np.nan
    behavgenome.convert(with_poses(poses(data=data, timestamps=np.r_[:20, 100:120] / 2)), "out")
    assert (total("m1/recorded"), total("m1/visible")) == (20_000, 18_000)


def test_positions_in_metres_and_behaviour_from_one_file():
    file, module = session()
    spot = behavior.SpatialSeries(name="spot", data=WALK, conversion=0.001, reference_frame="corner", rate=2.0)
    heading = behavior.SpatialSeries(name="heading", data=WALK, unit="degrees", reference_frame="north", rate=2.0)
    licks = pynwb.TimeSeries(name="lick", data=[1, 1], unit="n.a.", timestamps=[1.0, 2.0])
    rears = pynwb.misc.IntervalSeries(name="rear", data=[1, -1], timestamps=[5.0, 7.0])
    module.add([behavior.Position(spot), behavior.CompassDirection(heading), behavior.BehavioralEvents(licks)])
    module.add(behavior.BehavioralEpochs(rears))
    module.add(pynwb.TimeSeries(name="pupil", data=[3.0, np.nan, 5.0], unit="mm", rate=1.0))
    file.add_trial_column("behavior", "What it did.")
    file.add_trial_column("reward", "Whether it was given.")
    file.add_trial(start_time=3.0, stop_time=4.5, behavior="groom", reward=True)
    file.add_invalid_time_interval(18.0, 20.0)
    account = behavgenome.convert(save(file), "out")
    assert speeds("m1") == {2}  # 10 mm in half a second
    assert total("m1/recorded") == total("m1/observed") == 18_000
    bouts = [(start - TEN, end - TEN, label) for _, start, end, label in records("m1/behaviour")]
    assert bouts == [(1000, 1001, "lick"), (2000, 2001, "lick"), (3000, 4500, "groom"), (5000, 7000, "rear")]
    assert [(start - TEN, value) for _, start, _, value in records("m1/pupil")] == [(0, 3), (2000, 5)]
    assert "heading" in str(account) and "trials/reward" in str(account)


def test_a_subjects_second_view_is_no_second_animal():
    account = behavgenome.convert(with_poses(poses("left"), poses("right", WALK * 2)), "out")
    assert list(behavgenome.load_animals("out").animal) == ["m1"] and "not of right" in str(account)
    behavgenome.convert(with_poses(poses("Ada"), poses("Bo", WALK * 2), subject=None), "out")
    assert (speeds("Ada"), speeds("Bo")) == ({20}, {40})


def test_the_time_of_saving_is_no_start():
    behavgenome.convert(with_poses(poses(), start=datetime.now(UTC)), "out")
    assert records("m1/recorded") == [("r_v", 0, 20_000, "recorded")]


def from_sleap(**metadata):
    """Ada walks 1 px a frame for 90 frames. Her hip is lost in one of them."""
    skeleton, video, track = (
        sleap_io.Skeleton(["neck", "hip"], name="mouse"),
        sleap_io.Video("cage.mp4"),
        sleap_io.Track("Ada"),
    )
    frames = []
    for frame in range(90):
        points = np.array([[110.0 + frame, 50], [100 + frame, 50] if frame != 5 else [np.nan] * 2])
        found = sleap_io.PredictedInstance.from_numpy(points, skeleton, np.ones(2), score=1, track=track)
        frames.append(sleap_io.LabeledFrame(video, frame, [found]))
    labels = sleap_io.Labels(frames)
    nwb_predictions.write_nwb(labels, "v.nwb", pose_estimation_metadata=metadata)
    return "v.nwb"


@pytest.mark.filterwarnings("ignore")
def test_sleap_io_saves_frame_numbers_as_seconds_and_rounds_a_rate_down():
    with pytest.raises(InputError, match="frame numbers and no times"):
        behavgenome.convert(from_sleap(), "out")
    behavgenome.convert("v.nwb", "out", fps=30)
    assert records("Ada/visible") == [("r_v", 0, 3000, "visible")] and speeds("Ada") == {30}

    behavgenome.convert(from_sleap(video_timestamps=np.arange(90) / 7.5), "out")
    assert total("Ada/recorded") == total("Ada/visible") == 12_000
    with pytest.raises(InputError, match="video_timestamps"):
        behavgenome.convert(from_sleap(video_sample_rate=30.0), "out")


@pytest.mark.parametrize("kind", ["link", "link to a link", "raw", "virtual"])
def test_data_in_another_file_is_not_read(kind):
    with h5py.File("other.h5", "w") as other:
        other["data"] = WALK
    WALK.tofile("other.raw")
    with h5py.File(with_poses(poses()), "a") as file:
        nose = file["processing/behavior/PoseEstimation/nose"]
        del nose["data"]
        if kind == "raw":
            nose.create_dataset("data", WALK.shape, float, external=[("other.raw", 0, WALK.nbytes)])
        elif kind == "virtual":
            layout = h5py.VirtualLayout(WALK.shape, float)
            layout[:] = h5py.VirtualSource("other.h5", "data", WALK.shape)
            nose.create_virtual_dataset("data", layout)
        else:
            file["away"] = h5py.ExternalLink("other.h5", "/")
            nose["data"] = h5py.ExternalLink("other.h5", "data") if kind == "link" else h5py.SoftLink("/away/data")
    with pytest.raises(InputError, match=r"v\.nwb: .* only a link to data elsewhere"):
        behavgenome.convert("v.nwb", "out")


def test_a_file_that_is_cut_off_is_named(here):
    (here / "cut.nwb").write_bytes((here / with_poses(poses())).read_bytes()[:5000])
    with pytest.raises(InputError, match=r"cut\.nwb: cannot be read as NWB"):
        behavgenome.convert("cut.nwb", "out")


def test_a_session_takes_its_positions_behaviour_and_events_from_one_file():
    file, module = session()
    module.add(poses())
    file.add_trial(start_time=3.0, stop_time=4.5)
    write("sessions.csv", f"session,animal,tracker,behaviour,events\none,Ada,{save(file)},v.nwb,v.nwb\n")
    behavgenome.tracks(write("study.toml", 'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\n'), "out")
    assert records("Ada/visible") == [("r_one", 0, 20_000, "visible")]
    assert records("Ada/behaviour") == records("Ada/events") == [("r_one", 3000, 4500, "trials")]


def test_init_drafts_both_parts_of_each_file():
    for day, subject in enumerate(["Ada", "Bo"], 2):
        file, module = session(subject, datetime(2024, 5, day, 10, tzinfo=UTC))
        module.add(poses())
        file.add_trial(start_time=3.0, stop_time=4.5)
        save(file, f"{subject}.nwb")
    behavgenome.tracks(behavgenome.init(".", "study.toml", timezone="UTC"), "out")
    assert records("Bo/behaviour") == [("d20240503", TEN + 3000, TEN + 4500, "trials")]
    assert total("Bo/recorded") == total("Bo/visible") == total("Bo/observed") == 20_000
