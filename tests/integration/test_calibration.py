"""A small, seeded part of benchmarks/calibration.py and benchmarks/sham.py."""

import pytest

from benchmarks import calibration, sham

pytestmark = pytest.mark.slow


def rates(trial, design, studies):
    return calibration.rates(trial(design, seed) for seed in range(studies))


@pytest.mark.parametrize("design", ["all at once", "drift, events early"])
def test_no_effect_is_seldom_found(design):
    found = rates(calibration.no_effect, calibration.NO_EFFECT[design], 40)
    assert 0.01 < found["`overlap`"] <= 0.07
    assert found["Covered"] >= 0.93
    assert found["Space use"] <= 0.07
    assert 0.01 < found["Alarms"] <= 0.07
    assert found["Pairs of days"] > 0.3  # the published test, on the same studies
    assert found["Shuffled anywhere"] > 0.1


def test_a_run_of_event_days_is_seldom_found():
    """Such a run is one block, so a study's tests rise and fall together, and 40 studies give a rough figure."""
    found = rates(calibration.no_effect, calibration.NO_EFFECT["events on ten days in a row"], 40)
    assert max(found["`overlap`"], found["Space use"]) <= 0.12


def test_a_doubling_is_found():
    found = rates(calibration.effect, calibration.EFFECT["doubled"], 40)
    assert found["Found in one animal"] >= 0.8
    assert found["Covered"] >= 0.93


def test_a_harmless_event_is_seldom_blamed_beside_a_strong_one():
    found = rates(calibration.beside, calibration.BESIDE["harmless, 4 of them within the others"], 40)
    assert found["On the perch"] <= 0.1
    assert found["Any q"] <= 0.1
    assert found["Real one found"] >= 0.9


def test_an_effect_that_ends_with_the_event_is_seldom_found_after_it():
    found = rates(calibration.no_aftermath, calibration.ENDING["tripled in ten events of 8 hours"], 40)
    assert max(found.values()) <= 0.1


def test_an_event_that_only_brings_animals_into_view_does_not_move_them():
    design = calibration.Habits(in_view=2.5)
    assert rates(calibration.effect, design, 40)["Found in one animal"] <= 0.05


def test_groups_that_do_not_differ_seldom_seem_to():
    found = rates(calibration.groups, calibration.GROUPS["12 cages"], 50)
    assert (found["Groups"] + found["Phases"] + found["Change"]) / 3 <= 0.07
    assert found["Covered"] >= 0.93
    assert found["Animal-days as units"] > 0.3


def test_sham_events_in_real_data_give_uniform_p(data, tmp_path):
    for name, p in sham.cases(data, tmp_path, 40).items():
        assert len(p) > 400, name
        assert (p <= 0.05).mean() <= 0.07, name
        assert [(p <= level).mean() for level in (0.25, 0.5)] == pytest.approx([0.25, 0.5], abs=0.07), name
