"""The study-wide stage: the genome, the events, and the coverage with time away and excluded marked."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import median_low

import polars as pl

from behavgenome.behaviour import coverage as covering
from behavgenome.behaviour import events as eventing
from behavgenome.core import intervals, limits, timeline
from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.names import key, pick
from behavgenome.core.study import Study
from behavgenome.core.tables import COVERAGE, INTERVALS, conform, split, stack
from behavgenome.core.timeline import DAY, Genome, day_of
from behavgenome.readers import husbandry

_LOG = {**husbandry.LOG, "source": pl.String, "away": pl.Boolean}


def read_logs(study: Study, base: Path) -> tuple[pl.DataFrame, list[str]]:
    """Every logged event, and notes on `away` labels that no event has."""
    logs, notes = [], []
    for settings in study.events:
        log = husbandry.read(base / settings.file, settings, study.timezone)
        labels, away = (
            {key(label): label for label in log["label"].unique()},
            {key(a): a for a in settings.away},
        )
        for label in sorted(away.keys() - labels.keys()):
            if guess := nearest(label, labels.keys() - away.keys(), 0.8):
                problem = f"away names {quote(away[label])}, but the log has {quote(labels[guess])}"
                raise InputError(problem, "Spell them alike, or list both under away", base / settings.file)
            notes.append(f"No event in {settings.file} is {quote(away[label])}, which the study lists under away.")
        is_away = pl.Series([key(label) in away for label in log["label"]], dtype=pl.Boolean)
        logs.append(log.with_columns(source=pl.lit(Path(settings.file).name), away=is_away))
    return stack(logs, _LOG), notes


def _sizes(coverage: pl.DataFrame, events: pl.DataFrame, timezone: str) -> dict[str, int]:
    """Every day from the first to the last with a recording or an event, and the recordings with no date."""
    ends = dict(coverage.group_by("chrom").agg(pl.col("end").max()).iter_rows())
    undated = {chrom: end for chrom, end in ends.items() if not day_of(chrom)}
    undated |= {chrom: DAY for chrom in undated if f"{chrom}_002" in undated}
    days = [timeline.instant_of(day, timezone) for chrom in ends if (day := day_of(chrom))]
    moments = pl.Series([*days, *events["start"], *(events["end"] - 1)], dtype=pl.Int64)
    if moments.is_empty():
        return undated
    first, last = moments.sort()[[0, -1]]
    if last - first > limits.DAYS * DAY:
        middle = median_low(days or moments)
        far = first if middle - first > last - middle else last
        rows = events.filter((pl.col("start") == far) | (pl.col("end") - 1 == far))["origin", "row"].rows()
        years = f"{timeline.local(min(far, 2**47), timezone):%Y}"
        problem = f"a date in {years} makes the study longer than {limits.DAYS:,} days"
        raise InputError(problem, "Correct the date", *(rows[0] if rows else ()))
    return undated | timeline.day_sizes(first, last, timezone)


def _stays(study: Study, coverage: pl.DataFrame) -> pl.DataFrame:
    periods = {source: recording.period(study.timezone) for source, recording in study.sources.items()}
    recorded = covering.stays(coverage.drop_nulls("animal"), periods)
    known = {key(animal) for animal in recorded["animal"]}
    listed = [
        (animal, recording.cage, *periods[source])
        for source, recording in study.sources.items()
        for animal in {a for a in recording.animals.values() if key(a) not in known}
    ]
    empty = [(None, cage, 0, 0) for cage in coverage["cage"].unique()]
    return pl.concat([recorded, pl.DataFrame([*listed, *empty], schema=recorded.schema, orient="row")])


def _excluded(study: Study, stays: pl.DataFrame) -> Iterator[tuple[pl.Expr, pl.DataFrame]]:
    for part in study.exclude:
        picks = pl.lit(True)
        if part.cage:
            picks &= pl.col("cage") == pick(part.cage, stays["cage"], "cage to exclude named")
        if part.animals:
            animals = [pick(a, stays["animal"].drop_nulls(), "animal to exclude named") for a in part.animals]
            picks &= pl.col("animal").is_in(animals)
        start, end = part.period(study.timezone)
        yield picks, intervals.spans([start], [end])


def _away(events: pl.DataFrame) -> Iterator[tuple[pl.Expr, pl.DataFrame]]:
    away = events.filter("away")
    for row in away.filter(kind="point").iter_rows(named=True):
        problem = f"{quote(row['label'])} takes the animal out of its cage, but has no end"
        raise InputError(problem, "Fill in when it came back", row["origin"], row["row"])
    for animal, spans in split(away.drop_nulls("animal"), "animal").items():
        yield pl.col("animal") == animal, spans


def _check_cages(coverage: pl.DataFrame) -> None:
    if clash := covering.in_two_cages(coverage):
        raise InputError(
            f"{quote(clash['animal'])} is recorded in the cages {quote(clash['other'])} and {quote(clash['cage'])} "
            f"at once, from the clip {quote(clash['clip'])} on",
            "Give these [[recordings]] one cage, other animal names, or a from and until that say when it moved",
        )


def merge(study: Study, coverages: Sequence[pl.DataFrame], log: pl.DataFrame) -> tuple[Mapping[str, pl.DataFrame], int]:
    """The tables `genome`, `coverage` and `intervals`, and the number of events of ignored animals."""
    placed = stack(coverages, COVERAGE)
    if placed.is_empty():
        raise InputError("no clip has any recorded time", "Check files, from and until under [[recordings]]")
    recordings = Genome(_sizes(placed, log.clear(), study.timezone), study.timezone)
    stays = _stays(study, recordings.to_line(placed))
    events, ignored = eventing.assign(log, stays, study.ignored)
    genome = Genome(_sizes(placed, events, study.timezone), study.timezone)
    coverage = covering.mark(genome.to_line(placed), _excluded(study, stays), covering.EXCLUDED)
    coverage = covering.mark(coverage, _away(events), covering.AWAY)
    _check_cages(coverage)
    tables = {
        "genome": pl.DataFrame({"chrom": list(genome.sizes), "length": list(genome.sizes.values())}),
        "coverage": conform(genome.place(coverage), COVERAGE).sort(pl.all()),
        "intervals": conform(genome.place(events.with_columns(category=pl.lit("event"))), INTERVALS).sort(pl.all()),
    }
    return tables, ignored
