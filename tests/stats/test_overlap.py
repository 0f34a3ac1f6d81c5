from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import behavgenome
from behavgenome import InputError, stats
from tests import helpers
from tests.stats.helpers import at, coded, hour_long, one, pacing

pytestmark = pytest.mark.usefixtures("here")
VISITS = (2, 7, 12, 17, 22, 27)
PACING = "behaviour:pacing"


def overlap(**options):
    return stats.overlap("out", **{"measures": PACING, "figures": False, **options})


def during(**wanted):
    return one(overlap(), **{"window": "during", "animal": "A", "event": "vet", **wanted})


def test_sizes_by_hand():
    coded(pacing(28, lambda day: 30 if day in VISITS else 10), hour_long(VISITS))
    row = during()
    assert (row.n_events, row.n_blocks, row.basis_s, row.role) == (6, 6, 6 * 3600, "subject")
    assert (row.observed, row.expected, row.ratio) == pytest.approx((30 / 60, 10 / 60, 3))
    assert (row.ratio_low, row.ratio_high) == pytest.approx((3, 3))  # there is no noise
    assert row.p_min <= row.p < 0.001
    assert row.verdict == "higher"
    assert "A spent 3.0 times as long on pacing during vet (95% interval" in overlap().attrs["summary"]


def test_a_single_event_has_an_exact_p_and_its_usual_range():
    coded(pacing(14, lambda day: 40 if day == 5 else 10 + day % 3), hour_long([5]), days=14)
    row = during()
    assert (row.p, row.p_min, row.verdict) == (pytest.approx(2 / 14), pytest.approx(2 / 14), "too little data")
    assert np.isnan(row.low)
    summary = overlap(windows="during").attrs["summary"]
    assert "too little data" in summary
    assert "no change" not in summary.lower()
    single = one(stats.load("out", "overlap_events"), window="during")
    assert (single.start, single.control_days, single.outside) == ("2022-05-07 09:00:00", 13, "above")
    assert (single.usual_low, single.usual_high) == pytest.approx((10 / 60, 12 / 60), abs=1e-6)


def test_events_on_weekdays_are_set_against_weekdays():
    coded(pacing(28, lambda day: 1 if day % 7 >= 5 else 10), hour_long([1, 8, 15, 22]))
    assert during().expected == pytest.approx(10 / 60)


def test_cage_mates_are_tested_apart_and_strangers_not_at_all():
    bouts = [
        row for name in "ABC" for row in pacing(28, lambda d, n=name: 20 if d in VISITS and n == "B" else 10, name)
    ]
    coded(bouts, hour_long(VISITS), rest="[animals]\nA.cage = 1\nB.cage = 1\nC.cage = 2\n")
    found = overlap(windows="during")
    assert found[["animal", "role"]].to_numpy().tolist() == [["A", "subject"], ["B", "cage_mate"]]
    assert one(found, animal="B").ratio == pytest.approx(2)
    assert one(found, animal="A").note == "the measure never varies at these times"
    assert np.isnan(one(found, animal="A").p)


def test_a_label_is_pooled_across_animals_and_their_shared_days_count_once():
    bouts = [row for name in "AB" for row in pacing(14, lambda day: 30 if day == 5 else 10, name)]
    coded(bouts, hour_long([5], animal=""), days=14)
    pooled = during(animal="(all)")
    assert (pooled.n_events, pooled.basis_s, pooled.p_min) == (1, 7200, pytest.approx(2 / 14))


def test_after_counts_recorded_hours_and_next_day_is_the_whole_day():
    sessions = [(at(day, "08:00"), at(day, "19:00")) for day in range(14)]
    helpers.table("sessions.csv", "start,end", sessions)
    event = [(at(5, "18:00"), at(5, "18:30"), "vet", "A")]
    coded(pacing(14, lambda day: 45 if day == 6 else 10), event, source='observed = "sessions.csv"')
    after, next_day = during(window="after"), during(window="next_day")
    assert (after.basis_s, after.observed) == pytest.approx((7200, 30 / 120))
    assert after.expected == pytest.approx(13 * 10 / (12 * 120 + 90))  # the first morning has no evening before it
    assert (next_day.basis_s, next_day.observed) == pytest.approx((11 * 3600, 45 / 660))


