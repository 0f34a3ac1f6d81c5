"""Pergola's output files: its names and columns, on its one chromosome."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.colours import colour, shades
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import bed_name, key
from behavgenome.formats import bed, gff
from behavgenome.readers.files import read_text
from behavgenome.sampling import windows
from behavgenome.workflow.compat.options import Options
from behavgenome.workflow.compat.rows import Rows

Colours = Mapping[str, tuple[int, ...]]
CHROM = "chr1"
_LONGEST_FASTA = 250_000_000
_MOST_WINDOWS = 50_000_000
_HALF_DAY = 43_200
_PHASES = 'track name="phases" description="Track annotating phases of the experiment" visibility=2 color=0,0,255 '
_NAMED = {
    "black": (0, 0, 0),
    "blue": (0, 0, 205),
    "red": (220, 20, 30),
    "green": (0, 128, 0),
    "orange": (255, 140, 0),
    "pink": (255, 20, 147),
    "purple": (128, 0, 128),
    "yellow": (230, 200, 0),
    "brown": (139, 69, 19),
    "cyan": (0, 180, 200),
    "grey": (110, 110, 110),
}


def read_colours(path: Path) -> Colours:
    """Lines of a data type and a colour: a name, or red,green,blue."""
    colours = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            label, name = [*line.strip().rsplit(None, 1), ""][:2]
            numbers = re.fullmatch(r"(\d{1,3}),(\d{1,3}),(\d{1,3})", name)
            if not (found := _NAMED.get(key(name)) or (numbers and tuple(min(int(n), 255) for n in numbers.groups()))):
                raise InputError(f"{quote(line)} gives no colour", f"Use 0,114,178 or {listing(_NAMED)}", path, number)
            colours[label] = found
    return colours


def _write_tabbed(table: pl.DataFrame, file: BinaryIO) -> None:
    table.write_csv(file, separator="\t", include_header=False, quote_style="never")


def _windowed(table: pl.DataFrame, rows: Rows, options: Options, width: int) -> pl.DataFrame:
    """Every window of the time range, with Pergola's zero for an empty one."""
    first = rows.first // width * width
    if (rows.last - first) // width > _MOST_WINDOWS:
        raise InputError(f"-w {width} makes more than {_MOST_WINDOWS:,} windows", "Use a longer window")
    starts = np.arange(first, rows.last, width)
    statistic: windows.Statistic = "item_mean" if options.value_mean and not options.window_mean else "sum"
    found = windows.summarise(table, intervals.spans(starts, starts + width), statistic)
    value = (pl.col("value") / (width if options.window_mean else 1)).round_sig_figs(12)
    return found.with_columns(typed=value.cast(pl.String).str.strip_suffix(".0"))


def _write_track_line(file: BinaryIO, name: str, style: str, options: Options) -> None:
    if not options.no_track_line:
        file.write(f'track name="{name}" {style} priority=20\n'.encode())


def _coloured(table: pl.DataFrame, colours: Colours) -> pl.DataFrame:
    """Each row's `rgb`: its data type's colour, darker for a higher value."""
    low, high = table.select(low=pl.col("value").min(), high=pl.col("value").max()).row(0)
    shade = (pl.col("value") - low) / (high - low) if high != low else pl.lit(1.0)
    return table.with_columns(rgb=bed.colours(table.select("label", shade=shade), base=colours))


def write_track(
    path: Path, names: tuple[str, str], table: pl.DataFrame, rows: Rows, options: Options, colours: Colours
) -> None:
    """One track. `names` are its own and its data type's."""
    track, label = map(bed_name, names)
    with path.open("wb") as file:
        if options.format == "bedGraph":
            tints = shades(colours.get(names[1]) or colour(names[1]))
            style = f'description="{track}_{label}" visibility=full color={tints[-2]} altColor={tints[-1]}'
            _write_track_line(file, f"{track}_{label}", style, options)
            table = _windowed(table, rows, options, options.window_size) if options.window_size else table
            _write_tabbed(table.select(pl.lit(CHROM), "start", "end", "typed"), file)
        elif options.format == "gff":
            file.write(gff.header({CHROM: rows.size}))
            kept = ["start", "end", "label", "rgb"] if options.bed_label else ["start", "end", "rgb"]
            gff.write(_coloured(table, colours).select(*kept, chrom=pl.lit(CHROM), value="typed"), file)
        else:
            style = f'description="{track} {label}" visibility=2 itemRgb="On"'
            _write_track_line(file, f"{track}_{label}", style, options)
            name = bed.names(table["label"]) if options.bed_label else pl.lit(".").alias("label")
            columns = pl.lit(CHROM), "start", "end", name, "typed", pl.lit("+").alias("strand")
            _write_tabbed(_coloured(table, colours).select(*columns, thick="start", thin="end", colour="rgb"), file)


def _phases(end: int, options: Options) -> Iterator[tuple[str, bytes]]:
    """Twelve-hour phases from 0. With a shift, the first lasts only that long."""
    half, shift = (round(seconds * options.multiply_intervals) for seconds in (_HALF_DAY, options.shift))
    if end // max(half, 1) > 1_000_000:
        raise InputError("the times make more than a million phases", "Add -e, or -np to leave them out")
    edges = sorted({0, *range(shift, end, max(half, 1)), end})
    order = ("light", "dark") if options.starting_phase == "light" else ("dark", "light")
    spans = [(start, stop, order[n % 2]) for n, (start, stop) in enumerate(pairwise(edges))]
    stains, scores = {"light": "gneg", "dark": "gpos25"}, {"light": 0, "dark": 1000}
    yield "cytoband_file.txt", "".join(f"{CHROM}\t{a}\t{b}\t{p}\t{stains[p]}\n" for a, b, p in spans).encode()
    head = "" if options.no_track_line else _PHASES + "useScore=1 priority=user\n"
    for name, kept in (("phases.bed", order), ("phases_light.bed", ["light"]), ("phases_dark.bed", ["dark"])):
        lines = (
            f"{CHROM}\t{a}\t{b}\t{p if options.bed_label else '.'}\t{scores[p]}\n" for a, b, p in spans if p in kept
        )
        yield name, (head + "".join(lines)).encode()


def shared_files(size: int, end: int, options: Options) -> Iterator[tuple[str, bytes]]:
    """The name and content of each file of the genome, which is `size` long, and of the phases up to `end`."""
    if not options.no_genome:
        yield "chrom.sizes", f"{CHROM}\t{size}\n".encode()
        if size <= _LONGEST_FASTA:
            yield f"{CHROM}.fa", b">%b\n%b\n" % (CHROM.encode(), b"N" * size)
    if not options.no_phases:
        yield from _phases(end, options)


def is_replaceable(path: Path) -> bool:
    """Whether a file is such as Pergola or we write, and not, say, a real genome's chr1.fa."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        if path.suffix == ".fa":
            return file.readline(80).strip() == b">chr1" and not any(
                b.strip(b"N\n") for b in iter(lambda: file.read(2**20), b"")
            )
        head = file.read(4096)
    if path.name == "chrom.sizes":
        return bool(re.fullmatch(rb"chr1\t[\d.]+\s*", head))
    return bool(re.match(rb'track name=".*priority=|chr1\t|##gff-version 3\n##sequence-region (chr)?1\s|\Z', head))
