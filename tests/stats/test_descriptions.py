"""`measures`, `profile` and `states`."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import behavgenome
from behavgenome import InputError, stats
from tests import helpers
from tests.stats.helpers import at, coded, hour_long, one, pacing, r

pytestmark = pytest.mark.usefixtures("here")
TAGS = '[[zones]]\ntags = { elevated = ["perch"], front = ["door"] }\n'


@pytest.fixture
def walk():
    """BM: 10 s on the perch at 2 px/s, 5 s by the door at 20 px/s, unseen, then 5 s on the perch. BC stays there."""
    places = ["perch"] * 20 + ["door"] * 10
    steps = np.cumsum([1] * 20 + [10] * 10)
    rows = [(n * 5, 1, place, x, 5) for n, (place, x) in enumerate(zip(places, steps, strict=True))]
    helpers.cbc(rows + helpers.still(range(1000, 1050, 5)) + helpers.still(range(0, 150, 5), 2), "20220512_120000")
    helpers.tracks(rest=TAGS)


def test_the_five_measures_by_hand(walk):
    found = stats.measures("out", figures=False)
    day = found.query("animal == 'BM' and period == 'day'").set_index("measure").value
    # Of the 67 speeds, 38 are 0, 19 are 2 and 10 are 20, so the third quartile is 2.
    assert "Fast means at least 2 px/s" in found.attrs["summary"]
    assert day.to_dict() == pytest.approx(
        {"fast": 29 / 38, "location_changes": 1 / 40, "tag:elevated": 30 / 40, "tag:front": 10 / 40}
        | {"proximity": 20 / 30, "distance_moved": 19 + 100}
    )
    assert set(found.period) == {"day", "midday"}
    assert one(found, animal="BM", period="midday", measure="fast").recorded_share == pytest.approx(10 / 120)
    visits = one(stats.load("out", "measures_visits"), animal="BM", location="perch")
    assert (visits.visits, visits.mean_s, visits.longest_s) == (2, 7.5, 10)
    assert stats.load("out", "measures_transitions").to_numpy().tolist() == [["BM", "location", "perch", "door", 1, 1]]
    assert one(stats.load("out", "measures_budget"), animal="BM", measure="location:perch").total == 15
    pair = one(stats.load("out", "measures_association"), animal="BC")
    assert (pair.partner, pair.seconds, pair.basis_s) == ("BM", 10, 15)


def test_the_mean_in_each_visit(walk):
    found = stats.profile("out", "speed", by="location", animals="BM", figures=False)
    assert stats.load("out", "profile_bouts")[["state", "value"]].to_numpy().tolist() == [
        ["perch", 2],
        ["door", 20],
        ["perch", 0],
    ]
    assert (one(found, state="perch").bouts, one(found, state="perch").median) == (2, 1)


def test_the_published_anova_agrees_with_r_even_with_empty_cells(month, need):
    need("Rscript")
    from behavgenome.stats._measures.budgets import published_anova
    from behavgenome.stats._stored import read

    stats.measures(month, published=True, figures=False)
    assert len(stats.load(month, "measures_published_anova")) == 8
    table = read(month, "measures").remove(animal="BC", measure="proximity")  # as if it were housed alone
    table.write_csv("measures.csv")
    theirs = r("""d <- subset(read.csv("measures.csv"), period != "day" & measure != "distance_moved")
        out(anova(aov(value ~ measure * animal * period, d)))""")
    ours = published_anova(table).drop("term", "note").to_numpy()
    assert ours == pytest.approx(theirs.drop(columns="Mean Sq").to_numpy(), rel=1e-6, nan_ok=True)


@pytest.mark.slow
def test_the_baboons_association_is_that_of_the_file(data, tmp_path):
    from benchmarks.sham import baboons

    out = baboons(data, tmp_path)
    assert "behaviour:Invisible" not in set(stats.measures(out, figures=False).measure)
    pairs = stats.load(out, "measures_association").query("measure == 'proximity'")
    assert len(pairs) == 13 * 12
    assert (
        one(pairs, animal="ANGELE", partner="FELIPE").seconds == one(pairs, animal="FELIPE", partner="ANGELE").seconds
    )
    assert pairs.seconds.max() == pytest.approx(5764 * 20, rel=0.001)


def test_alignment_leaves_unobserved_bins_empty():
    helpers.table("sessions.csv", "start,end", [(at(day, "08:30"), at(day, "19:00")) for day in range(14)])
    coded(pacing(14, lambda day: {5: 45, 10: 15}.get(day, 6)), hour_long([5, 10]), source='observed = "sessions.csv"')
    found = stats.profile("out", "behaviour:pacing", event="VET", before="1h", after="1h", bin="30min", figures=False)
    assert found.offset_s.tolist() == [-3600, -1800, 0, 1800]
    assert found.n.tolist() == [0, 2, 2, 2]
    assert found["mean"].tolist() == pytest.approx([np.nan, 0, 0.75, 0.25], nan_ok=True)
    assert found.control.tolist() == pytest.approx([np.nan, 0, 0.2, 0], nan_ok=True)
    assert found.mean_high[2] == pytest.approx(0.75 + 12.7062 * 0.25, abs=1e-4)
    day = stats.profile("out", "behaviour:pacing", bin="1h", figures=False)
    assert day.hour.tolist() == list(range(8, 19))
    assert one(day, hour=9).mean == pytest.approx((45 + 15 + 12 * 6) / 14 / 60)


def test_the_sliding_correlation_is_pandas_and_a_true_track(month, need):
    need("bedtools")
    found = stats.profile(month, "moving", against="visible", animals="BM", bin="5min", span="40min", figures=False)
    series = []
    for measure in ("moving", "visible"):
        stats.profile(month, measure, animals="BM", bin="5min", figures=False)
        bins = stats.load(month, "profile_actogram").query("day == '2022-05-13'")
        series.append(bins.set_index((bins.hour * 3_600_000 / 1000).round() * 1000).value)
    both = pd.concat(series, axis=1, keys=["x", "y"]).dropna()
    day = found.query("chrom == 'd20220513'")
    theirs = [both[abs(both.index - start) <= 1_200_000].corr().iloc[0, 1] for start in day.start]
    assert len(day) > 15
    assert day.value.tolist() == pytest.approx(theirs, abs=1e-4)
    track = Path(month, "tracks/BM/correlation.bedGraph")
    subprocess.run(
        ["bedtools", "intersect", "-sorted", "-g", month / "genome/chrom.sizes", "-a", track, "-b", track],
        check=True,
        capture_output=True,
    )
    big = pytest.importorskip("pyBigWig").open(str(track.with_suffix(".bw")))
    assert np.array(big.intervals("d20220513")) == pytest.approx(day[["start", "end", "value"]].to_numpy(), abs=1e-3)


def test_states_recover_planted_ones_and_stop_at_gaps():
    pytest.importorskip("hmmlearn")
    rng = np.random.default_rng(0)
    active = np.repeat(rng.random(60) < 0.5, 40)  # in runs of 20 s
    x = np.cumsum(rng.normal(np.where(active, 20, 1), np.where(active, 4, 0.2)))
    rows = [(n * 5, 1, "floor", round(x[n], 2), 5) for n in range(1200) if not 500 <= n < 600]
    helpers.cbc(rows)
    helpers.tracks()
    found = stats.states("out", measures="speed", states=2, bin="5s", figures=False)
    truth = np.repeat(active[:1200], 500)
    for row in found.itertuples():
        assert set(truth[row.start - helpers.NINE : row.end - helpers.NINE]) == {row.label == "state_2"}
    assert (found.end - found.start).sum() == helpers.total("BM/states") == 550_000
    emissions, transitions = (stats.load("out", f"states_{name}") for name in ("emissions", "transitions"))
    assert emissions["mean"].tolist() == pytest.approx([2, 40], rel=0.05)
    assert transitions.groupby("from").probability.sum().tolist() == pytest.approx([1, 1], abs=1e-5)
    assert len({line.split("\t")[8] for line in Path("out/tracks/BM/states.bed").read_text().splitlines()}) == 2
    pd.testing.assert_frame_equal(stats.states("out", measures="speed", states=2, bin=5, figures=False), found)


def test_states_survive_a_leap_of_the_tracker():
    pytest.importorskip("hmmlearn")
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.normal(np.repeat(rng.choice([1, 20], 30), 40), 1)) + 10**6 * (np.arange(1200) == 700)
    helpers.cbc([(n * 5, 1, "floor", round(x[n], 2), 5) for n in range(1200)])
    helpers.tracks()
    assert stats.states("out", measures="speed", states=3, bin="500ms", figures=False).label.nunique() > 1


def test_states_of_a_constant_or_short_measure_are_refused_plainly():
    pytest.importorskip("hmmlearn")
    helpers.cbc(helpers.still(range(0, 6000, 5)))
    helpers.tracks()
    with pytest.raises(InputError, match="no variation in speed"):
        stats.states("out", bin="5s")
    with pytest.raises(InputError, match="only 2 bins"):
        stats.states("out", bin="5min")


def test_a_recording_with_no_date_is_described_and_left_out_of_clock_time():
    helpers.table("t.csv", "frame,animal,x,y", [(n, "A", n, 0) for n in range(100)])
    behavgenome.convert("t.csv", "out", fps=2, timezone="UTC")
    assert one(stats.measures("out"), measure="distance_moved", day="r_t").value == 99
    with pytest.raises(InputError, match="no recording has a date"):
        stats.profile("out")
