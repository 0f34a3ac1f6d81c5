"""How often the statistics find what is not there: `python -m benchmarks.calibration [DESIGN...]`.

It prints the tables of docs/statistics-calibration.md. All the studies are simulated, and seeded.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from scipy.stats import ttest_ind

from behavgenome.core import intervals
from behavgenome.core.timeline import DAY, HOUR, MINUTE
from behavgenome.core.totals import Windows
from behavgenome.stats import _sentences as findings
from behavgenome.stats._compare import comparisons
from behavgenome.stats._data.observations import ALL, EVENTS, Observations
from behavgenome.stats._overlap import effects
from behavgenome.stats._space_use import analysis as space
from behavgenome.stats._space_use import divergence, published
from benchmarks import made_habits
from benchmarks.made_habits import Habits

DRAWS = 1000
PERCH = "location:perch"
_CORRELATED = Habits(correlation=0.8, spread=0.4)
_EVERYTHING = replace(_CORRELATED, pattern="clusters", at_peak=True, drift=1.5, missing=0.15)
NO_EFFECT = {
    "daily rhythm only": Habits(),
    "events at the activity peak": Habits(at_peak=True),
    "correlated days": _CORRELATED,
    "events on alternate days": replace(_CORRELATED, pattern="alternate", at_peak=True),
    "events on ten days in a row": replace(_CORRELATED, pattern="consecutive"),
    "drift, events early": replace(_CORRELATED, pattern="early", drift=1.5),
    "all at once": _EVERYTHING,
}
EFFECT = {
    "doubled": Habits(ratio=2),
    "doubled, with correlated days, drift and gaps": Habits(ratio=2, correlation=0.8, drift=1.0, missing=0.05),
    "doubled, on alternate days": replace(_CORRELATED, pattern="alternate", at_peak=True, ratio=2),
    "doubled, all at once": replace(_EVERYTHING, ratio=2),
}
GROUPS = {
    "12 cages": Habits(cages=12, days=14, events=1),
    "9 cages, with correlated days, drift and gaps": replace(_EVERYTHING, cages=9, days=14, events=1),
}
HARMLESS = "harmless"


class Beside(NamedTuple):
    """Ten harmless events of 20 minutes, in a study whose other label has a strong effect."""

    habits: Habits
    inside: int = 0  # how many fall within one of the other label's events; the rest fall anywhere


_TRIPLED = Habits(ratio=3, in_view=2)
BESIDE = {
    "harmless, on any day": Beside(_TRIPLED),
    "harmless, beside events on alternate days": Beside(replace(_TRIPLED, pattern="alternate", events=24)),
    "harmless, 4 of them within the others": Beside(replace(_TRIPLED, events=16), inside=4),
    "harmless, 3 of them within 3 rare events": Beside(replace(_TRIPLED, events=3), inside=3),
}
ENDING = {
    "tripled in ten events of 8 hours": Habits(ratio=3, minutes=480),
    "tripled in sixteen events of 3 hours": Habits(ratio=3, minutes=180, events=16),
}
Outcomes = Iterator[tuple[str, ArrayLike]]


def _covers(tests: pl.DataFrame, truth: float, prefix: str = "") -> pl.Series:
    return (tests[f"{prefix}low"] <= truth).fill_null(True) & (tests[f"{prefix}high"] >= truth).fill_null(True)


def _shuffled_anywhere(study: Observations, rng: np.random.Generator) -> Iterator[bool]:
    """What `bedtools shuffle` tests: each event goes anywhere in the recorded time."""
    for animal in study.animals.values():
        start, end = intervals.bounds(study.events.filter(animal=animal.name))
        opens, closes = intervals.bounds(animal.watched)
        day = rng.integers(0, len(opens), (DRAWS, len(start)))
        moved = np.vstack([start, opens[day] + (rng.random(day.shape) * (closes[day] - opens[day] - (end - start)))])
        windows = Windows(
            np.arange(DRAWS + 1).repeat(len(start)), moved.ravel(), (moved + end - start).ravel(), DRAWS + 1
        )
        for measure in animal.measures.values():
            values = measure.values(windows)
            yield 2 * min((values >= values[0]).mean(), (values <= values[0]).mean()) <= 0.05 and values[0] >= 0


def _day_pairs(study: Observations) -> Iterator[bool]:
    """The published test: divergences of pairs of days, taken as independent."""
    for usage in divergence.usages(study):
        pairs = published.day_pairs(usage, usage.seconds.sum(axis=1))
        yield (
            ttest_ind(*(pairs.filter(event=e)["value"] for e in (made_habits.LABEL, published.CONTROL))).pvalue <= 0.05
        )


def no_effect(design: Habits, seed: int) -> Outcomes:
    study = made_habits.study(design, seed)
    tests = effects.overlap(study, draws=DRAWS)[0].drop_nulls("p")
    tables = space.analyse(study, draws=DRAWS)
    yield "`overlap`", tests["p"] <= 0.05
    yield "Any q", [(tests["q"] <= 0.05).any()]
    yield "Covered", _covers(tests.filter(pl.col("p_min") <= 0.05), 0)
    yield "Space use", tables["tests"]["p"].drop_nulls() <= 0.05
    yield "Alarms", tables["days"]["unusual"].drop_nulls()
    yield "Shuffled anywhere", list(_shuffled_anywhere(study, np.random.default_rng(seed)))
    yield "Pairs of days", list(_day_pairs(study))


def effect(design: Habits, seed: int) -> Outcomes:
    tests = effects.overlap(made_habits.study(design, seed), windows="during", measures=PERCH, draws=DRAWS)[0]
    found = (pl.col("p") <= 0.05) & ((pl.col("ratio") > 1) == (design.ratio > 1))
    alone = tests.filter(pl.col("animal") != ALL).with_columns(found=found.fill_null(False))
    yield "Found in one animal", alone["found"]
    yield "Found in the pair", tests.filter(animal=ALL).select(found.fill_null(False)).to_series()
    yield "Covered", _covers(alone, design.ratio, "ratio_")


def no_aftermath(design: Habits, seed: int) -> Outcomes:
    """The effect ends with the event."""
    tests = effects.overlap(
        made_habits.study(design, seed), windows=["after", "next_day"], measures=PERCH, draws=DRAWS
    )[0]
    for window in ("after", "next_day"):
        yield f"`{window}`", tests.filter(window=window)["p"].drop_nulls() <= 0.05


def _with_harmless(design: Beside, seed: int) -> Observations:
    study, rng = made_habits.study(design.habits, seed), np.random.default_rng([seed, 1])
    inside = rng.choice(study.events["start"].unique().sort(), design.inside, replace=False) + 20 * MINUTE
    days = rng.choice(np.setdiff1d(range(len(study.days)), study.days.of(inside)), 10 - design.inside, replace=False)
    starts = [*inside, *(study.days.start[days] + 7 * HOUR + rng.integers(0, 700, len(days)) * MINUTE)]
    whom = study.events.select("animal", "cage").unique(maintain_order=True).rows()
    rows = [(-1 - n, at, at + 20 * MINUTE, HARMLESS, *who) for n, at in enumerate(starts) for who in whom]
    return replace(study, events=pl.concat([study.events, pl.DataFrame(rows, EVENTS, orient="row")]))


def beside(design: Beside, seed: int) -> Outcomes:
    tests = effects.overlap(_with_harmless(design, seed), draws=DRAWS)[0].drop_nulls("p")
    tests = tests.with_columns(found=pl.col("verdict").is_in(findings.FOUND))
    harmless, asked = tests.filter(event=HARMLESS), tests.filter(window="during", measure=PERCH)
    real = (tests["event"] == made_habits.LABEL) & (tests["window"] == "during")
    yield "p ≤ 0.05", harmless["p"] <= 0.05
    yield "On the perch", asked.filter(event=HARMLESS)["p"] <= 0.05
    yield "Any q", [harmless["found"].any()]
    yield "False findings", [(tests["found"] & ~real).sum() / max(tests["found"].sum(), 1)]
    yield "Real one found", asked.filter(event=made_habits.LABEL)["found"]


def groups(design: Habits, seed: int) -> Outcomes:
    """The groups do not differ. Each cage drifts its own way, so neither do the halves of the study."""
    study = made_habits.study(design, seed)
    first, half = int(study.days.start[0]), design.days // 2 * DAY
    phases = [(first + n * half, first + (n + 1) * half, f"half {n + 1}", a) for n in (0, 1) for a in study.animals]
    study.phases = pl.DataFrame(phases, study.phases.schema, orient="row")
    tests = comparisons.compare(study, measures=["visible", PERCH], draws=DRAWS)[0].filter(pl.col("p_min") <= 0.05)
    for contrast in (comparisons.GROUPS, comparisons.PHASES, comparisons.CHANGE):
        yield contrast.capitalize(), tests.filter(contrast=contrast)["p"] <= 0.05
    yield "Covered", _covers(tests, 0)
    days = {"A": [], "B": []}
    for animal in study.animals.values():
        days[animal.factors["group"]].extend(animal.measures[PERCH].values(study.days.whole))
    yield "Animal-days as units", [ttest_ind(*days.values(), nan_policy="omit").pvalue <= 0.05]


PARTS = ((NO_EFFECT, no_effect), (EFFECT, effect), (BESIDE, beside), (ENDING, no_aftermath), (GROUPS, groups))


def rates(outcomes: Iterator[Outcomes]) -> Mapping[str, float]:
    found = defaultdict(list)
    for study in outcomes:
        for column, values in study:
            found[column].extend(values)
    return {column: float(np.mean(values)) for column, values in found.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", help="the starts of the rows' names; all by default")
    parser.add_argument("--studies", type=int, default=500)
    asked = parser.parse_args()
    for designs, trial in PARTS:
        chosen = [name for name in designs if name.startswith(tuple(asked.designs) or "")]
        for name in chosen:
            row = rates(trial(designs[name], seed) for seed in range(1000, 1000 + asked.studies))
            if name == chosen[0]:
                print(f"\n| Design | {' | '.join(row)} |\n|---|{'--:|' * len(row)}")
            print(f"| {name} | {' | '.join(f'{rate:.1%}' for rate in row.values())} |", flush=True)


if __name__ == "__main__":
    main()
