"""bedGraph: a value over each interval."""

from pathlib import Path
from typing import BinaryIO

import polars as pl

DECIMALS = 3


def write(table: pl.DataFrame, file: BinaryIO | Path) -> None:
    table.select("chrom", "start", "end", "value").write_csv(
        file, separator="\t", include_header=False, float_precision=DECIMALS, float_scientific=False
    )
