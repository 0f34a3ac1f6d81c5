"""`pergola`: which tracks to write, and under which names."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import polars as pl

from behavgenome.core import threads
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import file_name, natural, pick
from behavgenome.readers.coded import isatab
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.sampling import windows
from behavgenome.store.files import aside
from behavgenome.store.output import Location
from behavgenome.workflow.compat import rows, writers
from behavgenome.workflow.compat.options import Options

_LONGEST_NAME = 100


def _to_join(names: Sequence[str], options: Options) -> list[str]:
    """The tracks that -r, -a or -l makes into one."""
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
    if prefix:
        return f"{prefix}.{file_name(f'{track}_{label}')}.{suffix}"
    return f"tr_{file_name(track)}_dt_{file_name(label)}.{suffix}"


def _inputs(paths: Sequence[Path], prefix: str | None) -> Iterator[tuple[Path, str | None]]:
    """Each data file, and the prefix of its outputs."""
    found = []
    for path in paths:
        listed = isatab.is_investigation(path)
        found += [file.path for file in isatab.data_files(path)] if listed else [path]
    for number, path in enumerate(found, 1):
        if len(found) == 1:
            yield path, prefix
        else:
            yield path, f"{prefix}_{number}" if prefix else path.stem


def pergola(
    input: Location | Iterable[Location], mapping_file: Location, folder: Location = ".", **flags: Any
) -> list[Path]:
    """Do what Pergola's command does, and write the same files.

    Parameters
    ----------
    input : path or list of paths
        Tables, workbooks, ISA-Tab investigations or JAABA files.
    mapping_file : path or str
        A mapping file, or the name of a ready-made one.
    folder : path
        Where to write. Of the files in it, only earlier outputs of this kind are ever replaced.
    **flags
        Pergola's options under their long names, such as `format="bedGraph"`, `window_size=1800` and `tracks=[1, 2]`.

    Returns
    -------
    list of pathlib.Path
        The files written. If anything goes wrong, none is.

    Notes
    -----
    A row with no time, track, data type or value is an error. As in Pergola, a window with no rows is 0 even if
    nothing was being recorded, so a mean over windows is too low where a recording has gaps. `convert` leaves such
    time without a value.

    Examples
    --------
    >>> import behavgenome
    >>> from pathlib import Path
    >>> _ = Path("meals.csv").write_text("CAGE,StartT,EndT,Nature,Value\\n1,0,30,food,0.5\\n1,50,70,food,0.2\\n")
    >>> track, *_ = behavgenome.pergola("meals.csv", "phecomp", "meals", format="bedGraph", window_size=60)
    >>> track.name
    'tr_1_dt_food.bedGraph'
    >>> track.read_text().splitlines()[1].split()
    ['chr1', '0', '60', '0.6']
    """
    options, mapping, folder = Options(**flags), mappings.read(os.fspath(mapping_file)), Path(folder)
    colours = writers.read_colours(Path(options.color_file)) if options.color_file else {}
    paths = [Path(path) for path in ([input] if isinstance(input, str | os.PathLike) else input)]
    written: dict[Path, Path] = {}
    with ExitStack() as drafts:  # no file takes its name until all are whole

        def draft(name: str) -> Path:
            path = folder / name
            if path in written:
                raise InputError(f"two tracks would both be {quote(name)}", "Give the outputs a prefix, with -o")
            if os.path.lexists(path) and not writers.is_replaceable(path):
                problem = "is in the way of an output, and is not one of Pergola's"
                raise InputError(problem, "Move it, or work elsewhere", path)
            return written.setdefault(path, drafts.enter_context(aside(path)))

        end = size = 0
        for path, prefix in _inputs(paths, options.output_file_name):
            found = rows.read(path, mapping, options)
            end, size = max(end, found.last), max(size, found.size)
            write = partial(writers.write_track, rows=found, options=options, colours=colours)
            tracks = _tracks(found.table, options).items()
            jobs = [partial(write, draft(_name(prefix, *names, options.format)), names, own) for names, own in tracks]
            list(threads.each(call, jobs))
        for name, content in writers.shared_files(size, end, options):
            draft(name).write_bytes(content)
    return list(written)
