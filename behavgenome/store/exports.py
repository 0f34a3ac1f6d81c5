"""The track files and the genome of an output folder."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.tables import Schema
from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.formats import bed, bedgraph, bigwig, fasta, gff, tabix
from behavgenome.store.build import Build

CHROM_SIZES = "genome/chrom.sizes"
CYTOBANDS = "genome/cytobands.txt"
FASTA = "genome/days.fa.gz"
HOURS = "genome/hours.bed"
TRACKS: Schema = {
    "animals": pl.List(pl.String),
    "kind": pl.String,
    "is_signal": pl.Boolean,
    **dict.fromkeys(["group", "unit"], pl.String),
    "records": pl.Int64,
    **dict.fromkeys(["low", "high"], pl.Float64),
    "labels": pl.List(pl.String),
}
_BATCH = 2**18  # records of a signal in memory at once


class Extras(NamedTuple):
    """Further forms of the tracks."""

    bgzip: bool = False
    gff: bool = False


@dataclass
class _Written:
    unit: str | None = None
    records: int = 0
    low: float = 0.0
    high: float = 0.0
    labels: set[str] = field(default_factory=set)


class TrackWriter:
    """Appends to the track files in order of chromosome, so that only one day need be in memory."""

    def __init__(self, build: Build, genome: Genome, extras: Extras) -> None:
        self._build, self._genome, self._extras = build, genome, extras
        self._written: dict[Track, _Written] = defaultdict(_Written)

    def __contains__(self, track: Track) -> bool:
        return track in self._written

    def add(self, track: Track, table: pl.DataFrame, unit: str | None = None, labels: Iterable[str] = ()) -> None:
        """Append rows that are on the line. `labels` are those that it could have had, or that a signal is of."""
        written = self._written[track]
        written.unit = unit or written.unit
        written.labels.update(labels)
        if table.is_empty():
            self._build.path(track.path).touch()
            return
        placed = self._genome.place(table)
        written.records += len(placed)
        with self._build.path(track.path).open("ab") as file:
            (self._signal if track.is_signal else self._intervals)(track, placed, file)

    def _intervals(self, track: Track, placed: pl.DataFrame, file: BinaryIO) -> None:
        self._written[track].labels.update(placed["label"].unique())
        placed = placed.sort("chrom", "start", "end", "label", maintain_order=True)
        bed.write(placed, file)
        if self._extras.gff:
            with self._build.path(track.path).with_suffix(".gff3").open("ab") as twin:
                twin.write(b"" if twin.tell() else gff.header(self._genome.sizes))
                gff.write(placed.with_columns(rgb=bed.colours(placed)), twin)

    def _signal(self, track: Track, placed: pl.DataFrame, file: BinaryIO) -> None:
        placed = placed if placed["chrom"].is_sorted() else placed.sort("chrom", maintain_order=True)
        placed = bedgraph.write(placed, file)
        numbered = placed.with_columns(pl.col("chrom").cast(pl.Enum(list(self._genome.sizes))).to_physical())
        with self._build.path(f"{track.bigwig}.spool").open("ab") as spool:
            np.rec.fromarrays([column.to_numpy() for column in numbered], bigwig.ROW).tofile(spool)
        # A browser's range should show the usual values, not the rare leap of a tracking error.
        values, written = placed["value"].to_numpy(), self._written[track]
        low, high = np.quantile(np.append(values[values != 0], 0), [0.01, 0.99])
        written.low, written.high = min(written.low, low), max(written.high, high)

    def finish(self) -> pl.DataFrame:
        """Write the bigWigs and indexes, and return the table of tracks."""
        for track, written in self._written.items():
            if track.is_signal and written.records:
                spool = self._build.path(f"{track.bigwig}.spool")
                with spool.open("rb") as file:
                    batches = (np.fromfile(file, bigwig.ROW, _BATCH) for _ in range(0, written.records, _BATCH))
                    bigwig.write(self._build.path(track.bigwig), self._genome.sizes, batches)
                spool.unlink()
            if self._extras.bgzip:
                tabix.write(self._build.path(track.path))
        rows = [
            (list(track.animals), *track[1:], w.unit, w.records, w.low, w.high, sorted(w.labels))
            for track, w in sorted(self._written.items())
        ]
        return pl.DataFrame(rows, schema=TRACKS, orient="row")


def write_genome(build: Build, genome: Genome, bands: pl.DataFrame, hours: pl.DataFrame) -> None:
    """`bands` and `hours` are labelled intervals on the line. Dark bands are stained."""
    build.path(CHROM_SIZES).write_text("".join(f"{chrom}\t{size}\n" for chrom, size in genome.sizes.items()))
    stain = pl.when(pl.col("label") == "dark").then(pl.lit("gpos75")).otherwise(pl.lit("gneg"))
    cytobands = genome.place(bands.sort("start")).select("chrom", "start", "end", "label", stain)
    cytobands.write_csv(build.path(CYTOBANDS), separator="\t", include_header=False)
    shade = pl.when(pl.int_range(pl.len()).over("chrom") % 2 == 0).then(pl.lit("recorded")).otherwise(pl.lit("other"))
    bed.write(genome.place(hours).with_columns(stripe=shade), build.path(HOURS), colour_by="stripe")
    fasta.write(build.path(FASTA), genome.sizes)
