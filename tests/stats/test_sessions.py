"""Studies of sessions, in which each animal rears for a known number of a session's 100 seconds."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import ttest_ind, ttest_rel

import behavgenome
from behavgenome import InputError, stats
from behavgenome.stats._compare.factors import in_order
from tests.helpers import table, write
from tests.stats.helpers import one

pytestmark = pytest.mark.usefixtures("here")
REARING = "behaviour:rearing"
SALINE = np.array([10, 20, 30, 40, 50, 60, 12, 24, 33, 41, 52, 67])
DRUG = SALINE + np.array([1, 2, 3, 4, 5, 6, 11, 12, 13, 14, 15, 19])  # the last six are the knockouts


def sessions(rows, factors, run=behavgenome.tracks):
    """Each row is the animals, the seconds of rearing, and the levels of the factors."""
    listed = []
    for number, (animals, seconds, *levels) in enumerate(rows, 1):
        bouts = [(0, seconds, "rearing"), (seconds, 100, "resting")]
        table(f"coded/s{number}.csv", "start,end,behaviour", bouts)
        listed.append((f"s{number}", f'"{animals}"', f"coded/s{number}.csv", *levels))
    table("sessions.csv", f"session,animal,behaviour,{factors}", listed)
    return run(write("study.toml", 'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\n'), "out")


def mixed():
    sides = (("drug", DRUG), ("saline", SALINE))
    return [(f"m{n}", seconds[n], ("A", "B")[n // 6], name) for n in range(12) for name, seconds in sides]


def compare(**options):
    return stats.compare("out", **{"measures": REARING, "figures": False, **options})


def test_a_mixed_design_gives_groups_conditions_and_their_interplay():
    sessions(mixed(), "genotype,treatment")
    tests, gain = compare(), DRUG - SALINE
    assert len(tests) == 7
    row = one(tests, contrast="conditions", group="(all)")
    assert (row.factor, row.a, row.b, row.units, row.n_a, row.higher_in_b) == (
        *("treatment", "saline", "drug", "animals", 12, 12),
    )
    assert (row.difference, row.p) == pytest.approx((0.0875, 2 / 2**12))
    assert (row.low, row.high) == pytest.approx(ttest_rel(DRUG / 100, SALINE / 100).confidence_interval())
    row = one(tests, contrast="conditions", group="A")
    assert (row.other_factor, row.difference, row.p) == ("genotype", pytest.approx(0.035), 2 / 2**6)
    row = one(tests, contrast="change")
    assert (row.condition, row.difference, row.p) == ("saline to drug", pytest.approx(0.105), pytest.approx(2 / 924))
    welch = ttest_ind(gain[6:] / 100, gain[:6] / 100, equal_var=False)
    assert (row.low, row.high) == pytest.approx(welch.confidence_interval())
    row = one(tests, contrast="groups", condition="(all)")
    assert (row.factor, row.n_a, row.mean_a, row.verdict) == ("genotype", 6, pytest.approx(0.3675), "unclear")
    assert "45% for treatment drug against 37% for saline" in tests.attrs["summary"]

    assert compare(by="Treatment").contrast.tolist() == ["change", *["conditions"] * 3]
    assert compare(by="genotype").contrast.tolist() == [*["groups"] * 3, "change"]

    values = stats.measures("out", figures=False)
    row = one(values, session="s3", measure=REARING)
    assert (row.animal, row.genotype, row.treatment, row.basis_s, row.total) == ("m1", "A", "drug", 100, 22)
    steps = stats.pca("out", draws=100, figures=False)
    assert steps.session.tolist() == ["(all)", "saline", "drug"]


def test_a_missed_session_does_not_pass_for_an_effect_of_the_group():
    rows = [(f"m{n}", 10 + n % 4 + 50 * drug, "AB"[n // 4], drug) for n in range(8) for drug in (0, 1)]
    sessions(rows[:-1], "genotype,dose")
    tests = compare()
    row = one(tests, contrast="groups", condition="(all)")
    assert (row.n_b, row.difference) == (3, pytest.approx(-0.005))
    row = one(tests, contrast="conditions", group="(all)")
    assert (row.n_a, row.difference) == (7, pytest.approx(0.5))
    assert row.note == "without 1 animal that had only one of the two"


def test_animals_that_shared_a_session_count_once_and_so_do_repeated_sessions():
    rows = [(f"a{n}, b{n}", 10 * n + s, name) for n in (1, 2, 3) for name, s in (("x", 1), ("x", 3), ("y", 3 + n))]
    sessions(rows, "treatment")
    row = one(compare())
    assert (row.units, row.n_a, row.difference, row.p) == ("pairs", 3, pytest.approx(0.03), 0.25)
    assert one(compare(unit="animal")).n_a == 6


def test_animals_of_one_home_cage_count_once_though_tested_apart():
    sessions([(f"m{n}", 10 + n, f"c{n // 2}", "xy"[n // 4]) for n in range(8)], "cage,diet")
    row = one(compare())
    assert (row.contrast, row.units, row.n_a, row.n_b) == ("groups", "cages", 2, 2)


def test_one_animal_that_was_used_twice_leaves_a_comparison_of_groups():
    rows = [(f"m{n}", 10 + n, "xy"[n // 4], 20 + n) for n in range(8)]
    sessions([*rows, ("m0", 90, "y", 20)], "treatment,weight")
    tests = compare()
    row = one(tests)
    assert (row.n_a, row.n_b, row.difference) == (3, 4, pytest.approx(0.035))
    assert row.note == "without the animals that had both conditions"
    assert "Not compared: weight." in tests.attrs["summary"]


def test_controls_come_first_and_doses_rise():
    assert in_order(["10 mg", "0.5 mg", "Vehicle", "0.25 mg", "2 mg"]) == [
        "Vehicle",
        "0.25 mg",
        "0.5 mg",
        "2 mg",
        "10 mg",
    ]


@pytest.mark.slow
def test_the_report_and_igv_go_by_session():
    sessions([(*row[:2], f"<{row[2]}>", row[3]) for row in mixed()], "genotype,treatment", behavgenome.run)
    page = Path("out/report.html").read_text(encoding="utf-8")
    words = " ".join(text for text in page.partition("<details>")[0].split('"') if not text.startswith("data:"))
    assert "12 animals · 24 sessions" in words
    assert "<tr><td>s3<td>m1<td>&lt;A&gt;<td>drug" in words
    assert "for treatment drug against" in words
    assert [word for word in (" day", "Day", "Actogram", " date") if word in words] == []
    for name, locus, animal in (("igv_session.xml", "r_s1", "m0"), ("igv/s3.xml", "r_s3", "m1")):
        session, folder = ElementTree.parse(f"out/{name}").getroot(), Path("out", name).parent
        assert session.get("locus") == f"{locus}:1-100000"
        assert {track.get("name").split()[0] for track in session.iter("Resource")} == {"Clock", animal}
        assert all((folder / track.get("path")).is_file() for track in session.iter("Resource"))


def test_what_needs_clock_time_says_so():
    table("coded.csv", "start,end,behaviour", [(0, 100, "rearing")])
    table("tones.csv", "start,end,event", [(10, 20, "tone")])
    table("sessions.csv", "session,animal,behaviour,events", [("s1", "m1", "coded.csv", "tones.csv")])
    behavgenome.tracks(write("study.toml", 'timezone = "UTC"\n[sessions]\nfile = "sessions.csv"\n'), "out")
    with pytest.raises(InputError, match=r"(?s)the events have no clock time.*behavgenome intersect"):
        stats.overlap("out")
    with pytest.raises(InputError, match="made of sessions"):
        stats.profile("out")
    with pytest.raises(InputError, match="no factor that makes groups or conditions"):
        stats.compare("out")
    assert "for want of a clock time: 1 event (tone)" in behavgenome.report("out").read_text(encoding="utf-8")
