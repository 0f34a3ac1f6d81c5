"""The measures that come from samples. Each day is boiled down to runs, which are far fewer than its samples."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError
from behavgenome.core.measures import CHANGES, FAST
from behavgenome.core.tables import OTHER, split, stack
from behavgenome.core.totals import Bounds, Signal
from behavgenome.core.tracks import COUNT, TOGETHER, Track
from behavgenome.sampling import derived, pooled
from behavgenome.stats._data.measure import Denominator, Measure, ObservedTime
from behavgenome.stats._data.observations import Animal
from behavgenome.store.output import RERUN, Output, samples_file

SPEED_DIGITS = 2  # speeds are counted at this precision, so that a quartile needs no copy of them all
_VIEW = ("cage", "camera", "unit")
_OCCUPANCY = {
    **dict.fromkeys(["chrom", "animal", *_VIEW], pl.String),
    **dict.fromkeys(["x", "y", "cell"], pl.Float64),
    "ms": pl.Int64,
}
_SPEEDS = {"unit": pl.String, "speed": pl.Float64, "len": pl.Int64}
_CELLS = 24  # at least this many, and under twice as many, along a view's longer side
Day = dict[tuple[str, str], pl.DataFrame]  # by animal and kind
Runs = dict[tuple[str, str], list[pl.DataFrame]]
_PLACE = ("cage", "camera", "location", "label")


def _coarse(table: pl.DataFrame, *by: str) -> pl.DataFrame:
    corner = (pl.col("x", "y") / pl.col("cell")).floor() * pl.col("cell")
    return table.group_by(*by, *_VIEW, corner, "cell").agg(pl.col("ms").sum())


def cells(chrom: str, animal: str, samples: pl.DataFrame) -> pl.DataFrame:
    """One animal's time in each cell on one day. Cells are powers of two wide, so those of different days nest."""
    ms = pl.col("end") - pl.col("start")
    placed = samples.select(*_VIEW, "x", "y", ms=ms * pl.col("weight") if "weight" in samples else ms).drop_nulls(
        ["x", "y"]
    )
    extent = max(np.ptp(placed[axis].to_numpy()) for axis in "xy") if len(placed) else 0
    cell = 2.0 ** np.floor(np.log2(max(extent, 1e-6) / _CELLS))
    return _coarse(placed.with_columns(cell=cell)).with_columns(chrom=pl.lit(chrom), animal=pl.lit(animal))


