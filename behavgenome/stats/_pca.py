"""`pca`: how groups move through sessions, on many variables at once."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import counted, listing, quote
from behavgenome.core.tables import Flags, Floats, Schema, split
from behavgenome.core.threads import Progress, silent
from behavgenome.core.totals import divide
from behavgenome.readers import ratings as reading
from behavgenome.readers.in_memory import Data, accepts_data
from behavgenome.stats import _style as style
from behavgenome.stats._compare import comparisons, factors
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import ALL, Names, Observations, TooLittle, as_list, matching
from behavgenome.stats._inference import inference
from behavgenome.stats._inference.inference import DRAWS
from behavgenome.stats._result import Parts, Result
from behavgenome.stats._sentences import FOUND, chance, tally
from behavgenome.stats._style import GREY, INK, distinct, short
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


_CHUNK = 2_000_000  # numbers in one batch of refits
TESTS: Schema = {
    **dict.fromkeys(["session", "a", "b"], pl.String),
    **dict.fromkeys(["n_a", "n_b"], pl.Int64),
    **dict.fromkeys(["difference", "low", "high", "p", "p_min", "q"], pl.Float64),
    **dict.fromkeys(["verdict", "note"], pl.String),
}


class Components(NamedTuple):
    tests: pl.DataFrame
    scores: pl.DataFrame
    trajectories: pl.DataFrame
    loadings: pl.DataFrame
    notes: list[str]


def sessions_of(observations: Observations, names: Sequence[str], by: str | None, unit: str) -> pl.DataFrame:
    """A study's measures as the table that `supervised` takes.

    Its sessions are the levels of the sessions table's first factor of the session, or the phases, or else the days.
    """
    sessions, crossed = observations.sessions, None
    if sessions:
        chosen = factors.choose(observations, observations.choose_animals(), by)
        if chosen.asked in chosen.of_session:
            raise TooLittle(f"{quote(chosen.asked)} changes between an animal's sessions", "Group by another factor")
        by, crossed = next(iter(chosen.of_animal), None), next(iter(chosen.of_session), None)
    groups, counts_as = (
        comparisons.groups_of(observations, observations.choose_animals(), by),
        comparisons.units_of(observations, unit),
    )
    if not groups:
        raise TooLittle("the study has no groups", "Give each animal one under [animals]")
    if len({(counts_as[name], group) for name, group in groups.items()}) > len({counts_as[name] for name in groups}):
        raise TooLittle("a cage holds animals of several groups", "To treat animals as independent, set unit to animal")
    (phases, stretches), rows = comparisons.stretches_of(observations, crossed), []
    if not phases and sessions.are_all:
        phases = [ALL]  # each animal has sessions of its own, so their names would line nothing up
    for name, group in groups.items():
        animal = observations.animals[name]
        labels, windows = (
            (phases, comparisons.conditions(observations, animal, stretches, phases, [ALL]))
            if phases
            else observations.chromosomes
        )
        for measure in animal.having(names):
            values = divide(*measure.usual(windows))
            rows += [(counts_as[name], group, s, measure.name, v) for s, v in zip(labels, values, strict=True)]
    schema = {**dict.fromkeys(["animal", "group", "session", "item"], pl.String), "value": pl.Float64}
    return pl.DataFrame(rows, schema, orient="row").drop_nans()


def _medians(values: Floats) -> Floats:
    """Along the last axis, without NaNs. It is many times quicker than `nanmedian` on short rows."""
    ordered, count = np.sort(values, axis=-1), np.isfinite(values).sum(axis=-1, keepdims=True)
    middle = (np.take_along_axis(ordered, np.maximum(at, 0), -1) for at in ((count - 1) // 2, count // 2))
    return np.add(*middle)[..., 0] / 2


def _axes(medians: Floats) -> tuple[Floats, Floats, Floats]:
    """The centre, variances and axes of points by variables, largest first. Missing points do not count."""
    known = np.isfinite(medians)
    centre = np.where(known, medians, 0).sum(axis=-2, keepdims=True) / known.sum(axis=-2, keepdims=True)
    centred = np.where(known, medians - centre, 0)
    variances, axes = np.linalg.eigh(np.swapaxes(centred, -1, -2) @ centred)
    return centre, variances[..., ::-1], axes[..., ::-1]


class _Data:
    """Scaled values by session, variable and animal."""

    def __init__(self, table: pl.DataFrame) -> None:
        names = ("session", "item", "animal")
        means = table.drop_nulls("value").group_by(*names, "group", maintain_order=True).agg(pl.col("value").mean())
        varies = (pl.col("value").max() - pl.col("value").min() > 1e-12).over("item")
        self.constant = means.remove(varies)["item"].unique(maintain_order=True).to_list()
        scaled = ((pl.col("value") - pl.col("value").mean()) / pl.col("value").std()).over("item")
        means = means.filter(varies).with_columns(scaled).sort("animal", maintain_order=True)
        order = {"session": table, "item": table, "animal": means}
        self.sessions, self.items, self.animals = (
            [value for value in order[name][name].unique(maintain_order=True) if value in set(means[name].unique())]
            for name in names
        )
        levels = (self.sessions, self.items, self.animals)
        self.values = np.full([len(level) for level in levels], np.nan)
        places = (
            means[n].cast(pl.Enum(level)).to_physical().to_numpy() for n, level in zip(names, levels, strict=True)
        )
        self.values[tuple(places)] = means["value"].to_numpy()
        self.group = means.unique("animal", maintain_order=True)["group"].to_numpy()
        self.groups = sorted(set(self.group))
        known = np.isfinite(self.values)
        present = known.any(axis=1, keepdims=True)
        self.gaps = int((present & ~known).sum())
        # A missing value takes its session's mean, which pulls the animal towards no group.
        usual = np.nan_to_num(divide(np.nansum(self.values, axis=2), known.sum(axis=2)))[..., None]
        self.filled = np.where(present, np.where(known, self.values, usual), np.nan)

    def medians(self, members: Flags) -> Floats:
        """Sessions by variables, for each row of `members`."""
        chosen = np.nonzero(members)[1].reshape(len(members), -1)
        return _medians(np.moveaxis(self.values[:, :, chosen], 2, 0))

    def along(self, axes: Floats) -> Floats:
        """Scores by axis, session and animal."""
        return np.tensordot(axes, self.filled, axes=(1, 1))


def _with_overall(scores: Floats) -> Floats:
    """One more session, first: each animal's mean distance from its sessions' means."""
    known = np.isfinite(scores)
    apart = scores - divide(np.nansum(scores, axis=-1), known.sum(axis=-1))[..., None]
    return np.concatenate([divide(np.nansum(apart, axis=-2), known.sum(axis=-2))[..., None, :], scores], axis=-2)


def _pair(data: _Data, a: str, b: str, axis: Floats, draws: int, seed: int) -> Iterator[dict[str, Any]]:
    """Two groups on the first axis. Their animals swap labels, and each time the axes are fitted anew."""
    first, second = (np.flatnonzero(data.group == group) for group in (a, b))
    both, splits = np.concatenate([first, second]), inference.splits(len(first), len(second), draws, seed)
    others = [data.medians((data.group == group)[None]) for group in data.groups if group not in (a, b)]
    statistics = []
    for chunk in np.array_split(splits, min(-(-len(splits) * data.values.size // _CHUNK), len(splits))):
        members = np.zeros((2, len(chunk), len(data.group)), bool)
        members[:, :, both] = [~chunk, chunk]
        points = [*map(data.medians, members), *(np.repeat(other, len(chunk), axis=0) for other in others)]
        scores = _with_overall(data.along(_axes(np.concatenate(points, axis=1))[2][..., 0])[..., both])
        statistics.append(divide(*inference.welch(scores, chunk[:, None])[:2]))
    t = np.concatenate(statistics)
    scores = _with_overall(data.along(axis[None])[0][:, both])
    difference, error, freedom = inference.welch(scores, splits[0])
    margin = error * inference.t_multiple(freedom)
    for at, session in enumerate([ALL, *data.sessions]):
        sizes = [int((np.isfinite(scores[at]) & side).sum()) for side in (~splits[0], splits[0])]
        row = {"session": session, "a": a, "b": b, "n_a": sizes[0], "n_b": sizes[1]}
        if min(sizes) < 2 or np.isnan(t[0, at]):
            yield row | {"note": "a comparison needs at least 2 differing animals in each group"}
            continue
        least = inference.least_p(sizes[0], sizes[1], draws)
        p = max(float(inference.share_as_far(t[np.isfinite(t[:, at]), at])), least)
        limits = {"low": difference[at] - margin[at], "high": difference[at] + margin[at]}
        yield row | limits | {"difference": difference[at], "p": p, "p_min": least}


def _placed(labels: dict[str, Sequence[Any]], sessions: Sequence[str], scores: Floats) -> pl.DataFrame:
    """A row for each label and session. `scores` are by axis, label and session."""
    label, session = np.indices(scores.shape[1:]).reshape(2, -1)
    columns = {name: pl.Series(list(values), dtype=pl.String).gather(label) for name, values in labels.items()}
    columns["session"] = pl.Series(sessions).gather(session)
    return pl.DataFrame(columns).with_columns(pc1=scores[0].ravel(), pc2=scores[1].ravel()).drop_nans()


def supervised(table: pl.DataFrame, draws: int = inference.DRAWS, seed: int = 0) -> Components:
    """`table` has `animal`, `group`, `session`, `item` and `value`. Trials of one session are averaged."""
    inference.check_draws(draws)
    data = _Data(table)
    if len(data.items) < 2 or not 2 <= len(data.groups) <= factors.MOST_LEVELS:
        problem = f"a PCA needs 2 variables that vary and 2 to {factors.MOST_LEVELS} groups"
        raise TooLittle(f"{problem}, and there are {len(data.items)} and {len(data.groups)}", "Choose other columns")
    medians = np.concatenate([data.medians((data.group == group)[None])[0] for group in data.groups])
    centre, variances, axes = _axes(medians)
    axes = axes[:, :2].T
    axes = axes * np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]  # the heaviest variable points up
    scores = data.along(axes) - (axes @ centre.T)[..., None]
    offsets = np.where(np.isfinite(medians).any(axis=1, keepdims=True), np.nan_to_num(medians - centre), np.nan)
    paths = (axes @ offsets.T).reshape(2, len(data.groups), -1)
    explained = divide(variances[:2].clip(0), variances.sum())
    loadings = {"variable": data.items, "pc1": axes[0], "pc2": axes[1]}
    rows = [row for a, b in combinations(data.groups, 2) for row in _pair(data, a, b, axes[0], draws, seed)]
    tests = inference.finite(pl.DataFrame(rows, schema=TESTS)).with_columns(inference.q_values())
    notes = [f"These never vary, so they are left out: {listing(data.constant)}."] if data.constant else []
    if data.gaps:
        notes.append(f"{data.gaps:,} missing values took their session's mean in the projection.")
    return Components(
        tests.with_columns(inference.verdict("difference")),
        _placed({"animal": data.animals, "group": list(data.group)}, data.sessions, scores.transpose(0, 2, 1)),
        _placed({"group": data.groups}, data.sessions, paths),
        inference.finite(pl.DataFrame(loadings | {"pc1_explained": explained[0], "pc2_explained": explained[1]})),
        notes,
    )


def _component_lines(found: Components) -> Iterator[str]:
    loadings, tests = found.loadings, found.tests
    sizes = (counted(found.scores[name].n_unique(), name) for name in ("animal", "group", "session"))
    yield "{} in {} over {}, by {}.".format(*sizes, listing(loadings["variable"], 30))
    heaviest = loadings.sort(-pl.col("pc1").abs(), maintain_order=True)["variable"].head(3)
    yield f"PC1 holds {loadings['pc1_explained'][0] or 0:.0%} of the medians' variance, led by {listing(heaviest)}."
    yield tally(tests)
    for row in tests.filter(pl.col("verdict").is_in(FOUND)).head(8).iter_rows(named=True):
        when = "over all sessions" if row["session"] == ALL else f"in {row['session']}"
        about = f"95% interval {row['low']:.2f} to {row['high']:.2f}; {chance(row['q'])}"
        yield f"On PC1 {when}, group {row['b']} lies {row['difference']:+.2f} from group {row['a']} ({about})."
    yield from found.notes


def _figure(points: pl.DataFrame, trajectories: pl.DataFrame, loadings: pl.DataFrame) -> "Figure":
    """The groups' paths through the sessions, over the individuals, beside what the axes are made of."""
    figure, (left, right) = style.panels(
        2, "Supervised PCA", 2, (5.5, max(4.4, 0.2 * len(loadings))), width_ratios=[2, 1]
    )
    shades = style.palette(trajectories["group"])
    for group, path in split(trajectories, "group").items():
        own = points.filter(group=group)
        left.scatter(own["pc1"], own["pc2"], s=10, color=shades[group], alpha=0.35, linewidths=0)
        left.plot(path["pc1"], path["pc2"], color=shades[group], marker="o", markersize=4)
        for session, x, y in path["session", "pc1", "pc2"].gather([0, -1]).iter_rows():
            left.annotate(short(session, 14), (x, y), (4, 4), textcoords="offset points", color=shades[group])
    first, second = (loadings[f"pc{n}_explained"][0] or 0 for n in (1, 2))
    left.set(xlabel=f"PC1, {first:.0%} of the medians' variance", ylabel=f"PC2, {second:.0%}")
    left.set_title("Each group's medians, from its first session to its last")
    y = np.arange(len(loadings))
    for column, shift, shade in (("pc1", -0.2, INK), ("pc2", 0.2, GREY)):
        right.barh(y + shift, loadings[column], 0.4, color=shade)
    right.set(title="Weights: PC1 black, PC2 grey", ylim=(len(y) - 0.5, -0.5))
    style.name_axis(right.yaxis, loadings["variable"].to_list())
    style.legend(figure, {group: shades[group] for group in distinct(trajectories["group"])})
    return figure


