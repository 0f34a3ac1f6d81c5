"""The measures that come from behavioural tables: coded bouts, scans, amounts, levels and sensed contacts."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.names import key
from behavgenome.core.tables import split
from behavgenome.core.timeline import MINUTE, SECOND
from behavgenome.core.totals import Signal
from behavgenome.sampling import events
from behavgenome.sampling.events import labelled
from behavgenome.sampling.observation import without_hidden_scans
from behavgenome.stats._data.measure import Denominator, Measure, ObservedTime
from behavgenome.stats._data.observations import Animal

Pair = tuple[str, str, str, int, int]


def _shared_out(rows: pl.DataFrame, rate: pl.Expr, watch: ObservedTime) -> Signal:
    """A quantity that accrues at `rate` a millisecond, within the watched time."""
    pieces = intervals.clip(rows.select("start", "end", rate=rate).drop_nulls(), watch.spans)
    return Signal.spread(*intervals.bounds(pieces), (pieces["rate"] * (pieces["end"] - pieces["start"])).to_numpy())


def _bout_measures(label: str, rows: pl.DataFrame, kinds: set[str], basis: Denominator) -> Iterator[Measure]:
    """A bout counts where it starts."""
    watch = basis.watch
    stretch = pl.Series(intervals.containing(rows["start"].to_numpy(), intervals.bounds(watch.spans)))
    gap = (pl.col("start") - pl.col("end").cum_max().shift()).clip(0).over("stretch")
    rows = rows.with_columns(stretch=stretch).filter(pl.col("stretch") >= 0).with_columns(gap=gap)

    def mean(name: str, top: pl.Expr, bottom: pl.Expr) -> Measure:
        known = rows.select("start", top=top, bottom=bottom).drop_nulls()
        start, above, below = (known[column].to_numpy() for column in known.columns)
        count = Denominator(f"{name}:{label}", Signal.points(start, below), watch, is_time=False)
        return Measure(count.name, Signal.points(start, above), count)

    length, one = pl.col("end") - pl.col("start"), pl.repeat(1.0, pl.len())
    yield Measure(f"bouts:{label}", Signal.points(rows["start"].to_numpy()), basis)
    yield mean("bout_gap", pl.col("gap") / SECOND, one)
    if "amount" in kinds:
        yield mean("bout_size", pl.col("value"), one)
    if "lasting" in kinds:
        yield mean("bout_duration", length / SECOND, one)
    if {"amount", "lasting"} <= kinds:
        yield mean("bout_rate", pl.col("value"), length / MINUTE)


def _measures(label: str, rows: pl.DataFrame, kinds: set[str], basis: Denominator) -> Iterator[Measure]:
    watch = basis.watch
    if "level" in kinds:
        known = _shared_out(rows.drop_nulls("value"), pl.repeat(1.0, pl.len()), watch)
        name = f"level:{label}"
        yield Measure(name, _shared_out(rows, pl.col("value"), watch), Denominator(name, known, watch))
        return
    if "lasting" in kinds:
        yield Measure(f"behaviour:{label}", Signal.time(intervals.clip(rows, watch.spans)), basis)
    if "amount" in kinds:
        amount = _shared_out(rows, pl.col("value") / (pl.col("end") - pl.col("start")), watch)
        yield Measure(f"amount:{label}", amount, basis)
    yield from _bout_measures(label, rows, kinds, basis)


def _labelled(bouts: pl.DataFrame, pools: Mapping[str, Sequence[str]]) -> dict[str, pl.DataFrame]:
    """The rows of each label, however it was typed, and of each pool of labels."""
    keys = {label: key(label) for label in bouts["label"].unique().sort(descending=True)}
    bouts = bouts.with_columns(key=pl.col("label").replace(keys)).sort("start", "end", "id")
    spelling = {same: label for label, same in keys.items()}
    found = {spelling[same]: rows for same, rows in sorted(split(bouts, "key").items())}
    pooled = {name: bouts.filter(pl.col("key").is_in(list(map(key, labels)))) for name, labels in pools.items()}
    return found | {name: rows for name, rows in pooled.items() if len(rows)}


class Sources:
    """Each animal's observed time in any set of sources."""

    def __init__(self, observed: pl.DataFrame) -> None:
        self._observed = split(observed.drop_nulls("animal"), "animal")
        self.basis = cache(self._basis)

    def _basis(self, animal: str, sources: tuple[str, ...]) -> Denominator | None:
        if animal not in self._observed:
            return None
        spans = self._observed[animal].filter(pl.col("source").is_in(sources))
        if spans.is_empty():
            return None
        watch = ObservedTime({("",): spans})
        return Denominator("observed", watch.time, watch)

    def of(self, rows: pl.DataFrame, animals: Mapping[str, Animal]) -> dict[str, Denominator]:
        sources = tuple(rows["source"].unique().sort())
        return {name: basis for name in animals if (basis := self.basis(name, sources))}


