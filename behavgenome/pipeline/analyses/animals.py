"""The analyses of what animals usually do: `compare`, `measures` and `states`."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import key
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import split
from behavgenome.core.tracks import Track
from behavgenome.formats import bed
from behavgenome.pipeline.analyses.results import Result, length
from behavgenome.stats import budgets, comparisons, findings, loading, segmentation
from behavgenome.stats.inference import DRAWS
from behavgenome.stats.observations import Animal, Names, Observations
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd

_NOTICED = 0.05  # of an animal's recorded time


def _other_cameras(animals: Sequence[Animal]) -> list[str]:
    watches = {a.name: a.measures["visible"].basis.watch for a in animals if "visible" in a.measures}
    lost = {name: 1 - intervals.length(w.usual) / intervals.length(w.spans) for name, w in watches.items()}
    some = [f"{share:.0%} for {name}" for name, share in lost.items() if share >= _NOTICED]
    return [
        f"Time in which other cameras ran than usual is left out of whole-study values: {listing(some, 6)}."
    ] * bool(some)


def compare_result(tests: pl.DataFrame, values: pl.DataFrame, course: pl.DataFrame, most: int) -> Result:
    tables = {"compare": tests, "compare_animals": values, "compare_course": course}
    result = Result("compare", tables, findings.compare(tests, values, most))
    # A figure has room for some measures only, so those with a finding come first.
    order = tests.sort(pl.col("q").min().over("measure") > 0.05, maintain_order=True, nulls_last=True)["measure"]
    clearest = pl.col("measure").is_in(order.unique(maintain_order=True).head(6).to_list())
    result.draw("compare", "groups.values", values.filter(clearest))
    result.draw("compare_course", "groups.course", course.filter(clearest))
    return result


def compare(
    out: Location,
    *,
    measures: Names = None,
    animals: Names = None,
    by: str | None = None,
    unit: str = "cage",
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Groups, phases, and light against dark. A row for each measure and contrast; `difference` is b less a.

    `by` names another factor than `group`. Animals that share a cage count as one unit, unless `unit` is "animal".
    The tables `compare_animals` and `compare_course` hold each animal's values and each group's days.
    """
    study = loading.load(Output.open(out), measures=measures, progress=progress)
    tables = comparisons.compare(study, measures=measures, animals=animals, by=by, unit=unit, draws=draws, seed=seed)
    result = compare_result(*tables, most=8)
    result.lines += _other_cameras(study.choose_animals(animals))
    return result.deliver(out, figures)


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
    result = Result("measures", {n: t for n, t in tables.items() if len(t)}, [*lines, *_other_cameras(animals)])
    timed = tables["measures_budget"].filter(pl.col("measure").str.contains("^(location|behaviour):"))
    timed = timed.remove(pl.col("measure").is_in([f"behaviour:{pool}" for pool in study.settings.pool]))
    result.draw("measures", "groups.measures", daily)
    result.draw("measures_budget", "groups.budget", timed)
    return result


def measures(
    out: Location, *, animals: Names = None, published: bool = False, figures: bool = True, progress: Progress = silent
) -> "pd.DataFrame":
    """The five behaviour measures, distance moved and coded behaviours, by animal, day and period.

    Time budgets, visits, transitions and association go to tables of their own. `published` adds the thesis's ANOVA.
    """
    study = loading.load(Output.open(out), whole=True, progress=progress)
    result = measures_result(study, study.choose_animals(animals))
    for name in ("transitions", "association"):
        result.draw(f"measures_{name}", f"groups.{name}", result.tables.get(f"measures_{name}", pl.DataFrame()))
    if published:
        with result.optional("the published ANOVA"):
            result.tables["measures_published_anova"] = budgets.published_anova(result.tables["measures"])
            result.lines.append("The published ANOVA is for reproduction: it treats days and measures as independent.")
    return result.deliver(out, figures)


def states(
    out: Location,
    *,
    measures: Names = None,
    animals: Names = None,
    states: int = 3,
    bin: str | float = "30s",
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Cut time into hidden states by some measures, and write each animal's as the track `states.bed`.

    Returns the segments. The tables `states_emissions` and `states_transitions` describe the states.
    """
    width = length(bin, "bin")
    study = loading.load(Output.open(out), measures=measures, grain=width, progress=progress)
    names = study.choose_measures(measures) if measures else segmentation.usual_measures(study)
    found = segmentation.segment(study, study.choose_animals(animals), names, states, width, seed)
    segments = study.genome.place(found.segments)
    lines = [
        f"{state} ({rows['share_of_bins'][0]:.0%} of the bins): "
        + listing(
            (f"{name} {findings.number(mean, unit)}" for name, mean, unit in rows["measure", "mean", "unit"].rows()), 8
        )
        for state, rows in split(found.emissions, "state").items()
    ]
    tables = {"states": segments, "states_emissions": found.emissions, "states_transitions": found.transitions}
    result = Result("states", tables, lines)
    result.draw("states", "profiles.states", found.emissions, found.transitions)
    result.tracks = {
        Track((a,), "states").path: partial(bed.write, rows) for a, rows in split(segments, "animal").items()
    }
    return result.deliver(out, figures)
