"""Interval queries, answered by the real bedtools through pybedtools."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from behavgenome.core.errors import InputError

_PLACE = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}
_PIECES = {**_PLACE, "name": pl.String, "whole": pl.Int64, "last": pl.String}


class Bedtools:
    def __init__(self, sizes: Path, scratch: Path) -> None:
        self._sizes, self._scratch = sizes, scratch

    def overlaps(self, track: Path, windows: pl.DataFrame) -> pl.DataFrame:
        """The pieces of a track inside the windows, with the record's `name`, `whole` length and `last` column."""
        from pybedtools import BedTool
        from pybedtools.helpers import BEDToolsError

        asked, answer = self._scratch / "windows.bed", self._scratch / "answer.bed"
        answer.write_bytes(b"")
        if len(windows) and track.stat().st_size:
            ordered = windows.select(*_PLACE).sort("chrom", "start", "end")
            ordered.write_csv(asked, separator="\t", include_header=False)
            try:
                options = {"wa": True, "wb": True, "sorted": True, "g": str(self._sizes), "output": str(answer)}
                BedTool(str(track)).intersect(str(asked), **options)
            except BEDToolsError as error:
                problem = f"bedtools refused this track ({error.msg.strip()})"
                raise InputError(problem, "Run behavgenome tracks again", track) from None
        if not answer.stat().st_size:
            return pl.DataFrame(schema=_PIECES)
        found = pl.scan_csv(answer, separator="\t", has_header=False, quote_char=None, infer_schema=False, glob=False)
        start, end, since, until = (pl.nth(at).cast(pl.Int64) for at in (1, 2, -2, -1))
        return found.select(
            chrom=pl.nth(0),
            start=pl.max_horizontal(start, since),
            end=pl.min_horizontal(end, until),
            name=pl.nth(3),
            whole=end - start,
            last=pl.nth(-4),
        ).collect()


@contextmanager
def session(sizes: Path) -> Iterator[Bedtools]:
    """Bedtools for one genome. Its scratch files go when the block ends."""
    if not shutil.which("bedtools"):
        raise InputError(
            "intersect needs the program bedtools, which is not on the PATH",
            "Install it with 'sudo apt install bedtools' (Debian, Ubuntu) or 'brew install bedtools' (macOS)",
        )
    with TemporaryDirectory(prefix="behavgenome-") as scratch:
        yield Bedtools(sizes, Path(scratch))
