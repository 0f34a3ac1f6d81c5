import math
from pathlib import Path

import numpy as np
import pytest

from behavgenome import stats
from behavgenome.stats._space_use import analysis as space
from benchmarks import made_habits
from tests import helpers
from tests.stats.helpers import at, one, r

pytestmark = pytest.mark.usefixtures("here")


def film(clips, log=None, rest=""):
    """For each (day, hour), the seconds of BM's 200 that it spends on the perch."""
    for (day, hour), perched in clips.items():
        rows = [(n * 5, 1, "perch" if n < perched * 2 else "floor", 10 + 90 * (n < perched * 2), n) for n in range(400)]
        helpers.cbc(rows, f"{at(day).replace('-', '')}_{hour:02d}0000")
    helpers.tracks(log=log and f"start,event,animal\n{at(log, '09:00')},vet,BM\n", rest=rest)


def bits(seconds, usual):
    p, q = ([(part + 1) / 202 for part in (side, 200 - side)] for side in (seconds, usual))
    return sum(a * math.log2(a / b) for a, b in zip(p, q, strict=True))


def test_divergence_by_hand():
    film({(0, 9): 40, (1, 9): 60, (2, 9): 200, (4, 9): 80}, log=2)
    found = stats.space_use("out", figures=False)
    own = found[found.animal == "BM"]
    assert own.kl.tolist() == pytest.approx([bits(40, 70), 0, bits(200, 60), np.nan, bits(80, 50)], nan_ok=True)
    assert own.control.tolist() == [True, True, False, False, True]
    assert (own.events.iloc[2], own.note.iloc[3], own.visible_s.iloc[3]) == ("vet", "not recorded", 0)
    assert found[found.animal == "BC"].note.tolist() == ["never seen in a zone"] * 5
    assert one(stats.load("out", "space_use_shares"), day=at(0), location="perch").share == 0.2
    cells = stats.load("out", "space_use_occupancy").query("days == 'control'")
    assert (cells.seconds.sum(), cells[cells.x > 50].seconds.sum()) == (600, 180)


def test_a_short_day_is_set_against_the_same_hours():
    film({(day, hour): perched for day in range(3) for hour, perched in ((9, 20), (15, 180))} | {(3, 15): 180})
    assert one(stats.space_use("out", figures=False), animal="BM", day=at(3)).kl == pytest.approx(0)
    hours = stats.space_use("out", hourly=True, figures=False)
    assert (len(hours), hours.kl.count()) == (4 * 24, 7)


def test_an_unusual_day_is_flagged_explained_and_followed_back_to_baseline():
    usual = np.random.default_rng(1).integers(50, 70, 24)
    film({(day, 9): {17: 190, 18: 170, 19: 150, 20: 60}.get(day, usual[day]) for day in range(24)}, log=17)
    found = stats.space_use("out", figures=False)
    row = one(found, animal="BM", day=at(17))
    assert row.unusual
    assert "perch 95% (usually 30%)" in row.zones
    assert f"BM on {at(17)} (vet)" in found.attrs["summary"]
    assert found.alarm_p[:8].isna().all()
    assert one(stats.load("out", "space_use_recovery"), animal="BM").days_to_baseline == 3

    for day in range(19, 24):  # later days change no earlier alarm
        Path(f"p/prediction_CamMod_1_{at(day).replace('-', '')}_090000_left.csv").unlink()
    film({}, log=17)
    assert stats.space_use("out", figures=False).alarm_p[8:19].tolist() == pytest.approx(found.alarm_p[8:19].tolist())


def test_days_of_events_that_move_the_animals_are_found():
    tests = space.analyse(made_habits.study(made_habits.Habits(ratio=2, minutes=720, events=6), 0))["tests"].filter(
        window="day"
    )
    assert tests["verdict"].to_list() == ["changed"] * 2
    assert all(zones.startswith("perch") for zones in tests["zones"])
    assert (tests["kl"] > 2 * tests["usual_kl"]).all()


def test_the_published_tests_agree_with_r(month, need):
    need("Rscript")
    stats.space_use(month, published=True, figures=False)
    fit = f"""d <- read.delim("{month}/stats/space_use_published_pairs.tsv", stringsAsFactors = TRUE)
        d$event <- relevel(d$event, "(control)"); m <- aov(kl ~ event * animal, d)
    """
    anova, tukey, wilcoxon = (stats.load(month, f"space_use_published_{n}") for n in ("anova", "tukey", "wilcoxon"))
    theirs, ours = r(fit + "out(anova(m))"), anova[anova.noise == 0]
    assert ours[["df", "sum_sq", "f", "p"]].to_numpy() == pytest.approx(
        theirs.drop(columns="Mean Sq").to_numpy(), abs=2e-4, nan_ok=True
    )
    theirs = r(fit + "out(summary(pairs(emmeans(m, ~ event | animal), reverse = TRUE)))")
    theirs["event"] = theirs.contrast.str.removesuffix(" - (control)")
    both = tukey[tukey.noise == 0].merge(theirs, on=["animal", "event"])
    assert len(both) == 6
    assert both[["difference", "se", "t", "p"]].to_numpy() == pytest.approx(
        both[["estimate", "SE", "t.ratio", "p.value"]].to_numpy(), abs=1e-4
    )
    theirs = r(
        fit
        + """d <- d[d$animal == "BM" & d$event == "(control)", ]; free <- format(as.Date(d$day), "%u") > "5"
        w <- wilcox.test(d$kl[free], d$kl[!free], exact = FALSE); out(data.frame(w = w$statistic, p = w$p.value))"""
    )
    row = one(wilcoxon, animal="BM", control_days_with="weekend")
    assert [row.w, row.p] == pytest.approx(theirs.iloc[0].tolist(), abs=1e-4)
    assert tukey.groupby("noise")["mean"].mean().is_monotonic_decreasing  # noise makes days alike
