"""BED: labelled intervals."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from behavgenome.core.colours import SHADES, colour, shades
from behavgenome.core.names import bed_name
from behavgenome.core.tables import numbered
from behavgenome.formats.bedgraph import SIGNIFICANT


def colours(table: pl.DataFrame, by: str = "label", base: Mapping[str, tuple[int, ...]] | None = None) -> pl.Series:
    """Each row's colour, which is paler where the table has a `shade` below 1. `base` overrides some labels'."""
    labels, which = numbered(table[by])
    palette = pl.Series([text for k in labels for text in shades((base or {}).get(k) or colour(k))], dtype=pl.String)
    shade = np.nan_to_num(table["shade"].to_numpy(), nan=1) if "shade" in table else 1
    return palette.gather(which * SHADES + np.rint(shade * (SHADES - 1)).astype(np.uint32))


def names(column: pl.Series) -> pl.Series:
    labels, which = numbered(column)
    return pl.Series(column.name, [bed_name(label or "") for label in labels], pl.String).gather(which)


def write(table: pl.DataFrame, file: BinaryIO | Path, colour_by: str = "label") -> None:
    """Write `chrom`, `start`, `end` and `label` as nine columns, which is what a colour takes.

    A table with a `recipient` gets BED's full twelve columns, and then its recipient and value.
    """
    score = (pl.col("shade") * 1000).round().cast(pl.Int64).fill_null(0) if "shade" in table else pl.lit(0)
    more: dict[str, Any] = {}
    if "recipient" in table:
        more = {"blocks": 1, "sizes": pl.col("end") - pl.col("start"), "starts": 0}
        more |= {"recipient": names(table["recipient"]), "value": pl.col("value").round_sig_figs(SIGNIFICANT)}
    table.select(
        "chrom",
        "start",
        "end",
        name=names(table["label"]),
        score=score,
        strand=pl.lit("."),
        thick="start",
        thin="end",
        rgb=colours(table, colour_by),
        **more,
    ).write_csv(file, separator="\t", include_header=False, quote_style="never", null_value=".")


def read(source: Path | bytes, fourth: str = "label") -> pl.DataFrame:
    """The first four columns of one of our own files. A bedGraph's fourth is its `value`."""
    schema = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
    schema[fourth] = pl.Float64 if fourth == "value" else pl.String
    data = source if isinstance(source, bytes) else source.read_bytes()
    if not data:
        return pl.DataFrame(schema=schema)
    table = pl.read_csv(data, separator="\t", has_header=False, quote_char=None, infer_schema=False, columns=range(4))
    return table.select(pl.nth(i).cast(kind).alias(name) for i, (name, kind) in enumerate(schema.items()))


def chromosome(path: Path, chrom: str) -> bytes:
    """One chromosome's lines of a sorted file, found by bisection."""
    with path.open("rb") as file:

        def line_from(offset: int) -> int:
            file.seek(max(offset - 1, 0))
            return file.tell() + len(file.readline() if offset else b"")

        def name_from(offset: int) -> bytes:
            file.seek(line_from(offset))
            return file.readline().partition(b"\t")[0] or b"\xff"

        offsets = range(path.stat().st_size)
        first, last = (line_from(side(offsets, chrom.encode(), key=name_from)) for side in (bisect_left, bisect_right))
        file.seek(first)
        return file.read(last - first)
