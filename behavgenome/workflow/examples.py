"""Made-up studies: one of any size, and a small one that is run at once."""

from datetime import date
from functools import partial
from pathlib import Path

from behavgenome.core import clock, timeline
from behavgenome.core.errors import InputError
from behavgenome.core.threads import Progress, silent
from behavgenome.pipeline.account import Account
from behavgenome.simulation import study
from behavgenome.store.build import building
from behavgenome.store.output import Location
from behavgenome.video import _libraries as libraries
from behavgenome.workflow.study import run


def simulate(
    folder: Location,
    *,
    days: int | None = None,
    cages: int = 1,
    clips: int | None = None,
    fps: float = 36.5,
    effect: float = 1.0,
    seed: int = 0,
    start: str | date = "2022-05-12",
    video: bool = False,
    seconds: int = 30,
    progress: Progress = silent,
) -> Path:
    """Write a made-up study whose truth is known.

    Each cage has two animals and two cameras. Cleaning sends the animals to the top balcony, and the other events do
    nothing.

    Parameters
    ----------
    folder
        Where to write it. A file that behavgenome did not write is never replaced.
    days
        By default 3, or 1 with `video`.
    cages
        How many cages. With `video` there is one.
    clips
        How many clips a day. By default 12 of ten minutes, or 4 with `video`.
    fps
        The cameras' nominal frames a second.
    effect
        Cleaning multiplies the share of time on the top balcony by 1 + `effect`. It cannot be set with `video`.
    seed
        The same seed gives the same study.
    start
        The first day.
    video
        Render videos, and labelled frames to train on, in place of a tracker's files. It needs the camera extra.
    seconds
        With `video`, how long each clip lasts.
    progress
        Wraps the list of days or clips, as a progress bar does. By default nothing is shown.

    Returns
    -------
    Path
        The study file. The folder `truth` lies beside it.

    Notes
    -----
    The animals are often out of view. The made-up tracker also drops some frames and is unsure of some identities, so
    a run finds a little less time in view than the truth holds.

    Examples
    --------
    >>> import behavgenome
    >>> study = behavgenome.simulate("lab", days=1, clips=2, fps=5)
    >>> account = behavgenome.tracks(study, "lab/out")
    >>> account.animals["animal"].tolist()
    ['BC', 'BM']
    """
    first = timeline.local(clock.moment(str(start), study.TIMEZONE), study.TIMEZONE).date()
    usual_days, usual_clips = (1, 4) if video else (3, 12)
    days = usual_days if days is None else days
    clips = usual_clips if clips is None else clips
    if video:
        if (cages, effect) != (1, 1):
            raise InputError("rendered clips are of one cage, with no effect to set", "Leave out --cages and --effect")
        libraries.require(libraries.CODECS)
        from behavgenome.simulation import footage

        write = partial(footage.write, footage.VideoDesign(days, clips, seconds, fps, seed, first))
    else:
        write = partial(study.write, study.Design(days, cages, clips, fps, effect, seed, first))
    with building(Path(folder), study.RECORD) as build:
        return write(build, progress)


def demo(folder: Location = "behavgenome-demo", *, progress: Progress = silent) -> Account:
    """Simulate a small study of two animals over three weeks, and run it. This takes some ten seconds.

    Parameters
    ----------
    folder
        Where to write the study. Its tracks, statistics and report go into `out` inside it.
    progress
        Wraps each stage's list of jobs, as a progress bar does. By default nothing is shown.

    Returns
    -------
    Account
        What `run` returns.

    Notes
    -----
    The data are made up, with the gaps that `simulate` describes. Only cleaning has a true effect, which is to send
    both animals to the top balcony.

    Examples
    --------
    >>> import behavgenome
    >>> account = behavgenome.demo()
    >>> account.animals["animal"].tolist()
    ['BC', 'BM']
    """
    path = simulate(folder, days=21, clips=12, fps=2.5, effect=1.5, progress=progress)
    account = run(path, Path(folder) / "out", progress=progress)
    account.notes.append("These data are simulated. Cleaning sends both animals to the top balcony.")
    return account
