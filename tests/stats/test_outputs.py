"""The commands, what `run` does, and the files that they leave."""

import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

from behavgenome import InputError, report, stats
from behavgenome.cli.main import app
from behavgenome.core.measures import KINDS, kind_of
from behavgenome.stats import _run
from behavgenome.stats import _stored as load
from behavgenome.stats._data import loading
from behavgenome.stats._overlap import sentences
from behavgenome.stats._registry import ANALYSES
from behavgenome.store.output import Output
from tests import helpers
from tests.stats.helpers import coded, hour_long, pacing

pytestmark = pytest.mark.usefixtures("here")


def texts(path):
    return "".join(ElementTree.parse(path).getroot().itertext())


@pytest.mark.slow
def test_the_quick_analyses_say_what_they_skipped_and_repeat_exactly(month):
    for copy in ("a", "b"):
        shutil.copytree(month, copy)
        lines = _run.run(copy)
    assert "times as long at the top balcony during cleaning" in lines[1]
    assert lines[-2:] == [
        "Skipped compare: a comparison needs at least 2 cages on each side.",
        "Skipped personality: the study has no ratings.",
    ]
    assert helpers.contents("a") == helpers.contents("b")
    assert {"overlap", "space_use", "measures", "profile_actogram"} <= {
        path.stem for path in Path("a/figures").glob("*.png")
    }
    assert sentences.by_event(load.read("a", "overlap"), 2)["Event: cleaning"][0] == lines[1].strip()


@pytest.mark.slow
def test_a_log_in_free_text_does_not_bury_the_finding(month):
    shutil.copytree(month, "out")
    stats.overlap("out", figures=False)
    table = load.read("out", "overlap")
    once = table.filter(event="cleaning").head(1).with_columns(n_events=pl.lit(1, pl.Int64), verdict=pl.lit("unclear"))
    notes = (once.with_columns(event=pl.lit(f"a note {number}")) for number in range(100))
    said = sentences.by_event(pl.concat([*notes, table]))
    real = [f"Event: {label}" for label in sentences.labels(table)]
    assert list(said)[: len(real)] == real and real[0] == "Event: cleaning"
    assert len(said) == 21 and f"has {80 + len(real)} more labels" in said["Other events"][0]


@pytest.mark.slow
def test_reading_less_changes_no_number(month):
    everything = loading.load(Output.open(month), measures=loading.EVERY, occupancy=True)
    for name, measure in everything.animals["BM"].measures.items():
        alone = loading.load(Output.open(month), measures=name, animals="BM").animals["BM"].measures[name]
        np.testing.assert_array_equal(alone.values(everything.days.whole), measure.values(everything.days.whole))


def test_the_report_gives_the_alarm_rate_that_was_used(month):
    shutil.copytree(month, "out")
    stats.space_use("out", false_alarm_rate=0.002, figures=False)
    text = report("out").read_text()
    assert "flags up to 0.2%" in text and "false alarm rate of 0.2%" in text


def test_damaged_files_are_named(month):
    shutil.copytree(month, "out")
    stats.measures("out", figures=False)
    Path("out/stats/measures.parquet").write_text("cut off")
    with pytest.raises(InputError, match=r"measures\.parquet: is not as the analysis wrote it"):
        stats.load("out", "measures")
    next(Path("out/samples").iterdir()).write_text("cut off")
    with pytest.raises(InputError, match="parquet: is damaged"):
        stats.measures("out")


def test_a_study_in_which_nobody_was_seen():
    helpers.cbc([])
    helpers.tracks(log="start,end,event\n2022-05-12 09:00,2022-05-12 09:05,vet\n")
    text = "\n".join(_run.run("out"))
    assert "Skipped space-use: no animal was seen in a zone." in text
    assert "Skipped measures: no animal was ever seen." in text
    assert "vet could not be tested" in text


