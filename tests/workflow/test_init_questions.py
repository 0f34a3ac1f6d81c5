"""What init and convert must not guess: who acted, on which clock, for how long anyone looked, and what is movement."""

import json
import re
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from typer.testing import CliRunner

import behavgenome
from behavgenome import InputError
from behavgenome.cli.main import app
from tests.helpers import HOUR, cbc, records, still, table, total, write

pytestmark = pytest.mark.usefixtures("here")


def init(paths=".", **settings):
    return behavgenome.init(paths, timezone="UTC", **settings)


def settings():
    return tomllib.loads(Path("study.toml").read_text())


def edit(pattern, replacement, file="study.toml"):
    text, count = re.subn(pattern, replacement, Path(file).read_text())
    assert count
    write(file, text)


def confirm():
    edit(r"(?ms)^questions = .*?^\]", "")


def run():
    return behavgenome.tracks("study.toml", "out")


def animals(account):
    return account.animals.animal.tolist()


def minutes_observed(account):
    return dict(zip(account.animals.animal, (account.animals.observed_h * 60).round(3), strict=True))


def asks(draft, words):
    """The draft is not ready, and neither does it run."""
    assert not draft.ready and words in "\n".join(draft.to_do)
    with pytest.raises(InputError, match=re.escape(words)):
        run()


def dlc(name, individuals=(None,), x=100, frames=20):
    columns = [(who, axis) for who in individuals for axis in ("x", "y", "likelihood")]
    levels = {"scorer": ["DLC"] * len(columns), "individuals": [who for who, _ in columns]}
    levels |= {"bodyparts": ["nose"] * len(columns), "coords": [axis for _, axis in columns]}
    header = "\n".join(",".join([level, *cells]) for level, cells in levels.items() if all(cells))
    rows = [(f, *(v for n in range(len(individuals)) for v in (x + f, 100 + 200 * n, 1))) for f in range(frames)]
    return table(name, header, rows)


# Who acted


@pytest.mark.parametrize("title", ["ID1", "Cow Number", "Individual 1", "Ear tag"])
def test_the_animals_column_is_known_by_many_headings(title):
    rows = [("2024-05-02", f"10:0{n}:00", who, "pluck") for n, who in enumerate(["Ada", "Bo", "Ada"])]
    assert init(table("scans.csv", f"date,time,{title},behavior", rows)).ready
    run()
    assert [len(records(f"{who}/behaviour")) for who in ("Ada", "Bo")] == [2, 1]


@pytest.mark.parametrize("who", [("Ada", "Bo"), (11, 12)])
def test_a_column_that_could_name_the_animals_is_asked_about(who):
    rows = [("2024-05-02", f"10:0{n}:00", name, "KB", "pluck") for n in range(3) for name in who]
    asks(init(table("scans.csv", "date,time,Tier,observer_id,behavior", rows)), "If 'Tier' names it")
    edit(r"Tier > pergola:\w+", "Tier > pergola:track", "scans.mapping.txt")
    Path("study.toml").unlink()
    assert init("scans.csv").ready
    assert animals(run()) == list(map(str, who))


def test_two_columns_that_could_be_the_actor():
    rows = [
        ("14/05/2024", "Ada", "Bo", "10:00:10", "10:00:40", a, "groom", b) for a, b in (["Ada", "Bo"], ["Bo", "Ada"])
    ]
    draft = init(table("bouts.csv", "Date,Initiator,Partner,StartTime,EndTime,ID1,Behavior,ID2", rows))
    asks(draft, "Which column says who acted?")
    confirm()
    run()
    assert [total(f"{who}/behaviour") for who in ("Ada", "Bo")] == [30_000, 30_000]


def test_a_number_for_each_row_is_no_animal():
    rows = [(n, "2024-05-02", f"10:{n:02}:00", "AB"[n % 2], "rest") for n in range(12)]
    assert animals(behavgenome.tracks(init(table("t.csv", "ID,date,time,Name,behavior", rows)), "out")) == ["A", "B"]


