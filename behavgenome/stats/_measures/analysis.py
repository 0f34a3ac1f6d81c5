"""`measures`: how each animal spends its time, and with whom."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import key
from behavgenome.core.threads import Progress, silent
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Animal, Names, Observations
from behavgenome.stats._measures import budgets
from behavgenome.stats._result import Result
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


_NOTICED = 0.05  # of an animal's recorded time


def other_cameras(animals: Sequence[Animal]) -> list[str]:
    watches = {a.name: a.measures["visible"].basis.watch for a in animals if "visible" in a.measures}
    lost = {name: 1 - intervals.length(w.usual) / intervals.length(w.spans) for name, w in watches.items()}
    some = [f"{share:.0%} for {name}" for name, share in lost.items() if share >= _NOTICED]
    return [
        f"Time in which other cameras ran than usual is left out of whole-study values: {listing(some, 6)}."
    ] * bool(some)


def measures_result(study: Observations, animals: Sequence[Animal]) -> Result:
    daily = budgets.by_period(study, animals)
    tables = {
        "measures": daily,
        "measures_budget": budgets.budget(animals),
        "measures_visits": budgets.visits(animals, study.max_gap_ms),
        "measures_transitions": budgets.transitions(animals, study.max_gap_ms),
        "measures_association": budgets.association(study, animals),
    }
    sizes = (counted(daily[name].n_unique(), name) for name in ("measure", "animal", "day"))
    lines = ["{} of {} over {}.".format(*sizes)]
    lines += [
        f"Fast means at least {speed:g} {unit}/s, the study's third quartile." for unit, speed in study.fast.items()
    ]
    lacking = [name for name in budgets.FIVE if name not in set(map(key, daily["measure"].unique()))]
    if study.fast and lacking:
        lines.append(f"The study cannot give {listing(lacking)}: they need zones, their tags or a cage mate.")
    if unseen := [a.name for a in animals if not daily.filter(animal=a.name)["value"].count()]:
        lines.append(f"Never seen, and so without values: {listing(unseen)}.")
    result = Result("measures", {n: t for n, t in tables.items() if len(t)}, [*lines, *other_cameras(animals)])
    timed = tables["measures_budget"].filter(pl.col("measure").str.contains("^(location|behaviour|scans):"))
    pools = [f"{kind}:{pool}" for kind in ("behaviour", "scans") for pool in study.settings.pool]
    timed = timed.remove(pl.col("measure").is_in(pools))
    result.draw("measures", "groups.measures", daily)
    result.draw("measures_budget", "groups.budget", timed)
    return result


def measures(
    out: Location, *, animals: Names = None, published: bool = False, figures: bool = True, progress: Progress = silent
) -> "pd.DataFrame":
    """The five behaviour measures, distance moved and coded behaviours, by animal, day and period.

    Time budgets, visits, transitions and association go to tables of their own. `published` adds the thesis's ANOVA.
    """
    study = loading.load(Output.open(out), measures=loading.EVERY, progress=progress)
    result = measures_result(study, study.choose_animals(animals))
    for name in ("transitions", "association"):
        result.draw(f"measures_{name}", f"groups.{name}", result.tables.get(f"measures_{name}", pl.DataFrame()))
    if published:
        with result.optional("the published ANOVA"):
            result.tables["measures_published_anova"] = budgets.published_anova(result.tables["measures"])
            result.lines.append("The published ANOVA is for reproduction: it treats days and measures as independent.")
    return result.deliver(out, figures)
