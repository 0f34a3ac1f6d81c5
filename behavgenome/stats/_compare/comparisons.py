"""`compare`: groups, conditions, phases, and light against dark, with animals or cages as the units."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations, pairwise, product
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import pick
from behavgenome.core.tables import Floats, Schema, stack
from behavgenome.core.totals import Windows, divide
from behavgenome.stats._compare import factors
from behavgenome.stats._compare.factors import MOST_LEVELS
from behavgenome.stats._data.observations import ALL, Animal, Names, Observations, TooLittle, as_list
from behavgenome.stats._inference import inference

GROUPS, CONDITIONS, PHASES, LIGHTS, CHANGE = "groups", "conditions", "phases", "light", "change"
_FULL_DAY = 0.75  # of an animal's usual observed time, for a day to stand in a time course
_MEASURE = dict.fromkeys(["measure", "unit"], pl.String)
VALUES: Schema = {
    **_MEASURE,
    **dict.fromkeys(["group_factor", "group", "animal", "counts_as"], pl.String),
    **dict.fromkeys(["condition_factor", "condition", "phase", "light"], pl.String),
    **dict.fromkeys(["basis_s", "total", "share_of_total", "value"], pl.Float64),
}
TESTS: Schema = {
    **_MEASURE,
    **dict.fromkeys(["contrast", "factor", "other_factor", "group", "condition", "phase", "light"], pl.String),
    **dict.fromkeys(["a", "b", "units"], pl.String),
    **dict.fromkeys(["n_a", "n_b", "higher_in_b"], pl.Int64),
    **dict.fromkeys(["mean_a", "mean_b", "difference", "low", "high", "p", "p_min", "q"], pl.Float64),
    **dict.fromkeys(["verdict", "note"], pl.String),
}
_OF_SESSIONS = ("factor", "other_factor", "group_factor", "condition_factor", "condition")  # no other study has these
Row = dict[str, Any]
Unit = Literal["cage", "animal"]


class Compared(NamedTuple):
    tests: pl.DataFrame
    values: pl.DataFrame  # each animal's
    course: pl.DataFrame  # each group's, by day
    notes: list[str]


def groups_of(observations: Observations, animals: Sequence[Animal], by: str | None) -> dict[str, str]:
    """The group of each animal that has one."""
    known = {factor for animal in observations.animals.values() for factor in animal.factors}
    factor = pick(by, known, "factor") if by else "group"
    found = {animal.name: group for animal in animals if (group := animal.factors.get(factor)) is not None}
    if len(set(found.values())) > MOST_LEVELS:
        raise TooLittle(
            f"{quote(factor)} makes more than {MOST_LEVELS} groups", "Choose another factor or fewer animals"
        )
    return found


def units_of(observations: Observations, unit: str) -> Mapping[str, str]:
    if unit not in get_args(Unit):
        raise InputError(f"there is no unit {quote(unit)}", "Use cage or animal")
    return observations.cages if unit == "cage" else {name: name for name in observations.animals}


def _unit_name(observations: Observations, units: Sequence[str]) -> str:
    sizes = set(Counter(units).values())
    if sizes == {1}:
        return "animals"
    if observations.sessions.are_all and not observations.sessions.has_cages:
        return "pairs" if sizes == {2} else "sets of animals"
    return "cages"


class Stretches(NamedTuple):
    """The labelled parts of each animal's time: the study's phases, or the sessions at each level of a factor."""

    labels: list[str]
    rows: pl.DataFrame


def stretches_of(observations: Observations, factor: str | None = None) -> Stretches:
    if factor is None:
        phases = observations.phases
        return Stretches(phases.sort("start", "label")["label"].unique(maintain_order=True).to_list(), phases)
    rows = observations.sessions.rows.select("start", "end", "animal", label=pl.col(factor)).drop_nulls()
    return Stretches(factors.in_order(rows["label"]), rows)


def conditions(
    observations: Observations, animal: Animal, rows: pl.DataFrame, phases: Sequence[str], lights: Sequence[str]
) -> Windows:
    """A window for each light and each of the labels `phases` among the `rows` of some `Stretches`."""
    always, own, pieces = intervals.spans([-ENDLESS], [ENDLESS]), rows.filter(animal=animal.name), []
    for number, (phase, light) in enumerate(product(phases, lights)):
        spans = always if phase == ALL else intervals.union(own.filter(label=phase))
        pieces.append(intervals.clip(spans, observations.lights.get(light, always)).with_columns(owner=number))
    table = pl.concat(pieces)
    return Windows(table["owner"].to_numpy().astype(np.int64), *intervals.bounds(table), len(pieces))


def _mostly_both(a: Collection[str], b: Collection[str]) -> bool:
    """Whether those on both sides outnumber those that the smaller side has to itself."""
    both = len(set(a) & set(b))
    return both > min(len(a), len(b)) - both


def _over_conditions(pooled: dict[str, float], conditions: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Each animal's mean of the conditions, or none if it lacks one: a missed dose must not pass for a group's effect.

    Where few animals had them all, the conditions were not crossed, and each animal's sessions stay pooled.
    """
    means = {name: float(np.mean([values[name] for values in conditions])) for name in pooled}
    complete, observed = (np.isfinite(list(values.values())).sum() for values in (means, pooled))
    return means if 2 * complete > observed else pooled