@pytest.mark.parametrize("individual", [None, "individual1"])
def test_one_mouse_a_file_is_not_one_mouse(individual):
    mice = [f"EPM_{n}" for n in range(1, 9)]
    for mouse in mice:
        dlc(f"maze/{mouse}DLC_resnet50_epmshuffle1_1000.csv", [individual])
    asks(init(fps=2), "Is each of EPM_1, EPM_2, EPM_3 and 5 more another animal?")
    confirm()
    assert animals(run()) == animals(behavgenome.convert("maze", "out", fps=2)) == mice


def test_the_other_answer_is_one_animal():
    for trial in ("a", "b"):
        dlc(f"maze/{trial}.csv")
    init(fps=2)
    confirm()
    edit(r"(?m)^(\w),\w,", r"\1,animal,", "sessions.csv")
    assert animals(run()) == ["animal"]
    assert animals(behavgenome.convert("maze", "out", fps=2, animals=["Ada"])) == ["Ada"]


def test_convert_names_animals_after_folders_and_asks_about_dated_files():
    assert animals(behavgenome.convert([dlc("m1/t.csv"), dlc("m2/t.csv")], "out", fps=2)) == ["m1", "m2"]
    days = [dlc("m1_20220512_090000.csv"), dlc("m1_20220513_090000.csv")]
    assert animals(behavgenome.convert(days, "out", fps=2)) == ["animal"]
    days.append(dlc("m2_20220513_100000.csv"))
    with pytest.raises(InputError, match="one animal or several"):
        behavgenome.convert(days, "out", fps=2)
    assert animals(behavgenome.convert(days, "out", fps=2, name_pattern="{animal}_%Y%m%d_%H%M%S")) == ["m1", "m2"]


def test_tables_that_name_no_animal_are_not_one_animals():
    for rat in ("r1", "r2"):
        table(f"coded/{rat}.csv", "start,end,behaviour", [(0.5, 10, "rear"), (10, 20.5, "walk")])
    asks(init(), "Whose behaviour is in coded/r1.csv, coded/r2.csv?")
    confirm()
    assert [path.name for path in Path().glob("*.mapping.txt")] == ["r1.mapping.txt"]
    assert animals(run()) == animals(behavgenome.convert("coded", "out", mapping="r1.mapping.txt")) == ["r1", "r2"]


def test_unlike_tables_of_one_name_each_get_their_mapping():
    table("a/t.csv", "start,animal,behaviour", [(0.5, "Ada", "rear")])
    table("b/t.csv", "onset,mouse,action", [(0.5, "Bo", "rear")])
    assert animals(behavgenome.tracks(init(), "out")) == ["Ada", "Bo"]


# Track numbers


def pairs():
    return [dlc(f"p/cage_2022051{day}_090000.csv", ["individual1", "individual2"]) for day in (2, 3)]


def test_numbers_are_animals_only_once_the_user_says_so():
    pairs()
    draft = init(fps=2)
    assert not draft.ready and "mean the same animals in every clip" in draft.to_do[0]
    assert settings()["recordings"][0]["unnamed"] == 2 and animals(run()) == ["cage_1"]
    edit("# (stable_ids|animals)", r"\1")
    edit("unnamed = 2.*", "")
    assert animals(run()) == ["individual1", "individual2"]


def test_the_command_says_next_only_of_a_draft_that_is_ready():
    pairs()
    words = "init", "p", "--fps", "2", "--timezone", "UTC", "--animals", "individual1=BM,individual2=BC"
    printed = CliRunner().invoke(app, words).stdout
    assert "not ready" in printed and "stable_ids = true" in printed and "Next:" not in printed
    edit("# stable_ids", "stable_ids")
    assert animals(run()) == ["BC", "BM"]
    assert "Next: behavgenome run" in CliRunner().invoke(app, [*words, "--stable-ids", "-o", "b.toml"]).stdout


# Which of a video's files


