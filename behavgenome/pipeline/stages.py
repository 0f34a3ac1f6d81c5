"""The stages, in their order. `local` and Nextflow's tasks both call these, and so give the same bytes.

    read_tables -> plan -> read_or_fail, for each clip -> accept -> settle -> day.run, for each day -> write

A runner decides only where and when each one runs, and how its result gets to the next.
"""

import json
import shutil
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, listing
from behavgenome.core.privacy import shared_settings
from behavgenome.core.study import Study
from behavgenome.core.tables import QUALITY, stack
from behavgenome.core.threads import Progress, silent
from behavgenome.pipeline import account, clip, day, export, reconcile, sessions, zone_table
from behavgenome.pipeline import plan as planning
from behavgenome.pipeline.jobs import ClipJob, ClipResult, ClipResults, DayJob
from behavgenome.pipeline.merge import assembly, logs, relevance, sendable
from behavgenome.pipeline.merge.assembly import SampledDays, StudyInputs
from behavgenome.readers import ratings
from behavgenome.sampling.zones import ZoneMap
from behavgenome.store import igv
from behavgenome.store.build import Build
from behavgenome.store.output import LOG_NOTES, STUDY, Output, samples_file, table_file
from behavgenome.store.track_files import Extras

FAULTS_SHOWN = 5


class Options(NamedTuple):
    """What a run is told beside its study."""

    extras: Extras = Extras()
    keep_going: bool = False  # past a clip that cannot be read
    guess: bool = False  # the observed time of a source that does not state it
    notes: tuple[str, ...] = ()  # from what came before the stages, such as tracking; they head the account's


def read_tables(study: Study, base: Path) -> StudyInputs:
    """It comes first, so that a fault in a small table stops a run before any long work."""
    if not (study.recordings or study.behaviours or any(row.behaviour or row.signal for row in study.session_rows)):
        if study.sessions:
            problem = "no session has a tracker, behaviour or signal file"
            raise InputError(problem, "Name them in columns with those headings", base / study.sessions.file)
        problem = "the study has no [[recordings]] and no [[behaviours]]"
        raise InputError(problem, "Add one, or let behavgenome init write the file")
    if any(not table.file for table in (*study.events, *study.behaviours)):
        raise InputError("an [[events]] or [[behaviours]] names no file", 'Add a line such as file = "log.csv"')
    return StudyInputs(study, base, logs.read(study, base), ratings.read_all(study.ratings, base))


class Plan(NamedTuple):
    maps: list[ZoneMap]
    jobs: list[ClipJob]
    found: set[str]  # the tracker files, whether or not they fall within from and until

    @property
    def files(self) -> list[str]:
        return [file for job in self.jobs for file in job.files]


def plan(given: StudyInputs, coming: Collection[str] = ()) -> Plan:
    """A job for each clip. `coming` are detections files that tracking has yet to write."""
    maps = planning.zone_maps(given.study, given.base)
    jobs, found = planning.clip_jobs(given.study, given.base, maps, coming)
    if given.logs.events["problem"].count():  # finding the starts of a long study's clips takes time
        relevance.refuse_early(given.logs.events, planning.starts(jobs))
    return Plan(maps, jobs, found)


class Reading(NamedTuple):
    """What came of one job. After a fault, its one clip is marked as failed."""

    clips: list[ClipResult]
    fault: InputError | None = None


def read_or_fail(job: ClipJob, base: Path, read: Callable[[], ClipResults]) -> Reading:
    """`read` calls `clip.run`, or fetches its result. A fault in a setting, a zone map or a mapping is raised."""
    try:
        return Reading(read().clips)
    except InputError as error:
        is_in_the_clip = str(error.file).startswith(str(base / job.files[0])) or len(job.files) > 1
        if error.is_about_settings or not is_in_the_clip:
            raise
        return Reading([clip.failed(job, error.problem)], error)


def accept(readings: Sequence[Reading], keep_going: bool, how_to_go_on: str) -> list[ClipResult]:
    """The clips, unless their faults stop the run. They then make one error, which may end with `how_to_go_on`."""
    faults = [reading.fault for reading in readings if reading.fault]
    some_were_read = len(faults) < len(readings)
    if not faults or (keep_going and some_were_read):
        return [one for reading in readings for one in reading.clips]
    first, *rest = faults
    remedies = [first.remedy]
    if alike := [fault.file for fault in rest if fault.remedy == first.remedy and fault.file != first.file]:
        remedies[0] += f". The same goes for {listing(alike, 3)}"
    remedies += [str(fault).removesuffix(".") for fault in rest[:FAULTS_SHOWN] if fault.remedy != first.remedy]
    if some_were_read:
        remedies.append(f"To go on without bad files, and count their time as not recorded, {how_to_go_on}")
    first.remedy = ".\n".join(remedies)
    raise first


class Settled(NamedTuple):
    clips: list[ClipResult]
    zones: pl.DataFrame
    notes: list[str]
    days: list[DayJob]


def settle(study: Study, maps: Sequence[ZoneMap], clips: Sequence[ClipResult]) -> Settled:
    """Check the clips against each other, and give each day a job."""
    clips, zones, notes = reconcile.settle(study, maps, clips)
    return Settled(
        clips, zones, [*notes, *sessions.notes(study, clips)], day.jobs(clips, reconcile.spelling(study, clips))
    )


def write(
    build: Build, given: StudyInputs, sampled: SampledDays, out: Path, options: Options, progress: Progress = silent
) -> tuple[Output, list[str]]:
    """Merge and export into `build`, for a folder that will lie at `out`. The caller commits it.

    Returns that folder with its tables in memory, and the notes for the account.
    """
    for chrom, samples in sampled.samples.items():
        shutil.copyfile(samples, build.path(samples_file(chrom)))
    study, tables, log_notes, merge_notes = assembly.merge(given, sampled, out, options.guess)

    zones = zone_table.by_cage(sampled.zones, sampled.clips)
    exported = export.run(build, Output(build.aside, tables, study), sampled.samples, zones, options.extras, progress)
    tables |= exported | {"quality": stack([tables["quality"], exported["quality"]], QUALITY).sort(pl.all())}
    output = Output(build.aside, tables, study)

    earlier = [*options.notes, *given.logs.notes, *sampled.notes, *merge_notes]
    notes = account.all_notes(earlier, output, sampled.clips, sampled.found, options.guess)
    account.require_used_rows(tables["quality"], sampled.clips, notes)
    tables["notes"] = sendable.notes(notes, study, given.base, sampled.found, log_notes["note"])

    build.path(STUDY).write_text(json.dumps(shared_settings(study), indent=1, ensure_ascii=False), encoding="utf-8")
    if len(log_notes):
        log_notes.write_parquet(build.path(LOG_NOTES))
    for name, table in tables.items():
        table.write_parquet(build.path(table_file(name)))
    igv.write(build, output)
    return Output(out, tables, study), notes
