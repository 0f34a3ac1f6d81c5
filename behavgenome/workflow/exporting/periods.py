"""An output folder's data, divided among its sessions, and its days for the time outside any session."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.names import file_name
from behavgenome.core.tables import split, stack
from behavgenome.core.threads import Progress
from behavgenome.core.timeline import UNDATED
from behavgenome.pipeline.merge import sendable
from behavgenome.readers.nwb_file import OWN_ROWS
from behavgenome.sampling import coverage, observation
from behavgenome.store.output import Output

Factors = dict[str, dict[str, str]]  # by animal
_WATCHED = [coverage.RECORDED, coverage.OBSERVED]


class Period(NamedTuple):
    """What goes into one file. Its tables are on the line."""

    name: str
    zero: int  # from which the file's times count
    midnight: int  # from which the bins count
    factors: Factors
    rows: pl.DataFrame  # `OWN_ROWS`
    samples: pl.DataFrame

    @property
    def is_dated(self) -> bool:
        return self.zero < UNDATED


def _factors(table: pl.DataFrame) -> Factors:
    rows = table.drop("session", "start", "end", strict=False).iter_rows(named=True)
    return {row["animal"]: {n: str(cell) for n, cell in row.items() if cell and n != "animal"} for row in rows}


def _spans(output: Output) -> Iterator[tuple[str, pl.DataFrame]]:
    """The name of each session or day, and each animal's time in it."""
    sessions = output.sessions
    yield from ((file_name(name), own) for name, own in split(sessions, "session").items())
    taken, watched = split(sessions, "animal"), split(output.table("coverage").drop_nulls("animal"), "chrom")
    for chrom, rows in sorted(watched.items()):
        origin = output.genome.origins[chrom]
        whole = intervals.spans([origin], [origin + output.genome.sizes[chrom]])
        free = (
            intervals.subtract(whole, taken.get(animal, whole.clear())).with_columns(animal=pl.lit(animal))
            for animal in rows["animal"].unique().sort()
        )
        yield chrom.removeprefix("r_"), pl.concat(free)


def _within(table: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    own = split(spans, "animal")
    parts = (intervals.clip(rows, intervals.union(own[a])) for a, rows in split(table, "animal").items() if a in own)
    return pl.concat([table.clear(), *parts]).sort("animal", "start", maintain_order=True)


def _watched(covered: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Recorded time by cage, whichever cameras ran, and observed time by source."""
    source = pl.when(status=coverage.OBSERVED).then("source")
    covered = covered.filter(pl.col("status").is_in(_WATCHED)).with_columns(source, category="status")
    for _, rows in covered.group_by("category", "animal", "cage", "source", maintain_order=True):
        yield intervals.union(rows).join(rows["category", "animal", "cage", "source"].head(1), how="cross")


def _with_bodies(samples: pl.DataFrame, unnamed: Collection[str]) -> pl.DataFrame:
    """A cage of unnamed animals has a sample for each `body` in a bin. Its number says nothing of who that is."""
    number = pl.int_range(1, pl.len() + 1).over("animal", "start").cast(pl.String)
    return samples.with_columns(body=pl.when(pl.col("animal").is_in(list(unnamed))).then(number))


def _locations(samples: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for _, own in samples.drop_nulls("label").group_by("animal", "body", maintain_order=True):
        stays = intervals.runs(own["start", "end", "label"], "label").with_columns(category=pl.lit("location"))
        yield stays.join(own["animal", "body"].head(1), how="cross")


def periods(output: Output, progress: Progress) -> Iterator[Period]:
    """Those in which any animal was recorded or observed, one at a time."""
    # A folder of format version 1 was stored with its private cells.
    tables = sendable.tables(output.study, {name: output.table(name) for name in ("intervals", "animals", "zones")})
    genome, known = output.genome, _factors(tables["animals"])
    by_day = [(table.clear(), split(table, "chrom")) for table in (output.table("coverage"), tables["intervals"])]
    for name, spans in progress(list(_spans(output)), "Exporting"):
        chroms = sorted(set(genome.place(spans["start", "end"])["chrom"]), key=genome.origins.__getitem__)
        covered, rows = (
            genome.to_line(pl.concat([none, *(days[chrom] for chrom in chroms if chrom in days)]))
            for none, days in by_day
        )
        if (watched := stack(_watched(_within(covered, spans)), OWN_ROWS)).is_empty():
            continue
        spans = spans.filter(pl.col("animal").is_in(watched["animal"].implode()))
        samples = _with_bodies(_within(pl.concat(output.samples(chroms)), spans), output.unnamed)
        rows = stack([watched, *_locations(samples), observation.within(rows, spans)], OWN_ROWS)
        factors = {animal: known.get(animal, {}) | own for animal, own in sorted(_factors(spans).items())}
        midnight, zero = genome.origins[chroms[0]], int(spans["start"].to_numpy().min())
        yield Period(name, zero if zero < UNDATED else midnight, midnight, factors, rows, samples)