@pytest.mark.parametrize(
    ("words", "figure", "label"),
    [
        ("overlap --event cleaning --animal bm", "overlap-cleaning", "location:top_balcony"),
        ("space-use --hourly", "space_use_occupancy", "cleaning"),
        ("measures", "measures_transitions", "top_balcony"),
        ("compare --unit animal --measure moving", "compare_course", "moving"),
        ("profile --event cleaning --measure tag:elevated", "profile", "control days"),
        ("profile --by location --measure speed", "profile_states", "px/s"),
        ("profile --against proximity --bin 2min", "profile_correlation", "Pearson"),
        pytest.param("states --states 2 --measure moving --bin 5min", "states", "state_2", marks=pytest.mark.slow),
    ],
)
def test_each_command_draws(month, words, figure, label):
    name, *options = words.split()
    if name == "states":
        pytest.importorskip("hmmlearn")
    done = CliRunner().invoke(app, ["stats", name, str(month), *options], catch_exceptions=False)
    assert (done.exit_code, "Tables in" in done.output) == (0, True)
    assert label in texts(month / f"figures/{figure}.svg")
    assert (month / f"figures/{figure}.png").read_bytes().startswith(b"\x89PNG")


def test_a_plain_table_gets_a_folder_of_results(data):
    done = CliRunner().invoke(app, ["stats", "pca", str(data / "mwm/mice_long.csv"), "--draws", "200"])
    assert "55 animals in 3 groups over 7 sessions" in done.output
    assert "Pool time" in texts("mice_long-results/figures/pca.svg")


def test_users_names_stay_text():
    label, animal = "=1+$\\x{$<b>../é", "007"
    coded(pacing(14, lambda day: 10 + day % 3, animal), hour_long([2, 9], label, animal), days=14)
    stats.overlap("out")
    assert f"\n'{label}\t007\t" in Path("out/stats/overlap.tsv").read_text()
    assert stats.load("out", "overlap")[["event", "animal"]].iloc[0].tolist() == [label, animal]
    assert all(label in texts(path) for path in Path("out/figures").glob("*.svg"))
    assert len(list(Path("out/figures").iterdir())) == 6


def test_run_says_where_it_kept_a_result_that_was_edited():
    coded(pacing(5, lambda day: 10), days=5)
    stats.measures("out", figures=False)
    Path("out/stats/measures.tsv").write_text("mine")
    assert "stats/measures.edited1.tsv" in _run.run("out")[-1]


def test_results_go_when_the_data_change():
    coded(pacing(5, lambda day: 10), days=5)
    stats.measures("out", figures=False)
    coded(pacing(5, lambda day: 20), days=5)
    with pytest.raises(InputError, match="has no table 'measures'"):
        stats.load("out", "measures")


def test_the_package_loads_no_heavy_library_until_it_is_used():
    code = "import sys, behavgenome.cli.main; print({'numpy', 'scipy', 'matplotlib', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
    assert all(callable(getattr(stats, name)) for name in stats.__all__)  # no module hides a function


def test_no_analysis_loads_matplotlib_or_scipy_until_it_needs_them():
    code = "import sys, behavgenome.reporting.page as p; [a.parts for a in p.ANALYSES]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "behavgenome.stats._overlap.plots" in loaded and not {"matplotlib", "scipy", "torch"} & set(loaded)


def test_the_registry_has_every_public_analysis_and_run_has_steps_for_those_in_a_group():
    assert {analysis.function().__name__ for analysis in ANALYSES} == set(stats.__all__) - {"load"}
    for analysis in ANALYSES:
        assert analysis.function().__name__ == analysis.table
        assert bool(analysis.group) == bool(analysis.parts.steps)


def test_every_measure_has_words_and_the_denominator_that_its_words_name(month):
    assert all(bool(kind.doing) != bool(kind.noun) for kind in KINDS)
    words = {
        "recorded": "recorded time",
        "visible": "time in view",
        "speed": "time with a known speed",
        "together": "time in which it and a cage mate were both in view",
    }
    measures = loading.load(Output.open(month), measures=loading.EVERY).animals["BM"].measures.values()
    assert {(m.basis.name, kind_of(m.name).of) for m in measures} == set(words.items())
