import hashlib
import os
import shutil
import subprocess
import sys
from importlib.metadata import version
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


def _recipe():
    """All that a trained model depends on, but for the version of Python."""
    sources = sorted([*Path(behavgenome.__file__).parent.rglob("*.py"), Path(__file__)])
    texts = [*(path.read_text() for path in sources), *map(version, ["torch", "ultralytics"])]
    return hashlib.sha256("".join(texts).encode()).hexdigest()


@pytest.fixture(scope="session")
def study(watched, tmp_path_factory, pytestconfig):
    """A rendered study, trained and run. Tests must not change it.

    Training takes minutes, so pytest's cache keeps the model for as long as its recipe holds.
    """
    folder, kept = tmp_path_factory.mktemp("video"), pytestconfig.cache.mkdir("model")
    program = [sys.executable, "-m", "behavgenome"]

    def command(words):
        done = subprocess.run([*program, *words.split()], cwd=folder, env=watched, capture_output=True, text=True)
        assert (done.returncode, done.stderr, Path(watched["ATTEMPTS"]).read_text()) == (0, "", "")

    command("simulate . --video --clips 3 --seconds 20 --fps 6")
    if pytestconfig.cache.get("model/recipe", None) == _recipe():
        shutil.copytree(kept, folder / "model")
    else:
        command("video train training/labels.json -o model --size 256 --epochs 12 --batch 4 --confidence 0.25")
        for name in ("model.pt", "scores.tsv"):
            shutil.copy(folder / "model" / name, kept)
        pytestconfig.cache.set("model/recipe", _recipe())
    command("run study.toml -o out")
    return folder


@pytest.fixture
def tiny(here):
    """The whole study of format version 1, in the working folder. Its model tracks a clip in a moment."""
    shutil.copytree(Path(__file__).parents[1] / "format1/whole", here, dirs_exist_ok=True)
