"""The tasks of the Nextflow pipeline. Each takes its job as JSON, finds its inputs staged, and writes into `OUT`.

A task is a process of its own, and a study may have thousands, so each imports what it needs when it runs.
"""

import shutil
from collections.abc import Callable
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.workflow.nextflow import messages
from behavgenome.workflow.nextflow.messages import MERGED, OUT


def plan(job: bytes) -> None:
    """Check every study, and list its tasks."""
    from behavgenome.workflow.nextflow.plan import list_tasks

    list_tasks(job)


def prepare(job: bytes) -> None:
    """Time a raw clip, or cut it into its cameras, as `behavgenome video prepare` does."""
    from behavgenome.video import _libraries as libraries

    libraries.require(libraries.CODECS)
    from behavgenome.video._files import DamagedError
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
    """Find the animals in a video, or in each of its cameras."""
    from behavgenome.video._track.model import Model
    from behavgenome.video._track.step import track_clip

    task = messages.TrackTask.model_validate_json(job)
    model, files = Model(Path("model.pt"), task.device), messages.staged("files")
    OUT.mkdir()
    # Stored detections are staged after the videos. Tracking then keeps or replaces them as it does under `run`.
    for number, stored in zip(task.stored, files[len(task.names) :], strict=True):
        shutil.copyfile(stored, OUT / f"{number}.parquet")
    for number, video in enumerate(messages.named(task.names, files, Path("named"))):
        track_clip(video, OUT / f"{number}.parquet", model, task.settings)


def clips(job: bytes) -> None:
    """Read a batch of clips. One that cannot be read does not fail the task: `schedule` decides whether to go on."""
    from behavgenome.workflow.nextflow.batches import read_batch

    OUT.mkdir()
    messages.save(read_batch(messages.ClipsTask.model_validate_json(job).jobs))


def schedule(job: bytes) -> None:
    """Settle the clips, and list the days' tasks. A fault goes into the list, for Nextflow to print alone."""
    from behavgenome.pipeline import stages
    from behavgenome.workflow.nextflow.batches import day_tasks, staged_readings

    task = messages.ScheduleTask.model_validate_json(job)
    OUT.mkdir()
    try:
        accepted = stages.accept(staged_readings(task.order), task.keep_going, "leave --keep_going true")
        settled = stages.settle(task.study, task.maps, accepted)
    except InputError as error:
        messages.announce(error=str(error))
        return
    messages.save(messages.NotedClips(clips=settled.clips, notes=settled.notes))
    settled.zones.write_parquet(OUT / messages.ZONES)
    messages.announce(days=day_tasks(task, settled.days))


def day(job: bytes) -> None:
    """Make the samples of one day, or of a batch of sessions."""
    from behavgenome.pipeline.day import run

    own = messages.DayTask.model_validate_json(job).days
    OUT.mkdir()
    messages.save(messages.Days(days=[run(one, Path(), OUT / one.chrom) for one in own]))


def merge(job: bytes) -> None:
    """Merge the days with the study's tables, and write the tracks."""
    from behavgenome.pipeline import inputs, stages
    from behavgenome.store.build import building
    from behavgenome.workflow.nextflow import staging
    from behavgenome.workflow.nextflow.batches import staged_days

    task, root = messages.MergeTask.model_validate_json(job), Path("mirror").resolve()
    files = [*((name, None) for name in task.videos), *zip(task.files, messages.staged("files"), strict=True)]
    options = stages.Options(task.extras, notes=tuple(task.notes))
    try:
        base = staging.mirror(root, Path(task.base), files)
        given, sampled = stages.read_tables(task.study, base), staged_days(task.found)
        with building(OUT) as build:
            output, notes = stages.write(build, given, sampled, root / task.out.lstrip("/"), options)
            build.commit(inputs.describe(output.study, base, [], task.extras) | {"inputs": task.inputs})
            shutil.rmtree(build.cache.folder)  # Nextflow keeps whole tasks instead
    except InputError as error:
        error.file = error.file and str(error.file).removeprefix(str(root))
        raise
    messages.save(messages.NotedClips(clips=sampled.clips, notes=[note.replace(str(root), "") for note in notes]))


def intersect(job: bytes) -> None:
    """Write a table of each track that was asked for during each event."""
    from behavgenome.core.names import file_name
    from behavgenome.formats import tsv
    from behavgenome.store.build import building
    from behavgenome.store.output import Output
    from behavgenome.workflow.query.intersection import during_each_event

    output, tracks = Output.open(MERGED), messages.IntersectTask.model_validate_json(job).tracks
    if tracks is None:
        tracks = [kind for kind in ("location", "behaviour") if any(one.kind == kind for one in output.tracks)]
    elif tracks == ["none"]:
        tracks = []
    lines = []
    with building(OUT) as build:
        for name in tracks:
            if (table := during_each_event(output, name)) is not None:
                file = f"intersections/{file_name(name)}.tsv"
                build.path(file).write_text(tsv.render(table), encoding="utf-8")
                lines.append(f"{name} during each event ({file})")
        build.add("intersections")
    messages.save(messages.Findings(lines=lines))


def analyse(job: bytes) -> None:
    """Do one group of the analyses."""
    from behavgenome.stats import _run as analyses

    group = messages.AnalyseTask.model_validate_json(job).group
    messages.save(messages.Findings(lines=analyses.run(MERGED, group=group, to=OUT)))


def report(job: bytes) -> None:
    """Write the report, from a folder of links to the merged study and its analyses."""
    from behavgenome.reporting import page
    from behavgenome.workflow.nextflow import staging

    whole = Path("whole")
    staging.overlay([MERGED, *messages.staged("parts")], whole)
    before = staging.record(whole)["added"]
    page.report(whole)
    staging.add(whole, OUT, but=before)
    messages.save(messages.Findings(lines=[]))


def publish(job: bytes) -> None:
    """Put a study's results in its output folder, and print its account."""
    from behavgenome.workflow.nextflow.publish import put_in_place

    print(put_in_place(messages.PublishTask.model_validate_json(job)))


STEPS: dict[str, Callable[[bytes], None]] = {
    "plan": plan,
    "prepare": prepare,
    "track": track,
    "clips": clips,
    "schedule": schedule,
    "day": day,
    "merge": merge,
    "intersect": intersect,
    "analyse": analyse,
    "report": report,
    "publish": publish,
}