@pytest.mark.parametrize("endings", [("_el", "_el_filtered"), ("_bx_filtered", "_filtered"), ("_sk",), ("_ctd",)])
def test_deeplabcuts_tracked_file_wins(endings):
    stem = "v/vDLC_Resnet50_xMay1shuffle1_snapshot_200"
    for ending in ("", *endings):
        dlc(f"{stem}{ending}.csv", frames=20 if ending == endings[0] else 10)
    dlc("v/CollectedData_KB.csv")
    write("v/v.mp4", "a video")
    assert init(fps=2).ready and settings()["recordings"][0]["files"] == [f"{stem}{endings[0]}.csv"]
    account = behavgenome.convert("v", "out", fps=2)
    assert (account.clips, account.rows_used) == (1, 20)


def test_a_videos_coded_behaviour_is_no_twin_of_its_poses():
    dlc("v1DLC_Resnet50_xMay1shuffle1_200.csv")
    table("v1.csv", "start (s),animal,behaviour", [(0.5, "Ada", "rear")])
    assert init(fps=2, animals=["Ada"]).ready
    assert Path("sessions.csv").read_text().splitlines()[1] == "v1,Ada,v1DLC_Resnet50_xMay1shuffle1_200.csv,v1.csv"


@pytest.mark.parametrize("videos", [("a_20220512_090000", "a_20220513_090000"), ("first", "second")])
def test_an_idtracker_session_is_one_clip(videos):
    for video in videos:
        folder = Path(f"lab/session_{video}/trajectories")
        table(folder / "trajectories_csv/id_probabilities.csv", "time,id_probabilities1", [(0, 0.9), (0.5, 0.9)])
        table(folder / "trajectories_csv/trajectories.csv", "time,x1,y1,x2,y2", [(0, 1, 1, 9, 9), (0.5, 1, 1, 9, 9)])
        with h5py.File(folder / "trajectories.h5", "w") as file:
            file["trajectories"], file.attrs["frames_per_second"] = np.arange(1.0, 81).reshape(20, 2, 2), 2
    draft = init()
    assert ("in every clip" if "2022" in videos[0] else "in more than one session") in draft.to_do[0]
    assert len(settings().get("recordings", [])) + ("sessions" in settings()) == 1 and "behaviours" not in settings()
    for account in (run(), behavgenome.convert("lab", "out")):
        assert (account.clips, account.rows_used, account.days) == (2, 80, 2 if "2022" in videos[0] else 0)
    assert behavgenome.convert(f"lab/session_{videos[0]}", "one").rows_used == 40


# The frame rate


def test_cbc_files_run_at_the_rate_that_their_frames_show():
    for start in ("090000", "091000"):
        cbc(still(range(1500)), f"20220512_{start}")
    assert init().ready and settings()["recordings"][0]["fps"] == 2.5
    for account in (run(), behavgenome.convert("p", "out")):
        assert account.animals.visible_share.tolist() == [1]


def test_one_clip_that_ends_early_does_not_show_its_rate():
    cbc(still(range(1500)))
    asks(init(), "Is fps = 2.5 right")
    with pytest.raises(InputError, match="--fps"):
        behavgenome.convert("p", "out")
    cbc(still(range(21_000, 21_800)), "20220512_091000")
    assert "show 36.5 a second" in str(behavgenome.convert("p", "out"))


# Movement


def wander(name, walking, noise=2, seed=0, fps=10, **extra):
    """Five minutes, of each of which the animal walks for the first `walking` seconds, at 40 px/s."""
    rng, time = np.random.default_rng(seed), np.arange(300 * fps) / fps
    angle = np.cumsum(time % 60 < walking) * 40 / fps / 200
    x, y = (500 + 200 * turn(angle) + rng.normal(0, noise, len(time)) for turn in (np.cos, np.sin))
    table(name, "time,animal,x,y", zip(time, [Path(name).stem] * len(time), x.round(2), y.round(2), strict=True))


def moving(animal):
    return (
        total(f"{animal}/moving") / total(f"{animal}/visible")
        if list(Path("out/tracks", animal).glob("moving.bed"))
        else 0
    )


