"""`overlap`: each measure during and after events, against the same clock times on control days."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, get_args

import numpy as np
import polars as pl

from behavgenome.core import analysis, timeline
from behavgenome.core.errors import counted
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import Schema, conform
from behavgenome.stats import inference, null
from behavgenome.stats.matching import DURING, FEWEST_CONTROLS, NEXT_DAY, WINDOWS, Matching
from behavgenome.stats.observations import ALL, Names, Observations, TooLittle, as_list, matching
from behavgenome.stats.schedule import ROLES, Cause, Schedule, choose_labels
from behavgenome.stats.signals import SHARE, Floats, Measure, Watch, divide

_QUESTION = dict.fromkeys(["event", "animal", "role", "window", "measure", "unit"], pl.String)
OVERLAP: Schema = {
    **_QUESTION,
    **dict.fromkeys(["n_events", "n_blocks", "control_days"], pl.Int64),
    **dict.fromkeys(["basis_s", "observed", "expected", "difference", "low", "high"], pl.Float64),
    **dict.fromkeys(["ratio", "ratio_low", "ratio_high", "p", "p_min", "q"], pl.Float64),
    "primary": pl.Boolean,
    **dict.fromkeys(["verdict", "confounds", "note"], pl.String),
}
SINGLES: Schema = {
    **_QUESTION,
    "start": pl.String,
    "control_days": pl.Int64,
    **dict.fromkeys(["basis_s", "observed", "expected", "usual_low", "usual_high"], pl.Float64),
    "outside": pl.String,
}
DAILY = "it happens at the same time every day, so it cannot be told from the daily rhythm"
CONSTANT = "the measure never varies at these times"
Columns = dict[str, Any]


@dataclass
class Evidence:
    """One animal's events in one window, for the measures that share a basis."""

    match: Matching
    measures: Sequence[Measure]

    def __post_init__(self) -> None:
        match, self.scale = self.match, np.array([measure.scale for measure in self.measures])
        self.signals = [self.measures[0].basis.signal, *(measure.signal for measure in self.measures)]
        layers = match.sums(self.signals)
        self.basis, self.sums = layers[..., 0], layers[..., 1:] * self.scale
        self.controls = match.controls(self.basis > 0)
        self.seen = self.basis[:, match.middle] > 0
        self.used = self.seen & (self.controls.sum(axis=1) >= FEWEST_CONTROLS)
        self.own_basis, self.own_sums = self.basis[:, match.middle], self.sums[:, match.middle]
        pooled = (self.controls[:, None] @ self.sums)[:, 0], (self.controls * self.basis).sum(axis=1)[:, None]
        self.expected = np.where(self.used[:, None], divide(*pooled), np.nan)

    @cached_property
    def scored(self) -> tuple[Floats, Floats]:
        """Scores of the events that are used: of each measure, then of the basis and each measure inside events."""
        inside = self.match.sums(self.signals, inside=True)[self.used] * np.append(1, self.scale)
        usable = (self.match.comparable & (self.basis > 0))[self.used]
        return null.scores(np.concatenate([self.sums[self.used], inside], axis=-1), self.basis[self.used], usable)

    @cached_property
    def rates(self) -> Floats:
        return divide(self.sums, self.basis[..., None])

    @cached_property
    def extremes(self) -> Floats:
        """Each measure's least and greatest value on any day that the test uses."""
        rates = self.rates[self.used[:, None] & self.match.comparable & (self.basis > 0)]
        return np.array([rates.min(axis=0), rates.max(axis=0)])

    def why_unused(self) -> str:
        match = self.match
        if (
            match.window == DURING
            and not len(match.own.owner)
            and (match.events["end"] - match.events["start"]).max() == 1
        ):
            return "these events have no length; see the time after them, or set one under [analysis.windows]"
        if not self.seen.any():
            return "the animal was not observed then"
        if match.cause not in match.schedule.spoilt and match.schedule.named is None:
            return "every day follows one of these events" if match.window == NEXT_DAY else DAILY
        return f"fewer than {FEWEST_CONTROLS} control days were observed at these times"

    def singles(self) -> Columns:
        """Each event beside the range of its control days."""
        rates, count = np.where(self.controls[..., None], self.rates, np.nan), len(self.measures)
        low, high = (np.where(self.used[:, None], f.reduce(rates, axis=1), np.nan) for f in (np.fmin, np.fmax))
        return {
            "measure": np.tile([measure.name for measure in self.measures], len(low)),
            "unit": np.tile([measure.unit for measure in self.measures], len(low)),
            "start": self.match.events["start"].to_numpy().repeat(count),
            "control_days": self.controls.sum(axis=1).repeat(count),
            "basis_s": self.measures[0].basis.seconds(self.own_basis.repeat(count)),
            "observed": self.rates[:, self.match.middle].ravel(),
            "expected": self.expected.ravel(),
            "usual_low": low.ravel(),
            "usual_high": high.ravel(),
        }


