"""`personality`: trait scores from ratings, and how they go with behaviour."""

import math
from collections.abc import Iterator, Mapping
from itertools import permutations, product
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from behavgenome.core.analysis_settings import Ratings
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import key, pick
from behavgenome.core.tables import Schema, split
from behavgenome.core.threads import Progress, silent
from behavgenome.readers import ratings as reading
from behavgenome.stats import _sentences as findings
from behavgenome.stats._compare import comparisons
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import ALL, Names, Observations, TooLittle, as_list
from behavgenome.stats._data.signals import Floats
from behavgenome.stats._inference import inference
from behavgenome.stats._inference.inference import DRAWS
from behavgenome.stats._measures import budgets
from behavgenome.stats._personality import traits
from behavgenome.stats._result import Result
from behavgenome.store.output import Location, Output

_FEWEST = 4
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


def spearman(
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


if TYPE_CHECKING:
    import pandas as pd


_LOW_AGREEMENT = 0.7


def _trait_lines(found: traits.Traits) -> Iterator[str]:
    scores = found.scores.drop_nulls("score")
    names = listing(scores["trait"].unique(maintain_order=True))
    yield f"{counted(scores['animal'].n_unique(), 'animal')} scored on {names}."
    if len(iccs := found.agreement.filter(domain=ALL)["icc"].drop_nulls()):
        middle = float(iccs.to_frame().median().item())
        advice = " That is low, so consider choosing raters." * (middle < _LOW_AGREEMENT)
        yield f"Raters agree with a median ICC(2,1) of {middle:.2f}, over {counted(len(iccs), 'animal')}.{advice}"
    if len(alphas := found.consistency.filter(rater=ALL).drop_nulls("alpha")):
        yield f"Cronbach's alpha: {listing(f'{name} {value:.2f}' for name, value in alphas['domain', 'alpha'].rows())}."
    yield from found.notes


def traits_result(found: traits.Traits) -> Result:
    if not found.scores["score"].count():
        raise TooLittle(
            " ".join(["no animal can be scored.", *found.notes]).removesuffix("."),
            'Check the headings and the empty cells. For columns that are scores already, set kind = "traits" (--kind)',
        )
    tables = {"personality_agreement": found.agreement, "personality_consistency": found.consistency}
    tables = {name: table for name, table in (tables | {"personality_neophobia": found.loadings}).items() if len(table)}
    result = Result("personality", {"personality": found.scores, **tables}, list(_trait_lines(found)))
    result.draw("personality", "individuals.scores", found.scores)
    return result


def study_traits(output: Output, raters: Names = None) -> traits.Traits:
    if not output.study.ratings:
        raise TooLittle("the study has no ratings", "Name a questionnaire or a novelty test under [[ratings]]")
    return traits.traits(output.table("ratings"), output.study.ratings, as_list(raters))


def add_correlations(
    result: Result, study: Observations, measures: Names = None, unit: str = "animal", draws: int = DRAWS, seed: int = 0
) -> None:
    inference.check_draws(draws)
    scores, names = result.tables["personality"], study.choose_measures(measures) if measures else None
    behaviour = budgets.animal_means(study.choose_animals(), names)
    table = spearman(scores, behaviour, comparisons.units_of(study, unit), draws, seed)
    rated = {key(name) for name in scores.drop_nulls("score")["animal"]}
    if unrated := [name for name in study.animals if key(name) not in rated]:
        result.lines.append(f"These have no ratings, so no correlation counts them: {listing(unrated)}.")
    if table.is_empty():
        return
    result.tables["personality_correlations"] = table
    result.lines.append(f"Correlations with behaviour: {findings.tally(table)}")
    for row in table.filter(pl.col("verdict").is_in(findings.FOUND)).iter_rows(named=True):
        about = f"{counted(row['n'], unit)}; {findings.chance(row['p_holm'], 'adjusted p')}"
        result.lines.append(f"{row['trait']} and {row['measure']}: rho = {row['rho']:.2f} ({about}).")
    result.draw("personality_correlations", "individuals.correlations", table.filter(pl.col("rho").is_not_null().any()))


def personality(
    source: Location,
    *,
    out: Location | None = None,
    raters: Names = None,
    kind: str = "questionnaire",
    sheet: str | None = None,
    measures: Names = None,
    unit: str = "animal",
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Each animal's trait scores, from an output folder's [[ratings]] or from a plain table of one `kind`.

    Raters' agreement, the domains' consistency, the neophobia component and, for a folder, the correlations with
    behaviour go to tables of their own. A plain table's results are written only if there is an `out`.
    """
    if not Path(source).is_dir():
        chosen = pick(kind, ("questionnaire", "novelty", "traits"), "kind of table")
        settings = Ratings.model_validate({"file": str(source), "kind": chosen, "sheet": sheet})
        found = traits.traits(reading.read(Path(source), settings), [settings], as_list(raters))
        return traits_result(found).deliver(out, figures)
    output = Output.open(source)
    result = traits_result(study_traits(output, raters))
    study = loading.load(output, measures=measures or loading.EVERY, progress=progress)
    add_correlations(result, study, measures, unit, draws, seed)
    return result.deliver(out or source, figures)
