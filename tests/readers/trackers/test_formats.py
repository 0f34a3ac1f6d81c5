"""Each tracker's format, on small files with known content."""

import gzip
import pickle
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
import sleap_io

import behavgenome
from behavgenome import InputError
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.core.tracker_formats import TRACKER_FORMATS
from behavgenome.pipeline import reading
from behavgenome.readers.trackers import formats, native
from behavgenome.readers.trackers.record import Parsing, TrackerFormat
from tests.helpers import CBC, cbc, contents, spans, still, table, tracks, write

pytestmark = pytest.mark.usefixtures("here")
PLAIN = "time,animal,x,y\n0,A,1.5,2\n0.5,A,1250.25,3\n"


def positions(path, **options):
    behavgenome.convert(path, "out", **{"fps": 2, **options})
    return behavgenome.load_samples("out")[["animal", "start", "x", "y"]].round(6).values.tolist()


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.replace(",", ";").replace(".", ","),
        PLAIN.replace(",", ";").replace(".", ",").replace("1250", "1.250"),
        PLAIN.replace("1250.25", '"1,250.25"'),
        PLAIN.replace(",", " "),
        "\ufeffTrial 4\n\n" + PLAIN.upper().replace("\n", "\r\n\r\n") + "1,A,NA,-\n",
        "Subject,Y (px),X (px),Time (ms)\nA,2,1.5,0\nA,3,1250.25,500\n",
        "frame,name,x,y\n0,A,1.5,2\n1,A,1250.25,3\n",
        "time,animal,x,y\n00:00:00,A,1.5,2\n00:00:00.5,A,1250.25,3\n",
        "date,time,animal,x,y\n13/05/2022,00:00,A,1.5,2\n13/05/2022,00:00:00.5,A,1250.25,3\n",
        "timestamp,animal,x,y\n1652400000,A,1.5,2\n1652400000.5,A,1250.25,3\n",
        "timestamp,animal,x,y\n1652400000000,A,1.5,2\n1652400000500,A,1250.25,3\n",
    ],
)
def test_spellings_of_a_plain_table(text):
    assert positions(write("t.csv", text)) == [["A", 0, 1.5, 2], ["A", 500, 1250.25, 3]]


def test_a_gzipped_table_whole_and_cut_off():
    packed = gzip.compress(PLAIN.encode())
    Path("t.csv.gz").write_bytes(packed)
    assert len(positions("t.csv.gz")) == 2
    Path("t.csv.gz").write_bytes(packed[:-10])
    with pytest.raises(InputError, match="cut off"):
        positions("t.csv.gz")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "t.csv: the file is empty"),
        ("just some words\n", "not the output of a known tracker"),
        ("a,b,c,d,e,f\n1,2,3,4,5,6\n", "not the output of a known tracker"),
        (PLAIN + "1,A,12", "row 4: the file is cut off"),
        (PLAIN + "\n1,A,left,3\n", "row 5: x is 'left', not a number"),
        (PLAIN + ",A,1,3\n", "row 4: the time is empty"),
        (PLAIN + "1e9,A,1,3\n", "row 4: .* far from those of the other rows"),
        ('time,animal,x,y\n0,A,"1,250",2\n', "could mark decimals or thousands"),
        ("time,animal,x,y\n0,A,1,5,2,5\n", "row 2: .*6 cells under 4 headings"),
        ("time,animal,x,y\n09:00:00,A,1,2\n", "the clock times have no date"),
        ("time,x,x,y\n0,1,1,2\n", "two columns are named 'x'"),
    ],
)
def test_bad_tables(text, message):
    with pytest.raises(InputError, match=message):
        positions(write("t.csv", text))


def test_the_format_flag_wins():
    write("t.csv", "frame_number,animal_id,seg_class,x,y\n0,1,2,5,5\n")
    with pytest.raises(InputError, match="head or headpiece: 1"):
        positions("t.csv")
    assert positions("t.csv", format="table") == [["1", 0, 5, 5]]
    with pytest.raises(InputError, match="found no DeepLabCut header"):
        positions("t.csv", format="deeplabcut")


def test_frames_need_a_rate():
    with pytest.raises(InputError, match="--fps 30"):
        positions(write("t.csv", "frame,x,y\n0,1,1\n"), fps=None)


def test_a_table_can_hold_several_cages_and_units():
    write("t.csv", "time,cage,animal,x_mm,y_mm\n0,1,A,10,0\n0,1,B,40,40\n0,2,C,0,10\n")
    assert positions("t.csv") == [["A", 0, 1, 0], ["B", 0, 4, 4], ["C", 0, 0, 1]]
    assert [path.name for path in Path("out/tracks").glob("*--*")] == ["A--B"]


