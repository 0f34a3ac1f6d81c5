"""The export stage: track files and the genome, made from the stored tables a day at a time."""

from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain, combinations
from math import comb
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core import intervals, limits, threads
from behavgenome.core.errors import quote
from behavgenome.core.tables import DAYS, QUALITY, USED, split
from behavgenome.core.threads import Progress
from behavgenome.core.timeline import Genome, day_of
from behavgenome.core.tracks import COUNT, Track
from behavgenome.pipeline import export_coded
from behavgenome.pipeline.export_coded import USUAL_WINDOW
from behavgenome.sampling import coverage as covering
from behavgenome.sampling import derived, pooled, windows
from behavgenome.sampling import samples as sampling
from behavgenome.store.build import Build
from behavgenome.store.cache import Stored
from behavgenome.store.output import Output
from behavgenome.store.track_files import Extras, Piece, TrackSummary, TrackWriter, encode, write_genome

Seen = dict[str, pl.DataFrame]  # each animal's observed samples
Derived = tuple[Track, pl.DataFrame, str | None]  # a track, its rows and its unit
_SMALL_GROUP = 4  # above this, a cage has too many pairs for distance tracks by default


class Day(NamedTuple):
    """All that a day's tracks depend on. Tables are on the line."""

    chrom: str
    place: tuple[int, int, int]  # its number in the genome, its origin and its length
    samples: Path
    coverage: pl.DataFrame
    before_midnight: pl.DataFrame  # the coverage that ends as the day begins, which its first speed needs
    zones: pl.DataFrame
    moving: dict[str, float]
    proximity_distance: float | None
    pair_kinds: dict[str, list[str]]  # by cage
    groups: dict[str, list[str]]
    gff: bool
    headcounts: dict[str, int]  # by source, where the animals are unnamed
    unnamed: dict[str, tuple[int, list[str]]]  # the most animals in each such cage, and its zones

    def text(self) -> str:
        return repr([part.write_csv() if isinstance(part, pl.DataFrame) else part for part in self])


class DayTracks(Stored):
    """One day's part of every track that comes from samples."""

    file: str  # the pieces' bytes, end to end
    pieces: list[tuple[Track, TrackSummary, int, int]]  # with the lengths of their text and their second form
    quality: list[tuple[str, None, str, str, str, int]]  # rows of the quality table
    totals: list[tuple[str, str, int, int, int, int]]  # rows of the days table

    @property
    def files(self) -> list[str]:
        return [self.file]

    def read(self, folder: Path) -> Iterator[Piece]:
        with (folder / self.file).open("rb") as file:
            for track, about, text, second_form in self.pieces:
                yield Piece(track, about, file.read(text), file.read(second_form))


def _track(animals: tuple[str, ...], kind: str) -> Track:
    return Track(animals, kind, is_signal=kind.partition(" ")[0] in ("speed", "distance", COUNT))


def _cage_mates(recorded: pl.DataFrame, kinds: dict[str, list[str]]) -> dict[tuple[str, str], list[str]]:
    """The pairs that were recorded together, with the tracks that they get."""
    pairs: dict[tuple[str, str], list[str]] = {}
    for cage, rows in split(recorded, "cage").items():
        spans = {animal: intervals.bounds(intervals.union(own)) for animal, own in split(rows, "animal").items()}
        for a, b in combinations(sorted(spans, key=lambda name: (name.casefold(), name)), 2) if kinds[cage] else ():
            if len(intervals.overlap_pairs(spans[a], spans[b])[0]):
                pairs[a, b] = list(dict.fromkeys([*pairs.get((a, b), []), *kinds[cage]]))
    return pairs


def _of_animal(animal: str, samples: pl.DataFrame) -> Iterator[Derived]:
    for kind, table in derived.of_animal(samples).items():
        yield _track((animal,), kind), table, f"{samples['unit'][0]}/s" if kind == "speed" and len(table) else None


