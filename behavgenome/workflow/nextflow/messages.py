"""The jobs and results that pass between tasks, and the files in which they travel."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from behavgenome.core.study import Study, Tracking
from behavgenome.pipeline.jobs import ClipJob, ClipResult, DayJob, DayResult, Record
from behavgenome.sampling.zones import ZoneMap
from behavgenome.store.track_files import Extras

OUT = Path("out")  # where a task writes
RESULT, ZONES = "result.json", "zones.parquet"  # in OUT
MERGED = Path("merged")  # where the OUT of `merge` is staged for the tasks after it
TASKS = Path("tasks.json")  # what Nextflow is to start next
Result = TypeVar("Result", bound=BaseModel)


class Task(Record):
    def text(self) -> str:
        """Nextflow hashes it to see whether the task has been done. A mapping fills in the settings left unset."""
        return json.dumps(self.model_dump(mode="json", by_alias=True, exclude_unset=True))


class PrepareTask(Task):
    names: list[str]  # of the video, and of its frame times if it has them
    seconds: float | None
    fps: float | None
    split: bool


class TrackTask(Task):
    """Like `run`, it is not repeated for another version of ours: that could cost months."""

    names: list[str]
    settings: Tracking
    device: str
    stored: list[int] = []  # those of `names` that have detections from before


class VersionedTask(Task):
    """A task that -resume does again when the code that it runs has changed."""

    code: str  # a digest of that code


def _with_mapping(job: ClipJob, text: str | None) -> ClipJob:
    return job.model_copy(update={"recording": job.recording.model_copy(update={"mapping": text})})


class ClipsTask(VersionedTask):
    """The clips of one recording and day, or of some sessions. A process for each would spend its time starting."""

    first: ClipJob
    mapping: str | None  # its text, which may be longer than a setting
    others: list[dict[str, Any]]  # how each clip's job differs from the first

    @classmethod
    def of(cls, code: str, jobs: Sequence[ClipJob]) -> Self:
        bare = [_with_mapping(job, None) for job in jobs]
        first = bare[0]
        differences = ({name for name, value in job if value != getattr(first, name)} for job in bare)
        others = [
            job.model_dump(mode="json", by_alias=True, include=own) for job, own in zip(bare, differences, strict=True)
        ]
        return cls(code=code, first=first, mapping=jobs[0].recording.mapping, others=others)

    @property
    def jobs(self) -> list[ClipJob]:
        return [_with_mapping(ClipJob.model_validate(dict(self.first) | own), self.mapping) for own in self.others]


class Fault(Record):
    """An `InputError`, on its way to the next task."""

    problem: str
    remedy: str
    file: str
    row: int | None


class Batch(Record):
    """The result of a `ClipsTask`: for each job its clips, and its fault if it could not be read."""

    readings: list[tuple[list[ClipResult], Fault | None]]


class ScheduleTask(VersionedTask):
    study: Study
    maps: list[ZoneMap]
    batches: list[str]  # the ids of the study's `ClipsTask`s, as they are staged
    order: list[int]  # for each job in the plan's order, its batch
    keep_going: bool


class DayTask(VersionedTask):
    days: list[DayJob]  # one, or the sessions with no date of one batch


class Days(Record):
    days: list[DayResult]


class NotedClips(Record):
    """A study's clips, and what the user should know of them."""

    clips: list[ClipResult]
    notes: list[str]


class MergeTask(VersionedTask):
    study: Study
    base: str
    out: str
    files: list[str]  # the study's tables, from `base`, as they are staged
    videos: list[str]
    found: list[str]
    notes: list[str] = []  # from planning
    inputs: dict[str, Any]  # for provenance.json
    extras: Extras


class AnalyseTask(VersionedTask):
    group: str  # of analyses


class IntersectTask(VersionedTask):
    tracks: list[str] | None


class PublishTask(Task):
    out: str
    detections: list[list[tuple[str, str]]]  # for each staged result of tracking: its video, and each file's place


class Findings(Record):
    """What an analysis adds to the account."""

    lines: list[str]


def staged(kind: str) -> list[Path]:
    """The inputs of one kind, in the order in which they were listed."""
    return sorted(Path().glob(f"{kind}[0-9]*"), key=lambda path: int(path.name.removeprefix(kind)))


def named(names: Iterable[str], files: Iterable[Path], folder: Path) -> list[Path]:
    """Links to staged files under their own names, by which readers go. It takes a file for each name."""
    folder.mkdir(parents=True)
    links = [folder / Path(name).name for name in names]
    for link, file in zip(links, files, strict=False):
        link.symlink_to(file.absolute())
    return links


def save(result: BaseModel) -> None:
    OUT.mkdir(exist_ok=True)
    (OUT / RESULT).write_text(result.model_dump_json(), encoding="utf-8")


def load(kind: type[Result], folder: Path) -> Result:
    """What an earlier task saved, from its staged `OUT`."""
    return kind.model_validate_json((folder / RESULT).read_bytes())


def announce(**tasks: object) -> None:
    """Tell Nextflow what to start next, or the `error` with which to stop."""
    TASKS.write_text(json.dumps(tasks), encoding="ascii")
