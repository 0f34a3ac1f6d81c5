"""The stages in order: plan, each clip, each day, merge, export."""

import os
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.progress import Progress, silent
from behavgenome.core.study import Study
from behavgenome.core.tables import QUALITY, stack
from behavgenome.pipeline import (
    clip_stage,
    day_stage,
    export_stage,
    logs,
    merge_stage,
    plan,
    provenance,
    reconcile,
    sources,
    videos,
    zone_table,
)
from behavgenome.pipeline.account import Account, clip_notes
from behavgenome.pipeline.jobs import ClipJob, ClipResult, ClipResults, DayResult
from behavgenome.pipeline.video import marker_days
from behavgenome.pipeline.video import track as tracking
from behavgenome.readers import ratings, study_file
from behavgenome.readers.files import read_bytes
from behavgenome.store.build import Build, building
from behavgenome.store.cache import Cache
from behavgenome.store.exports import Extras
from behavgenome.store.output import STUDY, Location, Output, samples_file, table_file
from behavgenome.view import igv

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
                if not str(error.file).startswith(str(base / job.files[0])) and len(job.files) == 1:
                    raise  # the fault is in a zone map or a mapping, and not in this clip
                faults.append(error)
                clips.append(clip_stage.failed(job, error.problem))
            if len(faults) >= _FAULTS_SHOWN and not keep_going:
                break
    finally:
        pool.shutdown(cancel_futures=True)
    if faults and not (keep_going and len(faults) < len(jobs)):
        raise _all_faults(faults, len(faults) < len(clips))
    return clips


def _all_faults(faults: Sequence[InputError], others_read: bool) -> InputError:
    first, *rest = faults
    more = "".join(
        f".\n{str(fault).removesuffix('.')}" for fault in rest[:_FAULTS_SHOWN] if fault.remedy != first.remedy
    )
    alike = [fault.file for fault in rest if fault.remedy == first.remedy and fault.file != first.file]
    more = f". The same goes for {listing(alike, 3)}" * bool(alike) + more
    hint = ".\nTo go on without bad files, and count their time as not recorded, add --keep-going" * others_read
    first.remedy += more + hint
    return first


def _sample_days(
    study: Study, clips: Sequence[ClipResult], build: Build, cache: Cache, progress: Progress
) -> tuple[list[pl.DataFrame], list[pl.DataFrame]]:
    """Write each day's samples. Returns the days' coverage and quality tables."""
    coverage, quality = [], []
    for job in progress(day_stage.jobs(clips, reconcile.spelling(study, clips)), "Making samples"):
        day = cache.get(job, [], DayResult, partial(day_stage.run, job, cache.folder))
        shutil.copyfile(cache.folder / day.samples, build.path(samples_file(job.chrom)))
        coverage.append(pl.read_parquet(cache.folder / day.coverage, glob=False))
        quality.append(pl.read_parquet(cache.folder / day.quality, glob=False))
    counts = [(c.source, c.name, None, None, reason, rows) for c in clips for reason, rows in c.set_aside.items()]
    return coverage, [*quality, pl.DataFrame(counts, schema=QUALITY, orient="row")]


def _store(build: Build, tables: dict[str, Any]) -> None:
    for name, table in tables.items():
        table.write_parquet(build.path(table_file(name)))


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
    if not (study.recordings or study.behaviours):
        problem = "the study has no [[recordings]] and no [[behaviours]]"
        raise InputError(problem, "Add one, or let behavgenome init write the file")
    notes = list(notes)
    study = tracking.with_detections(study, base, out, notes)
    events, phases, factors = (
        logs.events(study, base, notes),
        logs.phases(study, base, notes),
        logs.factors(study, base),
    )
    rated = ratings.read_all(study.ratings, base)
    maps = plan.zone_maps(study, base)
    jobs, files = plan.clip_jobs(study, base, maps)
    with building(out) as build:
        cache = Cache(out)
        clips = reconcile.with_cage_mates(_read_clips(jobs, base, cache, keep_going, progress))
        reconcile.check(study, clips)
        zones = zone_table.build(study, maps, clips, notes)
        coverage, quality = _sample_days(study, marker_days.screened(study, clips, notes), build, cache, progress)

        named = {animal for table in coverage for animal in table["animal"].drop_nulls().unique()}
        watched = sources.read(study, base, [*sorted(named), *factors], guess)
        study = study.model_copy(update={"behaviours": [source.settings for source in watched]})
        tables = merge_stage.merge(study, coverage, merge_stage.Logged(events, phases, factors, watched), notes)
        build.path(STUDY).write_text(study.model_dump_json(by_alias=True, indent=1), encoding="utf-8")
        quality.append(tables.pop("quality"))
        filmed = videos.table(study, base, out, clips, notes)
        _store(build, {**tables, "zones": zones, "ratings": rated, "videos": filmed})

        staged = Output(build.aside, tables)
        exported = export_stage.run(build, staged, zone_table.by_cage(zones, clips), extras, progress)
        counts = stack([*quality, exported["quality"]], QUALITY).sort(pl.all())
        _store(build, exported | {"quality": counts})
        igv.write(build, staged)
        inputs = [*(file for job in jobs for file in job.files), *(str(f) for source in watched for f in source.files)]
        kept = build.commit(provenance.describe(study, base, inputs, extras))
        cache.prune()

        notes += [*clip_notes(study, clips), *(note for source in watched for note in source.coded.notes)]
        if unused := sorted(files - {clip.file for clip in clips}):
            notes.append(f"{counted(len(unused), 'file')} held nothing within from and until: {listing(unused, 3)}.")
        notes += [f"Outputs that were changed by hand are kept as {listing(kept)}."] * bool(kept)
        return Account.of(Output(out, tables), clips, notes)