def test_the_2_hz_table_gives_the_tracks_of_the_files_that_it_came_from():
    rows = [(5 * n, 1, "perch", 10 + n, 10) for n in range(30)]
    for camera in ("left", "right"):
        cbc(rows, camera=camera)
    cbc(still([0], 2), "20220512_091000")
    cbc([], "20220512_091000", "right")
    tracks()
    expected = contents("out/tracks")
    resampled = [
        (
            f"2022-05-12 09:00:{frame / 10:06.3f}",
            x,
            y,
            100,
            0.9,
            frame,
            place,
            1.0,
            "CamMod_1_20220512_090000",
            camera,
            "",
        )
        for camera in ("right", "left")
        for frame, _, place, x, y in rows
    ]
    resampled.append(
        ("2022-05-12 09:10:00.000", 10, 10, 100, 0.9, 0, "perch", 2, "CamMod_1_20220512_091000", "left", "")
    )
    table(
        "all.csv",
        "datetime,x,y,poly_area,track_conf,frame_number,location,animal_id,file_name,camera,velocity",
        resampled,
    )
    tracks(CBC.replace("p/*", "all"))
    assert contents("out/tracks") == expected
    assert spans("BM/visible") == [(0, 15_000)]


def test_invalid_keypoints_are_missing_and_a_confidence_of_minus_one_filters_nothing():
    head = "scorer" + ",s" * 9 + "\nindividuals" + ",Ada" * 6 + ",single" * 3
    head += "\nbodyparts" + ",nose" * 3 + ",tail" * 3 + ",corner" * 3 + "\ncoords" + ",x,y,likelihood" * 3 + "\n"
    poses = ["2,2,1,,,1", "4,4,1,0,0,1", "2,2,-1,4,6,-1", "2,2,0.5,8,8,0.49", "1,1,0.1,nan,nan,1"]
    write("d.csv", head + "".join(f"{n},{pose},99,99,1\n" for n, pose in enumerate(poses)))
    # The one whole pose puts the centre 1,2 from the nose.
    assert positions("d.csv") == [["Ada", 0, 3, 4], ["Ada", 500, 5, 6], ["Ada", 1000, 3, 4], ["Ada", 1500, 3, 4]]
    assert positions("d.csv", keypoints=["Tail"], min_confidence=0.4) == [["Ada", 1000, 4, 6], ["Ada", 1500, 8, 8]]
    with pytest.raises(InputError, match=r"no keypoint 'ear'. Use one of: nose, tail"):
        positions("d.csv", keypoints=["ear"])


def arena(name, step):
    head = "scorer,s,s,s,s,s,s\nbodyparts,corner,corner,corner,nose,nose,nose\ncoords" + ",x,y,likelihood" * 2 + "\n"
    write(name, head + "".join(f"{n},900,900,1,{1 + n * step},5,1\n" for n in range(100)))


def test_landmarks_are_left_out_and_a_sleeping_animal_does_not_bring_them_back():
    arena("p/awake.csv", 5)
    assert positions("p")[0] == ["animal", 0, 1, 5]
    arena("p/asleep.csv", 0)
    assert max(x for _, _, x, _ in positions("p")) < 500


class Trap:
    def __reduce__(self):
        return Path("sprung").touch, ()


def test_pickles_in_data_files_are_never_run():
    with h5py.File("d.h5", "w") as file:
        group = file.create_group("df_with_missing")
        group.attrs["pandas_type"] = b"frame_table"
        rows = group.create_dataset("table", data=np.zeros(1, [("index", "<i8"), ("values_block_0", "<f8", 3)]))
        rows.attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(Trap(), 0))
    with pytest.raises(InputError, match="cannot be read as DeepLabCut HDF5"):
        positions("d.h5")
    np.save("t.npy", {"trajectories": np.ones((1, 2, 2)), "frames_per_second": 2, "extra": Trap()})
    assert len(positions("t.npy")) == 2
    assert not Path("sprung").exists()


TRAJECTORIES = np.array([[[1, 2], [3, 4]], [[np.nan, np.nan], [5, 6]]])
IDTRACKER = [["track_1", 0, 1, 2], ["track_2", 0, 3, 4], ["track_2", 500, 5, 6]]


