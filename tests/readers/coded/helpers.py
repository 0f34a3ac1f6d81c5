"""Running a file of behaviour as a user would, and what comes of it."""

from pathlib import Path

import polars as pl

import behavgenome

TEN = 10 * 3_600_000


def drafted(*files):
    """`init` and then `tracks`, with no editing between."""
    draft = behavgenome.init(files, timezone="UTC")
    assert draft.ready, draft.to_do
    return behavgenome.tracks(draft, "out")


def rows(**where):
    table = pl.read_parquet(Path("out/tables/intervals.parquet"))
    return table.filter(**where) if where else table


def bouts(**where):
    return sorted(rows(**where)["label", "start", "end"].rows())
