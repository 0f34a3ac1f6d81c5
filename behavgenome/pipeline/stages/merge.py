"""Merge a study's days with its logs and tables, and write its tracks."""

import shutil
from pathlib import Path

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.pipeline import assembly, day_stage, provenance
from behavgenome.pipeline.jobs import DayResult
from behavgenome.pipeline.stages import handover, tasks
from behavgenome.pipeline.stages.schedule import ZONES
from behavgenome.pipeline.stages.tasks import OUT, RESULT, Merge, Settled
from behavgenome.store.build import building

_SETTLED = Path("settled")


def _days() -> dict[str, DayResult]:
    days = (
        day_stage.located(DayResult.model_validate_json((f / RESULT).read_bytes()), f) for f in tasks.staged("days")
    )
    return {Path(day.samples).stem: day for day in days}


def _merge(job: Merge, root: Path) -> None:
    files = [*((name, None) for name in job.videos), *zip(job.files, tasks.staged("files"), strict=True)]
    base, notes = handover.mirror(root, Path(job.base), files), list(job.notes)
    given = assembly.read(job.study, base, notes)
    settled = Settled.model_validate_json((_SETTLED / RESULT).read_bytes())
    notes += settled.notes
    tracked = assembly.Tracked(settled.clips, pl.read_parquet(_SETTLED / ZONES), _days(), job.found)
    with building(OUT) as build:
        whole = assembly.write(build, given, tracked, root / job.out.lstrip("/"), job.extras, notes)
        build.commit(provenance.describe(whole.study, base, [], job.extras) | {"inputs": job.inputs})
        shutil.rmtree(build.cache.folder)  # Nextflow keeps whole tasks instead
    tasks.save(Settled(clips=settled.clips, notes=[note.replace(str(root), "") for note in notes]))


def run(job: bytes) -> None:
    root = Path("mirror").resolve()
    try:
        _merge(Merge.model_validate_json(job), root)
    except InputError as error:
        error.file = error.file and str(error.file).removeprefix(str(root))
        raise
