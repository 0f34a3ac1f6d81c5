"""The stored tables of an output folder: where they lie, and reading them back."""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.names import key
from behavgenome.core.tables import SAMPLES, STORED_SESSIONS, conform, split
from behavgenome.core.timeline import HOUR, Genome
from behavgenome.core.tracks import Track
from behavgenome.sampling import coverage as covering
from behavgenome.sampling import samples as sampling
from behavgenome.store.record import WORK, read_provenance

if TYPE_CHECKING:
    from behavgenome.core.study import Study

Location = str | PathLike[str]
STUDY = "tables/study.json"
LOG_NOTES = f"{WORK}/log_notes.parquet"  # private, so beside the cache, which is not for sending
REPORT = "report.html"
CHROM_SIZES = "genome/chrom.sizes"
CYTOBANDS = "genome/cytobands.txt"
FASTA = "genome/days.fa.gz"
HOURS = "genome/hours.bed"
RERUN = "Run behavgenome tracks again"


def table_file(name: str) -> str:
    return f"tables/{name}.parquet"


def samples_file(chrom: str) -> str:
    return f"samples/{chrom}.parquet"


class Output:
    """A folder of stored tables. Tables come as they are stored, or `on_line` for arithmetic."""

    def __init__(
        self, folder: Path, tables: Mapping[str, pl.DataFrame] | None = None, study: "Study | None" = None
    ) -> None:
        """`tables` and `study` are for a caller that has them in memory already."""
        self.folder, self._tables, self._study = folder, dict(tables or {}), study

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
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
            raise InputError("is damaged", RERUN, self.folder / name) from None

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            self._tables[name] = self._parquet(table_file(name))
        return self._tables[name]

    def noted_intervals(self) -> pl.DataFrame:
        """The intervals with the logs' notes, if this copy of the folder has them."""
        table = self.table("intervals")
        if not (self.folder / LOG_NOTES).is_file():
            return table
        return table.update(self._parquet(LOG_NOTES), on="id")

    def on_line(self, name: str) -> pl.DataFrame:
        return self.genome.to_line(self.table(name))

    @cached_property
    def _settings(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.file(STUDY).read_bytes()))
        except ValueError:
            raise InputError("is damaged", RERUN, self.folder / STUDY) from None

    @cached_property
    def study(self) -> "Study":
        from behavgenome.core.study import Study  # slow to import, and most questions need only the time zone

        return self._study or Study.model_validate(self._settings)

    @property
    def timezone(self) -> str:
        return self._study.timezone if self._study else str(self._settings["timezone"])

    @cached_property
    def genome(self) -> Genome:
        return Genome(dict(self.table("genome").iter_rows()), self.timezone)

    @cached_property
    def recorded(self) -> dict[str, pl.DataFrame]:
        """Each animal's recorded time, on the line. Cameras' rows overlap."""
        return split(covering.recorded(self.on_line("coverage")).sort("animal", "start"), "animal")

    @cached_property
    def animals(self) -> list[str]:
        return self.table("animals")["animal"].to_list()

    @cached_property
    def sessions(self) -> pl.DataFrame:
        """A row for each session and animal on the line, with the factors. Folders of version 1 have none."""
        is_stored = "sessions" in self._tables or (self.folder / table_file("sessions")).is_file()
        return self.genome.to_line(self.table("sessions") if is_stored else pl.DataFrame(schema=STORED_SESSIONS))

    @cached_property
    def headcounts(self) -> dict[str, int]:
        """The number of animals, for the sources whose animals are unnamed."""
        return {source: own.unnamed for source, own in self.study.sources.items() if own.unnamed}

    @cached_property
    def unnamed(self) -> dict[str, int]:
        """Those of `animals` that are cages of unnamed animals, with the most that each held."""
        if not self.headcounts:
            return {}
        ours = self.table("coverage").filter(pl.col("source").is_in(list(self.headcounts)))
        held = ours.group_by("animal").agg(pl.col("source").replace_strict(self.headcounts).max())
        return dict(held.sort("animal").rows())

    @cached_property
    def observers(self) -> pl.DataFrame:
        """When each source with no camera observed each animal, on the line."""
        return self.on_line("coverage").filter(status=covering.OBSERVED).sort("source", "animal", "start")

    @cached_property
    def totals(self) -> pl.DataFrame:
        """Each filmed animal's sums over the `days` table, with its `recorded_h` and `visible_share`."""
        sums = self.table("days").group_by("animal").agg(pl.exclude("chrom").sum())
        recorded = pl.col("recorded_ms")
        return sums.with_columns(recorded_h=recorded / HOUR, visible_share=pl.col("visible_ms") / recorded)

    @cached_property
    def sources_of(self) -> dict[str, dict[str, list[str]]]:
        """For each category of interval, the sources that have each label."""
        found = self.table("intervals").group_by("category", "label").agg(pl.col("source").unique().sort())
        return {category: dict(rows["label", "source"].rows()) for category, rows in split(found, "category").items()}

    @cached_property
    def recorded_chroms(self) -> list[str]:
        """The chromosomes that have samples."""
        return sorted(set(self.table("coverage").filter(pl.col("clip").is_not_null())["chrom"]))

    def whole(self, category: str) -> pl.DataFrame:
        """The intervals of one category on the line, a row for each animal, joined again across midnight."""
        pieces = self.genome.to_line(self.table("intervals").filter(category=category))
        value = (
            pl.when(pl.col("kind").first() == "amount").then(pl.col("value").sum()).otherwise(pl.col("value").first())
        )
        rest = pl.exclude("start", "end", "value").first()
        whole = pieces.group_by("id", "animal").agg(pl.col("start").min(), pl.col("end").max(), value, rest)
        return whole.sort("id", "animal")

    def stored_samples(self, chrom: str) -> pl.DataFrame:
        """A day's samples on the line, with those of time that was excluded or spent away."""
        return self.genome.to_line(conform(self._parquet(samples_file(chrom)), SAMPLES))

    def observed(self, stored: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """Each animal's samples within its recorded time, with their grouped location as `label`."""
        return sampling.observed(stored, self.recorded, self.table("zones"), self.study.moving_speeds)

    def samples(self, chroms: Iterable[str] | None = None) -> Iterator[pl.DataFrame]:
        """The observed samples on the line, a day at a time. The first table is empty, so there always is one."""
        yield self.genome.to_line(pl.DataFrame(schema={**SAMPLES, "label": pl.String, "moving_speed": pl.Float64}))
        for chrom in self.recorded_chroms if chroms is None else sorted(set(chroms) & set(self.recorded_chroms)):
            if observed := self.observed(self.stored_samples(chrom)):
                yield pl.concat(observed.values())

    @cached_property
    def tracks(self) -> dict[Track, list[str]]:
        """Each track, with the labels that it can hold or, for a signal of a behaviour, the one that it is of."""
        rows = self.table("tracks")["animals", "kind", "is_signal", "group", "labels"].iter_rows()
        return {Track(tuple(animals), kind, signal, group): labels for animals, kind, signal, group, labels in rows}

    def find_tracks(self, name: str) -> list[Track]:
        """The track `BM/location`, or with a kind alone, that of the study or else of every animal or pair."""
        wanted = key(name).removeprefix("tracks/").removesuffix(".bed").removesuffix(".bedgraph")
        for track in self.tracks:
            mirrored = track._replace(animals=track.animals[::-1])
            if wanted in (key(track.name), key(mirrored.name), key(track.path.partition("/")[2].rpartition(".")[0])):
                return [track]
        if found := [track for track in self.tracks if key(track.kind) == wanted and not track.group]:
            fewest = min(len(track.animals) for track in found)
            return [track for track in found if len(track.animals) == fewest]
        raise InputError(
            f"there is no track {quote(name)}", f"Use one of: {listing((t.name for t in self.tracks), 40)}"
        )
