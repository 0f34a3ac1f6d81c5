"""One day's pieces of the tracks that come from samples. They are kept, so a rerun makes only the changed days'."""

from collections.abc import Iterator
from itertools import chain, combinations
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import samples as sampling
from behavgenome.behaviour import tracks as tracking
from behavgenome.behaviour import windows
from behavgenome.core import intervals, threads
from behavgenome.core.tables import USED, split
from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.pipeline.behaviour_tracks import USUAL_WINDOW
from behavgenome.store.cache import Stored
from behavgenome.store.pieces import About, Piece, encode

Seen = dict[str, pl.DataFrame]
Made = tuple[Track, pl.DataFrame, str | None]  # with its unit


class Day(NamedTuple):
    """All that a day's tracks depend on. Tables are on the line."""

    chrom: str
    place: tuple[int, int, int]  # its number in the genome, its origin and its length
    samples: Path
    coverage: pl.DataFrame
    eve: pl.DataFrame  # the coverage that ends as the day begins, which its first speed needs
    zones: pl.DataFrame
    moving: dict[str, float]
    proximity_distance: float | None
    pair_kinds: dict[str, list[str]]  # by cage
    groups: dict[str, list[str]]
    gff: bool

    def text(self) -> str:
        return repr([part.write_csv() if isinstance(part, pl.DataFrame) else part for part in self])


class DayTracks(Stored):
    file: str  # the pieces' bytes, end to end
    pieces: list[tuple[Track, About, int, int]]  # with the lengths of their text and twin
    fates: list[tuple[str, None, str, str, str, int]]  # rows of the quality table
    totals: list[tuple[str, str, int, int, int, int]]  # and of the days table

    @property
    def files(self) -> list[str]:
        return [self.file]

    def read(self, folder: Path) -> Iterator[Piece]:
        with (folder / self.file).open("rb") as file:
            for track, about, text, twin in self.pieces:
                yield Piece(track, about, file.read(text), file.read(twin))


def track(animals: tuple[str, ...], kind: str) -> Track:
    return Track(animals, kind, is_signal=kind in ("speed", "distance"))


def _cage_mates(recorded: pl.DataFrame, kinds: dict[str, list[str]]) -> dict[tuple[str, str], list[str]]:
    """The pairs that were recorded together, with the tracks that they get."""
    pairs: dict[tuple[str, str], list[str]] = {}
    for cage, rows in split(recorded, "cage").items():
        spans = {animal: intervals.bounds(intervals.union(own)) for animal, own in split(rows, "animal").items()}
        for a, b in combinations(sorted(spans, key=lambda name: (name.casefold(), name)), 2) if kinds[cage] else ():
            if len(intervals.pairs(spans[a], spans[b])[0]):
                pairs[a, b] = list(dict.fromkeys([*pairs.get((a, b), []), *kinds[cage]]))
    return pairs


def _of_animal(animal: str, samples: pl.DataFrame) -> Iterator[Made]:
    for kind, table in tracking.of_animal(samples).items():
        yield track((animal,), kind), table, f"{samples['unit'][0]}/s" if kind == "speed" and len(table) else None


def _of_pair(day: Day, animals: tuple[str, str], kinds: list[str], a: pl.DataFrame, b: pl.DataFrame) -> Iterator[Made]:
    for kind, table in tracking.of_pair(tracking.together(a, b, day.proximity_distance), kinds).items():
        yield track(animals, kind), table, a["unit"][0] if kind == "distance" and len(table) else None


def _group_speeds(day: Day, seen: Seen, recorded: pl.DataFrame, genome: Genome) -> Iterator[Made]:
    for group, members in day.groups.items():
        speeds = [seen[animal].drop_nulls("speed").rename({"speed": "value"}) for animal in members if animal in seen]
        if len(units := {unit for table in speeds for unit in table["unit"].unique()}) == 1:
            grid = genome.windows(intervals.union(recorded.filter(pl.col("animal").is_in(members))), USUAL_WINDOW)
            mean = windows.summarise(windows.join(speeds), grid, "mean")
            yield Track((), "speed", True, group), mean, f"{units.pop()}/s"


def _fates(day: Day, stored: pl.DataFrame, seen: Seen) -> Iterator[tuple[str, None, str, str, str, int]]:
    """Whether the rows behind the samples were used, or fell in time that was away or excluded."""
    for animal, samples in split(stored.select("animal", "source", "start", "end", "rows"), "animal").items():
        fate = pl.repeat(covering.EXCLUDED, len(samples), eager=True)
        away = intervals.union(day.coverage.filter(animal=animal, status=covering.AWAY))
        for reason, spans in ((covering.AWAY, away), (USED, seen.get(animal, away.clear()))):
            fate.scatter(intervals.pairs(intervals.bounds(samples), intervals.bounds(spans))[0], reason)
        for source, reason, rows in samples.group_by("source", reason=fate).agg(pl.col("rows").sum()).rows():
            yield source, None, day.chrom, animal, reason, rows


def run(day: Day, genome: Genome, prefix: Path) -> DayTracks:
    """Write the pieces to a file that starts with `prefix`."""
    stored = pl.read_parquet(day.samples, glob=False).with_columns(pl.col("start", "end") + day.place[1])
    recorded, path, pieces = covering.recorded(day.coverage), prefix.with_suffix(".pieces"), []
    running = split(pl.concat([covering.recorded(day.eve), recorded]), "animal")
    seen = sampling.observed(stored.drop("chrom"), running, day.zones, day.moving)
    pairs = _cage_mates(recorded, day.pair_kinds).items()
    owners = [
        *(_of_pair(day, both, kinds, *(seen.get(a, stored.clear()) for a in both)) for both, kinds in pairs),
        *(_of_animal(animal, samples) for animal, samples in seen.items()),
        _group_speeds(day, seen, recorded, genome),
    ]

    def encoded(made: Iterator[Made]) -> list[Piece]:
        return [encode(name, table, genome, day.gff, unit) for name, table, unit in made]

    with path.open("wb") as file:
        for piece in chain.from_iterable(threads.each(encoded, owners)):
            pieces.append((piece.track, piece.about, file.write(piece.text), file.write(piece.twin)))
    totals = list(tracking.day_totals(day.chrom, recorded, seen))
    return DayTracks(file=path.name, pieces=pieces, fates=list(_fates(day, stored, seen)), totals=totals)
