"""What ratings say by themselves: domain scores, raters' agreement, consistency and neophobia."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import questionnaire
from behavgenome.core.analysis_settings import Ratings
from behavgenome.core.errors import counted, listing
from behavgenome.core.names import pick
from behavgenome.core.questionnaire import item_key
from behavgenome.core.tables import Floats, Schema, split, stack
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._inference import inference

NEOPHOBIA = "Neophobia"
_ANSWERED = 0.75  # of a domain's items, for it to have a score
_LOADING = 0.4
_FEWEST = 4  # animals, for a component
_LIMITS = np.array([inference.ALPHA / 2, 1 - inference.ALPHA / 2])
SCORES: Schema = {**dict.fromkeys(["animal", "trait"], pl.String), "score": pl.Float64, "raters": pl.Int64}
AGREEMENT: Schema = {
    **dict.fromkeys(["animal", "domain"], pl.String),
    **dict.fromkeys(["raters", "n"], pl.Int64),
    **dict.fromkeys(["icc", "low", "high", "p"], pl.Float64),
}
CONSISTENCY: Schema = {
    **dict.fromkeys(["domain", "rater"], pl.String),
    **dict.fromkeys(["items", "animals", "rows"], pl.Int64),
    **dict.fromkeys(["alpha", "low", "high"], pl.Float64),
}
LOADINGS: Schema = {"variable": pl.String, "first_loading": pl.Float64, "loading": pl.Float64, "explained": pl.Float64}


class Traits(NamedTuple):
    scores: pl.DataFrame
    agreement: pl.DataFrame
    consistency: pl.DataFrame
    loadings: pl.DataFrame
    notes: list[str]


def icc(ratings: Floats) -> tuple[float, float, float, float]:
    """Shrout and Fleiss's ICC(2,1) of targets by raters, its 95% interval, and p."""
    from scipy.special import fdtrc, fdtri

    n, k = ratings.shape
    centred = ratings - ratings.mean()
    rows, columns = k * centred.mean(axis=1).var(ddof=1), n * centred.mean(axis=0).var(ddof=1)
    error = ((centred - centred.mean(axis=1)[:, None] - centred.mean(axis=0)) ** 2).sum() / ((n - 1) * (k - 1))
    with np.errstate(divide="ignore", invalid="ignore"):
        value = (rows - error) / (rows + (k - 1) * error + k * (columns - error) / n)
        a, b = k * value * columns / error, n * (1 + (k - 1) * value) - k * value
        freedom = (k - 1) * (n - 1) * (a + b) ** 2 / ((n - 1) * a**2 + b**2)
        f, rest = fdtri(n - 1, freedom, _LIMITS[::-1]), k * columns + (k * n - k - n) * error
        low, high = n * (rows - f * error) / (f * rest + n * rows)
        return value, low, high, fdtrc(n - 1, (n - 1) * (k - 1), rows / error)


def alpha(answers: Floats, animals: int) -> tuple[float, float, float]:
    """Cronbach's alpha of rows by items, with Feldt's interval for that many independent rows."""
    from scipy.special import fdtri

    k, spread = answers.shape[1], answers.sum(axis=1).var()
    value = k / (k - 1) * (1 - answers.var(axis=0).sum() / spread) if spread > 0 else np.nan
    low, high = 1 - (1 - value) * fdtri(animals - 1, (animals - 1) * (k - 1), _LIMITS[::-1])
    return value, low, high


def _grid(cells: pl.DataFrame, rows: str | Sequence[str], columns: str) -> tuple[pl.DataFrame, Floats]:
    """The complete rows of a table of mean values: their labels, and their numbers."""
    coded = cells.with_columns(("_" + pl.col(columns)).alias(columns))  # a rater could be called "item"
    wide = coded.pivot(columns, index=rows, values="value", aggregate_function="mean").drop_nulls()
    return wide.select(rows), wide.drop(rows).to_numpy()


def _agreement(cells: pl.DataFrame, target: str) -> tuple[Any, ...]:
    cells = cells.drop_nulls("value")
    grid = _grid(cells, target, "rater")[1] if len(cells) else np.empty((0, 0))
    return (grid.shape[1], len(grid), *(icc(grid) if grid.shape[1] > 1 and len(grid) > 2 else [None] * 4))


def _keyed(cells: pl.DataFrame, settings: Ratings) -> tuple[pl.DataFrame, list[str]]:
    """The answers under their domains, with reversed items turned round, and the key's items that are not there."""
    present = {item_key(item): item for item in cells["item"].unique()}
    scoring = questionnaire.scoring(settings.domains)
    rules = [(d, present.get(item_key(i)), back, len(own)) for d, own in scoring.items() for i, back in own.items()]
    absent = [item for own in scoring.values() for item in own if item_key(item) not in present]
    table = pl.DataFrame(rules, ["domain", "item", "reversed", "items"], orient="row", infer_schema_length=None)
    value = pl.when("reversed").then(sum(settings.scale) - pl.col("value")).otherwise("value")
    return table.join(cells, "item", maintain_order="left_right").with_columns(value=value), absent


def _consistency(keyed: pl.DataFrame) -> Iterator[tuple[Any, ...]]:
    for domain, cells in split(keyed, "domain").items():
        by_rater = sorted(split(cells, "rater").items())
        for rater, own in [(ALL, cells), *(by_rater if len(by_rater) > 1 else [])]:
            labels, grid = _grid(own, ["sheet_row", "animal"], "item")
            animals = labels["animal"].n_unique()
            enough = animals > 2 and grid.shape[1] > 1
            yield domain, rater, grid.shape[1], animals, len(grid), *(alpha(grid, animals) if enough else [None] * 3)


