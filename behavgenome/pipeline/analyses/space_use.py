"""`space-use`: the days on which an animal used its cage unusually."""

from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline.analyses.results import Result
from behavgenome.stats import divergence, findings, loading, space
from behavgenome.stats import published as reproduction
from behavgenome.stats.inference import DRAWS
from behavgenome.stats.observations import Names
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def space_use_result(tables: dict[str, pl.DataFrame], most: int) -> Result:
    named = {"space_use" if name == "days" else f"space_use_{name}": table for name, table in tables.items()}
    result = Result("space_use", named, findings.space_use(tables["days"], tables["tests"], most))
    result.draw("space_use", "space.divergence", tables["days"])
    result.draw("space_use_shares", "space.shares", tables["shares"])
    result.draw("space_use_occupancy", "space.occupancy", tables["occupancy"])
    return result


def space_use(
    out: Location,
    *,
    animals: Names = None,
    hourly: bool = False,
    published: bool = False,
    false_alarm_rate: float | None = None,
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Each animal's use of the zones on each day, or with `hourly` in each hour, against its control days.

    `kl` is the Kullback-Leibler divergence, and `unusual` flags a day against earlier days alone. `published` adds
    the thesis's ANOVA, Tukey, Wilcoxon and noise analyses, which are not calibrated.
    """
    study = loading.load(Output.open(out), measures="location:*", occupancy=True, progress=progress)
    tables = space.analyse(study, animals=animals, hourly=hourly, rate=false_alarm_rate, draws=draws, seed=seed)
    tables = {"hours": tables["hours"], **tables} if hourly else tables
    result = space_use_result(tables, most=5)
    if published:
        with result.optional("the published tests"):
            tests = reproduction.space_use(divergence.usages(study, animals), study.bin_ms, seed)
            result.tables |= {f"space_use_published_{name}": table for name, table in tests.items()}
            result.draw("space_use_published", "space.published", tests["tukey"])
            result.lines.append(
                "The published tests are for reproduction: they call far over 5% of no-effect studies significant."
            )
    return result.deliver(out, figures)
