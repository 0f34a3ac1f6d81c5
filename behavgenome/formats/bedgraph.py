"""bedGraph: a value over each interval."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

SIGNIFICANT = 9  # enough for windows to add up to their total, and few enough to hide rounding errors


def write(table: pl.DataFrame, file: BinaryIO | Path) -> pl.DataFrame:
    """Returns the rows as they were written."""
    rounded = table.select("chrom", "start", "end", pl.col("value").round_sig_figs(SIGNIFICANT))
    rounded.write_csv(file, separator="\t", include_header=False, float_scientific=False)
    return rounded
