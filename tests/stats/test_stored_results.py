"""Results are read back with the types that they were made with, also from the TSV files of format version 1."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import behavgenome
from behavgenome import stats
from behavgenome.stats import _stored as load
from tests.helpers import write
from tests.stats.helpers import coded, hour_long, pacing

pytestmark = pytest.mark.usefixtures("here")
LIGHTS = 'lights = { on = "08:00", off = "20:00" }'


def assert_exports_alone_give_the_same(out):
    typed = {name: load.read(out, name) for name in load.names(out)}
    page = behavgenome.report(out).read_bytes()
    for name, table in typed.items():
        Path(out, f"stats/{name}.parquet").unlink()
        exported = load.read(out, name)
        if len(table):  # a TSV file does not say whether 3 is a whole number
            assert (
                exported.select(pl.col(pl.String, pl.Boolean)).schema
                == table.select(pl.col(pl.String, pl.Boolean)).schema
            )
        assert_frame_equal(exported, table, check_dtypes=False)
    assert behavgenome.report(out).read_bytes() == page
    behavgenome.view(out).close()


@pytest.mark.slow
def test_real_mice_with_lights_and_no_groups_get_their_report(data):
    source = f'file = "{data}/pergola/feeding.csv"\nmapping = "phecomp"'
    write("study.toml", f'timezone = "Europe/Madrid"\n{LIGHTS}\n[[behaviours]]\n{source}')
    assert "for dark against" in behavgenome.run("study.toml", "out").report.read_text()
    assert_exports_alone_give_the_same("out")


@pytest.mark.parametrize("names", [("1", "007"), ("NA", "true")])
def test_names_that_look_like_other_things_stay_names(names):
    bouts = [bout for name in names for hour in (9, 22) for bout in pacing(12, lambda day: 5 + day % 3, name, hour)]
    coded(bouts, hour_long([2, 9], "2", names[0]), days=12, top=LIGHTS)
    stats.measures("out", figures=False)
    stats.overlap("out", figures=False)
    stats.compare("out", figures=False)
    for name in ("measures", "compare_animals"):
        assert set(stats.load("out", name).animal) == set(names)
    assert set(stats.load("out", "overlap").event) == {"2"}
    assert f"{names[1]} was coded most as pacing" in behavgenome.report("out").read_text()
    assert_exports_alone_give_the_same("out")


def test_a_filmed_study_reads_alike_from_its_exports(demo):
    shutil.copytree(demo / "out", "out", ignore=shutil.ignore_patterns(".behavgenome"))
    assert_exports_alone_give_the_same("out")


def test_an_export_that_was_saved_from_a_spreadsheet_changes_nothing():
    coded(pacing(5, lambda day: 10), days=5)
    made = stats.measures("out", figures=False)
    write("out/stats/measures.tsv", "animal;day\nA;02/05/2022\n")
    assert stats.load("out", "measures").value.tolist() == pytest.approx(made.value.tolist(), abs=1e-6, nan_ok=True)
