"""The cache, and the jobs that Nextflow hashes, change with the code that they run and with no other."""

import shutil
from pathlib import Path

import pytest

import behavgenome
from behavgenome.pipeline import clip
from behavgenome.pipeline import day as day_stage
from behavgenome.stats import _run as analyses
from behavgenome.store import cache
from tests.helpers import cbc, still, study
from tests.nextflow import planned
from tests.pipeline.test_reruns import watch

EVERY_TASK = {"clips", "schedule", "merge", "analyses", "intersect", "report"}
# For each file or folder of the package, the tasks of Nextflow whose jobs change with it.
TASKS = {
    **{part: set() for part in ("cli", "simulation", "video", "web", "web/page/style.css", "workflow/drafting")},
    **dict.fromkeys(("core", "formats", "identity", "mappings", "pipeline", "sampling", "store"), EVERY_TASK),
    **dict.fromkeys(("readers/trackers", "workflow/nextflow", "a_new_package"), EVERY_TASK),
    "stats": {"analyses", "report"},
    "reporting/report.html": {"report"},
    "workflow/query": {"intersect"},
}


@pytest.fixture
def change(here, monkeypatch):
    """A small study, and a function that changes a part of a copy of the package, which the cache takes for ours."""

    def forget():
        cache.code.cache_clear()
        cache._content.cache_clear()

    def edit(part):
        path = mappings if part == "mappings" else copy / part
        file = path if path.is_file() else path / "added.py"
        file.parent.mkdir(exist_ok=True)
        with file.open("a") as text:
            text.write("\n")
        forget()

    copy = shutil.copytree(cache._PACKAGE, here / "package", ignore=shutil.ignore_patterns("__pycache__"))
    mappings = shutil.copytree(cache.shipped("mappings"), here / "mappings")  # beside the package, as in a checkout
    monkeypatch.setattr(cache, "shipped", lambda name: mappings)
    monkeypatch.setattr(cache, "_PACKAGE", copy)
    cbc(still(range(10)))
    study()
    forget()
    yield edit
    forget()


def test_run_repeats_only_what_the_changed_code_makes(change, monkeypatch):
    monkeypatch.setattr(analyses, "run", lambda *_: [])  # only whether they are asked for matters here
    behavgenome.run("study.toml", "out")
    clips, days, analysed = (watch(monkeypatch, stage) for stage in (clip, day_stage, analyses))

    def after(*parts):
        for part in parts:
            change(part)
        behavgenome.run("study.toml", "out")
        return len(clips), len(days), len(analysed)

    assert after("web/page/style.css", "cli", "video") == (0, 0, 0)
    assert after("stats") == (0, 0, 1)
    assert after("reporting/report.html") == (0, 0, 2)
    assert after("sampling") == (1, 1, 3)
    assert Path("out/report.html").exists()


def test_nextflow_repeats_only_the_tasks_that_run_the_changed_code(change):
    before = planned()
    for part, expected in TASKS.items():
        change(part)
        now = planned()
        assert {name for name in now if now[name] != before[name]} == expected, part
        before = now
