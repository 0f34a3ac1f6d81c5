"""The track files and the genome of an output folder."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl

from behavgenome.core import threads
from behavgenome.core.tables import Schema
from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.formats import bed, bigwig, fasta, gff, tabix
from behavgenome.store.build import Build
from behavgenome.store.output import CHROM_SIZES, CYTOBANDS, FASTA, HOURS
from behavgenome.store.pieces import About, Piece, encode

TRACKS: Schema = {
    "animals": pl.List(pl.String),
    "kind": pl.String,
    "is_signal": pl.Boolean,
    **dict.fromkeys(["group", "unit"], pl.String),
    "records": pl.Int64,
    **dict.fromkeys(["low", "high"], pl.Float64),
    "labels": pl.List(pl.String),
}


class Extras(NamedTuple):
    """Further forms of the tracks."""

    bgzip: bool = False
    gff: bool = False


class Planned(NamedTuple):
    track: Track
    table: Callable[[], pl.DataFrame]
    unit: str | None = None
    labels: Iterable[str] = ()  # those that it could have had, or that a signal is of


class TrackWriter:
    """Appends to the track files in order of chromosome, so that only one day need be in memory."""

    def __init__(self, build: Build, genome: Genome, extras: Extras) -> None:
        self._build, self._genome, self._extras = build, genome, extras
        self._written: dict[Track, About] = {}
        self._bigwigs: dict[Track, bigwig.Writer] = {}

    def __contains__(self, track: Track) -> bool:
        return track in self._written

    def add(self, track: Track, table: pl.DataFrame, unit: str | None = None, labels: Iterable[str] = ()) -> None:
        """Append rows that are on the line."""
        self.add_all([Planned(track, lambda: table, unit, labels)])

    def add_all(self, planned: Sequence[Planned]) -> None:
        """The tables are made side by side, and only a few are in memory at once."""

        def piece(one: Planned) -> Piece:
            return encode(one.track, one.table(), self._genome, self._extras.gff, one.unit, one.labels)

        for made in threads.each(piece, planned):
            self.append(made)

    def append(self, piece: Piece) -> None:
        track, path = piece.track, self._build.path(piece.track.path)
        self._written[track] = self._written.get(track, About()).joined(piece.about)
        with path.open("ab") as file:
            file.write(piece.text)
        if piece.twin and track.is_signal:
            self._bigwigs.setdefault(track, bigwig.Writer(path.with_suffix(".bw"))).add(piece.twin)
        elif piece.twin:
            with path.with_suffix(".gff3").open("ab") as file:
                file.writelines([b"" if file.tell() else gff.header(self._genome.sizes), piece.twin])

    def finish(self) -> pl.DataFrame:
        """Write the bigWigs and indexes, and return the table of tracks."""
        for writer in self._bigwigs.values():
            writer.finish(self._genome.sizes)
        for track in self._written if self._extras.bgzip else ():
            tabix.write(self._build.path(track.path))
        rows = [
            (list(track.animals), *track[1:], *about[:-1], list(about.labels))
            for track, about in sorted(self._written.items())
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
