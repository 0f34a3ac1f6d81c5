"""Putting a study on one timeline: the genome, the intervals, and the coverage with time away and excluded marked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import intervals, limits, timeline
from behavgenome.core.errors import InputError, counted, quote
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import key, pick
from behavgenome.core.study import Study
from behavgenome.core.tables import COVERAGE, INTERVALS, QUALITY, ROWS, USED, conform, refuse, split, stack
from behavgenome.core.timeline import DAY, Genome, day_of
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.pipeline.merge import absences, animals, bouts, logs, relevance, session_animals, session_table, unread
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.pipeline.merge.logs import LOG, Logs
from behavgenome.pipeline.merge.session_clock import Clock
from behavgenome.sampling import coverage as covering
from behavgenome.sampling import events as eventing
from behavgenome.sampling import windows


class Inputs(NamedTuple):
    """What the study's tables say, before it is put on one timeline."""

    base: Path
    logs: Logs
    sources: Sequence[Source]
    clips: Sequence[ClipResult]
    samples: Mapping[str, Path]  # by chromosome
    clocks: Sequence[Clock]  # of the sessions


def _too_long(first: int, last: int, middle: int, rows: pl.DataFrame, timezone: str) -> InputError:
    far = first if middle - first > last - middle else last
    found = rows.filter((pl.col("start") == far) | (pl.col("end") - 1 == far)).drop_nulls("origin")
    problem = (
        f"a date in {timeline.local(min(far, 2**47), timezone):%Y} makes the study longer than {limits.DAYS:,} days"
    )
    return InputError(problem, "Correct the date", *(found["origin", "row"].row(0) if len(found) else ()))


def _genome(coverage: pl.DataFrame, tables: Sequence[pl.DataFrame], timezone: str) -> Genome:
    """Every day from the first to the last with a recording or a row, and the recordings with no date."""
    ends = dict(coverage.group_by("chrom").agg(pl.col("end").max()).iter_rows())
    sizes = {chrom: DAY if f"{chrom}_002" in ends else end for chrom, end in ends.items() if not day_of(chrom)}
    rows = stack((table.select(pl.col("^(axis|start|end|origin|row)$")) for table in tables), ROWS)
    axes = rows.drop_nulls("axis").group_by("axis").agg(pl.col("end").max())
    limits.check(len(sizes) + len(axes), limits.UNDATED, "recordings with no date", "Give them dates")
    for axis, end in axes.iter_rows():
        if end > limits.CLIP_DAYS * DAY:
            raise InputError(f"{quote(axis)} runs for more than {limits.CLIP_DAYS} days", "Check the unit of its times")
        sizes |= {c: max(size, sizes.get(c, 0)) for c, size in timeline.undated_sizes(axis, end).items()}
    days = [timeline.instant_of(day, timezone) for chrom in ends if (day := day_of(chrom))]
    rows = rows.filter(pl.col("axis").is_null())
    moments = pl.concat([pl.Series("start", days, pl.Int64), rows["start"], (rows["end"] - 1).rename("start")])
    if len(moments):
        first, last = int(moments.to_numpy().min()), int(moments.to_numpy().max())
        if last - first > limits.DAYS * DAY:
            raise _too_long(first, last, int(np.median(days or moments)), rows, timezone)
        sizes |= timeline.day_sizes(first, last, timezone)
    return Genome(sizes, timezone)


def _stays(
    study: Study, coverage: pl.DataFrame, sessions: pl.DataFrame, homes: Mapping[str, str | None]
) -> pl.DataFrame:
    """When each animal lived in each cage. `homes` serves for those that no camera or session has."""
    periods = {source: recording.period(study.timezone) for source, recording in study.sources.items()}
    housed = pl.concat([coverage.drop_nulls("animal"), sessions.with_columns(source=pl.lit(""))], how="diagonal")
    recorded = covering.stays(housed, periods | {"": (-ENDLESS, ENDLESS)})
    known = {key(animal) for animal in recorded["animal"]}
    listed = [
        (animal, recording.cage, *periods[source])
        for source, recording in study.sources.items()
        for animal in {a for a in recording.animals.values() if key(a) not in known}
    ]
    known |= {key(animal) for animal, *_ in listed}
    others = [(animal, cage, -ENDLESS, ENDLESS) for animal, cage in homes.items() if key(animal) not in known]
    empty = [(None, cage, 0, 0) for cage in coverage["cage"].unique()]
    return pl.concat([recorded, pl.DataFrame([*listed, *others, *empty], schema=recorded.schema, orient="row")])


def _excluded(study: Study, stays: pl.DataFrame) -> Iterator[tuple[pl.Expr, pl.DataFrame]]:
    for part in study.exclude:
        picks = pl.lit(True)
        if part.cage:
            picks &= pl.col("cage") == pick(part.cage, stays["cage"].drop_nulls(), "cage to exclude named")
        if part.animals:
            names = [pick(a, stays["animal"].drop_nulls(), "animal to exclude named") for a in part.animals]
            picks &= pl.col("animal").is_in(names)
        start, end = part.period(study.timezone)
        yield picks, intervals.spans([start], [end])


