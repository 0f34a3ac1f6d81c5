"""Whether the network tells simulated animals apart, and only those that differ: `python -m benchmarks.individuals`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import behavgenome
from behavgenome.core import intervals
from behavgenome.core.timeline import DAY, HOUR
from behavgenome.simulation import animals

_FIRST = 1_652_342_400_000  # 2022-05-12 08:00 in UTC


def pair(folder: Path, identical: bool, days: int = 24, hours: int = 4, seed: int = 0) -> Path:
    """The output folder of two cage mates, with one character or two. Either way, no two days are alike."""
    rng, tables = np.random.default_rng(seed), []
    first = animals.character(rng)._replace(boldness=0.7)
    second = first if identical else animals.character(rng)._replace(boldness=0.7)
    at = np.arange(0, hours * HOUR, 500)
    for day in range(days):
        for name, character in (("A", first), ("B", second)):
            life = animals.live(character, 8, hours * HOUR, [], 0, rng)
            seen = at[intervals.containing(at, (life.start, life.end)) >= 0]
            x, y = (np.interp(seen, life.knots, axis).round(1) for axis in (life.x, life.y))
            time = pl.Series(_FIRST + day * DAY + seen).cast(pl.Datetime("ms"))
            tables.append(pl.DataFrame({"time": time, "animal": name, "x": x, "y": y}))
    folder.mkdir(parents=True, exist_ok=True)
    pl.concat(tables).write_csv(folder / "positions.csv")
    return behavgenome.convert(folder / "positions.csv", folder / "out", timezone="UTC").out


if __name__ == "__main__":
    print("| Animals | Test | Model | Accuracy | 95% interval | p |\n|---|---|---|--:|--:|--:|")
    for kind in sys.argv[1:] or ("different", "identical"):
        with TemporaryDirectory() as scratch:
            table = behavgenome.stats.individuality(pair(Path(scratch), kind == "identical"), figures=False)
        for row in table.itertuples():
            sizes = f"{row.accuracy:.2f} | {row.low:.2f} to {row.high:.2f} | {row.p:.3f}"
            print(f"| {kind} | {row.split} | {row.model} | {sizes} |", flush=True)
