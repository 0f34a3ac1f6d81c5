"""`pca`: how groups move through sessions, on many variables at once."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import counted, listing
from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline.analyses.results import Result
from behavgenome.readers import ratings as reading
from behavgenome.stats import components, findings, loading
from behavgenome.stats.inference import DRAWS
from behavgenome.stats.observations import ALL, Names, as_list, matching
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd


def _component_lines(found: components.Components) -> Iterator[str]:
    loadings, tests = found.loadings, found.tests
    sizes = (counted(found.scores[name].n_unique(), name) for name in ("animal", "group", "session"))
    yield "{} in {} over {}, by {}.".format(*sizes, listing(loadings["variable"], 30))
    heaviest = loadings.sort(-pl.col("pc1").abs(), maintain_order=True)["variable"].head(3)
    yield f"PC1 holds {loadings['pc1_explained'][0] or 0:.0%} of the medians' variance, led by {listing(heaviest)}."
    yield findings.tally(tests)
    for row in tests.filter(pl.col("verdict").is_in(findings.FOUND)).head(8).iter_rows(named=True):
        when = "over all sessions" if row["session"] == ALL else f"in {row['session']}"
        about = f"95% interval {row['low']:.2f} to {row['high']:.2f}; {findings.chance(row['q'])}"
        yield f"On PC1 {when}, group {row['b']} lies {row['difference']:+.2f} from group {row['a']} ({about})."
    yield from found.notes


def pca(
    source: Location,
    *,
    out: Location | None = None,
    variables: Names = None,
    sessions: Names = None,
    group: str | None = None,
    animal: str | None = None,
    session: str | None = None,
    sheet: str | None = None,
    unit: str = "cage",
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """The supervised PCA: each pair of groups on the first axis, in each session and over all of them.

    `source` is an output folder, whose measures are the `variables` and whose phases or days are the sessions; or
    a plain table, in which `animal`, `group` and `session` name columns. Scores, trajectories and loadings go to
    tables of their own. A plain table's results are written only if there is an `out`.
    """
    if Path(source).is_dir():
        study = loading.load(Output.open(source), measures=variables, progress=progress)
        table, out = components.sessions_of(study, study.choose_measures(variables), group, unit), out or source
    else:
        columns = {"animal": animal, "group": group, "session": session}
        table = reading.read_sessions(Path(source), columns, as_list(variables), sheet)
    if sessions:
        chosen = matching(as_list(sessions), table["session"].unique(maintain_order=True), "session")
        table = table.filter(pl.col("session").is_in(chosen))
    found = components.supervised(table, draws, seed)
    parts = {"scores": found.scores, "trajectories": found.trajectories, "loadings": found.loadings}
    tables = {"pca": found.tests} | {f"pca_{name}": part for name, part in parts.items()}
    result = Result("pca", tables, list(_component_lines(found)))
    result.draw("pca", "individuals.components", *parts.values())
    return result.deliver(out, figures)
