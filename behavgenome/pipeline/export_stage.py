"""The last stage: track files and the genome, made from the stored tables a day at a time."""

from collections.abc import Iterator, Mapping
from functools import partial
from math import comb
from pathlib import Path

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import tracks as tracking
from behavgenome.core import limits, threads
from behavgenome.core.errors import quote
from behavgenome.core.progress import Progress
from behavgenome.core.tables import QUALITY, split
from behavgenome.core.timeline import day_of
from behavgenome.core.tracks import Track
from behavgenome.pipeline import behaviour_tracks, day_tracks
from behavgenome.pipeline.day_tracks import Day, DayTracks, track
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


def _recorded_tracks(output: Output, zones: dict[str, list[str]], writer: TrackWriter) -> None:
    """Every animal that had a camera gets all its tracks, even if it was never seen."""
    nothing = next(output.samples([]))
    filmed = output.table("coverage").drop_nulls(["clip", "animal"]).group_by("animal").agg(pl.col("cage").unique())
    for animal, cages in filmed.iter_rows():
        writer.add(track((animal,), "recorded"), tracking.stretches(output.recorded.get(animal, nothing), "recorded"))
        for kind, table in tracking.of_animal(nothing).items():
            labels = [zone for cage in cages for zone in zones.get(cage, [])] if kind == "location" else []
            writer.add(track((animal,), kind), table, labels=labels)


def _study_tracks(build: Build, output: Output, writer: TrackWriter) -> None:
    genome = output.genome
    phases = tracking.light_and_dark(genome, output.study.lights) if output.study.lights else {}
    for kind, table in phases.items():
        writer.add(Track((), kind), table)
    unlit = pl.Series([not (phases and day_of(chrom)) for chrom in genome.sizes])
    whole = genome.whole.with_columns(label=pl.Series(list(genome.sizes))).filter(unlit)
    write_genome(build, genome, pl.concat([*phases.values(), whole]), tracking.hours(genome))


def _pair_kinds(output: Output, located: set[str]) -> dict[str, list[str]]:
    """The pair tracks of each cage. With no zones and no set distance, proximity is unknown and not zero."""
    study, kinds = output.study, {}
    sizes = covering.recorded(output.table("coverage")).group_by("cage", "chrom").agg(pl.col("animal").n_unique())
    for cage, size in sizes.group_by("cage").agg(pl.col("animal").max()).iter_rows():
        distance = size <= _SMALL_GROUP if study.distance_tracks is None else study.distance_tracks
        found = ["proximity"] * bool(study.proximity_distance or cage in located) + ["distance"] * distance
        kinds[cage] = ["visible", *found] if found else []
        remedy = "Name the tracks that are animals, in a study file"
        limits.check(comb(size, 2) * bool(found), limits.PAIRS, f"pairs of animals in {quote(cage)}", remedy)
    return dict(sorted(kinds.items()))


def _days(output: Output, samples: Mapping[str, Path], located: set[str], gff: bool) -> Iterator[Day]:
    genome, study = output.genome, output.study
    filmed = output.table("coverage").drop_nulls("clip").select("chrom", "start", "end", "cage", "animal", "status")
    line = genome.to_line(filmed).with_columns(filmed["chrom"])
    by_day = split(line, "chrom")
    eves = split(line.filter(pl.col("end").is_in(list(genome.origins.values()))), "end")
    zones = output.table("zones").drop_nulls("group").drop("wkb", "tags")
    kinds, groups = _pair_kinds(output, located), behaviour_tracks.groups(output)
    shared = zones, study.moving_speeds, study.proximity_distance, kinds, groups, gff
    for number, (chrom, length) in enumerate(genome.sizes.items()):
        if (coverage := by_day.get(chrom)) is not None:
            origin = genome.origins[chrom]
            yield Day(
                chrom, (number, origin, length), samples[chrom], coverage, eves.get(origin, coverage[:0]), *shared
            )


def run(
    build: Build,
    output: Output,
    samples: Mapping[str, Path],
    zones: dict[str, list[str]],
    extras: Extras,
    progress: Progress,
) -> dict[str, pl.DataFrame]:
    """Write the tracks. Returns the tables `tracks` and `days`, and more rows for `quality`.

    `samples` has each day's file. `zones` has the grouped locations of each cage that has zones.
    """

    def pieces(day: Day) -> DayTracks:
        return build.cache.get(day.text(), [day.samples], DayTracks, partial(day_tracks.run, day, output.genome))

    writer, fates, totals = TrackWriter(build, output.genome, extras), [], []
    _study_tracks(build, output, writer)
    _event_tracks(output, writer)
    _recorded_tracks(output, zones, writer)
    for made in threads.each(pieces, list(_days(output, samples, set(zones), extras.gff)), progress, "Writing tracks"):
        for piece in made.read(build.cache.folder):
            writer.append(piece)
        fates += made.fates
        totals += made.totals
    behaviour_tracks.write(output, writer)
    return {
        "tracks": writer.finish(),
        "days": pl.DataFrame(totals, tracking.DAYS, orient="row"),
        "quality": pl.DataFrame(fates, QUALITY, orient="row"),
    }