def test_idtracker_in_all_its_forms():
    np.save("t.npy", {"trajectories": np.asfortranarray(TRAJECTORIES), "frames_per_second": np.float64(2)})
    with h5py.File("t.h5", "w") as file:
        file["trajectories"], file.attrs["frames_per_second"] = TRAJECTORIES, 2
    write("wide.csv", "time,x1,y1,x2,y2\n0.000,1,2,3,4\n0.500,nan,nan,5,6\n")
    write(
        "tidy.csv",
        "frame,time,individual,x,y,probability\n0,0,0,1,2,1\n0,0,1,3,4,1\n1,0.5,0,nan,nan,0\n1,0.5,1,5,6,1\n",
    )
    for name in ("t.npy", "t.h5", "wide.csv", "tidy.csv"):
        assert positions(name, fps=100) == IDTRACKER
    assert positions(write("old.csv", "x1,y1,x2,y2\n1,2,3,4\nnan,nan,5,6\n")) == IDTRACKER


@pytest.mark.parametrize(
    "shape",
    [
        "0.5 0.25 0.2 0.1",
        "0.5 0.25 0.2 0.1 0.9",
        "0.4 0.2 0.45 0.2 0.5 0.2 0.6 0.2 0.6 0.3 0.4 0.3",
        "0.4 0.2 0.6 0.2 0.6 0.3 0.4 0.3 0.9",
        "0.5 0.25 0.2 0.1 0.41 0.22 0.9 0.58 0.29 0.8",
    ],
    ids=["box", "confidence", "outline", "oriented", "pose"],
)
def test_ultralytics_text(shape):
    write("labels/cage_2_1.txt", f"0 {shape} 1\n0 {shape} 2\n")
    write("labels/cage_2_3.txt", f"0 {shape} 2\n0 {shape}\n")
    found = positions("labels", frame_size=(200, 400))
    assert found == [["track_1", 0, 100, 100], ["track_2", 0, 100, 100], ["track_2", 1000, 100, 100]]
    assert behavgenome.load_samples("out").area.round(6).tolist() == [1600] * 3
    with pytest.raises(InputError, match="--frame-size"):
        positions("labels")


def test_a_deeplabcut_file_with_no_coordinates_is_refused():
    write("d.csv", "scorer,s,s\nbodyparts,nose,nose\ncoords,u,v\n0,1,1\n")
    with pytest.raises(InputError, match="the keypoints lack x or y"):
        positions("d.csv")


def test_a_sleap_project_prefers_corrections_and_keeps_videos_apart():
    skeleton, track = sleap_io.Skeleton(["a", "b"]), sleap_io.Track("Ada")
    first, second = (sleap_io.Video(f"{name}.mp4", open_backend=False) for name in ("one", "two"))
    guess = sleap_io.PredictedInstance.from_numpy(np.array([[1.0, 1], [3, 3]]), skeleton, np.ones(2), 1, track)
    fixed = sleap_io.Instance.from_numpy(np.array([[7.0, 7], [np.nan, np.nan]]), skeleton, track)
    other = sleap_io.PredictedInstance.from_numpy(np.array([[1.0, 1], [9, 9]]), skeleton, np.array([1, 0.1]), 1, track)
    frames = [sleap_io.LabeledFrame(first, 0, [guess, fixed]), sleap_io.LabeledFrame(second, 3, [other])]
    sleap_io.save_slp(sleap_io.Labels(frames), "p.slp")
    assert positions("p.slp") == [["Ada", 0, 7, 7], ["Ada", 1500, 1, 1]]
    assert behavgenome.load_samples("out").chrom.tolist() == ["r_one", "r_two"]


def test_the_stamp_in_the_name_of_a_file_of_many_clips_dates_none_of_them():
    skeleton, video = sleap_io.Skeleton(["a"]), partial(sleap_io.Video, open_backend=False)
    pose = partial(sleap_io.Instance.from_numpy, np.array([[7.0, 7]]), skeleton)
    frames = [sleap_io.LabeledFrame(video(f"v_202205{day}_090000.mp4"), 0, [pose()]) for day in (12, 13)]
    sleap_io.save_slp(sleap_io.Labels(frames), "saved_20220601_120000.slp")
    rows = [(f"2022-05-{day} 09:00:00", 7, 7, 9, 0, 1, f"v_202205{day}_090000", "left") for day in (12, 13)]
    table("saved_20220601_120000.csv", "datetime,x,y,poly_area,frame_number,animal_id,file_name,camera", rows)
    for kind in ("slp", "csv"):
        tracks(f'files = "saved*.{kind}"\nfps = 10\nclip_seconds = 600\nanimals = {{ 1 = "BM" }}\nuntil = 2022-05-12')
        assert spans("BM/visible") == [(0, 500)]


