"""Studies of sessions, from their table to the stored tables and tracks. Every value is worked out by hand."""

import json
from pathlib import Path

import polars as pl
import pytest

import behavgenome
from behavgenome import InputError
from behavgenome.store.output import Output
from tests.helpers import CBC, NINE, cbc, contents, records, still, table, total, write
from tests.nextflow import listed, planned, task

pytestmark = pytest.mark.usefixtures("here")
BORIS = "Observation id,Observation date,Media file,Total length,FPS,Subject,Behavior,Behavior type,Start (s),Stop (s)"


def poses(name, individuals=("mouse",), seconds=10, fixed=None):
    """A DeepLabCut file at 10 frames a second. The nth individual walks along y = 100 n, at 10 n px/s."""
    parts = [(who, part) for who in individuals for part in ("nose", "tailbase")]
    parts += [("single", part) for part in fixed or {}]
    header = [
        ["scorer", *["DLC"] * 3 * len(parts)],
        ["individuals", *(who for who, _ in parts for _ in range(3))],
        ["bodyparts", *(part for _, part in parts for _ in range(3))],
        ["coords", *["x", "y", "likelihood"] * len(parts)],
    ]

    def place(who, part, frame):
        if who == "single":
            return fixed[part]
        n = individuals.index(who) + 1
        return 100 + n * frame + (5 if part == "nose" else -5), 100 * n

    rows = [[f, *(v for both in parts for v in (*place(*both, f), 0.99))] for f in range(10 * seconds)]
    return table(name, ",".join(header[0]), [*header[1:], *rows])


def boris(name, *bouts, length=10):
    """From (observation, video, subject, behaviour, start, stop)."""
    rows = [
        (o, "2024-05-20 15:00:00", video, length, 10, who, what, "STATE", a, b) for o, video, who, what, a, b in bouts
    ]
    return table(name, BORIS, rows)


def study(rows, settings="", rest=""):
    write("sessions.csv", rows)
    tracker = "" if "tracker =" in settings else "tracker = { fps = 10 }"
    return write("study.toml", f'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\n{tracker}\n{settings}\n{rest}')


def run(*arguments, **options):
    return behavgenome.tracks(study(*arguments, **options), "out")


def stored(name):
    return pl.read_parquet(f"out/tables/{name}.parquet")


def spans(name):
    return [record[:3] for record in records(name)]


def test_every_kind_of_file_shares_one_clock_whatever_the_names_say():
    poses("cam_20240514_093000.csv")
    boris("coded.csv", ("obs 20240520_150000", "a.avi", "mouse", "rear", 2, 3.5))
    write("tones.csv", "start,end,event\n4,6,tone\n")
    write("dff.csv", "time,dff\n0,1.5\n1,2.5\n2,0.5\n")
    account = run(
        "session,animal,tracker,behaviour,events,signal\ns1,m1,cam_20240514_093000.csv,coded.csv,tones.csv,dff.csv"
    )
    assert stored("genome").rows() == [("r_s1", 10_000)]
    assert spans("m1/recorded") == [("r_s1", 0, 10_000)]
    assert records("m1/behaviour") == [("r_s1", 2000, 3500, "rear")]
    assert records("m1/events") == [("r_s1", 4000, 6000, "tone")]
    assert records("m1/dff") == [("r_s1", 0, 1000, 1.5), ("r_s1", 1000, 2000, 2.5), ("r_s1", 2000, 3000, 0.5)]
    assert not any("date" in note or "start" in note for note in account.notes)


def test_a_start_puts_the_files_on_the_calendar_and_midnight_parts_the_stored_row():
    poses("a.csv")
    write("b.csv", "start,end,behaviour\n1,7,rear\n")
    write("tones.csv", "start,event\n8,tone\n")
    run("animal,tracker,behaviour,events,start\nm1,a.csv,b.csv,tones.csv,2024-05-14 23:59:55\n")
    assert spans("m1/behaviour") == [("d20240514", 86_396_000, 86_400_000), ("d20240515", 0, 2000)]
    assert spans("m1/events") == [("d20240515", 3000, 3001)]
    assert stored("sessions").rows() == [
        ("a", "d20240514", 86_395_000, 86_400_000, "m1", "m1"),
        ("a", "d20240515", 0, 5000, "m1", "m1"),
    ]


