"""BORIS observations on every clock, with recipients and second coders."""

import json

import pytest
from typer.testing import CliRunner

import behavgenome
from behavgenome import InputError
from behavgenome.cli.main import app
from tests.helpers import HOUR, TESTS, records, table, total, write

pytestmark = pytest.mark.usefixtures("here")
WRITTEN = TESTS / "cases/boris"
TEN = 1714644000  # 2024-05-02 10:00 UTC
HEADER = "Observation id,Observation date,Observation type,Source,Media duration (s),Subject,Behavior,Modifier #1,"
HEADER += "Behavior type,Start (s),Stop (s)"


def export(*rows, name="e.csv", media="a.mp4", date="2024-06-01 15:00:00"):
    """From rows of (id, subject, behaviour, modifier, start, stop)."""
    about = ("Media file", f"player #1:{media}", 600) if media else ("Live observation", "NA", "NA")
    full = [(id, date, *about, *what, "STATE" if b > a else "POINT", a, b) for id, *what, a, b in rows]
    return table(name, HEADER, full)


def project(events, subjects=("Ada", "Bo", "Cy"), **observation):
    """From events of (time, subject, modifier), which start or stop grooming."""
    coded = [[time, subject, "groom", modifier, ""] for time, subject, modifier in events]
    content = {
        "time_format": "s",
        "subjects_conf": {str(n): {"name": name} for n, name in enumerate(subjects)},
        "behaviors_conf": {"0": {"type": "State event", "code": "groom"}},
        "observations": {"obs": {"type": "LIVE", "date": "2024-05-02T14:29:50", "events": coded, **observation}},
    }
    return write("p.boris", json.dumps(content))


def seconds(name):
    return [(chrom, start / 1000, end / 1000) for chrom, start, end, _ in records(name)]


