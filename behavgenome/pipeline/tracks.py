"""The stages in order: plan, each clip, each day, merge, export."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from behavgenome.core.errors import InputError, listing
from behavgenome.core.progress import Progress, silent
from behavgenome.core.study import Study
from behavgenome.pipeline import (
    assembly,
    clip_stage,
    day_stage,
    plan,
    provenance,
    reconcile,
    zone_table,
)
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.jobs import ClipJob, ClipResult, ClipResults, DayResult
from behavgenome.pipeline.video import marker_days
from behavgenome.pipeline.video import track as tracking
from behavgenome.readers import study_file
from behavgenome.readers.files import read_bytes
from behavgenome.store.build import building
from behavgenome.store.cache import Cache
from behavgenome.store.exports import Extras
from behavgenome.store.output import Location, Output

_THREADS = min(os.cpu_count() or 1, 8)
_FAULTS_SHOWN = 5


def tracks(
    study: Location,
    out: Location,
    *,
    bgzip: bool = False,
    gff: bool = False,
    keep_going: bool = False,
    progress: Progress = silent,
) -> Account:
    """Turn a study into tables, tracks, a genome and an IGV session in the folder `out`.

    `bgzip` also writes tabix-indexed tracks, and `gff` GFF3. With `keep_going`, a file that cannot be read is
    named, and its time counts as not recorded.
    """
    path = Path(study) / "study.toml" if Path(study).is_dir() else Path(study)
    try:
        return make(
            study_file.read(path),
            path.parent,
            Path(out),
            extras=Extras(bgzip, gff),
            keep_going=keep_going,
            progress=progress,
        )
    except InputError as error:
        raise error.within(path) from None


def is_own_fault(error: InputError, job: ClipJob, base: Path) -> bool:
    """Whether the fault is in this clip, and not in a zone map or a mapping."""
    return str(error.file).startswith(str(base / job.files[0])) or len(job.files) > 1


def _read_clips(
    jobs: Sequence[ClipJob], base: Path, cache: Cache, keep_going: bool, progress: Progress
) -> list[ClipResult]:
    def read(job: ClipJob) -> ClipResults:
        inputs = [base / file for file in job.files]
        try:
            return cache.get(job, inputs, ClipResults, partial(clip_stage.run, job, base))
        except FileNotFoundError:
            read_bytes(inputs[0])  # a broken link gets the message of any missing file
            raise

    clips, faults = [], []
    pool = ThreadPoolExecutor(_THREADS)
    try:
        for job, future in progress([(job, pool.submit(read, job)) for job in jobs], "Reading clips"):
            try:
                clips += future.result().clips
            except InputError as error:
                if not is_own_fault(error, job, base):
                    raise
                faults.append(error)
                clips.append(clip_stage.failed(job, error.problem))
            if len(faults) >= _FAULTS_SHOWN and not keep_going:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    if faults and not (keep_going and len(faults) < len(jobs)):
        raise all_faults(faults, len(faults) < len(clips))
    return clips


def all_faults(faults: Sequence[InputError], others_read: bool) -> InputError:
    first, *rest = faults
    more = "".join(
        f".\n{str(fault).removesuffix('.')}" for fault in rest[:_FAULTS_SHOWN] if fault.remedy != first.remedy
    )
    alike = [fault.file for fault in rest if fault.remedy == first.remedy and fault.file != first.file]
    more = f". The same goes for {listing(alike, 3)}" * bool(alike) + more
    hint = ".\nTo go on without bad files, and count their time as not recorded, add --keep-going" * others_read
    first.remedy += more + hint
    return first


def _sample_days(study: Study, clips: Sequence[ClipResult], cache: Cache, progress: Progress) -> dict[str, DayResult]:
    jobs = progress(day_stage.jobs(clips, reconcile.spelling(study, clips)), "Making samples")
    days = ((job.chrom, cache.get(job, [], DayResult, partial(day_stage.run, job, cache.folder))) for job in jobs)
    return {chrom: day_stage.located(day, cache.folder) for chrom, day in days}


def make(
    study: Study,
    base: Path,
    out: Path,
    *,
    extras: Extras = Extras(),
    keep_going: bool = False,
    progress: Progress = silent,
    notes: Sequence[str] = (),
    guess: bool = False,
) -> Account:
    """`tracks`, for a study whose paths start from `base`. With `guess`, observed time need not be stated."""
    notes = list(notes)
    study = tracking.with_detections(study, base, out, notes)
    given = assembly.read(study, base, notes)
    maps = plan.zone_maps(study, base)
    jobs, files = plan.clip_jobs(study, base, maps)
    with building(out) as build:
        cache = Cache(out)
        clips = reconcile.with_cage_mates(_read_clips(jobs, base, cache, keep_going, progress))
        reconcile.check(study, clips)
        zones = zone_table.build(study, maps, clips, notes)
        clips = marker_days.screened(study, clips, notes)
        days = _sample_days(study, clips, cache, progress)
        tracked = assembly.Tracked(clips, zones, days, files)
        whole = assembly.write(build, given, tracked, out, extras, notes, progress, guess)
        inputs = [*(file for job in jobs for file in job.files), *whole.files]
        kept = build.commit(provenance.describe(whole.study, base, inputs, extras))
        cache.prune()
        notes += [f"Outputs that were changed by hand are kept as {listing(kept)}."] * bool(kept)
        return Account.of(Output(out, whole.tables), clips, notes)
