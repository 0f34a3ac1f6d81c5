"""Check every study, and list its tasks. It runs where Nextflow does, as only that machine need see the files."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field

from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.names import file_name, key
from behavgenome.core.settings import Name, Names, Section
from behavgenome.core.study import Recording, Study, Tracking
from behavgenome.pipeline import inputs, sessions, stages
from behavgenome.pipeline.jobs import ClipJob
from behavgenome.pipeline.merge import coded_sources
from behavgenome.readers import study_file
from behavgenome.readers.files import find_files
from behavgenome.stats._registry import GROUPS
from behavgenome.store import cache
from behavgenome.store.record import read_provenance
from behavgenome.store.track_files import Extras
from behavgenome.video._codec import frame_times
from behavgenome.video._files import prepared_from
from behavgenome.video._track import resuming, shelves
from behavgenome.video._track import step as tracking
from behavgenome.workflow.nextflow import messages, staging
from behavgenome.workflow.nextflow.batches import divide

_RAW = (".h264", ".264")
Stageable = Callable[[Sequence[Path]], list[str]]


class VideoTasks(NamedTuple):
    study: Study  # with the detections that are to come as its files
    videos: list[dict[str, Any]]  # the tasks
    coming: dict[str, tuple[str, str]]  # for each of those files, its task and its name in that task's result
    published: list[list[tuple[str, str]]]  # for each task, its video and each file's place in the output folder
    notes: list[str]


def _preparing(video: Path, recording: Recording, split: bool) -> tuple[messages.PrepareTask | None, list[Path]]:
    """How a video is to be prepared, if at all, and the files that this takes."""
    if not (split or video.suffix.lower() in _RAW):
        return None, [video]
    files = [video, *filter(Path.exists, [frame_times.beside(video)])]
    # A task sees one clip, so only the nominal rate can show it that the clip was cut short.
    if len(files) == 1 and not recording.fps and (recording.clip_seconds or video.suffix.lower() in _RAW):
        raise InputError("has no frame times beside it", "Give fps and clip_seconds under its [[recordings]]", video)
    names = [file.name for file in files]
    return messages.PrepareTask(names=names, seconds=recording.clip_seconds, fps=recording.fps, split=split), files


def _tasks(
    study: Study, video: Path, places: list[Path], prepare: messages.PrepareTask | None, files: Stageable
) -> dict[str, Any]:
    names = [f"{place.stem}.mp4" for place in places] if prepare else [video.name]
    settings = Tracking(model=None, **resuming.deciding(study.video.only(Tracking)))
    job = messages.TrackTask(names=names, settings=settings, device=study.video.device)
    if stored := [number for number, place in enumerate(places) if shelves.is_usable(place)]:
        job = job.model_copy(update={"stored": stored})
    return {"prepare": prepare and prepare.text(), "job": job.text(), "stored": files([places[n] for n in stored])}


def _plan_videos(study: Study, base: Path, out: Path, split: bool, files: Stageable) -> VideoTasks:
    """Tasks for the videos whose detections are not in `out` yet. A video in several recordings is tracked once."""
    if all(recording.files for recording in study.recordings):
        return VideoTasks(study, [], {}, [], [])
    shelved, loose = shelves.arrange(study, base, out)
    model, settings = tracking.model_if_there(study.video, base), study.video.only(Tracking)
    found = VideoTasks(study, [], {}, [], tracking.stored_notes(study.video, model, shelved, loose))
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


_Words = BeforeValidator(lambda v: [word for word in v.split(",") if word.strip()] if isinstance(v, str) else v)


class Parameters(Section):
    study: Names
    outdir: Annotated[Name, Field(pattern=r"^[^\x00]*$")] = "results"
    keep_going: bool = True
    split: bool = False
    bgzip: bool = False
    gff: bool = False
    intersect: Annotated[list[Name] | None, _Words] = None


def _parameters(given: Mapping[str, Any]) -> Parameters:
    """A site's configuration may add parameters of its own, so only a near miss of one of ours is an error."""
    ours = Parameters.model_fields
    for name in sorted(given.keys() - ours.keys()):
        if guess := nearest(name, ours, 0.8):
            raise InputError(f"there is no parameter {quote(name)}", f"The nearest is --{guess}")
    if given.get("study") in (None, True, []):
        raise InputError("no study is named", "Add --study study.toml, or see --help")
    return study_file.check_section(Parameters, {n: v for n, v in given.items() if n in ours and v is not None})


