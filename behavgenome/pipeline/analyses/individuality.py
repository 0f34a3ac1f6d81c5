"""`individuality`: whether trajectories tell cage mates apart."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core import extras
from behavgenome.core.bounds import check_range
from behavgenome.core.errors import listing
from behavgenome.core.names import pick
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import split
from behavgenome.pipeline.analyses.results import Result
from behavgenome.stats import trajectories
from behavgenome.stats.observations import Names, TooLittle, as_list
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def _accuracy_lines(table: pl.DataFrame) -> Iterator[str]:
    for animals, rows in split(table, "animals").items():
        yield f"Telling apart {animals}:"
        for row in rows.iter_rows(named=True):
            if row["accuracy"] is None:
                yield f"  {row['split']}: {row['note']}."
                continue
            size = f"{row['accuracy']:.0%} right (95% interval {row['low']:.0%} to {row['high']:.0%})"
            yield f"  {row['split']}, {row['model']}: {size}, against {row['chance']:.0%} by chance; {row['verdict']}."


def individuality(
    out: Location,
    *,
    animals: Names = None,
    visible: float = 0.5,
    area: bool = False,
    paths: int = 600,
    epochs: int = 30,
    repeats: int = 1,
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """How well a network, and a linear baseline, tell cage mates apart by trajectories of 240 samples.

    It takes about `paths` of each animal's trajectories that are in view for at least the share `visible`, and tests
    on other days than it trains on. `area` adds the animal's size in the picture. It needs the extra `individuality`.
    """
    limits = {
        "visible": (visible, 0.01, 1),
        "paths": (paths, 20, 10**6),
        "epochs": (epochs, 1, 1000),
        "repeats": (repeats, 1, 100),
    }
    for name, (value, least, most) in limits.items():
        check_range(least, most, **{name: value})
    extras.require("individuality", ["torch"])
    output = Output.open(out)
    chosen = [pick(name, output.animals, "animal") for name in as_list(animals)] or output.animals
    cages = trajectories.collect(output, chosen, visible, area, paths, seed, progress)
    usable = [c for c in cages if len(c.animals) > 1 and len(set(c.day)) >= trajectories.FEWEST_DAYS]
    if not usable:
        problem = (
            f"no two cage mates have trajectories that are {visible:.0%} in view on {trajectories.FEWEST_DAYS} days"
        )
        raise TooLittle(problem, "Record more days, or ask for a lower share in view")
    table = trajectories.evaluate(usable, epochs, repeats, seed, progress)
    left = sorted(set(chosen) - {name for cage in usable for name in cage.animals})
    lines = [*_accuracy_lines(table), *[f"Too few trajectories, days or cage mates: {listing(left)}."] * bool(left)]
    result = Result("individuality", {"individuality": table}, lines)
    result.draw("individuality", "individuals.accuracy", table)
    return result.deliver(out, figures)
