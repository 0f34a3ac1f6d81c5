"""`overlap`: each measure during and after events, against the same clock times on control days."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import get_args

import numpy as np
import polars as pl

from behavgenome.core import analysis_settings, timeline
from behavgenome.core.measures import SHARE
from behavgenome.core.names import key
from behavgenome.core.tables import Floats, Schema, conform
from behavgenome.core.threads import Progress, silent
from behavgenome.core.totals import divide
from behavgenome.stats._data.observations import ALL, Names, Observations, TooLittle, as_list, matching
from behavgenome.stats._inference import block_null, inference
from behavgenome.stats._inference.control_days import ROLES, Cause, EventCalendar, choose_labels
from behavgenome.stats._inference.evidence import CONSTANT, Columns, Evidence, Pool, gather
from behavgenome.stats._inference.matching import WINDOWS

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


def _interval(totals: Floats, observed: Floats, expected: Floats, signed: np.ndarray) -> tuple[Floats, Floats]:
    """Limits of the difference that hold whether an effect adds to the usual value or multiplies it, noise and all."""
    count = len(observed)
    low, high = block_null.plausible(totals[:, :count], totals[:, [count]])
    least, most = block_null.plausible(totals[:, :count], totals[:, count + 1 :])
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
            yield evidence.match.calendar.animal.name, Pool([evidence], [m.name for m in evidence.measures])
            for measure in evidence.measures:
                holders[measure.name, measure.unit].append(number)
    alike = defaultdict(list)
    for (name, _), numbers in holders.items():
        alike[tuple(numbers)].append(name)
    yield from ((ALL, Pool([found[n] for n in numbers], names)) for numbers, names in alike.items() if len(numbers) > 1)


def _primary(observations: Observations) -> pl.Expr:
    asked, labels = [pl.lit(False)], choose_labels(observations, None)
    for question in observations.settings.primary:
        wanted = set(map(key, question.event))  # which may not have happened yet
        parts: dict[str, Sequence[str]] = {
            "event": [label for label in labels if key(label) in wanted] or question.event,
            "measure": observations.choose_measures(question.measure) if question.measure else [],
            "animal": matching(question.animal, [*observations.animals, ALL], "animal"),
            "window": question.window,
            "role": question.role,
        }
        asked.append(pl.all_horizontal(True, *(pl.col(name).is_in(values) for name, values in parts.items() if values)))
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
    observations: Observations,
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
    labels, names, primary = (
        choose_labels(observations, events),
        observations.choose_measures(measures),
        _primary(observations),
    )
    if not measures and observations.settings.primary_measures:
        names = list(dict.fromkeys([*names, *observations.choose_measures(observations.settings.primary_measures)]))
    chosen = matching(as_list(windows), get_args(analysis_settings.Window), "window") or WINDOWS
    calendars = [EventCalendar(observations, animal) for animal in observations.choose_animals(animals)]
    rows: list[Columns] = []
    singles = []
    for label, role, window in progress(list(product(labels, ROLES, chosen)), "Testing events"):
        cause, question = Cause(label, role), {"event": label, "role": role, "window": window}
        concerned = [calendar for calendar in calendars if cause in calendar.events]
        found = [e for s in concerned for e in gather(s, cause, window, s.animal.having(names))]
        for evidence in found:
            whose = question | {"animal": evidence.match.calendar.animal.name}
            singles.append((whose, evidence.singles()))
            rows += [] if evidence.used.any() else [whose | row for row in _untested(evidence)]
        for animal, pool in _pools(found):
            first = pool.parts[0]
            rng = inference.generator(seed, label, animal, role, window, first.measures[0].basis.name)
            units = [first.match.calendar.animal.measures[name].unit for name in pool.names]
            rows += [question | {"animal": animal} | row for row in _test(pool, units, draws, rng)]
        unseen = {"n_events": 0, "note": "the animal was never observed"}
        rows += [question | unseen | {"animal": s.animal.name} for s in concerned if not s.animal.measures]
    if not singles:
        raise TooLittle("no event concerns an animal that was observed", "Check the log's dates and animals")
    table = inference.finite(pl.DataFrame(rows, schema=OVERLAP)).with_columns(primary)
    table = table.with_columns(inference.q_by_event("primary")).with_columns(inference.verdict("difference"))
    return _ordered(table, names), _ordered(_singles(singles, observations.genome.timezone), names)