def _partners(measure: str, rows: pl.DataFrame, bases: Mapping[str, Denominator], mutual: bool) -> Iterator[Pair]:
    """Each animal's time with each partner, beside the time in which that could have been seen."""
    found = rows.partition_by("animal", "recipient", as_dict=True)
    named = set(rows["recipient"].drop_nulls())
    partners = sorted(bases) if mutual else sorted({*bases, *named}) if named else []
    for animal, basis in bases.items():
        for partner in (partner for partner in partners if partner != animal):
            spans = basis.watch.spans
            spans = intervals.clip(spans, bases[partner].watch.spans) if mutual else spans
            bouts = intervals.union(found.get((animal, partner), rows.clear()))
            yield measure, animal, partner, intervals.length(intervals.clip(bouts, spans)), intervals.length(spans)


def in_view(bouts: pl.DataFrame, unobserved: Sequence[str]) -> pl.DataFrame:
    """Labels that mean "out of sight" are no behaviour."""
    bouts = without_hidden_scans(bouts, unobserved)
    return bouts.join(labelled(bouts, unobserved), "id", "anti", maintain_order="left")


def _scan_count(rows: pl.DataFrame) -> Signal:
    """A scan has a row for each of its labels, and counts once."""
    return Signal.points(rows["start"].unique().to_numpy())


def _add_scans(
    scans: pl.DataFrame, sources: Sources, animals: Mapping[str, Animal], pools: Mapping[str, Sequence[str]]
) -> None:
    """Each label's share of the scans at which the animal was in view, in the sources that have the label."""
    taken = split(scans, "animal")

    @cache
    def visible(animal: str, watch: ObservedTime, names: tuple[str, ...]) -> Denominator:
        own = taken.get(animal, scans.clear()).filter(pl.col("source").is_in(names))
        return Denominator("scans", _scan_count(own), watch, is_time=False)

    for label, rows in _labelled(scans, pools).items():
        own, names = split(rows, "animal"), tuple(rows["source"].unique().sort())
        for name, observed in sources.of(rows, animals).items():
            count = _scan_count(own.get(name, rows.clear()))
            animals[name].add(Measure(f"scans:{label}", count, visible(name, observed.watch, names)))


def add_behaviours(
    bouts: pl.DataFrame, sources: Sources, animals: Mapping[str, Animal], pools: Mapping[str, Sequence[str]]
) -> list[Pair]:
    """An animal that a source watched has all of that source's behaviours, even those that it never showed."""
    _add_scans(bouts.filter(kind="scan"), sources, animals, pools)
    bouts = bouts.remove(kind="scan")
    pairs: list[Pair] = []
    for label, rows in _labelled(bouts, pools).items():
        lasting = bool(np.any((rows["end"] - rows["start"]).to_numpy() > 1))
        kinds, own, bases = set(rows["kind"]), split(rows, "animal"), sources.of(rows, animals)
        if lasting:
            kinds.add("lasting")
        for name, basis in bases.items():
            animals[name].add(*_measures(label, own.get(name, rows.clear()), kinds, basis))
        if lasting and "level" not in kinds:
            pairs += _partners(f"behaviour:{label}", events.one_each(rows, animals), bases, mutual=False)
    for name, rows in split(bouts.filter(pl.col("kind") != "level").drop_nulls("animal"), "animal").items():
        animals[name].bouts = rows.select("start", "end", "label").sort(pl.all())
    return pairs


def add_contacts(contacts: pl.DataFrame, sources: Sources, animals: Mapping[str, Animal], name: str) -> list[Pair]:
    """A contact counts for both animals, whichever the sensor named first."""
    both = pl.concat([contacts, contacts.with_columns(animal="recipient", recipient="animal")])
    own, bases = split(both, "animal"), sources.of(both, animals)
    for animal, basis in bases.items():
        near = intervals.clip(own.get(animal, both.clear()), basis.watch.spans)
        animals[animal].add(Measure(name, Signal.time(near), basis))
    return list(_partners(name, both, bases, mutual=True))
