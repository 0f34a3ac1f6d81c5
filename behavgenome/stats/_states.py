"""`states`: time cut into hidden states."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import installation, intervals
from behavgenome.core.errors import counted, listing
from behavgenome.core.intervals import Ints
from behavgenome.core.limits import check_range
from behavgenome.core.tables import Floats, split
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import SECOND
from behavgenome.core.totals import divide
from behavgenome.core.tracks import Track
from behavgenome.formats import bed
from behavgenome.stats import _style as style
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import Animal, Names, Observations, TooLittle
from behavgenome.stats._inference import inference
from behavgenome.stats._result import Length, Result, length
from behavgenome.stats._sentences import number
from behavgenome.stats._style import distinct
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


_STARTS = 4
_BINS_A_STATE = 10
_TRAINING_RUNS, _TRAINING_BINS = 1000, 100_000  # a fit needs no more; every bin is decoded all the same
_FLOOR = 0.02  # of a measure's variance, or a state would collapse onto one repeated value such as 0


class States(NamedTuple):
    segments: pl.DataFrame  # on the line
    emissions: pl.DataFrame
    transitions: pl.DataFrame


def usual_measures(observations: Observations) -> list[str]:
    tracked = [*observations.optional("speed"), *observations.optional("tag:")]
    coded = [name for kind in ("behaviour:", "scans:", "level:") for name in observations.optional(kind)]
    return tracked or coded or observations.choose_measures()


def _binned(
    observations: Observations, animal: Animal, names: Sequence[str], width: int
) -> tuple[pl.DataFrame, Floats]:
    """The bins in which every measure was observed."""
    bins = observations.bins(animal.watched, width)
    values = np.column_stack([divide(*measure.usual(bins)) for measure in animal.having(names)])
    known = np.isfinite(values).all(axis=1)
    return intervals.spans(bins.start[known], bins.end[known]).with_columns(animal=pl.lit(animal.name)), values[known]


def _fit(values: Floats, first: Ints, lengths: Ints, count: int, rng: np.random.Generator) -> Any:
    """The best of a few starts."""
    from hmmlearn.hmm import GaussianHMM

    class Model(GaussianHMM):
        """Plain probabilities fit far faster than their logarithms, but an outlier's must not round to 0."""

        def _compute_likelihood(self, rows: Floats) -> Floats:
            return np.exp(np.maximum(self._compute_log_likelihood(rows), -400))

    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # it reports every small dip that the floor causes
    chosen = rng.permutation(len(lengths))
    chosen = chosen[np.argsort(lengths[chosen] == 1, kind="stable")][:_TRAINING_RUNS]
    sizes = np.minimum(lengths[chosen], max(_TRAINING_BINS // len(chosen), 100))
    training = values[intervals.expand_ranges(first[chosen] + rng.integers(0, lengths[chosen] - sizes + 1), sizes)[1]]
    if len(np.unique(training, axis=0)) < count:
        raise TooLittle(f"the measures take fewer than {count} different values", "Ask for fewer states")
    models = [
        Model(
            count,
            covars_prior=_FLOOR * len(training) / count,
            transmat_prior=1.01,
            startprob_prior=1.01,
            means_weight=0.01,
            implementation="scaling",
            n_iter=100,
            tol=1e-4 * len(training),
            random_state=int(start),
        ).fit(training, sizes)
        for start in rng.integers(2**31, size=_STARTS)
    ]
    return max(models, key=lambda model: model.monitor_.history[-1])


def segment(
    observations: Observations, animals: Sequence[Animal], names: Sequence[str], count: int, width: int, seed: int
) -> States:
    """States are numbered by their mean of the first measure. Each gap starts a new sequence."""
    check_range(2, 20, states=count)
    parts = [
        _binned(observations, animal, names, width) for animal in animals if len(animal.having(names)) == len(names)
    ]
    if (size := sum(len(values) for _, values in parts)) < count * _BINS_A_STATE:
        problem = f"there is a value of {listing(names)} in only {counted(size, 'bin')}"
        raise TooLittle(problem, "Use shorter bins, fewer states or other measures")
    bins, values = pl.concat(table for table, _ in parts), np.concatenate([values for _, values in parts])
    varies = np.ptp(values, axis=0) > 1e-9
    if not varies.any():
        raise TooLittle(f"there is no variation in {listing(names)}", "Choose other measures")
    scaled = (values - values.mean(axis=0))[:, varies] / values.std(axis=0)[varies]
    goes_on = pl.col("start").eq_missing(pl.col("end").shift()) & pl.col("animal").eq_missing(pl.col("animal").shift())
    first = np.flatnonzero(~bins.select(goes_on).to_series().to_numpy())
    lengths = np.diff(first, append=len(bins))
    model = _fit(scaled, first, lengths, count, inference.generator(seed, "states"))
    order = np.argsort(model.means_[:, 0], kind="stable")
    state = np.argsort(order)[model.predict(scaled, lengths)]
    labels = pl.Series([f"state_{at + 1}" for at in range(count)])

    units = {m.name: m.unit for animal in animals for m in animal.having(names)}
    emissions = [
        (labels[int(n)], name, units[name], (state == n).mean(), own.mean(), own.std())
        for n in np.unique(state)
        for name, own in zip(names, values[state == n].T, strict=True)
    ]
    origin, target = np.indices((count, count)).reshape(2, -1)
    chances = {"probability": model.transmat_[order[origin], order[target]], "bin_s": width / SECOND}
    runs = [
        intervals.runs(own, "label").with_columns(animal=pl.lit(own["animal"][0]))
        for own in bins.with_columns(label=labels.gather(state)).partition_by("animal")
    ]
    return States(
        pl.concat(runs),
        pl.DataFrame(emissions, ["state", "measure", "unit", "share_of_bins", "mean", "sd"], orient="row"),
        pl.DataFrame({"from": labels.gather(origin), "to": labels.gather(target), **chances}),
    )


def _figure(emissions: pl.DataFrame, transitions: pl.DataFrame) -> "Figure":
    """What each state looks like, and what follows it."""
    names, measures = distinct(transitions["from"]), distinct(emissions["measure"])
    figure, (left, right) = style.panels(2, "Hidden states", 2, (5, 1.8 + 0.3 * max(len(names), len(measures))))
    means = style.grid(emissions, ("measure", measures), ("state", names), "mean")
    low, high = np.nanmin(means, axis=1, keepdims=True), np.nanmax(means, axis=1, keepdims=True)
    chances = style.grid(transitions, ("from", names), ("to", names), "probability")
    colours = style.label_colours(names)
    parts = ((left, (means - low) / (high - low + 1e-12), means, measures), (right, chances, chances, names))
    for panel, shade, numbers, rows in parts:
        style.heat(panel, shade, "Blues", vmin=0, vmax=1.8)
        for (row, column), value in np.ndenumerate(numbers):
            panel.text(column, row, f"{value:.2f}" if np.isfinite(value) else "", ha="center", va="center")
        style.name_axis(panel.xaxis, names, rotation=90 if len(names) > 5 else 0)
        style.name_axis(panel.yaxis, rows)
        for label in panel.get_xticklabels():
            label.set(color=colours[label.get_text()], weight="bold")
    left.set_title("Each measure's mean")
    right.set(title="The chance of each state in the next bin", ylabel="from", xlabel="to")
    return figure


def states(
    out: Location,
    *,
    measures: Names = None,
    animals: Names = None,
    states: int = 3,
    bin: Length = "30s",
    seed: int = 0,
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Cut time into hidden states by some measures, and write each animal's as the track `states.bed`.

    It needs the extra `states`.

    Parameters
    ----------
    out : path
        The output folder of a run.
    measures : str or list of str, optional
        A measure that tells the states apart. By default they are speed and tags, or the coded behaviours.
    animals : str or list of str, optional
        Only this animal.
    states : int
        How many states, from 2 to 20.
    bin : str or float
        The model's step of time, such as 30s.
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
        A row for each stretch of an animal's time in one state. The stored tables `states_emissions` and
        `states_transitions` describe the states, which are numbered by their mean of the first measure.
        `attrs["summary"]` has the sentences that the command prints.

    Notes
    -----
    A bin in which any measure was not observed has no state, and ends a stretch. So gaps make stretches shorter than
    they were.

    Examples
    --------
    >>> import behavgenome
    >>> found = behavgenome.stats.states("out", measures="moving", states=2, bin="5min", figures=False)
    >>> sorted(set(found.label))
    ['state_1', 'state_2']
    """
    installation.require("states", ["hmmlearn"], compiler="C++")
    width = length(bin, "bin")
    observations = loading.load(
        Output.open(out), measures=measures or "speed", animals=animals, grain=width, progress=progress
    )
    names = observations.choose_measures(measures) if measures else usual_measures(observations)
    found = segment(observations, observations.choose_animals(animals), names, states, width, seed)
    segments = observations.genome.place(found.segments)
    lines = [
        f"{state} ({rows['share_of_bins'][0]:.0%} of the bins): "
        + listing((f"{name} {number(mean, unit)}" for name, mean, unit in rows["measure", "mean", "unit"].rows()), 8)
        for state, rows in split(found.emissions, "state").items()
    ]
    tables = {"states": segments, "states_emissions": found.emissions, "states_transitions": found.transitions}
    result = Result("states", tables, lines)
    result.draw("states", _figure, found.emissions, found.transitions)
    result.tracks = {
        Track((a,), "states").path: partial(bed.write, rows) for a, rows in split(segments, "animal").items()
    }
    return result.deliver(out, figures, write)
