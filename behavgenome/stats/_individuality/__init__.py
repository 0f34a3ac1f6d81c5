"""`individuality`: whether trajectories tell cage mates apart."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.random import Generator

from behavgenome.core import installation
from behavgenome.core.errors import listing
from behavgenome.core.intervals import Ints
from behavgenome.core.limits import check_range
from behavgenome.core.names import pick
from behavgenome.core.tables import Flags, Floats, Schema, split
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import day_of
from behavgenome.core.totals import divide
from behavgenome.stats import _style as style
from behavgenome.stats._data.observations import Names, TooLittle, as_list
from behavgenome.stats._inference import inference
from behavgenome.stats._result import Result
from behavgenome.stats._style import GREY, distinct, short
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


STEPS = 240
NETWORK, BASELINE = "network", "baseline"
FEWEST_DAYS = 6
_HELD_OUT, _CHECKED = 0.3, 0.15  # of the days, and of those that remain
_FEWEST_PATHS = 10  # of each animal, to train on
RESULTS: Schema = {
    **dict.fromkeys(["cage", "animals", "split", "model"], pl.String),
    **dict.fromkeys(["train_days", "test_days", "train_paths", "test_paths"], pl.Int64),
    **dict.fromkeys(["accuracy", "low", "high", "chance", "p", "p_min", "q"], pl.Float64),
    **dict.fromkeys(["verdict", "note"], pl.String),
}


class Paths(NamedTuple):
    """One cage's trajectories, by path, step and feature. A gap is NaN."""

    cage: str
    animals: list[str]
    values: np.ndarray
    who: Ints
    day: Ints


