"""Small tables and notes for a terminal."""

from collections.abc import Iterable, Iterator

import polars as pl

from behavgenome.core.errors import listing


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else listing([value])


def aligned(table: pl.DataFrame) -> Iterator[str]:
    """Names on the left, numbers on the right."""
    columns = [[_cell(value) for value in (column.name, *column)] for column in table]
    pads = [str.ljust if kind == pl.String else str.rjust for kind in table.dtypes]
    padded = ([pad(cell, max(map(len, cells))) for cell in cells] for pad, cells in zip(pads, columns, strict=True))
    return ("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def noted(notes: Iterable[str]) -> list[str]:
    return [f"Note: {note}" for note in notes]
