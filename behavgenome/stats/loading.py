"""From an output folder's stored tables to `Observations`."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import polars as pl

from behavgenome.behaviour.events import labelled
from behavgenome.behaviour.tracks import light_and_dark
from behavgenome.core import clock, intervals
from behavgenome.core.names import key
from behavgenome.core.progress import Progress, silent
from behavgenome.core.tables import conform
from behavgenome.core.timeline import SECOND
from behavgenome.stats import coded, positions, tracked
from behavgenome.stats.observations import EVENTS, HOMES, MAPS, PAIRS, PHASES, Animal, Names, Observations, as_list
from behavgenome.store.output import Output

GRAIN = 10 * SECOND
_PLACES = ("location:", "tag:", "visible")  # measures that need no speeds and no pairs
_THREADS = min(os.cpu_count() or 1, 8)
Item = TypeVar("Item")


def _each_day(work: Callable[[str], Item], chroms: Sequence[str], progress: Progress) -> Iterator[Item]:
    pool = ThreadPoolExecutor(_THREADS)
    try:
        yield from (day.result() for day in progress([pool.submit(work, c) for c in chroms], "Reading samples"))
    finally:
        pool.shutdown(cancel_futures=True)


def _grain(study: Observations, grain: int) -> int:
    """Pieces of summed speed that no event's edge cuts."""
    start, end = intervals.bounds(study.events)
    lengths = [clock.duration(w.during) for w in study.settings.windows.values() if w.during]
    return int(np.gcd.reduce(np.array([GRAIN, grain, *start, *end[end - start > 1], *lengths], np.int64)))


def _add_tracked(
    output: Output, study: Observations, grain: int, whole: bool, places_of: list[str] | None, progress: Progress
) -> list[coded.Pair]:
    chroms = output.recorded_chroms if output.recorded else []  # which also fills that cache before the threads start
    if whole:
        counts = _each_day(lambda chrom: positions.speed_counts(output, chrom), chroms, silent)
        study.fast = positions.third_quartiles(counts)
    reader = tracked.Reader(output, _grain(study, grain), study.fast if whole else None, None if whole else places_of)
    runs: tracked.Runs = defaultdict(list)
    pairs = []
    for day, totals in _each_day(reader.day, chroms, progress):
        for kind, tables in day.items():
            runs[kind] += tables
        pairs += [("proximity", *pair, near, both) for a, b, near, both in totals for pair in ((a, b), (b, a))]
    if whole:
        study.occupancy = positions.occupancy(day for name in study.animals for day in runs.pop((name, "cells"), []))
    tracked.add_measures(output, study.animals, runs, study.max_gap_ms)
    return pairs


def _pools(output: Output, measures: Names) -> Mapping[str, Sequence[str]]:
    """The study's pools of labels, and those asked for as in `amount:chow+fat`."""
    sums = (name.partition(":")[2] for name in as_list(measures) if "+" in name)
    labels = set(output.table("intervals")["label"].unique())
    return {**output.study.analysis.pool, **{name: name.split("+") for name in sums if name not in labels}}


def _bouts(output: Output) -> pl.DataFrame:
    """Labels that mean "out of sight" are no behaviour."""
    bouts, hidden = output.whole("behaviour"), [label for part in output.study.behaviours for label in part.unobserved]
    return bouts.join(labelled(bouts, hidden), "id", "anti", maintain_order="left")


def _homes(output: Output) -> pl.DataFrame:
    cages = output.table("animals").select("animal", usual="cage")
    homes = output.table("coverage").select(*HOMES).unique().join(cages, "animal")
    return homes.select("chrom", pl.coalesce("cage", "usual"), "animal").drop_nulls().unique().sort(pl.all())


def load(
    output: Output,
    *,
    measures: Names = None,
    animals: Names = None,
    whole: bool = False,
    grain: int = GRAIN,
    progress: Progress = silent,
) -> Observations:
    """`whole` adds what needs the whole study first: the measure `fast`, and occupancy.

    Only the `measures` and `animals` that are named, if any are, are sure to be read.
    Speed is exact over windows whose edges are multiples of `grain` ms, or those of events.
    """
    settings, factors = output.study, {row.pop("animal"): row for row in output.table("animals").to_dicts()}
    study = Observations(
        output.genome,
        {name: Animal(name, factors=own) for name, own in factors.items()},
        settings.analysis,
        events=conform(output.whole("event"), EVENTS),
        homes=_homes(output),
        maps=conform(output.table("zones"), MAPS).unique(maintain_order=True),
        phases=conform(output.whole("phase"), PHASES),
        lights=light_and_dark(output.genome, settings.lights) if settings.lights and output.genome.days else {},
        bin_ms=settings.bin_ms,
        max_gap_ms=round(settings.max_gap * SECOND),
    )
    primary = settings.analysis.primary_measures
    places_only = all(key(name).startswith(_PLACES) for name in [*(as_list(measures) or ["*"]), *primary])
    places_of = [animal.name for animal in study.choose_animals(animals)] if places_only else None
    measures = [*as_list(measures), *primary]
    pairs = _add_tracked(output, study, grain, whole or tracked.FAST in map(key, measures), places_of, progress)
    sources = coded.Sources(output.observers)
    pairs += coded.add_contacts(output.whole("contact"), sources, study.animals, "contact" if pairs else "proximity")
    pairs += coded.add_behaviours(_bouts(output), sources, study.animals, _pools(output, measures))
    by = ("measure", "animal", "partner")
    study.pairs = pl.DataFrame(pairs, PAIRS, orient="row").group_by(by).sum().sort(by)
    return study
