"""The track files and the genome of an output folder."""

import io
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import threads
from behavgenome.core.tables import TRACKS
from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.formats import bed, bedgraph, bgzip, bigwig, gff
from behavgenome.store.build import Build
from behavgenome.store.output import CHROM_SIZES, CYTOBANDS, FASTA, HOURS


class TrackSummary(NamedTuple):
    """What the table of tracks says of one, or of a piece of it."""

    unit: str | None = None
    records: int = 0
    low: float = 0.0
    high: float = 0.0
    labels: tuple[str, ...] = ()  # those that it could have had, or that a signal is of

    def joined(self, other: "TrackSummary") -> "TrackSummary":
        labels = tuple(sorted({*self.labels, *other.labels}))
        low, high = min(self.low, other.low), max(self.high, other.high)
        return TrackSummary(other.unit or self.unit, self.records + other.records, low, high, labels)


class Piece(NamedTuple):
    """A stretch of one track, encoded and ready to be appended to its files."""

    track: Track
    about: TrackSummary
    text: bytes = b""  # BED or bedGraph
    second_form: bytes = b""  # a signal's part of the bigWig, or the intervals as GFF3


def _intervals(track: Track, about: TrackSummary, placed: pl.DataFrame, with_gff: bool) -> Piece:
    placed = placed.sort("chrom", "start", "end", "label", maintain_order=True)
    text, as_gff = io.BytesIO(), io.BytesIO()
    bed.write(placed, text)
    if with_gff:
        gff.write(placed.with_columns(rgb=bed.colours(placed)), as_gff)
    about = about.joined(TrackSummary(labels=tuple(placed["label"].unique())))
    return Piece(track, about, text.getvalue(), as_gff.getvalue())


def _signal(track: Track, about: TrackSummary, placed: pl.DataFrame, genome: Genome) -> Piece:
    text = io.BytesIO()
    placed = bedgraph.write(placed if placed["chrom"].is_sorted() else placed.sort("chrom", maintain_order=True), text)
    start, end, values = (placed[name].to_numpy() for name in ("start", "end", "value"))
    records = np.rec.fromarrays([genome.numbers(placed["chrom"]), start, end, values], bigwig.ROW)
    # A browser's range should show the usual values, not the rare leap of a tracking error.
    low, high = np.quantile(np.append(values[values != 0], 0), [0.01, 0.99]).tolist()
    part = bigwig.pack(np.asarray(records), genome.lengths)
    return Piece(track, about._replace(low=low, high=high), text.getvalue(), part)


def encode(
    track: Track, table: pl.DataFrame, genome: Genome, with_gff: bool, unit: str | None, labels: Iterable[str] = ()
) -> Piece:
    """`table` is on the line."""
    about = TrackSummary(unit, labels=tuple(labels))
    if table.is_empty():
        return Piece(track, about)
    placed = genome.place(table)
    about = about._replace(records=len(placed))
    return _signal(track, about, placed, genome) if track.is_signal else _intervals(track, about, placed, with_gff)


class Extras(NamedTuple):
    """Further forms of the tracks."""

    bgzip: bool = False
    gff: bool = False


class Planned(NamedTuple):
    """A track whose table is made only when its turn comes."""

    track: Track
    table: Callable[[], pl.DataFrame]
    unit: str | None = None
    labels: Iterable[str] = ()  # those that it could have had, or that a signal is of


class TrackWriter:
    """Appends to the track files in order of chromosome, so that only one day need be in memory."""

    def __init__(self, build: Build, genome: Genome, extras: Extras) -> None:
        self._build, self._genome, self._extras = build, genome, extras
        self._written: dict[Track, TrackSummary] = {}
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
        self._written[track] = self._written.get(track, TrackSummary()).joined(piece.about)
        with path.open("ab") as file:
            file.write(piece.text)
        if piece.second_form and track.is_signal:
            self._bigwigs.setdefault(track, bigwig.Writer(path.with_suffix(".bw"))).add(piece.second_form)
        elif piece.second_form:
            with path.with_suffix(".gff3").open("ab") as file:
                file.writelines([b"" if file.tell() else gff.header(self._genome.sizes), piece.second_form])

    def finish(self) -> pl.DataFrame:
        """Write the bigWigs and indexes, and return the table of tracks."""
        for writer in self._bigwigs.values():
            writer.finish(self._genome.sizes)
        for track in self._written if self._extras.bgzip else ():
            bgzip.write_indexed(self._build.path(track.path))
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
    bgzip.write_fasta(build.path(FASTA), genome.sizes)
