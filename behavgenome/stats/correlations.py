"""How animals' traits go with their behaviour."""

import math
from collections.abc import Mapping
from itertools import permutations, product
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core.names import key
from behavgenome.core.tables import Schema, split
from behavgenome.stats import inference, units
from behavgenome.stats.signals import Floats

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
    return {"rho": rho[0], "low": low, "high": high, "p": max(float(units.share_as_far(rho)), least), "p_min": least}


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
