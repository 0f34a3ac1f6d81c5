"""Tracks from observed samples. All tables here are on the line, sorted, and have a `label` or a `value`."""

from collections.abc import Callable, Collection, Iterator, Mapping
from datetime import timedelta
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.study import Lights
from behavgenome.core.tables import OTHER, split
from behavgenome.core.timeline import DAY, HOUR, Genome, day_of, instant_of, local

DECIMALS = 3
_MOVING = pl.col("speed") >= pl.col("moving_speed")
_HOURS = [f"{hour:02}:00-{(hour + 1) % 24:02}:00" for hour in range(24)]


def stretches(table: pl.DataFrame, label: str) -> pl.DataFrame:
    """The time that a table covers, as a track with one label."""
    return intervals.union(table).with_columns(label=pl.lit(label))


def of_animal(samples: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Samples carry their grouped location as `label`, and their `moving_speed`."""
    return {
        "visible": stretches(samples, "visible"),
        "location": intervals.runs(samples, "label"),
        "moving": stretches(samples.filter(_MOVING), "moving"),
        "speed": samples.select("start", "end", value=pl.col("speed").round(DECIMALS)).drop_nulls(),
    }


def visits(samples: pl.DataFrame, max_gap: int) -> pl.DataFrame:
    """Stays in one location. A dropout of up to `max_gap` does not end one, and is not counted as seen."""
    found = intervals.runs(samples, "label", max_gap)
    start, end = intervals.bounds(samples)
    seen = np.bincount(intervals.containing(start, intervals.bounds(found)), end - start, len(found))
    return found.with_columns(visible_ms=seen.astype(np.int64))


def together(a: pl.DataFrame, b: pl.DataFrame, within: float | None) -> pl.DataFrame:
    """The time in which two cage mates can be compared, with their distance as `value` and whether `near`."""
    i, j, start, end = intervals.overlap_pairs(intervals.bounds(a), intervals.bounds(b))
    a, b = (side.select("cage", "camera", "location", "x", "y", "z")[rows] for side, rows in ((a, i), (b, j)))
    distance = ((a["x"] - b["x"]) ** 2 + (a["y"] - b["y"]) ** 2 + (a["z"] - b["z"]).fill_null(0) ** 2).sqrt()
    one_camera = a["camera"].eq_missing(b["camera"])
    near = distance <= within if within else (a["location"] == b["location"]) & (a["location"] != OTHER)
    both = intervals.spans(start, end).with_columns(value=distance.set(~one_camera, None), near=near)
    return both.filter((a["cage"] == b["cage"]) & (one_camera if within else True))


def of_pair(both: pl.DataFrame, kinds: Collection[str]) -> dict[str, pl.DataFrame]:
    makers: dict[str, Callable[[], pl.DataFrame]] = {
        "visible": lambda: stretches(both, "visible"),
        "proximity": lambda: stretches(both.filter("near"), "proximity"),
        "distance": lambda: both.select("start", "end", pl.col("value").round(DECIMALS)).drop_nulls(),
    }
    return {kind: makers[kind]() for kind in kinds}


def _ms_per_animal(samples: pl.DataFrame) -> int:
    """The samples of unnamed animals have a `weight`."""
    if "weight" not in samples:
        return intervals.length(samples)
    return round(((samples["end"] - samples["start"]) * samples["weight"]).sum())


def day_totals(chrom: str, recorded: pl.DataFrame, seen: Mapping[str, pl.DataFrame]) -> Iterator[tuple[Any, ...]]:
    """A row of the days table for each animal that was recorded on one day."""
    for animal, spans in sorted(split(recorded, "animal").items()):
        lengths = [0, 0, 0]
        if (samples := seen.get(animal)) is not None:
            lengths = [
                _ms_per_animal(part) for part in (samples, samples.filter(_MOVING), samples.filter(location=OTHER))
            ]
        yield chrom, animal, intervals.length(intervals.union(spans)), *lengths


def _whole_days(genome: Genome) -> pl.DataFrame:
    days, zone = genome.days, genome.timezone
    return intervals.spans([instant_of(d, zone) for d in days], [instant_of(d + timedelta(1), zone) for d in days])


def light_and_dark(genome: Genome, lights: Lights) -> dict[str, pl.DataFrame]:
    """The lights follow the local clock, and may be on across midnight."""
    early, late = sorted([lights.on, lights.off])
    daytime = intervals.spans(*([instant_of(d, genome.timezone, at) for d in genome.days] for at in (early, late)))
    rest = intervals.subtract(_whole_days(genome), daytime)
    light, dark = (daytime, rest) if lights.on < lights.off else (rest, daytime)
    return {"light": stretches(light, "light"), "dark": stretches(dark, "dark")}


def hours(genome: Genome) -> pl.DataFrame:
    """Each hour labelled with its clock time, since a genome browser's ruler counts in bases."""
    labels = []
    for chrom, origin in genome.origins.items():
        size, count = genome.sizes[chrom], -(-genome.sizes[chrom] // HOUR)
        if not day_of(chrom):
            labels += [f"{hour}-{hour + 1}h" for hour in range(count)]
        elif size == DAY:
            labels += _HOURS
        else:
            times = (f"{local(origin + hour * HOUR, genome.timezone):%H:%M}" for hour in range(count + 1))
            labels += map("-".join, pairwise(times))
    return genome.windows(genome.whole, HOUR).with_columns(label=pl.Series(labels))
