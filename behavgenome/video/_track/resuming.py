"""Whether a clip's detections are already there, and whether new ones may replace them.

It needs none of the video extra.
"""

import filecmp
import json
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.study import Tracking
from behavgenome.readers.trackers import native
from behavgenome.store.files import aside, digest, in_the_way
from behavgenome.video._files import camera_of, fingerprint
from behavgenome.video._track.model import Model

About = Mapping[str, Any]  # what a detections file says of itself
# Every stored file holds these. Add no name here, and change no default: either would track every video again.
_ALWAYS_STORED = ("size", "rate", "skip_still", "confidence", "tracker", "body", "head", "headpiece")


class TrackingResult(NamedTuple):
    """How one clip went."""

    video: Path
    detections: Path
    seconds: float
    bodies: int
    fault: str | None  # what is wrong with the video
    reused: bool
    kept: bool  # the detections are from before the fault, and hold the time that the video has lost

    @classmethod
    def of(cls, video: Path, out: Path, about: About, reused: bool, attempt: About | None = None) -> "TrackingResult":
        """`attempt` is a later one, which was not allowed to replace these detections."""
        fault = _fault(about) if attempt is None else _fault(attempt) or "the video is shorter than it was"
        return cls(video, out, about["seconds"] or 0.0, about.get("bodies", 0), fault, reused, attempt is not None)


def _fault(about: About) -> str | None:
    return about.get("failure") or about.get("damage")


def deciding(settings: Tracking) -> dict[str, Any]:
    """The settings that detections depend on. One that a later release adds counts only when it is changed."""
    always = settings.model_dump(include=set(_ALWAYS_STORED))
    return always | settings.model_dump(exclude={"model"}, exclude_defaults=True)


def origin(video: Path, model: Model, settings: Tracking) -> dict[str, Any]:
    """All that the detections depend on. It holds no path, so videos and results can be moved."""
    return {"video": fingerprint(video), "model": model.digest, **deciding(settings)}


def made_with(about: About, model: Model | None, settings: Tracking) -> bool:
    """Whether this model and these settings made them. If the model's file is gone, the settings alone decide."""
    stored = {name: value for name, value in about["origin"].items() if name not in ("video", "model")}
    return stored == deciding(settings) and (model is None or about["origin"]["model"] == model.digest)


def earlier(out: Path) -> dict[str, Any] | None:
    """What the detections that are about to be replaced say of themselves. Someone else's file is never replaced."""
    if not out.exists():
        return None
    try:
        about = native.read_about(out)
    except InputError as error:
        raise (error if "version" in error.problem else in_the_way(out)) from None
    if "origin" not in about:
        raise in_the_way(out)
    return about


def _attempt_file(out: Path) -> Path:
    """Where an attempt that gave less than the stored detections is noted, so that each run does not repeat it."""
    return out.with_name(f".{out.name}.attempt")


def _note_attempt(out: Path, attempt: About | None) -> None:
    if attempt is None:
        _attempt_file(out).unlink(missing_ok=True)
        return
    with aside(_attempt_file(out)) as draft:
        draft.write_text(json.dumps(attempt), encoding="ascii")


def _last_attempt(out: Path) -> About | None:
    with suppress(FileNotFoundError, ValueError):
        return dict(json.loads(_attempt_file(out).read_bytes()))
    return None


def _is_of_video(about: About, video: Path, prepared: list[Any] | None) -> bool:
    """Whether the detections are of this video as it is now."""
    if prepared:
        return about.get("prepared") == prepared and not _fault(about)
    if (about["origin"]["video"], about.get("camera")) != (fingerprint(video), camera_of(video.stem)):
        return False
    return "damaged_video" not in about or about["damaged_video"] == digest(video)


def done(
    video: Path, out: Path, model: Model | None, settings: Tracking, prepared: list[Any] | None = None
) -> TrackingResult | None:
    """The earlier result, if it still holds. For a video that has to be `prepared` first, give what from and how."""
    if not (about := earlier(out)):
        return None
    if made_with(about, model, settings) and _is_of_video(about, video, prepared):
        return TrackingResult.of(video, out, about, True)
    if (
        (attempt := _last_attempt(out))
        and made_with(attempt, model, settings)
        and _is_of_video(attempt, video, prepared)
    ):
        return TrackingResult.of(video, out, about, True, attempt)
    return None


def _seconds_seen(rows: pl.LazyFrame, about: About) -> float:
    return float(rows.select(pl.col("frame").n_unique()).collect().item() * about["step"])


def _is_less(rows: pl.LazyFrame, new: About, out: Path, old: About) -> bool:
    """Whether the video has lost something since it gave the detections in `out`."""
    if "failure" in old or "failure" in new:
        return "failure" not in old
    if "damage" in new and new["damaged_video"] == old.get("damaged_video"):
        return False
    # Fewer seconds alone may be a corrected rate, and fewer frames alone a copy at a lower one.
    lost = _seconds_seen(pl.scan_parquet(out, glob=False), old) - _seconds_seen(rows, new)
    return lost > 1.01 * max(old["step"], new["step"]) and ("damage" in new or new["frames"] < old["frames"])


def store(video: Path, out: Path, rows: pl.LazyFrame, about: About) -> TrackingResult:
    """Write a clip's detections to the file `out`, unless those that are there hold more of the clip."""
    if (old := earlier(out)) and _is_less(rows, about, out, old):
        _note_attempt(out, about)
        return TrackingResult.of(video, out, old, False, about)
    with aside(out) as draft:
        rows.sink_parquet(draft, metadata=native.metadata(about))
    _note_attempt(out, None)
    return TrackingResult.of(video, out, about, False)


def copy(video: Path, made: Path, out: Path) -> TrackingResult:
    """Put what `store` left at `made` in the place of `out`. A file that would not change is not touched."""
    if not (earlier(out) and filecmp.cmp(made, out, shallow=False)):
        with aside(out) as draft:
            shutil.copyfile(made, draft)
    _note_attempt(out, attempt := _last_attempt(made))
    return TrackingResult.of(video, out, native.read_about(out), False, attempt)
