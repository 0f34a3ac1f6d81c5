"""The analyses of how individuals differ: `personality`, `pca` and `individuality`."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.analysis import Ratings
from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key, pick
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import split
from behavgenome.pipeline.analyses.results import Result
from behavgenome.readers import ratings as reading
from behavgenome.stats import budgets, comparisons, components, findings, inference, loading, traits, trajectories
from behavgenome.stats.inference import DRAWS
from behavgenome.stats.observations import ALL, Names, Observations, TooLittle, as_list, matching
from behavgenome.store.output import Location, Output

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
    table = traits.correlations(scores, behaviour, comparisons.units_of(study, unit), draws, seed)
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
    add_correlations(
        result, loading.load(output, measures=measures, whole=True, progress=progress), measures, unit, draws, seed
    )
    return result.deliver(out or source, figures)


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


def _accuracy_lines(table: pl.DataFrame) -> Iterator[str]:
    for animals, rows in split(table, "animals").items():
        yield f"Telling apart {animals}:"
        for row in rows.iter_rows(named=True):
            if row["accuracy"] is None:
                yield f"  {row['split']}: {row['note']}."
                continue
            size = f"{row['accuracy']:.0%} right (95% interval {row['low']:.0%} to {row['high']:.0%})"
            yield f"  {row['split']}, {row['model']}: {size}, against {row['chance']:.0%} by chance; {row['verdict']}."


def individuality(
    out: Location,
    *,
    animals: Names = None,
    visible: float = 0.5,
    area: bool = False,
    paths: int = 600,
    epochs: int = 30,
    repeats: int = 1,
    seed: int = 0,
    figures: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """How well a network, and a linear baseline, tell cage mates apart by trajectories of 240 samples.

    It takes about `paths` of each animal's trajectories that are in view for at least the share `visible`, and tests
    on other days than it trains on. `area` adds the animal's size in the picture. It needs the extra `individuality`.
    """
    limits = {
        "visible": (visible, 0.01, 1),
        "paths": (paths, 20, 10**6),
        "epochs": (epochs, 1, 1000),
        "repeats": (repeats, 1, 100),
    }
    for name, (value, least, most) in limits.items():
        inference.check_range(name, value, least, most)
    if not find_spec("torch"):
        raise InputError("individuality needs torch", 'In the package\'s folder, run: pip install ".[individuality]"')
    output = Output.open(out)
    chosen = [pick(name, output.animals, "animal") for name in as_list(animals)] or output.animals
    cages = trajectories.collect(output, chosen, visible, area, paths, seed, progress)
    usable = [c for c in cages if len(c.animals) > 1 and len(set(c.day)) >= trajectories.FEWEST_DAYS]
    if not usable:
        problem = (
            f"no two cage mates have trajectories that are {visible:.0%} in view on {trajectories.FEWEST_DAYS} days"
        )
        raise TooLittle(problem, "Record more days, or ask for a lower share in view")
    table = trajectories.evaluate(usable, epochs, repeats, seed, progress)
    left = sorted(set(chosen) - {name for cage in usable for name in cage.animals})
    lines = [*_accuracy_lines(table), *[f"Too few trajectories, days or cage mates: {listing(left)}."] * bool(left)]
    result = Result("individuality", {"individuality": table}, lines)
    result.draw("individuality", "individuals.accuracy", table)
    return result.deliver(out, figures)
