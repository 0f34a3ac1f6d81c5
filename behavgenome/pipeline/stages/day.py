"""Make one day's samples."""

from pathlib import Path

from behavgenome.pipeline import day_stage
from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.stages.tasks import OUT


def run(job: bytes) -> None:
    day = tasks.Day.model_validate_json(job).day
    OUT.mkdir()
    tasks.save(day_stage.run(day, Path(), OUT / day.chrom))
