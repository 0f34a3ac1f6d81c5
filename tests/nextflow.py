"""Starting the pipeline or one of its tasks, and reading what it did."""

import csv
import io
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from pathlib import Path
from tempfile import mkdtemp

import pytest

import behavgenome
from behavgenome.cli.main import stage
from behavgenome.core.installation import shipped
from tests.helpers import contents

PIPELINE = shipped("nextflow")
STUDY_WIDE = ["MERGE", "ANALYSE", "ANALYSE", "INTERSECT", "REPORT"]


def engine(need, here, pipeline=PIPELINE):
    """A function that starts Nextflow offline, and returns what it said."""
    need("nextflow", "bedtools")
    env = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "NXF_HOME": str(here / ".home"),
        "NXF_OFFLINE": "true",
        "NXF_ANSI_LOG": "false",
    }

    def start(*arguments, verb="run", status=0):
        words = ["nextflow", verb, pipeline / "main.nf", *arguments]
        done = subprocess.run(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env, timeout=900)
        assert done.returncode == status, done.stdout
        return done.stdout

    return start


def done_again(out="results"):
    """The tasks that ran, besides the two that always do. A task of one day is given with its day."""
    with Path(out, "pipeline_info/trace.tsv").open() as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["status"] != "CACHED"]
    named = [(row["process"].partition(":")[2], row["tag"].split()[-1]) for row in rows]
    tasks = (f"{name} {last}" if name in ("TRACK", "CLIPS", "DAY") else name for name, last in named)
    return Counter(tasks) - Counter(["PLAN", "PUBLISH"])


def assert_as_run(study, out, **options):
    """Every file of `run` is there, with the same bytes. provenance.json also lists the intersections."""
    own = Path(out).with_name(f"{Path(out).name}-run")
    behavgenome.run(study, own, keep_going=True, **options)
    ours, theirs = contents(out), contents(own)
    assert any(name.startswith("tracks/") for name in theirs) and any(name.startswith("stats/") for name in theirs)
    assert {name for name in ours if not name.startswith(("intersections/", "pipeline_info/"))} == theirs.keys()
    assert [name for name in theirs if ours[name] != theirs[name]] == ["provenance.json"]
    mine, other = (json.loads(files["provenance.json"]) for files in (ours, theirs))
    assert (mine["inputs"], mine["settings"]) == (other["inputs"], other["settings"])


def task(name, job, **inputs):
    """A list of inputs is staged under numbers."""
    folder = Path(mkdtemp(dir=Path.cwd()))
    for kind, given in inputs.items():
        for n, path in enumerate(given, 1) if isinstance(given, list) else [("", given)]:
            (shutil.copytree if Path(path).is_dir() else shutil.copyfile)(path, folder / f"{kind}{n}")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(job.encode())))
        stage(name)
    return folder


def listed(folder):
    return json.loads((folder / "tasks.json").read_text())


def planned(**params):
    request = {"params": {"study": "study.toml", **params}, "launch": str(Path.cwd()), "work": str(Path.cwd() / "work")}
    found = listed(task("plan", json.dumps(request)))
    return found.get("error") or found["studies"][0]
