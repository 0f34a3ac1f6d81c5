"""Studies and output folders as format version 1 stored them. They are never remade: every release opens them.

format1/whole/README.md says what happens in the larger one. Nothing here needs an extra.
"""

import json
import shutil
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from pytest import approx

import behavgenome
from tests.helpers import NINE, TESTS, contents, records, total


@pytest.fixture(autouse=True)
def stored(here):
    """BM is on the perch for a minute, half of it in cleaning, and eats 3 g. BC is on the floor for ten seconds."""
    shutil.copytree(TESTS / "format1", here, copy_function=shutil.copyfile, dirs_exist_ok=True)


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


def assert_whole(out="whole/out"):
    samples = behavgenome.load_samples(out)
    assert samples.animal.value_counts().to_dict() == {"Ada": 30, "Bo": 30, "Cy": 350, "Di": 330}
    assert samples.groupby("animal").x.mean()[["Ada", "Bo", "Di"]].tolist() == approx([30, 63.5, 100], abs=1)
    assert behavgenome.load_animals(out).group.tolist() == ["control", "enriched", "enriched", "control"]
    labels = {"before", "after", "cleaning", "toy", "surgery", "groom", "scratch"}
    assert set(behavgenome.load_intervals(out).label) == labels
    assert set(behavgenome.load_coverage(out).status) == {"recorded", "observed", "excluded", "away"}
    assert behavgenome.load_visits(out).visible_ms.sum() == 740_000
    assert behavgenome.load_quality(out).rows.sum() == 1356
    assert set(behavgenome.load_track(out, "Ada/location").iloc[:, 3]) == {"perch"}
    assert [label for *_, label in records("Bo/location", out)] == ["floor"] * 3
    assert total("Cy--Di/behaviour.bed", out) == 6 * 15_000 and total("Bo/moving", out) >= 27_000
    scores = behavgenome.stats.load(out, "personality").set_index("animal").score
    assert scores.to_dict() == approx({"Ada": 28 / 6, "Bo": 9 / 6, "Cy": 22 / 6, "Di": 16 / 6})


def test_the_whole_folder_opens_with_its_statistics():
    assert_whole()
    for table in Path("whole/out/stats").glob("*.tsv"):
        assert len(behavgenome.stats.load("whole/out", table.stem)) == len(table.read_text().splitlines()) - 1


def test_the_report_tells_of_the_stored_statistics():
    page = behavgenome.report("whole/out").read_text()
    assert "3.0 times the usual during toy" in page and "Boldness" in page
    assert page.count("data:image/png") >= 15  # as many as version 1 showed


def test_the_browser_finds_the_stored_tracks_and_videos():
    with behavgenome.view("whole/out") as viewer:

        def get(name):
            with build_opener(ProxyHandler({})).open(viewer.url + name) as response:
                return response.read()

        assert b"Ada--Bo" in get("study.json")
        assert get("day/d20220513/tracks/Ada/location.bed").split()[3] == b"perch"
        (clip,) = (clip for clip in json.loads(get(f"moment/d20220513/{NINE + 5000}")) if clip["cage"] == "north")
        assert clip["frame"] == 30
        assert get(f"video/{clip['video']}") == Path("whole/videos/north_20220513_090000.mp4").read_bytes()


@pytest.mark.slow
def test_a_rerun_of_the_copy_tracks_nothing_and_gives_the_same_numbers():
    before = contents("whole/out/detections")
    assert behavgenome.video.track("whole/study.toml", "whole/out").clips["reused"].tolist() == [True] * 3
    account = behavgenome.run("whole/study.toml", "whole/out")
    assert not any("changed by hand" in note for note in account.notes)
    assert contents("whole/out/detections") == before
    assert_whole()


def test_the_detections_open_as_tracker_files():
    study = Path("whole/study.toml")
    study.write_text(study.read_text().replace('videos = "videos/*.mp4"', 'files = "out/detections/**/*.parquet"'))
    behavgenome.tracks(study, "new")
    assert total("Ada/visible", "new") == total("Bo/visible", "new") == 30_000
