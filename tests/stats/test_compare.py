import numpy as np
import pandas as pd
import pytest

from behavgenome import InputError, stats
from tests.stats.helpers import at, coded, one, pacing

pytestmark = pytest.mark.usefixtures("here")
PACING = "behaviour:pacing"


def housed(animals, rest="", top=""):
    """Each animal's cage, group and daily minutes of pacing."""
    bouts = [row for name, (_, _, minutes) in animals.items() for row in pacing(4, lambda _, m=minutes: m, name)]
    factors = "".join(f'{name} = {{ cage = {c}, group = "{g}", sex = "f" }}\n' for name, (c, g, _) in animals.items())
    coded(bouts, days=4, top=top, rest=f"[animals]\n{factors}{rest}")


def compare(**options):
    return stats.compare("out", **{"measures": PACING, "figures": False, **options})


def test_cage_mates_are_one_unit():
    housed({f"A{n}": (n // 2, "xy"[n // 6], 10 + n) for n in range(12)})
    row = one(compare(), contrast="groups")
    assert (row.units, row.n_a, row.n_b, row.p, row.p_min, row.verdict) == ("cages", 3, 3, 0.1, 0.1, "too little data")
    assert (row.mean_a, row.difference) == pytest.approx((12.5 / 1440, 6 / 1440))
    row = one(compare(unit="animal"), contrast="groups")
    assert (row.units, row.n_a, row.p, row.verdict) == ("animals", 6, pytest.approx(2 / 924), "higher")


def test_groups_that_share_their_cages_are_compared_within_them():
    housed({f"A{n}": (n // 2, "xy"[n % 2], 5 + n // 2 * 8 + n % 2 * (1 + n % 3)) for n in range(12)})
    row = one(compare(), contrast="groups")
    assert (row.n_a, row.higher_in_b, row.p, row.note) == (6, 6, 1 / 32, "within the cages that hold both groups")


def test_one_cage_is_too_little_and_no_design_is_said():
    housed({f"A{n}": (1, "xy"[n % 2], 10 + n) for n in range(8)})
    assert "a comparison needs at least 2 cages on each side" in compare().attrs["summary"]
    with pytest.raises(InputError, match="no groups, phases or lights"):
        compare(by="SEX")
    with pytest.raises(InputError, match="there is no factor 'age'"):
        compare(by="age")


def test_bouts_by_hand():
    times = [("09:00", "09:10"), ("09:30", "09:50"), ("21:00", "21:30")]
    bouts = [(at(0, a), at(0, b), name, "pacing") for a, b in times for name in "AB"]
    coded(bouts, days=1, top='lights = { on = "07:00", off = "19:00" }')
    assert one(compare(measures="bout_duration:pacing"), contrast="light").higher_in_b == 2
    compare(measures=None)
    values = stats.load("out", "compare_animals").query("animal == 'A'").set_index(["measure", "light"])
    assert values.value["bouts:pacing"].tolist() == pytest.approx([3 / 24, 2 / 12, 1 / 12], abs=1e-6)
    assert values.value["bout_duration:pacing"].tolist() == [1200, 900, 1800]
    assert values.value["bout_gap:pacing"].tolist() == [(20 + 670) * 30, 20 * 60, 670 * 60]
    assert values.share_of_total[PACING].tolist() == [1, 0.5, 0.5]


def test_the_mice_eat_in_the_dark_and_the_diets_part_at_the_switch(mice, data):
    found = stats.compare(mice, measures="amount:food_sc+food_fat", figures=False)
    row = one(found, contrast="light", group="(all)", phase="(all)")
    assert (row.n_a, row.higher_in_b, row.verdict) == (17, 17, "higher")
    assert "The dark holds 7" in found.attrs["summary"]

    raw = pd.read_csv(data / "pergola/feeding.csv", sep="\t").query("Nature != 'water'")
    hour = pd.to_datetime(raw.StartT, unit="s", utc=True).dt.tz_convert("Europe/Madrid").dt.hour
    values = stats.load(mice, "compare_animals").query("phase == '(all)'").groupby("light").total.sum()
    assert values["(all)"] == pytest.approx(raw.Value.sum(), rel=1e-3)
    dark = values["dark"] / values["(all)"]
    assert dark == pytest.approx(raw.Value[(hour >= 20) | (hour < 8)].sum() / raw.Value.sum(), abs=0.005)
    assert dark == pytest.approx(0.72, abs=0.025)

    before, after = (one(found, contrast="groups", phase=phase, light="(all)") for phase in ("before", "after"))
    assert (before.a, before.b, before.n_a, before.n_b, before.verdict) == ("chow", "high fat", 9, 8, "unclear")
    assert after.verdict == one(found, contrast="change", light="(all)").verdict == "higher"
    course = stats.load(mice, "compare_course")
    assert course.groupby("group").n.max().to_dict() == {"chow": 9, "high fat": 8}
    assert np.all(course.mean_low < course.mean_high)


def test_phases_in_which_nothing_changes_have_no_finding():
    phases = f'[[phases]]\nname = "one"\nuntil = "{at(0)}"\n[[phases]]\nname = "two"\nfrom = "{at(1)}"\n'
    housed({f"A{n}": (n, "xy"[n % 2], 7 + 3 * n) for n in range(14)}, rest=phases)
    found = compare()
    assert one(found, contrast="phases", group="(all)").p == 1
    assert one(found, contrast="change").note == "the measure never varies"
