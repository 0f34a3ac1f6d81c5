"""The track files and the genome of an output folder."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.formats import bed, bedgraph, bigwig, fasta, tabix
from behavgenome.store.build import Build

CHROM_SIZES = "genome/chrom.sizes"
CYTOBANDS = "genome/cytobands.txt"
FASTA = "genome/days.fa.gz"
HOURS = "genome/hours.bed"
TRACKS: dict[str, Any] = {"animals": pl.List(pl.String), "kind": pl.String, "unit": pl.String, "records": pl.Int64}
TRACKS |= {"low": pl.Float64, "high": pl.Float64, "labels": pl.List(pl.String)}


@dataclass
class _Written:
    unit: str | None = None
    records: int = 0
    low: float = 0.0
    high: float = 0.0
    labels: set[str] = field(default_factory=set)
    ends: list[int] = field(default_factory=list)  # where each chromosome ends in a bedGraph


class TrackWriter:
    """Appends to the track files in order of time, so that only one day is ever in memory."""

    def __init__(self, build: Build, genome: Genome) -> None:
        self._build, self._genome = build, genome
        self._written: dict[Track, _Written] = defaultdict(_Written)

    def add(self, track: Track, table: pl.DataFrame, unit: str | None = None) -> None:
        """Append rows that are on the line. A signal's chromosome must come whole."""
        written = self._written[track]
        written.unit = unit or written.unit
        placed = self._genome.place(table)
        written.records += len(placed)
        with self._build.path(track.path).open("ab") as file:
            if not track.is_signal:
                written.labels.update(placed["label"].unique())
                bed.write(placed.sort("chrom", "start", "end", "label"), file)
                return
            for chromosome in placed.partition_by("chrom"):
                bedgraph.write(chromosome, file)
                written.ends.append(file.seek(0, 2))
                # A browser's range should show the usual values, not the rare leap of a tracking error.
                low, high = np.quantile(chromosome["value"].to_numpy(), [0.01, 0.99])
                written.low, written.high = min(written.low, low), max(written.high, high)

    def finish(self, bgzip: bool) -> pl.DataFrame:
        """Write the bigWigs and indexes, and return the table of tracks."""
        for track in self._written:
            if track.is_signal:
                bigwig.write(self._build.path(track.bigwig), self._genome.sizes, self._chromosomes(track))
            if bgzip:
                tabix.write(self._build.path(track.path))
        rows = [
            (list(track.animals), track.kind, w.unit, w.records, w.low, w.high, sorted(w.labels))
            for track, w in sorted(self._written.items())
        ]
        return pl.DataFrame(rows, schema=TRACKS, orient="row")

    def _chromosomes(self, track: Track) -> Iterator[pl.DataFrame]:
        """Read back from the bedGraph, so that both files hold the same rounded values."""
        with self._build.path(track.path).open("rb") as file:
            for start, end in pairwise([0, *self._written[track].ends]):
                yield bed.read(file.read(end - start), "value")


def write_genome(build: Build, genome: Genome, bands: pl.DataFrame, hours: pl.DataFrame) -> None:
    """`bands` and `hours` are labelled intervals on the line. Dark bands are stained."""
    build.path(CHROM_SIZES).write_text("".join(f"{chrom}\t{size}\n" for chrom, size in genome.sizes.items()))
    stain = pl.when(pl.col("label") == "dark").then(pl.lit("gpos75")).otherwise(pl.lit("gneg"))
    cytobands = genome.place(bands.sort("start")).select("chrom", "start", "end", "label", stain)
    cytobands.write_csv(build.path(CYTOBANDS), separator="\t", include_header=False)
    shade = pl.when(pl.int_range(pl.len()).over("chrom") % 2 == 0).then(pl.lit("recorded")).otherwise(pl.lit("other"))
    bed.write(genome.place(hours).with_columns(shade=shade), build.path(HOURS), colour_by="shade")
    fasta.write(build.path(FASTA), genome.sizes)