def _cut(samples: pl.DataFrame, origin: int, bin_ms: int, features: Sequence[str], visible: float) -> np.ndarray:
    samples = samples.drop_nulls(features)
    path, step = np.divmod((samples["start"].to_numpy() - origin) // bin_ms, STEPS)
    values = np.full((path.max(initial=0) + 1, STEPS, len(features)), np.nan, np.float32)
    values[path, step] = samples.select(features).to_numpy()
    return values[np.isfinite(values[..., 0]).mean(axis=1) >= visible]


def collect(
    output: Output, animals: Sequence[str], visible: float, area: bool, most: int, seed: int, progress: Progress
) -> list[Paths]:
    """At most about `most` paths of each animal, spread over the days, from each cage's main camera.

    Only cage mates are set against each other, since a model would tell cages apart by their cameras.
    """
    chroms = [chrom for chrom in output.recorded_chroms if day_of(chrom)]
    found: dict[tuple[str, str], list[tuple[str, int, np.ndarray]]] = {}
    for day, chrom in enumerate(progress(chroms, "Reading samples")):
        samples = pl.concat(output.samples([chrom])).filter(pl.col("animal").is_in(animals))
        views = samples.with_columns(pl.col("camera").fill_null("")).partition_by("cage", "camera", as_dict=True)
        for view, seen in views.items():
            for animal, own in split(seen, "animal").items():
                features = ["x", "y", "area"] if area else ["x", "y"]
                paths = _cut(own, output.genome.origins[chrom], output.study.bin_ms, features, visible)
                kept = inference.generator(seed, chrom, animal).permutation(len(paths))[: -(-most // len(chroms))]
                found.setdefault(view, []).extend((animal, day, path) for path in paths[kept])
    main = {cage: rows for (cage, _), rows in sorted(found.items(), key=lambda item: (len(item[1]), item[0])) if rows}
    cages = []
    for cage, rows in sorted(main.items()):
        names, who = np.unique([animal for animal, _, _ in rows], return_inverse=True)
        days = np.array([day for _, day, _ in rows])
        cages.append(Paths(cage, names.tolist(), np.stack([path for _, _, path in rows]), who, days))
    return cages


def _balanced(who: Ints, rows: Flags, rng: Generator) -> Ints:
    """As many of these rows for each animal."""
    own = [np.flatnonzero(rows & (who == animal)) for animal in range(who.max() + 1)]
    return np.concatenate([rng.permutation(part)[: min(map(len, own))] for part in own])


def _baseline(values: np.ndarray, who: Ints, train: Ints, check: Ints) -> Ints:
    """A linear discriminant on each path's mean, spread and mean step."""
    steps = np.abs(np.diff(values, axis=1))
    moved = np.nan_to_num(divide(np.nansum(steps, axis=1), np.isfinite(steps).sum(axis=1)))
    features, rows = np.hstack([np.nanmean(values, axis=1), np.nanstd(values, axis=1), moved]), np.append(train, check)
    means = np.array([features[rows][who[rows] == animal].mean(axis=0) for animal in range(who.max() + 1)])
    weights = np.linalg.pinv(np.cov((features[rows] - means[who[rows]]).T)) @ means.T
    return np.argmax(features @ weights - np.diag(means @ weights) / 2, axis=1)


def _by_day(paths: Paths, guesses: Ints, days: Ints) -> Iterator[tuple[float, float]]:
    """Each day's accuracy, with its animals weighed alike, and that of guessing as often for each at random."""
    for day in days:
        present = np.unique(paths.who[paths.day == day])
        rates = np.array(
            [(guesses[:, (paths.day == day) & (paths.who == a), None] == present).mean((0, 1)) for a in present]
        )
        if len(present) > 1:
            yield float(np.diag(rates).mean()), float(rates.mean())


@dataclass
class Trial:
    paths: Paths
    epochs: int
    repeats: int
    seed: int

    def _guesses(self, days: Ints, name: str) -> tuple[dict[str, Ints], int] | None:
        """Each model's guesses for every path, in each repeat, after training on these days."""
        from behavgenome.stats._individuality import network

        paths, size = self.paths, 0
        guesses: dict[str, list[Ints]] = {NETWORK: [], BASELINE: []}
        for repeat in range(self.repeats):
            rng = inference.generator(self.seed, paths.cage, name, repeat)
            checked = np.isin(paths.day, rng.permutation(days)[: max(round(_CHECKED * len(days)), 1)])
            train = _balanced(paths.who, np.isin(paths.day, days) & ~checked, rng)
            check = _balanced(paths.who, checked, rng)
            if len(train) < _FEWEST_PATHS * len(paths.animals):
                return None
            low, high = (limit(paths.values[train], axis=(0, 1)) for limit in (np.nanmin, np.nanmax))
            scaled = 2 * (paths.values - low) / np.where(high > low, high - low, 1) - 1
            models: dict[str, Callable[..., Ints]] = {
                NETWORK: partial(network.predict, epochs=self.epochs, seed=int(rng.integers(2**31))),
                BASELINE: _baseline,
            }
            for model, predict in models.items():
                guesses[model].append(predict(scaled, paths.who, train, check if len(check) else train))
            size = len(train)
        return {model: np.array(rows) for model, rows in guesses.items()}, size

    def _scored(self, guesses: Ints, days: Ints) -> dict[str, Any]:
        scores: Floats = np.array(list(_by_day(self.paths, guesses, days))).reshape(-1, 2)
        row = {"test_days": len(scores), "test_paths": int(np.isin(self.paths.day, days).sum())}
        if len(scores) < 2:
            return row | {"note": "fewer than 2 test days have paths of two animals"}
        test, chance = inference.paired(scores[:, 0] - scores[:, 1], inference.DRAWS, self.seed), scores[:, 1].mean()
        accuracy, low, high = np.clip(chance + np.array(test[:3]), 0, 1)
        return row | {
            "accuracy": accuracy,
            "low": low,
            "high": high,
            "chance": chance,
            "p": test.p,
            "p_min": test.p_min,
        }

    def designs(self) -> list[tuple[str, Ints, dict[str, Ints]]]:
        """The days to train on, and those to test on: any others, or the later thirds of the study."""
        days = np.unique(self.paths.day)
        shuffled, held = inference.generator(self.seed, self.paths.cage).permutation(days), round(_HELD_OUT * len(days))
        early, middle, late = np.array_split(days, 3)
        return [
            ("random", shuffled[held:], {"held-out days": shuffled[:held]}),
            ("early", early, {"early against middle": middle, "early against late": late}),
        ]

    def rows(self, name: str, days: Ints, tests: dict[str, Ints]) -> Iterator[dict[str, Any]]:
        about = {"cage": self.paths.cage, "animals": listing(self.paths.animals, 100), "train_days": len(days)}
        found = self._guesses(days, name)
        for label, later in tests.items():
            if found is None:
                yield about | {"split": label, "note": f"an animal has under {_FEWEST_PATHS} paths to train on"}
                continue
            for model, guesses in found[0].items():
                yield about | {"split": label, "model": model, "train_paths": found[1]} | self._scored(guesses, later)


def evaluate(cages: Sequence[Paths], epochs: int, repeats: int, seed: int, progress: Progress) -> pl.DataFrame:
    """Days are the units of the interval and of p."""
    trials = [Trial(paths, epochs, repeats, seed) for paths in cages]
    jobs = [(trial, design) for trial in trials for design in trial.designs()]
    rows = [row for trial, design in progress(jobs, "Training") for row in trial.rows(*design)]
    table = inference.finite(pl.DataFrame(rows, schema=RESULTS)).with_columns(inference.q_values("model"))
    above = table.with_columns(gain=pl.col("accuracy") - pl.col("chance"))
    return above.with_columns(inference.verdict("gain")).drop("gain")


def _accuracy_lines(table: pl.DataFrame) -> Iterator[str]:
    for animals, rows in split(table, "animals").items():
        yield f"Telling apart {animals}:"
        for row in rows.iter_rows(named=True):
            if row["accuracy"] is None:
                yield f"  {row['split']}: {row['note']}."
                continue
            size = f"{row['accuracy']:.0%} right (95% interval {row['low']:.0%} to {row['high']:.0%})"
            yield f"  {row['split']}, {row['model']}: {size}, against {row['chance']:.0%} by chance; {row['verdict']}."


def _figure(table: pl.DataFrame) -> "Figure":
    cages, splits, models = split(table, "cage"), distinct(table["split"]), distinct(table["model"])
    figure, axes = style.panels(len(cages), "Telling cage mates apart, with 95% intervals across days", 2, (5.5, 2.2))
    shades = style.palette(models)
    for panel, (cage, rows) in zip(axes, cages.items(), strict=False):
        rows = rows.drop_nulls("accuracy")
        for model, own in split(rows, "model").items():
            y = style.places(own["split"], splits) + 0.24 * models.index(model) - 0.12
            panel.hlines(y, own["low"], own["high"], color=shades[model])
            panel.scatter(own["accuracy"], y, color=shades[model], clip_on=False)
            panel.scatter(own["chance"], y, color=GREY, marker="|", s=120)
        panel.set(title=short(cage), xlim=(0, 1), ylim=(len(splits) - 0.5, -0.5), xlabel="Balanced accuracy")
        style.name_axis(panel.yaxis, splits)
        style.value_axis(panel.xaxis, "share")
    style.legend(figure, {model: shades[model] for model in models} | {"chance": GREY})
    return figure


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
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Test how well a network, and a linear baseline, tell cage mates apart by trajectories of 240 samples.

    They are tested on other days than they are trained on. It needs the extra `individuality`.

    Parameters
    ----------
    out : path
        The output folder of a run.
    animals : str or list of str, optional
        Only this animal.
    visible : float
        The least share of a trajectory in which the animal is in view.
    area : bool
        Also use the animal's size in the picture.
    paths : int
        About how many trajectories to take of each animal, at most.
    epochs : int
        How many epochs to train for, at most.
    repeats : int
        How many networks to train and average.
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
        A row for each cage, split of the days and model, with its balanced `accuracy` beside that of `chance`.
        `attrs["summary"]` has the sentences that the command prints.

    Notes
    -----
    Samples in which the animal was out of view are skipped, and a trajectory with too many is left out. So the answer
    is about how the animals move while they are in view. Where the tracker mixes the animals up, the accuracy is too
    low.

    Examples
    --------
    >>> import behavgenome
    >>> found = behavgenome.stats.individuality("out", visible=0.2, paths=100, epochs=1, figures=False)
    >>> found.query("model == 'baseline'")[["animals", "split", "accuracy"]].round(1)
      animals                 split  accuracy
    1  BC, BM         held-out days       0.6
    3  BC, BM  early against middle       0.6
    5  BC, BM    early against late       0.6
    """
    limits = {
        "visible": (visible, 0.01, 1),
        "paths": (paths, 20, 10**6),
        "epochs": (epochs, 1, 1000),
        "repeats": (repeats, 1, 100),
    }
    for name, (value, least, most) in limits.items():
        check_range(least, most, **{name: value})
    installation.require("individuality", ["torch"])
    output = Output.open(out)
    chosen = [pick(name, output.animals, "animal") for name in as_list(animals)] or output.animals
    if len(output.sessions) and not output.genome.days:
        raise TooLittle(
            "this tests on days that it did not train on, and the study is made of sessions",
            "To set animals side by side, use behavgenome stats measures",
        )
    cages = collect(output, chosen, visible, area, paths, seed, progress)
    usable = [c for c in cages if len(c.animals) > 1 and len(set(c.day)) >= FEWEST_DAYS]
    if not usable:
        problem = f"no two cage mates have trajectories that are {visible:.0%} in view on {FEWEST_DAYS} days"
        raise TooLittle(problem, "Record more days, or ask for a lower share in view")
    table = evaluate(usable, epochs, repeats, seed, progress)
    left = sorted(set(chosen) - {name for cage in usable for name in cage.animals})
    lines = list(_accuracy_lines(table))
    if left:
        lines.append(f"Too few trajectories, days or cage mates: {listing(left)}.")
    result = Result("individuality", {"individuality": table}, lines)
    result.draw("individuality", _figure, table)
    return result.deliver(out, figures, write)
