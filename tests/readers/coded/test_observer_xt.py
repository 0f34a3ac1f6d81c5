import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import records, table
from tests.readers.coded.helpers import TEN, bouts, drafted, rows

pytestmark = pytest.mark.usefixtures("here")

EVENTS = [
    (14, 5, 20, "one", "groom", "Bo", "State start"),
    (14, 25, 0, "one", "groom", "Bo", "State stop"),
    (14, 30, 0, "one", "yawn", "wide", "State point"),
    (15, 10, 30, "two", "groom", None, "State start"),
    (15, 40, 0, "two", "groom", None, "State stop"),
]


def export(without=(), events=EVENTS):
    columns = {
        "Date_Time_Absolute_dmy_hmsf": [f"{day}-05-2024 10:00:{s:02}.500" for day, s, *_ in events],
        "Date_dmy": [f"{day}-05-2024" for day, *_ in events],
        "Time_Absolute_hms": [f"10:00:{s:02}" for _, s, *_ in events],
        "Time_Absolute_f": [500] * len(events),
        "Time_Relative_sf": [s + 0.5 for _, s, *_ in events],
        "Subject": ["Ada"] * len(events),
    }
    names = ("Duration_sf", "Observation", "Behavior", "Modifier_1", "Event_Type")
    columns |= {name: [event[at] for event in events] for at, name in enumerate(names, 2)}
    columns = {name: cells for name, cells in columns.items() if not name.startswith(without)}
    return table("log.csv", ",".join(columns), zip(*columns.values(), strict=True))


@pytest.mark.parametrize("without", [(), ("Duration", "Date_dmy")])
def test_each_observation_is_observed_from_its_start_to_its_last_event(without):
    drafted(export(without))
    assert bouts(animal="Ada") == [
        ("groom", TEN + 5500, TEN + 25_500),
        ("groom", TEN + 10_500, TEN + 40_500),
        ("yawn", TEN + 30_500, TEN + 30_501),
    ]
    assert [record[:3] for record in records("Ada/observed")] == [
        ("d20240514", TEN, TEN + 30_501),
        ("d20240515", TEN, TEN + 40_500),
    ]


def test_observations_with_no_date_have_their_own_timelines_and_modifiers_name_recipients():
    behavgenome.convert(export(("Date", "Time_Abs")), "out", animals=["Ada", "Bo"])
    assert rows().sort("chrom", "start")["chrom", "start", "recipient", "note"].rows() == [
        ("r_one", 5500, "Bo", None),
        ("r_one", 30_500, None, "wide"),
        ("r_two", 10_500, None, None),
    ]


def test_an_observation_can_be_chosen_and_read_as_a_video():
    found = behavgenome.read(export(), timezone="UTC", observations=["t*"], times="video")
    assert found[["chrom", "start", "seconds"]].to_numpy().tolist() == [["r_two", 10_500, 30]]


def test_an_unknown_event_type_is_named():
    with pytest.raises(InputError, match=r"row 2.*'Begin'"):
        behavgenome.read(export(events=[(14, 5, 20, "one", "groom", None, "Begin")]), timezone="UTC")
