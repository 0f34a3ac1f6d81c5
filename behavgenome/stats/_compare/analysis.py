"""`compare`: groups, phases, and light against dark."""

from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.threads import Progress, silent
from behavgenome.stats import _sentences as findings
from behavgenome.stats._compare import comparisons
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Names
from behavgenome.stats._inference.inference import ALPHA, DRAWS
from behavgenome.stats._measures.analysis import other_cameras
from behavgenome.stats._result import Result
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def compare_result(tests: pl.DataFrame, values: pl.DataFrame, course: pl.DataFrame, most: int) -> Result:
    tables = {"compare": tests, "compare_animals": values, "compare_course": course}
    result = Result("compare", tables, findings.compare(tests, values, most))
    # A figure has room for some measures only, so those with a finding come first.
    order = tests.sort(pl.col("q").min().over("measure") > ALPHA, maintain_order=True, nulls_last=True)["measure"]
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
    study = loading.load(Output.open(out), measures=measures, animals=animals, progress=progress)
    tables = comparisons.compare(study, measures=measures, animals=animals, by=by, unit=unit, draws=draws, seed=seed)
    result = compare_result(*tables, most=8)
    result.lines += other_cameras(study.choose_animals(animals))
    return result.deliver(out, figures)
