"""Clips go through Nextflow in batches, one for each recording and day. This carries them from task to task."""

import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from behavgenome.core import timeline
from behavgenome.core.errors import InputError
from behavgenome.core.names import file_name
from behavgenome.pipeline import clip, day, stages
from behavgenome.pipeline.jobs import ClipJob, ClipResult, DayJob
from behavgenome.pipeline.merge.assembly import SampledDays
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.readers.trackers import clips_table
from behavgenome.workflow.nextflow import messages
from behavgenome.workflow.nextflow.messages import OUT, Fault

_SESSIONS_IN_BATCH = 32  # about the most; starting a task takes longer than reading a few sessions


def _session_batches(sources: Collection[str]) -> dict[str, str]:
    """Each session's batch. It goes by the name, so that adding a session mostly leaves the others where they are."""
    count = 2 ** (len(sources) // _SESSIONS_IN_BATCH).bit_length()
    return {source: f"sessions_{zlib.crc32(source.encode()) % count + 1}" for source in sources}


def _batch_name(job: ClipJob) -> str:
    """A recording's clips go by the day on which they start, where that shows without reading them."""
    with suppress(InputError):  # the clip's own task reports it
        named = name_facts(job.long_name, job.recording.name_pattern)
        if start := clips_table.lookup(job.facts, job.name).start or name_start(named, job.recording.clock):
            return f"{job.source} d{timeline.local(start, job.timezone):%Y%m%d}"
    return f"{job.source} {file_name(job.name)}"


def divide(jobs: Sequence[ClipJob], coming: Collection[str]) -> tuple[dict[str, list[ClipJob]], list[int]]:
    """The jobs of each batch, and each job's batch by number. Files that are still `coming` go apart."""
    of_sessions = _session_batches({job.source for job in jobs if job.recording.session})
    names = [of_sessions.get(job.source) or _batch_name(job) for job in jobs]
    names = [f"new {name}" if job.files[0] in coming else name for name, job in zip(names, jobs, strict=True)]
    batches: dict[str, list[ClipJob]] = {}
    for name, job in zip(names, jobs, strict=True):
        batches.setdefault(name, []).append(job)
    numbers = {name: number for number, name in enumerate(batches)}
    return batches, [numbers[name] for name in names]


def _read(job: ClipJob, links: Sequence[Path], prefix: Path) -> tuple[list[ClipResult], Fault | None]:
    """Read a job's files through `links`. The clips and any error name the user's own files."""

    def users_file(error: InputError) -> str:
        return str(error.file).replace(str(links[0].parent), str(Path(job.files[0]).parent), 1)

    staged = job.model_copy(update={"files": list(map(str, links))})
    try:
        clips, error = stages.read_or_fail(staged, Path(), partial(clip.run, staged, Path(), prefix))
    except InputError as fatal:
        fatal.file = users_file(fatal)
        raise
    fault = Fault(problem=error.problem, remedy=error.remedy, file=users_file(error), row=error.row) if error else None
    return [one.model_copy(update={"file": job.files[0]}) for one in clips], fault


def read_batch(jobs: Sequence[ClipJob]) -> messages.Batch:
    """The jobs' files are staged one after the other."""
    files, readings = iter(messages.staged("files")), []
    for number, job in enumerate(jobs):
        links = messages.named(job.files, files, Path("named", str(number)))
        readings.append(_read(job, links, OUT / str(number)))
    return messages.Batch(readings=readings)


def staged_readings(order: Sequence[int]) -> list[stages.Reading]:
    """The batches' readings, back in the plan's order. A tally's name now starts with the number of its batch."""
    batches = [messages.Batch.model_validate_json(path.read_bytes()) for path in messages.staged("clips")]
    waiting, readings = [iter(batch.readings) for batch in batches], []
    for number in order:
        clips, fault = next(waiting[number])
        numbered = [
            one.model_copy(update={"tallies": {chrom: f"{number}/{name}" for chrom, name in one.tallies.items()}})
            for one in clips
        ]
        readings.append(stages.Reading(numbered, InputError(**dict(fault)) if fault else None))
    return readings


def _day_task(schedule: messages.ScheduleTask, name: str, jobs: Sequence[DayJob]) -> dict[str, Any]:
    """A day's task numbers just the batches that feed it, so that other days leave its job as it is."""
    places: dict[str, int] = {}

    def renumbered(one: ClipResult, chrom: str) -> ClipResult:
        batch, _, file = one.tallies.get(chrom, "").partition("/")
        tallies = {chrom: f"clips{places.setdefault(batch, len(places) + 1)}/{file}"} if file else {}
        return one.model_copy(update={"tallies": tallies})

    days = [job.model_copy(update={"clips": [renumbered(one, job.chrom) for one in job.clips]}) for job in jobs]
    task = messages.DayTask(code=schedule.code, days=days)
    return {"id": name, "job": task.text(), "needs": [schedule.batches[int(batch)] for batch in places]}


def day_tasks(schedule: messages.ScheduleTask, jobs: Sequence[DayJob]) -> list[dict[str, Any]]:
    """A task for each day. Sessions with no date stay together as they were read."""
    batches = _session_batches({source for source, recording in schedule.study.sources.items() if recording.session})
    tasks: dict[str, list[DayJob]] = {}
    for job in jobs:
        batch = None if timeline.day_of(job.chrom) else batches.get(job.clips[0].source)
        tasks.setdefault(batch or job.chrom, []).append(job)
    return [_day_task(schedule, name, own) for name, own in tasks.items()]


def staged_days(found: Collection[str]) -> SampledDays:
    """What the tasks `schedule` and `day` left for `merge`."""
    folder = Path("settled")
    settled, zones = messages.load(messages.NotedClips, folder), pl.read_parquet(folder / messages.ZONES)
    days = [day.located(one, own) for own in messages.staged("days") for one in messages.load(messages.Days, own).days]
    return SampledDays(settled.clips, zones, settled.notes, {Path(one.samples).stem: one for one in days}, found)
