"""Pictures for a person to work on: frames to label for training or validation, and cage set-ups to draw zones on."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from behavgenome.core.footage import BODY, HEAD, HEADPIECE
from behavgenome.core.limits import check_range
from behavgenome.core.names import pick
from behavgenome.core.threads import Progress, silent
from behavgenome.store.build import building
from behavgenome.store.output import Location
from behavgenome.video import _inputs as inputs
from behavgenome.video import _libraries as libraries
from behavgenome.video._files import require_empty
from behavgenome.video._inputs import Locations

if TYPE_CHECKING:
    from behavgenome.video._frames.purposes import Frames

_PURPOSES = ("training", "validation", "zones")


def frames(
    videos: Locations,
    out: Location,
    *,
    purpose: Literal["training", "validation", "zones"] = "training",
    count: int = 200,
    classes: Sequence[str] = (BODY, HEAD, HEADPIECE),
    seen: Location | None = None,
    change: float = 0.04,
    seed: int = 0,
    progress: Progress = silent,
) -> "Frames":
    """Pick frames for a person to label, or to draw zones on.

    Parameters
    ----------
    videos
        Files, folders or patterns.
    out
        A new or empty folder for the images.
    purpose
        "training" gives varied frames and a VIA project. "validation" gives random frames and a sheet to fill in.
        "zones" gives the mean frame of each cage set-up, and a table of the clips that it serves.
    count
        How many frames to pick, for training or validation.
    classes
        For training: what the VIA project offers to call a region.
    seen
        For validation: a run's output folder. Only moments at which that run saw an animal are picked.
    change
        For zones: the share of the picture that must differ for a clip to start a new set-up.
    seed
        The same seed picks the same frames.
    progress
        Wraps the list of clips, as a progress bar does. By default nothing is shown.

    Returns
    -------
    Frames
        The `file` to open next, a `table` of the images, and `notes`.

    Notes
    -----
    A video that cannot be read is left out, with a note. Damaged frames are left out too, and a frame that is drawn
    twice is written once, so there may be fewer than `count`. With `seen`, moments at which the tracker missed every
    animal are never picked, so `validate` then gives too high a share for `found`.

    Examples
    --------
    >>> import behavgenome
    >>> picked = behavgenome.video.frames("videos", "to-label", count=4)
    >>> picked.file.name, len(picked.table)
    ('project.json', 4)
    """
    libraries.require(libraries.CODECS)
    from behavgenome.video._frames import purposes

    check_range(0, 1, change=change)
    check_range(0, 2**63, seed=seed)
    wanted, found = pick(purpose, _PURPOSES, "purpose"), inputs.videos(videos)
    check_range(1, 2000 if wanted == "training" else 10_000, count=count)  # candidates to train on are held in memory
    require_empty(Path(out), "label or drawing")
    with building(Path(out), "frames.json") as build:
        clips = purposes.Clips(build, found, np.random.default_rng(seed), progress)
        if wanted == "zones":
            result = purposes.for_zones(clips, change)
        elif wanted == "training":
            result = purposes.for_training(clips, count, classes)
        else:
            result = purposes.for_validation(clips, count, seen)
        build.commit({"purpose": wanted, "seed": seed})
    return result
