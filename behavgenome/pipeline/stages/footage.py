"""The part of the plan that gives each video its tasks."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from behavgenome.core.errors import InputError
from behavgenome.core.names import file_name
from behavgenome.core.study import Recording, Study
from behavgenome.core.video_settings import Tracking
from behavgenome.pipeline.stages import tasks
from behavgenome.pipeline.video import track as tracking
from behavgenome.video import frame_times
from behavgenome.video.files import CAMERAS

_RAW = (".h264", ".264")
Stageable = Callable[[Sequence[Path]], list[str]]


class Footage(NamedTuple):
    study: Study  # with the detections that are to come as its files
    videos: list[dict[str, Any]]  # the tasks
    coming: dict[str, tuple[str, str]]  # for each of those files, its task and its name in that task's result
    published: list[list[tuple[str, str]]]  # for each task, its video and each file's place in the output folder


def _preparing(video: Path, recording: Recording, split: bool) -> tuple[tasks.Prepare | None, list[Path]]:
    """How a video is to be prepared, if at all, and the files that this takes."""
    if not (split or video.suffix.lower() in _RAW):
        return None, [video]
    files = [video, *filter(Path.exists, [frame_times.beside(video)])]
    # A task sees one clip, so only the nominal rate can show it that the clip was cut short.
    if len(files) == 1 and not recording.fps and (recording.clip_seconds or video.suffix.lower() in _RAW):
        raise InputError("has no frame times beside it", "Give fps and clip_seconds under its [[recordings]]", video)
    names = [file.name for file in files]
    return tasks.Prepare(names=names, seconds=recording.clip_seconds, fps=recording.fps, split=split), files


def _tasks(study: Study, recording: Recording, video: Path, stems: list[str], files: Stageable) -> dict[str, Any]:
    prepare, inputs = _preparing(video, recording, split=len(stems) > 1)
    names = [f"{stem}.mp4" for stem in stems] if prepare else [video.name]
    settings = study.video.only(Tracking).model_copy(update={"model": None})
    job = tasks.Track(names=names, settings=settings, device=study.video.device)
    return {"files": files(inputs), "prepare": prepare and prepare.text(), "job": job.text()}


def plan(study: Study, base: Path, out: Path, split: bool, files: Stageable) -> Footage:
    """Tasks for the recordings that name videos and no tracker files. A video in several is tracked once."""
    if not (untracked := [recording for recording in study.recordings if not recording.files]):
        return Footage(study, [], {}, [])
    tracking.detection_files(untracked, base, out)  # no two may get one name
    (model,) = files([tracking.study_model(study.video, base).path])
    found, recordings = Footage(study, [], {}, []), []
    for recording in study.recordings:
        own = []
        for video, place in ({} if recording.files else tracking.detection_files([recording], base, out)).items():
            places = [place.with_stem(f"{place.stem}_{camera}") for camera in CAMERAS] if split else [place]
            own += (names := [os.path.relpath(path, base) for path in places])
            if names[0] not in found.coming:
                task = file_name(str(place.relative_to(out / tracking.FOLDER).with_suffix("")))
                stems = [path.stem for path in places]
                found.videos.append({"id": task, "model": model} | _tasks(study, recording, video, stems, files))
                found.coming.update({name: (task, f"{n}.parquet") for n, name in enumerate(names)})
                found.published.append([(str(video), str(path.relative_to(out))) for path in places])
        recordings.append(recording.model_copy(update={"files": own, "format": "behavgenome"}) if own else recording)
    return found._replace(study=study.model_copy(update={"recordings": recordings}))
