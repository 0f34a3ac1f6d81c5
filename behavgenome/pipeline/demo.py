"""Made-up studies: one of any size, and a small one that is run at once."""

from datetime import date
from pathlib import Path

from behavgenome.core import clock, timeline
from behavgenome.core.progress import Progress, silent
from behavgenome.pipeline.account import Account
from behavgenome.pipeline.run import run
from behavgenome.simulate import study
from behavgenome.store.build import building
from behavgenome.store.output import Location


def simulate(
    folder: Location,
    *,
    days: int = 3,
    cages: int = 1,
    clips: int = 12,
    fps: float = 36.5,
    effect: float = 1.0,
    seed: int = 0,
    start: str | date = "2022-05-12",
    progress: Progress = silent,
) -> Path:
    """Write a study with a known truth, and return its study file.

    Each cage has two animals, two cameras, and `clips` of ten minutes a day. Cleaning raises the share of time
    on the top balcony by `effect`: 1 doubles it, and 0 leaves it alone.
    """
    first = timeline.local(clock.moment(str(start), study.TIMEZONE), study.TIMEZONE).date()
    design = study.Design(days, cages, clips, fps, effect, seed, first)
    with building(Path(folder), study.RECORD) as build:
        return study.write(build, design, progress)


def demo(folder: Location = "behavgenome-demo", *, progress: Progress = silent) -> Account:
    """Simulate a small study in `folder`, and run it into `folder`/out."""
    path = simulate(folder, days=21, clips=12, fps=2.5, effect=1.5, progress=progress)
    account = run(path, Path(folder) / "out", progress=progress)
    account.notes.append("These data are simulated. Cleaning sends both animals to the top balcony.")
    return account