def occupancy(days: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """`cells` on one grid for each view. A day with a stray position does not set its size."""
    table = stack(days, _OCCUPANCY)
    return _coarse(table.with_columns(pl.col("cell").quantile(0.75, "higher").over(_VIEW)), "chrom", "animal")


def speed_counts(output: Output, recorded: Mapping[str, Bounds], chrom: str) -> pl.DataFrame:
    """How often each speed occurs in a day's recorded time."""
    path = output.file(samples_file(chrom))
    try:
        stored = pl.read_parquet(path, columns=["animal", "start", "unit", "speed"], glob=False)
    except pl.exceptions.PolarsError:
        raise InputError("is damaged", RERUN, path) from None
    counts = []
    for animal, own in split(stored.drop_nulls("speed"), "animal").items():
        if animal in recorded:
            inside = intervals.containing(own["start"].to_numpy() + output.genome.origins[chrom], recorded[animal]) >= 0
            counts.append(own.filter(inside).group_by("unit", pl.col("speed").round(SPEED_DIGITS)).len())
    return stack(counts, _SPEEDS)


def third_quartiles(days: Iterable[pl.DataFrame]) -> dict[str, float]:
    """The speed that a quarter of the samples reach, in each unit. It is above 0, or still animals would be fast."""
    counts = stack(days, _SPEEDS).group_by("unit", "speed").sum().sort("speed")
    reached = counts.filter((pl.col("len").cum_sum() >= 0.75 * pl.col("len").sum()).over("unit"))
    return dict(reached.group_by("unit").agg(pl.col("speed").min().clip(10.0**-SPEED_DIGITS)).sort("unit").rows())


def watch(recorded: pl.DataFrame) -> ObservedTime:
    """One animal's recorded time, by the cameras that were running."""
    views = recorded.fill_null("").partition_by("cage", "camera", as_dict=True)
    spans = {view: intervals.bounds(intervals.union(views[view])) for view in sorted(views)}
    edges = np.unique(np.concatenate([edge for both in spans.values() for edge in both]))
    running = np.array([intervals.containing(edges[:-1], both) >= 0 for both in spans.values()]).T
    kinds, kind = np.unique(running, axis=0, return_inverse=True)
    setups = {}
    for number, on in enumerate(kinds):
        if active := [view for view, runs in zip(spans, on, strict=True) if runs]:
            name = (active[0][0], *(camera for _, camera in active))
            setups[name] = intervals.spans(edges[:-1][kind == number], edges[1:][kind == number])
    return ObservedTime(setups)


def filmed_pairs(output: Output) -> list[tuple[str, ...]]:
    """The cage mates whose proximity the cameras can tell."""
    seen = {track.animals for track in output.tracks if track.kind == "visible"}
    return [track.animals for track in output.tracks if track.kind == "proximity" and track.animals in seen]


def _joined(samples: pl.DataFrame, columns: Sequence[str | pl.Expr]) -> tuple[pl.DataFrame, np.ndarray]:
    """Runs of touching samples that agree on the columns, and the row at which each opens."""
    same = [part.eq_missing(part.shift()) for part in (pl.col(c) if isinstance(c, str) else c for c in columns)]
    goes_on = pl.all_horizontal(pl.col("start").eq_missing(pl.col("end").shift()), *same)
    opens = samples.select((~goes_on).arg_true()).to_series().to_numpy().astype(np.int64)
    last = np.append(opens[1:], len(samples))[: len(opens)] - 1
    kept = samples.select("start", *(c for c in columns if isinstance(c, str)))[opens]
    return kept.with_columns(end=samples["end"].gather(last)), opens


def _summed(samples: pl.DataFrame, *by: str) -> pl.DataFrame:
    """Runs of unnamed animals' samples that agree on the columns, with their `weight` together."""
    bins = samples.group_by(*by, "start", "end").agg(pl.col("weight").sum()).sort(*by, "start")
    return _joined(bins, [*by, "weight"])[0]


def _covered(samples: pl.DataFrame) -> pl.DataFrame:
    return _summed(samples) if "weight" in samples else intervals.union(samples)


def _time(table: pl.DataFrame) -> Signal:
    """The time that the rows cover. For a cage of unnamed animals it is that of the average animal."""
    if "weight" not in table:
        return Signal.time(table)
    start, end = intervals.bounds(table)
    return Signal.spread(start, end, table["weight"].to_numpy() * (end - start))


@dataclass
class Reader:
    """What to take from each day, beside the places of `animals`."""

    output: Output
    animals: Sequence[str]
    grain: int | None  # speed, summed over pieces of this many ms
    fast: Mapping[str, float]  # the time at or above this speed, in each unit
    company: bool  # the time near cage mates
    cells: bool  # positions, for occupancy

    @cached_property
    def pairs(self) -> list[tuple[str, ...]]:
        return filmed_pairs(self.output)

    def _speeds(self, samples: pl.DataFrame, grain: int) -> Iterator[tuple[str, pl.DataFrame]]:
        timed = samples.select("start", "end", "unit", "speed", "moving_speed", "^weight$").drop_nulls("speed")
        bins, alike = timed, ["unit"]
        if "weight" in timed:
            sums = (pl.col("speed") * pl.col("weight")).sum(), pl.col("weight").sum()
            bins, alike = timed.group_by("start", "end", "unit", maintain_order=True).agg(sums), ["unit", "weight"]
        pieces, opens = _joined(bins, [*alike, pl.col("start") // grain])
        path = (bins["speed"] * (bins["end"] - bins["start"])).to_numpy()
        yield "speed", pieces.with_columns(path=np.add.reduceat(path, opens) if len(opens) else path)
        yield "moving", _covered(timed.filter(pl.col("speed") >= pl.col("moving_speed")))
        if self.fast:
            limit = pl.col("unit").replace_strict(self.fast, default=None, return_dtype=pl.Float64)
            yield FAST, _covered(timed.filter(pl.col("speed").round(SPEED_DIGITS) >= limit))

    def _company(self, seen: Mapping[str, pl.DataFrame], runs: Day) -> list[tuple[str, str, int, int]]:
        within, found, totals = self.output.study.proximity_distance, defaultdict(list), []
        if not within:  # then the zone tells it, and there are far fewer stays than samples
            nowhere = pl.lit(None, pl.Float64)
            seen = {animal: runs[animal, "stays"].with_columns(x=nowhere, y=nowhere, z=nowhere) for animal in seen}
        for a, b in (pair for pair in self.pairs if seen.keys() >= set(pair)):
            both = derived.together(seen[a], seen[b], within)
            near, together = intervals.union(both.filter(both["near"])), intervals.union(both)
            totals.append((a, b, intervals.length(near), intervals.length(together)))
            for animal in (a, b):
                found[animal, "near"].append(near)
                found[animal, "together"].append(together)
        runs |= {kind: intervals.union(pl.concat(tables)) for kind, tables in found.items()}
        return totals

    def day(self, chrom: str) -> tuple[Day, list[tuple[str, str, int, int]]]:
        """A day's runs, and each pair's time near each other and in view together."""
        stored = self.output.stored_samples(chrom).drop("area", "rows").filter(pl.col("animal").is_in(self.animals))
        seen, runs = self.output.observed(stored), Day()
        for animal, samples in seen.items():
            if animal in self.output.unnamed:
                samples = pooled.weighted(samples, self.output.headcounts)
                runs[animal, "stays"] = _summed(samples, *_PLACE)
                if self.company and Track((animal,), TOGETHER) in self.output.tracks:
                    both = pooled.company(samples, self.output.study.proximity_distance)
                    runs[animal, "near"], runs[animal, "together"] = _summed(both.filter("near")), _summed(both)
            else:
                runs[animal, "stays"] = _joined(samples, _PLACE)[0]
            if self.grain:
                runs |= {(animal, kind): table for kind, table in self._speeds(samples, self.grain)}
            if self.cells:
                runs[animal, "cells"] = cells(chrom, animal, samples)
        return runs, self._company(seen, runs) if self.company else []


def _tagged(stays: pl.DataFrame, zones: pl.DataFrame) -> Iterator[tuple[str, pl.DataFrame]]:
    rules = zones.explode("tags").drop_nulls("tags")
    for tag, tagged in sorted(split(rules, "tags").items()):
        found = []
        for entry in tagged.partition_by("entry"):
            cage, camera, since, until = entry.select("cage", "camera", "since", "until").row(0)
            scope = {name: value for name, value in (("cage", cage), ("camera", camera)) if value}
            inside = stays.filter(pl.col("location").is_in(entry["zone"].to_list()), **scope)
            found.append(intervals.clip(inside, intervals.spans([since], [until])))
        yield tag, pl.concat(found)


def _places(stays: pl.DataFrame, zones: pl.DataFrame, labels: Sequence[str], visible: Denominator) -> Iterator[Measure]:
    by_label = split(stays, "label")
    for label in labels:
        yield Measure(f"location:{label}", _time(by_label.get(label, stays.clear())), visible)
    for tag, table in _tagged(stays, zones):
        yield Measure(f"tag:{tag}", _time(table), visible)


def changes(stays: pl.DataFrame, max_gap: int) -> pl.DataFrame:
    """The stays that follow one elsewhere with no more than a dropout between, with the label `before`."""
    follows = pl.col("start") <= pl.col("end").shift() + max_gap
    return stays.with_columns(before=pl.col("label").shift()).filter(follows, pl.col("label") != pl.col("before"))


def _motion(runs: Mapping[str, pl.DataFrame], watched: ObservedTime) -> Iterator[Measure]:
    if (pieces := runs.get("speed")) is None or pieces.is_empty():
        return
    unit = pieces["unit"].mode().min()  # pixels and centimetres have no common mean
    timed, own = Denominator("speed", _time(pieces), watched), pieces.filter(unit=unit)
    basis = timed if len(own) == len(pieces) else Denominator("speed", _time(own), watched)
    yield Measure("speed", Signal.spread(*intervals.bounds(own), own["path"].to_numpy()), basis, str(unit))
    yield Measure("moving", _time(runs["moving"]), timed)
    if FAST in runs:
        yield Measure(FAST, _time(runs[FAST]), timed)


def _zone_labels(output: Output, animal: str) -> list[str]:
    if animal not in output.unnamed:
        return output.tracks[Track((animal,), "location")]
    kinds = (track.kind.partition(" ") for track in output.tracks if track.animals == (animal,))
    return [zone for kind, _, zone in kinds if kind == COUNT and zone and zone != OTHER]


def add_measures(output: Output, animals: Mapping[str, Animal], runs: Runs, max_gap: int) -> None:
    """It empties `runs` as it goes, so that no animal's are held twice."""
    for name, recorded in output.recorded.items():
        animal, watched = animals[name], watch(recorded)
        own = {kind: pl.concat(runs.pop((who, kind))) for who, kind in list(runs) if who == name}
        visible = Denominator("visible", _time(own.get("stays", recorded.clear())), watched)
        animal.add(Measure("visible", visible.signal, Denominator("recorded", watched.time, watched)))
        if not own:
            continue
        animal.add(*_motion(own, watched))
        if "near" in own:
            together = Denominator("together", _time(own["together"]), watched)
            animal.add(Measure("proximity", _time(own["near"]), together))
        cages = recorded["cage"].unique().to_list()
        labels = sorted({*_zone_labels(output, name), *own["stays"]["label"].unique()})
        if not set(labels) - {OTHER}:
            continue
        zones = output.table("zones").filter(pl.col("cage").is_in(cages).fill_null(True))
        animal.add(*_places(own["stays"], zones, labels, visible))
        if name not in output.unnamed:  # visits and moves between zones need one animal followed through its dropouts
            animal.stays = own["stays"].select("start", "end", "label")
            moves = Signal.points(changes(animal.stays, max_gap)["start"].to_numpy())
            animal.add(Measure(CHANGES, moves, visible, per_ms=output.study.bin_ms))
