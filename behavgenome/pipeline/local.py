"""The stages on this computer: clips and days side by side in threads, and each result kept in the cache."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from behavgenome.core import threads
from behavgenome.core.study import Study
from behavgenome.core.threads import Progress
from behavgenome.pipeline import clip, day, inputs, stages
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.jobs import ClipJob, ClipResults, DayJob, DayResult
from behavgenome.pipeline.merge.assembly import SampledDays
from behavgenome.pipeline.stages import Options, Reading
from behavgenome.store.build import Build, building, changed_note
from behavgenome.store.cache import Cache, InFolder
from behavgenome.store.record import written


def _read_clips(
    jobs: Sequence[ClipJob], base: Path, cache: Cache, keep_going: bool, progress: Progress
) -> list[Reading]:
    """Unless it is to keep going, it stops once there are enough faults to show."""

    def read(job: ClipJob) -> Reading:
        files, stage = [base / file for file in job.files], partial(clip.run, job, base)
        return stages.read_or_fail(job, base, lambda: cache.get(job.model_dump_json(), files, ClipResults, stage))

    readings, faults = [], 0
    # A clip spends about half its time waiting for the disk or for polars.
    with closing(threads.each(read, jobs, progress, "Reading clips", per_core=2)) as results:
        for reading in results:
            readings.append(reading)
            faults += reading.fault is not None
            if faults >= stages.FAULTS_SHOWN and not keep_going:
                break
    return readings


def _sample_days(jobs: Sequence[DayJob], cache: Cache, progress: Progress) -> dict[str, DayResult]:
    def sample(job: DayJob) -> tuple[str, DayResult]:
        result = cache.get(job.model_dump_json(), [], DayResult, partial(day.run, job, cache.folder))
        return job.chrom, day.located(result, cache.folder)

    return dict(threads.each(sample, jobs, progress, "Making samples"))


def _all_stages(
    build: Build, study: Study, base: Path, options: Options, progress: Progress
) -> tuple[Account, list[str]]:
    """Make the folder's files and commit them. Also returns the names under which edited ones were kept."""
    given = stages.read_tables(study, base)
    plan = stages.plan(given)
    readings = _read_clips(plan.jobs, base, build.cache, options.keep_going, progress)
    settled = stages.settle(study, plan.maps, stages.accept(readings, options.keep_going, "add --keep-going"))
    days = _sample_days(settled.days, build.cache, progress)
    sampled = SampledDays(settled.clips, settled.zones, settled.notes, days, plan.found)
    output, notes = stages.write(build, given, sampled, build.out, options, progress)
    kept = build.commit(inputs.describe(output.study, base, plan.files, options.extras))
    build.cache.prune()
    return Account.of(output, settled.clips, notes), kept


class _Finished(InFolder):
    account: Account


def run(study: Study, base: Path, out: Path, options: Options, progress: Progress) -> Account:
    """Make `out` from a study whose paths start from `base`. If nothing has changed, no stage runs at all."""
    kept: list[str] = []  # it is news only once, so it stays out of the cache

    def finish(_: Path) -> _Finished:
        nonlocal kept
        account, kept = _all_stages(build, study, base, options, progress)
        return _Finished(account=account, outputs=written(out, added=False))

    files = [os.path.join(base, name) for name in inputs.everything(study, base)]  # noqa: PTH118
    job = repr((study.model_dump_json(exclude_unset=True), base, out, out.resolve(), options, files, inputs.versions()))
    with building(out) as build:
        account = build.cache.get(job, files, _Finished, finish, reuse=bool(build.previous.get("complete"))).account
    return replace(account, notes=account.notes + changed_note(kept))
