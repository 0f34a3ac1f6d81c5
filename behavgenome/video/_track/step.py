"""From videos to detections, for some files or for a whole study."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from behavgenome.core.errors import InputError, counted, listing, noted
from behavgenome.core.study import Study, Tracking, Video
from behavgenome.core.tables import to_pandas
from behavgenome.core.threads import Progress, silent
from behavgenome.readers import study_file
from behavgenome.readers.trackers import native
from behavgenome.store.output import Location
from behavgenome.video import _inputs as inputs
from behavgenome.video import _libraries as libraries
from behavgenome.video._inputs import Locations
from behavgenome.video._track import resuming, shelves
from behavgenome.video._track.model import Model
from behavgenome.video._track.resuming import TrackingResult
from behavgenome.video._track.shelves import FOLDER, Shelf

if TYPE_CHECKING:
    import pandas as pd

_FAULTS_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Detections:
    """What `track` did. Printing it gives the text that the command line shows."""

    out: Path
    _clips: list[TrackingResult]
    _next: str

    @property
    def clips(self) -> "pd.DataFrame":
        """Each clip's `video`, `detections`, `seconds`, `bodies`, `fault`, and whether its result was `reused`.

        `kept` says that the detections are from before the fault.
        """
        rows = [(str(video), str(out), *rest) for video, out, *rest in self._clips]
        return to_pandas(pl.DataFrame(rows, TrackingResult._fields, orient="row", infer_schema_length=None))

    def __repr__(self) -> str:
        reused, minutes = sum(clip.reused for clip in self._clips), sum(clip.seconds for clip in self._clips) / 60
        before = f" ({reused:,} done before)" if reused else ""
        bodies = counted(sum(clip.bodies for clip in self._clips), "body detection")
        head = f"{counted(len(self._clips), 'clip')}, {minutes:,.1f} min{before}: {bodies} in {self.out}"
        return "\n".join([head, *noted(_fault_notes(self._clips)), f"Next: {self._next}"])


def _fault_notes(clips: Sequence[TrackingResult]) -> list[str]:
    faulty = [
        f"{clip.video}: {clip.fault}. That time is not recorded." for clip in clips if clip.fault and not clip.kept
    ]
    notes = faulty[:_FAULTS_SHOWN]
    if len(faulty) > _FAULTS_SHOWN:
        notes.append(f"{counted(len(faulty) - _FAULTS_SHOWN, 'more clip')} had faults.")
    if clips and not any(clip.bodies for clip in clips):
        notes.append("No animal was found in any clip. Does the model suit them?")
    return notes + kept_notes(clips)


def kept_notes(clips: Sequence[TrackingResult]) -> list[str]:
    if not (names := sorted({clip.video.name for clip in clips if clip.kept})):
        return []
    return [
        f"The earlier detections still count for {counted(len(names), 'video')} that became damaged or shorter "
        f"after tracking: {listing(names, 3)}. To track a video as it is now, delete its detections."
    ]


def stored_notes(settings: Video, model: Model | None, found: Sequence[Shelf], loose: Sequence[Path]) -> list[str]:
    """What the user should know of detections that have outlived their videos or their model."""
    notes, own = [], settings.only(Tracking)
    if archived := sorted({path for shelf in found for path in shelf.archived}):
        notes.append(
            f"The stored detections still count for {counted(len(archived), 'clip')} whose video is gone or empty: "
            f"{listing([path.stem for path in archived], 3)}. To leave a clip out, delete its file under {FOLDER}/."
        )
    if unlike := [path.stem for path in archived if not resuming.made_with(native.read_about(path), model, own)]:
        notes.append(
            f"Another model or other settings than the study's made the detections of {counted(len(unlike), 'clip')}, "
            f"which cannot be tracked again without the video: {listing(unlike, 3)}."
        )
    if settings.model and not model:
        notes.append(f"The model {Path(settings.model).name} is not there, so the stored detections are used.")
    if loose:
        notes.append(
            f"No recording's videos are named like {counted(len(loose), 'file')} under {FOLDER}/, so "
            f"these are not counted: {listing([path.name for path in loose], 3)}."
        )
    return notes


def track_clip(video: Path, out: Path, model: Model, settings: Tracking) -> TrackingResult:
    """The step for one clip: write its detections to the file `out`, unless they are there already."""
    if earlier := resuming.done(video, out, model, settings):
        return earlier
    libraries.require(libraries.NETWORKS)
    from behavgenome.video._track import tracker

    return tracker.track_clip(video, out, model, settings)


def study_model(settings: Video, base: Path) -> Model:
    if not settings.model:
        remedy = 'Name its weights with --model, or in the study with model = "model.pt" under [video]'
        raise InputError("there are videos to track, and no model", remedy)
    return Model(base / os.path.expanduser(settings.model), settings.device)  # noqa: PTH111


def model_if_there(settings: Video, base: Path) -> Model | None:
    """Only a video that is still to be tracked needs one."""
    with suppress(InputError):
        return study_model(settings, base)
    return None


def _track_all(
    files: Sequence[tuple[Path, Path]], settings: Video, base: Path, progress: Progress
) -> list[TrackingResult]:
    """`files` are the videos, each with the place of its detections."""
    model, own, clips = model_if_there(settings, base), settings.only(Tracking), []
    for video, out in progress(files, "Tracking"):
        stored = None if model else resuming.done(video, out, None, own)
        clips.append(stored or track_clip(video, out, model or study_model(settings, base), own))
    return clips


def _places(found: Sequence[Shelf]) -> list[tuple[Path, Path]]:
    return sorted({pair for shelf in found for pair in shelf.videos.items()})


def track_study(
    study: Study, base: Path, out: Path, device: str | None = None, progress: Progress = silent
) -> list[TrackingResult]:
    """Track the recordings that name videos and no tracker files. The study's paths start from `base`."""
    files = _places(shelves.arrange(study, base, out)[0])
    return _track_all(files, inputs.settings(study.video, device=device), base, progress) if files else []


