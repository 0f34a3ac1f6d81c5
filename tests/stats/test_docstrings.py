"""The examples of `behavgenome.stats`. Each runs in a copy of the simulated month, whose output folder is `out`."""

import shutil

import pytest

from behavgenome import stats
from tests import docstrings

NEEDS = {"states": "hmmlearn", "individuality": "torch"}


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=pytest.mark.slow) if n in NEEDS else n for n in docstrings.functions(stats)]
)
def test_the_docstring_is_whole_and_its_examples_hold(name, month, here):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    shutil.copytree(month, "out")
    docstrings.check(getattr(stats, name))
