"""Tracks and totals of a cage of unnamed animals, whose observed samples have a row for each body in a bin."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.intervals import repeats
from behavgenome.core.tables import OTHER, split
from behavgenome.core.tracks import COUNT, TOGETHER
from behavgenome.sampling.derived import DECIMALS, stretches


def weighted(samples: pl.DataFrame, headcounts: Mapping[str, int]) -> pl.DataFrame:
    """Each sample with its `weight`: one over the number of animals in its cage. Sums are then per animal."""
    return samples.with_columns(weight=1 / pl.col("source").replace_strict(headcounts, return_dtype=pl.Int64))


def _within_reach(samples: pl.DataFrame, within: float) -> np.ndarray:
    """Which samples have another of their bin and camera within the distance. They are sorted by those, and by x."""
    scene = np.cumsum(~repeats(samples["start"].to_numpy(), samples["camera"].rank("dense").fill_null(0).to_numpy()))
    places = samples.select("x", "y", pl.col("z").fill_null(0)).to_numpy()
    near, one = np.zeros(len(samples), bool), np.arange(len(samples))
    for step in range(1, len(samples)):  # each body against the next along x, for as long as that may be in reach
        one = one[one + step < len(samples)]
        one = one[(scene[one + step] == scene[one]) & (places[one + step, 0] - places[one, 0] <= within)]
        if not len(one):
            break
        close = one[np.linalg.norm(places[one + step] - places[one], axis=1) <= within]
        near[close] = near[close + step] = True
    return near


def company(samples: pl.DataFrame, within: float | None) -> pl.DataFrame:
    """The samples of bodies that can be compared with another, with whether one is `near`, as for named animals."""
    if not within:
        near = (pl.len().over("start", "location") > 1) & (pl.col("location") != OTHER)
        return samples.filter(pl.len().over("start") > 1).with_columns(near=near)
    both = samples.filter(pl.len().over("start", "camera") > 1).sort("start", "camera", "x")
    return both.with_columns(near=_within_reach(both, within))


def _count(samples: pl.DataFrame, recorded: pl.DataFrame) -> pl.DataFrame:
    """The number of samples at each moment of the recorded time."""
    seen = samples.group_by("start", "end").agg(value=pl.len().cast(pl.Float64))
    unseen = intervals.subtract(recorded, seen).with_columns(value=0.0)
    return intervals.runs(pl.concat([seen, unseen]).sort("start"), "value")


def tracks(
    samples: pl.DataFrame, recorded: pl.DataFrame, zones: Iterable[str], within: float | None, mates: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each kind of track with its rows. `zones` are the cage's labels, and `mates` says that it holds several."""
    recorded, labels, by_label = intervals.union(recorded), list(zones), split(samples, "label")
    speeds = samples.drop_nulls("speed").group_by("start", "end", maintain_order=True)
    yield "visible", stretches(samples, "visible")
    yield "speed", speeds.agg(value=pl.col("speed").mean().round(DECIMALS))
    yield COUNT, _count(samples, recorded)
    for label in sorted({*labels, *by_label, OTHER}) if labels else ():
        yield f"{COUNT} {label}", _count(by_label.get(label, samples.clear()), recorded)
    if mates and (within or labels):
        yield TOGETHER, stretches(company(samples, within).filter("near"), TOGETHER)
