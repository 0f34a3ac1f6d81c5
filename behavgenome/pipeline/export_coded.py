"""Tracks of coded behaviour, sensor readings and contacts, and their means over groups."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from math import comb

import polars as pl

from behavgenome.core import intervals, limits
from behavgenome.core.names import key
from behavgenome.core.study import Behaviours
from behavgenome.core.tables import Parts, split
from behavgenome.core.timeline import MINUTE, SECOND
from behavgenome.core.tracks import Track, pair
from behavgenome.sampling import events, windows
from behavgenome.sampling.derived import stretches
from behavgenome.sampling.observation import without_hidden_scans
from behavgenome.store.output import Output
from behavgenome.store.track_files import Planned, TrackWriter

USUAL_WINDOW = 5 * MINUTE
_USUAL: dict[str, windows.Statistic] = {"amount": "sum", "level": "mean"}
_RESERVED = ("behaviour", "observed", "sensed", "events", "phases", "proximity", "contact")
_OF_TRACKING = ("recorded", "visible", "location", "moving", "speed", "distance", "count", "together")


def groups(output: Output) -> dict[str, list[str]]:
    members = output.table("animals").drop_nulls("group").group_by("group").agg("animal")
    return dict(members.sort("group").iter_rows())


def _observed(output: Output, writer: TrackWriter) -> None:
    """A sensor's time stands apart, or it would seem that someone was watching all day."""
    sensors = [source.name for source in output.study.behaviours if source.kind == "contact"]
    for animal, spans in split(output.observers, "animal").items():
        watching = split(spans.remove(pl.col("source").is_in(sensors)), "source")
        kinds = {
            "sensed": spans.filter(pl.col("source").is_in(sensors)),
            "observed": windows.join([spans.clear(), *watching.values()]),
        }
        kinds |= {f"observed {source}": own for source, own in watching.items() if len(watching) > 1}
        for kind, own in kinds.items():
            if len(own):
                writer.add(Track((animal,), kind), stretches(own, kind.partition(" ")[0]))


def _bouts(output: Output, rows: pl.DataFrame, writer: TrackWriter) -> None:
    shaded = [source.name for source in output.study.behaviours if source.shade]
    value = pl.when(pl.col("source").is_in(shaded)).then("value")
    low, high = value.min().over("label"), value.quantile(0.99).over("label")
    rows = rows.filter(pl.col("kind") != "level")
    rows = rows.with_columns(shade=((value - low) / (high - low)).fill_nan(1).clip(0, 1)) if shaded else rows
    labels = dict(rows.group_by("source").agg(pl.col("label").unique()).iter_rows())
    sources = dict(output.observers.group_by("animal").agg(pl.col("source").unique()).iter_rows())
    own = Parts(rows.drop("source", "kind"), "animal")
    writer.add_all(
        [
            Planned(Track((animal,), "behaviour"), partial(own.of, animal), labels=possible)
            for animal in sorted(sources)
            if (possible := [label for source in sources[animal] for label in labels.get(source, [])])
        ]
    )
    social = events.one_each(rows.drop_nulls("recipient"), output.animals)
    social = social.filter(pl.col("recipient").is_in(output.animals), pl.col("recipient") != pl.col("animal"))
    for both, between in _by_pair(social).items():
        writer.add(Track(both, "behaviour"), between, labels=social["label"].unique())


