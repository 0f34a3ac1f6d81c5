"""Tables of cases: a job on a made-up input, beside a baseline."""

import os
import shlex
import shutil
import statistics
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import REPEATS, Command, Cost, cli, once, python

OUT = "out"  # in the working folder, and removed before each run
ENOUGH = 1.2  # seconds of a job, after which it is not run again
READ_CSV = "import polars as pl\nfor file in files: pl.read_csv(file, {})"
READ_PARQUET = "import polars as pl\nfor file in files: pl.read_parquet(file)"


class Input(NamedTuple):
    """A file or folder that `make` writes once. It is kept in the folder BENCHMARK_INPUTS."""

    name: str
    make: Callable[[Path], object]

    @property
    def path(self) -> Path:
        return Path(os.environ["BENCHMARK_INPUTS"], self.name)

    def ready(self) -> Path:
        whole = self.path.with_name(f".{self.name}.whole")
        if not (whole.exists() and self.path.exists()):
            shutil.rmtree(self.path, ignore_errors=True)
            self.make(self.path)
            whole.touch()
        return self.path


class Job(NamedTuple):
    command: Command
    function: Command | None = None


class Case(NamedTuple):
    name: str
    job: Job
    baseline: Command
    prepare: Callable[[], object] = object
    fresh: bool = True


def _words(name: str, value: object) -> list[object]:
    if isinstance(value, dict):
        value = ",".join(f"{key}={each}" for key, each in value.items())
    if isinstance(value, tuple):
        value = "x".join(map(str, value))
    return [name] if value is True else [name, value]


def both(name: str, *arguments: object, **options: object) -> Job:
    """A command, and the Python function of the same name."""
    dash = "_" if name == "pergola" else "-"
    flags = [word for key, value in options.items() for word in _words(f"--{key.replace('_', dash)}", value)]
    function = name.replace(" ", ".").replace("-", "_")
    keywords = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
    call = f"import behavgenome; behavgenome.{function}(*{list(map(str, arguments))}, **{keywords})"
    return Job(cli(*name.split(), *arguments, *flags), python(call))


def bare(code: str, pattern: object) -> Command:
    """A process that only reads: `code` is given the `files` that match."""
    return python(f"import glob; files = glob.glob({str(pattern)!r})\n{code}")


def _seconds(costs: Iterable[Cost]) -> float:
    return statistics.median(cost.seconds for cost in costs)


def _row(case: Case, enough: float) -> str:
    """Medians. The commands take turns, so that a slow spell hits them all."""
    case.prepare()
    ours, functions, baselines, out = list[Cost](), list[Cost](), list[Cost](), Path(OUT) if case.fresh else None
    while not ours or (len(ours) < REPEATS and sum(cost.seconds for cost in ours) < enough):
        ours.append(once(case.job.command, out))
        functions += [once(case.job.function, out)] if case.job.function else []
        baselines.append(once(case.baseline))
    own, base, memory = _seconds(ours), _seconds(baselines), max(cost.megabytes for cost in ours)
    function = f"{_seconds(functions):.2f}" if functions else ""
    return f"| {case.name} | {own:.2f} | {function} | {memory:.0f} | {base:.2f} | {own / base:.2f} |"


def table(cases: Iterable[Case], baseline: str, enough: float = ENOUGH) -> None:
    print(f"| Job | Command, s | Python, s | MB | {baseline}, s | Ratio |\n|---|--:|--:|--:|--:|--:|")
    for case in cases:
        print(_row(case, enough), flush=True)


def show(cases: Iterable[Case]) -> None:
    """Make the inputs and print the commands, to profile them."""
    for case in cases:
        case.prepare()
        print(f"# {case.name}\n{shlex.join(map(str, case.job.command))}", flush=True)
