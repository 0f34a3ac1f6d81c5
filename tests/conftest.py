import os
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

import behavgenome
from tests import docstrings
from tests.helpers import lacking

# Tests run side by side, where threads that spin while they wait would take the cores from the other tests.
os.environ.setdefault("OMP_WAIT_POLICY", "passive")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real public files beside the checkout."""
    if not DATA.is_dir():
        lacking("the real files are not in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def need():
    """need("bedtools") skips a test on a machine without the program, and fails it in CI."""

    def check(*programs):
        for program in programs:
            if not shutil.which(program):
                lacking(f"{program} is not installed")

    return check


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The demo's folder, with its results in out/. Tests must not change it.

    The example in its docstring makes it, so that the demo is not run a second time for that.
    """
    with chdir(tmp_path_factory.mktemp("demo")):
        docstrings.check(behavgenome.demo)
        return Path.cwd() / "behavgenome-demo"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def chromium(need):
    need("chromium")
    from tests.chromium import launched

    with launched() as browser:
        yield browser


@pytest.fixture
def visit(chromium):
    """Open an address at laptop width. The test fails on any console error, or any request that leaves the site."""
    from tests.chromium import LAPTOP

    context, faults = chromium.new_context(viewport=LAPTOP), []
    context.set_default_timeout(20_000)

    def open_page(address):
        page, site = context.new_page(), (address.partition("#")[0], "data:", "blob:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda request: request.url.startswith(site) or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert not faults, "\n".join(faults)
