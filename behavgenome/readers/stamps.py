"""Clock times in a table's columns."""

from collections.abc import Sequence

import polars as pl

from behavgenome.core import clock
from behavgenome.core.clock import DateOrder
from behavgenome.readers.sheet import Sheet

_EPOCH_MS = (3e11, 4e12)  # 1979 to 2096; no recording runs for the ten years that would reach it


def parse(
    sheet: Sheet, table: pl.DataFrame, columns: Sequence[tuple[str, str]], order: DateOrder | None
) -> list[pl.DataFrame]:
    """`clock.parse` for each pair of a date and a time column. Either may be absent, or hold both.

    All are read together, as one date anywhere in the table settles the order of day and month.
    """
    names = [name for name in dict.fromkeys(name for pair in columns for name in pair) if name in table]
    with sheet.located(table):
        both = clock.parse(pl.concat([table[name] for name in names]), order)
    parts = {name: both.slice(index * len(table), len(table)) for index, name in enumerate(names)}
    blank = both.clear(len(table))
    return [
        pl.DataFrame(own.fill_null(parts.get(date, blank)[own.name]) for own in parts.get(time, blank))
        for date, time in columns
    ]


def epoch(sheet: Sheet, table: pl.DataFrame, ms: pl.Series) -> pl.Series | None:
    """Instants, if these times are so large that they can only count from 1970, in seconds or finer."""
    middle = ms.median()
    for scale in (1, 1e3, 1e6, 1e9):
        if isinstance(middle, float) and _EPOCH_MS[0] <= middle / scale <= _EPOCH_MS[1]:
            wrong = ~(ms / scale).is_between(*_EPOCH_MS)
            sheet.refuse(table, wrong, "the time is far from those of the other rows", "Correct it")
            return (ms / scale).round().cast(pl.Int64)
    return None
