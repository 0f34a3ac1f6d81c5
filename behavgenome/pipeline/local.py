"""The stages in order: plan, each clip, each day, merge, export."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from behavgenome.core import threads
from behavgenome.core.errors import InputError, listing
from behavgenome.core.study import Study
from behavgenome.core.threads import Progress
from behavgenome.pipeline import clip, plan, reconcile
from behavgenome.pipeline import day as day_stage
from behavgenome.pipeline import inputs as provenance
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.jobs import ClipJob, ClipResult, ClipResults, DayJob, DayResult
from behavgenome.pipeline.merge import assembly, relevance
from behavgenome.store.build import Build
from behavgenome.store.cache import Cache
from behavgenome.store.output import Output
from behavgenome.store.track_files import Extras

_FAULTS_SHOWN = 5


def is_own_fault(error: InputError, job: ClipJob, base: Path) -> bool:
    """Whether the fault is in this clip, and not in a setting, a zone map or a mapping."""
    own = str(error.file).startswith(str(base / job.files[0])) or len(job.files) > 1
    return own and not error.is_about_settings


def _read_clips(
    jobs: Sequence[ClipJob], base: Path, cache: Cache, keep_going: bool, progress: Progress
) -> list[ClipResult]:
    def read(job: ClipJob) -> ClipResults | InputError:
        inputs = [base / file for file in job.files]
        try:
            return cache.get(job.model_dump_json(), inputs, ClipResults, partial(clip.run, job, base))
        except InputError as error:
            if not is_own_fault(error, job, base):
                raise
            return error

    clips, faults = [], []
    # A clip spends about half its time waiting for the disk or for polars.
    with closing(threads.each(read, jobs, progress, "Reading clips", per_core=2)) as results:
        for job, result in zip(jobs, results, strict=True):
            if isinstance(result, InputError):
                faults.append(result)
                clips.append(clip.failed(job, result.problem))
            else:
                clips += result.clips
            if len(faults) >= _FAULTS_SHOWN and not keep_going:
                break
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
    def sample(job: DayJob) -> tuple[str, DayResult]:
        day = cache.get(job.model_dump_json(), [], DayResult, partial(day_stage.run, job, cache.folder))
        return job.chrom, day_stage.located(day, cache.folder)

    jobs = day_stage.jobs(clips, reconcile.spelling(study, clips))
    return dict(threads.each(sample, jobs, progress, "Making samples"))


def run(
    build: Build,
    study: Study,
    base: Path,
    extras: Extras,
    keep_going: bool,
    progress: Progress,
    notes: list[str],
    guess: bool,
) -> tuple[Account, list[str]]:
    """Make the folder's files and commit them. Also returns the names under which edited ones were kept."""
    given, maps = assembly.read(study, base, notes), plan.zone_maps(study, base)
    jobs, files = plan.clip_jobs(study, base, maps)
    if given.logs.events["problem"].count():
        relevance.refuse_early(given.logs.events, plan.starts(jobs))
    clips, zones, found = reconcile.settle(study, maps, _read_clips(jobs, base, build.cache, keep_going, progress))
    notes += found
    tracked = assembly.SampledDays(clips, zones, _sample_days(study, clips, build.cache, progress), files)
    whole = assembly.write(build, given, tracked, build.out, extras, notes, progress, guess)
    kept = build.commit(provenance.describe(whole.study, base, (file for job in jobs for file in job.files), extras))
    build.cache.prune()
    return Account.of(Output(build.out, whole.tables, whole.study), clips, notes), kept
