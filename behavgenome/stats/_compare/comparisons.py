"""`compare`: groups, phases, and light against dark, with animals or cages as the units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise, product
from typing import Any, Literal, get_args

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import pick
from behavgenome.core.tables import Floats, Schema, stack
from behavgenome.core.totals import Windows, divide
from behavgenome.stats._data.observations import ALL, Animal, Names, Observations, TooLittle, as_list
from behavgenome.stats._inference import inference

GROUPS, PHASES, LIGHTS, CHANGE = "groups", "phases", "light", "change"
MOST_GROUPS = 12
_FULL_DAY = 0.75  # of an animal's usual observed time, for a day to stand in a time course
_MEASURE = dict.fromkeys(["measure", "unit"], pl.String)
VALUES: Schema = {
    **_MEASURE,
    **dict.fromkeys(["group", "animal", "counts_as", "phase", "light"], pl.String),
    **dict.fromkeys(["basis_s", "total", "share_of_total", "value"], pl.Float64),
}
TESTS: Schema = {
    **_MEASURE,
    **dict.fromkeys(["contrast", "group", "phase", "light", "a", "b", "units"], pl.String),
    **dict.fromkeys(["n_a", "n_b", "higher_in_b"], pl.Int64),
    **dict.fromkeys(["mean_a", "mean_b", "difference", "low", "high", "p", "p_min", "q"], pl.Float64),
    **dict.fromkeys(["verdict", "note"], pl.String),
}
Row = dict[str, Any]
Unit = Literal["cage", "animal"]


def groups_of(observations: Observations, animals: Sequence[Animal], by: str | None) -> dict[str, str]:
    """The group of each animal that has one."""
    factors = {factor for animal in observations.animals.values() for factor in animal.factors}
    factor = pick(by, factors, "factor") if by else "group"
    found = {animal.name: group for animal in animals if (group := animal.factors.get(factor)) is not None}
    if len(set(found.values())) > MOST_GROUPS:
        raise TooLittle(
            f"{quote(factor)} makes more than {MOST_GROUPS} groups", "Choose another factor or fewer animals"
        )
    return found


def units_of(observations: Observations, unit: str) -> Mapping[str, str]:
    if unit not in get_args(Unit):
        raise InputError(f"there is no unit {quote(unit)}", "Use cage or animal")
    return observations.cages if unit == "cage" else {name: name for name in observations.animals}


def phases_of(observations: Observations) -> list[str]:
    return observations.phases.sort("start", "label")["label"].unique(maintain_order=True).to_list()


def conditions(observations: Observations, animal: Animal, phases: Sequence[str], lights: Sequence[str]) -> Windows:
    """A window for each phase and light."""
    always, own, pieces = intervals.spans([-ENDLESS], [ENDLESS]), observations.phases.filter(animal=animal.name), []
    for number, (phase, light) in enumerate(product(phases, lights)):
        spans = always if phase == ALL else intervals.union(own.filter(label=phase))
        pieces.append(intervals.clip(spans, observations.lights.get(light, always)).with_columns(owner=number))
    table = pl.concat(pieces)
    return Windows(table["owner"].to_numpy().astype(np.int64), *intervals.bounds(table), len(pieces))


@dataclass
class Design:
    observations: Observations
    animals: Sequence[Animal]
    names: Sequence[str]
    groups: Mapping[str, str]
    units: Mapping[str, str]
    draws: int
    seed: int

    def __post_init__(self) -> None:
        self.phases, self.lights = [ALL, *phases_of(self.observations)], [ALL, *self.observations.lights]
        self.levels = sorted(set(self.groups.values()))
        shared = len({self.units[a.name] for a in self.animals}) < len(self.animals)
        self.unit_name = "cages" if shared else "animals"

    def _whose(self, animal: Animal) -> dict[str, pl.Expr]:
        about = {"animal": animal.name, "group": self.groups.get(animal.name), "counts_as": self.units[animal.name]}
        return {name: pl.lit(value, pl.String) for name, value in about.items()}

    def values(self) -> pl.DataFrame:
        """Each animal's value in each phase and light."""
        tables, labels = [], pl.DataFrame(list(product(self.phases, self.lights)), ["phase", "light"], orient="row")
        for animal in self.animals:
            windows = conditions(self.observations, animal, self.phases, self.lights)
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
                full = measure.basis.watch.sampled | (watched >= _FULL_DAY * np.median(watched[watched > 0]))
                table = pl.DataFrame({"day": days, "value": divide(*measure.usual(windows))}).filter(full).drop_nans()
                about = {"measure": pl.lit(measure.name), "unit": pl.lit(measure.unit), **self._whose(animal)}
                tables.append(table.with_columns(**about))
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

    def _between(self, values: Mapping[str, float], first: str, second: str) -> Row:
        """Cages that hold both groups are compared within themselves, if they are the more, and else left out."""
        a, b = self._means(values, first), self._means(values, second)
        mixed = sorted(a.keys() & b.keys())
        within = len(mixed) > min(len(a), len(b)) - len(mixed) and bool(mixed)
        one, other = (np.array([value for unit, value in side.items() if (unit in mixed) == within]) for side in (a, b))
        row = self._row(one, other, is_paired=within)
        how = "within the cages that hold both groups" if within else "without the cages that hold both groups"
        return ({"note": how} if mixed else {}) | row

    def _contrasts(self, table: pl.DataFrame) -> Iterator[Row]:
        # Rounding errors all of one sign would pass a test that only counts signs.
        table = table.with_columns(pl.col("value").round_sig_figs(10).fill_null(np.nan))
        cells = table.partition_by("phase", "light", as_dict=True)
        at = {when: dict(zip(rows["animal"], rows["value"], strict=True)) for when, rows in cells.items()}
        named = self.phases[1:]
        steps = list(dict.fromkeys([*pairwise(named), *product(named[:1], named[1:])]))
        pairs, everyone = list(combinations(self.levels, 2)), [ALL, *self.levels] if len(self.levels) > 1 else [ALL]
        for (a, b), (phase, light) in product(pairs, product(self.phases, self.lights)):
            where = {"contrast": GROUPS, "phase": phase, "light": light, "a": a, "b": b}
            yield where | self._between(at[phase, light], a, b)
        for (a, b), (early, late), light in product(pairs, steps, self.lights):
            change = {name: at[late, light][name] - value for name, value in at[early, light].items()}
            where = {"contrast": CHANGE, "phase": f"{early} to {late}", "light": light, "a": a, "b": b}
            yield where | self._between(change, a, b)
        for group, (a, b), light in product(everyone, steps, self.lights):
            where = {"contrast": PHASES, "group": group, "light": light, "a": a, "b": b}
            yield where | self._within(at[a, light], at[b, light], group)
        for group, phase in product(everyone, self.phases if self.observations.lights else []):
            where = {"contrast": LIGHTS, "group": group, "phase": phase, "a": "light", "b": "dark"}
            yield where | self._within(at[phase, "light"], at[phase, "dark"], group)

    def tests(self, values: pl.DataFrame) -> pl.DataFrame:
        rows = [
            {"measure": measure, "unit": unit, **row}
            for (measure, unit), table in values.partition_by("measure", "unit", as_dict=True).items()
            for row in self._contrasts(table)
        ]
        table = inference.finite(pl.DataFrame(rows, schema=TESTS)).with_columns(inference.q_values())
        return table.with_columns(inference.verdict("difference"))


def compare(
    observations: Observations,
    *,
    measures: Names = None,
    animals: Names = None,
    by: str | None = None,
    unit: str = "cage",
    draws: int = inference.DRAWS,
    seed: int = 0,
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The tests, each animal's values, and the time courses."""
    inference.check_draws(draws)
    names = observations.choose_measures(measures)
    names += [] if as_list(measures) else observations.optional("bout_")
    chosen = [animal for animal in observations.choose_animals(animals) if animal.having(names)]
    if not chosen:
        raise TooLittle("these animals have none of these measures", "Choose others")
    design = Design(
        observations, chosen, names, groups_of(observations, chosen, by), units_of(observations, unit), draws, seed
    )
    if len(design.levels) < 2 and len(design.phases) < 3 and not observations.lights:
        raise TooLittle("the study has no groups, phases or lights to compare", "Add them to the study file")
    values = design.values()
    return design.tests(values), values, design.course()
