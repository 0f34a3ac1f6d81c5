"""Made-up feeding events to tracks, beside a process that only reads and rewrites the table with polars."""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.timing import cli, compare, header, python


def events(path: Path, count: int) -> Path:
    """PheCOMP's columns for 20 cages, with a bout in each about every seven minutes."""
    rng = np.random.default_rng(count)
    start = 1_335_985_200 + rng.integers(0, count * 20, count)
    columns = {
        "CAGE": rng.integers(1, 21, count),
        "EndT": start + rng.integers(5, 200, count),
        "Nature": rng.choice(["food_sc", "food_fat", "water"], count),
        "StartT": start,
        "Value": rng.integers(1, 50, count) / 50,
    }
    pl.DataFrame(columns).sort("CAGE", "StartT").write_csv(path, separator="\t")
    return path


def run(folder: Path) -> None:
    header("Read and rewrite")
    out = folder / "out"
    for count in (10_000, 1_000_000):
        table = events(folder / "events.tsv", count)
        bare = python(f"import polars as pl; pl.read_csv('{table}', separator='\\t').write_csv('{table}.copy')")
        pergola = cli("pergola", "-i", table, "-m", "phecomp", "-e")
        call = f"import behavgenome; behavgenome.pergola('{table}', 'phecomp', relative_coord=True, bed_label=True)"
        jobs = {
            "`pergola -e -bl`": [*pergola, "-bl"],
            "`behavgenome.pergola()`": python(call),
            "`pergola -e -f bedGraph -w 1800`": [*pergola, "-f", "bedGraph", "-w", 1800],
            "`convert --window 30min`": cli("convert", table, "-o", out, "--mapping", "phecomp", "--window", "30min"),
        }
        for name, command in jobs.items():
            compare(f"{name}, {count:,} events", command, bare, fresh=out)
