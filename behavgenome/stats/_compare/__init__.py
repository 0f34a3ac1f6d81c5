"""`compare`: groups, conditions, phases, and light against dark."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _stored
from behavgenome.stats._compare import comparisons, plots
from behavgenome.stats._compare.comparisons import Compared, Unit
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import ALL, Names, Observations, TooLittle
from behavgenome.stats._inference.inference import ALPHA, DRAWS
from behavgenome.stats._result import Caption, Parts, Result
from behavgenome.stats._sentences import FOUND, Row, chance, difference_interval, number, other_cameras, tally
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


_CONTRASTS = (comparisons.CONDITIONS, comparisons.CHANGE, comparisons.GROUPS, comparisons.LIGHTS, comparisons.PHASES)
_PARTS = ("light", "group", "condition", "phase")
_MOST_DESIGNS = 4  # that get a figure


def _comparison(row: Row, values: pl.DataFrame) -> str:
    unit, contrast = row["unit"], row["contrast"]
    names = {"group": row.get("other_factor") or "group", "condition": row.get("other_factor"), "phase": "phase"}
    where = [f"{name} {row[part]}" for part, name in names.items() if row.get(part) not in (None, ALL)]
    if row["light"] not in (None, ALL):
        where.append(f"in the {row['light']}")
    what = f"The change in {row['measure']}" if contrast == comparisons.CHANGE else row["measure"]
    second = f"{row.get('factor') or ''} {row['b']}".strip()
    sides = f"{number(row['mean_b'], unit)} for {second} against {number(row['mean_a'], unit)} for {row['a']}"
    count = (
        f"{row['n_b']} and {row['n_a']}"
        if row["higher_in_b"] is None
        else f"higher in {row['higher_in_b']} of {row['n_a']}"
    )
    parts = [*difference_interval(row), f"{count} {row['units']}", chance(row["q"])]
    text = f"{', '.join([what, *where])}: {sides} ({'; '.join(parts)})."
    values = values.unique(["measure", "animal", "phase", "light"], maintain_order=True)  # every design repeats them
    dark, whole = (values.filter(measure=row["measure"], phase=ALL, light=at)["total"].sum() for at in ("dark", ALL))
    if contrast == comparisons.LIGHTS and not where and whole:
        text += f" The dark holds {float(dark) / float(whole):.0%} of the total."
    return text


def _lines(table: pl.DataFrame, values: pl.DataFrame, most: int = 8) -> list[str]:
    """The clearest finding of each measure, contrast and factor. The contrasts take turns."""
    parts = pl.sum_horizontal((pl.col(name) != ALL).fill_null(False) for name in _PARTS if name in table)
    strength = pl.col("difference").abs() / (pl.col("high") - pl.col("low"))
    found = table.filter(pl.col("verdict").is_in(FOUND)).sort(parts, -strength, maintain_order=True, nulls_last=True)
    kind = [name for name in ("contrast", "factor") if name in table]
    best = found.unique(["measure", *kind], keep="first", maintain_order=True)
    turns = (pl.int_range(pl.len()).over(kind), pl.col("contrast").cast(pl.Enum(_CONTRASTS)))
    return [tally(table), *(_comparison(row, values) for row in best.sort(turns).head(most).iter_rows(named=True))]


def _designs(tests: pl.DataFrame, values: pl.DataFrame) -> list[pl.DataFrame]:
    """The values under each pair of factors, with those that have a finding first."""
    if "factor" not in tests:
        return [values]
    found = set(tests.filter(pl.col("q") <= ALPHA)["factor"].drop_nulls())
    designs = values.partition_by("group_factor", "condition_factor", as_dict=True)
    return [designs[pair] for pair in sorted(designs, key=lambda pair: -len(found.intersection(pair)))]


def _result(compared: Compared, most: int) -> Result:
    tests, values, course, notes = compared
    tables = {"compare": tests, "compare_animals": values} | ({"compare_course": course} if course.width else {})
    result = Result("compare", tables, [*_lines(tests, values, most), *notes])
    # A figure has room for some measures only, so those with a finding come first.
    order = tests.sort(pl.col("q").min().over("measure") > ALPHA, maintain_order=True, nulls_last=True)["measure"]
    clearest = pl.col("measure").is_in(order.unique(maintain_order=True).head(6).to_list())
    for at, design in enumerate(_designs(tests, values)[:_MOST_DESIGNS]):
        result.draw(f"compare-{at + 1}" if at else "compare", plots.values, design.filter(clearest))
    if course.width:
        result.draw("compare_course", plots.course, course.filter(clearest))
    return result


def _in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    compared = comparisons.compare(observations)
    if not compared.tests["p"].count():
        raise TooLittle(compared.tests["note"][0], "Run behavgenome stats compare for the values alone")
    return _result(compared, most=2)


def _findings(output: Output) -> dict[str, list[str]]:
    tests, values = (_stored.read(output.folder, name) for name in ("compare", "compare_animals"))
    return {_subject(tests): _lines(tests, values)}


def _subject(tests: pl.DataFrame) -> str:
    return "Groups and conditions" if "factor" in tests and tests["factor"].count() else "Groups, phases and light"


def _methods(output: Output) -> Iterator[str]:
    tests = _stored.read(output.folder, "compare")
    yield f"{_subject(tests)} were compared with {listing(tests['units'].drop_nulls().unique().sort())} as the units."
    if "factor" in tests:
        yield "Repeats of a condition were pooled. Animals that shared a session or a cage counted once."
        yield "Groups were tested by permuting Welch's t, and conditions in the same animals by flipping signs."
        yield f"A result stands out from chance if its false discovery rate among all tests, q, is at most {ALPHA:g}."


@Parts(
    steps={"compare": _in_run},
    findings=_findings,
    rank=2,
    methods=_methods,
    captions=[
        Caption("compare", "Findings", "Each point is one animal."),
        Caption("compare-?", "Findings", "Each point is one animal."),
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
    """Compare groups, conditions in the same animals, phases, and light with dark.

    Parameters
    ----------
    out : path
        The output folder of a run.
    measures : str or list of str, optional
        Only this measure, such as moving, 'location:*' or amount:chow+fat.
    animals : str or list of str, optional
        Only this animal.
    by : str, optional
        Only this factor, of the animal or of the session. By default, group and every factor of the sessions table.
    unit : {"cage", "animal"}
        What counts as one independent unit. Animals that shared a session are in one cage.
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
    compared = comparisons.compare(
        observations, measures=measures, animals=animals, by=by, unit=unit, draws=draws, seed=seed
    )
    result = _result(compared, most=8)
    result.lines += other_cameras(observations.choose_animals(animals))
    return result.deliver(out, figures, write)