def _by_pair(rows: pl.DataFrame) -> dict[tuple[str, str], pl.DataFrame]:
    found: dict[tuple[str, str], list[pl.DataFrame]] = {}
    limits.check(rows.n_unique(["animal", "recipient"]) // 2, limits.PAIRS, "pairs of animals", "Split the study")
    for (a, b), directed in sorted(rows.partition_by("animal", "recipient", as_dict=True).items()):
        found.setdefault(pair(a, b), []).append(directed)
    return {both: windows.join(parts) for both, parts in found.items()}


def _contacts(output: Output, writer: TrackWriter) -> None:
    """Every pair that one source observed has a track, since never meeting is a finding."""
    rows = output.genome.to_line(output.table("intervals").filter(category="contact"))
    met = _by_pair(rows.filter(pl.col("animal") != pl.col("recipient")))
    sensed = output.observers.filter(pl.col("source").is_in(rows["source"].unique().to_list()))
    wearers = sensed.group_by("source", "cage").agg(pl.col("animal").unique())["animal"].to_list()
    pairs = sum(comb(len(names), 2) for names in wearers)
    limits.check(pairs, limits.PAIRS, "pairs of animals with sensors", "Give the animals their cages")
    for both in sorted({pair(a, b) for names in wearers for a, b in combinations(names, 2)} | met.keys()):
        kind = "contact" if Track(both, "proximity") in writer else "proximity"  # a camera's comes first
        writer.add(Track(both, kind), stretches(met.get(both, rows.clear()), kind), labels=[kind])


class _Signal:
    """One label's values, and how they become a track."""

    def __init__(self, output: Output, label: str, rows: pl.DataFrame) -> None:
        sources = rows["source"].unique().to_list()
        self.settings: Behaviours = next(s for s in output.study.behaviours if s.name in sources)
        self.kind = next((kind for kind in ("amount", "level") if (rows["kind"] == kind).any()), "state")
        self.statistic: windows.Statistic | None = self.settings.statistic or _USUAL.get(self.kind)
        if self.statistic != "count" and self.kind == "state":
            self.statistic = None
        rows = rows.select("animal", "start", "end", "value")
        self.rows = Parts(rows.drop_nulls("value") if self.statistic in ("sum", "mean") else rows, "animal")
        watching = split(output.observers.filter(pl.col("source").is_in(sources)), "animal")
        self.observed = {animal: intervals.union(spans) for animal, spans in watching.items()}
        taken = key(label) in _RESERVED or (key(label) in _OF_TRACKING and bool(output.study.recordings))
        self.name = f"{label} signal" if taken else label
        self._genome, self._none = output.genome, rows.clear()
        self.window = round((self.settings.window or 0) * SECOND)

    def _smoothed(self, table: pl.DataFrame) -> pl.DataFrame:
        return windows.smooth(table, round(self.settings.smooth * SECOND)) if self.settings.smooth else table

    def of_animal(self, animal: str) -> pl.DataFrame:
        rows = self.rows.of(animal)
        if self.statistic == "mean" and not self.window:
            return self._smoothed(windows.flatten(rows))
        grid = self._genome.windows(self.observed[animal], self.window or USUAL_WINDOW)
        return self._smoothed(windows.summarise(rows, grid, self.statistic or "cover"))

    def of_group(self, members: Sequence[str]) -> pl.DataFrame:
        """The mean over the members that were observed in each window. For a state, it is a share of the time."""
        members = [animal for animal in members if animal in self.observed]
        seen = windows.join([self._none["start", "end"], *(self.observed[animal] for animal in members)])
        grid = self._genome.windows(intervals.union(seen), self.window or USUAL_WINDOW)
        own = [self.rows.of(animal) for animal in members]
        if self.statistic is None:
            own = [
                intervals.clip(intervals.union(rows), self.observed[a]) for a, rows in zip(members, own, strict=True)
            ]
        found = windows.summarise(windows.join(own or [self._none]), grid, self.statistic or "cover")
        if self.statistic == "mean":
            return self._smoothed(found)
        watched = windows.summarise(seen, grid, "cover")["value"]
        length = pl.col("end") - pl.col("start") if self.statistic else 1
        return self._smoothed(found.with_columns(pl.col("value") * length / watched))


def _signals(output: Output, label: str, rows: pl.DataFrame) -> Iterator[Planned]:
    signal = _Signal(output, label, rows)
    per = f"per {(signal.window or USUAL_WINDOW) / MINUTE:g} min"
    unit = {"sum": per, "count": f"bouts {per}", None: "share of time"}.get(signal.statistic)
    for animal in sorted(signal.observed) if signal.statistic else ():
        yield Planned(Track((animal,), signal.name, True), partial(signal.of_animal, animal), unit, [label])
    for group, members in groups(output).items() if signal.statistic or (rows["kind"] == "state").any() else ():
        yield Planned(Track((), signal.name, True, group), partial(signal.of_group, members), unit, [label])


def write(output: Output, writer: TrackWriter) -> None:
    if not output.study.behaviours:
        return
    _observed(output, writer)
    columns = ("chrom", "start", "end", "source", "animal", "kind", "label", "value", "recipient")
    rows = output.genome.to_line(output.table("intervals").select("category", *columns).filter(category="behaviour"))
    rows = without_hidden_scans(rows, [label for part in output.study.behaviours for label in part.unobserved])
    _bouts(output, rows.drop("category"), writer)
    _contacts(output, writer)
    by_label = Parts(rows.drop("category", "recipient"), "label")
    for label in by_label.values:
        writer.add_all(list(_signals(output, label, by_label.of(label))))
