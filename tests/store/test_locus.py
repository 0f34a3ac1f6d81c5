import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import cbc, command, still, tracks


@pytest.fixture(autouse=True)
def study(here):
    cbc(still([0]), "20221030_090000")
    tracks()


def test_clock_time_to_locus_with_the_clip_and_back():
    printed = command("locus", "out", "2022-10-30", "09:01:02.5").stdout
    assert printed.splitlines() == [
        "locus  d20221030:36062501-36062501",  # ten hours have passed at 09:00 on this day
        "time   2022-10-30 09:01:02.500",
        "clip   CamMod_1_20221030_090000_left at 1:02.500, frame 625",
    ]
    assert command("locus", "out", "d20221030:36,062,501").stdout == printed


@pytest.mark.parametrize(
    ("when", "locus", "time"),
    [
        ("30 Oct 2022", "d20221030:1-90000000", "2022-10-30 00:00:00"),
        ("2022-10-30 00:00 to 00:01", "d20221030:1-60000", "2022-10-30 00:00:00"),
        ("d20221030:9000001-9000002", "d20221030:9000001-9000002", "2022-10-30 01:30:00.000+00:00"),
    ],
)
def test_days_ranges_and_the_hour_that_happens_twice(when, locus, time):
    assert behavgenome.locus("out", when)[["locus", "time"]].values.tolist() == [[locus, time]]


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("2022-11-05", "outside the study"),
        ("d20221030:99000000", "1 to 90,000,000"),
        ("noon", "not a date"),
        ("", "not a date"),
    ],
)
def test_mistakes(when, message):
    with pytest.raises(InputError, match=message):
        behavgenome.locus("out", when)
