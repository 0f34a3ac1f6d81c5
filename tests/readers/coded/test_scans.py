"""ZooMonitor's channels, scans in any table, and bouts with several recipients."""

from pathlib import Path

import pandas as pd
import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import records, table, total, write

pytestmark = pytest.mark.usefixtures("here")
FIXED = "SessionID,Session Start Time,Session End Time,Duration,DateTime,Focal Name"
ONE, TWO = "Interval Channel 1 Value", "Interval Channel 2 Value"


def at(minute, day=2):
    return minute if minute is None else f"2024-05-{day:02} 10:{minute:02}:00"


def export(columns, rows, name="r.csv", end=15, session=1):
    """From rows of (minute, animal, cells), all in one session of a quarter of an hour."""
    return table(name, f"{FIXED},{columns}", [(session, at(0), at(end), "15.00", at(m), *rest) for m, *rest in rows])


def budget(animal="Ada"):
    behavgenome.stats.measures("out", figures=False)
    found = pd.read_csv("out/stats/measures_budget.tsv", sep="\t").query("animal == @animal")
    return {name: value for name, value in zip(found.measure, found.value, strict=True) if "bout_" not in name}


def labels(name):
    return [label for *_, label in records(name)]


@pytest.mark.parametrize("mapping", [None, "zoomonitor"])
def test_any_set_of_interval_channels(mapping):
    rows = [(1, "Ada", "climb", None), (2, "Ada", None, "rest"), (3, "Ada", "eat", "rest"), (None, "Ada", None, None)]
    account = behavgenome.convert(export(f"{ONE},Interval Channel 12 Value", rows), "out", mapping=mapping)
    assert budget() == pytest.approx({"scans:climb": 1 / 3, "scans:eat": 1 / 3, "scans:rest": 2 / 3}, abs=1e-5)
    assert (total("Ada/observed"), account.set_aside) == (900_000, {"no label": 1})


def test_all_occurrences_are_a_rate_beside_the_scans_of_the_same_label():
    rows = [(1, "Ada", None, None, "rest"), (2, "Ada", None, None, "bite"), (2, "Bo", None, None, "rest")]
    rows += [(minute, "Ada", "bite", "Bo", None) for minute in (3, 4, 5)]
    behavgenome.convert(export(f"All Occurrence Value,All Occurrence Behavior Social Modifier,{ONE}", rows), "out")
    assert (budget(), budget("Bo")) == (
        {"scans:bite": 0.5, "scans:rest": 0.5, "bouts:bite": 12},
        {"scans:bite": 0, "scans:rest": 1, "bouts:bite": 0},
    )
    assert labels("Ada--Bo/behaviour") == ["bite"] * 3


def test_each_channel_has_its_own_recipients():
    rows = [(1, "Ada", "groom", "Bo", "rest"), (2, "Ada", "huddle", '"Bo,cy"', None)]
    rows += [(1, name, None, None, "rest") for name in ("Bo", "Cy")]
    behavgenome.convert(export(f"{ONE},Interval Channel 1 Social Modifier,{TWO}", rows), "out")
    assert (labels("Ada--Bo/behaviour"), labels("Ada--Cy/behaviour")) == (["groom", "huddle"], ["huddle"])
    assert labels("Ada/behaviour") == ["groom", "rest", "huddle"]


def test_scans_out_of_view_count_in_no_channel():
    rows = [(1, "Ada", "rest", "tree"), (2, "Ada", "Out of view", "den"), (3, "Ada", "Not Visible", None)]
    rows += [(4, "Ada", "rest", "den"), (1, "Bo", "Out of view", None)]
    behavgenome.convert(export(f"{ONE},{TWO}", rows), "out")
    assert budget() == {"scans:den": 0.5, "scans:rest": 1, "scans:tree": 0.5}
    assert pd.Series(budget("Bo")).isna().all()
    assert (set(labels("Ada/behaviour")), len(records("Ada/observed"))) == ({"rest", "tree", "den"}, 1)