def _away(events: pl.DataFrame) -> Iterator[tuple[pl.Expr, pl.DataFrame]]:
    away = events.filter("away")
    problem = "takes the animal out of its cage, but has no end"
    refuse(away.filter(kind="point"), lambda row: f"{quote(row['label'])} {problem}", "Fill in when it came back")
    for animal, spans in split(away.drop_nulls("animal"), "animal").items():
        yield pl.col("animal") == animal, spans


def _check_cages(coverage: pl.DataFrame) -> None:
    if clash := covering.in_two_cages(coverage):
        raise InputError(
            f"{quote(clash['animal'])} is recorded in the cages {quote(clash['other'])} and {quote(clash['cage'])} "
            f"at once, from the clip {quote(clash['clip'])} on",
            "Give these [[recordings]] one cage, other animal names, or a from and until that say when it moved",
        )


def _names(study: Study, placed: pl.DataFrame, sources: Sequence[Source]) -> dict[str, list[str]]:
    """The animals that were recorded or observed or that the study puts in a cage, and the cages."""
    named = [
        *placed["animal"].unique(),
        *(animal for recording in study.recordings for animal in recording.animals.values()),
        *(animal for row in study.session_rows for animal in row.animals),
        *(animal for source in sources for animal in source.sessions["animal"].unique()),
    ]
    cages = [*placed["cage"].unique(), *(source.settings.cage for source in sources)]
    cages += (row.cage for row in study.session_rows)
    cages += (cage for source in sources for cage in source.coded.rows["cage"].unique())
    return {
        role: list({key(name): name for name in sorted(filter(None, names))}.values())
        for role, names in (("animal", named), ("cage", cages))
    }


def _unread(study: Study, given: Inputs, ours: dict[str, list[str]]) -> list[str]:
    """Stop on a column that names animals or cages and was not read. Returns the notes on the other columns."""
    sessions = logs.session_tables(given.sources, given.base, study.timezone)
    listed = given.logs.factors
    rosters = (name for source in given.sources for pair in source.settings.animals.items() for name in pair)
    homes = (level for own in listed.values() for name, level in own.items() if key(name) == "cage")
    cages = sorted({*ours["cage"], *homes})
    columns = [
        *unread.of_logs([*given.logs.unread, *sessions.unread], ours | {"cage": cages}),
        *unread.of_clips(given.clips),
        *(column for source in given.sources for column in unread.of_source(source)),
    ]
    known = {"animal": [*ours["animal"], *listed, *rosters, *study.ignored], "cage": cages}
    cancelled = relevance.set_aside(sessions.rows.filter("cancelled"), "the sessions", relevance.NOT_DONE)
    return [*unread.account_for(study, columns, known), *cancelled]


