"""Interval queries, answered by the real bedtools through pybedtools."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from behavgenome.core.errors import InputError

_PLACE = {"chrom": pl.String, "start": pl.Int64, "end": pl.Int64}


class Bedtools:
    def __init__(self, sizes: Path, scratch: Path) -> None:
        self._sizes, self._scratch = sizes, scratch

    def overlaps(self, track: Path, windows: pl.DataFrame) -> pl.DataFrame:
        """The pieces of a track inside each window: `chrom`, `start`, `end`, the track's `name`, and the `window`."""
        from pybedtools import BedTool
        from pybedtools.helpers import BEDToolsError

        asked, answer = self._scratch / "windows.bed", self._scratch / "answer.bed"
        schema = {**_PLACE, "name": pl.String, "window": pl.Int64}
        if windows.is_empty() or not track.stat().st_size:
            return pl.DataFrame(schema=schema)
        ordered = windows.select(*_PLACE, "window").sort("chrom", "start", "end")
        ordered.write_csv(asked, separator="\t", include_header=False)
        try:
            BedTool(str(track)).intersect(str(asked), wb=True, sorted=True, g=str(self._sizes), output=str(answer))
        except BEDToolsError as error:
            problem = f"bedtools refused this track ({error.msg.strip()})"
            raise InputError(problem, "Run behavgenome tracks again", track) from None
        if not answer.stat().st_size:
            return pl.DataFrame(schema=schema)
        found = pl.scan_csv(answer, separator="\t", has_header=False, quote_char=None, infer_schema=False, glob=False)
        columns = zip((0, 1, 2, 3, -1), schema.items(), strict=True)
        return found.select(pl.nth(at).cast(kind).alias(name) for at, (name, kind) in columns).collect()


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
