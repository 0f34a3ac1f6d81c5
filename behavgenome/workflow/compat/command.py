"""Which files to write, and putting them in place."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from operator import call
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from behavgenome.core import threads
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import file_name, natural, pick
from behavgenome.readers.coded import isatab
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.sampling import windows
from behavgenome.workflow.compat import rows, writers
from behavgenome.workflow.compat.options import Options

Location = str | os.PathLike[str]
_LONGEST_NAME = 100


def _to_join(names: Sequence[str], options: Options) -> list[str]:
    if options.range:
        if not (found := re.fullmatch(r"(\d+)(?:-(\d+))?", options.range)):
            raise InputError(f"{quote(options.range)} is not a range", "Write it like 1-4")
        inside = [n for n in names if n.isdecimal() and int(found[1]) <= int(n) <= int(found[2] or found[1])]
        return inside or [pick(found[1], names, "track")]
    if options.track_actions in ("join_odd", "join_even"):
        for name in (name for name in names if not name.isdecimal()):
            raise InputError(f"the track {quote(name)} is neither odd nor even", "List the tracks to join, with -l")
        return [name for name in names if int(name) % 2 == (options.track_actions == "join_odd")]
    return list(names) if options.track_actions == "join_all" else [pick(str(n), names, "track") for n in options.list]


def _tracks(table: pl.DataFrame, options: Options) -> dict[tuple[str, str], pl.DataFrame]:
    """The rows of each file to write, under the names of its track and data type."""
    parts: dict[Any, pl.DataFrame] = table.partition_by("track", "label", as_dict=True)
    for side, (wanted, what) in enumerate(((options.tracks, "track"), (options.data_types_list, "data type"))):
        kept = {pick(str(name), {names[side] for names in parts}, what) for name in wanted}
        parts = {names: part for names, part in parts.items() if not kept or names[side] in kept}
    joined = _to_join(sorted({track for track, _ in parts}, key=natural), options)
    owners = {track: "_".join(joined) for track in joined} or {track: track for track, _ in parts}
    parts = {names: part for names, part in parts.items() if names[0] in owners}
    grouped: dict[tuple[str, str], list[pl.DataFrame]] = {}
    for (track, label), part in parts.items():
        if options.data_types_actions == "all":
            label = "_".join(dict.fromkeys(kind for other, kind in parts if owners[other] == owners[track]))
        grouped.setdefault((owners[track], label), []).append(part)
    return {names: windows.join(members) for names, members in grouped.items()}


def _name(prefix: str | None, track: str, label: str, suffix: str) -> str:
    track, label = (text if re.fullmatch(r"\w[\w .+-]*", text) else file_name(text) for text in (track, label))
    name = f"{prefix}.{track}_{label}" if prefix else f"tr_{track}_dt_{label}"
    if len(name) + len(suffix) + 1 < _LONGEST_NAME:
        return f"{name}.{suffix}"
    return (
        f"{prefix}.{file_name(f'{track}_{label}')}.{suffix}"
        if prefix
        else f"tr_{file_name(track)}_dt_{file_name(label)}.{suffix}"
    )


def _inputs(paths: Sequence[Path], prefix: str | None) -> Iterator[tuple[Path, str | None]]:
    """Each data file, and the prefix of its outputs."""
    found = []
    for path in paths:
        listed = isatab.is_investigation(path)
        found += [file.path for file in isatab.data_files(path)] if listed else [path]
    for number, path in enumerate(found, 1):
        yield path, prefix if len(found) == 1 else f"{prefix}_{number}" if prefix else path.stem


def pergola(
    input: Location | Iterable[Location], mapping_file: Location, folder: Location = ".", **flags: Any
) -> list[Path]:
    """Do what Pergola's command does, with its long option names as keywords. Returns the files written in `folder`."""
    options, mapping, folder = Options(**flags), mappings.read(os.fspath(mapping_file)), Path(folder)
    colours = writers.read_colours(Path(options.color_file)) if options.color_file else {}
    paths = [Path(path) for path in ([input] if isinstance(input, str | os.PathLike) else input)]
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder, prefix=".behavgenome-") as scratch:
        staged: dict[Path, Path] = {}

        def aside(name: str) -> Path:
            if folder / name in staged:
                raise InputError(f"two tracks would both be {quote(name)}", "Give the outputs a prefix, with -o")
            return staged.setdefault(folder / name, Path(scratch, str(len(staged))))

        end = size = 0
        for path, prefix in _inputs(paths, options.output_file_name):
            found = rows.read(path, mapping, options)
            end, size = max(end, found.last), max(size, found.size)
            tracks = _tracks(found.table, options)
            places = [aside(_name(prefix, *names, options.format)) for names in tracks]
            write = partial(writers.write_track, rows=found, options=options, colours=colours)
            jobs = [partial(write, place, *track) for place, track in zip(places, tracks.items(), strict=True)]
            list(threads.each(call, jobs))
        shared = (
            *(() if options.no_genome else writers.genome(size)),
            *(() if options.no_phases else writers.phases(end, options)),
        )
        for name, content in shared:
            aside(name).write_bytes(content)
        for path in (path for path in staged if os.path.lexists(path) and not writers.is_replaceable(path)):
            raise InputError(
                "is in the way of an output, and is not one of Pergola's", "Move it, or work elsewhere", path
            )
        return [written.replace(path) for path, written in staged.items()]
