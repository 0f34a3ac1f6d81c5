"""The last stage: track files and the genome, made from the stored tables a day at a time."""

from collections.abc import Iterator
from itertools import combinations

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import tracks as tracking
from behavgenome.core import intervals
from behavgenome.core.progress import Progress
from behavgenome.core.tables import QUALITY, USED, split, stack
from behavgenome.core.tracks import Track
from behavgenome.store.build import Build
from behavgenome.store.exports import TrackWriter, write_genome
from behavgenome.store.output import Output

_SMALL_GROUP = 4  # above this, a cage has too many pairs for distance tracks by default


def _study_tracks(build: Build, output: Output, writer: TrackWriter) -> None:
    genome, events = output.genome, output.whole("event")
    writer.add(Track((), "events"), events.unique("id"))
    own = split(events, "animal")
    for animal in output.animals:
        writer.add(Track((animal,), "events"), own.get(animal, events.clear()))
        spans = output.recorded.get(animal, events.clear())
        writer.add(Track((animal,), "recorded"), tracking.stretches(spans, "recorded"))
        for kind, nothing in tracking.of_animal(next(output.samples([]))).items():
            writer.add(Track((animal,), kind), nothing)
    phases = tracking.light_and_dark(genome, output.study.lights) if output.study.lights else {}
    for kind, table in phases.items():
        writer.add(Track((), kind), table)
    whole = [
        genome.span(chrom).with_columns(label=pl.lit(chrom))
        for chrom in genome.sizes
        if not (phases and chrom[0] == "d")
    ]
    write_genome(build, genome, pl.concat([*phases.values(), *whole]), tracking.hours(genome))


def _pair_kinds(output: Output, located: set[str]) -> dict[str, list[str]]:
    """The pair tracks of each cage. With no zones and no set distance, proximity is unknown and not zero."""
    study, kinds = output.study, {}
    sizes = covering.recorded(output.table("coverage")).group_by("cage", "chrom").agg(pl.col("animal").n_unique())
    for cage, size in sizes.group_by("cage").agg(pl.col("animal").max()).iter_rows():
        distance = size <= _SMALL_GROUP if study.distance_tracks is None else study.distance_tracks
        found = ["proximity"] * bool(study.proximity_distance or cage in located) + ["distance"] * distance
        kinds[cage] = ["visible", *found] if found else []
    return kinds


def _cage_mates(coverage: pl.DataFrame, kinds: dict[str, list[str]]) -> dict[tuple[str, str], list[str]]:
    """The pairs that were recorded together on a day, with the tracks that they get."""
    pairs: dict[tuple[str, str], list[str]] = {}
    for cage, rows in split(covering.recorded(coverage), "cage").items():
        spans = {animal: intervals.bounds(intervals.union(own)) for animal, own in split(rows, "animal").items()}
        for a, b in combinations(sorted(spans, key=lambda name: (name.casefold(), name)), 2) if kinds[cage] else ():
            if len(intervals.pairs(spans[a], spans[b])[0]):
                pairs[a, b] = list(dict.fromkeys([*pairs.get((a, b), []), *kinds[cage]]))
    return pairs


def _day_tracks(
    seen: dict[str, pl.DataFrame], pairs: dict[tuple[str, str], list[str]], output: Output
) -> Iterator[tuple[Track, pl.DataFrame, str | None]]:
    nothing = next(output.samples([]))
    for animal, samples in seen.items():
        for kind, table in tracking.of_animal(samples).items():
            yield (
                Track((animal,), kind),
                table,
                f"{samples['unit'][0]}/s" if kind == "speed" and len(table) else None,
            )
    for (a, b), kinds in pairs.items():
        both = tracking.together(seen.get(a, nothing), seen.get(b, nothing), output.study.proximity_distance)
        for kind, table in tracking.of_pair(both, kinds).items():
            yield (
                Track((a, b), kind),
                table,
                seen[a]["unit"][0] if kind == "distance" and len(table) else None,
            )


def _fates(stored: pl.DataFrame, seen: dict[str, pl.DataFrame], coverage: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whether the rows behind a day's samples were used, or fell in time that was away or excluded."""
    for animal, samples in split(stored, "animal").items():
        fate = pl.repeat(covering.EXCLUDED, len(samples), eager=True)
        away = intervals.union(coverage.filter(animal=animal, status=covering.AWAY))
        for reason, spans in ((covering.AWAY, away), (USED, seen.get(animal, away.clear()))):
            fate.scatter(intervals.pairs(intervals.bounds(samples), intervals.bounds(spans))[0], reason)
        yield samples.group_by("source", "animal", reason=fate).agg(pl.col("rows").sum())


def run(build: Build, output: Output, located: set[str], bgzip: bool, progress: Progress) -> dict[str, pl.DataFrame]:
    """Write the tracks. Returns the tables `tracks` and `days`, and more rows for `quality`.

    `located` are the cages in which something says where the zones are.
    """
    writer = TrackWriter(build, output.genome)
    _study_tracks(build, output, writer)
    kinds, fates = _pair_kinds(output, located), []
    days: list[tuple[object, ...]] = []
    by_day = split(output.table("coverage"), "chrom")
    for chrom in progress(output.recorded_chroms, "Writing tracks"):
        coverage, stored = output.genome.to_line(by_day[chrom]), output.stored_samples(chrom)
        seen = output.observed(stored)
        for track, table, unit in _day_tracks(seen, _cage_mates(coverage, kinds), output):
            writer.add(track, table, unit)
        fates += [fate.with_columns(chrom=pl.lit(chrom)) for fate in _fates(stored, seen, coverage)]
        days += tracking.day_totals(chrom, covering.recorded(coverage), seen)
    return {
        "tracks": writer.finish(bgzip),
        "days": pl.DataFrame(days, schema=tracking.DAYS, orient="row"),
        "quality": stack(fates, QUALITY),
    }
