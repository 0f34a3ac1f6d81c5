"""Track the animals in one clip, or in each of its cameras."""

from pathlib import Path

from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.stages.tasks import OUT
from behavgenome.pipeline.video.track import track_clip
from behavgenome.video.model import Model


def run(job: bytes) -> None:
    task = tasks.Track.model_validate_json(job)
    model = Model(Path("model.pt"), task.device)
    for number, video in enumerate(tasks.named(task.names, tasks.staged("files"), Path("named"))):
        track_clip(video, OUT / f"{number}.parquet", model, task.settings)
