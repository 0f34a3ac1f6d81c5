import tomllib
from pathlib import Path

import numpy as np
import pytest

import behavgenome
from behavgenome.core.errors import InputError
from behavgenome.readers.trackers import formats
from behavgenome.readers.trackers.record import Parsing
from tests.helpers import records, table, total, write

pytestmark = pytest.mark.usefixtures("here")
TREX = "frame,SPEED#wcentroid (cm/s),X#wcentroid (cm),X (cm),Y#wcentroid (cm),Y (cm),frame,missing,time"


def speeds(animal):
    return {round(value, 3) for *_, value in records(f"{animal}/speed.bedGraph")}


def trex_csv(name="v_fish0.csv", lost="inf", time=lambda n: n / 2):
    """The centre moves 1 cm a frame and the head 3. Frames 10 to 19 are lost."""
    rows = [(n, 2, 1 + n, 3 * n, 5, 5, n, 0, time(n)) for n in range(40)]
    rows[10:20] = [(n, *[lost] * 5, n, 1, "inf") for n in range(10, 20)]
    return table(name, TREX, rows)


def trex_npz(name, frames=range(40), **more):
    frame = np.array(frames, np.float32)
    fields = {"frame": frame, "time": frame / 2, "X#wcentroid": 1 + frame / 4, "Y#wcentroid": frame * 0 + 5}
    np.savez(name, **fields, missing=frame * 0, **{name: np.array(value) for name, value in more.items()})
    return name


@pytest.mark.parametrize("lost", ["inf", 12])
def test_trex_reads_the_centre_and_no_position_that_is_missing(lost):
    account = str(behavgenome.convert(trex_csv(lost=lost), "out"))
    assert (total("track_0/recorded"), total("track_0/visible"), speeds("track_0")) == (20_000, 15_000, {2})
    assert "not read" not in account
    assert "meta_real_width" in account


def test_trex_says_when_only_the_head_was_exported():
    file = table("v_id0.csv", "frame,SPEED#wcentroid,X (cm),Y (cm)", [(n, 1, 1 + n, 5) for n in range(40)])
    assert "the head gave the position" in str(behavgenome.convert(file, "out", fps=2))


def test_trex_times_give_the_rate_unless_they_are_uneven():
    (rounded,) = formats.parse("trex", [trex_csv(time=lambda n: round(n / 30, 2))], Parsing())
    assert (rounded.fps, rounded.frames) == (30, 40)
    (uneven,) = formats.parse("trex", [trex_csv(time=lambda n: n / 2 + 60 * (n >= 30))], Parsing())
    assert uneven.rows["time"][[15, 29, 30]].to_list() == [7.5, 14.5, 75]


def test_the_individuals_of_a_video_are_one_clip_and_other_files_are_passed_over():
    Path("data").mkdir()
    about = {"cm_per_pixel": [0.1], "video_size": [640, 480], "frame_rate": [2]}
    trex_npz("data/v_id0.npz", **about, category=range(40))
    trex_npz("data/v_id1.npz", [*range(10, 20), *range(24, 30)], **about)
    trex_csv("data/v_id1.csv")
    np.savez("data/v_posture_id0.npz", frames=np.arange(3))
    account = str(behavgenome.convert("data", "out", animals={"0": "Ada", "1": "Bea"}))
    assert [record[:3] for record in records("Bea/visible")] == [("r_v", 5000, 10_000), ("r_v", 12_000, 15_000)]
    assert (total("Bea/recorded"), total("Ada/visible"), speeds("Ada")) == (20_000, 20_000, {0.5})
    assert "not read: 'category'" in account
    assert "meta_real_width" not in account


def test_init_keeps_the_individuals_of_dated_videos_in_one_cage():
    for video in ("c_20240514_100000", "c_20240514_110000"):
        trex_npz(f"{video}_id0.npz")
        trex_npz(f"{video}_id1.npz", range(5, 40))
        trex_csv(f"{video}_id1.csv")
        np.savez(f"{video}_posture_id0.npz", frames=np.arange(3))
    behavgenome.init(".", "study.toml", timezone="UTC")
    (recording,) = tomllib.loads(Path("study.toml").read_text())["recordings"]
    assert [name[11:] for name in recording["files"]] == [f"{t}0000_id{n}.npz" for t in (10, 11) for n in (0, 1)]


