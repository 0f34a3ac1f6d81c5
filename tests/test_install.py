"""What an installed package must carry and do. `.ci/test-installed` runs these away from the source."""

import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

import behavgenome
from behavgenome.readers import mapping

pytestmark = pytest.mark.usefixtures("here")
COMMAND = Path(sys.executable).with_name("behavgenome")


def test_the_demo_needs_no_other_program():
    done = subprocess.run([COMMAND, "demo"], env=os.environ | {"PATH": ""}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "behavgenome-demo/out/report.html" in done.stdout
    assert "times as long at the top balcony during cleaning" in Path("behavgenome-demo/out/report.html").read_text()


def test_the_mappings_in_the_docs_are_found_by_name():
    page = (Path(__file__).parents[1] / "docs/behaviour.md").read_text()
    names = re.findall(r"`(\w+)`", page.partition("are called by name:")[2].partition("\n\n")[0])
    assert len(names) >= 8 and all("start" in mapping.read(name).columns for name in names)


def test_the_browser_finds_its_scripts_and_styles():
    behavgenome.tracks(Path(__file__).parent / "format1/study.toml", "out")
    with behavgenome.view("out") as viewer:
        wanted, found = [""], set()
        while wanted:
            with urlopen(urljoin(viewer.url, name := wanted.pop())) as answer:
                found.add(name)
                links = re.findall(r'(?:src=|href=|from )"([\w./-]+\.(?:js|css))"', answer.read().decode())
            wanted += {urljoin(name, link) for link in links} - found
    assert {"app.js", "tracks.js", "style.css"} <= {Path(name).name for name in found}
    assert any("igv" in name for name in found)
