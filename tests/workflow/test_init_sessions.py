"""The table of sessions that init drafts, and the unnamed animals that it proposes."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import behavgenome
from behavgenome.cli.main import app
from behavgenome.workflow.drafting import pairing
from tests.helpers import records, table, total, write
from tests.workflow.test_init_questions import animals, asks, confirm, dlc, init, run, settings

pytestmark = pytest.mark.usefixtures("here")
SCORER = "DLC_resnet50_xMay1shuffle1_200"
EXPORT = "Observation id,Source,Media duration (s),FPS (frame/s),Subject,Behavior,Behavior type,Start (s),Stop (s)"


def boris(name, *videos, subjects=("mouse",), seconds=10, fps=2):
    """In its nth video, each subject rears for n seconds."""
    rows = [
        (f"obs{n}", rf"player #1:C:\films\{video}.mp4", seconds, fps, who, "rear", "STATE", 1, 1 + n)
        for n, video in enumerate(videos, 1)
        for who in subjects
    ]
    return table(name, EXPORT, rows)


def column(name, file="sessions.csv"):
    return [row[name] for row in csv.DictReader(Path(file).read_text().splitlines())]


def test_each_mouses_files_share_a_clock_and_the_mice_share_no_cage():
    mice = ["m1", "m2", "m12"]
    for number, mouse in enumerate(mice):
        dlc(f"poses/{mouse}{SCORER}.csv")
        boris(f"scored/export {'cab'[number]}.csv", mouse)
        table(f"rig/{mouse}_tones.csv", "start,end,event", [(2 + number, 5.5, "tone")])
        table(f"rig/{mouse}_photometry.csv", "time,dff", [(at / 2, at) for at in range(20)])
        write(f"films/{mouse}.mp4", "a video")
        write(f"poses/{mouse}{SCORER}_labeled.mp4", "a copy")
    assert init().ready and settings()["sessions"]["tracker"]["fps"] == 2
    assert Path("sessions.csv").read_text().splitlines()[:2] == [
        "session,animal,tracker,behaviour,events,signal,video",
        f"m1,m1,poses/m1{SCORER}.csv,scored/export c.csv,rig/m1_tones.csv,rig/m1_photometry.csv,films/m1.mp4",
    ]
    assert sorted(animals(run())) == sorted(mice)
    assert records("m2/behaviour") == [("r_m2", 1000, 2000, "rear")]
    assert records("m2/visible")[0][:3] == ("r_m2", 0, 10_000)
    assert sorted(row[:2] for row in records("events")) == [("r_m1", 2000), ("r_m12", 4000), ("r_m2", 3000)]
    assert not list(Path("out/tracks").rglob("distance*")) and not list(Path().glob("*.mapping.txt"))


def test_names_give_the_animal_and_the_condition_of_a_crossover():
    for name in ("rat1_drug", "rat1_saline", "rat2_drug", "rat2_saline"):
        dlc(f"{name}_pose.csv")
        table(f"{name.upper()}-scored.csv", "Beginn,Action", [(0.5, "rear")])
    assert init(fps=2).ready
    assert (column("animal"), column("condition")) == (["rat1", "rat1", "rat2", "rat2"], ["drug", "saline"] * 2)
    assert settings()["sessions"]["behaviour"] == {"mapping": "sessions_behaviour.mapping.txt"}


def test_a_folder_for_each_session_and_subjects_that_name_the_animals():
    for folder, who in (("monday", "Ada"), ("tuesday", "Bo")):
        dlc(f"{folder}/poses.csv")
        boris(f"{folder}/sheet.csv", "film", subjects=[who])
    assert init().ready
    assert (column("session"), column("animal")) == (["monday", "tuesday"], ["Ada", "Bo"])


@pytest.mark.parametrize("kind", ["export", "project"])
def test_one_boris_file_for_all_the_videos(kind):
    for mouse in ("m1", "m2"):
        dlc(f"{mouse}{SCORER}.csv")
    if kind == "export":
        boris("all.csv", "m2", "m1")
    else:
        observations = {
            f"obs{n}": {
                "file": {"1": [video]},
                "media_info": {"length": {video: 10}, "fps": {video: 2}},
                "events": [[at, "", "rear", "", ""] for at in (1, 1 + n)],
            }
            for n, video in enumerate(["/films/m2.mp4", "/films/m1.mp4"], 1)
        }
        ethogram = {"0": {"code": "rear", "type": "State event"}}
        write("all.boris", json.dumps({"behaviors_conf": ethogram, "observations": observations}))
    assert init().ready
    run()
    assert (total("m1/behaviour"), total("m2/behaviour")) == (2000, 1000)


def test_roles_are_other_animals_in_each_session_until_the_user_says():
    for video in ("a", "b"):
        dlc(f"{video}{SCORER}.csv", ["resident", "intruder"])
        boris(f"{video}.csv", video, subjects=["intruder"])
    draft = init()
    assert not draft.ready and len(draft.to_do) == 1 and "more than one session" in draft.to_do[0]
    assert animals(run()) == ["a_intruder", "a_resident", "b_intruder", "b_resident"]
    assert records("b_intruder/behaviour") == [("r_b", 1000, 2000, "rear")]


def test_tones_go_with_coded_behaviour_where_there_is_no_tracker():
    for number in (1, 2):
        boris(f"m{number}.csv", "film")
        table(f"m{number}_tones.csv", "onset,offset,stimulus", [(number, 4, "CS")])
    assert init().ready
    run()
    assert [row[:3] for row in records("events")] == [("r_m1", 1000, 4000), ("r_m2", 2000, 4000)]
    assert records("m2/behaviour") == [("r_m2", 1000, 2000, "rear")]


def test_tones_with_no_name_are_not_passed_over():
    dlc("m1.csv")
    table("m1_tones.csv", "onset,offset", [(2, 4)])
    draft = init(fps=2)
    assert not draft.ready and "m1_tones.csv" in draft.to_do[0]


def test_it_asks_which_track_is_which_subject():
    dlc("v.csv", ["individual1", "individual2"])
    boris("v_boris.csv", "v", subjects=["Ada", "Bo"])
    asks(init(), "Which of Ada, Bo is the tracker's individual1")


def test_it_asks_about_files_that_are_named_after_no_session():
    for mouse in ("m1", "m2"):
        dlc(f"{mouse}.csv")
    table("protocol.csv", "start,end,event", [(2, 4, "tone")])
    boris("other.csv", "m3")
    draft = init(fps=2)
    asks(draft, "Does protocol.csv go with m1, m2?")
    asks(draft, "To which sessions do these belong: other.csv?")
    confirm()
    run()
    assert [row[:3] for row in records("events")] == [("r_m1", 2000, 4000), ("r_m2", 2000, 4000)]


def test_it_asks_about_a_coded_video_of_another_length():
    dlc("m1.csv")
    boris("m1_boris.csv", "m1", seconds=20)
    asks(init(), "Was the same video tracked and coded in m1?")


def test_each_session_keeps_its_own_rate_and_start():
    for mouse, fps in (("m1", 2), ("m2", 2), ("m3", 4)):
        dlc(f"{mouse}_20240514_100000.csv", frames=10 * fps)
        boris(f"{mouse}.csv", f"{mouse}_20240514_100000", fps=fps)
    assert init().ready and column("fps") == ["", "", "4"]
    run()
    assert records("m3/visible")[0][:3] == ("d20240514", 36_000_000, 36_010_000)
    assert records("m3/behaviour")[0][:3] == ("d20240514", 36_001_000, 36_002_000)


def test_a_home_cages_dated_clips_stay_a_recording():
    for hour in ("09", "10", "11"):
        dlc(f"cage_20240514_{hour}0000.csv")
    table("coded/cage_20240514_090000.csv", "start,end,animal,behaviour", [(1, 2, "Ada", "rear")])
    assert init(fps=2, animals=["Ada"]).ready
    assert "sessions" not in settings() and not Path("sessions.csv").exists()


@pytest.mark.parametrize("name", ["sessions.csv", "lab/trials.csv"])
def test_a_table_that_is_there_is_used_and_not_changed(name):
    for video in ("a", "b", "c"):
        dlc(f"lab/{video}.csv")
    boris("lab/x.csv", "film")
    text = "mouse,tracker,behaviour,dose\nAda,lab/a.csv,lab/x.csv,0\nAda,lab/b.csv,,5\n"
    write(name, text)
    draft = init("lab")
    assert draft.ready and settings()["sessions"]["file"] == name and Path(name).read_text() == text
    assert f"Skipped lab/c.csv: it is in no row of {name}" in draft.found
    assert animals(run()) == ["Ada"]


def test_another_file_of_that_name_stays_and_an_unedited_draft_is_asked_about_again():
    write("sessions.csv", "my notes\n")
    for video in ("a", "b"):
        dlc(f"{video}.csv")
    for _ in range(2):
        asks(init(fps=2), "sessions_2.csv")
        Path("study.toml").unlink()
    assert Path("sessions.csv").read_text() == "my notes\n" and not Path("sessions_3.csv").exists()


def test_a_fault_in_the_users_table_is_named_by_its_row():
    dlc("a.csv")
    write("sessions.csv", "animal,tracker\nAda,a.csv\nBo,b.csv\n")
    draft = init(fps=2)
    assert not draft.ready and "row 3" in draft.to_do[0] and "b.csv" in draft.to_do[0]


def test_many_sessions_are_tried_on_a_sample(monkeypatch):
    monkeypatch.setattr("behavgenome.workflow.drafting.propose._WHOLE_BYTES", 0)
    monkeypatch.setattr("behavgenome.workflow.guesses._SAMPLE", 2)
    for number in range(4):
        dlc(f"lab/=m{number}, left.csv")
    draft = behavgenome.init("lab", "lab/study.toml", timezone="UTC", fps=2)
    assert draft.ready and "Tried the study on 2 of its 4 tracker files" in draft.found
    assert animals(behavgenome.tracks(draft, "out")) == ["m0", "m1", "m2", "m3"]


@pytest.mark.parametrize(
    ("name", "places"),
    [("Mouse_01_day1 boris", [0]), ("mouse12-day1", [2]), ("mouse1", [0, 1]), ("mouse2_day1", []), ("1", [])],
)
def test_a_name_fits_whatever_its_spelling_and_no_number_is_part_of_another(name, places):
    names = ["mouse1_day1", "mouse1_day2", "mouse12_day1"]
    sessions = pairing.Sessions([Path("poses", name) for name in names], names)
    assert sessions.match(Path("coded", name), [name]).places == places


@pytest.mark.slow
def test_real_rats_with_no_study_and_no_table(data):
    for folder in ("poses", "coded"):
        Path(folder).mkdir()
        for file in (data / "rats" / folder).glob("v0[12]*"):
            shutil.copyfile(file, Path(folder, file.name))
    assert len(init(fps=25).to_do) == 1
    theirs = data / "rats/sessions.csv"
    assert all(column(name) == column(name, theirs)[:2] for name in ("session", "tracker", "behaviour"))
    assert len(animals(run())) == 4


# Unnamed animals


def tracked(name, numbers, ghost=False):
    """Twenty seconds of two animals, which take the next two `numbers` at equal steps."""
    pairs = len(numbers) // 2
    rows = [
        (frame + 1, numbers[2 * (frame * pairs // 200) + side], 100 + frame, 100 + 300 * side, 20, 20, 0.9)
        for frame in range(200)
        for side in (0, 1)
    ]
    write(name, "".join(",".join(map(str, row)) + "\n" for row in rows + [(200, 99, 9, 9, 20, 20, 0.9)] * ghost))


@pytest.mark.parametrize(("stamp", "afresh"), [("cage_20240514_1{}0000", False), ("clip{}", True)])
def test_numbers_that_cannot_be_animals_leave_the_cage_as_the_subject(stamp, afresh):
    for clip in range(2):
        numbers = [2 * clip + 1, 2 * clip + 2] if afresh else range(1, 15)
        tracked(f"{stamp.format(clip)}.txt", numbers, ghost=not afresh)
    draft = init(fps=10)
    assert draft.ready and draft.to_do[0].startswith("Check unnamed = 2")
    assert "keep_unnamed" not in settings()["recordings"][0] and animals(run()) == ["cage_1"]


def test_sessions_of_unnamed_pairs():
    for pair in ("a", "b"):
        tracked(f"{pair}.txt", range(1, 15))
        table(f"{pair}_tones.csv", "start,end,event", [(2, 4, "tone")])
    assert init(fps=10).ready and settings()["sessions"]["tracker"]["unnamed"] == 2
    assert animals(run()) == ["a", "b"]


def test_the_commands_take_the_number_of_unnamed_animals():
    for hour in (0, 1):
        tracked(f"p/cage_20240514_1{hour}0000.txt", [1, 2])
    words = ["p", "--fps", "10", "--timezone", "UTC", "--unnamed", "3"]
    assert "Next:" in CliRunner().invoke(app, ["init", *words]).stdout and settings()["recordings"][0]["unnamed"] == 3
    assert CliRunner().invoke(app, ["convert", *words, "-o", "out"]).exit_code == 0
    assert total("cage_1/visible") == 40_000


def test_scraps_of_real_tracks_are_no_third_fly(data):
    assert init(data / "sleap/flies_pair_standard.analysis.h5", fps=25).ready
    assert settings()["recordings"][0]["unnamed"] == 2