@Parts(options={"sessions": "--only"})
@accepts_data(source="table")
def pca(
    source: Data,
    *,
    out: Location | None = None,
    variables: Names = None,
    sessions: Names = None,
    group: str | None = None,
    animal: str | None = None,
    session: str | None = None,
    sheet: str | None = None,
    unit: comparisons.Unit = "cage",
    draws: int = DRAWS,
    seed: int = 0,
    figures: bool = True,
    write: bool = True,
    progress: Progress = silent,
) -> "pd.DataFrame":
    """Follow groups through sessions, on many variables at once, in a supervised PCA.

    An output folder's measures are the variables, and its phases, or else its days, are the sessions.

    Parameters
    ----------
    source : path or DataFrame
        The output folder of a run, or a plain table: a file, or a pandas or polars table.
    out : path, optional
        Where to write. By default that is the output folder, and nothing is written for a plain table.
    variables : str or list of str, optional
        Only this column or measure.
    sessions : str or list of str, optional
        Only these sessions, such as 'Day*'.
    group : str, optional
        The column or factor of the groups.
    animal : str, optional
        A plain table's column of the animals.
    session : str, optional
        A plain table's column of the sessions.
    sheet : str, optional
        The sheet of a plain table that is a workbook.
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
        A row for each pair of groups in each session, and over all sessions, with their difference on the first axis.
        Scores, trajectories and loadings are stored as tables of their own. `attrs["summary"]` has the sentences that
        the command prints.

    Notes
    -----
    A missing value takes its session's mean, which pulls the animal towards no group and so makes differences too
    small. An animal with no value in a session is left out of that session.

    Examples
    --------
    >>> import behavgenome
    >>> import pandas as pd
    >>> latency = [20, 22, 25, 21, 40, 44, 39, 47]
    >>> distance = [300, 340, 360, 310, 610, 650, 570, 700]
    >>> table = {"animal": list("ABCDEFGH"), "group": 4 * ["WT"] + 4 * ["KO"], "session": "day 1"}
    >>> pd.DataFrame(table).assign(latency=latency, distance=distance).to_csv("maze.csv", index=False)
    >>> behavgenome.stats.pca("maze.csv")[["session", "a", "b", "difference", "p"]].round(2)
      session   a   b  difference     p
    0   (all)  KO  WT       -2.57  0.03
    1   day 1  KO  WT       -2.57  0.03
    """
    if Path(source).is_dir():
        observations = loading.load(Output.open(source), measures=variables, progress=progress)
        table, out = sessions_of(observations, observations.choose_measures(variables), group, unit), out or source
    else:
        columns = {"animal": animal, "group": group, "session": session}
        table = reading.read_sessions(Path(source), columns, as_list(variables), sheet)
    if sessions:
        chosen = matching(as_list(sessions), table["session"].unique(maintain_order=True), "session")
        table = table.filter(pl.col("session").is_in(chosen))
    found = supervised(table, draws, seed)
    parts = {"scores": found.scores, "trajectories": found.trajectories, "loadings": found.loadings}
    tables = {"pca": found.tests} | {f"pca_{name}": part for name, part in parts.items()}
    result = Result("pca", tables, list(_component_lines(found)))
    result.draw("pca", _figure, *parts.values())
    return result.deliver(out, figures, write)
