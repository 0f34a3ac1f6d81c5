"""The stored tables of an output folder: where they lie, and reading them back."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import samples as sampling
from behavgenome.behaviour import zones as zoning
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import bed_name, key
from behavgenome.core.study import DEFAULT_MOVING_SPEED, Study
from behavgenome.core.tables import SAMPLES, split
from behavgenome.core.timeline import Genome
from behavgenome.core.tracks import Track
from behavgenome.store.build import read_provenance

Location = str | PathLike[str]
STUDY = "tables/study.json"
RERUN = "Run behavgenome tracks again"


def table_file(name: str) -> str:
    return f"tables/{name}.parquet"


def samples_file(chrom: str) -> str:
    return f"samples/{chrom}.parquet"


class Output:
    """A folder of stored tables. Tables come as they are stored, or `on_line` for arithmetic."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tables: dict[str, pl.DataFrame] = {}

    @classmethod
    def open(cls, out: Location) -> "Output":
        """A folder that a run has finished."""
        provenance = read_provenance(Path(out))
        if provenance is None:
            raise InputError("is not an output folder", "Name the folder that you gave to tracks after -o", out)
        if not provenance.get("complete"):
            raise InputError("a run here was interrupted, or is still going", RERUN, out)
        return cls(Path(out))

    def file(self, name: str) -> Path:
        if not (path := self.folder / name).is_file():
            raise InputError("is missing", RERUN, path)
        return path

    def _parquet(self, name: str) -> pl.DataFrame:
        try:
            return pl.read_parquet(self.file(name), glob=False)
        except pl.exceptions.PolarsError:
            raise InputError("is damaged", RERUN, self.folder / name) from None

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            self._tables[name] = self._parquet(table_file(name))
        return self._tables[name]

    def on_line(self, name: str) -> pl.DataFrame:
        return self.genome.to_line(self.table(name))

    @cached_property
    def study(self) -> Study:
        return Study.model_validate_json(self.file(STUDY).read_bytes())

    @cached_property
    def genome(self) -> Genome:
        return Genome(dict(self.table("genome").iter_rows()), self.study.timezone)

    @cached_property
    def recorded(self) -> dict[str, pl.DataFrame]:
        """Each animal's recorded time, on the line. Cameras' rows overlap."""
        return split(covering.recorded(self.on_line("coverage")).sort("animal", "start"), "animal")

    @cached_property
    def animals(self) -> list[str]:
        named = pl.concat([self.table(name)["animal"] for name in ("coverage", "intervals")])
        return named.drop_nulls().unique().sort().to_list()

    @cached_property
    def recorded_chroms(self) -> list[str]:
        return sorted(set(self.table("coverage").filter(pl.col("status") != covering.FAILED)["chrom"]))

    def whole(self, category: str) -> pl.DataFrame:
        """The intervals of one category on the line, a row for each animal, joined again across midnight."""
        pieces = self.on_line("intervals").filter(category=category)
        value = (
            pl.when(pl.col("kind").first() == "amount").then(pl.col("value").sum()).otherwise(pl.col("value").first())
        )
        rest = pl.exclude("start", "end", "value").first()
        whole = pieces.group_by("id", "animal").agg(pl.col("start").min(), pl.col("end").max(), value, rest)
        return whole.sort("id", "animal")

    def stored_samples(self, chrom: str) -> pl.DataFrame:
        """A day's samples on the line, with those of time that was excluded or spent away."""
        return self.genome.to_line(self._parquet(samples_file(chrom)))

    def observed(self, stored: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Each animal's samples within its recorded time, with their grouped location as `label`."""
        limits = {source: r.moving_speed for source, r in self.study.sources.items() if r.moving_speed}
        usual = pl.col("unit").replace_strict(DEFAULT_MOVING_SPEED, return_dtype=pl.Float64)
        samples = stored.with_columns(
            label=zoning.grouped(stored, self.table("zones")),
            moving_speed=pl.col("source").replace_strict(limits, default=usual, return_dtype=pl.Float64),
        )
        found = split(samples, "animal")
        return {a: sampling.observed(found[a], self.recorded[a]) for a in sorted(found) if a in self.recorded}

    def samples(self, chroms: Iterable[str] | None = None) -> Iterator[pl.DataFrame]:
        """The observed samples on the line, a day at a time. The first table is empty, so there always is one."""
        yield self.genome.to_line(pl.DataFrame(schema={**SAMPLES, "label": pl.String, "moving_speed": pl.Float64}))
        for chrom in self.recorded_chroms if chroms is None else sorted(set(chroms) & set(self.recorded_chroms)):
            if observed := self.observed(self.stored_samples(chrom)):
                yield pl.concat(observed.values())

    @cached_property
    def tracks(self) -> list[Track]:
        return [Track(tuple(animals), kind) for animals, kind in self.table("tracks")["animals", "kind"].iter_rows()]

    def labels(self, track: Track) -> list[str]:
        """The labels that a track can have: those of its kind, for any animal in one of its cages."""
        coverage = self.table("coverage").select("cage", "animal").unique()
        cages = coverage.filter(pl.col("animal").is_in(track.animals))["cage"].to_list()
        mates = {*track.animals, *coverage.filter(pl.col("cage").is_in(cages))["animal"]}
        lists = zip(self.tracks, self.table("tracks")["labels"].to_list(), strict=True)
        alike = (labels for other, labels in lists if other.kind == track.kind and mates.issuperset(other.animals))
        found = {label for labels in alike for label in labels} if track.animals else set(dict(lists)[track])
        return sorted({bed_name(label): label for label in sorted(found)}.values()) or [track.kind]

    def basis(self, track: Track) -> Track | None:
        """The track of the time in which this one could be observed, if it depends on observation."""
        if not track.animals or track.kind in ("recorded", "events"):
            return None
        if track.kind == "visible":
            return track._replace(kind="recorded") if len(track.animals) == 1 else None
        return track._replace(kind="visible")

    def find_tracks(self, name: str) -> list[Track]:
        """The track `BM/location`, or with a kind alone, that of the study or else of every animal or pair."""
        wanted = key(name).removeprefix("tracks/").removesuffix(".bed").removesuffix(".bedgraph")
        for track in self.tracks:
            mirrored = track._replace(animals=track.animals[::-1])
            if wanted in (
                key(track.name),
                key(mirrored.name),
                key(track.path.partition("/")[2].partition(".")[0]),
            ):
                return [track]
        if found := [track for track in self.tracks if track.kind == wanted]:
            fewest = min(len(track.animals) for track in found)
            return [track for track in found if len(track.animals) == fewest]
        raise InputError(
            f"there is no track {quote(name)}", f"Use one of: {listing((t.name for t in self.tracks), 40)}"
        )