def test_an_animal_that_is_away_has_no_value_until_it_is_back():
    coded(pacing(28, lambda day: 10, hour=10), hour_long(VISITS), log='away = ["vet"]')
    assert during().note == "the animal was not observed then"
    assert np.isnan(during().observed)
    assert during(window="after").observed == pytest.approx(10 / 120)


def test_the_same_hour_every_day_cannot_be_told_from_the_rhythm():
    coded(pacing(28, lambda day: 10 + day % 5), hour_long(range(28), "feeding") + hour_long(VISITS))
    found = overlap()
    row = one(found, event="feeding", window="during")
    assert "cannot be told from the daily rhythm" in row.note
    assert np.isnan(row.p)
    assert during().control_days == 22  # feeding spoils none of them
    assert "These happen nearly every day, so they spoil no control day: feeding" in found.attrs["summary"]


def test_a_daily_event_at_changing_hours_can_be_tested():
    hours = np.random.default_rng(0).integers(8, 18, 28)
    bouts = [row for day, hour in enumerate(hours) for row in pacing(day + 1, lambda d: 20, hour=hour)[-1:]]
    coded(bouts, [row for day, hour in enumerate(hours) for row in hour_long([day], "feeding", hour=hour)])
    row = during(event="feeding")
    assert (row.expected, row.verdict) == (0, "higher")
    assert np.isnan(row.ratio)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("", (30 + 20 + 10 * 10) / 12),
        ("washout = 1", (20 + 10 * 10) / 11),
        ("washout = { VET = 2 }", 10),
        ('control_days = ["2022-05-02 to 2022-05-04", 2022-05-09]', (3 * 10 + 20) / 4),
        ('routine = ["Toy"]', (30 + 20 + 50 + 10 * 10) / 13),
    ],
)
def test_which_days_are_controls(settings, expected):
    minutes = {5: 40, 6: 30, 7: 20, 13: 50}
    events = hour_long([5]) + hour_long([13], "toy", hour=15)
    coded(pacing(14, lambda day: minutes.get(day, 10)), events, days=14, rest=f"[analysis]\n{settings}")
    assert during().expected == pytest.approx(expected / 60)


def test_another_events_effect_is_not_put_down_to_this_one():
    cleaning = [day for day in range(28) if day % 2]
    bouts = pacing(28, lambda day: (30 if day in cleaning else 10) + day % 3)
    coded(bouts, hour_long(cleaning, "cleaning") + hour_long([3, 13, 19, 25]))
    assert during().ratio == pytest.approx(1, abs=0.05)
    assert during().p > 0.05


