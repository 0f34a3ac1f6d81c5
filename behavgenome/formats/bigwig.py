"""bigWig: a bedGraph that browsers can zoom (Kent et al. 2010, Bioinformatics 26:2204).

Browsers draw the zoom levels, and both Python writers get those wrong: pybigtools fills each gap with the
next value, which shows an animal moving while nobody saw it, and pyBigWig zeroes some sums.
"""

import shutil
import struct
import zlib
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

from behavgenome.core import intervals

_MAGIC, _NAMES_MAGIC, _INDEX_MAGIC = 0x888FFC26, 0x78CA8C91, 0x2468ACE0
_PER_BLOCK, _PER_NODE, _ZOOM_STEP, _WIDEST = 1024, 256, 4, 2**25
_RECORD = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])
ROW = np.dtype([("chrom", "<u4"), *_RECORD.descr])  # chromosomes are numbered in the order of their sizes
_ZOOM = np.dtype(
    [(name, "<u4") for name in ("chrom", "start", "end", "covered")]
    + [(name, "<f4") for name in ("min", "max", "sum", "squares")]
)
Summary = dict[str, NDArray]
Entry = tuple[int, int, int, int, int, int]  # first chromosome, start, last chromosome, end, offset, size


class _Blocks:
    """Compressed blocks on their way into the file, with their entries for its index."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.spool, self.records = spool, 0
        self.entries: list[Entry] = []

    def add(self, records: NDArray, chrom: NDArray, headed: bool = False) -> None:
        """Full-resolution blocks are `headed` by their chromosome, so they cannot span two."""
        self.records += len(records)
        edges = [*np.flatnonzero(~intervals.repeats(chrom)).tolist(), len(records)] if headed else [0, len(records)]
        starts, ends = records["start"], records["end"]
        blocks = ((at, min(at + _PER_BLOCK, b)) for a, b in pairwise(edges) for at in range(a, b, _PER_BLOCK))
        for first, last in blocks:
            box = int(chrom[first]), int(starts[first]), int(chrom[last - 1]), int(ends[last - 1])
            head = struct.pack("<5IBBH", box[0], box[1], box[3], 0, 0, 1, 0, last - first) if headed else b""
            packed = zlib.compress(head + records[first:last].tobytes(), 1)
            self.entries.append((*box, self.spool.tell(), len(packed)))
            self.spool.write(packed)

    def copy(self, file: IO[bytes], count: bytes) -> tuple[int, int]:
        """Write the count, the blocks and their index. Returns where the first and the last begin."""
        begin = file.tell()
        file.write(count)
        self.spool.seek(0)
        shutil.copyfileobj(self.spool, file)
        index = file.tell()
        file.write(_index([(*entry[:4], entry[4] + begin + len(count), entry[5]) for entry in self.entries], index))
        return begin, index


def _index(entries: list[Entry], offset: int) -> bytes:
    """An R-tree, root first. Nodes are padded to full size, so that each one's place can be worked out."""
    levels = [[entry[:4] for entry in entries]]
    while len(levels[0]) > _PER_NODE:
        nodes = (levels[0][at : at + _PER_NODE] for at in range(0, len(levels[0]), _PER_NODE))
        levels.insert(0, [(*node[0][:2], *node[-1][2:]) for node in nodes])
    extent = (*entries[0][:2], *entries[-1][2:4])
    tree = bytearray(struct.pack("<IIQ4IQII", _INDEX_MAGIC, _PER_NODE, len(entries), *extent, offset, 1, 0))
    for depth, boxes in enumerate(levels, 1):
        if leaves := depth == len(levels):
            items = [struct.pack("<4IQQ", *entry) for entry in entries]
        else:
            below = offset + len(tree) + -(-len(boxes) // _PER_NODE) * (4 + 24 * _PER_NODE)
            size = 4 + (32 if depth + 1 == len(levels) else 24) * _PER_NODE
            items = [struct.pack("<4IQ", *box, below + n * size) for n, box in enumerate(boxes)]
        for node in (items[at : at + _PER_NODE] for at in range(0, len(items), _PER_NODE)):
            padded = b"".join(node).ljust(len(node[0]) * _PER_NODE if len(levels) > 1 else 0, b"\0")
            tree += struct.pack("<BBH", leaves, 0, len(node)) + padded
    return bytes(tree)


def _names(sizes: Mapping[str, int]) -> bytes:
    """The chromosomes, as a B+ tree of one node."""
    width = max(map(len, sizes))
    head = struct.pack("<4I2QBBH", _NAMES_MAGIC, len(sizes), width, 8, len(sizes), 0, 1, 0, len(sizes))
    return head + b"".join(
        struct.pack(f"<{width}sII", c.encode(), n, size) for n, (c, size) in enumerate(sizes.items())
    )


def _pieces(records: NDArray, width: int) -> Summary:
    """The records, cut wherever a multiple of `width` falls inside one."""
    rows, start, end = intervals.cuts(records["start"].astype(np.int64), records["end"].astype(np.int64), width)
    value, covered = records["value"][rows].astype(np.float64), end - start
    sums = {"covered": covered, "sum": covered * value, "squares": covered * value**2}
    return {"chrom": records["chrom"][rows], "start": start, "end": end, "min": value, "max": value, **sums}


def _coarser(summary: Summary, width: int) -> Summary:
    first = np.flatnonzero(~intervals.repeats(summary["chrom"], summary["start"] // width))
    how = {"chrom": np.minimum, "start": np.minimum, "end": np.maximum, "min": np.minimum, "max": np.maximum}
    return {name: how.get(name, np.add).reduceat(values, first) for name, values in summary.items()}


def _packed(columns: Mapping[str, object] | NDArray, length: int, dtype: np.dtype) -> NDArray:
    records = np.empty(length, dtype)
    for name in dtype.names or ():
        records[name] = columns[name]
    return records


def _check(records: NDArray, sizes: NDArray) -> None:
    chrom, start, end = records["chrom"], records["start"], records["end"]
    in_order = (chrom[1:] > chrom[:-1]) | ((chrom[1:] == chrom[:-1]) & (start[1:] >= end[:-1]))
    if not (in_order.all() and ((end > start) & (end <= sizes[chrom]) & np.isfinite(records["value"])).all()):
        raise ValueError("records overlap, are empty, or leave their chromosome")


def _assemble(path: Path, sizes: Mapping[str, int], data: _Blocks, zooms: dict[int, _Blocks], total: Summary) -> None:
    with path.open("wb") as file:
        summary = 64 + 24 * len(zooms)
        file.seek(summary)
        extremes = total["min"].min(), total["max"].max()
        file.write(struct.pack("<Q4d", total["covered"].sum(), *extremes, total["sum"].sum(), total["squares"].sum()))
        file.write(_names(sizes))
        places = data.copy(file, struct.pack("<Q", len(data.entries)))
        levels = [struct.pack("<IIQQ", w, 0, *z.copy(file, struct.pack("<I", z.records))) for w, z in zooms.items()]
        file.write(struct.pack("<I", _MAGIC))
        file.seek(0)
        unpacked = _PER_BLOCK * _ZOOM.itemsize
        file.write(
            struct.pack("<IHH3QHHQQIQ", _MAGIC, 4, len(zooms), summary + 40, *places, 0, 0, 0, summary, unpacked, 0)
        )
        file.write(b"".join(levels))


def write(path: Path, sizes: Mapping[str, int], batches: Iterable[NDArray]) -> None:
    """Write arrays of `ROW`, in order. With no records there is no file: viewers reject it."""
    filled = (records for records in batches if len(records))
    if (first := next(filled, None)) is None:
        return
    finest = int(np.clip(16 * np.median(first["end"] - first["start"]), 1000, _WIDEST))
    widths = [finest * _ZOOM_STEP**level for level in range(10) if finest * _ZOOM_STEP**level <= _WIDEST]
    lengths, totals = np.array(list(sizes.values())), []
    with ExitStack() as stack:
        data, *levels = (_Blocks(stack.enter_context(TemporaryFile(dir=path.parent))) for _ in (0, *widths))
        for records in chain([first], filled):
            _check(records, lengths)
            data.add(_packed(records, len(records), _RECORD), records["chrom"], headed=True)
            summary = _pieces(records, finest)
            for width, level in zip(widths, levels, strict=True):
                summary = _coarser(summary, width)
                level.add(_packed(summary, len(summary["end"]), _ZOOM), summary["chrom"])
            totals.append(summary)
        total = {name: np.concatenate([summary[name] for summary in totals]) for name in totals[0]}
        _assemble(path, sizes, data, dict(zip(widths, levels, strict=True)), total)
