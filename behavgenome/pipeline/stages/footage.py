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
from behavgenome.pipeline.video import shelves
from behavgenome.pipeline.video import track as tracking
from behavgenome.video import frame_times, resuming
from behavgenome.video.files import prepared_from

_RAW = (".h264", ".264")
Stageable = Callable[[Sequence[Path]], list[str]]


class Footage(NamedTuple):
    study: Study  # with the detections that are to come as its files
    videos: list[dict[str, Any]]  # the tasks
    coming: dict[str, tuple[str, str]]  # for each of those files, its task and its name in that task's result
    published: list[list[tuple[str, str]]]  # for each task, its video and each file's place in the output folder
    notes: list[str]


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


def _tasks(
    study: Study, video: Path, places: list[Path], prepare: tasks.Prepare | None, files: Stageable
) -> dict[str, Any]:
    names = [f"{place.stem}.mp4" for place in places] if prepare else [video.name]
    settings = Tracking(model=None, **resuming.deciding(study.video.only(Tracking)))
    job = tasks.Track(names=names, settings=settings, device=study.video.device)
    if stored := [number for number, place in enumerate(places) if shelves.is_usable(place)]:
        job = job.model_copy(update={"stored": stored})
    return {"prepare": prepare and prepare.text(), "job": job.text(), "stored": files([places[n] for n in stored])}


def plan(study: Study, base: Path, out: Path, split: bool, files: Stageable) -> Footage:
    """Tasks for the videos whose detections are not in `out` yet. A video in several recordings is tracked once."""
    if all(recording.files for recording in study.recordings):
        return Footage(study, [], {}, [], [])
    shelved, loose = shelves.arrange(study, base, out)
    model, settings = tracking.model_if_there(study.video, base), study.video.only(Tracking)
    found = Footage(study, [], {}, [], tracking.stored_notes(study.video, model, shelved, loose))
    detections, reused = [list(shelf.archived) for shelf in shelved], []
    for recording, shelf, own in zip(study.recordings, shelved, detections, strict=True):
        for video, place in shelf.videos.items():
            own += (places := shelves.cameras(place) if split else [place])
            names = [os.path.relpath(path.resolve(), base) for path in places]
            prepare, inputs = _preparing(video, recording, split)
            staged = files(inputs)
            prepared = prepared_from(inputs, prepare.seconds, prepare.fps) if prepare else None
            done = [resuming.done(video, path, model, settings, prepared) for path in places]
            if all(done):
                reused += [clip for clip in done if clip]
            elif names[0] not in found.coming:
                task = file_name(str(place.relative_to(out / shelves.FOLDER).with_suffix("")))
                (weights,) = files([(model or tracking.study_model(study.video, base)).path])
                jobs = _tasks(study, video, places, prepare, files)
                found.videos.append({"id": task, "model": weights, "files": staged, **jobs})
                found.coming.update({name: (task, f"{n}.parquet") for n, name in enumerate(names)})
                found.published.append([(str(video), str(path.relative_to(out))) for path in places])
    notes = found.notes + tracking.kept_notes(reused)
    return found._replace(study=tracking.with_files(study, detections, base), notes=notes)
