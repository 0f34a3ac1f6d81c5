"""Simulated cbc files to tracks, beside a process that only reads their seven needed columns with polars."""

from pathlib import Path

import behavgenome
from benchmarks.timing import cli, compare, header, once, python

BARE_READ = """
import glob, polars as pl
columns = ["frame_number", "animal_id", "seg_class", "poly_area", "location", "x", "y"]
for name in glob.glob({!r}):
    if len(open(name).readline()) > 20:  # a clip with no detections has none of them
        pl.read_csv(name, columns=columns)
"""
STUDIES = {
    "one hour (12 files)": {"days": 1, "clips": 6},
    "a full day (162 files)": {"days": 1, "clips": 81},
    "3 cages, 2 days (972 files)": {"days": 2, "cages": 3, "clips": 81, "fps": 25, "seed": 1},
}


def run(folder: Path) -> None:
    header("Bare read")
    for number, (name, design) in enumerate(STUDIES.items()):
        study, out = behavgenome.simulate(folder / str(number), **design), folder / f"out{number}"
        bare = python(BARE_READ.format(str(study.parent / "predictions/*.csv")))
        compare(f"`tracks`, {name}", cli("tracks", study, "-o", out), bare, fresh=out)
        if number == 1:
            call = python(f"import behavgenome; behavgenome.tracks({str(study)!r}, {str(out)!r})")
            compare(f"`behavgenome.tracks()`, {name}", call, bare, fresh=out)
            compare(f"`tracks` again, {name}", cli("tracks", study, "-o", out), bare)
    print(f"\n`behavgenome --help`: {min(once(cli('--help')).seconds for _ in range(5)):.2f} s")
