"""Users' files: finding them, and their content as bytes and as text."""

# ruff: noqa: PTH111, PTH112, PTH113, PTH118, PTH207
import glob
import gzip
import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from behavgenome.core import limits
from behavgenome.core.errors import InputError, quote

GZIP, ZIP, OLD_EXCEL, HDF5 = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89HDF"
RECOPY = "Copy or export it again"
_SPLIT = "Split it into several files"
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]  # the last takes the five bytes that Windows-1252 lacks


def _matches(pattern: str, root: str) -> list[str]:
    whole = os.path.join(root, pattern := os.path.expanduser(pattern))
    if os.path.isfile(whole):
        return [pattern]
    pattern = os.path.join(glob.escape(pattern), "*") if os.path.isdir(whole) else pattern
    found = glob.glob(pattern, root_dir=root, recursive=True)
    return [name for name in found if "/~$" not in f"/{name}" and not os.path.isdir(os.path.join(root, name))]


def find_file_names(patterns: Sequence[str], base: Path) -> list[str]:
    """`find_files` as text, since a long study has many thousands of files and a `Path` is slow to make."""
    root, found = str(base.absolute()), dict[str, str]()
    for pattern in patterns:
        if not (files := _matches(pattern, root)):
            raise InputError(f"no file matches {quote(pattern)}", f"Paths start from {quote(base)}; correct this one")
        found |= {os.path.normpath(os.path.join(root, name)): name.removeprefix("./") for name in files}
    return sorted(found.values(), key=lambda name: name.split("/"))


def find_files(patterns: Sequence[str], base: Path) -> list[Path]:
    """The files that patterns match, named from `base`, each once. A folder stands for the files in it."""
    return list(map(Path, find_file_names(patterns, base)))


def read_bytes(path: Path, size: int = -1) -> bytes:
    """The file's content, or its first `size` bytes."""
    try:
        with path.open("rb") as file:
            about = os.fstat(file.fileno())
            if not stat.S_ISREG(about.st_mode):  # a file is read more than once, and a device may never end
                raise InputError("is a pipe or a device", "Save what it gives as a file, and name that", path)
            limits.check(about.st_size >> 20 if size < 0 else 0, limits.FILE_BYTES >> 20, "MB in it", _SPLIT, path)
            data = file.read(size)
    except OSError as error:
        raise InputError(f"cannot be read ({error.strerror})", "Check the name and the folder", path) from None
    if not data:
        raise InputError("the file is empty", RECOPY, path)
    return data


def most_unpacked(path: Path) -> int:
    return min(limits.FILE_BYTES, max(2**28, limits.PACKING * path.stat().st_size))


def _unpacked(path: Path) -> bytes:
    chunks, size, most = [], 0, most_unpacked(path)
    try:
        with gzip.open(path) as file:
            while (chunk := file.read(2**24)) and (size := size + len(chunk)) <= most:
                chunks.append(chunk)
    except (OSError, EOFError, zlib.error):
        raise InputError("the gzip file is cut off or damaged", RECOPY, path) from None
    if size > most:
        raise InputError(f"unpacks to more than {most >> 20:,} MB", "If that is right, unpack it yourself", path)
    return b"".join(chunks)


def _read_utf8(path: Path) -> bytes:
    """The one place where a user's bytes are decoded. The lines of the result end in a line feed."""
    data = read_bytes(path)
    if data.startswith(GZIP):
        data = _unpacked(path)
    if not data.isascii():  # ASCII is UTF-8 already, and such files can hold gigabytes
        from charset_normalizer import from_bytes

        # With no sample to judge, it takes the first encoding that fits. Judged by their looks, rare Chinese
        # characters in UTF-8 lose to the same bytes in Windows-1252.
        found = from_bytes(data, steps=1, chunk_size=0, preemptive_behaviour=False, cp_isolation=_ENCODINGS)
        data = str(found.best() or "\0").encode()
    if b"\0" in data[:4096]:
        raise InputError("this is not a text file", "Check that it is the file you meant", path)
    return data if b"\n" in data else data.replace(b"\r", b"\n")


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, which may be gzipped."""
    return _read_utf8(path).decode()


def read_lines(path: Path) -> bytes:
    """The same text as UTF-8 bytes, which polars parses, for a format that has a line for each row."""
    data, half = _read_utf8(path), limits.LINE_BYTES // 2
    for at in (at for at in range(0, len(data) - half, half) if data.find(b"\n", at, at + half) < 0):
        begin = data.rfind(b"\n", 0, at) + 1
        if len(data) - begin > limits.LINE_BYTES and data.find(b"\n", begin, begin + limits.LINE_BYTES + 1) < 0:
            problem, row = f"the line is longer than {limits.LINE_BYTES >> 20} MB", data.count(b"\n", 0, at) + 1
            raise InputError(problem, "Check that it is a table, with a line for each row", path, row)
    if len(data) > limits.ROWS and data.count(b"\n") > limits.ROWS:
        raise InputError(f"has more than {limits.ROWS:,} rows", _SPLIT, path, limits.ROWS + 1)
    return data


def read_first_lines(path: Path) -> tuple[bytes, bool]:
    """Enough of `read_lines` to hold any header, and whether that is all of it.

    Lines of ASCII come through decoding unchanged, so a long file that begins with them need not be read to its end.
    """
    *lines, rest = read_bytes(path, 2**18).split(b"\n", 2 * limits.HEADER_ROWS)
    top = b"\n".join([*lines, b""])
    if len(lines) > limits.HEADER_ROWS and rest and top.isascii() and b"\0" not in top:
        return top, False
    return read_lines(path), True


@contextmanager
def understood(path: Path, what: str) -> Iterator[None]:
    """Turn a library's complaint about a structured file into one that says what to do."""
    try:
        yield
    except RecursionError:
        raise InputError(f"is nested too deeply for {what}", "Check that it is the file you meant", path) from None
    except MemoryError:
        raise InputError("is damaged, or too large for memory", f"Copy it again, or {_SPLIT.lower()}", path) from None
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # damage shows in any way at all, even as a panic in Rust, which is no Exception
        detail = str(error).partition("\n")[0][:200]
        remedy = f"It is cut off, damaged, or another kind of file. {RECOPY}"
        raise InputError(f"cannot be read as {what} ({detail})", remedy, path) from None


@contextmanager
def open_hdf5(path: Path, what: str = "HDF5") -> Iterator[Any]:
    import h5py

    def check(_: str, node: Any) -> None:
        if isinstance(node, h5py.Dataset) and node.shape:  # a few bytes can state any size
            limits.check(max(node.shape), limits.ROWS, "rows in one of its arrays", _SPLIT, path)
            limits.check(node.nbytes >> 20, limits.ARRAY_BYTES >> 20, "MB in one of its arrays", _SPLIT, path)

    with understood(path, what), h5py.File(path, "r") as file:
        file.visititems(check)
        yield file


def decoded(value: Any) -> str:
    """An HDF5 string, which arrives as bytes or text."""
    return value.decode() if isinstance(value, bytes) else str(value)
