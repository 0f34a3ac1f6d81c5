"""Tables and datasets in place of files, and analyses that write nothing."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import behavgenome
from behavgenome import InputError
from tests.helpers import HOUR, contents, records, total

pytestmark = pytest.mark.usefixtures("here")
WALK = {"time": np.arange(40) / 2, "x": 100 + 10.0 * np.arange(40), "y": np.full(40, 50.0)}
CLOCK = pd.Timestamp("2024-05-14 10:00", tz="Europe/Paris") + pd.to_timedelta(WALK["time"], "s")


def speeds(animal):
    return {value for *_, value in records(f"{animal}/speed")}


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame(WALK),
        pd.DataFrame(WALK).set_index("time"),
        pd.DataFrame(WALK, index=np.arange(40) * 3),
        pd.DataFrame(WALK | {"time": pd.to_timedelta(WALK["time"], "s")}),
        pl.DataFrame(WALK),
        pl.LazyFrame(WALK).with_columns(time=pl.duration(milliseconds=pl.col("time") * 1000)),
    ],
)
def test_a_table_of_positions(table):
    account = behavgenome.convert(table, "out")
    assert records("animal/visible") == [("r_table", 0, 20_000, "visible")] and speeds("animal") == {20}
    assert "column" not in str(account)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_clock_times_keep_their_zone_and_events_are_a_table_too(library):
    table = pd.DataFrame({"x": WALK["x"], "y": 50}, index=CLOCK)
    if library == "polars":
        table = pl.DataFrame(WALK | {"time": list(CLOCK.to_pydatetime())})
    events = pd.DataFrame({"start": [pd.Timestamp("2024-05-14 09:00:05")], "event": "tone"})
    behavgenome.convert(table, "out", timezone="Europe/London", events=events)
    assert records("animal/visible") == [("d20240514", 9 * HOUR, 9 * HOUR + 20_000, "visible")]
    assert records("events") == [("d20240514", 9 * HOUR + 5000, 9 * HOUR + 5001, "tone")]


def test_a_dict_names_its_tables_and_deeplabcuts_layout_is_kept():
    columns = pd.MultiIndex.from_product([["net"], ["nose"], ["x", "y", "likelihood"]])
    poses = pd.DataFrame(np.column_stack([WALK["x"], WALK["y"], np.ones(40)]), columns=columns)
    poses.columns.names = ["scorer", "bodyparts", "coords"]
    behavgenome.convert({"Ada": poses, "Bo": poses * [2, 1, 1]}, "out", fps=2)
    assert (speeds("Ada"), speeds("Bo")) == ({20}, {40})


def test_behaviour_and_its_observed_time():
    bouts = pd.DataFrame({"start": CLOCK[[2]], "end": CLOCK[[6]], "animal": "Ada", "behaviour": "groom"})
    columns = {name: name for name in bouts}
    observed = pd.DataFrame({"start": CLOCK[[0]], "end": CLOCK[[20]]})
    behavgenome.convert(bouts, "out", timezone="Europe/Paris", columns=columns, observed=observed)
    assert (total("Ada/behaviour"), total("Ada/observed")) == (2000, 10_000)
    assert list(behavgenome.read(bouts, timezone="UTC", columns=columns).time) == ["2024-05-14 08:00:01"]


def test_an_error_names_the_argument_and_the_row():
    with pytest.raises(InputError, match=r"^the data given as files \(Bo\), row 3: .*'far'"):
        behavgenome.convert({"Bo": pd.DataFrame({"time": [0, 1], "x": [1, "far"], "y": 1})}, "out")


def test_validate():
    seen = pd.DataFrame({"clip": "a", "frame": [1, 2], "animal": "BM", "location": "perch"})
    assert behavgenome.validate(seen.assign(location=["perch", "floor"]), seen).scores.share["location"] == 0.5


class Dataset:
    """The parts of xarray's interface that a movement dataset is read through, for one individual and keypoint."""

    data_vars, coords, dims = ("position",), (), ("time", "space")

    def __init__(self, values, **attrs):
        self.values, self.attrs = values, attrs

    def __getitem__(self, name):
        return self if name == "position" else Dataset(np.arange(40) / (self.attrs.get("fps") or 1))

    def transpose(self, *dims):
        return self


def test_a_dataset_in_seconds_or_in_frames():
    position = np.column_stack([WALK["x"], WALK["y"]])
    behavgenome.convert(Dataset(position, time_unit="seconds", fps=4), "out")
    assert speeds("individual") == {40}
    behavgenome.convert(Dataset(position, time_unit="frames"), "out", fps=2)
    assert speeds("individual") == {20}


def test_an_analysis_hands_back_its_figures_and_writes_nothing():
    behavgenome.convert(pd.DataFrame(WALK | {"time": CLOCK}), "out", timezone="UTC")
    before = contents("out")
    found = behavgenome.stats.measures("out", write=False)
    name = next(iter(found.figures))
    assert found.figures[name].axes and found.figures[name] is found.figures[name]
    assert found.tables["measures"].equals(found) and list(found.attrs) == ["summary"]
    assert contents("out") == before

    ratings = pl.DataFrame({"animal": ["BM", "BM"], "rater": ["EW", "JC"], "Boldness": [6, 5]})
    assert list(behavgenome.stats.personality(ratings, kind="traits").score) == [5.5]
