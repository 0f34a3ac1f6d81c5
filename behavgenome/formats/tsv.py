"""Tables for people, who open them in a spreadsheet or read them in a terminal."""

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.names import cell_text


def render(table: pl.DataFrame, separator: str = "\t", decimals: int = 4) -> str:
    """Missing values are empty cells, and users' text stays text."""
    for name in table.select(pl.col(pl.String)).columns:
        texts = table[name].drop_nulls().unique().to_list()
        table = table.with_columns(table[name].replace({t: cell_text(t) for t in texts if cell_text(t) != t}))
    rounded = table.with_columns(pl.col(pl.Float64).fill_nan(None).round(decimals))
    return rounded.write_csv(separator=separator, float_scientific=False)


def _shown(value: object) -> str:
    if value is None:
        return "-"
    return f"{value:.3f}" if isinstance(value, float) else listing([value])


def aligned(table: pl.DataFrame) -> list[str]:
    """The lines of a small table in a terminal, with text on the left of its column and numbers on the right."""
    columns = []
    for column in table:
        cells = [_shown(value) for value in (column.name, *column)]
        pad, width = str.ljust if column.dtype == pl.String else str.rjust, max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
