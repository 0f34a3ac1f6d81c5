"""Run benchmarks, on an otherwise idle machine: `python -m benchmarks`.

A module here with `cases()` and a `BASELINE` is a table of jobs. One with `run(folder)` prints a table of its own.
Set BENCHMARK_INPUTS to a folder to keep the inputs for the next run.
"""

import os
import pkgutil
import platform
import time
from argparse import ArgumentParser
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType

from benchmarks import cases

names = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name != "__main__")
modules = {name: import_module(f"benchmarks.{name}") for name in names}
runnable = {name: module for name, module in modules.items() if vars(module).keys() & {"run", "BASELINE"}}

parser = ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(runnable)}; all by default")
parser.add_argument("--skip", nargs="+", default=[], metavar="NAME", help="leave out those that start so")
parser.add_argument("-k", default="", metavar="TEXT", help="only the cases with this in their name")
parser.add_argument("--seconds", type=float, default=cases.ENOUGH, help="repeat a job for this long, 5 times at most")
parser.add_argument("--show", action="store_true", help="make the cases' inputs and print their commands")
asked = parser.parse_args()
if unknown := set(asked.names) - runnable.keys():
    parser.error(f"no benchmark is called {', '.join(unknown)}")


def run(name: str, module: ModuleType, folder: Path) -> None:
    if hasattr(module, "run"):
        if asked.k.lower() in name and not asked.show:
            print(f"\n## {name}\n", flush=True)
            module.run(folder)
    elif chosen := [case for case in module.cases() if asked.k.lower() in case.name.lower()]:
        print(f"\n## {name}\n", flush=True)
        if asked.show:
            cases.show(chosen)
        else:
            cases.table(chosen, module.BASELINE, asked.seconds)


os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each start would compile the source, ours and the peers' alike
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
began = time.monotonic()
with TemporaryDirectory(prefix="behavgenome-inputs-") as scratch:
    inputs = Path(os.environ.get("BENCHMARK_INPUTS", scratch)).resolve()
    inputs.mkdir(parents=True, exist_ok=True)
    os.environ["BENCHMARK_INPUTS"] = str(inputs)
    for name in asked.names or runnable:
        if not name.startswith(tuple(asked.skip)):
            with TemporaryDirectory(prefix="behavgenome-benchmark-") as folder, chdir(folder):
                run(name, runnable[name], Path(folder))
print(f"\n{(time.monotonic() - began) / 60:.1f} minutes in all.")
