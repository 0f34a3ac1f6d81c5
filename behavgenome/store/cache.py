"""Results of stages, kept so that a rerun repeats only what changed. It can be deleted at any time."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl
from pydantic import BaseModel, ConfigDict

from behavgenome.core.installation import shipped
from behavgenome.store.files import aside
from behavgenome.store.record import WORK

_PACKAGE = Path(__file__).parents[1]
# The parts of the package that no stage runs. They are listed, and not the others, so that a new part is watched.
_ABOVE_THE_STAGES = ("cli", "nextflow", "reporting", "simulation", "stats", "video", "web", "workflow")


class Stored(BaseModel):
    """A stage's result. It holds while its `files` are untouched; their paths start from the cache, or are whole."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @property
    def files(self) -> list[str]:
        return []


class InFolder(Stored):
    """The result of a step that wrote into the output folder itself."""

    outputs: list[str]

    @property
    def files(self) -> list[str]:
        return self.outputs


Result = TypeVar("Result", bound=Stored)


def stamp(path: str | Path) -> str:
    """Changes whenever the file does. The change time, unlike the modification time, cannot be set back."""
    try:
        stat = os.stat(path)  # noqa: PTH116  (a long study has many thousands of files)
    except OSError:
        return "missing"  # whoever reads it says why
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


@cache
def _content(path: Path) -> str:
    """A digest of a file or a folder. Times would not do, as installers that share files change them."""
    digest = hashlib.sha256(path.read_bytes() if path.is_file() else b"")
    for folder, _, names in sorted(os.walk(path)):
        for name in () if folder.endswith("__pycache__") else sorted(names):
            with open(f"{folder}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
                digest.update(name.encode() + file.read())
    return digest.hexdigest()


@cache
def code(*parts: str) -> str:
    """A digest of what the stages run, and of these further `parts` of the package, such as "stats"."""
    below = {path.name for path in _PACKAGE.iterdir()} - {*_ABOVE_THE_STAGES, "__pycache__"}
    paths = [*(_PACKAGE / part for part in sorted({*below, *parts})), shipped("mappings")]
    return hashlib.sha256(" ".join([pl.__version__, np.__version__, *map(_content, paths)]).encode()).hexdigest()


def fingerprint(job: str, inputs: Iterable[str | Path]) -> str:
    """Changes with the text of a job, its input files, and the code of the stages."""
    text = "\n".join([code(), job, *map(stamp, inputs)])
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]


class Cache:
    def __init__(self, out: Path) -> None:
        self.folder = out / WORK / "cache"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._used: set[str] = set()

    def _stamps(self, result: Stored) -> bytes:
        return " ".join(stamp(self.folder / file) for file in result.files).encode()

    def get(
        self,
        job: str,
        inputs: Iterable[str | Path],
        kind: type[Result],
        stage: Callable[[Path], Result],
        reuse: bool = True,
    ) -> Result:
        """The result of `stage`, which gets a prefix for its files. `job` must spell out all else that it reads."""
        self._used.add(name := fingerprint(job, inputs))
        record = self.folder / f"{name}.json"
        with suppress(FileNotFoundError, ValueError):  # never made, or damaged
            stamps, _, text = record.read_bytes().partition(b"\n")
            if reuse and self._stamps(result := kind.model_validate_json(text)) == stamps:
                return result
        result = stage(self.folder / name)
        with aside(record) as draft:
            draft.write_bytes(self._stamps(result) + b"\n" + result.model_dump_json().encode())
        return result

    def prune(self) -> None:
        """Remove what this run did not use."""
        for name in os.listdir(self.folder):  # noqa: PTH208
            if name.partition(".")[0] not in self._used:
                (self.folder / name).unlink()
