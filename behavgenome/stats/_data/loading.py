"""From an output folder's stored tables to `Observations`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals, threads
from behavgenome.core.measures import FAST, Input, inputs_for
from behavgenome.core.names import key
from behavgenome.core.tables import conform
from behavgenome.core.threads import Progress, silent
from behavgenome.core.timeline import SECOND
from behavgenome.sampling.derived import light_and_dark
from behavgenome.stats._data import from_bouts, from_samples
from behavgenome.stats._data.observations import (
    EVENTS,
    HOMES,
    MAPS,
    PAIRS,
    PHASES,
    Animal,
    Names,
    Observations,
    as_list,
)
from behavgenome.store.output import Output
from behavgenome.store.session_list import list_sessions

GRAIN = 10 * SECOND
EVERY = ("*", FAST)  # "fast" takes a pass of its own over the samples, so "*" alone leaves it out


def _grain(observations: Observations, grain: int) -> int:
    """The ms over which speed is summed: the longest that divides `grain` and every event's start and end."""
    start, end = intervals.bounds(observations.events)
    lengths = [clock.duration(w.during) for w in observations.settings.windows.values() if w.during]
    return int(np.gcd.reduce(np.array([GRAIN, grain, *start, *end[end - start > 1], *lengths], np.int64)))


def _third_quartiles(output: Output) -> dict[str, float]:
    recorded = {animal: intervals.bounds(intervals.union(spans)) for animal, spans in output.recorded.items()}
    counts = threads.each(partial(from_samples.speed_counts, output, recorded), output.recorded_chroms)
    return from_samples.third_quartiles(counts)


def _add_tracked(reader: from_samples.Reader, observations: Observations, progress: Progress) -> list[from_bouts.Pair]:
    output = reader.output
    chroms = output.recorded_chroms if output.recorded else []  # which also fills that cache before the threads start
    runs: from_samples.Runs = defaultdict(list)
    pairs = []
    for day, totals in threads.each(reader.day, chroms, progress, "Reading samples"):
        for kind, table in day.items():
            runs[kind].append(table)
        pairs += [("proximity", *pair, near, both) for a, b, near, both in totals for pair in ((a, b), (b, a))]
    if reader.cells:
        observations.occupancy = from_samples.occupancy(
            day for name in observations.animals for day in runs.pop((name, "cells"), [])
        )
    from_samples.add_measures(output, observations.animals, runs, observations.max_gap_ms)
    return pairs


def _pools(output: Output, measures: Names) -> Mapping[str, Sequence[str]]:
    """The study's pools of labels, and those asked for as in `amount:chow+fat`."""
    sums = (name.partition(":")[2] for name in as_list(measures) if "+" in name)
    labels = set(output.table("intervals")["label"].unique())
    return {**output.study.analysis.pool, **{name: name.split("+") for name in sums if name not in labels}}


def _bouts(output: Output) -> pl.DataFrame:
    hidden = [label for part in output.study.behaviours for label in part.unobserved]
    return from_bouts.in_view(output.whole("behaviour"), hidden)


def _homes(output: Output) -> pl.DataFrame:
    cages = output.table("animals").select("animal", usual="cage")
    homes = output.table("coverage").select(*HOMES).unique().join(cages, "animal")
    return homes.select("chrom", pl.coalesce("cage", "usual"), "animal").drop_nulls().unique().sort(pl.all())


def load(
    output: Output,
    *,
    measures: Names = None,
    animals: Names = None,
    occupancy: bool = False,
    grain: int = GRAIN,
    progress: Progress = silent,
) -> Observations:
    """Only the `measures` and `animals` that are named, if any are, are sure to be read.

    Speed is exact over windows whose edges are multiples of `grain` ms, or those of events.
    """
    settings, factors = output.study, {row.pop("animal"): row for row in output.table("animals").to_dicts()}
    observations = Observations(
        output.genome,
        {name: Animal(name, factors=own) for name, own in factors.items()},
        settings.analysis,
        events=conform(output.whole("event"), EVENTS),
        homes=_homes(output),
        maps=conform(output.table("zones"), MAPS).unique(maintain_order=True),
        phases=conform(output.whole("phase"), PHASES),
        lights=light_and_dark(output.genome, settings.lights) if settings.lights and output.genome.days else {},
        sessions=list_sessions(output),
        bin_ms=settings.bin_ms,
        max_gap_ms=round(settings.max_gap * SECOND),
    )
    measures = [*(as_list(measures) or ["*"]), *settings.analysis.primary_measures]
    if FAST in map(key, measures):
        observations.fast = _third_quartiles(output)
    inputs = {needed for pattern in measures for needed in inputs_for(pattern)}
    company = Input.PAIRS in inputs
    reader = from_samples.Reader(
        output,
        [animal.name for animal in observations.choose_animals(None if company else animals)],
        grain=_grain(observations, grain) if Input.SPEEDS in inputs else None,
        fast=observations.fast,
        company=company,
        cells=occupancy,
    )
    pairs = _add_tracked(reader, observations, progress)
    sources = from_bouts.Sources(output.observers)
    pairs += from_bouts.add_contacts(
        output.whole("contact"), sources, observations.animals, "contact" if pairs else "proximity"
    )
    pairs += from_bouts.add_behaviours(_bouts(output), sources, observations.animals, _pools(output, measures))
    by = ("measure", "animal", "partner")
    observations.pairs = pl.DataFrame(pairs, PAIRS, orient="row").group_by(by).sum().sort(by)
    return observations