def cleanings(hours):
    """Two dozen cleanings on alternate days at these hours in turn, in which pacing triples, among ordinary hours."""
    when = {day: hours[day // 2 % len(hours)] for day in range(0, 48, 2)}
    bouts = [
        row
        for hour in range(8, 18)
        for row in pacing(48, lambda day, h=hour: (30 if when.get(day) == h else 10) + (day + h) % 3, hour=hour)
    ]
    return bouts, [row for day, hour in when.items() for row in hour_long([day], "cleaning", hour=hour)]


def test_an_event_within_another_is_set_against_days_that_had_the_other_at_that_hour():
    bouts, log = cleanings([9, 15])
    coded(bouts, log + hour_long([0, 8, 16, 28]), days=48)
    assert (during().n_events, during().ratio) == (4, pytest.approx(1, abs=0.05))


def test_events_that_came_with_another_are_left_out_while_others_came_alone():
    bouts, log = cleanings(range(9, 17))
    coded(bouts, log + hour_long([0, 16, 32]), days=48)
    assert (during().ratio > 2, during().confounds) == (True, "cleaning on the day of 3 events")
    coded(bouts, log + hour_long([0, 16, 32, 3, 11, 21]), days=48)
    row = during()
    assert (row.n_events, row.ratio, row.note) == (
        3,
        pytest.approx(1, abs=0.1),
        "3 more events came with another",
    )
    assert (
        "Not counted: 3 more events came too close in time to an event of another kind." in overlap().attrs["summary"]
    )
    assert stats.load("out", "overlap_events").query("event == 'vet' and window == 'during'").expected.count() == 6


def test_a_routine_event_at_the_same_time_is_named():
    bouts, log = cleanings(range(9, 17))
    coded(bouts, log + hour_long([0, 16, 32]), days=48, rest='[analysis]\nroutine = ["cleaning"]')
    assert during().confounds == "cleaning at the same time"


def test_an_event_that_always_follows_another_by_a_day_names_it():
    days = (1, 8, 15, 22)
    coded(pacing(28, lambda day: 30 if day in days else 10), hour_long(days) + hour_long([d - 1 for d in days], "jab"))
    assert during().confounds == "jab on the day before"


def test_an_effect_during_the_events_is_not_found_reversed_on_the_next_day():
    days = range(0, 48, 4)
    coded(pacing(48, lambda day: (40 if day in days else 10) + day % 3), hour_long(days), days=48)
    assert (during().verdict, during(window="next_day").verdict) == ("higher", "unclear")


def test_events_that_always_come_together_name_each_other():
    coded(pacing(28, lambda day: 30 if day in VISITS else 10), hour_long(VISITS) + hour_long(VISITS, "scan", hour=14))
    assert during().confounds == "scan on the day of 6 events"
    assert "Other possible causes: scan" in overlap().attrs["summary"]


def test_pools_windows_and_primary_questions():
    events = [(at(day, "09:00"), None, ("EMG", "jacket")[day % 2], "A") for day in VISITS]
    bouts = pacing(28, lambda day: (20 if day in VISITS else 10) + day % 4)
    coded(bouts, events, rest='[analysis]\npool = { vet = ["emg", "Jacket"] }')
    assert "these events have no length" in during().note
    settings = """[analysis]
        pool = { vet = ["emg", "Jacket"] }
        windows.vet = { during = "30min", after = "1h" }
        primary = [{ event = "vet", measure = "behaviour:*", window = "during" }]"""
    coded(bouts, events, rest=settings)
    found = overlap(measures=None)
    row = one(found, primary=True)
    assert (row.n_events, row.basis_s, row.q) == (6, 6 * 1800, row.p)
    assert one(found, window="after", measure=PACING).basis_s == 6 * 3600


def test_a_misspelt_label_in_the_settings_is_refused():
    coded(pacing(28, lambda day: 10), hour_long(VISITS, "feeding"), rest='[analysis]\nroutine = ["feedng"]')
    with pytest.raises(InputError, match="names 'feedng', but the log has 'feeding'"):
        overlap()


def test_events_that_overlap_count_their_time_once():
    coded(pacing(14, lambda day: 10), [*hour_long([5]), (at(5, "09:30"), at(5, "10:30"), "vet", "A")], days=14)
    assert during().basis_s == 5400


def test_clock_time_holds_across_a_change_of_the_clocks():
    first = date(2022, 10, 24)
    coded(pacing(14, lambda d: 10, first=first), hour_long([5], first=first), 14, first=first, timezone="Europe/London")
    assert (during().expected, during().control_days) == (pytest.approx(10 / 60), 13)


def film(days, perched, cameras=lambda day: ["left"], animals=lambda day: [1]):
    """A clip at 09:00 each day, in which an animal perches for `perched(day)` of the 100 s that it is seen."""
    for day in range(days):
        for camera in cameras(day):
            places = ["perch" if frame < perched(day) * 2 else "floor" for frame in range(200)]
            rows = [(frame * 5, who, place, 10, 10) for who in animals(day) for frame, place in enumerate(places)]
            helpers.cbc(rows, at(day).replace("-", "") + "_090000", camera)
    return f"start,end,event,animal\n{at(5, '09:00')},{at(5, '09:10')},vet,BM\n"


def test_only_time_with_the_same_cameras_is_compared():
    log = film(12, lambda day: 20 if day < 8 else 80, cameras=lambda day: ["left", "right"][: 1 + (day < 8)])
    helpers.tracks(log=log)
    found = overlap(measures=None, windows="during")
    row = one(found, animal="BM", measure="location:perch")
    assert (row.expected, row.control_days, row.basis_s) == (pytest.approx(0.2), 7, 100)
    unseen = found[found.animal == "BC"]
    assert unseen.measure.tolist() == ["visible"]  # it was filmed, and never in view
    assert (unseen.observed.tolist(), unseen.p.isna().all()) == ([0], True)


def test_a_new_zone_map_or_cage_mate_is_named():
    log = film(12, lambda day: 20 + day)
    recording = 'format = "cbc"\nfiles = "p/*.csv"\nfps = 10\ncage = "c"\n'
    second = f'[[recordings]]\n{recording}from = "{at(9)}"\nanimals = {{ 1 = "BM", 2 = "New" }}\n'
    zones = f'[[zones]]\nfrom = "{at(3)}"\ntags = {{ elevated = ["perch"] }}\n'
    helpers.tracks(f'{recording}until = "{at(8)}"\nanimals = {{ 1 = "BM", 2 = "BC" }}', rest=second + zones, log=log)
    row = one(overlap(measures="location:perch", windows="during"), animal="BM")
    assert row.confounds == "the zone map changed on 2022-05-05; the cage mates changed on 2022-05-11"


def test_too_few_days_and_no_events_are_said_plainly():
    coded(pacing(2, lambda day: 10 + day), hour_long([1]), days=2)
    assert "vet could not be tested: fewer than 2 control days" in overlap(windows="during").attrs["summary"]
    coded(pacing(2, lambda day: 10), days=2)
    done = helpers.command("stats", "overlap", "out")
    assert (done.returncode, done.stderr) == (
        1,
        "Error: the study has no events. Name a husbandry log under [[events]].\n",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "pacing"}, "The nearest is behaviour:pacing"),
        ({"events": "vat2"}, "Use one of: vet"),
        ({"animals": "Z"}, "there is no animal 'Z'"),
        ({"windows": "before"}, "Use one of: during, after, next_day"),
        ({"draws": 10**9}, "draws is 1000000000"),
    ],
)
def test_wrong_choices(options, message):
    coded(pacing(5, lambda day: 10), hour_long([1]), days=5)
    with pytest.raises(InputError, match=message):
        overlap(**options)


