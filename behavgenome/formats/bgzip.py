"""Files in bgzip's blocks, into which programs can jump: indexed text tracks, and the genome's sequence."""

import struct
import zlib
from collections.abc import Mapping
from pathlib import Path

_BLOCK = 65280  # what bgzip puts in a block
_HEADER = b">t\n"


def write_indexed(path: Path) -> None:
    """Write `path`.gz and its tabix index, and keep `path`."""
    import pysam

    pysam.tabix_compress(str(path), f"{path}.gz", force=True)
    pysam.tabix_index(f"{path}.gz", preset="bed", force=True)


def _block(data: bytes) -> bytes:
    """A BGZF block, as in section 4.1 of the SAM specification."""
    packed = zlib.compress(data, wbits=-15)
    head = struct.pack("<4BI2BH2BHH", 31, 139, 8, 4, 0, 0, 255, 6, 66, 67, 2, len(packed) + 25)
    return head + packed + struct.pack("<II", zlib.crc32(data), len(data))


def write_fasta(path: Path, sizes: Mapping[str, int]) -> None:
    """Write the stand-in sequence that IGV demands of a genome, with its .fai and .gzi beside it.

    One line of N serves as every chromosome, so the size does not depend on their number. Its blocks are all
    alike, so one is compressed and repeated, which is a hundred times faster than bgzip.
    """
    count = -(-max(sizes.values()) // _BLOCK)
    head, body = _block(_HEADER), _block(b"N" * _BLOCK)
    path.write_bytes(head + body * count + _block(b"\n") + _block(b""))
    offsets = (struct.pack("<QQ", len(head) + i * len(body), len(_HEADER) + i * _BLOCK) for i in range(count + 1))
    Path(f"{path}.gzi").write_bytes(struct.pack("<Q", count + 1) + b"".join(offsets))
    line = count * _BLOCK
    rows = (f"{chrom}\t{size}\t{len(_HEADER)}\t{line}\t{line + 1}\n" for chrom, size in sizes.items())
    Path(f"{path}.fai").write_text("".join(rows))
