"""`measures`: how each animal spends its time, and with whom."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import counted, listing
from behavgenome.core.measures import CHANGES, KINDS, OUTSIDE_ZONES, Input, Kind, kind_of, label_of
from behavgenome.core.names import key, natural
from behavgenome.core.tables import split
from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _stored
from behavgenome.stats._data import loading
from behavgenome.stats._data.from_samples import filmed_pairs
from behavgenome.stats._data.observations import Animal, Names, Observations, TooLittle
from behavgenome.stats._measures import budgets, plots
from behavgenome.stats._result import Caption, Parts, Result
from behavgenome.stats._sentences import number, other_cameras
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


_MOST_ANIMALS = 8  # that the report sums up


def _result(observations: Observations, animals: Sequence[Animal]) -> Result:
    by_session = budgets.by_session(observations, animals)
    only_sessions = observations.sessions.are_all and len(by_session) > 0
    main = by_session if only_sessions else budgets.by_period(observations, animals)
    tables = {
        "measures": main,
        "measures_sessions": by_session.clear() if only_sessions else by_session,
        "measures_budget": budgets.budget(animals),
        "measures_visits": budgets.visits(animals, observations.max_gap_ms),
        "measures_transitions": budgets.transitions(animals, observations.max_gap_ms),
        "measures_association": budgets.association(observations, animals),
    }
    sizes = (
        counted(main[name].n_unique(), name) for name in ("measure", "animal", "session" if only_sessions else "day")
    )
    lines = ["{} of {} over {}.".format(*sizes)]
    if len(by_session) and not only_sessions:
        lines.append(
            f"The measures of {counted(by_session['session'].n_unique(), 'session')} are in measures_sessions."
        )
    lines += [
        f"Fast means at least {speed:g} {unit}/s, the study's third quartile."
        for unit, speed in observations.fast.items()
    ]
    lacking = [name for name in budgets.FIVE if name not in set(map(key, main["measure"].unique()))]
    if observations.fast and lacking and not only_sessions:
        needs = "zones, their tags or a cage mate"
        if CHANGES in lacking and any(animal.locations for animal in animals):
            needs += ", and changes of zone need named animals"
        lines.append(f"The study cannot give {listing(lacking)}: they need {needs}.")
    seen = {name for table in (main, by_session) for name in table.drop_nulls("value")["animal"]}
    if unseen := [a.name for a in animals if a.name not in seen]:
        lines.append(f"Never seen, and so without values: {listing(unseen)}.")
    result = Result("measures", {n: t for n, t in tables.items() if len(t)}, [*lines, *other_cameras(animals)])
    # A pool of behaviours would count their time twice.
    stacked = tuple(kind.name for kind in KINDS if kind.budget_by)
    pools = [kind.name + pool for kind in KINDS if kind.input is Input.CODED for pool in observations.settings.pool]
    shown = [name for name in tables["measures_budget"]["measure"].unique() if name.startswith(stacked)]
    timed = tables["measures_budget"].filter(pl.col("measure").is_in(set(shown) - set(pools)))
    if not only_sessions:
        result.draw("measures", plots.by_day, main)
    result.draw("measures_sessions", plots.by_session, by_session)
    result.draw("measures_budget", plots.budget, timed)
    return result


def _in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    return _result(observations, observations.choose_animals())


def _summary(budget: pl.DataFrame, near_by_sensors: bool) -> Iterator[str]:
    """The parts of the report's sentence on one animal."""
    rows = budget.drop_nulls("value").sort("value", descending=True, maintain_order=True)["measure", "unit", "value"]
    largest: dict[Kind, tuple[str, str]] = {}
    for measure, unit, value in rows.iter_rows():
        kind = kind_of(measure)
        if not kind.is_labelled or (value > 0 and measure != OUTSIDE_ZONES):
            largest.setdefault(kind, (label_of(measure), number(value, unit)))
    for kind in KINDS:
        if kind.summary and kind in largest:
            label, size = largest[kind]
            of = kind_of("contact").of if kind.input is Input.PAIRS and near_by_sensors else kind.of
            share = f"{size} of the {of}"
            yield f"{kind.summary.format(label)} ({share})" if kind.is_labelled else f"{kind.summary} for {share}"


def _findings(output: Output) -> dict[str, list[str]]:
    animals, lines = split(_stored.read(output.folder, "measures_budget"), "animal"), []
    for name in sorted(animals, key=natural)[:_MOST_ANIMALS]:
        by_camera = name in output.unnamed or bool(filmed_pairs(output))
        if parts := list(_summary(animals[name], near_by_sensors=not by_camera)):
            who = f"The average animal of {name}" if name in output.unnamed else name
            lines.append(f"{who} was {', '.join(parts)}.")
    if len(animals) > _MOST_ANIMALS:
        lines.append(f"All {len(animals)} animals are in stats/measures_budget.tsv.")
    return {"Over the whole study": lines}


@Parts(
    steps={"measures": _in_run},
    findings=_findings,
    rank=9,
    captions=[
        Caption(
            "measures_budget",
            "Time budgets",
            "Shares of the time in which each animal was seen. Behaviours that overlap add up to over 100%.",
        ),
        Caption("measures", "Time budgets", "The main measures, by animal and day."),
        Caption("measures_sessions", "Time budgets", "The main measures. Each point is one animal in one session."),
    ],
)
def measures(
    out: Location,
    *,
    animals: Names = None,
    published: bool = False,
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Describe how each animal spends its time, and with whom.

    Parameters
    ----------
    out : path
        The output folder of a run.
    animals : str or list of str, optional
        Only this animal.
    published : bool
        Also run the thesis's ANOVA, which is not calibrated.
    figures : bool
        Save the figures.
    write : bool
        Write the results into the folder. In Python, the result has `tables` and `figures` either way.
    progress : callable, optional
        Shows how far the work has come, as `rich.progress.track` does.

    Returns
    -------
    pandas.DataFrame
        A row for each animal, day, period and measure: the five published measures, the distance moved and the coded
        behaviours. A study of sessions has a row for each session, animal and measure instead, with the factors. Time
        budgets, visits, transitions and association are stored as tables of their own.
        `attrs["summary"]` has the sentences that the command prints.

    Notes
    -----
    Each share and rate is of the time in which it could be observed, which is `basis_s`. A period that was not recorded
    has no row, and one in which the animal was never seen has no value. `distance_moved` is a sum, so it is too low by
    whatever the animal moved out of view.

    Examples
    --------
    >>> import behavgenome
    >>> daily = behavgenome.stats.measures("out", figures=False)
    >>> daily.query("period == 'day' and measure == 'tag:elevated'").groupby("animal").value.mean().round(2).to_dict()
    {'BC': 0.71, 'BM': 0.63}
    """
    observations = loading.load(Output.open(out), measures=loading.EVERY, progress=progress)
    result = _result(observations, observations.choose_animals(animals))
    for name, plot in (("measures_transitions", plots.transitions), ("measures_association", plots.association)):
        result.draw(name, plot, result.tables.get(name, pl.DataFrame()))
    if published:
        with result.optional("the published ANOVA"):
            if "period" not in result.tables["measures"]:
                raise TooLittle("it compares times of day, and the study is made of sessions", "Use stats compare")
            result.tables["measures_published_anova"] = budgets.published_anova(result.tables["measures"])
            result.lines.append("The published ANOVA is for reproduction: it treats days and measures as independent.")
    return result.deliver(out, figures, write)