@pytest.mark.parametrize(("seed", "fps"), [(0, 2), (2, 30)])
def test_like_cameras_share_a_threshold_above_their_jitter(seed, fps):
    wander("a/control.csv", 18, seed=seed, fps=fps)
    wander("b/sedated.csv", 0, seed=seed + 10, fps=fps)
    init()
    control, sedated = (recording["moving_speed"] for recording in settings()["recordings"])
    run()
    assert control == sedated
    assert (moving("control"), moving("sedated")) == (pytest.approx(0.3, abs=0.02), pytest.approx(0, abs=0.005))


@pytest.mark.parametrize(("walking", "noise", "share"), [(0, 0.1, 0), (0, 2, 0), (0, 15, 0), (60, 2, 1)])
def test_neither_jitter_nor_walking_is_split_in_two(walking, noise, share):
    wander("m.csv", walking, noise)
    behavgenome.tracks(init(), "out")
    assert moving("m") == pytest.approx(share, abs=0.005)


# The clock


def bouts(header="Date,Subject,StartTime,EndTime,Behavior", videos=("14/05/2024", "15/05/2024")):
    rows = [(video, "Ada", f"00:0{m}:12", f"00:0{m}:40", "groom") for video in videos for m in range(3)]
    return table("bouts.csv", header, rows)


@pytest.mark.parametrize(("times", "chroms"), [("video", "r_bouts_2024"), ("clock", "d202405")])
def test_times_near_zero_beside_a_date_are_asked_about(times, chroms):
    asks(init(bouts()), "could be a position in a video")
    with pytest.raises(InputError, match="--times"):
        behavgenome.convert("bouts.csv", "out", mapping="bouts.mapping.txt")
    behavgenome.convert("bouts.csv", "out", mapping="bouts.mapping.txt", times=times)
    found = records("Ada/behaviour")
    assert [start for _, start, *_ in found] == [12_000, 72_000, 132_000] * 2
    assert len({chrom for chrom, *_ in found if chrom.startswith(chroms)}) == 2


def test_each_named_video_has_its_own_time():
    assert init(bouts("Video,Subject,StartTime,EndTime,Behavior", ["a", "b"])).ready
    assert minutes_observed(run()) == {"Ada": round(2 * 148 / 60, 3)}
    assert [chrom for chrom, *_ in records("Ada/behaviour")] == ["r_bouts_a"] * 3 + ["r_bouts_b"] * 3


def test_seconds_into_a_video_beside_its_date():
    rows = [("2024-05-14", "a.mp4", "Ada", "12.30", "14.45", "groom")]
    behavgenome.tracks(init(table("t.csv", "Date,Video,Subject,Start (s),End (s),Behavior", rows)), "out")
    assert records("Ada/behaviour")[0][1:3] == (12_300, 14_450)


def test_clock_times_beside_a_videos_name_and_a_log_at_night_stay_on_the_clock():
    rows = [("2024-05-14", "a", "Ada", f"10:0{m}:00", "yawn") for m in (0, 5)]
    table("t.csv", "Date,Video,Subject,Time,Behavior", rows)
    write("log.csv", "date,time,event\n2024-05-14,00:05,check\n2024-05-14,02:05,check\n")
    assert init().ready and run().events == 2
    assert records("Ada/behaviour")[0][:2] == ("d20240514", 10 * HOUR)


def test_an_end_is_never_dropped_in_silence():
    assert init(bouts("VIDEO,SUBJECT,STARTTIME,ENDTIME,BEHAVIOR", ["a"])).ready
    run()
    assert total("Ada/behaviour") == 3 * 28_000
    Path("study.toml").unlink()
    Path("bouts.mapping.txt").unlink()
    asks(init(bouts("Video,Subject,Start,Bis,Behavior", ["a"])), "Does 'Bis' say when each row ends?")