def _of_unnamed(day: Day, cage: str, samples: pl.DataFrame, recorded: pl.DataFrame) -> Iterator[Derived]:
    headcount, zones = day.unnamed[cage]
    for kind, table in pooled.tracks(samples, recorded, zones, day.proximity_distance, mates=headcount > 1):
        unit = (
            "animals"
            if kind.startswith(COUNT)
            else f"{samples['unit'][0]}/s"
            if kind == "speed" and len(table)
            else None
        )
        yield _track((cage,), kind), table, unit


def _of_pair(
    day: Day, animals: tuple[str, str], kinds: list[str], a: pl.DataFrame, b: pl.DataFrame
) -> Iterator[Derived]:
    for kind, table in derived.of_pair(derived.together(a, b, day.proximity_distance), kinds).items():
        yield _track(animals, kind), table, a["unit"][0] if kind == "distance" and len(table) else None


def _group_speeds(day: Day, seen: Seen, recorded: pl.DataFrame, genome: Genome) -> Iterator[Derived]:
    for group, members in day.groups.items():
        speeds = [seen[a].select("start", "end", "unit", value="speed").drop_nulls() for a in members if a in seen]
        if len(units := {unit for table in speeds for unit in table["unit"].unique()}) == 1:
            grid = genome.windows(intervals.union(recorded.filter(pl.col("animal").is_in(members))), USUAL_WINDOW)
            mean = windows.summarise(windows.join(speeds), grid, "mean")
            yield Track((), "speed", True, group), mean, f"{units.pop()}/s"


def _quality_rows(day: Day, stored: pl.DataFrame, seen: Seen) -> Iterator[tuple[str, None, str, str, str, int]]:
    """Whether the rows behind the samples were used, or fell in time that was away or excluded."""
    for animal, samples in split(stored.select("animal", "source", "start", "end", "rows"), "animal").items():
        reasons = pl.repeat(covering.EXCLUDED, len(samples), eager=True)
        away = intervals.union(day.coverage.filter(animal=animal, status=covering.AWAY))
        for reason, spans in ((covering.AWAY, away), (USED, seen.get(animal, away.clear()))):
            reasons.scatter(intervals.overlap_pairs(intervals.bounds(samples), intervals.bounds(spans))[0], reason)
        for source, reason, rows in samples.group_by("source", reason=reasons).agg(pl.col("rows").sum()).rows():
            yield source, None, day.chrom, animal, reason, rows


def _day_pieces(day: Day, genome: Genome, prefix: Path) -> DayTracks:
    """Write the pieces to a file that starts with `prefix`."""
    stored = pl.read_parquet(day.samples, glob=False).with_columns(pl.col("start", "end") + day.place[1])
    recorded, path, pieces = covering.recorded(day.coverage), prefix.with_suffix(".pieces"), []
    running = split(pl.concat([covering.recorded(day.before_midnight), recorded]), "animal")
    seen = sampling.observed(stored.drop("chrom"), running, day.zones, day.moving)
    seen |= {cage: pooled.weighted(seen[cage], day.headcounts) for cage in day.unnamed if cage in seen}
    is_unnamed = pl.col("animal").is_in(list(day.unnamed))
    pairs = _cage_mates(recorded.remove(is_unnamed), day.pair_kinds).items()
    cages, nobody = (
        sorted(split(recorded.filter(is_unnamed), "animal").items()),
        stored.clear().with_columns(label="location"),
    )
    owners = [
        *(_of_pair(day, both, kinds, *(seen.get(a, stored.clear()) for a in both)) for both, kinds in pairs),
        *(_of_animal(animal, samples) for animal, samples in seen.items() if animal not in day.unnamed),
        *(_of_unnamed(day, cage, seen.get(cage, nobody), spans) for cage, spans in cages),
        _group_speeds(day, seen, recorded, genome),
    ]

    def encoded(made: Iterator[Derived]) -> list[Piece]:
        return [encode(name, table, genome, day.gff, unit) for name, table, unit in made]

    with path.open("wb") as file:
        for piece in chain.from_iterable(threads.each(encoded, owners)):
            pieces.append((piece.track, piece.about, file.write(piece.text), file.write(piece.second_form)))
    totals = list(derived.day_totals(day.chrom, recorded, seen))
    return DayTracks(file=path.name, pieces=pieces, quality=list(_quality_rows(day, stored, seen)), totals=totals)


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
        writer.add(_track((animal,), "recorded"), derived.stretches(output.recorded.get(animal, nothing), "recorded"))
        for kind, table in derived.of_animal(nothing).items():
            if animal in output.unnamed and kind in ("location", "moving"):
                continue  # several bodies would overlap in these
            labels = [zone for cage in cages for zone in zones.get(cage, [])] if kind == "location" else []
            writer.add(_track((animal,), kind), table, labels=labels)


