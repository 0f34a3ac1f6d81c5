"""The commands and examples in the docs, run as they stand."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pandas as pd
import pytest

import behavgenome
from behavgenome.core import study
from behavgenome.readers import study_file
from tests.helpers import contents, total

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pytestmark = pytest.mark.usefixtures("here")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_tutorial_finds_the_effect(need):
    need("bedtools")
    printed = shell("".join(blocks("docs/tutorial.md", "bash")))
    shares = [float(line.split("\t")[-1]) for line in printed.splitlines() if "\ttop_balcony\t" in line]
    assert len(shares) == 4 and sum(shares[:2]) > 1.3 * sum(shares[2:])
    assert len(pd.read_csv("cleaning.tsv", sep="\t")) == 7 * 2 * 10
    assert "times as long at the top balcony during cleaning" in Path("out/report.html").read_text()


def test_the_bedtools_recipes_agree_with_intersect(demo, need):
    need("bedtools")
    Path("behavgenome-demo").symlink_to(demo)
    shell("".join(blocks("docs/bedtools.md", "bash")))

    def ask(track, **options):
        return behavgenome.intersect(demo / "out", "cleaning", track, **options)

    zones = {zone: float(seconds) for zone, seconds in map(str.split, Path("zones.txt").read_text().splitlines())}
    assert zones == dict(ask("BM/location", total=True).query("seconds > 0")[["label", "seconds"]].values)
    assert float(Path("speed.txt").read_text()) == pytest.approx(ask("BM/speed", total=True)["mean"][0], rel=1e-5)
    after = ask("BM/moving", split=True, after="1h").query("window == 'after'").share.dropna().tolist()
    assert pd.read_csv("moving.txt", sep=" ", header=None)[1].tolist() == pytest.approx(after, rel=1e-5)
    hidden = pd.read_csv("hidden.bed", sep="\t", header=None)
    assert (hidden[2] - hidden[1]).sum() == total("BM/recorded", demo / "out") - total("BM/visible", demo / "out")


def test_the_baboon_example_and_its_clocks(data, need):
    need("bedtools")
    shutil.copytree(data / "timeseries", ".", dirs_exist_ok=True, copy_function=shutil.copyfile)
    Path().chmod(0o700)
    assert shell("".join(blocks("docs/baboons.md", "bash"))).endswith(blocks("docs/baboons.md", "text")[0])
    right = Path("study.toml").read_text()
    Path("all.toml").write_text(re.sub(r".*animal = .*\n", "", right))  # the value of a separate calculation
    found = behavgenome.intersect(
        behavgenome.tracks("all.toml", "out").out, track="proximity", against="behaviour:Grooming", table=True
    )
    assert (found.seconds.sum(), found.observed_s.sum()) == (4982, 21056)
    for zone in ("Europe/London", "Europe/Athens"):
        Path("study.toml").write_text(right.replace('_focal"', f'_focal"\ntimezone = "{zone}"'))
        behavgenome.tracks("study.toml", "out")
        found = behavgenome.intersect("out", track="proximity", against="behaviour:Grooming", table=True)
        assert 0 < found.seconds.sum() / found.observed_s.sum() < 0.07


def test_the_python_example(need):
    need("bedtools")
    names = {}
    exec(blocks("docs/python.md", "python")[0], names)
    assert names["table"].share.sum() == pytest.approx(1)


def test_the_example_for_igv_is_up_to_date():
    shutil.copy(ROOT / "igv_sessions/remake", ".")
    shell("./remake")
    kept = contents(ROOT / "igv_sessions/example")
    assert kept.keys() == contents("example").keys()
    assert kept["igv_session.xml"] == Path("example/igv_session.xml").read_bytes()


@pytest.mark.parametrize("page", ["docs/study-file.md", "docs/behaviour.md"])
def test_the_example_studies_are_valid(page):
    assert study_file.check(tomllib.loads(blocks(page, "toml")[0])).timezone.startswith("Europe/")


def test_every_key_of_the_study_file_is_documented():
    text = "".join(page.read_text() for page in PAGES)
    for section in (study.Study, study.Recording, study.Events, study.Behaviours, study.Zones, study.Exclude):
        keys = [field.alias or name for name, field in section.model_fields.items()]
        assert [key for key in keys if not re.search(rf"`\[*{key}\b", text)] == []


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]+)(?:#([^)]+))?\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (page, anchor)
