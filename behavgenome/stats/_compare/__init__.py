"""`compare`: groups, phases, and light against dark."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _stored
from behavgenome.stats._compare import comparisons, plots
from behavgenome.stats._compare.comparisons import Unit
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import ALL, Names, Observations, TooLittle
from behavgenome.stats._inference.inference import ALPHA, DRAWS
from behavgenome.stats._result import Caption, Parts, Result
from behavgenome.stats._sentences import FOUND, Row, chance, difference_interval, number, other_cameras, tally
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


_CONTRASTS = (comparisons.CHANGE, comparisons.GROUPS, comparisons.LIGHTS, comparisons.PHASES)


def _comparison(row: Row, values: pl.DataFrame) -> str:
    unit, contrast = row["unit"], row["contrast"]
    where = [f"{name} {row[name]}" for name in ("group", "phase") if row[name] not in (None, ALL)]
    if row["light"] not in (None, ALL):
        where.append(f"in the {row['light']}")
    what = f"The change in {row['measure']}" if contrast == comparisons.CHANGE else row["measure"]
    sides = f"{number(row['mean_b'], unit)} for {row['b']} against {number(row['mean_a'], unit)} for {row['a']}"
    count = (
        f"{row['n_b']} and {row['n_a']}"
        if row["higher_in_b"] is None
        else f"higher in {row['higher_in_b']} of {row['n_a']}"
    )
    parts = [*difference_interval(row), f"{count} {row['units']}", chance(row["q"])]
    text = f"{', '.join([what, *where])}: {sides} ({'; '.join(parts)})."
    dark, whole = (values.filter(measure=row["measure"], phase=ALL, light=at)["total"].sum() for at in ("dark", ALL))
    if contrast == comparisons.LIGHTS and not where and whole:
        text += f" The dark holds {float(dark) / float(whole):.0%} of the total."
    return text


def _lines(table: pl.DataFrame, values: pl.DataFrame, most: int = 8) -> list[str]:
    """The clearest finding of each measure and contrast. The contrasts take turns."""
    parts = pl.sum_horizontal((pl.col(name) != ALL).fill_null(False) for name in ("light", "group", "phase"))
    strength = pl.col("difference").abs() / (pl.col("high") - pl.col("low"))
    found = table.filter(pl.col("verdict").is_in(FOUND)).sort(parts, -strength, maintain_order=True, nulls_last=True)
    best = found.unique(["measure", "contrast"], keep="first", maintain_order=True)
    turns = (pl.int_range(pl.len()).over("contrast"), pl.col("contrast").cast(pl.Enum(_CONTRASTS)))
    return [tally(table), *(_comparison(row, values) for row in best.sort(turns).head(most).iter_rows(named=True))]


def _result(tests: pl.DataFrame, values: pl.DataFrame, course: pl.DataFrame, most: int) -> Result:
    tables = {"compare": tests, "compare_animals": values, "compare_course": course}
    result = Result("compare", tables, _lines(tests, values, most))
    # A figure has room for some measures only, so those with a finding come first.
    order = tests.sort(pl.col("q").min().over("measure") > ALPHA, maintain_order=True, nulls_last=True)["measure"]
    clearest = pl.col("measure").is_in(order.unique(maintain_order=True).head(6).to_list())
    result.draw("compare", plots.values, values.filter(clearest))
    result.draw("compare_course", plots.course, course.filter(clearest))
    return result


def _in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    tests, values, course = comparisons.compare(observations)
    if not tests["p"].count():
        raise TooLittle(tests["note"][0], "Run behavgenome stats compare for the values alone")
    return _result(tests, values, course, most=2)


def _findings(output: Output) -> dict[str, list[str]]:
    tests, values = (_stored.read(output.folder, name) for name in ("compare", "compare_animals"))
    return {"Groups, phases and light": _lines(tests, values)}


def _methods(output: Output) -> list[str]:
    units = _stored.read(output.folder, "compare")["units"].drop_nulls().unique().sort()
    return [f"Groups, phases and light were compared with {listing(units)} as the units."]


@Parts(
    steps={"compare": _in_run},
    findings=_findings,
    rank=2,
    methods=_methods,
    captions=[
        Caption("compare", "Findings", "Each point is one animal."),
        Caption("compare_course", "Time budgets", "Each group's mean, day by day."),
    ],
)
def compare(
    out: Location,
    *,
    measures: Names = None,
    animals: Names = None,
    by: str | None = None,
    unit: Unit = "cage",
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Compare groups, phases, and light with dark.

    Parameters
    ----------
    out : path
        The output folder of a run.
    measures : str or list of str, optional
        Only this measure, such as moving, 'location:*' or amount:chow+fat.
    animals : str or list of str, optional
        Only this animal.
    by : str, optional
        The factor that makes the groups, if it is not the one called group.
    unit : {"cage", "animal"}
        What counts as one independent unit.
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
        A row for each measure and contrast, in which `difference` is side `b` less side `a`. The stored tables
        `compare_animals` and `compare_course` have each animal's values and each group's days. `attrs["summary"]` has
        the sentences that the command prints.

    Notes
    -----
    An animal that was not observed in a phase or light is left out of the tests that need it. Every unit weighs the
    same, so one that was seldom seen adds noise and widens the interval. A side with under 2 units gets its mean and no
    test. Cage mates are not independent, so taking animals as the units can make p too small.

    Examples
    --------
    >>> import behavgenome
    >>> tests = behavgenome.stats.compare("out", measures="moving", unit="animal", figures=False)
    >>> tests[["a", "b", "n_a", "n_b", "verdict"]]  # this study was filmed in the light alone
           a     b  n_a  n_b     verdict
    0  light  dark    0    0  not tested
    >>> values = behavgenome.stats.load("out", "compare_animals").query("light == 'light'")
    >>> values[["animal", "value"]].round(2)
      animal  value
    1     BC   0.34
    4     BM   0.42
    """
    observations = loading.load(Output.open(out), measures=measures, animals=animals, progress=progress)
    tables = comparisons.compare(
        observations, measures=measures, animals=animals, by=by, unit=unit, draws=draws, seed=seed
    )
    result = _result(*tables, most=8)
    result.lines += other_cameras(observations.choose_animals(animals))
    return result.deliver(out, figures, write)