@pytest.mark.parametrize(("stamps", "unit"), [((0, 5, 7), " (sec)"), ((5, 7, 15), " s")])
def test_a_continuous_channel_stamped_at_either_end(stamps, unit):
    rows = zip(stamps, ["Ada"] * 3, ["pace", "Out of sight", "rest"], [300, 120, 480], strict=True)
    behavgenome.convert(export(f"Continuous Channel 1 Value,Continuous Channel 1 Duration{unit}", rows), "out")
    assert [budget()[f"behaviour:{label}"] for label in ("pace", "rest")] == pytest.approx([5 / 13, 8 / 13], abs=1e-5)


def test_a_session_with_no_end_ran_its_duration_unless_it_has_too_few_scans():
    columns = f"Frame Number,{ONE}"
    behavgenome.convert(export(columns, [(5 * n, "Ada", n, "rest") for n in (1, 2)], end=None), "out")
    assert total("Ada/observed") == 900_000
    whole = "".join(f"2,{at(0, 3)},,15.00,{at(4 * n, 3)},Bo,{n},rest\n" for n in (1, 2, 3))
    behavgenome.convert(write("r.csv", Path("r.csv").read_text() + whole), "out")
    assert (total("Ada/observed"), total("Bo/observed")) == (600_001, 900_000)


def test_scans_stay_apart_when_a_spreadsheet_has_dropped_the_seconds():
    behavgenome.convert(export(f"Frame Number,{ONE}", [(1, "Ada", 1, "rest"), (1, "Ada", 2, "eat")]), "out")
    assert budget() == {"scans:eat": 0.5, "scans:rest": 0.5}


@pytest.mark.parametrize("second", [1, 2])
def test_a_session_in_two_exports_or_by_two_observers_counts_once(second):
    for name, session in (("x/a.csv", 1), ("x/b.csv", second)):
        export("All Occurrence Value", [(3, "Ada", "yawn"), (9, "Ada", "yawn")], name, session=session)
    assert behavgenome.convert("x", "out").set_aside == {"coded twice": 2} and budget() == {"bouts:yawn": 8}


def test_an_export_names_the_columns_that_are_not_read_and_the_cells_that_are_wrong():
    file = export(f"Observer,Question: Weather_32,{ONE}", [(1, "Ada", "Kim", "wet", "rest")])
    assert "not read: 'Question: Weather_32' in r.csv." in "".join(behavgenome.convert(file, "out").notes)
    with pytest.raises(InputError, match=r"r.csv, row 3: the row has no start"):
        behavgenome.convert(export(ONE, [(1, "Ada", "rest"), (None, "Ada", "rest")]), "out")


def test_the_report_of_a_mapped_table_of_scans_with_events():
    """Ada paces at 8 of 10 scans on the four days of cleaning, and at 2 of 10 on the twenty others."""
    rows = [
        (at(m, day), "Ada", "pace" if m < (2 if day % 6 else 8) else "rest") for day in range(3, 27) for m in range(10)
    ]
    table("s.csv", "time,who,what", rows), write("m.txt", "time start\nwho track\nwhat label\nset kind = scan")
    table("log.csv", "start,end,event", [(at(0, day), at(10, day), "cleaning") for day in (6, 12, 18, 24)])
    entries = '[[behaviours]]\nfile = "s.csv"\nmapping = "m.txt"\nobserved = "focal"\n[[events]]\nfile = "log.csv"'
    behavgenome.run(write("study.toml", f'timezone = "UTC"\n{entries}'), "out")
    found = pd.read_csv("out/stats/overlap.tsv", sep="\t").query("measure == 'scans:pace' and window == 'during'")
    assert found.query("animal == 'Ada'")[["unit", "observed", "expected"]].values.tolist() == [["share", 0.8, 0.2]]
    report = Path("out/report.html").read_text()
    assert "rest (70% of the visible scans)" in report and "per hour" not in report
    assert "Visible scans, by behaviour" in Path("out/figures/measures_budget.svg").read_text()


def mapped(header, rows, terms, **settings):
    return behavgenome.convert(table("t.csv", header, rows), "out", mapping=write("m.txt", terms), **settings)


