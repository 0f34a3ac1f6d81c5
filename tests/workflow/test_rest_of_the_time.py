"""What intersect counts as the time outside a coded behaviour."""

import pytest

import behavgenome
from tests.workflow.test_init_questions import dlc, init
from tests.workflow.test_init_sessions import boris

pytestmark = pytest.mark.usefixtures("here")


def test_the_rest_of_the_time_leaves_out_what_nobody_coded(need):
    need("bedtools")
    for video in ("a", "b"):
        dlc(f"{video}.csv")
    boris("a_boris.csv", "a")
    behavgenome.tracks(init(animals=["Ada"]), "out")
    found = behavgenome.intersect("out", track="visible", against="behaviour:rear", total=True, rest=True)
    assert found.seconds.tolist() == [1, 9]
