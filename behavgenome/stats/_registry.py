"""The one table of analyses, from which the command line, `run`, Nextflow and the report all read.

A new analysis takes a module or folder beside this file, a row of `ANALYSES`, and its name in `__init__.pyi`.
`behavgenome --help` reads this file, so it imports no analysis until that is needed.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from behavgenome import stats

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from behavgenome.stats._data.observations import Observations
    from behavgenome.stats._result import Result
    from behavgenome.store.output import Output

Public: TypeAlias = Callable[..., "pd.DataFrame"]
Function = TypeVar("Function", bound=Public)
Step: TypeAlias = Callable[["Output", "Observations", Mapping[str, "pl.DataFrame"]], "Result"]


class Caption(NamedTuple):
    """Where a figure goes in the report, and how to read it. In its name, ? stands for any character."""

    figure: str
    section: str
    text: str


class Parts(NamedTuple):
    """What an analysis adds to `run`, the report and the command line. Put it on the public function, as a decorator.

    `steps` are what `run` does, under the names that it prints. Each is given the output folder, its observations and
    the tables of the analysis's earlier steps. `findings` gives the report's sentences under their headings, and
    `methods` its sentences on how they were reached. Both are asked only if the folder has the analysis's main table.
    """

    steps: Mapping[str, Step] = {}
    findings: Callable[["Output"], Mapping[str, Sequence[str]]] | None = None
    rank: int = 5  # findings of a lower rank come first
    methods: Callable[["Output"], Iterable[str]] | None = None
    captions: Sequence[Caption] = ()
    options: Mapping[str, str] = {}  # the parameters whose option is not named after them

    def __call__(self, function: Function) -> Function:
        _PARTS[function] = self
        return function


_PARTS: dict[Public, Parts] = {}


class Analysis(NamedTuple):
    name: str  # of its command and, with _ for -, of its main table
    function: Callable[[], Public]  # imports the public function
    help: str
    group: str | None = None  # the Nextflow task that does it; with none, `run` leaves it out

    @property
    def table(self) -> str:
        return self.name.replace("-", "_")

    @property
    def parts(self) -> Parts:
        return _PARTS.get(self.function(), Parts())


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