def with_files(study: Study, files: Sequence[Sequence[Path]], base: Path) -> Study:
    """The study with these detections as the files of each recording that has none."""
    recordings = []
    for recording, own in zip(study.recordings, files, strict=True):
        if not (recording.files or own):
            problem = f"no video matches {listing(recording.videos, 3)}, and none that did could be read"
            raise InputError(problem, "Put the videos back, or remove this [[recordings]]")
        names = [os.path.relpath(path.resolve(), base.resolve()) for path in sorted(own)]
        recordings.append(recording.model_copy(update={"files": names, "format": "behavgenome"}) if own else recording)
    return study.model_copy(update={"recordings": recordings})


def with_detections(study: Study, base: Path, out: Path) -> tuple[Study, list[str]]:
    """The study with the detections in `out` as the files of the recordings that have none, and notes."""
    found, loose = shelves.arrange(study, base, out)
    model, own = model_if_there(study.video, base), study.video.only(Tracking)
    done = [(video, resuming.done(video, place, model, own)) for video, place in _places(found)]
    if due := [video for video, clip in done if not clip]:
        study_model(study.video, base)  # if there is none, that is the thing to say
        problem = f"{counted(len(due), 'video')} not yet tracked with this model and settings: {listing(due, 3)}"
        raise InputError(problem, "Use behavgenome run, which tracks them first")
    notes = stored_notes(study.video, model, found, loose) + kept_notes([clip for _, clip in done if clip])
    return with_files(study, [[*shelf.videos.values(), *shelf.archived] for shelf in found], base), notes


def _track_study_file(path: Path, out: Path, options: dict[str, Any], progress: Progress) -> Detections:
    if given := [name for name, value in options.items() if value is not None and name != "device"]:
        raise InputError(f"{listing(given)} cannot be given with a study", "Set it in the study, under [video]")
    try:
        clips = track_study(study_file.read(path), path.parent, out, options["device"], progress)
    except InputError as error:
        raise error.within(path) from None
    if not clips:
        remedy = "Add a [[recordings]] that has videos and no files, or name the videos themselves"
        raise InputError("the study has no video to track", remedy, path)
    return Detections(out / FOLDER, clips, shlex.join(["behavgenome", "run", str(path), "-o", str(out)]))


def track(
    videos: Locations,
    out: Location,
    *,
    model: Location | None = None,
    size: int | None = None,
    rate: float | str | None = None,
    skip_still: bool | None = None,
    confidence: float | None = None,
    tracker: str | None = None,
    body: Sequence[str] | None = None,
    device: str | None = None,
    progress: Progress = silent,
) -> Detections:
    """Find and follow the animals in videos, and write a detections file for each.

    A clip is tracked again only if its video, the model or a setting has changed.

    Parameters
    ----------
    videos
        Files, folders or patterns; or one study file. A study's own [video] then gives every setting but `device`.
    out
        The folder for the detections. For a study, name its output folder, and they go into `detections` inside it.
    model
        The `.pt` file of a YOLO segmentation or detection model.
    size
        The long side of the network's input, in pixels. By default, as the model was trained.
    rate
        How many frames to look at each second, or "all". By default, 6.
    skip_still
        Whether to reuse the last result, for at most 2 s, while the picture is unchanged. By default it does.
    confidence
        The least that starts a track. By default, that at which the model was measured, or else 0.5.
    tracker
        "botsort", which is the default, or "bytetrack".
    body
        The model's classes that are animals. By default, its class "body", or else all but the head and headpiece.
    device
        "auto", "cpu", "cuda", "cuda:1" or "mps".
    progress
        Wraps the list of clips, as a progress bar does. By default nothing is shown.

    Returns
    -------
    Detections
        The folder `out`, and a table of the `clips` that says how each went.

    Notes
    -----
    Damaged frames, and clips that cannot be read, are reported and are not recorded time. If a video was damaged after
    it was tracked, its earlier detections are kept. An animal that the network misses counts as out of view, so time
    in view is too low where the model is poor.

    Examples
    --------
    >>> import behavgenome
    >>> found = behavgenome.video.track("videos", "detections", model="model/model.pt", rate=3)
    >>> found.clips[["seconds", "bodies", "reused"]]
       seconds  bodies  reused
    0     10.0      60   False
    1     10.0      60   False
    2     10.0      60   False
    """
    options: dict[str, Any] = {"model": model and str(model), "size": size, "rate": rate, "skip_still": skip_still}
    options |= {"confidence": confidence, "tracker": tracker, "body": body, "device": device}
    given, folder = inputs.paths(videos), Path(out)
    if [path.suffix for path in given] == [".toml"]:
        return _track_study_file(given[0], folder, options, progress)
    found = inputs.videos(given)
    files = [(video, folder / name) for video, name in zip(found, inputs.output_names(found, ".parquet"), strict=True)]
    settings = inputs.settings(**options)
    model_used, own = study_model(settings, Path()), settings.only(Tracking)
    clips = [track_clip(video, place, model_used, own) for video, place in progress(files, "Tracking")]
    return Detections(folder, clips, shlex.join(["behavgenome", "init", str(folder)]))
