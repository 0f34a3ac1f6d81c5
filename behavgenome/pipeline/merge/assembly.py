"""The study-wide end of a run: from the days and the study's own tables to the files of the output folder."""

import json
import shutil
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.privacy import shared_settings
from behavgenome.core.study import Study
from behavgenome.core.tables import QUALITY, USED, stack
from behavgenome.core.threads import Progress, silent
from behavgenome.pipeline import account, export, scores, zone_table
from behavgenome.pipeline.jobs import ClipResult, DayResult
from behavgenome.pipeline.merge import coded_sources, logs, sendable, timeline, videos
from behavgenome.readers import ratings
from behavgenome.store import igv
from behavgenome.store.build import Build
from behavgenome.store.output import LOG_NOTES, STUDY, Output, samples_file, table_file
from behavgenome.store.track_files import Extras


def _check_some_used(quality: pl.DataFrame, clips: Sequence[ClipResult], notes: Sequence[str]) -> None:
    """`notes` are the account's, which name the remedy for most reasons. Clips with no rows at all are a result."""
    tracked = quality.filter(pl.col("source").is_in({clip.source for clip in clips}), pl.col("rows") > 0)
    reasons = tracked.group_by("reason").agg(pl.sum("rows")).sort("rows", "reason", descending=[True, False])
    if len(reasons) and USED not in reasons["reason"]:
        why = "; ".join(f"{reason}: {rows:,}" for reason, rows in reasons.rows())
        raise InputError(
            f"no row of the tracker files can be used ({why})",
            ".\n".join(["Correct the study, so that some can", *(note.removesuffix(".") for note in notes)]),
        )


class StudyInputs(NamedTuple):
    """A study, the folder that its paths start from, and its small tables."""

    study: Study
    base: Path
    logs: logs.Logs
    ratings: pl.DataFrame


class SampledDays(NamedTuple):
    """What the clips and days came to."""

    clips: Sequence[ClipResult]
    zones: pl.DataFrame
    days: Mapping[str, DayResult]  # with whole paths
    found: Collection[str]  # the tracker files, whether or not they fall within from and until


class MergedStudy(NamedTuple):
    study: Study  # with its mappings' defaults
    tables: dict[str, pl.DataFrame]


def read(study: Study, base: Path, notes: list[str]) -> StudyInputs:
    """It comes first, so that a fault in a small table stops a run before any long work."""
    if not (study.recordings or study.behaviours):
        problem = "the study has no [[recordings]] and no [[behaviours]]"
        raise InputError(problem, "Add one, or let behavgenome init write the file")
    if any(not table.file for table in (*study.events, *study.behaviours)):
        raise InputError("an [[events]] or [[behaviours]] names no file", 'Add a line such as file = "log.csv"')
    logged = logs.read(study, base)
    notes += logged.notes
    return StudyInputs(study, base, logged, ratings.read_all(study.ratings, base))


def _add_days(build: Build, tracked: SampledDays) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    """Put each day's samples in place. Returns the days' coverage and quality tables."""
    coverage, quality = [], []
    for chrom, day in tracked.days.items():
        shutil.copyfile(day.samples, build.path(samples_file(chrom)))
        coverage.append(pl.read_parquet(day.coverage, glob=False))
        quality.append(pl.read_parquet(day.quality, glob=False))
    counts = [(c.source, c.name, None, None, why, rows) for c in tracked.clips for why, rows in c.set_aside.items()]
    return coverage, [*quality, pl.DataFrame(counts, schema=QUALITY, orient="row")]


def _merged(
    given: StudyInputs, tracked: SampledDays, coverage: list[pl.DataFrame], notes: list[str], guess: bool
) -> MergedStudy:
    named = {animal for table in coverage for animal in table["animal"].drop_nulls().unique()}
    watched = coded_sources.read(given.study, given.base, [*sorted(named), *given.logs.factors], guess)
    watched += scores.sources(tracked.clips, sorted(named))
    study = given.study.model_copy(update={"behaviours": [source.settings for source in watched]})
    samples = {chrom: Path(day.samples) for chrom, day in tracked.days.items()}
    logged = timeline.StudyTables(given.base, given.logs, watched, tracked.clips, samples)
    tables = timeline.merge(study, coverage, logged, notes)
    notes += (note for source in watched for note in source.coded.notes)
    return MergedStudy(study, tables)


def _all_notes(so_far: Sequence[str], output: Output, tracked: SampledDays, guess: bool) -> list[str]:
    notes = [note for note in so_far if output.genome.days or note != account.NO_TIMEZONE]
    notes += account.clip_notes(output.study, tracked.clips)
    if unused := sorted(set(tracked.found) - {clip.file for clip in tracked.clips}):
        notes.append(f"{counted(len(unused), 'file')} held nothing within from and until: {listing(unused, 3)}.")
    notes += account.zone_notes(output, tracked.clips)
    return [*notes, *account.observation_notes(output.study)] if guess else notes


def write(
    build: Build,
    given: StudyInputs,
    tracked: SampledDays,
    out: Path,
    extras: Extras,
    notes: list[str],
    progress: Progress = silent,
    guess: bool = False,
) -> MergedStudy:
    """Merge and export into `build`, for a folder that will lie at `out`. The caller commits it."""
    clips, (coverage, quality) = tracked.clips, _add_days(build, tracked)
    study, tables = _merged(given, tracked, coverage, notes, guess)
    settings = json.dumps(shared_settings(study), indent=1, ensure_ascii=False)
    build.path(STUDY).write_text(settings, encoding="utf-8")
    filmed = videos.table(study, given.base, out, clips, notes)
    if len(remarks := sendable.log_notes(tables["intervals"])):
        remarks.write_parquet(build.path(LOG_NOTES))
    tables = sendable.tables(study, tables | {"zones": tracked.zones, "ratings": given.ratings, "videos": filmed})
    samples = {chrom: Path(day.samples) for chrom, day in tracked.days.items()}
    zones = zone_table.by_cage(tracked.zones, clips)
    exported = export.run(build, Output(build.aside, tables, study), samples, zones, extras, progress)
    tables |= exported | {"quality": stack([*quality, tables["quality"], exported["quality"]], QUALITY).sort(pl.all())}
    output = Output(build.aside, tables, study)
    notes[:] = _all_notes(notes, output, tracked, guess)
    _check_some_used(tables["quality"], clips, notes)
    tables["notes"] = sendable.notes(notes, study, given.base, tracked.found, remarks["note"])
    for name, table in tables.items():
        table.write_parquet(build.path(table_file(name)))
    igv.write(build, output)
    return MergedStudy(study, tables)
