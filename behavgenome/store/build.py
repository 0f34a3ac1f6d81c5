"""Writing an output folder so that a failed or killed run leaves every file whole.

Files are built aside and renamed into place. provenance.json lists each with its digest, which is how
a later run knows what it may replace or remove. While files are being swapped it lists both the old and
the new ones, and says that the folder is not complete.
"""

import fcntl
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import compress, count
from pathlib import Path, PurePosixPath
from typing import Any

from behavgenome.core import threads
from behavgenome.core.errors import InputError, listing
from behavgenome.core.version import FORMAT_VERSION
from behavgenome.store.cache import Cache
from behavgenome.store.files import aside, digest, in_the_way
from behavgenome.store.record import PROVENANCE, WORK, read_provenance

_STORED = ("tables/", "samples/")


def changed_note(kept: Sequence[str]) -> list[str]:
    return [f"Outputs that were changed by hand are kept as {listing(kept)}."] if kept else []


def _digest(path: Path) -> str:
    return digest(path, length=None)


class Build:
    """The new files of one run. `building` makes one."""

    def __init__(self, out: Path, record: str) -> None:
        self.out, self.record = out, record
        self.aside = out / WORK / "build"
        self.previous = read_provenance(out, record) or {"files": {}}

    @cached_property
    def cache(self) -> Cache:
        return Cache(self.out)

    def path(self, name: str) -> Path:
        """Where to write the file that will become `name`."""
        path = self.aside / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def commit(self, about: dict[str, Any]) -> list[str]:
        """Put a whole run in place. Results that were added later stay only if the tables are unchanged.

        Returns the names under which files that a user had changed were kept.
        """
        new, old = self._new(), self.previous["files"]
        unchanged = all(old.get(name) == new.get(name) for name in old | new if name.startswith(_STORED))
        added = {part: names for part, names in self.previous.get("added", {}).items() if unchanged}
        staying = {name for names in added.values() for name in names}
        return self._swap(new, staying, {**about, "added": added})

    def written(self) -> list[str]:
        """The names of the files that are waiting to be put in place."""
        return [path.relative_to(self.aside).as_posix() for path in sorted(self.aside.rglob("*")) if path.is_file()]

    def add(self, part: str) -> list[str]:
        """Put results beside a finished run, in place of those that `part` added before."""
        return self.add_parts({part: self.written()})

    def add_parts(self, parts: Mapping[str, list[str]]) -> list[str]:
        """`add` for several parts, each with its files. A long study's record is then written no more often."""
        added = self.previous.get("added", {})
        staying = self.previous["files"].keys() - {name for part in parts for name in added.get(part, [])}
        return self._swap(self._new(), staying, {**self.previous, "added": dict(sorted({**added, **parts}.items()))})

    def _new(self) -> dict[str, list[str]]:
        names = self.written()
        digests = threads.each(_digest, [self.aside / name for name in names])
        return {name: [own] for name, own in zip(names, digests, strict=True)}

    def _swap(self, new: dict[str, list[str]], staying: set[str], about: dict[str, Any]) -> list[str]:
        old = {name: digests for name, digests in self.previous["files"].items() if self._is_inside(name)}
        going = old.keys() - (staying - new.keys())
        for name in new:
            self._check_free(name, old)
        both = {name: [*old.get(name, []), *new.get(name, [])] for name in sorted(old | new)}
        self._record({**self.previous, "complete": False, "files": both})
        changed = threads.each(lambda name: self._was_changed(name, old[name]), sorted(going))
        kept = [self._keep(name) for name in compress(sorted(going), list(changed))]
        for name in going - new.keys():
            self._remove(name)
        for name in new:
            (self.out / name).parent.mkdir(parents=True, exist_ok=True)
            (self.aside / name).replace(self.out / name)
        files = {name: digests for name, digests in old.items() if name not in going} | new
        self._record({**about, "complete": True, "files": dict(sorted(files.items()))})
        return kept

    def _is_inside(self, name: str) -> bool:
        """A folder that someone sent could list any path."""
        folder = (self.out / name).parent.resolve()
        return ".." not in PurePosixPath(name).parts and folder.is_relative_to(self.out.resolve())

    def _check_free(self, name: str, old: dict[str, Any]) -> None:
        path = self.out / name
        blocked = [parent for parent in path.parents if parent.is_file()]
        if blocked or not self._is_inside(name) or (name not in old and (path.exists() or path.is_symlink())):
            raise in_the_way(blocked[0] if blocked else path)

    def _was_changed(self, name: str, digests: list[str]) -> bool:
        path = self.out / name
        return path.exists() and not (path.is_file() and _digest(path) in digests)

    def _keep(self, name: str) -> str:
        path = self.out / name
        free = next(p for n in count(1) if not (p := path.with_stem(f"{path.stem}.edited{n}")).exists())
        path.rename(free)
        return free.relative_to(self.out).as_posix()

    def _remove(self, name: str) -> None:
        (self.out / name).unlink(missing_ok=True)
        with suppress(OSError):  # a folder that still holds something stays
            for parent in PurePosixPath(name).parents[:-1]:
                (self.out / parent).rmdir()

    def _record(self, content: dict[str, Any]) -> None:
        content = {"format_version": FORMAT_VERSION, **content}
        with aside(self.out / self.record, self.out / WORK) as draft:
            draft.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def building(out: Path, record: str = PROVENANCE) -> Iterator[Build]:
    """Lock `out` for one run, whose files the file `record` lists."""
    if out.exists() and not out.is_dir():
        raise InputError("is a file, not a folder", "Choose another output folder", out)
    (out / WORK).mkdir(parents=True, exist_ok=True)
    with (out / WORK / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError("another run is writing here", "Wait for it, or choose another folder", out) from None
        build = Build(out, record)
        shutil.rmtree(build.aside, ignore_errors=True)
        try:
            yield build
        finally:
            shutil.rmtree(build.aside, ignore_errors=True)
