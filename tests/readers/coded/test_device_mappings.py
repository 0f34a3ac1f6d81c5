"""The formats that a ready-made mapping reads."""

import pytest

import behavgenome
from behavgenome.readers import recognise
from tests.helpers import HOUR, records, table, total, write
from tests.readers.coded.helpers import TEN, bouts, drafted, rows

pytestmark = pytest.mark.usefixtures("here")

FED3 = "MM:DD:YYYY hh:mm:ss,Device_Number,Event,Pellet_Count,Retrieval_Time"


def test_fed3_s_events_are_at_their_clock_times():
    events = [(f"5/14/2024 10:0{n}:00", 1, "Pellet" if n % 2 else "Poke", n, n if n % 2 else "nan") for n in range(6)]
    drafted(table("FED001.CSV", FED3, events))
    assert rows().sort("start")["chrom", "label", "start"].rows() == [
        ("d20240514", event[2], TEN + n * 60_000) for n, event in enumerate(events)
    ]


def test_each_feeder_is_observed_during_its_own_file_however_long_the_animal_fasts():
    times = [*(f"10:0{n}:00" for n in range(10)), "22:00:00"]
    for device in (1, 2):
        table(f"FED00{device}.CSV", FED3, [(f"5/{device}/2024 {time}", device, "Pellet", 1, 0.5) for time in times])
    drafted("FED001.CSV", "FED002.CSV")
    assert [record[:3] for record in records("2/observed")] == [("d20240502", TEN, TEN + 12 * HOUR + 1)]


def test_a_real_feeder(data):
    behavgenome.convert(data / "other/fed3.csv", "out", timezone="UTC")
    assert (len(rows(label="Pellet")), len(rows(label="Poke"))) == (128, 188)


def test_intellicage():
    visits = (f"{n}\t901\t2024-05-02 1{n}:00:00.000\t2024-05-02 1{n}:00:10.000\t1\t{n + 1}\n" for n in range(4))
    drafted(write("Visits.txt", "VisitID\tAnimalTag\tStart\tEnd\tCage\tCorner\n" + "".join(visits)))
    assert bouts(animal="901") == [("visit", TEN + n * HOUR, TEN + n * HOUR + 10_000) for n in range(4)]
    assert total("901/observed") == 3 * HOUR + 10_000


def test_each_of_simba_s_videos_has_its_own_timeline():
    walks = [("ratA", "walk", 0.0, 5.0, 0, 149, 5.0), ("ratB", "walk", 1.5, 6.5, 45, 194, 5.0)]
    account = drafted(table("bouts.csv", "Video,Event,Start_time,End Time,Start_frame,End_frame,Bout_time", walks))
    assert records("ratA/behaviour") == [("r_bouts_ratA", 0, 5000, "walk")]
    assert records("ratB/behaviour") == [("r_bouts_ratB", 1500, 6500, "walk")]
    assert total("ratB/observed") == 6500
    assert any("how long its videos are" in note for note in account.notes)


def test_a_lab_s_own_table_of_videos_is_not_taken_for_simba_s():
    own = table("own.csv", "Video,Animal,Event,Start time,End time", [("v1", "Ada", "walk", "0:00:01", "0:00:05")])
    assert recognise.identify(own) is None
