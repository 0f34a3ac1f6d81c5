"""The commands and examples in the docs, run as they stand."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import behavgenome
from behavgenome.cli.main import app
from behavgenome.core import questionnaire, study
from behavgenome.readers import study_file
from benchmarks.tracker_files import deeplabcut_hdf5
from tests.helpers import ROOT, contents, table, total, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pytestmark = pytest.mark.usefixtures("here")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    """The lines of a page's blocks that start our command."""
    return re.findall(r"^behavgenome .*", "".join(blocks(page, r"\w+")), re.MULTILINE)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
def test_the_readme_with_files_of_your_own():
    behavgenome.simulate("my-files", days=2, clips=2, fps=3)
    *making, viewing = commands("README.md")
    shell("\n".join(making))
    assert "BM" in Path("out/report.html").read_text()
    assert viewing == "behavgenome view out" == commands("docs/browser.md")[0]  # test_browser.py starts it


@pytest.mark.slow
def test_the_tutorial_finds_the_effect(need):
    need("bedtools")
    printed = shell("".join(blocks("docs/tutorial.md", "bash")))
    shares = [float(line.split("\t")[-1]) for line in printed.splitlines() if "\ttop_balcony\t" in line]
    assert len(shares) == 4 and sum(shares[::2]) > 1.3 * sum(shares[1::2])
    assert len(pd.read_csv("cleaning.tsv", sep="\t")) == 14 * 2 * 10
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


@pytest.mark.slow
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


@pytest.mark.slow
def test_the_notebook_example_and_its_output_as_nwb():
    names = {}
    exec(blocks("docs/python.md", "python")[1], names)
    assert names["figure"].get_suptitle() == "Two walks" and not Path("walks/stats").exists()
    Path("walks").rename("out")
    shell("\n".join(commands("docs/nwb.md")))
    assert Path("again/tracks/Bo/speed.bedGraph").read_text() == Path("out/tracks/Bo/speed.bedGraph").read_text()


@pytest.fixture
def mice():
    """The files that the pages on statistics and Pergola name: eight mice that feed on six days."""
    rng, mice = np.random.default_rng(0), {f"m{n}": ("lean", "obese")[n % 2] for n in range(8)}
    hours = 1_652_313_600 + 3600 * np.arange(6 * 24)
    bouts = [(m, t, t + 60, food, rng.integers(1, 9)) for m in mice for t in hours for food in ("chow", "fat")]
    table("feeding.csv", "CAGE,StartT,EndT,Nature,Value", bouts)
    write("b2p.txt", "CAGE track\nStartT start\nEndT end\nNature data_types\nValue data_value\n")
    table("mice.csv", "animal,group", mice.items())
    table("log.csv", "start,duration,event", [(f"2022-05-{day} 09:00", "1h", "sedation") for day in (13, 16)])
    items = questionnaire.items({})
    ratings = [(m, rater, *rng.integers(1, 8, len(items))) for m in mice for rater in ("EW", "JB")]
    table("hpq.csv", ",".join(["animal", "rater", *items]), ratings)
    table("novel.csv", "animal,freeze,escape,latency", [(m, *rng.random(3) + n) for n, m in enumerate(mice)])
    trials = [(m, group, f"Day {day}", *rng.random(3)) for m, group in mice.items() for day in (1, 2, 3)]
    table("maze.csv", "animal,genotype,Day,distance,latency,speed", trials)
    sources = """behaviours = [{ file = "feeding.csv", mapping = "phecomp" }]
events = [{ file = "log.csv" }]
ratings = [{ file = "hpq.csv" }]
"""
    write("study.toml", f'timezone = "UTC"\nanimals = "mice.csv"\n{sources}')


@pytest.mark.slow
def test_the_statistics_examples(mice):
    lines = commands("docs/statistics.md") + commands("docs/statistics-animals.md")
    shell("\n".join(line for line in lines if "individuality" not in line))  # a synopsis, and it needs torch
    assert behavgenome.stats.load("out", "compare").measure.unique().tolist() == ["amount:chow+fat"]
    for name in ("out/stats/personality", "out/stats/pca", "hpq-results/stats/personality", "maze-results/stats/pca"):
        assert len(pd.read_csv(f"{name}.tsv", sep="\t"))
    names = {}
    exec(blocks("docs/statistics.md", "python")[0], names)
    assert set(names["tests"].event) == set(names["singles"].event) == {"sedation"}


def test_the_pergola_example(mice):
    shell("\n".join(commands("docs/pergola.md")))
    assert len(list(Path().glob("*.bedGraph"))) == 8 * 2


def test_the_quick_look_at_a_tracker_file():
    deeplabcut_hdf5(Path("video1DLC.h5"), frames=300)
    shell("\n".join(commands("docs/trackers.md")))
    assert len(behavgenome.load_samples("out", days="2022-05-12")) == 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_has_the_options_that_a_page_gives_it(page):
    """Also those that no test can run as they stand: they need a camera, or long training, or are a synopsis."""
    for line in commands(page) + re.findall(r"`(behavgenome [^`]+)`", page.read_text()):
        command, words = typer.main.get_command(app), shlex.split(re.sub(r"[][]", "", line), comments=True)[1:]
        while words and hasattr(command, "commands") and not words[0].startswith("-"):
            _, command, words = command.resolve_command(typer.Context(command), words)
        known = {"--help", *(name for option in command.params for name in (*option.opts, *option.secondary_opts))}
        assert command.name == "pergola" or {word for word in words if word.startswith("-")} <= known, line


def test_the_example_for_igv_is_up_to_date():
    shutil.copy(ROOT / "igv_sessions/remake", ".")
    shell("./remake")
    kept = contents(ROOT / "igv_sessions/example")
    assert kept.keys() == contents("example").keys()
    assert kept["igv_session.xml"] == Path("example/igv_session.xml").read_bytes()


def test_the_example_studies_are_valid():
    least = {"timezone": "UTC", "behaviours": [{"file": "feeding.csv"}]}
    examples = [tomllib.loads(block) for page in PAGES for block in blocks(page, "toml")]
    assert len([study_file.check(least | example) for example in examples]) >= 4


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
