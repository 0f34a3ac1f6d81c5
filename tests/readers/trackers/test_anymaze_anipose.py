import pytest

import behavgenome
from behavgenome.core.errors import InputError
from tests.helpers import records, table, total

pytestmark = pytest.mark.usefixtures("here")
ANYMAZE = "Time,Centre position X,Centre position Y"


def speeds(animal="animal"):
    return {value for *_, value in records(f"{animal}/speed.bedGraph")}


def spans(track):
    return [record[1:] for record in records(track)]


@pytest.mark.parametrize(
    ("header", "time", "options", "speed"),
    [
        (ANYMAZE, "0:00:{:06.3f}", {}, 20),
        ("Time (s),Centre posn X,Centre posn Y", "{}", {}, 20),
        ("Time,Center position X (mm),Center position Y (mm)", "{}", {}, 2),
        (ANYMAZE, "14:30:{:06.3f}", {"start": "2024-05-14"}, 20),
    ],
)
def test_anymaze_times_and_headings(header, time, options, speed):
    rows = [(time.format(n / 2), 100 + 10 * n, 50) for n in range(40)]
    behavgenome.convert(table("test1.csv", header, rows), "out", **options)
    assert total("animal/visible") == 20_000
    assert speeds() == {speed}


@pytest.mark.parametrize(
    ("times", "start", "days"),
    [
        (["0:00:00.0", "0:00:00.5", "25:00:00.0", "25:00:00.5"], "2024-05-14 09:00", [9 * 3600, 10 * 3600]),
        (["23:59:59.0", "23:59:59.5", "00:00:00.0", "00:00:00.5"], "2024-05-14", [86_399, 0]),
    ],
)
def test_a_stopwatch_may_pass_a_day_and_a_clock_may_pass_midnight(times, start, days):
    behavgenome.convert(table("t.csv", ANYMAZE, [(time, 9 + n, 5) for n, time in enumerate(times)]), "out", start=start)
    expected = [(day, at * 1000, at * 1000 + 1000) for day, at in zip(["d20240514", "d20240515"], days, strict=True)]
    assert [record[:3] for record in records("animal/visible")] == expected


def test_anymaze_zones_and_behaviour_with_every_column_accounted_for():
    header = f"{ANYMAZE},Head position X,Speed,In Arena,In Centre,Freezing,Freezing score"
    rows = [(n / 2, 100 + 10 * n, 50, 3, 0, 1, int(n >= 30), int(4 <= n < 10), 7 * n) for n in range(40)]
    rows[0] = (0, None, "#N/A", *rows[0][3:])
    account = str(behavgenome.convert(table("test1.csv", header, rows), "out"))
    assert spans("animal/location") == [(500, 15_000, "Arena"), (15_000, 20_000, "Centre")]
    assert spans("animal/behaviour") == [(2000, 5000, "Freezing")]
    assert "not read: 'Freezing score' in test1.csv." in account


@pytest.mark.parametrize(("leap", "visible", "frozen"), [(1, 20_000, 10_100), (300, 10_000, 100)])
def test_anymaze_writes_no_rows_for_rest(leap, visible, frozen):
    before = [(n / 10, 100 + 2 * n, 50, int(n == 49)) for n in range(50)]
    after = [(15 + n / 10, 198 + leap + 2 * n, 50, 0) for n in range(50)]
    behavgenome.convert(table("test1.csv", f"{ANYMAZE},Freezing", before + after), "out")
    assert (total("animal/visible"), total("animal/behaviour")) == (visible, frozen)


def anipose(unsure=(0.5, 2, 0.99), tail=",M_00,center_0,fnum"):
    """It climbs 1 unit a frame. Frames 10 to 19 have the `unsure` error, cameras and score."""
    values = ("x", "y", "z", "error", "ncams", "score")
    header = ",".join(f"{point}_{value}" for point in ("nose", "tail") for value in values) + tail
    quality = [unsure if 10 <= n < 20 else (0.5, 2, 0.99) for n in range(40)]
    return table("t.csv", header, [(5, 2, n, *own, 8, 2, n, *own, 1, 0, n) for n, own in enumerate(quality)])


def test_anipose_speed_is_in_three_dimensions():
    account = str(behavgenome.convert(anipose(), "out", fps=2))
    assert (total("animal/visible"), speeds()) == (20_000, {2})
    assert "not read" not in account


@pytest.mark.parametrize("unsure", [(0.5, 1, 0.99), (10, None, None), (250, 3, 0.99), (0.5, 3, 0.2)])
def test_anipose_keypoints_that_were_filled_in_or_doubtful_are_not_seen(unsure):
    behavgenome.convert(anipose(unsure), "out", fps=2)
    assert total("animal/visible") == 15_000


def test_anipose_names_other_columns_and_a_missing_axis():
    assert "not read: 'light'" in str(behavgenome.convert(anipose(tail=",light,center_0,fnum"), "out", fps=2))
    with pytest.raises(InputError, match="no column ear_y"):
        behavgenome.convert(anipose(tail=",ear_x,ear_z,fnum"), "out", fps=2)
