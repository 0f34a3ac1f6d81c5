"""What is installed beside the code: optional libraries, and folders of mappings and Nextflow scripts."""

import shlex
import sys
from collections.abc import Iterable
from importlib.metadata import requires
from importlib.util import find_spec
from pathlib import Path

from behavgenome.core.errors import InputError, listing

_PACKAGE = Path(__file__).parents[1]


def require(extra: str, modules: Iterable[str], compiler: str = "") -> None:
    """Stop unless `modules` can be imported.

    The message's command names the libraries and this Python, so it works from any folder and any kind of install.
    """
    if missing := [name for name in modules if not (sys.modules.get(name) or find_spec(name))]:
        declared = (line.partition(";") for line in requires("behavgenome") or [])
        wanted = [library for library, _, marker in declared if extra in marker]
        command = shlex.join([sys.executable, "-m", "pip", "install", *wanted])
        remedy = f"Add the {extra} extra with\n  {command}\nand try again"
        if compiler:
            remedy += f". That may need a {compiler} compiler; on Python 3.13 it does not"
        raise InputError(f"this needs {listing(missing)}, which this Python lacks", remedy)


def shipped(name: str) -> Path:
    """A folder at the top of the repository, which a wheel carries inside the package."""
    return _PACKAGE / name if (_PACKAGE / name).is_dir() else _PACKAGE.parent / name