DAY, NEXT = "d20240502", "d20240503"
# Ada grooms from 10 to 70 s and from 100 to 130 s, and the last event, 1 ms long, is at 200 s.
CLOCKS = {
    "video": ([("r_video", 0, 600)], ("r_video", 10)),
    "stopwatch": ([("r_stopwatch", 0, 200)], ("r_stopwatch", 10)),
    "date_offset": ([(DAY, 36_000, 36_600)], (DAY, 36_010)),
    "creation_date": ([(DAY, 36_000, 36_600), (DAY, 39_600, 39_900)], (DAY, 36_010)),
    "epoch": ([(DAY, 36_010, 36_200)], (DAY, 36_010)),
    "time_of_day": ([(DAY, 52_210, 52_400)], (DAY, 52_210)),
    "midnight": ([(DAY, 86_380, 86_400), (NEXT, 0, 170)], (DAY, 86_380)),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_every_clock_in_the_project_and_in_the_exports_that_boris_wrote(name):
    observed, first = CLOCKS[name]
    videos = 2 if name == "creation_date" else 1
    behavgenome.convert(WRITTEN / "project.boris", "out", timezone="UTC", observations=name)
    assert (seconds("Ada/observed"), seconds("Ada/behaviour")[0][:2]) == (observed, first)
    assert (total("Ada/behaviour"), total("Ada--Bo/behaviour")) == (videos * 90_000, videos * 60_000)
    expected = behavgenome.read(WRITTEN / "project.boris", timezone="UTC", observations=name)
    assert expected.query("animal == 'Ada'")[["recipient", "note"]].fillna("").values.tolist()[:2] == [
        ["Bo,Cy", "gentle"],
        ["", ""],
    ]
    for file in sorted(WRITTEN.glob(f"*[dr]_{name}.*")):
        behavgenome.convert(file, "out", timezone="UTC")
        assert seconds("Ada/observed") == observed
        assert behavgenome.read(file, timezone="UTC").equals(expected)


def test_a_time_of_day_is_local_and_an_epoch_time_is_not():
    for name, hour in (("time_of_day", "14:30:10"), ("epoch", "12:00:10")):
        rows = behavgenome.read(WRITTEN / "project.boris", timezone="Europe/Paris", observations=name)
        assert rows.time[0] == f"2024-05-02 {hour}"


@pytest.mark.parametrize(
    ("date", "times", "first", "length"),
    [
        ("2024-05-02T23:59:00", (20, 86_380), "2024-05-02 23:59:40", 40),
        ("2024-05-02T23:59:00", (20, 80), "2024-05-03 00:00:20", 60),
        ("2024-05-02T05:59:00", (21_600, 72_000), "2024-05-02 06:00:00", 50_400),
        ("2024-05-02T14:32:00", (52_200, 52_500), "2024-05-02 14:30:00", 300),  # the date was set afterwards
        ("2024-05-02T18:00:00", (52_200, 52_500), "2024-05-02 14:30:00", 300),
    ],
)
def test_which_day_a_time_of_day_is_on(date, times, first, length):
    file = project([(time, "Ada", "") for time in times], date=date, start_from_current_time=True)
    assert behavgenome.read(file, timezone="UTC")[["time", "seconds"]].values.tolist() == [[first, length]]


@pytest.mark.parametrize("date", ["2024-05-02 14:29:50", "02/05/2024 09:00", "2024-05-02 00:00:00", "2024-05-02"])
def test_a_long_live_export_on_a_stopwatch_stays_one(date):
    behavgenome.convert(export(("obs", "Ada", "rest", "", 30, 7200), media=None, date=date), "out")
    assert seconds("Ada/observed") == [("r_obs", 0, 7200)]


def test_a_date_among_the_seconds_of_a_video_is_refused():
    rows = [("obs", "Ada", "yawn", "", time, time) for time in (10, 20, TEN)]
    with pytest.raises(InputError, match=r"e.csv, row 4: the time .* far from the others"):
        behavgenome.convert(export(*rows), "out")


@pytest.mark.parametrize(
    ("modifier", "recipient", "note"),
    [
        ("Bo", "Bo", ""),
        ("bo (b)", "Bo", ""),
        ("Bo|None", "Bo", ""),
        ("None|None", "", ""),
        ("back,head (h)|Cy,Bo", "Cy,Bo", "back, head (h)"),
    ],
)
def test_modifiers_that_name_a_subject_who_is_never_focal(modifier, recipient, note):
    behavgenome.convert(project([(10, "Ada", modifier), (70, "Ada", modifier)]), "out")
    rows = behavgenome.load_intervals("out")[["start", "end", "recipient", "note"]]
    assert rows.astype(object).fillna("").values.tolist() == [[10_000, 70_000, recipient, note]]


def test_a_recipient_who_is_the_subject_of_another_export():
    export(("one", "Ada", "groom", "Bo", 10, 70), name="x/1.csv")
    export(("two", "Bo", "eat", "", 10, 20), name="x/2.csv", media="b.mp4")
    behavgenome.convert("x", "out")
    assert total("Ada--Bo/behaviour") == 60_000


def coded_by(name, late=0, animal="Ada"):
    return [(name, animal, "groom", "", 10 + late, 70 + late), (name, animal, "yawn", "", 90 + late, 90 + late)]


@pytest.mark.parametrize("stamp", ["20240502_100000_", ""])
def test_two_coders_of_one_video_count_once(stamp):
    file = export(*coded_by(f"{stamp}K"), *coded_by(f"{stamp}L", late=1))
    account = behavgenome.convert(file, "out", timezone="UTC")
    assert [(start % HOUR, label) for _, start, _, label in records("Ada/behaviour")] == [
        (10_000, "groom"),
        (90_000, "yawn"),
    ]
    assert (total("Ada/observed"), account.set_aside) == (600_000, {"coded twice": 2})
    assert f"'{stamp}L' repeats '{stamp}K'" in "".join(account.notes)


def test_convert_can_choose_the_coder():
    file = export(*coded_by("a_K"), *coded_by("a_L", late=1))
    assert CliRunner().invoke(app, ["convert", str(file), "--observations", "*_L", "-o", "out"]).exit_code == 0
    assert records("Ada/behaviour")[0][1] == 11_000


def test_two_coders_with_a_file_each():
    export(*coded_by("a"), name="x/K.csv"), export(*coded_by("a", late=1), name="x/L.csv", media="copy/a.mp4")
    assert behavgenome.convert("x", "out").set_aside == {"coded twice": 2}


@pytest.mark.parametrize(
    "second",
    [
        coded_by("b", animal="Bo"),
        coded_by("b", late=300),
        [("b", "Ada", "sit", "", 0, 50), ("b", "Ada", "lie", "", 50, 99)],
    ],
)
def test_a_second_pass_for_another_animal_time_or_behaviour_is_kept(second):
    account = behavgenome.convert(export(*coded_by("a"), *second), "out")
    assert (account.rows_used, account.set_aside, total("Ada/observed")) == (4, {}, 600_000)


def test_a_state_of_being_out_of_sight_is_not_observed():
    behavgenome.convert(export(("a", "Ada", "groom", "", 0, 100), ("a", "Ada", "Out of sight", "", 200, 600)), "out")
    found = behavgenome.stats.measures("out", figures=False).set_index("measure").value
    assert found.to_dict() == {"behaviour:groom": 0.5, "bouts:groom": 18}


def test_an_independent_variable_stands_in_for_a_missing_subject():
    file = project([(10, "", ""), (70, "", "")], independent_variables={"Animal ID": "M7", "Weather": "wet"})
    account = behavgenome.convert(file, "out")
    assert account.animals.animal.tolist() == ["M7"] and "not read: 'Weather' in p.boris" in "".join(account.notes)


def test_a_time_interval_is_the_observed_time():
    events = [(52_300, "Ada", ""), (52_360, "Ada", "")]
    for interval, observed in (([52_200, 52_800], (52_200, 52_800)), ([0, 52_800], (52_300, 52_800))):
        file = project(events, start_from_current_time=True, **{"observation time interval": interval})
        behavgenome.convert(file, "out", timezone="UTC")
        assert seconds("Ada/observed") == [(DAY, *observed)]


def test_events_on_both_sides_of_the_cut_between_two_videos_are_two():
    rows = [("20240502_100000", "Ada", "yawn", "", 599, 599), ("20240502_101000", "Ada", "yawn", "", 1, 1)]
    assert behavgenome.convert(export(*rows), "out", timezone="UTC").rows_used == 2


@pytest.mark.parametrize("date", ["45414.6040509259", "02.05.2024 14:29", "May 2 2024 2:29 PM"])
def test_a_live_export_whose_date_a_spreadsheet_rewrote(date):
    file = export(("obs", "Ada", "rest", "", 52_200, 52_260), media=None, date=date)
    assert behavgenome.read(file, timezone="UTC").time.tolist() == ["2024-05-02 14:30:00"]


@pytest.mark.parametrize(("coder", "late", "used"), [("K", 1, 3), ("K", 20, 6), ("L", 20, 3)])
def test_one_coders_second_pass_is_a_repeat_only_if_the_events_match(coder, late, used):
    passes = (("a", "K", 0), ("b", coder, late))
    rows = [
        (id, who, "a.mp4", "juvenile", "peck", "POINT", t + by, t + by) for id, who, by in passes for t in (10, 90, 200)
    ]
    file = table("e.csv", "Observation id,Coder ID,Source,Subject,Behavior,Behavior type,Start (s),Stop (s)", rows)
    assert behavgenome.convert(file, "out").rows_used == used
