"""`personality`: trait scores from ratings, and how they go with behaviour."""

import math
from collections.abc import Iterator, Mapping
from itertools import permutations, product
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
import polars as pl

from behavgenome.core.analysis_settings import Ratings, RatingsKind
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import key, pick
from behavgenome.core.tables import Floats, Schema, split
from behavgenome.core.threads import Progress, silent
from behavgenome.readers import ratings as reading
from behavgenome.readers.in_memory import Data, accepts_data
from behavgenome.stats import _style as style
from behavgenome.stats._compare import comparisons
from behavgenome.stats._compare.comparisons import Unit
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import ALL, Names, Observations, TooLittle, as_list
from behavgenome.stats._inference import inference
from behavgenome.stats._inference.inference import DRAWS
from behavgenome.stats._measures import budgets
from behavgenome.stats._personality import traits
from behavgenome.stats._result import Parts, Result
from behavgenome.stats._sentences import FOUND, chance, tally
from behavgenome.stats._style import INK, distinct, short
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


_FEWEST = 4
_LOW_AGREEMENT = 0.7
CORRELATIONS: Schema = {
    **dict.fromkeys(["trait", "measure"], pl.String),
    "n": pl.Int64,
    **dict.fromkeys(["rho", "low", "high", "p", "p_min", "p_holm"], pl.Float64),
    **dict.fromkeys(["verdict", "note"], pl.String),
}


def _spearman(x: Floats, y: Floats, draws: int, rng: np.random.Generator) -> dict[str, Any]:
    count = len(x)
    if count < _FEWEST:
        return {"note": f"a correlation needs {_FEWEST} units that have both"}
    if not (np.ptp(x) and np.ptp(y)):
        return {"note": "one of the two is the same for all"}
    x, y = (pl.Series(side).rank().to_numpy() - (count + 1) / 2 for side in (x, y))
    if math.factorial(count) <= draws:
        orders = np.array(list(permutations(y)))
    else:
        orders = np.vstack([y, rng.permuted(np.tile(y, (draws, 1)), axis=1)])
    rho = orders @ x / np.sqrt((x @ x) * (y @ y))
    least = max(2 / math.factorial(min(count, 20)), 1 / len(orders))
    # Bonett and Wright's interval. A perfect order has none.
    z = np.arctanh(rho[0]) if abs(rho[0]) < 1 - 1e-9 else np.nan
    low, high = np.tanh(z + np.array([-1.96, 1.96]) * np.sqrt((1 + rho[0] ** 2 / 2) / (count - 3)))
    return {
        "rho": rho[0],
        "low": low,
        "high": high,
        "p": max(float(inference.share_as_far(rho)), least),
        "p_min": least,
    }


def _correlations(
    scores: pl.DataFrame, behaviour: Mapping[str, Mapping[str, float]], unit: Mapping[str, str], draws: int, seed: int
) -> pl.DataFrame:
    """Spearman's rho of each trait with each measure, across `unit`s, with Holm's adjustment."""
    rows = []
    for (trait, own), (measure, values) in product(
        split(scores.drop_nulls("score"), "trait").items(), behaviour.items()
    ):
        score = {key(animal): value for animal, value in own["animal", "score"].iter_rows()}
        both = [(unit[name], score[key(name)], value) for name, value in values.items() if key(name) in score]
        table = pl.DataFrame(both, {"unit": pl.String, "x": pl.Float64, "y": pl.Float64}, orient="row").drop_nans()
        x, y = table.group_by("unit", maintain_order=True).mean().drop("unit").to_numpy().round(12).T
        rng = inference.generator(seed, trait, measure)
        rows.append({"trait": trait, "measure": measure, "n": len(x), **_spearman(x, y, draws, rng)})
    table = pl.DataFrame(rows, schema=CORRELATIONS)
    table = inference.finite(table.with_columns(p_holm=inference.holm(table["p"].to_numpy())))
    return table.with_columns(inference.verdict("rho", "p_holm"))


def _scores_figure(table: pl.DataFrame) -> "Figure":
    """Each animal's score on each trait."""
    by_trait, animals = split(table, "trait"), distinct(table["animal"])
    figure, axes = style.panels(len(by_trait), "Trait scores", 7, (1.5, 1 + 0.15 * min(len(animals), 60)), sharey=True)
    for panel, (trait, rows) in zip(axes, by_trait.items(), strict=False):
        panel.scatter(rows["score"].to_numpy(), style.places(rows["animal"], animals), s=14, color=INK)
        panel.set(title=short(trait, 16), ylim=(len(animals) - 0.5, -0.5), axisbelow=True)
        panel.grid(axis="y", color=style.UNSEEN)
        style.name_axis(panel.yaxis, animals)
        style.value_axis(panel.xaxis, "")
    return figure


def _correlations_figure(table: pl.DataFrame) -> "Figure":
    names, measures = distinct(table["trait"]), distinct(table["measure"])
    title = "Spearman's rho. A star: stands out from chance after Holm's adjustment"
    figure, (panel,) = style.panels(1, title, size=(3 + 0.8 * len(names), 1.2 + 0.3 * len(measures)))
    cells = style.grid(table, ("measure", measures), ("trait", names), "rho")
    style.heat(panel, cells, "RdBu_r", vmin=-1.6, vmax=1.6)
    for trait, measure, rho, verdict in table["trait", "measure", "rho", "verdict"].drop_nulls().iter_rows():
        text = f"{rho:.2f}*" if verdict in FOUND else f"{rho:.2f}"
        panel.text(names.index(trait), measures.index(measure), text, ha="center", va="center")
    style.name_axis(panel.xaxis, names, rotation=30, ha="right")
    style.name_axis(panel.yaxis, measures)
    return figure