def test_our_own_detections():
    rows = pl.DataFrame({"frame": [0, 0], "animal": "Ada", "part": ["body", "head"], "x": [1.0, 9], "y": 2.0})
    native.write(Clip(rows, frames=4, seconds=2, labels="names"), Path("d.parquet"))
    assert positions("d.parquet", fps=None) == [["Ada", 0, 1, 2]]
    assert spans("Ada/recorded", 0) == [(0, 2000)]


@pytest.mark.parametrize("header", ["time,animal,x,y", "frame,x,y", "date,time,x,y"])
def test_a_table_of_positions_with_no_rows_is_named(header):
    with pytest.raises(InputError, match=r"t\.csv: the file has a header and no rows"):
        behavgenome.convert(write("t.csv", header + "\n"), "out", fps=25)


def test_a_file_of_one_animal_is_not_silently_lost_in_a_cage_of_two():
    write("t.csv", "time,x,y\n0,1,1\n0.5,1,1\n")
    with pytest.raises(InputError, match=r"t\.csv: no row says which animal it is.*name only that one"):
        behavgenome.convert("t.csv", "out", animals={1: "BM", 2: "BC"})
    assert behavgenome.convert("t.csv", "out", animals=["BM"]).rows_used == 2


def test_rare_characters_in_utf8_are_not_taken_for_another_encoding():
    account = behavgenome.convert(write("t.csv", "time,animal,x,y\n0,弲雛嘓溦,1,1\n"), "out")
    assert account.animals.animal.tolist() == ["弲雛嘓溦"]


def strided(last):
    """An animal that walks 3 px from each numbered file to the next."""
    for number in range(1, last + 1):
        write(f"labels/v_{number}.txt", f"0 {0.1 + 0.003 * number:g} 0.5 0.1 0.1 1\n")


@pytest.mark.parametrize(("stride", "seconds", "speed"), [(3, 6, 30), (30, 60, 3)])
def test_ultralytics_files_of_every_nth_frame(stride, seconds, speed):
    strided(60)
    account = behavgenome.convert("labels", "out", fps=30, frame_size=(1000, 500), vid_stride=stride, animals=["Cy"])
    assert spans("Cy/visible", 0) == spans("Cy/recorded", 0) == [(0, seconds * 1000)]
    assert behavgenome.load_samples("out").speed.mean() == pytest.approx(speed)
    assert not any("vid_stride" in note for note in account.notes)


def test_a_stride_that_was_not_stated_is_never_silent():
    strided(60)
    convert = partial(behavgenome.convert, "labels", "out", fps=30, frame_size=(1000, 500))
    with pytest.raises(InputError, match=r"number 60 of 180 frames.*vid_stride = 3"):
        convert(clip_seconds=6)
    assert convert(clip_seconds=6, vid_stride=1).rows_used == 60
    assert any("vid_stride" in note for note in convert(clip_seconds=5).notes)


def test_an_oriented_box_is_not_a_pose_and_a_pose_with_a_long_tail_is_not_an_outline():
    turned = "0.715259 0.767185 0.740776 0.735116 0.695679 0.621704 0.670161 0.653773"
    tail = " ".join(f"{x / 1280:g} {(492 + n % 2 * 16) / 720:g} 0.9" for n, x in enumerate(range(948, 780, -23)))
    for shape in (turned, f"0.705469 0.694444 0.078125 0.0694444 {tail}"):
        write("labels/v_1.txt", f"0 {shape} 3\n")
        ((_, _, x, y),) = positions("labels", frame_size=(1280, 720))
        assert (x, y) == pytest.approx((903, 500), abs=0.01)


def test_every_named_format_has_a_record():
    assert all(isinstance(formats.named(name), TrackerFormat) for name in TRACKER_FORMATS)


def test_a_reader_keeps_the_poses_that_a_study_would_set_aside():
    write("v.csv", "scorer,s,s,s\nbodyparts,nose,nose,nose\ncoords,x,y,likelihood\n0,5,6,0.9\n1,7,8,0.01\n")
    (clip,) = formats.parse("deeplabcut", [Path("v.csv")], Parsing())
    (poses,) = clip.poses
    assert (poses.keypoints, poses.x.tolist(), poses.score.tolist()) == (["nose"], [[5], [7]], [[0.9], [0.01]])
    (placed,) = reading.read(Recording(), [Path("v.csv")])
    assert placed.rows["frame", "x"].rows() == [(0, 5)]


def test_decimals_below_a_first_row_of_whole_numbers_are_kept():
    (clip,) = reading.read(Recording(), [cbc([(0, 1, "perch", 10, 10), (1, 1, "perch", 10.5, 11)])])
    assert clip.rows["x", "y"].rows() == [(10, 10), (10.5, 11)]
