"""The last stage: track files and the genome, made from the stored tables a day at a time."""

from collections.abc import Iterator
from itertools import combinations

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import tracks as tracking
from behavgenome.behaviour import windows
from behavgenome.core import intervals
from behavgenome.core.progress import Progress
from behavgenome.core.tables import QUALITY, USED, split, stack
from behavgenome.core.tracks import Track
from behavgenome.pipeline import behaviour_tracks
from behavgenome.store.build import Build
from behavgenome.store.exports import Extras, TrackWriter, write_genome
from behavgenome.store.output import Output

_SMALL_GROUP = 4  # above this, a cage has too many pairs for distance tracks by default


def _event_tracks(output: Output, writer: TrackWriter) -> None:
    events, phases = (output.whole(category).drop("recipient", "value") for category in ("event", "phase"))
    writer.add(Track((), "events"), events.unique("id"))
    own = split(events, "animal")
    for animal in output.animals:
        writer.add(Track((animal,), "events"), own.get(animal, events.clear()))
    if len(phases):
        writer.add(Track((), "phases"), phases.unique("id"))


def _track(animals: tuple[str, ...], kind: str) -> Track:
    return Track(animals, kind, is_signal=kind in ("speed", "distance"))


def _recorded_tracks(output: Output, zones: dict[str, list[str]], writer: TrackWriter) -> None:
    """Every animal that had a camera gets all its tracks, even if it was never seen."""
    nothing = next(output.samples([]))
    filmed = output.table("coverage").drop_nulls(["clip", "animal"]).group_by("animal").agg(pl.col("cage").unique())
    for animal, cages in filmed.iter_rows():
        writer.add(_track((animal,), "recorded"), tracking.stretches(output.recorded.get(animal, nothing), "recorded"))
        for kind, table in tracking.of_animal(nothing).items():
            labels = [zone for cage in cages for zone in zones.get(cage, [])] if kind == "location" else []
            writer.add(_track((animal,), kind), table, labels=labels)


def _study_tracks(build: Build, output: Output, writer: TrackWriter) -> None:
    genome = output.genome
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
            unit = f"{samples['unit'][0]}/s" if kind == "speed" and len(table) else None
            yield _track((animal,), kind), table, unit
    for (a, b), kinds in pairs.items():
        both = tracking.together(seen.get(a, nothing), seen.get(b, nothing), output.study.proximity_distance)
        for kind, table in tracking.of_pair(both, kinds).items():
            yield _track((a, b), kind), table, seen[a]["unit"][0] if kind == "distance" and len(table) else None


def _group_speeds(
    seen: dict[str, pl.DataFrame], coverage: pl.DataFrame, output: Output
) -> Iterator[tuple[Track, pl.DataFrame, str | None]]:
    for group, members in behaviour_tracks.groups(output).items():
        speeds = [seen[animal].drop_nulls("speed").rename({"speed": "value"}) for animal in members if animal in seen]
        if len(units := {unit for table in speeds for unit in table["unit"].unique()}) == 1:
            filmed = intervals.union(covering.recorded(coverage).filter(pl.col("animal").is_in(members)))
            grid = output.genome.windows(filmed, behaviour_tracks.USUAL_WINDOW)
            yield (
                Track((), "speed", True, group),
                windows.summarise(windows.join(speeds), grid, "mean"),
                f"{units.pop()}/s",
            )


def _fates(stored: pl.DataFrame, seen: dict[str, pl.DataFrame], coverage: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whether the rows behind a day's samples were used, or fell in time that was away or excluded."""
    for animal, samples in split(stored, "animal").items():
        fate = pl.repeat(covering.EXCLUDED, len(samples), eager=True)
        away = intervals.union(coverage.filter(animal=animal, status=covering.AWAY))
        for reason, spans in ((covering.AWAY, away), (USED, seen.get(animal, away.clear()))):
            fate.scatter(intervals.pairs(intervals.bounds(samples), intervals.bounds(spans))[0], reason)
        yield samples.group_by("source", "animal", reason=fate).agg(pl.col("rows").sum())


def run(
    build: Build, output: Output, zones: dict[str, list[str]], extras: Extras, progress: Progress
) -> dict[str, pl.DataFrame]:
    """Write the tracks. Returns the tables `tracks` and `days`, and more rows for `quality`.

    `zones` has the grouped locations of each cage in which something says where the zones are.
    """
    writer = TrackWriter(build, output.genome, extras)
    _study_tracks(build, output, writer)
    _event_tracks(output, writer)
    _recorded_tracks(output, zones, writer)
    kinds, fates = _pair_kinds(output, set(zones)), []
    days: list[tuple[object, ...]] = []
    by_day = split(output.table("coverage"), "chrom")
    for chrom in progress(output.recorded_chroms, "Writing tracks"):
        coverage, stored = output.genome.to_line(by_day[chrom]), output.stored_samples(chrom)
        seen = output.observed(stored)
        made = (*_day_tracks(seen, _cage_mates(coverage, kinds), output), *_group_speeds(seen, coverage, output))
        for track, table, unit in made:
            writer.add(track, table, unit)
        fates += [fate.with_columns(chrom=pl.lit(chrom)) for fate in _fates(stored, seen, coverage)]
        days += tracking.day_totals(chrom, covering.recorded(coverage), seen)
    behaviour_tracks.write(output, writer)
    return {
        "tracks": writer.finish(),
        "days": pl.DataFrame(days, schema=tracking.DAYS, orient="row"),
        "quality": stack(fates, QUALITY),
    }