def test_partners_come_in_the_trackers_order_and_meet_only_in_their_own_sessions():
    for name in "abc":
        poses(f"{name}.csv", ("mouse1", "mouse2"))
    write("tones.csv", "start,event\n1,tone\n")
    write("b2.csv", "start,end,behaviour\n1,2,sniff\n")
    run(
        "animal,tracker,events,behaviour,Strain,Drug,Notes\n"
        '"mouse2, mouse3",a.csv,tones.csv,,B6,saline,secret\n"mouse4, mouse2",b.csv,,b2.csv,b6,ketamine,\n'
        '"mouse5, mouse6",c.csv,,,CD1,saline,\n'
    )
    heights = pl.read_parquet("out/samples/*.parquet").group_by("chrom", "animal").agg(pl.col("y").mean())
    assert sorted(heights.rows())[:4] == [
        ("r_a", "mouse2", 100),
        ("r_a", "mouse3", 200),
        ("r_b", "mouse2", 200),
        ("r_b", "mouse4", 100),
    ]
    pairs = {track.animals for track in Output.open("out").tracks if len(track.animals) == 2}
    assert pairs == {("mouse2", "mouse3"), ("mouse2", "mouse4"), ("mouse5", "mouse6")}
    assert stored("intervals")["chrom", "animal", "cage", "label"].rows() == [
        ("r_a", "mouse2", "mouse2+mouse3", "tone"),
        ("r_a", "mouse3", "mouse2+mouse3", "tone"),
        ("r_b", "mouse2", "mouse2+mouse4", "sniff"),
        ("r_b", "mouse4", "mouse2+mouse4", "sniff"),
    ]
    assert stored("sessions").filter(animal="mouse2")["session", "drug"].rows() == [("a", "saline"), ("b", "ketamine")]
    assert stored("animals")["strain"].to_list() == ["B6"] * 3 + ["CD1"] * 2 and "drug" not in stored("animals")
    assert spans("mouse2/observed") == [("r_b", 0, 10_000)]  # nobody scored the other session
    assert not any(b"secret" in content for content in contents("out").values())


def test_subjects_follow_the_trackers_labels_and_one_project_serves_several_rows():
    for name in "ab":
        poses(f"{name}.csv", ("resident", "intruder"))
    boris("all.csv", ("first", "C:/v/a.avi", "intruder", "rear", 1, 2), ("b", "x.avi", "resident", "rear", 3, 5))
    account = run('animal,tracker,behaviour\n"A, B",a.csv,all.csv\n"C, D",b.csv,all.csv\n')
    assert stored("intervals")["chrom", "start", "animal"].rows() == [("r_a", 1000, "B"), ("r_b", 3000, "C")]
    assert any("not observed: A in a, D in b" in note for note in account.notes)


def test_one_table_with_a_column_of_sessions_serves_several_rows():
    write("all.csv", "Video,Event,Start_time,End Time\na.mp4,walk,0,5\nb.mp4,walk,1.5,6.5\n")
    write("tones.csv", "session,start,event\na,1,tone\n,2,tone\nb,3,tone\n")
    rows = "session,animal,behaviour,events\na,m1,all.csv,tones.csv\nb,m2,all.csv,tones.csv\n"
    assert not any("not read" in note for note in run(rows).notes)
    assert spans("m1/behaviour") + spans("m2/behaviour") == [("r_a", 0, 5000), ("r_b", 1500, 6500)]
    assert [record[:2] for record in records("events")] == [("r_a", 1000), ("r_a", 2000), ("r_b", 3000)]
    with pytest.raises(InputError, match="none of the session 'c'"):
        run(rows.replace("b,m2", "c,m2"))


def test_roles_have_places_in_the_row():
    write("a.csv", "start,end,animal,behaviour,recipient\n1,2,resident,bite,intruder\n")
    rows = 'animal,behaviour\n"A, B",a.csv\n'
    with pytest.raises(InputError, match="'resident' is not an animal of the session 'a'"):
        run(rows)
    run(rows, "behaviour = { animals = { resident = 2, intruder = 1 } }")
    assert stored("intervals")["animal", "recipient"].rows() == [("B", "A")]


