"""Settle what only a study's clips together can show, and give each day its job."""

from typing import Any

from behavgenome.core.errors import InputError
from behavgenome.pipeline import day_stage, reconcile
from behavgenome.pipeline.in_order import all_faults
from behavgenome.pipeline.jobs import ClipResult, DayJob
from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.stages.tasks import OUT, Schedule

ZONES = "zones.parquet"


def _clips(job: Schedule) -> list[ClipResult]:
    """The clips in the plan's order. A tally's name starts with the number of its batch."""
    batches = [tasks.Read.model_validate_json(path.read_bytes()) for path in tasks.staged("clips")]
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


def _day(job: Schedule, day: DayJob) -> dict[str, Any]:
    """A day's task numbers just the batches that feed it, so that other days leave its job as it is."""
    places: dict[str, int] = {}

    def renumbered(clip: ClipResult) -> ClipResult:
        batch, _, name = clip.tallies.get(day.chrom, "").partition("/")
        tallies = {day.chrom: f"clips{places.setdefault(batch, len(places) + 1)}/{name}"} if name else {}
        return clip.model_copy(update={"tallies": tallies})

    own = tasks.Day(code=job.code, day=day.model_copy(update={"clips": list(map(renumbered, day.clips))}))
    return {"id": day.chrom, "job": own.text(), "needs": [job.batches[int(batch)] for batch in places]}


def _schedule(job: Schedule) -> list[dict[str, Any]]:
    clips, zones, notes = reconcile.settle(job.study, job.maps, _clips(job))
    days = day_stage.jobs(clips, reconcile.spelling(job.study, clips))
    tasks.save(tasks.Settled(clips=clips, notes=notes))
    zones.write_parquet(OUT / ZONES)
    return [_day(job, day) for day in days]


def run(job: bytes) -> None:
    OUT.mkdir()
    try:
        tasks.announce(days=_schedule(Schedule.model_validate_json(job)))
    except InputError as error:
        tasks.announce(error=str(error))