def _study_tracks(build: Build, output: Output, writer: TrackWriter) -> None:
    genome = output.genome
    phases = derived.light_and_dark(genome, output.study.lights) if output.study.lights else {}
    for kind, table in phases.items():
        writer.add(Track((), kind), table)
    unlit = pl.Series([not (phases and day_of(chrom)) for chrom in genome.sizes])
    whole = genome.whole.with_columns(label=pl.Series(list(genome.sizes))).filter(unlit)
    write_genome(build, genome, pl.concat([*phases.values(), whole]), derived.hours(genome))


def _pair_kinds(output: Output, located: set[str]) -> dict[str, list[str]]:
    """The pair tracks of each cage. With no zones and no set distance, proximity is unknown and not zero."""
    study, kinds = output.study, dict[str, list[str]]()
    sizes = covering.recorded(output.table("coverage")).group_by("cage", "chrom").agg(pl.col("animal").n_unique())
    for cage, size in sizes.group_by("cage").agg(pl.col("animal").max()).iter_rows():
        own = kinds[cage] = []
        if study.proximity_distance or cage in located:
            own.append("proximity")
        if study.distance_tracks or (study.distance_tracks is None and size <= _SMALL_GROUP):
            own.append("distance")
        if own:
            own.insert(0, "visible")
            remedy = "Name the tracks that are animals, in a study file"
            limits.check(comb(size, 2), limits.PAIRS, f"pairs of animals in {quote(cage)}", remedy)
    return dict(sorted(kinds.items()))


def _days(output: Output, samples: Mapping[str, Path], labels: dict[str, list[str]], gff: bool) -> Iterator[Day]:
    genome, study = output.genome, output.study
    filmed = output.table("coverage").drop_nulls("clip").select("chrom", "start", "end", "cage", "animal", "status")
    line = genome.to_line(filmed).with_columns(filmed["chrom"])
    by_day = split(line, "chrom")
    at_midnight = split(line.filter(pl.col("end").is_in(list(genome.origins.values()))), "end")
    zones = output.table("zones").drop_nulls("group").drop("wkb", "tags")
    kinds, groups = _pair_kinds(output, set(labels)), export_coded.groups(output)
    unnamed = {cage: (headcount, labels.get(cage, [])) for cage, headcount in output.unnamed.items()}
    shared = zones, study.moving_speeds, study.proximity_distance, kinds, groups, gff, output.headcounts, unnamed
    for number, (chrom, length) in enumerate(genome.sizes.items()):
        if (coverage := by_day.get(chrom)) is not None:
            origin = genome.origins[chrom]
            before_midnight = at_midnight.get(origin, coverage.clear())
            yield Day(chrom, (number, origin, length), samples[chrom], coverage, before_midnight, *shared)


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
        return build.cache.get(day.text(), [day.samples], DayTracks, partial(_day_pieces, day, output.genome))

    writer, quality, totals = TrackWriter(build, output.genome, extras), [], []
    _study_tracks(build, output, writer)
    _event_tracks(output, writer)
    _recorded_tracks(output, zones, writer)
    for made in threads.each(pieces, list(_days(output, samples, zones, extras.gff)), progress, "Writing tracks"):
        for piece in made.read(build.cache.folder):
            writer.append(piece)
        quality += made.quality
        totals += made.totals
    export_coded.write(output, writer)
    return {
        "tracks": writer.finish(),
        "days": pl.DataFrame(totals, DAYS, orient="row"),
        "quality": pl.DataFrame(quality, QUALITY, orient="row"),
    }
