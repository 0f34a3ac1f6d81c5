"""bigWig: a bedGraph that browsers can zoom.

On bad input pybigtools returns normally and leaves a corrupt file, or never returns. So every record is
checked on its way in, and the file is opened again afterwards.
"""

import errno
from collections.abc import Iterable, Mapping
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import polars as pl
import pybigtools

from behavgenome.core.intervals import bounds


def _is_valid(table: pl.DataFrame, size: int) -> bool:
    start, end = bounds(table)
    in_order = (end > start).all() and (start[1:] >= end[:-1]).all()
    return bool(in_order and start[0] >= 0 and end[-1] <= size and np.isfinite(table["value"].to_numpy()).all())


def write(path: Path, sizes: Mapping[str, int], chromosomes: Iterable[pl.DataFrame]) -> None:
    """Write one table for each chromosome, in order. With no records there is no file: viewers reject it."""
    written: list[str] = []
    invalid: list[str] = []

    def records(table: pl.DataFrame) -> Iterable[tuple[str, int, int, float]]:
        chrom = table["chrom"][0]
        if not _is_valid(table, sizes[chrom]):
            invalid.append(chrom)  # pybigtools would swallow an exception raised here
            return ()
        written.append(chrom)
        return zip(repeat(chrom), *(table[name].to_list() for name in ("start", "end", "value")))

    rows = chain.from_iterable(records(table) for table in chromosomes if len(table))
    if (first := next(rows, None)) is not None:
        pybigtools.open(str(path), "w").write(dict(sizes), chain([first], rows))
    if invalid:
        raise ValueError(f"records on {invalid[0]} overlap, are empty, or leave the chromosome")
    if written and _chromosomes(path) != set(written):
        raise OSError(errno.EIO, "The bigWig could not be written whole", str(path))


def _chromosomes(path: Path) -> set[str]:
    try:
        with pybigtools.open(str(path)) as file:
            return set(file.chroms())
    except pybigtools.BBIReadError:
        return set()
