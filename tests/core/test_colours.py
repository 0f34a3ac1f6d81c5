from itertools import combinations

import pytest

from behavgenome.core.colours import LEAST, SAFE, apart, clearance, colour, series
from behavgenome.simulation.cage import ZONES


def closest(colours):
    return min(clearance([a], [b])[0] for a, b in combinations(colours, 2))


def test_red_and_green_are_close_for_some_and_black_and_white_for_nobody():
    assert clearance([(0, 0, 0)], [(255, 255, 255)])[0] == pytest.approx(1, abs=0.001)
    assert clearance([(214, 39, 40)], [(44, 160, 44)])[0] < LEAST


@pytest.mark.parametrize("stem", ["state_", "Zone ", ""])
def test_numbered_labels_differ_in_the_files(stem):
    assert closest([colour(f"{stem}{number}") for number in range(1, len(SAFE) + 1)]) >= LEAST


@pytest.mark.parametrize("seed", range(10))
def test_labels_side_by_side_differ(seed):
    labels = [f"{seed} {letter}" for letter in "abcdefghijklmn"] + ["water", "drinking"]
    found = apart(labels)
    assert closest(found.values()) >= LEAST
    assert found == apart(reversed(labels))
    assert found.items() <= apart(labels, ["play", "groom"]).items()


def test_the_zones_of_a_cbc_cage_keep_their_colours():
    zones = [zone for zone in ZONES if zone != "top_hose"] + ["enrichment", "other"]
    assert apart(zones) == {zone: colour(zone) for zone in zones}


def test_twenty_animals_differ():
    assert closest(series(20)) >= LEAST
    assert len(series(500)) == 500
