"""Read the clips of one recording and day."""

from collections.abc import Iterator
from pathlib import Path

from behavgenome.core.errors import InputError
from behavgenome.pipeline import clip_stage
from behavgenome.pipeline.in_order import is_own_fault
from behavgenome.pipeline.jobs import ClipJob, ClipResult
from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.stages.tasks import OUT, Fault


def _under_own_names(job: ClipJob, number: int, files: Iterator[Path]) -> ClipJob:
    return job.model_copy(update={"files": list(map(str, tasks.named(job.files, files, Path("named", str(number)))))})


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


def run(job: bytes) -> None:
    """A clip that cannot be read does not fail the task: `schedule` decides whether the study goes on."""
    files, faults = iter(tasks.staged("files")), list[Fault]()
    OUT.mkdir()
    jobs = enumerate(tasks.Clips.model_validate_json(job).jobs)
    clips = [_read(one, _under_own_names(one, n, files), OUT / str(n), faults) for n, one in jobs]
    tasks.save(tasks.Read(clips=clips, faults=faults))