class Pool(NamedTuple):
    """The events of one or more animals, with the places in each one's evidence of the measures that are tested."""

    parts: Sequence[Evidence]
    names: Sequence[str]

    def _places(self, part: Evidence) -> np.ndarray:
        own = [measure.name for measure in part.measures]
        return np.array([own.index(name) for name in self.names])

    def totals(self) -> tuple[float, Floats, Floats]:
        """The time that was observed, and each measure's observed and expected value over it."""
        basis = sum(part.own_basis[part.used].sum() for part in self.parts)
        observed = sum(p.own_sums[p.used].sum(axis=0)[self._places(p)] for p in self.parts)
        expected = sum((p.own_basis[p.used] @ p.expected[p.used])[self._places(p)] for p in self.parts)
        return basis, divide(observed, basis), divide(expected, basis)

    def extremes(self) -> tuple[Floats, Floats]:
        both = np.concatenate([part.extremes[:, self._places(part)] for part in self.parts])
        return both.min(axis=0), both.max(axis=0)

    @property
    def days(self) -> np.ndarray:
        return np.concatenate([part.match.day[part.used] for part in self.parts])

    def placements(self) -> null.Placements:
        """Events on the same days move together whoever they concern, since animals share their days."""
        scores = []
        for part in self.parts:
            at, count = self._places(part), len(part.measures)
            scores.append(part.scored[0][..., [*at, count, *(at + count + 1)]])
        return null.Placements(self.days, np.concatenate(scores), np.concatenate([p.scored[1] for p in self.parts]))

    def described(self) -> Columns:
        events = {event for part in self.parts for event in part.match.events["id"].to_numpy()[part.used]}
        logged = {event for part in self.parts for event in part.match.events["id"]}
        controls = [(p.match.day[:, None] + p.match.shifts)[p.controls & p.used[:, None]] for p in self.parts]
        confounds = (text for part in self.parts for text in part.match.confounds(part.used, part.controls))
        lost = len(logged - events)
        return {
            "n_events": len(events),
            "n_blocks": len(list(null.blocks(self.days))),
            "control_days": len(np.unique(np.concatenate(controls))),
            "confounds": "; ".join(dict.fromkeys(confounds)) or None,
            "note": f"{counted(lost, 'more event')} had no observed time or no control days" if lost else None,
        }


def _interval(totals: Floats, observed: Floats, expected: Floats, signed: np.ndarray) -> tuple[Floats, Floats]:
    """Limits of the difference that hold whether an effect adds to the usual value or multiplies it, noise and all."""
    count = len(observed)
    low, high = null.plausible(totals[:, :count], totals[:, [count]])
    least, most = null.plausible(totals[:, :count], totals[:, count + 1 :])
    with np.errstate(divide="ignore", invalid="ignore"):
        least, most = (np.where(part < 1, expected * (1 / (1 - part) - 1), np.inf) for part in (least, most))
    scales = ~signed & (observed > 0) & (expected > 0)
    low = np.where(scales & (low > 0) & (least > 0), np.minimum(low, least), low)
    high = np.where(scales & (high > 0), np.maximum(high, most), high)
    return np.minimum(low, observed - expected), np.maximum(high, observed - expected)


def _test(pool: Pool, units: Sequence[str], draws: int, rng: np.random.Generator) -> Iterator[Columns]:
    basis, observed, expected = pool.totals()
    least, most = pool.extremes()
    placements = pool.placements()
    totals = placements.totals(draws, rng)
    p, p_min = placements.p_values(totals[:, : len(observed)], draws, rng)
    low, high = _interval(totals, observed, expected, least < 0)
    low = np.where(least < 0, low, np.maximum(low, -expected))
    high = np.where(np.array(units) == SHARE, np.minimum(high, 1 - expected), high)
    common = pool.described() | {"basis_s": float(pool.parts[0].measures[0].basis.seconds(basis))}
    for at, name in enumerate(pool.names):
        row = common | {"measure": name, "unit": units[at], "observed": observed[at], "expected": expected[at]}
        if most[at] - least[at] <= 1e-7 * max(abs(most[at]), 1e-3):
            yield row | {"note": CONSTANT}
            continue
        sizes = {"difference": observed[at] - expected[at]}
        sizes |= {"low": low[at], "high": high[at]} if p_min <= inference.ALPHA else {}
        if least[at] >= 0 and expected[at] > 0:
            names = {"difference": "ratio", "low": "ratio_low", "high": "ratio_high"}
            sizes |= {names[part]: 1 + size / expected[at] for part, size in sizes.items()}
        yield row | sizes | {"p": p[at], "p_min": p_min}


def _untested(evidence: Evidence) -> Iterator[Columns]:
    basis = evidence.own_basis.sum()
    seconds = float(evidence.measures[0].basis.seconds(basis))
    common = {"n_events": int(evidence.seen.sum()), "basis_s": seconds, "note": evidence.why_unused()}
    for measure, value in zip(evidence.measures, divide(evidence.own_sums.sum(axis=0), basis), strict=True):
        yield common | {"measure": measure.name, "unit": measure.unit, "observed": value}