def _trait_lines(found: traits.Traits) -> Iterator[str]:
    scores = found.scores.drop_nulls("score")
    names = listing(scores["trait"].unique(maintain_order=True))
    yield f"{counted(scores['animal'].n_unique(), 'animal')} scored on {names}."
    if len(iccs := found.agreement.filter(domain=ALL)["icc"].drop_nulls()):
        middle = float(iccs.to_frame().median().item())
        advice = " That is low, so consider choosing raters." if middle < _LOW_AGREEMENT else ""
        yield f"Raters agree with a median ICC(2,1) of {middle:.2f}, over {counted(len(iccs), 'animal')}.{advice}"
    if len(alphas := found.consistency.filter(rater=ALL).drop_nulls("alpha")):
        yield f"Cronbach's alpha: {listing(f'{name} {value:.2f}' for name, value in alphas['domain', 'alpha'].rows())}."
    yield from found.notes


def _traits_result(found: traits.Traits) -> Result:
    if not found.scores["score"].count():
        raise TooLittle(
            " ".join(["no animal can be scored.", *found.notes]).removesuffix("."),
            'Check the headings and the empty cells. For columns that are scores already, set kind = "traits" (--kind)',
        )
    tables = {"personality_agreement": found.agreement, "personality_consistency": found.consistency}
    tables = {name: table for name, table in (tables | {"personality_neophobia": found.loadings}).items() if len(table)}
    result = Result("personality", {"personality": found.scores, **tables}, list(_trait_lines(found)))
    result.draw("personality", _scores_figure, found.scores)
    return result


def _study_traits(output: Output, raters: Names = None) -> traits.Traits:
    if not output.study.ratings:
        raise TooLittle("the study has no ratings", "Name a questionnaire or a novelty test under [[ratings]]")
    return traits.traits(output.table("ratings"), output.study.ratings, as_list(raters))


def _add_correlations(
    result: Result,
    observations: Observations,
    measures: Names = None,
    unit: str = "animal",
    draws: int = DRAWS,
    seed: int = 0,
) -> None:
    inference.check_draws(draws)
    scores, names = result.tables["personality"], observations.choose_measures(measures) if measures else None
    behaviour = budgets.animal_means(observations.choose_animals(), names)
    table = _correlations(scores, behaviour, comparisons.units_of(observations, unit), draws, seed)
    rated = {key(name) for name in scores.drop_nulls("score")["animal"]}
    if unrated := [name for name in observations.animals if key(name) not in rated]:
        result.lines.append(f"These have no ratings, so no correlation counts them: {listing(unrated)}.")
    if table.is_empty():
        return
    result.tables["personality_correlations"] = table
    result.lines.append(f"Correlations with behaviour: {tally(table)}")
    for row in table.filter(pl.col("verdict").is_in(FOUND)).iter_rows(named=True):
        about = f"{counted(row['n'], unit)}; {chance(row['p_holm'], 'adjusted p')}"
        result.lines.append(f"{row['trait']} and {row['measure']}: rho = {row['rho']:.2f} ({about}).")
    result.draw("personality_correlations", _correlations_figure, table.filter(pl.col("rho").is_not_null().any()))


def _in_run(output: Output, observations: Observations, earlier: Mapping[str, pl.DataFrame]) -> Result:
    result = _traits_result(_study_traits(output))
    _add_correlations(result, observations)
    return result


@Parts(steps={"personality": _in_run})
@accepts_data(source="table")
def personality(
    source: Data,
    *,
    out: Location | None = None,
    raters: Names = None,
    kind: RatingsKind = "questionnaire",
    sheet: str | None = None,
    measures: Names = None,
    unit: Unit = "animal",
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Score ratings, and correlate them with behaviour.

    An output folder gives the study's [[ratings]] and its behaviour. A plain table gives ratings alone.

    Parameters
    ----------
    source : path or DataFrame
        The output folder of a run, or a plain table: a file, or a pandas or polars table.
    out : path, optional
        Where to write. By default that is the output folder, and nothing is written for a plain table.
    raters : str or list of str, optional
        Only this rater.
    kind : {"questionnaire", "novelty", "traits"}
        What a plain table holds.
    sheet : str, optional
        The sheet of a plain table that is a workbook.
    measures : str or list of str, optional
        A measure to correlate with the scores. By default they are those that are listed by day.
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
        A row for each animal and trait. The raters' agreement, the domains' consistency, the neophobia component and
        the correlations are stored as tables of their own. `attrs["summary"]` has the sentences that the command
        prints.

    Notes
    -----
    A domain's score is the mean of the items that were answered, and is empty if under 75% were. It then leans towards
    those items. An animal with any value missing has no neophobia score, and one with no score counts in no
    correlation.

    Examples
    --------
    >>> import behavgenome
    >>> from pathlib import Path
    >>> _ = Path("ratings.csv").write_text("animal,rater,Boldness\\nBM,EW,6\\nBM,JC,5\\nBC,EW,2\\nBC,JC,\\n")
    >>> behavgenome.stats.personality("ratings.csv", kind="traits")
      animal     trait  score  raters
    0     BC  Boldness    2.0       1
    1     BM  Boldness    5.5       2
    """
    if not Path(source).is_dir():
        chosen = pick(kind, get_args(RatingsKind), "kind of table")
        settings = Ratings.model_validate({"file": str(source), "kind": chosen, "sheet": sheet})
        found = traits.traits(reading.read(Path(source), settings), [settings], as_list(raters))
        return _traits_result(found).deliver(out, figures, write)
    output = Output.open(source)
    result = _traits_result(_study_traits(output, raters))
    observations = loading.load(output, measures=measures or loading.EVERY, progress=progress)
    _add_correlations(result, observations, measures, unit, draws, seed)
    return result.deliver(out or source, figures, write)
