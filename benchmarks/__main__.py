"""Run benchmarks: `python -m benchmarks [NAME...]`, on an otherwise idle machine.

Each module here with a `run(folder)` is one. It makes its inputs in `folder`, and prints a Markdown table.
"""

import os
import pkgutil
import platform
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

modules = {
    m.name: import_module(f"benchmarks.{m.name}")
    for m in pkgutil.iter_modules([str(Path(__file__).parent)])
    if m.name != "__main__"
}
runnable = {name: module for name, module in modules.items() if hasattr(module, "run")}
if unknown := set(sys.argv[1:]) - runnable.keys():
    sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(runnable)}")
print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
for name in sys.argv[1:] or runnable:
    print(f"\n## {name}\n", flush=True)
    with TemporaryDirectory(prefix="behavgenome-benchmark-") as folder, chdir(folder):
        runnable[name].run(Path(folder))