@pytest.mark.parametrize(
    ("text", "settings", "observed"),
    [
        ("start,end,behaviour\n2,3,rear\n", "", (0, 10_000)),
        ("start,end,behaviour\n2,3,rear\n", 'length = "5s"', (0, 5000)),
        ("start,end,behaviour\n2,3,rear\n3,4,walk\n4,6,sit\n", "", (2000, 6000)),
        ("start (frames),end (frames),behaviour\n20,30,rear\n", 'behaviour = { observed = "rows" }', (2000, 3000)),
        ("start,end,behaviour\n0:00:02,0:00:03,rear\n", "", (0, 10_000)),
        (
            "On,Off,What\n2,3,rear\n",
            'behaviour.columns = { start = "On", end = "Off", behaviour = "What" }',
            (0, 10_000),
        ),
    ],
)
def test_observed_time(text, settings, observed):
    poses("a.csv")
    write("b.csv", text)
    run("animal,tracker,behaviour\nm1,a.csv,b.csv\n", settings)
    assert spans("m1/observed") == [("r_a", *observed)] and records("m1/behaviour")[0] == ("r_a", 2000, 3000, "rear")


def test_a_file_with_no_rows_is_a_session_in_which_nothing_happened():
    write("a.csv", "start,end,behaviour\n2,3,rear\n")
    write("b.csv", "start,end,behaviour\n")
    run("animal,behaviour\nm1,a.csv\nm2,b.csv\n", "length = 60")
    assert spans("m2/observed") == [("r_b", 0, 60_000)] and total("m2/behaviour") == 0


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("animal,tracker\nm1,a.csv\nm2,gone.csv\n", "sessions.csv, row 3: the tracker file 'gone.csv' is missing"),
        ("session,animal,tracker\ns 1,m1,a.csv\nS_1,m2,b.csv\n", "row 3: the session 'S_1' is also in row 2"),
        ("session,animal,tracker\n1,m1,a.csv\n2,m2,a.csv\n", "row 3: the tracker file 'a.csv' is also in row 2"),
        ("animal,tracker\n,a.csv\n", "row 2: the session has no animal"),
        ("animal,tracker,behavoir\nm1,a.csv,ms.csv\n", "the column 'behavoir' names files"),
        ("animal,tracker,start\nm1,a.csv,09:30\n", "row 2: the start '09:30' has no date"),
        ("animal,tracker\nm1,b.csv\n", "the file has 2 individuals"),
        ('animal,tracker\n"Bo, Cy",b.csv\n', "the file has 2 individuals"),
        ("animal,tracker,behaviour\nm1,a.csv,ms.csv\n", "none is within the 10 s of the tracker file"),
        ("animal,tracker,behaviour\nm1,a.csv,frames.csv\n", "read as seconds, 'start' runs to 90 s"),
        ("animal,behaviour\nm1,dated.csv\n", "has no start to line them up with"),
    ],
)
def test_faults(rows, message):
    poses("a.csv")
    poses("b.csv", ("Ada", "Bo"))
    write("ms.csv", "start,end,behaviour\n2000,3000,rear\n")
    write("frames.csv", "start,end,behaviour\n0,20,rear\n70,90,rear\n")
    write("dated.csv", "start,behaviour\n2024-05-14 09:30:00,rear\n")
    with pytest.raises(InputError, match=message):
        run(rows)


def test_a_missing_rate_is_asked_for_where_sessions_take_it():
    poses("a.csv")
    with pytest.raises(InputError, match=r"under \[sessions\]: tracker = { fps = 30 }"):
        run("animal,tracker\nm1,a.csv\n", "tracker = {}")
    with pytest.raises(InputError, match=r"as in tracker = { fps = \.\.\. }"):
        run("animal,tracker\nm1,a.csv\n", "fps = 10")


