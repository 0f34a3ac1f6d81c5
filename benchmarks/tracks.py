"""Simulated cbc files to tracks, beside a process that only reads their seven needed columns with polars."""

from collections.abc import Iterator
from functools import partial

import behavgenome
from benchmarks.cases import OUT, Case, Input, Job, bare, both
from benchmarks.timing import cli, once

BASELINE = "Bare read"
READ_CBC = """import polars as pl
columns = ["frame_number", "animal_id", "seg_class", "poly_area", "location", "x", "y"]
for file in files:
    if len(open(file).readline()) > 20:  # a clip with no detections has none of them
        pl.read_csv(file, columns=columns)
"""
DAY = Input("cbc-day", partial(behavgenome.simulate, days=1, clips=81))
_STUDIES = {
    "one hour (12 files)": Input("cbc-hour", partial(behavgenome.simulate, days=1, clips=6)),
    "a full day (162 files)": DAY,
    "3 cages, 2 days (972 files)": Input(
        "cbc-cages", partial(behavgenome.simulate, days=2, cages=3, clips=81, fps=25, seed=1)
    ),
}


def cases() -> Iterator[Case]:
    for name, study in _STUDIES.items():
        job, read = both("tracks", study.path / "study.toml", out=OUT), bare(READ_CBC, study.path / "predictions/*")
        yield Case(f"`tracks`, cbc, {name}", job, read, study.ready)
    again, read = cli("tracks", DAY.path / "study.toml", "-o", OUT), bare(READ_CBC, DAY.path / "predictions/*")
    yield Case("`tracks` again, cbc, a full day", Job(again), read, lambda: (DAY.ready(), once(again)), fresh=False)
