"""Our files in the real programs and libraries that open them."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pysam
import pytest

import behavgenome
from behavgenome.formats import bigwig
from tests.helpers import ROOT, cbc, records, still, table, tracks
from tests.igv import open_session


def test_bedtools_takes_every_track_as_sorted(demo, need):
    need("bedtools")
    paths = list((demo / "out/tracks").rglob("*.bed*"))
    assert len(paths) == 18
    for path in paths:
        words = [
            "bedtools",
            "intersect",
            "-u",
            "-sorted",
            "-g",
            demo / "out/genome/chrom.sizes",
            "-a",
            path,
            "-b",
            path,
        ]
        found = subprocess.run(words, capture_output=True, check=True)
        assert (found.stdout, found.stderr) == (path.read_bytes(), b"")


def test_pybigwig_reads_back_the_bedgraph(demo):
    pybigwig = pytest.importorskip("pyBigWig")
    for name in ("BM/speed", "BC--BM/distance"):
        file = pybigwig.open(str(demo / f"out/tracks/{name}.bw"))
        found = [(chrom, *row) for chrom in file.chroms() for row in file.intervals(chrom) or ()]
        assert found == [(*row[:3], np.float32(row[3])) for row in records(name, demo / "out")]


def test_zoom_levels_hold_exactly_what_was_observed(tmp_path):
    pybigtools = pytest.importorskip("pybigtools")
    rng = np.random.default_rng(0)
    edges = np.cumsum(rng.choice([20, 50, 9000], 600_000, p=[0.5, 0.495, 0.005]))  # enough for an index of two levels
    signal = pl.DataFrame({"chrom": "d2", "start": edges[::2], "end": edges[1::2], "value": rng.normal(size=300_000)})
    bigwig.write(
        tmp_path / "a.bw",
        {"d1": 10, "d2": 86_400_000},
        np.array_split(signal.with_columns(chrom=1).to_numpy(structured=True).astype(bigwig.ROW), 3),
    )
    file, length = pybigtools.open(str(tmp_path / "a.bw")), signal["end"] - signal["start"]
    assert [row[:2] for row in file.records("d2")] == signal["start", "end"].rows()
    assert next(file.records("d2", edges[-2], edges[-1]))[:2] == tuple(edges[-2:])
    assert len(file.zooms()) > 5
    for width in file.zooms():
        zoomed = [summary for _, _, summary in file.zoom_records(width, "d2")]
        assert sum(summary["bases_covered"] for summary in zoomed) == length.sum()
        assert sum(summary["sum"] for summary in zoomed) == pytest.approx(length.dot(signal["value"]), rel=1e-4)


@pytest.mark.parametrize("rows", [[(0, 5, 1.0), (4, 6, 1.0)], [(3, 3, 1.0)], [(0, 11, 1.0)], [(0, 1, np.nan)]])
def test_bad_records_never_become_a_bigwig(tmp_path, rows):
    signal = np.array([(0, *row) for row in rows], bigwig.ROW)
    with pytest.raises(ValueError, match="overlap, are empty, or leave"):
        bigwig.write(tmp_path / "a.bw", {"d1": 10}, [signal])
    assert not list(tmp_path.iterdir())


def test_htslib_reads_the_fasta_to_each_days_end(demo):
    with pysam.FastaFile(str(demo / "out/genome/days.fa.gz")) as fasta:
        assert list(fasta.lengths) == [86_400_000] * 21
        assert fasta.fetch("d20220513", 65_270, 65_290) == fasta.fetch("d20220516", 86_399_980) == "N" * 20


def test_tabix_answers_from_the_indexed_tracks(here, need):
    need("tabix")
    cbc(still(range(10)) + still(range(100, 110), location="floor"))
    tracks(bgzip=True)
    found = subprocess.run(
        ["tabix", "out/tracks/BM/location.bed.gz", "d20220512:32405000-32500000"], capture_output=True
    )
    assert found.stdout.decode().split("\t")[:4] == ["d20220512", "32410000", "32411000", "floor"]
    tracks()
    assert not list(Path("out/tracks").rglob("*.gz*"))


@pytest.fixture
def igv(need, tmp_path):
    need("igv", "xvfb-run")

    def load(out):
        moved = shutil.copytree(out, tmp_path / "sent to me", ignore=shutil.ignore_patterns(".*"))
        log, saved = open_session(moved, tmp_path / "igv.png")
        assert not re.search("SEVERE|Exception|Error", log), log
        listed = ElementTree.parse(moved / "igv_session.xml").iter("Resource")
        shown = {track.get("name"): track.get("id") for track in saved.iter("Track")}
        for resource in listed:  # each name sits on its own file, and not on another animal's of the same name
            assert shown[resource.get("name")].endswith(resource.get("path"))
        return shown

    return load


def test_igv_opens_the_demo_from_a_moved_folder(demo, igv):
    assert {"BC location", "BM location", "BM speed (px/s)", "BC + BM distance (px)"} <= igv(demo / "out").keys()


def test_igv_opens_the_example_in_the_repository(igv):
    assert "BM location" in igv(ROOT / "igv_sessions/example")


def test_igv_opens_a_real_recording_with_no_date(data, here, igv):
    behavgenome.convert(data / "dlc/chimp_bossou8_multi.h5", "out", fps=25)
    assert "ind1 speed (px/s)" in igv("out")


def test_igv_opens_a_long_study_with_odd_names_and_an_empty_track(here, igv):
    table("t.csv", "time,animal,x,y", [("2022-05-12 09:00", name, 1, 1) for name in ("../x", "Zoë & <co>")])
    tracks('files = "t.csv"', log="start,event\n2022-12-01,<b>=1+1\n")
    assert not Path("out/tracks/x_/speed.bw").exists() and not list(Path("out/tracks").rglob("speed.bw"))
    assert "Zoë & \u2039co\u203a location" in igv("out")
