"""What an installed package must carry and do. `.ci/test-installed` runs these away from the source."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

import behavgenome
from behavgenome.readers.tabular import mapping
from tests.helpers import ROOT, TESTS

pytestmark = pytest.mark.usefixtures("here")
COMMAND = Path(sys.executable).with_name("behavgenome")


@pytest.mark.slow
def test_the_demo_needs_no_other_program():
    done = subprocess.run([COMMAND, "demo"], env=os.environ | {"PATH": ""}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "behavgenome-demo/out/report.html" in done.stdout
    assert "times as long at the top balcony during cleaning" in Path("behavgenome-demo/out/report.html").read_text()


def test_the_mappings_in_the_docs_are_found_by_name():
    page = (ROOT / "docs/behaviour.md").read_text()
    names = re.findall(r"`(\w+)`", page.partition("are called by name:")[2].partition("\n\n")[0])
    assert len(names) >= 8 and all("start" in mapping.read(name).columns for name in names)


def test_the_browser_finds_its_scripts_and_styles():
    behavgenome.tracks(TESTS / "format1/study.toml", "out")
    with behavgenome.view("out") as viewer:
        wanted, found = [""], set()
        while wanted:
            with urlopen(urljoin(viewer.url, name := wanted.pop())) as answer:
                found.add(name)
                links = re.findall(r'(?:src=|href=|from )"([\w./-]+\.(?:js|css))"', answer.read().decode())
            wanted += {urljoin(name, link) for link in links} - found
    assert {"app.js", "tracks.js", "style.css"} <= {Path(name).name for name in found}
    assert any("igv" in name for name in found)


def advice(line, hidden=(), **env):
    """What a command says on its standard error, with these modules out of reach."""
    code = f"import sys; sys.modules.update(dict.fromkeys({hidden})); from behavgenome.cli.main import main; main()"
    words = [sys.executable, "-c", code, *line.split()]
    return subprocess.run(words, env=os.environ | env, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    ("line", "extra", "libraries"),
    [
        ("video prepare a.h264 -o out", "camera", {"av", "opencv-python"}),
        ("video train a.json -o out", "video", {"av", "opencv-python", "lap", "openvino", "ultralytics"}),
        ("stats individuality out", "individuality", {"torch"}),
        ("stats states out", "states", {"hmmlearn"}),
    ],
)
def test_a_missing_extra_is_named_with_its_libraries(line, extra, libraries):
    said, command, _ = advice(line, hidden=["av", "torch", "hmmlearn"]).splitlines()
    words = shlex.split(command)
    assert f"the {extra} extra" in said and words[:4] == [sys.executable, "-m", "pip", "install"]
    assert {re.split("[<>=]", word)[0] for word in words[4:]} == libraries


def test_a_python_that_cannot_read_a_bigwig_points_to_the_bedgraph():
    shutil.copy(TESTS / "format1/out/tracks/BM/speed.bw", ".")
    assert "Use the bedGraph" in advice("convert speed.bw -o out", hidden=["pybigtools"])


@pytest.mark.skipif(not os.environ.get("CI") or bool(find_spec("av")), reason="it downloads the camera extra")
def test_the_command_really_adds_the_extra(here):
    line, aside = "video prepare a.h264 -o out", str(here / "added")
    env = os.environ | {"PIP_TARGET": aside, "PIP_NO_DEPS": "1"}  # so that other tests go without it
    subprocess.run(advice(line).splitlines()[1], shell=True, check=True, env=env)
    assert advice(line, PYTHONPATH=aside).startswith("Error: no file matches 'a.h264'")
