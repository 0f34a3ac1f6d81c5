"""A study and its output folder as format version 1 stored them. They are never remade: every release opens them."""

import shutil
from pathlib import Path

import pytest

import behavgenome
from tests.helpers import NINE, contents


@pytest.fixture(autouse=True)
def stored(here):
    """BM is on the perch for a minute, half of it in cleaning, and eats 3 g. BC is on the floor for ten seconds."""
    shutil.copytree(Path(__file__).parent / "format1", here, dirs_exist_ok=True)


def test_the_output_folder_opens_whole():
    assert behavgenome.load_animals("out").animal.tolist() == ["BC", "BM"]
    assert behavgenome.load_samples("out").animal.value_counts().to_dict() == {"BM": 120, "BC": 20}
    assert behavgenome.load_visits("out").visible_ms.sum() == 70_000
    assert behavgenome.load_quality("out").rows.sum() == 141
    assert set(behavgenome.load_intervals("out").label) == {"cleaning", "food"}
    assert set(behavgenome.load_coverage("out").status) == {"recorded", "observed"}
    assert behavgenome.load_track("out", "BM/location")[["start", "end"]].values.tolist() == [[NINE, NINE + 60_000]]
    assert len(behavgenome.locus("out", "2022-05-12 09:00:30")) == 1


def test_it_can_be_analysed_and_shown(need):
    need("bedtools")
    assert behavgenome.intersect("out", "cleaning", "BM/location:perch", total=True).seconds.tolist() == [30]
    behavgenome.stats.measures("out", figures=False)
    assert "BM was in view for 10% of the recorded time" in behavgenome.report("out").read_text()
    behavgenome.view("out").close()


def test_the_study_still_gives_the_same_tracks_in_the_same_folder():
    before = {name: data for name, data in contents("out/tracks").items() if ".bed" in name}
    assert not any("changed by hand" in note for note in behavgenome.tracks("study.toml", "out").notes)
    assert before.items() <= contents("out/tracks").items()
