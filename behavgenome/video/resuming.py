"""Whether a clip's detections are already there. It needs none of the video extra."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from behavgenome.core.errors import InputError
from behavgenome.core.video_settings import Tracking
from behavgenome.readers import detections
from behavgenome.video.files import digest, fingerprint, in_the_way
from behavgenome.video.model import Model


class Tracked(NamedTuple):
    """How one clip went."""

    video: Path
    detections: Path
    seconds: float
    bodies: int
    fault: str | None  # what is wrong with the video
    reused: bool

    @classmethod
    def of(cls, video: Path, out: Path, about: Mapping[str, Any], reused: bool) -> "Tracked":
        fault = about.get("failure") or about.get("damage")
        return cls(video, out, about["seconds"] or 0.0, about.get("bodies", 0), fault, reused)


def origin(video: Path, model: Model, settings: Tracking) -> dict[str, Any]:
    """All that the detections depend on. It holds no path, so videos and results can be moved."""
    return {"video": fingerprint(video), "model": model.digest, **settings.model_dump(exclude={"model"})}


def earlier(out: Path) -> dict[str, Any] | None:
    """What the detections that are about to be replaced say of themselves. Someone else's file is never replaced."""
    if not out.exists():
        return None
    try:
        about = detections.read_about(out)
    except InputError as error:
        raise (error if "version" in error.problem else in_the_way(out)) from None
    if "origin" not in about:
        raise in_the_way(out)
    return about


def done(video: Path, out: Path, model: Model, settings: Tracking) -> Tracked | None:
    """The earlier result, if it still holds."""
    about = earlier(out)
    if not about or about["origin"] != origin(video, model, settings):
        return None
    mended = "damaged_video" in about and about["damaged_video"] != digest(video)
    return None if mended else Tracked.of(video, out, about, True)
