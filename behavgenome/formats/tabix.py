"""bgzip and tabix: text tracks that programs can jump into."""

from pathlib import Path


def write(path: Path) -> None:
    """Write `path`.gz and its index, and keep `path`."""
    import pysam

    pysam.tabix_compress(str(path), f"{path}.gz", force=True)
    pysam.tabix_index(f"{path}.gz", preset="bed", force=True)
