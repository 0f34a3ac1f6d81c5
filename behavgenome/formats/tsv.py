"""Tables for people, who open them in a spreadsheet."""

import polars as pl

from behavgenome.core.names import cell_text


def render(table: pl.DataFrame, separator: str = "\t", decimals: int = 4) -> str:
    """Missing values are empty cells, and users' text stays text."""
    for name in table.select(pl.col(pl.String)).columns:
        texts = table[name].drop_nulls().unique().to_list()
        table = table.with_columns(table[name].replace({t: cell_text(t) for t in texts if cell_text(t) != t}))
    rounded = table.with_columns(pl.col(pl.Float64).fill_nan(None).round(decimals))
    return rounded.write_csv(separator=separator, float_scientific=False)
