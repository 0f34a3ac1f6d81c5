"""BED: labelled intervals."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

from behavgenome.core.colours import rgb_text
from behavgenome.core.names import bed_name


def write(table: pl.DataFrame, file: BinaryIO | Path, colour_by: str = "label") -> None:
    """Write `chrom`, `start`, `end` and `label` as nine columns, which is what a colour takes."""
    names, colours = (
        pl.col(column).replace_strict({text: render(text) for text in table[column].unique()}, return_dtype=pl.String)
        for column, render in (("label", bed_name), (colour_by, rgb_text))
    )
    table.select(
        "chrom",
        "start",
        "end",
        name=names,
        score=0,
        strand=pl.lit("."),
        thick="start",
        thin="end",
        rgb=colours,
    ).write_csv(file, separator="\t", include_header=False, quote_style="never")


def read(source: Path | bytes, fourth: str = "label") -> pl.DataFrame:
    """The first four columns of one of our own files. A bedGraph's fourth is its `value`."""
    schema = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
    schema[fourth] = pl.Float64 if fourth == "value" else pl.String
    data = source if isinstance(source, bytes) else source.read_bytes()
    if not data:
        return pl.DataFrame(schema=schema)
    table = pl.read_csv(data, separator="\t", has_header=False, quote_char=None, infer_schema=False, columns=range(4))
    return table.select(pl.nth(i).cast(kind).alias(name) for i, (name, kind) in enumerate(schema.items()))
