"""The pipeline on the real engine, offline. Each start of it costs seconds, so a test checks several things."""

import csv
import json
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path

import pytest

import behavgenome
from behavgenome.workflow.nextflow.plan import Parameters
from tests.helpers import NINE, records, table, write
from tests.nextflow import PIPELINE, STUDY_WIDE, assert_as_run, done_again, engine

ODD = """it's "$HOME" (a&b; `c`) é"""
pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]


@pytest.fixture
def nextflow(need, here):
    return engine(need, here)


@pytest.fixture(scope="module")
def first_run(need, tmp_path_factory):
    """The test profile, from a copy of the pipeline whose example a test may change.

    Returns its folder, and what it said. `first` there is a copy of the results, which stays as it is.
    """
    folder = tmp_path_factory.mktemp("nextflow")
    shutil.copytree(PIPELINE, folder / "pipeline")
    with chdir(folder):
        said = engine(need, folder, folder / "pipeline")("-profile", "test")
    shutil.copytree(folder / "results", folder / "first")
    return folder, said


def test_the_test_profile(first_run):
    folder, said = first_run
    assert "2 days (2022-05-12 to 2022-05-13), 2 clips, 1 event" in said
    assert records("BM/recorded", folder / "first")[0][:3] == ("d20220512", NINE, NINE + 90_000)
    assert "cleaning" in (folder / "first/report.html").read_text()
    assert json.loads((folder / "first/pipeline_info/versions.json").read_text())["behavgenome"]
    assert "nextflow" in (folder / "first/pipeline_info/timeline.html").read_text().lower()


def test_it_equals_run_and_resumes_only_what_changed(first_run, need, monkeypatch):
    """A day is added and the log is edited. That an edited log alone changes only `merge` is a test of the tasks."""
    folder, example = first_run[0], Path("pipeline/example")
    monkeypatch.chdir(folder)
    mine = write("results/tracks/mine.bed", "")
    stale = [*Path("results").glob("genome/*.json"), *Path("results").glob("intersections/location.tsv")]
    last_day = (example / "positions_20220513_090000.csv").read_text()
    write(example / "positions_20220514_090000.csv", last_day.replace("2022-05-13", "2022-05-14"))
    log = example / "husbandry.csv"
    log.write_text(log.read_text().replace("cleaning", "washing"))

    engine(need, folder, folder / "pipeline")("-profile", "test", "--intersect", "BM/location", "-resume")
    assert done_again() == Counter(["CLIPS d20220514", "DAY d20220514", "SCHEDULE", *STUDY_WIDE])
    assert mine.exists() and [path.exists() for path in stale] == [False, False]
    mine.unlink()
    assert_as_run(example / "study.toml", "results")
    asked = behavgenome.intersect("results", "washing", "BM/location", table=True)
    (written,) = Path("results/intersections").iterdir()
    with written.open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["event"] == "washing"]
    assert [float(row["seconds"] or 0) for row in rows] == asked["seconds"].fillna(0).tolist() and len(rows) > 1


def test_two_studies_with_copied_inputs_odd_names_and_a_failed_clip(nextflow):
    filmed = behavgenome.simulate(f"data/{ODD}", days=2, clips=2, fps=5)
    text = filmed.read_text().replace('"simulated"', json.dumps(ODD)).replace('"BM"', json.dumps("B'$M"))
    filmed.write_text(text)
    log = filmed.with_name("husbandry.csv")
    log.write_text(log.read_text().replace("BM", "B'$M").replace("cleaning", "$(touch cleaned)"))
    broken = sorted(filmed.parent.glob("predictions/*_left.csv"))[0]
    for camera in ("left", "right"):
        broken.with_name(broken.name.replace("left", camera)).write_bytes(b"\0" * 100)
    rows = [(f"2022-05-{day} 09:00:00", f"2022-05-{day} 09:00:{day}", who, "eat") for day in (12, 13) for who in "AB"]
    table("data/tables 'x'/feeding.csv", "from,to,who,what", rows)
    write("data/coded/map.txt", "from start\nto end\nwho animal\nwhat label\n")
    source = """file = "../tables 'x'/*.csv"\nmapping = "map.txt"\nobserved = "continuous"\n"""
    coded = write("data/coded/study.toml", f'timezone = "UTC"\n[[behaviours]]\n{source}')
    write("copies.config", "process.stageInMode = 'copy'\nprocess.scratch = true\n")

    said = nextflow("--study", "data/*/study.toml", "--outdir", "my results", "--gff", "-c", "copies.config")
    (out,) = Path("my results").glob("it_s*")
    assert_as_run(filmed, out, gff=True)
    assert_as_run(coded, "my results/coded", gff=True)
    assert f"{broken.stem.removeprefix('prediction_')} failed, so its time is not recorded" in said
    warning = said.strip().splitlines()[-1]
    assert warning.startswith(f"WARN: {out.name}: 2 of its clips failed") and said.count("clips failed") == 1
    assert broken.name in Path(warning.partition("See ")[2]).read_text()
    first_day = [end - start for chrom, start, end, _ in records("BC/recorded.bed", out) if chrom == "d20220512"]
    assert first_day == [600_000]
    assert "$(touch cleaned)" in (out / "intersections/location.tsv").read_text()
    scripts = {script.read_text().split()[-1] for script in Path("work").glob("*/*/.command.sh")}
    assert scripts == {"plan", "clips", "schedule", "day", "merge", "intersect", "analyse", "report", "account.txt"}
    staging = [line for run in Path("work").glob("*/*/.command.run") for line in run.read_text().splitlines()]
    assert any("cp -fRL" in line and " files1" in line for line in staging)


def test_one_bad_study_stops_all_before_any_work(nextflow):
    write("bad.toml", 'timezone = "UTC"\n[[recordings]]\nfile = "*.csv"\n')
    said = nextflow("--study", f"{PIPELINE}/example,bad.toml", status=1)
    assert "bad.toml: unknown key 'file' in [[recordings]] number 1. The nearest is files." in said
    assert not done_again() and "Command error" not in said


def test_help_schema_and_configuration_agree(nextflow):
    schema = json.loads((PIPELINE / "nextflow_schema.json").read_text())["properties"]
    said = nextflow("--help")
    assert [name for name in schema if f"--{name} " not in said] == [] and not Path("results").exists()
    settings = nextflow("-flat", "-profile", "slurm,apptainer,gpu", verb="config").splitlines()
    assert {"process.executor = 'slurm'", "apptainer.enabled = true"} < set(settings)
    params = dict(line.removeprefix("params.").split(" = ") for line in settings if line.startswith("params."))
    assert {name: json.loads(value.replace("'", '"')) for name, value in params.items()} == {
        name: about.get("default") for name, about in schema.items()
    }
    for name, field in Parameters.model_fields.items():
        assert field.is_required() or field.default == schema[name].get("default")