def test_a_reaction_time_is_no_start():
    asks(init(table("t.csv", "mouse,reaction_time,action", [("A", 0.5, "lick")])), "Does 'reaction_time' say when")
    rows = [("2024-05-14 10:00", "A", 0.5, "lick")]
    draft = behavgenome.init(table("u.csv", "Zeit,mouse,reaction_time,action", rows), "u.toml", timezone="UTC")
    assert behavgenome.tracks(draft, "out").days == 1


# For how long anyone looked


def focals(title, minutes):
    """Four animals are watched in turn, for ten minutes each."""
    rows = [("2024-05-02", f"10:{turn}{m}:00", who, "scratch") for turn, who in enumerate("ABCD") for m in minutes]
    return table("focals.csv", f"date,time,{title},behavior", rows)


@pytest.mark.parametrize("title", ["focalID", "animal"])
def test_each_animal_is_observed_in_its_own_focal(title):
    assert init(focals(title, range(10))).ready
    expected = dict.fromkeys("ABCD", 10)
    assert minutes_observed(run()) == expected
    assert minutes_observed(behavgenome.convert("focals.csv", "out", mapping="focals.mapping.txt")) == expected


def test_two_observers_at_once_and_a_second_focal():
    watched = {"A": [*range(10), *range(30, 40)], "B": range(5, 15)}
    rows = [(f"2024-05-02 10:{m:02}:{30 * (who == 'B'):02}", who, "rest") for who in watched for m in watched[who]]
    assert minutes_observed(behavgenome.tracks(init(table("t.csv", "time,focal,behavior", rows)), "out")) == {
        "A": 20,
        "B": 10,
    }


def test_rows_at_a_fixed_step_are_scans():
    rows = [(f"2024-05-02 10:{m:02}", who, "rest" if m % 4 else "climb") for who in "AB" for m in range(12)]
    assert init(table("t.csv", "time,animal,behavior", rows)).ready
    assert settings()["behaviours"][0]["kind"] == "scan"


@pytest.mark.parametrize("title", ["focalID", "animal"])
def test_scattered_events_do_not_show_how_long_a_focal_was(title):
    draft = init(focals(title, [0, 1, 3, 6, 8, 9]))
    assert not draft.ready and "for how long each animal was observed" in draft.to_do[0]
    with pytest.raises(InputError, match="observed"):
        run()


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([(f"2024-05-0{d} 10:{m:02}", f"{d}{m % 2}") for d in (1, 2) for m in range(40)], "cover under half"),
        ([(f"2024-05-{d:02} 10:00", "A") for d in range(1, 10)], "no row for over 12 hours"),
    ],
)
def test_cohorts_and_daily_looks_are_no_continuous_watch(rows, reason):
    path = table("t.csv", "time,animal,behavior", [(*row, "rest") for row in rows])
    assert reason in init(path).to_do[0]
    with pytest.raises(InputError, match=reason):
        behavgenome.convert(path, "out", mapping="t.mapping.txt")


# The whole draft


def test_a_draft_whose_parts_do_not_fit_together_is_not_ready():
    dlc("v.csv")
    shape = {"type": "Polygon", "coordinates": [[[0, 0], [9, 0], [9, 9], [0, 0]]]}
    for name in ("one.geojson", "two.geojson"):  # each is sound, and both draw the same zone
        write(name, json.dumps({"type": "Feature", "properties": {"name": "a"}, "geometry": shape}))
    draft = init(fps=2)
    with pytest.raises(InputError) as stop:
        run()
    assert not draft.ready and stop.value.problem in draft.to_do[0]


def test_real_collars_of_cows(data):
    draft = init(data / "welfare/cows_activity.csv.gz")
    assert draft.ready  # which is to say that it has run
    assert "Cow Number > pergola:track" in Path("cows_activity.mapping.txt").read_text()


def test_real_ratings_are_no_behaviour(data):
    dlc("v.csv")
    assert init([".", data / "hpq"], fps=2).ready
    assert len(settings()["ratings"]) == 1 and "behaviours" not in settings()