@pytest.mark.parametrize(("scale", "speed"), [(1, 0.05), (0.05, 1)])
def test_a_scale_that_nobody_set_gives_pixels(scale, speed):
    behavgenome.convert(trex_npz("v_id0.npz", cm_per_pixel=[scale], video_size=[600, 400]), "out", px_per_cm=10)
    assert speeds("track_0") == {speed}


def test_damaged_or_pickled_arrays_are_refused():
    whole = Path(trex_npz("v_id0.npz"))
    whole.write_bytes(whole.read_bytes()[:300])
    np.savez("w_id0.npz", frame=np.array([{}]), X=[1], Y=[1])
    for name in ("v_id0.npz", "w_id0.npz"):
        with pytest.raises(InputError, match=f"{name}: cannot be read as TRex's arrays"):
            behavgenome.convert(name, "out")


def wide(header):
    """The first animal moves 2 a second. The second moves 6, and is lost for 5 s."""
    return table("t.csv", header, [(n / 2, 100 + n, 50, 400 - 3 * n if n < 30 else "NA", 90) for n in range(40)])


@pytest.mark.parametrize(
    ("header", "one", "other"),
    [
        ("time,x_Ada,y_Ada,x_Max,y_Max", "Ada", "Max"),
        ("time,Ada_x,Ada_y,Bea_x,Bea_y", "Ada", "Bea"),
        ("time,Ada.x,Ada.y,Bea.X,bea.Y", "Ada", "Bea"),
        ("Time (s),Ada X (cm),Ada Y (cm),Bea_x_cm,Bea_y_cm", "Ada", "Bea"),
        ("time,x_M,y_M,x_F,y_F", "M", "F"),
        ("Time,X_Arena0_Ind0,Y_Arena0_Ind0,X_Arena0_Ind1,Y_Arena0_Ind1", "Ind0", "Ind1"),
        ("Time,X_Arena0_Ind0,Y_Arena0_Ind0,X_Arena1_Ind0,Y_Arena1_Ind0", "Arena0_Ind0", "Arena1_Ind0"),
    ],
)
def test_wide_headings(header, one, other):
    behavgenome.convert(wide(header), "out")
    assert (speeds(one), speeds(other)) == ({2}, {6})
    assert [total(track) for track in (f"{one}/visible", f"{other}/visible", f"{other}/recorded")] == [20e3, 15e3, 20e3]


@pytest.mark.parametrize(
    ("header", "format"),
    [
        ("time,nose_x,nose_y,tailBase_x,tailBase_y", None),
        ("time,Ada_nose_x,Ada_nose_y,Bea_nose_x,Bea_nose_y", None),
        ("frame,min_x,min_y,max_x,max_y", None),
        ("time,acc_x,acc_y,gyro_x,gyro_y", None),
        ("time,pos_x,pos_y,target_x,target_y", "table"),
        ("time,x,y,Ada_x,Ada_y,Bea_x,Bea_y", "table"),
        ("time,x_m,y_m,x_px,y_px", "table"),
    ],
)
def test_other_pairs_of_x_and_y_are_not_animals(header, format):
    assert formats.recognise(write("t.csv", f"{header}\n")) == format


def test_arenas_are_cages_and_a_head_and_tail_are_one_animal():
    labels = ["Arena0_Ind0_Head", "Arena0_Ind0_Tail", "Arena1_Ind0", "Arena1_Ind1"]
    header = ",".join(f"{axis}_{label}" for label in labels for axis in "XY")
    file = table("t.csv", f"Frame,{header},light", [(7, 10, 20, 30, 60, 1, 2, 3, 4, "on")])
    one, other = formats.parse("wide", [file], Parsing())
    assert (one.cage, one.rows["track", "x", "y"].rows(), one.first_frame) == ("Arena0", [("0", 20, 40)], 7)
    assert (other.cage, other.rows["track", "x", "y"].rows()) == ("Arena1", [("1", 1, 2), ("2", 3, 4)])
    assert [column.heading for column in one.unread] == ["light"]


def test_wide_units_are_converted_and_must_agree():
    behavgenome.convert(wide("time,x_Ada (mm),y_Ada (mm),x_Bea (mm),y_Bea (mm)"), "out")
    assert speeds("Bea") == {0.6}
    with pytest.raises(InputError, match="several units: 'cm', 'px'"):
        behavgenome.convert(wide("time,x_Ada (cm),y_Ada (cm),x_Bea (px),y_Bea (px)"), "out")
