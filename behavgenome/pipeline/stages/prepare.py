"""Time a raw clip, or cut it into its cameras, as `behavgenome video prepare` does."""

from pathlib import Path

from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.stages.tasks import OUT
from behavgenome.video import libraries
from behavgenome.video.files import DamagedError


def run(job: bytes) -> None:
    libraries.require(libraries.CODECS)
    from behavgenome.video import preparing

    task = tasks.Prepare.model_validate_json(job)
    video = tasks.named(task.names, tasks.staged("files"), Path("named"))[0]
    OUT.mkdir()
    try:
        preparing.prepare_clip(video, OUT / "clip.mp4", preparing.Pace(task.seconds, task.fps), task.split)
    except DamagedError:
        for path in preparing.outputs(OUT / "clip.mp4", task.split):
            path.write_bytes(b"")  # tracking then marks the clip as failed