@dataclass
class Design:
    """Groups of animals, crossed with phases and light, or with the levels of one factor of the session."""

    observations: Observations
    animals: Sequence[Animal]
    names: Sequence[str]
    group_factor: str | None
    condition_factor: str | None
    units: Mapping[str, str]
    draws: int
    seed: int

    def __post_init__(self) -> None:
        observations = self.observations
        self.groups = groups_of(observations, self.animals, self.group_factor) if self.group_factor else {}
        self.levels = (factors.in_order if observations.sessions else sorted)(set(self.groups.values()))
        # Conditions are worked out as phases are, and differ from them in their column and in how they are paired.
        self.stretches = stretches_of(observations, self.condition_factor)
        self.when = "condition" if self.condition_factor else "phase"
        self.phases = [ALL, *self.stretches.labels]
        self.lights = [ALL] if self.condition_factor else [ALL, *observations.lights]
        self.unit_name = _unit_name(observations, [self.units[animal.name] for animal in self.animals])

    @property
    def has_sides(self) -> bool:
        return len(self.levels) > 1 or len(self.phases) > 2 or len(self.lights) > 1

    def _whose(self, animal: Animal) -> dict[str, pl.Expr]:
        about = {"animal": animal.name, "group": self.groups.get(animal.name), "counts_as": self.units[animal.name]}
        about |= {"group_factor": self.group_factor, "condition_factor": self.condition_factor}
        return {name: pl.lit(value, pl.String) for name, value in about.items()}

    def values(self) -> pl.DataFrame:
        """Each animal's value in each phase and light."""
        tables, labels = [], pl.DataFrame(list(product(self.phases, self.lights)), [self.when, "light"], orient="row")
        for animal in self.animals:
            windows = conditions(self.observations, animal, self.stretches.rows, self.phases, self.lights)
            for measure in animal.having(self.names):
                sums, basis = measure.usual(windows)
                totals = measure.total(np.where(basis > 0, sums, np.nan)).reshape(len(self.phases), -1)
                columns = {"basis_s": measure.basis.seconds(basis), "value": divide(sums, basis)}
                columns |= {"total": totals.ravel(), "share_of_total": divide(totals, totals[:, :1]).ravel()}
                about = {"measure": pl.lit(measure.name), "unit": pl.lit(measure.unit), **self._whose(animal)}
                tables.append(labels.with_columns(**columns, **about))
        table = inference.finite(stack(tables, VALUES))
        return table.sort(pl.col("measure").cast(pl.Enum(self.names)), "group", maintain_order=True)

    def course(self) -> pl.DataFrame:
        """Each group's mean on each day that was observed about as long as usual."""
        (days, windows), tables = self.observations.chromosomes, []
        for animal in self.animals:
            for measure in animal.having(self.names):
                watched = windows.clip(intervals.bounds(measure.basis.watch.usual)).lengths
                if not watched.any():  # it was seen in undated sessions alone
                    continue
                full = measure.basis.watch.sampled | (watched >= _FULL_DAY * np.median(watched[watched > 0]))
                table = pl.DataFrame({"day": days, "value": divide(*measure.usual(windows))}).filter(full).drop_nans()
                about = {"measure": pl.lit(measure.name), "unit": pl.lit(measure.unit), **self._whose(animal)}
                tables.append(table.with_columns(**about))
        if not tables:
            return pl.DataFrame()
        by = ["measure", "unit", "group", "day"]
        table = pl.concat(tables).with_columns(pl.col("group").fill_null(ALL))
        table = table.group_by(*by, "counts_as", maintain_order=True).agg(pl.col("value").mean())
        ordered = table.sort(pl.col("measure").cast(pl.Enum(self.names)), *by[1:], "counts_as")
        return inference.finite(inference.mean_with_band(ordered, by, mean="value"))

    def _means(self, values: Mapping[str, float], group: str) -> dict[str, float]:
        """Each unit's mean over its animals in a group."""
        found: dict[str, list[float]] = {}
        for name, value in values.items():
            if group in (ALL, self.groups.get(name)) and np.isfinite(value):
                found.setdefault(self.units[name], []).append(value)
        return {unit: sum(own) / len(own) for unit, own in sorted(found.items())}

    def _row(self, a: Floats, b: Floats, is_paired: bool) -> Row:
        means = {f"mean_{name}": side.mean() for name, side in (("a", a), ("b", b)) if len(side)}
        row = {"units": self.unit_name, "n_a": len(a), "n_b": len(b), **means}
        row |= {"higher_in_b": int((b > a).sum())} if is_paired else {}
        if min(len(a), len(b)) < 2:
            return row | {"note": f"a comparison needs at least 2 {self.unit_name} on each side"}
        if np.ptp(np.concatenate([a, b])) <= 1e-9 * np.abs(a).max():
            return row | {"note": "the measure never varies"}
        test = (
            inference.paired(b - a, self.draws, self.seed)
            if is_paired
            else inference.two_groups(a, b, self.draws, self.seed)
        )
        return row | test._asdict()

    def _within(self, a: Mapping[str, float], b: Mapping[str, float], group: str) -> Row:
        both = [name for name in a if np.isfinite(a[name] + b[name])]
        first, second = (np.array(list(self._means({n: side[n] for n in both}, group).values())) for side in (a, b))
        return self._row(first, second, is_paired=True)

    def _apart(self, a: Mapping[str, float], b: Mapping[str, float], what: str) -> Row:
        """Units on both sides are compared within themselves, if they are the more, and else left out."""
        mixed, within = a.keys() & b.keys(), _mostly_both(a, b)
        one, other = (np.array([value for unit, value in side.items() if (unit in mixed) == within]) for side in (a, b))
        row = self._row(one, other, is_paired=within)
        return (
            {"note": f"{'within' if within else 'without'} the {self.unit_name} that {what}"} if mixed else {}
        ) | row

    def _between(self, values: Mapping[str, float], first: str, second: str) -> Row:
        return self._apart(self._means(values, first), self._means(values, second), "hold both groups")

    def _crossed(self, a: Mapping[str, float], b: Mapping[str, float], group: str) -> Row:
        """Two conditions are paired within the animal, unless most animals had only one of them."""
        first, second = ({n for n in side if self._means({n: side[n]}, group)} for side in (a, b))
        if not _mostly_both(first, second):
            return self._apart(self._means(a, group), self._means(b, group), "had both conditions")
        lacking = len(first ^ second)
        note = {"note": f"without {counted(lacking, 'animal')} that had only one of the two"} if lacking else {}
        return note | self._within(a, b, group)

    def _contrasts(self, table: pl.DataFrame) -> Iterator[Row]:
        # Rounding errors all of one sign would pass a test that only counts signs.
        table = table.with_columns(pl.col("value").round_sig_figs(10).fill_null(np.nan))
        cells = table.partition_by(self.when, "light", as_dict=True)
        at = {when: dict(zip(rows["animal"], rows["value"], strict=True)) for when, rows in cells.items()}
        named = self.phases[1:]
        if self.condition_factor:
            at[ALL, ALL] = _over_conditions(at[ALL, ALL], [at[name, ALL] for name in named])
        in_turn = dict.fromkeys([*pairwise(named), *product(named[:1], named[1:])])
        steps = list(combinations(named, 2) if self.condition_factor else in_turn)
        contrast, paired = (CONDITIONS, self._crossed) if self.condition_factor else (PHASES, self._within)
        pairs, everyone = list(combinations(self.levels, 2)), [ALL, *self.levels] if len(self.levels) > 1 else [ALL]
        for (a, b), (phase, light) in product(pairs, product(self.phases, self.lights)):
            where: Row = {"contrast": GROUPS, self.when: phase, "light": light, "a": a, "b": b}
            where |= {"factor": self.group_factor, "other_factor": None if phase == ALL else self.condition_factor}
            yield where | self._between(at[phase, light], a, b)
        for (a, b), (early, late), light in product(pairs, steps, self.lights):
            change = {name: at[late, light][name] - value for name, value in at[early, light].items()}
            where = {"contrast": CHANGE, self.when: f"{early} to {late}", "light": light, "a": a, "b": b}
            where |= {"factor": self.group_factor, "other_factor": self.condition_factor}
            yield where | self._between(change, a, b)
        for group, (a, b), light in product(everyone, steps, self.lights):
            where = {"contrast": contrast, "group": group, "light": light, "a": a, "b": b}
            where |= {"factor": self.condition_factor, "other_factor": None if group == ALL else self.group_factor}
            yield where | paired(at[a, light], at[b, light], group)
        for group, phase in product(everyone, self.phases if len(self.lights) > 1 else []):
            where = {"contrast": LIGHTS, "group": group, "phase": phase, "a": "light", "b": "dark"}
            where |= {"other_factor": None if group == ALL else self.group_factor}
            yield where | self._within(at[phase, "light"], at[phase, "dark"], group)

    def tests(self, values: pl.DataFrame) -> pl.DataFrame:
        rows = [
            {"measure": measure, "unit": unit, **row}
            for (measure, unit), table in values.partition_by("measure", "unit", as_dict=True).items()
            for row in self._contrasts(table)
        ]
        return inference.finite(pl.DataFrame(rows, schema=TESTS))


