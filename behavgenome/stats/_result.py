"""What an analysis gives: a `Result` of tables, figures and tracks, and its `Parts` of `run` and the report."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import InputError, listing, quote
from behavgenome.core.tables import to_pandas
from behavgenome.core.timeline import DAY
from behavgenome.formats import tsv
from behavgenome.stats._data.observations import Observations, TooLittle
from behavgenome.stats._sentences import printable
from behavgenome.stats._style import drawn, write_figure
from behavgenome.store.build import Build, building, changed_note
from behavgenome.store.output import Location, Output

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure


Length = str | float  # text such as "10min", or a number of seconds
_DECIMALS = 6


@dataclass
class Result:
    """The first table is the main one. `tracks` write their file to the path that they are given."""

    name: str
    tables: dict[str, pl.DataFrame]
    lines: list[str]
    figures: dict[str, Callable[[], "Figure"]] = field(default_factory=dict)
    tracks: dict[str, Callable[[Path], object]] = field(default_factory=dict)

    def draw(self, name: str, plot: Callable[..., "Figure"], *tables: pl.DataFrame) -> None:
        """Plan the figure `plot(*tables)`, unless its first table is empty. It is drawn only when it is needed."""
        if len(tables[0]):
            self.figures[name] = partial(plot, *tables)

    @contextmanager
    def optional(self, part: str) -> Iterator[None]:
        """A part that the study is too small for becomes a line, and the rest is written all the same."""
        try:
            yield
        except TooLittle as lack:
            self.lines.append(f"Skipped {part}: {lack}")

    @property
    def part(self) -> str:
        """Its files replace those that were added under this name before."""
        return f"stats/{self.name}"

    def write(self, build: Build, figures: bool = True) -> None:
        """Each table is stored with its types, and exported as TSV for people."""
        for name, table in self.tables.items():
            # The last digits of a sum depend on the number of threads, and a file's bytes must not.
            rounded = table.with_columns(pl.col(pl.Float64).fill_nan(None).round(_DECIMALS))
            rounded.rechunk().write_parquet(build.path(f"stats/{name}.parquet"))
            build.path(f"stats/{name}.tsv").write_text(tsv.render(table, decimals=_DECIMALS), encoding="utf-8")
        for path, write in self.tracks.items():
            write(build.path(path))
        for name, draw in self.figures.items() if figures else ():
            write_figure(build, name, draw)

    def _places(self, out: Path, figures: bool) -> Iterator[str]:
        yield f"Tables in {out / 'stats'}: {listing(f'{name}.tsv' for name in self.tables)}"
        if figures and self.figures:
            yield f"Figures in {out / 'figures'}, as PNG and SVG: {listing(self.figures, 12)}"
        if self.tracks:
            yield f"Tracks in {out}: {listing(self.tracks, 6)}"

    def deliver(self, out: Location | None, figures: bool, write: bool = True) -> "pd.DataFrame":
        """Write to `out`, if there is one, and return the main table with the summary, the figures and every table."""
        from behavgenome.stats._findings import Findings, OnDemand  # pandas is slow to import

        lines = self.lines
        if write and out is not None:
            with building(Path(out)) as build:
                self.write(build, figures)
                lines = [*lines, "", *self._places(build.out, figures), *changed_note(build.add(self.part))]
        frame = Findings(to_pandas(next(iter(self.tables.values()))))
        frame.tables = OnDemand({name: partial(to_pandas, table) for name, table in self.tables.items()})
        frame.figures = OnDemand({name: partial(drawn, draw) for name, draw in self.figures.items()})
        frame.attrs["summary"] = "\n".join(map(printable, lines))
        return frame


Function = TypeVar("Function", bound=Callable[..., object])

Step = Callable[[Output, Observations, Mapping[str, pl.DataFrame]], Result]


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
    findings: Callable[[Output], Mapping[str, Sequence[str]]] | None = None
    rank: int = 5  # findings of a lower rank come first
    methods: Callable[[Output], Iterable[str]] | None = None
    captions: Sequence[Caption] = ()
    options: Mapping[str, str] = {}  # the parameters whose option is not named after them

    def __call__(self, function: Function) -> Function:
        _PARTS[function] = self
        return function


_PARTS: dict[Callable[..., object], Parts] = {}


def parts_of(function: Callable[..., object]) -> Parts:
    """An analysis with no decorator adds nothing but its command."""
    return _PARTS.get(function, Parts())


def length(value: Length, name: str) -> int:
    """In milliseconds. `name` is the parameter that gave it."""
    ms = clock.duration(value, None) if isinstance(value, str) else clock.duration(value)
    if ms > 366 * DAY or (name == "bin" and not ms):
        raise InputError(f"{name} is {quote(value)}", "Use a length from 1ms to 366d")
    return ms
