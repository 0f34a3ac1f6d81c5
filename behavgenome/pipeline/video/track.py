"""From videos to detections, for some files or for a whole study."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.progress import Progress, silent
from behavgenome.core.study import Recording, Study
from behavgenome.core.tables import to_pandas
from behavgenome.core.video_settings import Tracking, Video
from behavgenome.pipeline.video import inputs
from behavgenome.pipeline.video.inputs import Locations
from behavgenome.readers import study_file
from behavgenome.store.output import Location
from behavgenome.video import libraries, resuming
from behavgenome.video.model import Model
from behavgenome.video.resuming import Tracked
from behavgenome.video.text import noted

if TYPE_CHECKING:
    import pandas as pd

FOLDER = "detections"  # in a study's output folder
_FAULTS_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Detections:
    """What `track` did. Printing it gives the text that the command line shows."""

    out: Path
    _clips: list[Tracked]
    _next: str

    @property
    def clips(self) -> "pd.DataFrame":
        """Each clip's `video`, `detections`, `seconds`, `bodies`, `fault`, and whether its result was `reused`."""
        rows = [(str(video), str(out), *rest) for video, out, *rest in self._clips]
        return to_pandas(pl.DataFrame(rows, Tracked._fields, orient="row", infer_schema_length=None))

    def __repr__(self) -> str:
        reused, minutes = sum(clip.reused for clip in self._clips), sum(clip.seconds for clip in self._clips) / 60
        head = f"{counted(len(self._clips), 'clip')}, {minutes:,.1f} min" + f" ({reused:,} done before)" * bool(reused)
        lines = [f"{head}: {counted(sum(clip.bodies for clip in self._clips), 'body detection')} in {self.out}"]
        return "\n".join([*lines, *noted(fault_notes(self._clips)), f"Next: {self._next}"])


def fault_notes(clips: Sequence[Tracked]) -> list[str]:
    faulty = [f"{clip.video}: {clip.fault}. That time is not recorded." for clip in clips if clip.fault]
    more = [f"{counted(len(faulty) - _FAULTS_SHOWN, 'more clip')} had faults."] * (len(faulty) > _FAULTS_SHOWN)
    empty = bool(clips) and not any(clip.bodies for clip in clips)
    return [*faulty[:_FAULTS_SHOWN], *more, *["No animal was found in any clip. Does the model suit them?"] * empty]


def track_clip(video: Path, out: Path, model: Model, settings: Tracking) -> Tracked:
    """The step for one clip: write its detections to the file `out`, unless they are there already."""
    if earlier := resuming.done(video, out, model, settings):
        return earlier
    libraries.require(libraries.NETWORKS)
    from behavgenome.video import tracking

    return tracking.track_clip(video, out, model, settings)


def study_model(settings: Video, base: Path) -> Model:
    if not settings.model:
        remedy = 'Name its weights with --model, or in the study with model = "model.pt" under [video]'
        raise InputError("there are videos to track, and no model", remedy)
    return Model(base / os.path.expanduser(settings.model), settings.device)  # noqa: PTH111


def _track_all(files: dict[Path, Path], settings: Video, base: Path, progress: Progress) -> list[Tracked]:
    model, own = study_model(settings, base), settings.only(Tracking)
    return [track_clip(video, out, model, own) for video, out in progress(list(files.items()), "Tracking")]


def detection_files(recordings: Sequence[Recording], base: Path, out: Path) -> dict[Path, Path]:
    """Each video's detections, in folders that mirror the videos', since name_pattern may read those."""
    try:
        found = sorted({video for recording in recordings for video in inputs.videos(recording.videos, base)})
    except InputError as error:
        archived = f'. If the videos are archived, add files = "{os.path.relpath(out / FOLDER, base)}/**/*.parquet"'
        error.remedy += archived * (out / FOLDER).is_dir()
        raise
    names = [Path(*(part for part in v.with_suffix(".parquet").parts if part not in (v.anchor, ".."))) for v in found]
    return {
        base / video: out / FOLDER / name for video, name in zip(found, inputs.unclashing(found, names), strict=True)
    }


def track_study(
    study: Location, out: Location, device: str | None = None, progress: Progress = silent
) -> list[Tracked]:
    """Track the recordings that name videos and no tracker files."""
    path = study_file.located(study)
    try:
        found = study_file.read(path)
        recordings, settings = [r for r in found.recordings if not r.files], inputs.settings(found.video, device=device)
        files = detection_files(recordings, path.parent, Path(out))
        return _track_all(files, settings, path.parent, progress) if files else []
    except InputError as error:
        raise error.within(path) from None


def with_detections(study: Study, base: Path, out: Path, notes: list[str]) -> Study:
    """The study with the detections in `out` as the files of the recordings that have none. Adds to `notes`."""

    def completed(recording: Recording) -> Recording:
        places = detection_files([recording], base, out)
        model, own = study_model(study.video, base), study.video.only(Tracking)
        done = {video: resuming.done(video, path, model, own) for video, path in places.items()}
        if due := [video for video, clip in done.items() if not clip]:
            problem = f"{counted(len(due), 'video')} not yet tracked with this model and settings: {listing(due, 3)}"
            raise InputError(problem, "Use behavgenome run, which tracks them first")
        notes.extend(fault_notes([clip for clip in done.values() if clip and clip.seconds]))  # not those that failed
        files = [os.path.relpath(path.resolve(), base.resolve()) for path in places.values()]
        return recording.model_copy(update={"files": files, "format": "behavgenome"})

    return study.model_copy(update={"recordings": [r if r.files else completed(r) for r in study.recordings]})


def _study(path: Path, out: Path, options: dict[str, Any], progress: Progress) -> Detections:
    if given := [name for name, value in options.items() if value is not None and name != "device"]:
        raise InputError(f"{listing(given)} cannot be given with a study", "Set it in the study, under [video]")
    if not (clips := track_study(path, out, options["device"], progress)):
        raise InputError("no [[recordings]] has videos and no files", "Add one, or name the videos themselves", path)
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
    """Write a detections file for each video into the folder `out`. Clips that are done are not done again.

    `videos` are files, folders or patterns, and the options are those of a study's [video]. Given a study file
    instead, it tracks that study's videos into `out`/detections, where `run` and `tracks` look for them.
    """
    options: dict[str, Any] = {"model": model and str(model), "size": size, "rate": rate, "skip_still": skip_still}
    options |= {"confidence": confidence, "tracker": tracker, "body": body, "device": device}
    given, folder = inputs.paths(videos), Path(out)
    if [path.suffix for path in given] == [".toml"]:
        return _study(given[0], folder, options, progress)
    found = inputs.videos(given)
    files = {video: folder / name for video, name in zip(found, inputs.distinct(found, ".parquet"), strict=True)}
    clips = _track_all(files, inputs.settings(**options), Path(), progress)
    return Detections(folder, clips, shlex.join(["behavgenome", "init", str(folder)]))