def _judged(tests: pl.DataFrame) -> pl.DataFrame:
    return tests.with_columns(inference.q_values()).with_columns(inference.verdict("difference"))


def _of_sessions(
    observations: Observations, chosen: factors.Factors, design: Callable[[str | None, str | None], Design]
) -> Compared:
    """Each factor of the animal is crossed with each factor of the session, and with any phases and light."""
    crossed: list[str | None] = [*chosen.of_session]
    if not crossed or observations.lights or len(observations.phases):
        crossed.append(None)
    grouping: Sequence[str | None] = chosen.of_animal or [None]
    designs = [one for pair in product(grouping, crossed) if (one := design(*pair)).has_sides]
    if not designs:
        raise TooLittle(
            "the sessions table has no factor that makes groups or conditions to compare",
            " ".join([*chosen.notes, "Add a column such as genotype or treatment to it"]),
        )
    values = [one.values() for one in designs]
    tests = pl.concat(one.tests(table) for one, table in zip(designs, values, strict=True))
    # A factor's own test comes from every design that has the factor, and must count once in q.
    whole = pl.col("condition", "phase").replace(ALL, None)
    question = pl.struct("measure", "contrast", "factor", "other_factor", "group", whole, "light", "a", "b")
    tests = tests.filter(question.is_first_distinct())
    if chosen.asked:
        tests = tests.filter(
            (pl.col("factor") == chosen.asked).fill_null(True)
            | (pl.col("contrast") == CHANGE) & (pl.col("other_factor") == chosen.asked)
        )
    if tests.is_empty():
        raise TooLittle(f"{quote(chosen.asked)} has only one level among these animals", "Choose another factor")
    course = pl.DataFrame() if observations.sessions.are_all else designs[0].course()
    return Compared(_judged(tests), pl.concat(values), course, chosen.notes)


def compare(
    observations: Observations,
    *,
    measures: Names = None,
    animals: Names = None,
    by: str | None = None,
    unit: str = "cage",
    draws: int = inference.DRAWS,
    seed: int = 0,
) -> Compared:
    inference.check_draws(draws)
    names = observations.choose_measures(measures)
    names += [] if as_list(measures) else observations.optional("bout_")
    chosen = [animal for animal in observations.choose_animals(animals) if animal.having(names)]
    if not chosen:
        raise TooLittle("these animals have none of these measures", "Choose others")
    design = partial(Design, observations, chosen, names, units=units_of(observations, unit), draws=draws, seed=seed)
    if observations.sessions:
        return _of_sessions(observations, factors.choose(observations, chosen, by), design)
    has_groups = any("group" in animal.factors for animal in chosen)
    only = design(by or ("group" if has_groups else None), None)
    if not only.has_sides:
        raise TooLittle("the study has no groups, phases or lights to compare", "Add them to the study file")
    values = only.values()
    tests, values = (table.drop(_OF_SESSIONS, strict=False) for table in (_judged(only.tests(values)), values))
    return Compared(tests, values, only.course(), [])