@pytest.mark.parametrize("cell", ['"Bo, Cy"', "bo;CY", "Bo and Cy", "Bo/Cy", "Bo Cy"])
def test_a_bout_with_several_recipients_counts_once_for_its_actor(cell):
    rows = [
        (at(0), at(6), "Ada", "groom", cell),
        (at(0), at(30), "Bo", "rest", None),
        (at(0), at(1), "Cy", "rest", "1/2"),
    ]
    mapped("a,b,who,what,to", rows, "a start\nb end\nwho track\nwhat label\nto recipient", observed="continuous")
    assert [total(f"{name}/behaviour") for name in ("Ada", "Ada--Bo", "Ada--Cy")] == [360_000] * 3
    assert (budget()["behaviour:groom"], budget()["bouts:groom"]) == (0.2, 2)
    pairs = pd.read_csv("out/stats/measures_association.tsv", sep="\t").query("seconds > 0")
    assert pairs[["partner", "seconds"]].values.tolist() == [["Bo", 360], ["Cy", 360], ["1/2", 60]]


def test_a_contact_with_several_animals_is_one_with_each():
    mapped("t,i,j", [(at(0), "A", "B;C")], "t start\ni track\nj recipient\nset kind = contact\nset duration = 20s")
    assert [total(f"{pair}/proximity") for pair in ("A--B", "A--C", "B--C")] == [20_000, 20_000, 0]


def test_a_focal_animal_is_observed_in_its_own_sessions_even_if_it_did_nothing():
    rows = [
        (at(0), at(10), at(5), "Ada", "yawn"),
        (at(10), at(20), None, "Ada", None),
        (at(20), at(25), at(21), "Bo", "yawn"),
    ]
    mapped("a,b,t,who,what", rows, "a session_start\nb session_end\nt start\nwho track\nwhat label")
    assert (budget(), budget("Bo")) == ({"bouts:yawn": 3}, {"bouts:yawn": 12})


def test_point_events_that_are_observed_during_their_rows_fill_their_focals():
    rows = [(at(minute), "Ada" if minute < 10 else "Bo", "scratch") for minute in range(20)]
    mapped("t,who,what", rows, "t start\nwho track\nwhat label", observed="rows")
    assert budget() == pytest.approx({"bouts:scratch": 60}, abs=0.01)


def test_a_mapped_table_accounts_for_its_columns():
    header, terms = "t,who,what,wind,rain", "t start\nwhat label\nwind dummy\n"
    rows = [(at(minute), name, "yawn", "calm", "dry") for minute, name in enumerate(["Ada", "Bo"])]
    assert "not read: 'rain' in t.csv." in "".join(mapped(header, rows, terms + "who track").notes)
    write("m.txt", terms + "who dummy")
    entry = '[animals.Ada]\n[animals.Bo]\n[[behaviours]]\nfile = "t.csv"\nmapping = "m.txt"\nobserved = "continuous"'
    with pytest.raises(InputError, match="'who' is not read, but it holds 'Ada', 'Bo'"):
        behavgenome.tracks(write("study.toml", f'timezone = "UTC"\n{entry}'), "out")


def test_an_ignored_animal_is_not_named_among_the_recipients():
    export(f"{ONE},Interval Channel 1 Social Modifier", [(1, "Ada", "groom", '"Bo,Cy"')])
    behavgenome.tracks(write("study.toml", 'timezone = "UTC"\nignored = "cy"\n[[behaviours]]\nfile = "r.csv"'), "out")
    assert behavgenome.load_intervals("out").recipient.tolist() == ["Bo,(ignored)"]


def test_intersect_gives_a_share_of_the_visible_scans(need):
    need("bedtools")
    rows = [
        (minute, "Ada", label) for minute, label in enumerate(["rest", "Out of view", "eat", "rest", "rest", "eat"])
    ]
    log = table("log.csv", "start,end,event", [(at(0), at(5), "toy")])
    behavgenome.convert(export(ONE, rows), "out", events=log, timezone="UTC")
    found = behavgenome.intersect("out", "toy", "behaviour", table=True)
    assert dict(zip(found.label, found.share, strict=True)) == {"eat": 0.25, "rest": 0.75}