def _files(names: list[str], launch: Path) -> list[Path]:
    parts = [part for name in names for part in ([name] if (launch / name).exists() else name.split(","))]
    patterns = [f"{part}/study.toml" if (launch / part).is_dir() else part for part in map(str.strip, parts)]
    return [launch / file for file in find_files(patterns, launch)]


def _named_studies(parameters: Parameters, launch: Path) -> list[tuple[Path, Study, Path]]:
    """Each study's file, settings and output folder. Of several, each gets a folder named after it."""
    found = {path: study_file.read(path) for path in _files(parameters.study, launch)}
    outdir, first = (launch / parameters.outdir).resolve(), dict[str, Path]()
    for path, study in found.items():
        if (twin := first.setdefault(key(study.name), path)) != path:
            raise InputError(f"is named {quote(study.name)}, as {twin} is", 'Give each its own name = "..."', path)
    return [(path, s, outdir / file_name(s.name) if len(found) > 1 else outdir) for path, s in found.items()]


def _study(study: Study, base: Path, out: Path, given: Parameters, links: Path) -> dict[str, Any]:
    def files(names: Sequence[str | Path]) -> list[str]:
        return [staging.stageable(base / name, links) for name in names]

    extras, code = Extras(given.bgzip, given.gff), partial(cache.code, "workflow/nextflow")
    if out.is_file():
        raise InputError("is a file, not a folder", "Choose another output folder", out)
    read_provenance(out)  # it refuses a folder that we could not publish to
    study = sessions.expand(study, base)
    read = stages.read_tables(study, base)
    coded_sources.read(study, base, list(read.logs.factors))  # for its faults
    study, videos, coming, detections, notes = _plan_videos(study, base, out, given.split, files)
    planned = stages.plan(read._replace(study=study), coming)
    batches, order = divide(planned.jobs, coming)
    about = inputs.describe(study, base, [file for file in planned.files if file not in coming], extras)
    study = staging.from_base(study, base)
    tables = inputs.tables(study, base)

    def reading(name: str, own: Sequence[ClipJob]) -> dict[str, Any]:
        names = [file for job in own for file in job.files]
        needs = [coming[file] for file in names if file in coming]
        return {
            "id": name,
            "job": messages.ClipsTask.of(code(), own).text(),
            "files": [] if needs else files(names),
            "needs": needs,
        }

    schedule = messages.ScheduleTask(
        code=code(), study=study, maps=planned.maps, batches=list(batches), order=order, keep_going=given.keep_going
    )
    merge = messages.MergeTask(
        code=code(),
        study=study,
        base=str(base),
        out=str(out),
        files=tables,
        videos=inputs.videos(study, base),
        found=sorted(planned.found),
        notes=notes,
        inputs=about["inputs"],
        extras=extras,
    )
    return {
        "id": file_name(study.name),
        "versions": about["versions"],
        "videos": videos,
        "clips": [reading(name, own) for name, own in batches.items()],
        "schedule": {"job": schedule.text(), "needs": list(batches)},
        "merge": {"job": merge.text(), "files": files(tables)},
        "analyses": [
            {"id": name, "job": messages.AnalyseTask(code=code("stats"), group=name).text()} for name in GROUPS
        ],
        "intersect": {"job": messages.IntersectTask(code=code("workflow/query"), tracks=given.intersect).text()},
        "report": {"job": messages.VersionedTask(code=code("stats", "reporting")).text()},
        "publish": {"job": messages.PublishTask(out=str(out), detections=detections).text()},
    }


def _studies(request: dict[str, Any]) -> list[dict[str, Any]]:
    given, found = _parameters(request["params"]), []
    for path, study, out in _named_studies(given, Path(request["launch"])):
        try:
            found.append(_study(study, path.parent.resolve(), out, given, Path(request["work"], "links")))
        except InputError as error:
            raise error.within(path) from None
    return found


def list_tasks(job: bytes) -> None:
    """A fault goes into the list, for Nextflow to print alone and not among a failed task's details."""
    try:
        studies = _studies(json.loads(job))
    except InputError as error:
        messages.announce(error=str(error))
        return
    messages.announce(studies=studies)
    Path("versions.json").write_text(json.dumps(studies[0]["versions"], indent=1) + "\n", encoding="utf-8")
