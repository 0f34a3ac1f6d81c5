"""Time a raw clip, or cut it into its cameras, as `behavgenome video prepare` does."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.names import file_name
from behavgenome.formats import tsv
from behavgenome.pipeline import clip as clip_stage
from behavgenome.pipeline import day as day_stage
from behavgenome.pipeline import inputs, reconcile
from behavgenome.pipeline.jobs import ClipJob, ClipResult, DayJob, DayResult
from behavgenome.pipeline.local import all_faults, is_own_fault
from behavgenome.pipeline.merge import assembly
from behavgenome.reporting.page import report
from behavgenome.stats import _registry as quick
from behavgenome.store.build import building
from behavgenome.store.output import Output
from behavgenome.video import _libraries as libraries
from behavgenome.video._files import DamagedError
from behavgenome.video._track.model import Model
from behavgenome.video._track.step import track_clip
from behavgenome.workflow.nextflow import messages, staging
from behavgenome.workflow.nextflow.messages import OUT, RESULT, Fault, MergeTask, ScheduleTask, Settled
from behavgenome.workflow.nextflow.plan import run as plan_studies
from behavgenome.workflow.nextflow.publish import run as publish
from behavgenome.workflow.query.intersection import summary
from behavgenome.workflow.query.question import Question


def prepare(job: bytes) -> None:
    libraries.require(libraries.CODECS)
    from behavgenome.video._prepare import retime

    task = messages.PrepareTask.model_validate_json(job)
    video = messages.named(task.names, messages.staged("files"), Path("named"))[0]
    OUT.mkdir()
    try:
        retime.prepare_clip(video, OUT / "clip.mp4", retime.Pace(task.seconds, task.fps), task.split)
    except DamagedError:
        for path in retime.outputs(OUT / "clip.mp4", task.split):
            path.write_bytes(b"")  # tracking then marks the clip as failed


def track(job: bytes) -> None:
    task = messages.TrackTask.model_validate_json(job)
    model, files = Model(Path("model.pt"), task.device), messages.staged("files")
    OUT.mkdir()
    # Stored detections are staged after the videos. Tracking then keeps or replaces them as it does under `run`.
    for number, stored in zip(task.stored, files[len(task.names) :], strict=True):
        shutil.copyfile(stored, OUT / f"{number}.parquet")
    for number, video in enumerate(messages.named(task.names, files, Path("named"))):
        track_clip(video, OUT / f"{number}.parquet", model, task.settings)


def _under_own_names(job: ClipJob, number: int, files: Iterator[Path]) -> ClipJob:
    return job.model_copy(
        update={"files": list(map(str, messages.named(job.files, files, Path("named", str(number)))))}
    )


def _read(job: ClipJob, here: ClipJob, prefix: Path, faults: list[Fault]) -> list[ClipResult]:
    try:
        return [clip.model_copy(update={"file": job.files[0]}) for clip in clip_stage.run(here, Path(), prefix).clips]
    except InputError as error:
        own = is_own_fault(error, here, Path())
        error.file = file = str(error.file).replace(str(Path(here.files[0]).parent), str(Path(job.files[0]).parent), 1)
        if not own:
            raise
        faults.append(Fault(problem=error.problem, remedy=error.remedy, file=file, row=error.row))
        return [clip_stage.failed(job, error.problem)]


def clips(job: bytes) -> None:
    """A clip that cannot be read does not fail the task: `schedule` decides whether the study goes on."""
    files, faults = iter(messages.staged("files")), list[Fault]()
    OUT.mkdir()
    jobs = enumerate(messages.ClipsTask.model_validate_json(job).jobs)
    clips = [_read(one, _under_own_names(one, n, files), OUT / str(n), faults) for n, one in jobs]
    messages.save(messages.Read(clips=clips, faults=faults))


ZONES = "zones.parquet"


def _clips(job: ScheduleTask) -> list[ClipResult]:
    """The clips in the plan's order. A tally's name starts with the number of its batch."""
    batches = [messages.Read.model_validate_json(path.read_bytes()) for path in messages.staged("clips")]
    faults = [InputError(**dict(fault)) for batch in batches for fault in batch.faults]
    if faults and not (job.keep_going and len(faults) < len(job.order)):
        error = all_faults(faults, others_read=False)
        error.remedy += ". To count their time as not recorded, leave --keep_going true" * (
            len(faults) < len(job.order)
        )
        raise error
    waiting = [iter(batch.clips) for batch in batches]
    return [
        clip.model_copy(update={"tallies": {chrom: f"{number}/{name}" for chrom, name in clip.tallies.items()}})
        for number in job.order
        for clip in next(waiting[number])
    ]


def _day(job: ScheduleTask, day: DayJob) -> dict[str, Any]:
    """A day's task numbers just the batches that feed it, so that other days leave its job as it is."""
    places: dict[str, int] = {}

    def renumbered(clip: ClipResult) -> ClipResult:
        batch, _, name = clip.tallies.get(day.chrom, "").partition("/")
        tallies = {day.chrom: f"clips{places.setdefault(batch, len(places) + 1)}/{name}"} if name else {}
        return clip.model_copy(update={"tallies": tallies})

    own = messages.DayTask(code=job.code, day=day.model_copy(update={"clips": list(map(renumbered, day.clips))}))
    return {"id": day.chrom, "job": own.text(), "needs": [job.batches[int(batch)] for batch in places]}


