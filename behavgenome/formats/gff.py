"""GFF3: intervals that count from 1 and include their end."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import polars as pl

_ATTRIBUTES = {"label": "Name", "recipient": "recipient", "rgb": "color"}


def _escaped(text: str) -> str:
    """What the specification reserves, and the angle brackets that a browser's pop-up would take for markup."""
    return re.sub(r"[\x00-\x1f\x7f%;=&,<>]", lambda found: f"%{ord(found[0]):02X}", text)


def header(sizes: Mapping[str, int]) -> bytes:
    return "".join(["##gff-version 3\n", *(f"##sequence-region {c} 1 {n}\n" for c, n in sizes.items())]).encode()


def write(table: pl.DataFrame, file: BinaryIO | Path) -> None:
    """Write `chrom`, `start` and `end`, with the `value`, `label`, `recipient` and `rgb` that the table has."""
    attributes = []
    for column, tag in ((column, tag) for column, tag in _ATTRIBUTES.items() if column in table):
        texts = {t: f"{tag}={t if column == 'rgb' else _escaped(t)}" for t in table[column].drop_nulls().unique()}
        attributes.append(pl.col(column).replace_strict(texts, default=None, return_dtype=pl.String))
    table.select(
        "chrom",
        source=pl.lit("."),
        type=pl.lit("region"),
        first=pl.col("start") + 1,
        last="end",
        score="value" if "value" in table else pl.lit("."),
        strand=pl.lit("."),
        phase=pl.lit("."),
        attributes=pl.concat_str(attributes, separator=";", ignore_nulls=True),
    ).write_csv(file, separator="\t", include_header=False, quote_style="never", null_value=".")
