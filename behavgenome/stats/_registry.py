"""The one table of analyses, from which the command line, `run`, Nextflow and the report all read.

A new analysis takes a module or folder beside this file, a row of `ANALYSES`, and its name in `__init__.pyi`.
`behavgenome --help` reads this file, so it imports no analysis until that is needed.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from behavgenome import stats

if TYPE_CHECKING:
    import pandas as pd

    from behavgenome.stats._result import Parts

Public: TypeAlias = Callable[..., "pd.DataFrame"]


class Analysis(NamedTuple):
    name: str  # of its command and, with _ for -, of its main table
    function: Callable[[], Public]  # imports the public function
    help: str
    group: str | None = None  # the Nextflow task that does it; with none, `run` leaves it out

    @property
    def table(self) -> str:
        return self.name.replace("-", "_")

    @property
    def parts(self) -> "Parts":
        from behavgenome.stats._result import parts_of

        return parts_of(self.function())


# Each Nextflow task reads the samples anew, so the light analyses share one.
ANALYSES = (
    Analysis("overlap", lambda: stats.overlap, "Test whether each event changed each animal.", "events"),
    Analysis("space-use", lambda: stats.space_use, "Find the days when an animal used its cage unusually.", "animals"),
    Analysis("measures", lambda: stats.measures, "Give daily measures, time budgets, visits and partners.", "animals"),
    Analysis("profile", lambda: stats.profile, "Show a measure over the day, around events or in bouts.", "animals"),
    Analysis("compare", lambda: stats.compare, "Compare groups, phases, and light with dark.", "animals"),
    Analysis("personality", lambda: stats.personality, "Score ratings, and correlate them with behaviour.", "animals"),
    Analysis("states", lambda: stats.states, "Cut time into hidden states, as a coloured track."),
    Analysis("pca", lambda: stats.pca, "Follow groups through sessions in a supervised PCA."),
    Analysis("individuality", lambda: stats.individuality, "Test whether trajectories tell cage mates apart."),
)
GROUPS = tuple(dict.fromkeys(analysis.group for analysis in ANALYSES if analysis.group))
