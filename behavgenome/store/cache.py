"""Results of stages, kept so that a rerun repeats only what changed. It can be deleted at any time."""

import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

import polars as pl
from pydantic import BaseModel

from behavgenome.store.build import WORK

Stored = TypeVar("Stored", bound=BaseModel)


def _stamp(path: Path) -> str:
    """Changes whenever the file does. The change time, unlike the modification time, cannot be set back."""
    stat = path.stat()
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"


@cache
def _code() -> str:
    return pl.__version__ + "".join(_stamp(path) for path in sorted(Path(__file__).parents[1].rglob("*.py")))


class Cache:
    def __init__(self, out: Path) -> None:
        self.folder = out / WORK / "cache"
        self.folder.mkdir(parents=True, exist_ok=True)
        self._used: set[str] = set()

    def get(
        self, job: BaseModel, inputs: Iterable[Path], kind: type[Stored], stage: Callable[[Path], Stored]
    ) -> Stored:
        """The result of `stage` for this job. The stage gets a prefix for its files, and lists them in `files`."""
        text = _code() + job.model_dump_json() + "".join(map(_stamp, inputs))
        name = hashlib.sha256(text.encode()).hexdigest()[:32]
        self._used.add(name)
        record = self.folder / f"{name}.json"
        try:
            result = kind.model_validate_json(record.read_bytes())
            if all((self.folder / file).exists() for file in result.files):  # type: ignore[attr-defined]
                return result
        except (FileNotFoundError, ValueError):
            pass  # never made, or cut short by a killed run
        record.unlink(missing_ok=True)
        result = stage(self.folder / name)
        record.write_text(result.model_dump_json(), encoding="utf-8")
        return result

    def prune(self) -> None:
        """Remove what this run did not use."""
        for path in self.folder.iterdir():
            if path.name.partition(".")[0] not in self._used:
                path.unlink()
