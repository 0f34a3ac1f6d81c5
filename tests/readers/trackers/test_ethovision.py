"""EthoVision's zones and scores, which come as columns of 0 and 1."""

import pytest

import behavgenome
from tests.helpers import HOUR, records, study, total, tracks, write

pytestmark = pytest.mark.usefixtures("here")
TEN = 10 * HOUR
COLUMNS = {
    "In zone(Arena / center-point)": range(40),
    "In zone(Feeder / Center-point)": range(20),
    "In zone(Toy / nose-point)": range(22, 24),
    "Grooming(Mutually exclusive)": range(30, 40),
    "Distance moved": [],
    "Result 1": range(40),
}


def export(name="t.csv", start="14/05/2024 10:00:00.000", columns=COLUMNS, lost=()):
    """Twenty seconds at 2 Hz."""
    above = f"Number of header lines:,7\nArena name,Arena 1\nAnimal ID,Ada\nStart time,{start}\n\n"
    head = ",".join(["Trial time", "X center", "Y center", *columns]) + "\ns,cm,cm" + "," * len(columns)
    flags = (["-" if n in lost else int(n in rows) for rows in columns.values()] for n in range(40))
    rows = (",".join(map(str, [n / 2, n + 1, 5, *own])) for n, own in enumerate(flags))
    write(name, "\n".join([above + head, *rows]) + "\n")


def labelled(track, since=TEN):
    return [(start - since, end - since, label) for _, start, end, label in records(track)]


def test_zones_are_locations_and_scores_are_behaviour():
    export()
    account = behavgenome.convert("t.csv", "out", timezone="UTC")
    assert labelled("Ada/location") == [(0, 10_000, "Feeder"), (10_000, 20_000, "Arena")]
    assert labelled("Ada/behaviour") == [(11_000, 12_000, "In_zone(Toy_/_nose-point)"), (15_000, 20_000, "Grooming")]
    assert total("Ada/observed") == 20_000
    assert account.notes == ["Where EthoVision's zones overlap, the less used one counts, and not Arena."]


def test_scores_follow_the_study_and_reach_the_statistics(here):
    export(lost=range(4)), export("u.csv", "15/05/2024 10:00:00.000")
    entry = 'files = "?.csv"\nanimals = { Ada = "Bo" }\nuntil = "2024-05-15 10:00:17"'
    behavgenome.run(study(entry, timezone="UTC"), "out")
    assert total("Bo/observed") == 18_000 + 17_000
    assert behavgenome.load_intervals("out").query("label == 'Grooming'").eval("end - start").tolist() == [5000, 2000]
    assert "behaviour:Grooming" in (here / "out/stats/measures.tsv").read_text()


def test_a_trial_with_no_date_keeps_its_scores():
    export(start="")
    tracks('files = "t.csv"')
    assert records("Ada/behaviour")[-1] == ("r_t", 15_000, 20_000, "Grooming")


def test_a_trial_that_was_filmed_on_another_day_is_pointed_out():
    export(start="14/05/2024 10:00:00\nVideo start time,30/04/2024 09:00:00")
    assert "Video start time is over a day away" in str(tracks('files = "t.csv"'))


def test_the_real_scored_export(data):
    account = behavgenome.convert(data / "other/ethovision_scored.xlsx", "out", timezone="UTC")
    (animal,) = account.animals.animal
    seconds = {
        kind: behavgenome.load_track("out", f"{animal}/{kind}")
        .eval("s = (end - start) / 1000")
        .groupby("label")
        .s.sum()
        for kind in ("location", "behaviour")
    }
    assert seconds["location"]["food_zone"] == pytest.approx(99, abs=1.5)
    assert seconds["behaviour"]["Rearing"] == pytest.approx(66, abs=0.5)