def test_each_session_has_its_own_zone_map():
    for name, edge in (("a", 119.5), ("b", 159.5)):
        poses(f"{name}.csv")
        ring = [[0, 0], [edge, 0], [edge, 300], [0, 300], [0, 0]]
        shape = {
            "type": "Feature",
            "properties": {"name": "dark"},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        write(f"{name}.geojson", json.dumps(shape))
    run("animal,tracker,zones\nm1,a.csv,a.geojson\nm1,b.csv,b.geojson\n")
    assert [r for r in records("m1/location") if r[3] == "dark"] == [("r_a", 0, 2000, "dark"), ("r_b", 0, 6000, "dark")]


def test_zones_follow_tracked_corners():
    for name, edge in (("a", 119.5), ("b", 159.5)):
        poses(f"{name}.csv", fixed={"tl": (1, 1), "tr": (edge, 1), "bl": (1, 300), "br": (edge, 300)})
    rows, zones = "animal,tracker\nm1,a.csv\nm1,b.csv\n", '[[zones]]\ncorners = { dark = ["tl", "tr", "bl", "br"] }'
    run(rows, rest=zones)
    assert [r for r in records("m1/location") if r[3] == "dark"] == [("r_a", 0, 2000, "dark"), ("r_b", 0, 6000, "dark")]
    with pytest.raises(InputError, match="no keypoint 'top', which is a corner of the zone 'dark'"):
        run(rows, rest=zones.replace("tl", "top"))


def test_a_rerun_reads_only_the_new_session_and_no_folder_is_stored(here, monkeypatch):
    from behavgenome.pipeline import clip

    for name in "ab":
        poses(f"Dr Who/{name}.csv")
    run(f"animal,tracker\nm1,{here}/Dr Who/a.csv\n")
    read, original = [], clip.run
    monkeypatch.setattr(clip, "run", lambda job, *rest: read.append(job.name) or original(job, *rest))
    run(f"animal,tracker,px_per_cm\nm2,{here}/Dr Who/b.csv,2\nm1,{here}/Dr Who/a.csv,\n")
    assert read == ["b"] and {record[3] for record in records("m2/speed")} == {5}
    assert not any(b"Dr Who" in content for content in contents("out").values())


def test_a_folder_with_no_table_of_sessions_has_none():
    poses("a.csv")
    run("animal,tracker\nm1,a.csv\n")
    Path("out/tables/sessions.parquet").unlink()
    assert Output(Path("out")).sessions.is_empty()


def test_the_tasks_of_nextflow_take_the_sessions_together_and_give_the_same_bytes(here):
    for name in "abc":
        poses(f"{name}.csv")
    write("coded.csv", "start,end,behaviour\n1,2,rear\n")
    run(f"animal,tracker,behaviour,fps\nm1,a.csv,{here}/coded.csv,\nm1,b.csv,,20\nm2,c.csv,,\n")
    own = planned()
    (batch,) = own["clips"]
    read = task("clips", batch["job"], files=batch["files"]) / "out"
    settled = task("schedule", own["schedule"]["job"], clips=[read / "result.json"])
    (day,) = listed(settled)["days"]
    days = [task("day", day["job"], clips=[read]) / "out"]
    merged = task("merge", own["merge"]["job"], files=own["merge"]["files"], settled=settled / "out", days=days)
    assert contents("out").items() <= contents(merged / "out").items()


def test_sessions_beside_a_colony_and_its_log():
    cbc(still(range(10)))
    poses("a.csv")
    write("tones.csv", "start,event\n1,tone\n")
    write("log.csv", "start,event,animal\n2022-05-12 09:00,weighing,BM\n")
    write("broken.csv", "scorer,DLC\nbodyparts,nose\ncoords,x\n")
    rest = f'[[recordings]]\n{CBC}[[events]]\nfile = "log.csv"'
    path = study("animal,tracker,events\nbm,a.csv,tones.csv\nBC,broken.csv,\n", rest=rest)
    behavgenome.tracks(path, "out", keep_going=True)
    assert records("BM/events") == [("d20220512", NINE, NINE + 1, "weighing"), ("r_a", 1000, 1001, "tone")]
    assert (
        stored("sessions")["animal"].to_list() == ["BM", "BC"] and total("BC/recorded") == total("BM/recorded") - 10_000
    )


@pytest.mark.slow
def test_the_real_rats(data):
    behavgenome.tracks(data / "rats", "out")
    seconds = stored("intervals").group_by("label").agg((pl.col("end") - pl.col("start")).sum() / 2000)  # two rats each
    assert dict(seconds.rows()) == pytest.approx(
        {"aggression": 1860.36, "base": 4145.92, "nonsocial": 9254.32, "social": 10045.44}
    )
    assert stored("sessions")["session"].n_unique() == 44
