import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import behavgenome
from behavgenome.video import _libraries as libraries
from tests.helpers import write

WATCH = """
import os, sys

def watch(event, arguments):
    words = str(arguments[1]).replace("'", " ").split() if event == "subprocess.Popen" else []
    fetching = {"pip", "uv", "curl", "wget"} & set(words)
    if fetching or event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        with open(os.environ["ATTEMPTS"], "a") as log:
            print(event, arguments, file=log)
        raise OSError("the network is unreachable")

sys.addaudithook(watch)
"""


def _needs(names):
    if missing := [name for name in names if find_spec(name) is None]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the video extra is not installed: no {missing[0]}")


@pytest.fixture(scope="session")
def codecs():
    _needs(libraries.CODECS)


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    _needs(libraries.NETWORKS)
    with pytest.MonkeyPatch.context() as patch:
        for name in ("XDG_CACHE_HOME", "YOLO_CONFIG_DIR"):
            patch.setenv(name, str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def watched(networks, tmp_path_factory):
    """An environment that stops and logs each attempt. Libraries hold back in CI, so it does not say that it is."""
    folder = tmp_path_factory.mktemp("watch")
    write(folder / "sitecustomize.py", WATCH)
    kept = {k: v for k, v in os.environ.items() if k not in ("CI", "PYTEST_CURRENT_TEST", "YOLO_OFFLINE")}
    path = os.pathsep.join([str(folder), str(Path(behavgenome.__file__).parents[1])])
    return kept | {"PYTHONPATH": path, "ATTEMPTS": str(write(folder / "attempts", "")), "HOME": str(folder)}


@pytest.fixture(scope="session")
def offline(watched):
    """`offline(folder, *words)` runs a command, which must succeed and must not reach for the network."""

    def command(folder, *words):
        program = [sys.executable, "-m", "behavgenome", *words]
        done = subprocess.run(program, cwd=folder, env=watched, capture_output=True, text=True)
        assert (done.returncode, done.stderr, Path(watched["ATTEMPTS"]).read_text()) == (0, "", "")

    return command


@pytest.fixture(scope="session")
def rendered(offline, tmp_path_factory):
    """A study of rendered clips, with labelled frames and no model. Tests must not change it."""
    folder = tmp_path_factory.mktemp("rendered")
    offline(folder, "simulate", ".", "--video", "--clips=3", "--seconds=20", "--fps=6")
    return folder


@pytest.fixture(scope="session")
def model(networks):
    """Stored weights that know the rendered animals. The README beside them says how they were made."""
    return Path(__file__).parent / "rendered/model.pt"


@pytest.fixture
def tiny(here):
    """The whole study of format version 1, in the working folder. Its model tracks a clip in a moment."""
    shutil.copytree(Path(__file__).parents[1] / "format1/whole", here, dirs_exist_ok=True)
