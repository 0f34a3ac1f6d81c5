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
    """Write a study with a known truth, and return its study file.

    Each cage has two animals, two cameras, and `clips` of ten minutes a day. Cleaning raises the share of time
    on the top balcony by `effect`: 1 doubles it, and 0 leaves it alone. There are 3 days of 12 clips unless stated.

    With `video`, it renders one cage's clips of `seconds` (1 day of 4 unless stated), and frames to train on.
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
    """Simulate a small study in `folder`, and run it into `folder`/out."""
    path = simulate(folder, days=21, clips=12, fps=2.5, effect=1.5, progress=progress)
    account = run(path, Path(folder) / "out", progress=progress)
    account.notes.append("These data are simulated. Cleaning sends both animals to the top balcony.")
    return account
