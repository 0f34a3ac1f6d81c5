"""`space-use`: the days on which an animal used its cage unusually."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import counted
from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _stored
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Names, Observations, TooLittle
from behavgenome.stats._inference.inference import CHANGED, DRAWS
from behavgenome.stats._result import Caption, Parts, Result
from behavgenome.stats._sentences import caveats, chance, tally, when
from behavgenome.stats._space_use import divergence, plots
from behavgenome.stats._space_use import published as reproduction
from behavgenome.stats._space_use.analysis import analyse
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def _lines(days: pl.DataFrame, tests: pl.DataFrame, most: int = 5) -> list[str]:
    judged = days.drop_nulls("alarm_p")
    lines = ["No day could be checked for being unusual: that takes 8 earlier days."]
    if len(judged):
        unusual, rate = judged.filter("unusual").sort("alarm_p", maintain_order=True), judged["alarm_rate"][0]
        lines = [
            f"Of {counted(len(judged), 'animal-day')} checked, {len(unusual):,} used the cage unusually. "
            f"Chance alone flags up to {rate * 100:g}%, or about {rate * len(judged):.0f}."
        ]
        for row in unusual.head(most).iter_rows(named=True):
            lines.append(f"{row['animal']} on {row['day']} ({row['events'] or 'no event'}): {row['zones']}.")
    for row in tests.filter(verdict=CHANGED).sort("p", maintain_order=True).head(most).iter_rows(named=True):
        about = f"{counted(row['n_events'], 'event')}; {chance(row['q'])}"
        lines.append(f"{row['animal']} used the cage differently {when(row)}: {row['zones']} ({about}).{caveats(row)}")
    if len(tests):
        lines.append(f"Event days: {tally(tests)}")
    return lines


def _result(tables: dict[str, pl.DataFrame], most: int) -> Result:
    named = {"space_use" if name == "days" else f"space_use_{name}": table for name, table in tables.items()}
    result = Result("space_use", named, _lines(tables["days"], tables["tests"], most))
    result.draw("space_use", plots.divergence, tables["days"])
    result.draw("space_use_shares", plots.shares, tables["shares"])
    result.draw("space_use_occupancy", plots.occupancy, tables["occupancy"])
    return result


def _in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    tables = analyse(observations)
    if observations.sessions.are_all and not (tables["days"]["alarm_p"].count() or tables["tests"]["p"].count()):
        raise TooLittle("no animal had enough sessions at the same clock time", "Use stats compare for its zones")
    return _result(tables, most=0)


def _findings(output: Output) -> dict[str, list[str]]:
    days, tests = (_stored.read(output.folder, name) for name in ("space_use", "space_use_tests"))
    return {"Use of space": _lines(days, tests)}


def _methods(output: Output) -> Iterator[str]:
    rate = _stored.read(output.folder, "space_use")["alarm_rate"].drop_nulls()[0]
    yield "Each day's use of the zones was set against control days by the Kullback-Leibler divergence."
    yield f"Days were flagged against earlier days alone, at a false alarm rate of {rate * 100:g}%."


@Parts(
    steps={"space-use": _in_run},
    findings=_findings,
    rank=3,
    methods=_methods,
    captions=[
        Caption(
            "space_use_occupancy", "Occupancy", "Where each animal was, as its camera sees the cage. Darker is longer."
        ),
        Caption("space_use", "Space use by day", "A high point is a day unlike the control days."),
        Caption("space_use_shares", "Space use by day", "The zones behind those differences."),
    ],
)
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
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Find the days on which an animal used its cage unusually.

    Parameters
    ----------
    out : path
        The output folder of a run.
    animals : str or list of str, optional
        Only this animal.
    hourly : bool
        Also give a row for each hour.
    published : bool
        Also run the thesis's ANOVA, Tukey, Wilcoxon and noise analyses, which are not calibrated.
    false_alarm_rate : float, optional
        The share of ordinary days to flag. By default it is the study's, or 0.05.
    draws : int
        Random draws in each test, from 100 to 200,000.
    seed : int
        Another seed gives other draws.
    figures : bool
        Save the figures.
    write : bool
        Write the results into the folder. In Python, the result has `tables` and `figures` either way.
    progress : callable, optional
        Shows how far the work has come, as `rich.progress.track` does.

    Returns
    -------
    pandas.DataFrame
        A row for each animal and day, or with `hourly` for each hour. `kl` is the Kullback-Leibler divergence of its
        use of the zones from that on control days, and `unusual` flags a day against earlier days alone. The stored
        tables `space_use_tests` and `space_use_recovery` are about the events. `attrs["summary"]` has the sentences
        that the command prints.

    Notes
    -----
    A day is set against the same recorded hours of days with the same cameras. One with under a minute in view has no
    `kl`. A day with little time in view has a high `kl` by chance, which `unusual` allows for. The first 8 days or so
    cannot be flagged.

    Examples
    --------
    >>> import behavgenome
    >>> days = behavgenome.stats.space_use("out", animals="BM", figures=False)
    >>> days.groupby("control").kl.mean().round(2).to_dict()
    {False: 0.24, True: 0.21}
    """
    observations = loading.load(Output.open(out), measures="location:*", occupancy=True, progress=progress)
    tables = analyse(observations, animals=animals, hourly=hourly, rate=false_alarm_rate, draws=draws, seed=seed)
    tables = {"hours": tables["hours"], **tables} if hourly else tables
    result = _result(tables, most=5)
    if published:
        with result.optional("the published tests"):
            tests = reproduction.space_use(divergence.usages(observations, animals), observations.bin_ms, seed)
            result.tables |= {f"space_use_published_{name}": table for name, table in tests.items()}
            result.draw("space_use_published", plots.published, tests["tukey"])
            result.lines.append(
                "The published tests are for reproduction: they call far over 5% of no-effect studies significant."
            )
    return result.deliver(out, figures, write)
