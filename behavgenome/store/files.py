"""Writing a single file whole or not at all, and telling whether a file has changed."""

import hashlib
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from behavgenome.core.errors import InputError


@contextmanager
def aside(path: Path, folder: Path | None = None) -> Iterator[Path]:
    """A hidden name to write to, which becomes `path` once the file is whole.

    It lies beside `path`, or in `folder`, which must be on the same file system.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    # A random name, since machines that share a folder may share a process id.
    draft = (folder or path.parent) / f".{secrets.token_hex(4)}.{path.name}"
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(path: Path, length: int | None = 16) -> str:
    """The first `length` characters of the file's SHA-256, or with None all of it."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:length]


def in_the_way(path: Path) -> InputError:
    problem = "is in the way of an output, and behavgenome did not write it"
    return InputError(problem, "Move it, or choose another output folder", path)
