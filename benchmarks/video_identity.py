"""How many simulated body detections are named, and named right, by our rule and by the published one."""

import time
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core.study import Identity
from behavgenome.identity import assign
from behavgenome.readers.trackers import native
from benchmarks.made_detections import Faults, clip

PAIR = [False, True]
CASES = {
    "Headpiece, 6 looks a second": (PAIR, 6, Faults()),
    "Headpiece, 36.5 looks a second": (PAIR, 36.5, Faults()),
    "Tracks break every 5 s": (PAIR, 6, Faults(track=5)),
    "Every meeting swaps the tracks": (PAIR, 6, Faults(swap=1)),
    "Runs of errors last 3 s": (PAIR, 6, Faults(run=3)),
    "A class for each of 4 animals": (4, 6, Faults()),
    "A class for each of 12 animals": (12, 6, Faults()),
}


def score(animals: list[bool] | int, fps: float, faults: Faults, rule: str, seeds: range) -> tuple[float, float, float]:
    """The share of true bodies that are named, the share of all named bodies that are right, and seconds a clip."""
    tables, spent = [], 0.0
    for seed in seeds:
        found = native.to_clip(*clip(np.random.default_rng(seed), animals, fps=fps, faults=faults))
        began = time.perf_counter()
        found = assign.identify(found, {}, Identity(identity=rule)).clip
        spent += time.perf_counter() - began
        names = found.individuals or ["1", "2"]
        tables.append(found.rows.select("animal", pl.col("truth").replace_strict(dict(enumerate(names)), default=None)))
    rows = pl.concat(tables)
    named = rows.drop_nulls("animal")
    right = named["animal"].eq_missing(named["truth"]).mean()
    return rows.drop_nulls("truth")["animal"].is_not_null().mean(), right, spent / len(seeds)


def run(folder: Path, seeds: range = range(1000, 1020)) -> None:
    print("| Simulated detections | Named | Right | Published: named | Published: right | ms a clip |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, case in CASES.items():
        (named, right, spent), (theirs, their_right, _) = (score(*case, rule, seeds) for rule in ("joint", "majority"))
        print(f"| {name} | {named:.1%} | {right:.1%} | {theirs:.1%} | {their_right:.1%} | {spent * 1000:.0f} |")
