"""Track the animals in one clip, or in each of its cameras."""

import shutil
from pathlib import Path

from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.stages.tasks import OUT
from behavgenome.pipeline.video.track import track_clip
from behavgenome.video.model import Model


def run(job: bytes) -> None:
    task = tasks.Track.model_validate_json(job)
    model, files = Model(Path("model.pt"), task.device), tasks.staged("files")
    OUT.mkdir()
    # Stored detections are staged after the videos. Tracking then keeps or replaces them as it does under `run`.
    for number, stored in zip(task.stored, files[len(task.names) :], strict=True):
        shutil.copyfile(stored, OUT / f"{number}.parquet")
    for number, video in enumerate(tasks.named(task.names, files, Path("named"))):
        track_clip(video, OUT / f"{number}.parquet", model, task.settings)
