"""bigWig: a bedGraph that browsers can zoom (Kent et al. 2010, Bioinformatics 26:2204).

Browsers draw the zoom levels, and both Python writers get those wrong: pybigtools fills each gap with the
next value, which shows an animal moving while nobody saw it, and pyBigWig zeroes some sums.
"""

import struct
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import NDArray

from behavgenome.core import intervals

_MAGIC, _NAMES_MAGIC, _INDEX_MAGIC = 0x888FFC26, 0x78CA8C91, 0x2468ACE0
_PER_BLOCK, _PER_NODE = 1024, 256
_BATCH = 2**18  # records that are summarised at once
_WIDTHS = [2000 * 4**level for level in range(8)]  # of the zoom levels; the last is about nine hours
_RECORD = np.dtype([("start", "<u4"), ("end", "<u4"), ("value", "<f4")])
ROW = np.dtype([("chrom", "<u4"), *_RECORD.descr])  # chromosomes are numbered in the order of their sizes
_ZOOM = np.dtype(
    [(name, "<u4") for name in ("chrom", "start", "end", "covered")]
    + [(name, "<f4") for name in ("min", "max", "sum", "squares")]
)
# A width of 0 is full resolution. The box is the first chromosome, start, last chromosome and end.
_BLOCK = np.dtype([("width", "<u4"), ("records", "<u4"), ("box", "<u4", 4), ("offset", "<u8"), ("size", "<u8")])
_PART = struct.Struct("<QQQ4d")  # its blocks and its finest width, then covered, min, max, sum and squares

Summary = dict[str, NDArray]
Entry = tuple[int, ...]  # a block's box, offset and size


def _blocks(records: NDArray, chrom: NDArray, width: int) -> Iterator[tuple[tuple[object, ...], bytes]]:
    """Blocks of full resolution are headed by their chromosome, so they cannot span two."""
    edges = [0, len(records)] if width else [*np.flatnonzero(~intervals.repeats(chrom)).tolist(), len(records)]
    starts, ends = records["start"], records["end"]
    for first, last in ((at, min(at + _PER_BLOCK, b)) for a, b in pairwise(edges) for at in range(a, b, _PER_BLOCK)):
        box = int(chrom[first]), int(starts[first]), int(chrom[last - 1]), int(ends[last - 1])
        head = b"" if width else struct.pack("<5IBBH", box[0], box[1], box[3], 0, 0, 1, 0, last - first)
        packed = zlib.compress(head + records[first:last].tobytes(), 1)
        yield (width, last - first, box, 0, len(packed)), packed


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
    rows, start, end = intervals.split_at_multiples(
        records["start"].astype(np.int64), records["end"].astype(np.int64), width
    )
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


def pack(records: NDArray, sizes: NDArray) -> bytes:
    """One or more `ROW` as a part for `Writer`. It depends on no other part, so it can be made apart, and kept."""
    _check(records, sizes)
    usual = np.median((records["end"] - records["start"])[:_BATCH])
    widths = [width for width in _WIDTHS if width >= 16 * usual] or _WIDTHS[-1:]
    blocks: list[tuple[tuple[object, ...], bytes]] = []
    totals: list[tuple[float, ...]] = []
    for batch in (records[at : at + _BATCH] for at in range(0, len(records), _BATCH)):
        blocks += _blocks(_packed(batch, len(batch), _RECORD), batch["chrom"], 0)
        summary = _pieces(batch, widths[0])
        for width in widths:
            summary = _coarser(summary, width)
            blocks += _blocks(_packed(summary, len(summary["end"]), _ZOOM), summary["chrom"], width)
        totals += zip(*(summary[name] for name in ("covered", "min", "max", "sum", "squares")), strict=True)
    head = _PART.pack(len(blocks), widths[0], *_total(totals))
    return b"".join([head, np.array([about for about, _ in blocks], _BLOCK).tobytes(), *(data for _, data in blocks)])


def _total(totals: list[tuple[float, ...]]) -> tuple[float, ...]:
    covered, low, high, total, squares = zip(*totals, strict=True)
    return sum(covered), min(low), max(high), sum(total), sum(squares)


class Writer:
    """Takes parts in order. They wait in a file beside `path`, since a bigWig has each level in one run."""

    def __init__(self, path: Path) -> None:
        self._path, self._spool = path, path.with_suffix(".spool")
        self._blocks: list[NDArray] = []
        self._totals: list[tuple[float, ...]] = []
        self._finest = 0

    def add(self, part: bytes) -> None:
        count, finest, *total = _PART.unpack_from(part)
        blocks = np.frombuffer(part, _BLOCK, count, _PART.size).copy()
        with self._spool.open("ab") as spool:
            blocks["offset"] = spool.tell() + np.cumsum(blocks["size"]) - blocks["size"]
            spool.write(memoryview(part)[_PART.size + blocks.nbytes :])
        self._blocks.append(blocks)
        self._totals.append(tuple(total))
        self._finest = max(self._finest, finest)

    def finish(self, sizes: Mapping[str, int]) -> None:
        """With no records there is no file: viewers reject it."""
        if not self._blocks:
            return
        blocks, widths = np.concatenate(self._blocks), [width for width in _WIDTHS if width >= self._finest]
        summary, unpacked = 64 + 24 * len(widths), _PER_BLOCK * _ZOOM.itemsize
        with self._path.open("wb") as file, self._spool.open("rb") as spool:
            file.seek(summary)
            file.write(struct.pack("<Q4d", *_total(self._totals)) + _names(sizes))
            data, *zooms = (_level(blocks[blocks["width"] == width], spool, file) for width in (0, *widths))
            file.write(struct.pack("<I", _MAGIC))
            file.seek(0)
            head = _MAGIC, 4, len(widths), summary + 40, *data, 0, 0, 0, summary, unpacked, 0
            file.write(struct.pack("<IHH3QHHQQIQ", *head))
            file.writelines(struct.pack("<IIQQ", width, 0, *at) for width, at in zip(widths, zooms, strict=True))
        self._spool.unlink()


def _level(blocks: NDArray, spool: IO[bytes], file: IO[bytes]) -> tuple[int, int]:
    """Write a count, the blocks and their index. Returns where the first and the last begin."""
    begin, entries = file.tell(), []
    file.write(struct.pack("<I", blocks["records"].sum()) if blocks["width"][0] else struct.pack("<Q", len(blocks)))
    for box, offset, size in zip(*(blocks[name].tolist() for name in ("box", "offset", "size")), strict=True):
        entries.append((*box, file.tell(), size))
        spool.seek(offset)
        file.write(spool.read(size))
    index = file.tell()
    file.write(_index(entries, index))
    return begin, index


def write(path: Path, sizes: Mapping[str, int], batches: Iterable[NDArray]) -> None:
    """Write arrays of `ROW`, in order."""
    writer, lengths = Writer(path), np.array(list(sizes.values()))
    for records in filter(len, batches):
        writer.add(pack(records, lengths))
    writer.finish(sizes)
