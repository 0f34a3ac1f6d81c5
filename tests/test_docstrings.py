"""The public functions' examples. Each runs in a copy of one small simulated study: `study.toml`, run into `out`."""

import shutil

import pytest

import behavgenome
from tests import docstrings


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    behavgenome.tracks(behavgenome.simulate(folder, days=2, clips=6, fps=2.5), folder / "out")
    return folder


@pytest.mark.parametrize("name", [name for name in docstrings.functions(behavgenome) if name != "demo"])
def test_the_docstring_is_whole_and_its_examples_hold(name, small, here, need):
    if name == "intersect":
        need("bedtools")
    shutil.copytree(small, here, dirs_exist_ok=True)
    docstrings.check(getattr(behavgenome, name))


def test_the_example_of_demo_writes_a_report(demo):
    """The fixture has checked its docstring."""
    assert (demo / "out/report.html").is_file()