def _pools(found: Sequence[Evidence]) -> Iterator[tuple[str, Pool]]:
    """Each animal alone, and then together all that have a measure."""
    holders: dict[tuple[str, str], list[int]] = defaultdict(list)
    for number, evidence in enumerate(found):
        if evidence.used.any():
            yield evidence.match.schedule.animal.name, Pool([evidence], [m.name for m in evidence.measures])
            for measure in evidence.measures:
                holders[measure.name, measure.unit].append(number)
    alike = defaultdict(list)
    for (name, _), numbers in holders.items():
        alike[tuple(numbers)].append(name)
    yield from ((ALL, Pool([found[n] for n in numbers], names)) for numbers, names in alike.items() if len(numbers) > 1)


def gather(schedule: Schedule, cause: Cause, window: str, measures: Sequence[Measure]) -> Iterator[Evidence]:
    by_basis, matches = defaultdict(list), dict[Watch, Matching]()
    for measure in measures:
        by_basis[measure.basis].append(measure)
    for basis, sharing in by_basis.items():
        if basis.watch not in matches:
            matches[basis.watch] = Matching(schedule, cause, window, basis.watch)
        yield Evidence(matches[basis.watch], sharing)


def _primary(study: Observations) -> pl.Expr:
    asked = [pl.lit(False)]
    for question in study.settings.primary:
        parts: dict[str, Sequence[str]] = {
            "event": choose_labels(study, question.event),
            "measure": study.choose_measures(question.measure),
            "animal": matching(question.animal, [*study.animals, ALL], "animal"),
            "window": question.window,
            "role": question.role,
        }
        asked.append(pl.all_horizontal(pl.col(name).is_in(values) for name, values in parts.items() if values))
    return pl.any_horizontal(asked).alias("primary")


def _singles(parts: Sequence[tuple[Columns, Columns]], timezone: str) -> pl.DataFrame:
    sizes = [len(columns["start"]) for _, columns in parts]
    table = pl.DataFrame({name: np.concatenate([columns[name] for _, columns in parts]) for name in parts[0][1]})
    table = inference.finite(pl.DataFrame([q for q, _ in parts])[np.repeat(np.arange(len(parts)), sizes)].hstack(table))
    observed = pl.col("observed").round(9)
    above, below = observed > pl.col("usual_high").round(9), observed < pl.col("usual_low").round(9)
    table = table.with_columns(
        start=timeline.clock_text(table["start"].to_numpy(), timezone),
        outside=pl.when(above).then(pl.lit("above")).when(below).then(pl.lit("below")),
    )
    return conform(table, SINGLES)


def _ordered(table: pl.DataFrame, measures: Sequence[str]) -> pl.DataFrame:
    ranks = (pl.col(name).cast(pl.Enum(order)) for name, order in (("window", WINDOWS), ("measure", measures)))
    return table.sort("event", pl.col("role").cast(pl.Enum(ROLES)), "animal", *ranks, maintain_order=True)


def overlap(
    study: Observations,
    *,
    events: Names = None,
    animals: Names = None,
    measures: Names = None,
    windows: Names = None,
    draws: int = inference.DRAWS,
    seed: int = 0,
    progress: Progress = silent,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tests, and each single event against its usual range."""
    inference.check_draws(draws)
    labels, names, primary = choose_labels(study, events), study.choose_measures(measures), _primary(study)
    chosen = matching(as_list(windows), get_args(analysis.Window), "window") or WINDOWS
    schedules = [Schedule(study, animal) for animal in study.choose_animals(animals)]
    rows: list[Columns] = []
    singles = []
    for label, role, window in progress(list(product(labels, ROLES, chosen)), "Testing events"):
        cause, question = Cause(label, role), {"event": label, "role": role, "window": window}
        concerned = [schedule for schedule in schedules if cause in schedule.events]
        found = [e for s in concerned for e in gather(s, cause, window, s.animal.having(names))]
        for evidence in found:
            whose = question | {"animal": evidence.match.schedule.animal.name}
            singles.append((whose, evidence.singles()))
            rows += [] if evidence.used.any() else [whose | row for row in _untested(evidence)]
        for animal, pool in _pools(found):
            first = pool.parts[0]
            rng = inference.generator(seed, label, animal, role, window, first.measures[0].basis.name)
            units = [first.match.schedule.animal.measures[name].unit for name in pool.names]
            rows += [question | {"animal": animal} | row for row in _test(pool, units, draws, rng)]
        unseen = {"n_events": 0, "note": "the animal was never observed"}
        rows += [question | unseen | {"animal": s.animal.name} for s in concerned if not s.animal.measures]
    if not singles:
        raise TooLittle("no event concerns an animal that was observed", "Check the log's dates and animals")
    table = inference.finite(pl.DataFrame(rows, schema=OVERLAP)).with_columns(primary)
    table = table.with_columns(inference.q_values("primary")).with_columns(inference.verdict("difference"))
    return _ordered(table, names), _ordered(_singles(singles, study.genome.timezone), names)
