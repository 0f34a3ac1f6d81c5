"""Collars and TriKinetics' monitors."""

import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import HOUR, records, total, write
from tests.readers.coded.helpers import TEN, drafted, rows

pytestmark = pytest.mark.usefixtures("here")

MINUTE = 60_000


def awd(counts, start="14-May-2024\n10:00", code=" 4 "):
    return write("collar.AWD", f"m1\n{start}\n{code}\n00\nV000001\nX\n" + "".join(f"{count}\n" for count in counts))


def test_awd():
    drafted(awd(range(10)))
    assert [record[:3] for record in records("m1/observed")] == [("d20240514", TEN, TEN + 10 * MINUTE)]
    assert [record[3] for record in records("m1/activity.bedGraph")] == [10, 35]


def test_a_collar_counts_on_when_the_clocks_change():
    file = awd(["1 , 0.50 M"] * 36, "27-Oct-2024\n00:30", "20")
    account = behavgenome.convert(file, "out", timezone="Europe/London", animals=["Ada"])
    assert (total("Ada/observed"), rows()["value"].sum()) == (3 * HOUR, 36)
    assert any("second channel" in note for note in account.notes)


def test_a_collar_that_counts_nothing_is_named():
    assert any("m1 is zero" in note for note in behavgenome.convert(awd([0, 0]), "out", timezone="UTC").notes)


@pytest.mark.parametrize(("counts", "code", "problem"), [([1, "x"], "4", "row 9.*'x'"), ([1], "7", "row 4.*duration")])
def test_a_bad_awd_line_is_named(counts, code, problem):
    with pytest.raises(InputError, match=problem):
        behavgenome.read(awd(counts, code=code), timezone="UTC")


def actiware(epochs):
    top = ['"Actiware Export File  (Version 05.00 )"', '"Identity:","Ada"', '"Epoch Length:","30","seconds",""']
    top += ['"DAILY","1","NaN",'] * 140 + ['"Line","Date","Time","Marker","Interval Status",', ""]
    top += ['"Line","Date","Time","Off-Wrist Status","Activity","White Light","Interval Status",', ""]
    lines = ["".join(f'"{cell}",' for cell in (n, *epoch)) for n, epoch in enumerate(epochs, 1)]
    return write("watch.csv", "\r\n".join([*top, *lines]))


def test_actiware_leaves_out_epochs_that_were_off_excluded_or_lost():
    drafted(
        actiware(
            [
                ("04/07/2024", "23:59:00", 0, 10, 0.1, "ACTIVE"),
                ("04/07/2024", "23:59:30", 1, 99, 0.1, "ACTIVE"),
                ("05/07/2024", "00:00:00", 0, 20, 0.1, "REST"),
                ("05/07/2024", "00:00:30", 0, 0, 0.1, "REST"),
                ("05/07/2024", "00:01:00", 0, 99, 0.1, "EXCLUDED"),
                ("05/07/2024", "00:01:30", 0, "NaN", 0.1, "REST"),
            ]
        )
    )
    assert rows(animal="Ada")["chrom", "value"].rows() == [("d20240704", 10), ("d20240705", 20)]
    assert total("Ada/observed") == 90_000


def test_an_actiware_time_that_does_not_fit_its_line_is_named():
    file = actiware([("14/07/2024", time, 0, 1, 0.1, "REST") for time in ("10:00:00", "10:20:00")])
    with pytest.raises(InputError, match="10:20:00"):
        behavgenome.read(file, timezone="UTC")


def monitor(readings, day="14 May 24"):
    lines = (
        "\t".join(map(str, [n, day, time, status, 0, 0, 0, kind, 0, 0, 3 * (status == 1), 1, *[0] * 30])) + "\n"
        for n, (time, status, kind) in enumerate(readings, 1)
    )
    return write("Monitor1.txt", "".join(lines))


def test_dam_readings_that_failed_are_not_observed():
    account = drafted(monitor([(f"10:{n:02}:00", 51 if 4 <= n < 8 else 1, 0) for n in range(12)]))
    assert len(account.animals) == 32
    assert rows(animal="Monitor1_01")["value"].sum() == 24
    observed = [((start - TEN) / MINUTE, (end - TEN) / MINUTE) for _, start, end, _ in records("Monitor1_32/observed")]
    assert observed == [(-1, 3), (7, 11)]


def test_dam_through_the_hour_that_happens_twice_with_several_kinds_of_data():
    times = ["00:30:00", "01:00:00", "01:30:00", "01:00:00", "01:30:00", "02:00:00"]
    file = monitor([(time, 1, kind) for time in times for kind in ("CT", "Pn")], "27 Oct 24")
    found = behavgenome.read(file, timezone="Europe/London").query("animal == 'Monitor1_01'")
    assert list(found["start"]) == [n * HOUR // 2 for n in range(6)]


def test_a_real_monitor(data):
    found = behavgenome.read(data / "other/dam_monitor.txt", timezone="UTC").groupby("animal")["value"].sum()
    assert (found["dam_monitor_09"], found["dam_monitor_10"]) == (2527, 2376)
