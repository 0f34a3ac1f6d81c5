"""Bouts with several recipients. A bout stays one row, so that it counts once for its actor."""

import re
from collections.abc import Collection

import polars as pl

from behavgenome.behaviour.events import split_names
from behavgenome.core.names import key

SEPARATOR = ","


def names(cell: str, familiar: Collection[str]) -> list[str]:
    """The recipients in a cell as it was typed. Only a list of `familiar` keys is parted at a slash or an "and"."""
    found = split_names(cell, familiar) or [cell]
    if not any(key(name) in familiar for name in found):
        found = re.split("[,;|]", cell)
    return [name.strip() for name in found if name.strip()]


def one_each(rows: pl.DataFrame, animals: Collection[str]) -> pl.DataFrame:
    """A row for each recipient of a stored row. An animal's own name may hold the separator."""
    cells = rows["recipient"].drop_nulls().unique()
    if not (lists := [cell for cell in cells if SEPARATOR in cell and cell not in animals]):
        return rows
    recipient = pl.col("recipient")
    each = pl.when(recipient.is_in(lists)).then(recipient.str.split(SEPARATOR)).otherwise(pl.concat_list(recipient))
    return rows.with_columns(each).explode("recipient")
