import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.readers import recognise
from tests.helpers import records, table, total, write
from tests.readers.coded.helpers import bouts, drafted, rows

pytestmark = pytest.mark.usefixtures("here")


def simba(name, attack=range(25, 75)):
    frames = [(n, 0.9 * (n in attack), int(n in attack), 0.9 * (n >= 90), int(n >= 90)) for n in range(100)]
    return table(name, ",Probability_Attack,Attack,Probability_Sniff,Sniff", frames)


def test_simba_is_not_taken_for_ultralytics_and_is_observed_in_every_frame():
    behavgenome.convert(simba("simba_m1.csv"), "out", fps=25)
    assert bouts() == [("Attack", 1000, 3000), ("Sniff", 3600, 4000)]
    assert total("animal/observed") == 4000


def test_simba_s_poses_do_not_make_it_a_tracker_s_file():
    frames = [(n, 10.5 + n, 20.5, 0.9, 30.5, 40.5, 0.9, 0.8, int(n > 4)) for n in range(10)]
    header = "frame,Nose_1_x,Nose_1_y,Nose_1_p,Nose_2_x,Nose_2_y,Nose_2_p,Probability_Attack,Attack"
    account = behavgenome.convert(table("v.csv", header, frames), "out", fps=10)
    assert bouts() == [("Attack", 500, 1000)]
    assert any("'Nose_1_x'" in note for note in account.notes)


def test_frames_need_a_rate():
    with pytest.raises(InputError, match="fps"):
        behavgenome.read(simba("m1.csv"), timezone="UTC")


def test_each_file_is_another_animal_even_with_no_bout():
    behavgenome.convert([simba("m1.csv"), simba("m2.csv", attack=())], "out", fps=25)
    assert bouts(label="Attack") == bouts(label="Attack", animal="m1") != []
    assert total("m2/observed") == 4000


def test_init_makes_one_source_of_like_files_so_that_no_bout_is_a_zero():
    behavgenome.tracks(behavgenome.init([simba("m1.csv"), simba("m2.csv", attack=())], timezone="UTC", fps=25), "out")
    assert rows()["source"].n_unique() == 1
    assert (total("m1/observed"), total("m2/observed")) == (4000, 4000)


def test_solomon_s_words_are_states():
    frames = [(f"{n / 5:g}", "floor" if n < 50 else "perch", "groom" if 20 <= n < 70 else None) for n in range(100)]
    drafted(table("sheet.csv", "Time,Place,Behaviour", frames))
    assert bouts() == [("floor", 0, 10_000), ("groom", 4000, 14_000), ("perch", 10_000, 20_000)]
    assert total("animal/observed") == 20_000


def test_missing_and_unlabelled_frames_are_not_observed():
    frames = [(n, 0, -1 if n in (4, 5) else 1) for n in range(10) if n != 8]
    behavgenome.convert(table("v_labels.csv", ",background,scratch", frames), "out", fps=1)
    expected = [(0, 4000), (6000, 8000), (9000, 10_000)]
    assert [record[1:3] for record in records("animal/observed")] == expected
    assert bouts() == [("scratch", *span) for span in expected]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "moseq.csv",
            "syllable,centroid x,centroid y,heading,latent_state 0\n" + "3,1.5,2.5,0.1,0.2\n" * 3 + "0,1,2,0,0\n",
            [("syllable 3", 0, 300), ("syllable 0", 300, 400)],
        ),
        (
            "labels_pose_10Hzm1.csv",
            ",B-SOiD labels,scorer,DLC\n0,,bodyparts,nose\n1,,coords,x\n2,4.0,0,1.5\n3,4.0,1,1.5\n4,2.0,2,1.5\n",
            [("group 4", 0, 200), ("group 2", 200, 300)],
        ),
        (
            "shifted.csv",
            ",B-SOiD labels,scorer,DLC\n0,4.0,bodyparts,nose\n1,4.0,coords,x\n2,2.0,0,1.5\n3,,1,1.5\n4,,2,1.5\n",
            [("group 4", 0, 200), ("group 2", 200, 300)],
        ),
        (
            "obs_Ada.tsv",
            "time\tgroom (Bo)\trest\n" + "".join(f"{2 * n}.0\t{int(n < 3)}\t{int(n > 8)}\n" for n in range(12)),
            [("groom (Bo)", 0, 6000), ("rest", 18_000, 24_000)],
        ),
        (
            "paws.csv",
            "Left;Right;Frame\n" + "".join(f"{'up' * (n < 5)};{'up' * (n > 2)};{n}\n" for n in range(10)),
            [("Left up", 0, 500), ("Right up", 300, 1000)],
        ),
    ],
)
def test_other_programs(name, text, expected):
    found = behavgenome.read(write(name, text), timezone="UTC", **({} if "Hz" in name else {"fps": 10}))
    assert list(zip(found["label"], found["start"], found["end"], strict=True)) == expected


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,behaviour", lambda n: (30 * n, "rest")),  # scans
        ("time,animal,behaviour", lambda n: (n / 5, "Ada", "rest")),
        ("time,activity", lambda n: (n / 5, 0 if n < 140 else 17)),
        ("time,behaviour", lambda n: (n * n / 1000, "yawn")),
    ],
)
def test_other_tables_of_times_are_left_to_a_mapping(header, row):
    assert recognise.identify(table("t.csv", header, map(row, range(150)))) is None


@pytest.mark.parametrize(("last", "problem"), [((1, 0, 1), "row 4.*second row"), ((2, 0, 7), "row 4.*'walk' is")])
def test_a_bad_frame_is_named(last, problem):
    with pytest.raises(InputError, match=problem):
        behavgenome.read(table("v.csv", ",background,walk", [(0, 0, 1), (1, 0, 1), last]), timezone="UTC", fps=1)