def test_the_planted_effect_is_found_and_the_idle_labels_are_not(month):
    found = stats.overlap(month, figures=False)
    for animal in ("BM", "BC", "(all)"):
        row = one(found, event="cleaning", animal=animal, window="during", measure="location:top_balcony")
        assert row.verdict == "higher"
        assert row.ratio_low < 2.5 < row.ratio_high
    assert not (found[found.event != "cleaning"].q <= 0.05).any()


@pytest.mark.slow
def test_results_repeat_and_do_not_depend_on_what_else_is_asked(month):
    everything = stats.overlap(month, figures=False)
    written = Path(month, "stats/overlap.tsv").read_bytes()
    assert helpers.command("stats", "overlap", month, "--no-figures").returncode == 0
    assert Path(month, "stats/overlap.tsv").read_bytes() == written
    question = {"event": "new toy", "animal": "BM", "window": "during", "measure": "tag:front"}
    asked = {f"{name}s": value for name, value in question.items()}
    assert stats.overlap(month, **asked, figures=False).p.tolist() == [one(everything, **question).p]
    assert stats.overlap(month, **asked, seed=1, figures=False).p.tolist() != [one(everything, **question).p]


@pytest.mark.parametrize(("track", "measure"), [("location", "location:{}"), ("speed", "{}"), ("visible", "{}")])
def test_sums_agree_with_bedtools(month, need, track, measure):
    need("bedtools")
    theirs = behavgenome.intersect(month, "cleaning", f"BM/{track}", table=True)
    stats.overlap(month, events="cleaning", animals="BM", windows="during", figures=False)
    theirs["measure"] = theirs.label.map(measure.format)
    both = theirs.merge(stats.load(month, "overlap_events"), on=["start", "measure"])
    assert len(both) == len(theirs) >= 14
    value, basis = {"speed": ("mean", "seconds"), "visible": ("share", "recorded_s")}.get(track, ("share", "visible_s"))
    pd.testing.assert_series_equal(both.basis_s, both[basis], check_names=False, rtol=0, atol=1e-6)
    pd.testing.assert_series_equal(both.observed, both[value], check_names=False, rtol=1e-5, atol=1e-6)