def _events(
    study: Study, log: pl.DataFrame, watched: pl.DataFrame, stays: pl.DataFrame, ignored: Collection[str]
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each event that bears on the study and each of its animals, and notes on the other rows."""
    near, notes = relevance.events(log, watched, study.analysis)
    events, foreign = eventing.assign(near, stays, ignored)
    if foreign:
        notes.append(f"The log has {counted(foreign, 'event')} of ignored animals or cages.")
    if len(log) and events.is_empty():
        notes.append("No row of the log is an event of this study. Check its dates and names, and date_order.")
    return events, notes


def _of_sessions(given: Inputs) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """The sessions' spans and their events, each on its own clock, and notes."""
    log = given.logs.of_sessions
    notes = list(relevance.set_aside(log.filter("cancelled"), "the sessions' events", relevance.NOT_DONE))
    own, parts = split(log.remove("cancelled"), "session"), [log.clear()]
    everyone = {key(animal) for clock in given.clocks for animal in clock.session.animals}
    for clock in (clock for clock in given.clocks if clock.session.name in own):
        clock.require_overlap(own[clock.session.name])
        parts.append(session_animals.of_events(own[clock.session.name], clock, everyone))
    log = pl.concat(parts)
    ends = [*log["session", "end"].rows(), *(end for source in given.sources for end in source.ends)]
    return session_table.spans(given.clocks, ends), log.drop("session"), notes


def _require_rows(source: Source, counts: pl.DataFrame) -> None:
    """Sessions in which nothing happened are a result. Rows that were all set aside would pass for such sessions."""
    reasons = {reason: rows for reason, rows in counts["reason", "rows"].iter_rows() if rows}
    if reasons and USED not in reasons:
        why = "; ".join(f"{reason}: {rows:,}" for reason, rows in reasons.items())
        raise InputError(
            f"none of its rows can be used ({why})",
            "Check its mapping, and observed, from, until and gaps under its [[behaviours]], or take that entry out",
            source.name,
        )


def _numbered(parts: Sequence[pl.DataFrame], genome: Genome) -> pl.DataFrame:
    """The intervals table. Each part comes in a fixed order, and its ids carry on from those of the one before."""
    placed, first = [], 0
    for part in (part for part in parts if len(part)):
        part = windows.with_whole(part.with_columns(pl.col("id").cast(pl.Int64) + first))
        placed.append(windows.shared_out(genome.place(part)))
        first = part.select(pl.col("id").max()).item() + 1
    return stack(placed, INTERVALS)


def _marked(
    study: Study, coverage: pl.DataFrame, events: pl.DataFrame, stays: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """The coverage with the time that is excluded or spent away marked, and notes on exclusions that mark nothing."""
    excluded, notes = list(_excluded(study, stays)), list[str]()
    for number, (part, (picks, _)) in enumerate(zip(study.exclude, excluded, strict=True), 1):
        notes += relevance.idle_exclusion(number, part, coverage.filter(picks), study.timezone)
    coverage = covering.mark(coverage, excluded, covering.EXCLUDED)
    coverage = covering.mark(coverage, _away(events), covering.AWAY)
    _check_cages(coverage)
    return coverage, notes


def merge(study: Study, coverages: Sequence[pl.DataFrame], given: Inputs) -> tuple[dict[str, pl.DataFrame], list[str]]:
    """The tables `genome`, `coverage`, `intervals`, `animals` and `sessions`, the sources' `quality`, and notes."""
    placed = stack(coverages, COVERAGE)
    tables = [table for source in given.sources for table in (source.sessions, source.coded.rows)]
    if placed.is_empty() and not any(map(len, tables)):
        for source in given.sources:
            _require_rows(source, pl.DataFrame(list(source.coded.set_aside.items()), ["reason", "rows"], orient="row"))
        raise InputError("no clip has any recorded time", "Check files, from and until under [[recordings]]")

    # Who lived where, and which events concern them.
    ours, zone = _names(study, placed, given.sources), study.timezone
    column_notes = _unread(study, given, ours)
    tested = session_table.animal_factors(study.session_rows)
    factors, others, animal_notes = animals.members(
        given.logs.animals, ours["animal"], given.sources, study.ignored, tested
    )
    sessions, cues, session_notes = _of_sessions(given)
    ignored, homes = [*study.ignored, *others], {animal: own.get("cage") for animal, own in factors.items()}
    genome = _genome(placed, [sessions], zone)
    filmed = genome.to_line(placed)
    stays = _stays(study, filmed, genome.from_axes(sessions), homes)
    watched = relevance.watched_time(filmed, given.sources, zone)
    logged_events, event_notes = _events(study, given.logs.events, watched, stays, ignored)
    events, cut_notes = relevance.cut(logged_events, watched, study.analysis, zone)
    genome = _genome(placed, [events, sessions, cues, *tables], zone)
    sessions = genome.from_axes(sessions)
    if len(sessions):  # those with no date have only now got their place on the line
        stays = _stays(study, genome.to_line(placed), sessions, homes)
        cues = eventing.assign(genome.from_axes(cues), stays, ignored)[0]
        events = pl.concat([events, cues.with_columns(pl.col("id") + events["id"].n_unique())], how="diagonal_relaxed")

    # When each animal was recorded or observed.
    observed = [bouts.observed(source, genome, stays) for source in given.sources]
    coverage = pl.concat([genome.to_line(placed), *observed], how="diagonal_relaxed")
    coverage, exclusion_notes = _marked(study, coverage, events, stays)
    gap_notes = [note for source in given.sources for note in relevance.idle_gaps(source, zone)]
    # In a cage of unnamed animals, the camera goes on seeing the cage mates of one that is away.
    unnamed = list({clip.cage for clip in given.clips if clip.animals.headcount})
    absences.check(
        logged_events.remove(pl.col("animal").is_in(unnamed)), coverage.drop_nulls("clip"), given.samples, genome
    )

    # The bouts within that time, and the phases.
    kept = [bouts.kept(source, genome, coverage) for source in given.sources]
    for source, (_, counts) in zip(given.sources, kept, strict=True):
        _require_rows(source, counts)
    phases, phase_notes = relevance.phases(given.logs.phases, watched)
    phases = stack([phases, *map(bouts.phases, given.sources)], LOG)
    phases = eventing.assign(phases, stays, ignored)[0].with_columns(value=pl.lit(None, pl.Float64))
    parts = [events.with_columns(category=pl.lit("event")), *(rows for rows, _ in kept)]
    merged = {
        "genome": pl.DataFrame({"chrom": list(genome.sizes), "length": list(genome.sizes.values())}),
        "coverage": conform(genome.place(coverage), COVERAGE).sort(pl.all()),
        "intervals": _numbered([*parts, phases.with_columns(category=pl.lit("phase"))], genome),
        "animals": animals.table(factors, stays),
        "sessions": session_table.stored(study.session_rows, sessions, genome),
        "quality": stack((counts for _, counts in kept), QUALITY),
    }
    event_notes += [*session_notes, *cut_notes]
    return merged, [*column_notes, *animal_notes, *event_notes, *exclusion_notes, *gap_notes, *phase_notes]