def _by_animal(scores: pl.DataFrame, trait: str) -> pl.DataFrame:
    """The mean over raters of each one's mean, so that rating twice does not count twice."""
    each = scores.group_by("animal", "rater", trait=trait, maintain_order=True).agg(pl.col("value").mean())
    return each.group_by("animal", "trait", maintain_order=True).agg(
        score=pl.col("value").mean(), raters=pl.col("value").count()
    )


def _questionnaire(everyone: pl.DataFrame, cells: pl.DataFrame, settings: Ratings) -> Traits:
    """Agreement is among all raters, since it is what the choice of raters rests on."""

    def scored(keyed: pl.DataFrame) -> pl.DataFrame:
        value = pl.when(pl.col("value").count() >= _ANSWERED * pl.col("items").first()).then(pl.col("value").mean())
        return keyed.group_by("domain", "sheet_row", "animal", "rater", maintain_order=True).agg(value=value)

    keyed, absent = _keyed(cells, settings)
    scores, of_all = scored(keyed), scored(_keyed(everyone, settings)[0])
    agreement = [(animal, ALL, *_agreement(own, "item")) for animal, own in sorted(split(everyone, "animal").items())]
    agreement += [(ALL, domain, *_agreement(own, "animal")) for domain, own in split(of_all, "domain").items()]
    again = cells.group_by("animal", "rater").agg(pl.col("sheet_row").n_unique()).filter(pl.col("sheet_row") > 1)
    notes = [f"The table lacks the items {listing(absent)}."] if absent else []
    if empty := scores["value"].null_count():
        notes.append(f"{counted(empty, 'domain score')} had under {_ANSWERED:.0%} of the items answered: left empty.")
    if len(again):
        notes.append(f"One rater rated {listing(again['animal'].unique().sort())} more than once; the mean counts.")
    return Traits(
        _by_animal(scores, "domain"),
        pl.DataFrame(agreement, AGREEMENT, orient="row").filter(pl.col("raters") > 1),
        pl.DataFrame(list(_consistency(keyed)), CONSISTENCY, orient="row"),
        pl.DataFrame(),
        notes,
    )


def _component(values: Floats) -> tuple[Floats, Floats]:
    """Standard scores on the first component, and each variable's correlation with it. Most of these are positive."""
    z = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    scores = np.linalg.svd(z, full_matrices=False)[0][:, 0] * np.sqrt(len(z) - 1)
    loadings = scores @ z / (len(z) - 1)
    sign = 1 if loadings.sum() + 1e-9 * loadings[0] >= 0 else -1
    return scores * sign, loadings * sign


def _novelty(cells: pl.DataFrame) -> Traits:
    nothing = pl.DataFrame()
    labels, grid = _grid(cells, "animal", "item")
    names = cells["item"].unique(maintain_order=True)
    if len(grid) < _FEWEST or (varies := np.ptp(grid, axis=0) > 0).sum() < 2:
        note = f"No neophobia score: it needs {_FEWEST} animals with every value, and 2 variables that vary."
        return Traits(nothing, nothing, nothing, nothing, [note])
    first, final = np.full((2, len(names)), np.nan)
    first[varies] = _component(grid[:, varies])[1]
    kept = np.abs(first) >= min(_LOADING, np.nanmax(np.abs(first)))
    scores, final[kept] = _component(grid[:, kept])
    loadings = {"variable": names, "first_loading": first, "loading": final, "explained": (final[kept] ** 2).mean()}
    lacking = sorted(set(cells["animal"]) - set(labels["animal"]))
    notes = [f"Neophobia is made of {listing(names.filter(kept))}."]
    if lacking:
        notes.append(f"A missing value leaves {listing(lacking)} without a neophobia score.")
    table = labels.with_columns(trait=pl.lit(NEOPHOBIA), score=scores)
    return Traits(table, nothing, nothing, pl.DataFrame(loadings), notes)


def traits(ratings: pl.DataFrame, entries: Sequence[Ratings], raters: Sequence[str] = ()) -> Traits:
    """Everything that the ratings say by themselves. `raters` replaces the entries' own choice."""
    parts = []
    for entry, everyone in split(ratings, "entry").items():
        settings, known = entries[entry], everyone["rater"].drop_nulls().unique()
        asked = (raters if len(known) else ()) or settings.raters
        chosen = [pick(rater, known, "rater") for rater in asked]
        everyone = everyone.with_columns(pl.col("rater").fill_null(ALL))
        cells = everyone.filter(pl.col("rater").is_in(chosen)) if chosen else everyone
        if settings.kind == "questionnaire":
            parts.append(_questionnaire(everyone, cells, settings))
        elif settings.kind == "novelty":
            parts.append(_novelty(cells))
        else:
            parts.append(Traits(_by_animal(cells, "item"), pl.DataFrame(), pl.DataFrame(), pl.DataFrame(), []))
    return Traits(
        inference.finite(stack((part.scores for part in parts), SCORES)).sort("animal", maintain_order=True),
        inference.finite(stack((part.agreement for part in parts), AGREEMENT)),
        inference.finite(stack((part.consistency for part in parts), CONSISTENCY)),
        inference.finite(stack((part.loadings for part in parts), LOADINGS)),
        [note for part in parts for note in part.notes],
    )
