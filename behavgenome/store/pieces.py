"""A stretch of one track, in the bytes of its files. Pieces are made apart, and then only joined."""

import io
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.formats import bed, bedgraph, bigwig, gff


class About(NamedTuple):
    """What the table of tracks says of one, or of a piece of it."""

    unit: str | None = None
    records: int = 0
    low: float = 0.0
    high: float = 0.0
    labels: tuple[str, ...] = ()  # those that it could have had, or that a signal is of

    def joined(self, other: "About") -> "About":
        labels = tuple(sorted({*self.labels, *other.labels}))
        low, high = min(self.low, other.low), max(self.high, other.high)
        return About(other.unit or self.unit, self.records + other.records, low, high, labels)


class Piece(NamedTuple):
    track: Track
    about: About
    text: bytes = b""
    twin: bytes = b""  # a signal's part of the bigWig, or the intervals as GFF3


def _intervals(track: Track, about: About, placed: pl.DataFrame, with_gff: bool) -> Piece:
    placed, text, twin = placed.sort("chrom", "start", "end", "label", maintain_order=True), io.BytesIO(), io.BytesIO()
    bed.write(placed, text)
    if with_gff:
        gff.write(placed.with_columns(rgb=bed.colours(placed)), twin)
    return Piece(track, about.joined(About(labels=tuple(placed["label"].unique()))), text.getvalue(), twin.getvalue())


def _signal(track: Track, about: About, placed: pl.DataFrame, genome: Genome) -> Piece:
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
    about = About(unit, labels=tuple(labels))
    if table.is_empty():
        return Piece(track, about)
    placed = genome.place(table)
    about = about._replace(records=len(placed))
    return _signal(track, about, placed, genome) if track.is_signal else _intervals(track, about, placed, with_gff)