def _schedule(job: ScheduleTask) -> list[dict[str, Any]]:
    clips, zones, notes = reconcile.settle(job.study, job.maps, _clips(job))
    days = day_stage.jobs(clips, reconcile.spelling(job.study, clips))
    messages.save(messages.Settled(clips=clips, notes=notes))
    zones.write_parquet(OUT / ZONES)
    return [_day(job, day) for day in days]


def schedule(job: bytes) -> None:
    OUT.mkdir()
    try:
        messages.announce(days=_schedule(ScheduleTask.model_validate_json(job)))
    except InputError as error:
        messages.announce(error=str(error))


def day(job: bytes) -> None:
    day = messages.DayTask.model_validate_json(job).day
    OUT.mkdir()
    messages.save(day_stage.run(day, Path(), OUT / day.chrom))


_SETTLED = Path("settled")


def _days() -> dict[str, DayResult]:
    days = (
        day_stage.located(DayResult.model_validate_json((f / RESULT).read_bytes()), f) for f in messages.staged("days")
    )
    return {Path(day.samples).stem: day for day in days}


def _merge(job: MergeTask, root: Path) -> None:
    files = [*((name, None) for name in job.videos), *zip(job.files, messages.staged("files"), strict=True)]
    base, notes = staging.mirror(root, Path(job.base), files), list(job.notes)
    given = assembly.read(job.study, base, notes)
    settled = Settled.model_validate_json((_SETTLED / RESULT).read_bytes())
    notes += settled.notes
    tracked = assembly.SampledDays(settled.clips, pl.read_parquet(_SETTLED / ZONES), _days(), job.found)
    with building(OUT) as build:
        whole = assembly.write(build, given, tracked, root / job.out.lstrip("/"), job.extras, notes)
        build.commit(inputs.describe(whole.study, base, [], job.extras) | {"inputs": job.inputs})
        shutil.rmtree(build.cache.folder)  # Nextflow keeps whole tasks instead
    messages.save(Settled(clips=settled.clips, notes=[note.replace(str(root), "") for note in notes]))


def merge(job: bytes) -> None:
    root = Path("mirror").resolve()
    try:
        _merge(MergeTask.model_validate_json(job), root)
    except InputError as error:
        error.file = error.file and str(error.file).removeprefix(str(root))
        raise


_USUAL = ("location", "behaviour")


def _table(output: Output, track: str) -> pl.DataFrame | None:
    """The tables of `behavgenome intersect --table` for each label that concerns the track, one below the other."""
    events, owners = output.whole("event"), [found.animals for found in output.find_tracks(track.partition(":")[0])]
    if all(owners):
        events = events.filter(pl.col("animal").is_in([animal for animals in owners for animal in animals]))
    tables = [summary(output.folder, Question(label, track)) for label in events["label"].unique().sort()]
    return pl.concat(tables, how="diagonal_relaxed") if tables else None


def intersect(job: bytes) -> None:
    output, asked = Output.open(staging.MERGED), messages.IntersectTask.model_validate_json(job).tracks
    usual = [kind for kind in _USUAL if any(track.kind == kind for track in output.tracks)]
    lines = []
    with building(messages.OUT) as build:
        for track in usual if asked is None else [] if asked == ["none"] else asked:
            if (table := _table(output, track)) is not None:
                name = f"intersections/{file_name(track)}.tsv"
                build.path(name).write_text(tsv.render(table), encoding="utf-8")
                lines.append(f"{track} during each event ({name})")
        build.add("intersections")
    messages.save(messages.Found(lines=lines))


def analyse(job: bytes) -> None:
    share = slice(*messages.AnalyseTask.model_validate_json(job).share)
    messages.save(messages.Found(lines=quick.run(staging.MERGED, share=share, to=messages.OUT)))


def write_report(job: bytes) -> None:
    whole = Path("whole")
    staging.overlay([staging.MERGED, *messages.staged("parts")], whole)
    before = staging.record(whole)["added"]
    report(whole)
    staging.add(whole, messages.OUT, but=before)
    messages.save(messages.Found(lines=[]))


STEPS = {
    "plan": plan_studies,
    **{step.__name__: step for step in (prepare, track, clips, schedule, day, merge, intersect, analyse)},
    "report": write_report,
    "publish": publish,
}
