"""The table of sessions: a row for each test or trial, with its animals, its files and its factors."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from behavgenome.core import clock, limits, timeline
from behavgenome.core.errors import InputError, quote
from behavgenome.core.names import key
from behavgenome.core.privacy import is_remark, shown_path
from behavgenome.core.settings import toml_list
from behavgenome.core.study import Session, Sessions
from behavgenome.core.tables import one_spelling
from behavgenome.readers import study_file
from behavgenome.readers.animals_table import SPECIES, is_summary
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import find_file_names
from behavgenome.readers.tabular import sheets, stamps
from behavgenome.readers.tabular.sheet import Sheet

_FILES = {
    "tracker": ("tracker", "tracking", "pose", "poses"),
    "behaviour": ("behaviour", "behavior", "behaviours", "behaviors"),
    "events": ("events", "event"),
    "signal": ("signal", "signals"),
    "video": ("video", "videos"),
    "zones": ("zones",),
}
_WHO = ("animal", "animals", "subject", "subjects", "individual", *SPECIES.split("|"))
_HEADINGS = {
    "animal": tuple(f"{word}{ending}" for word in _WHO for ending in ("", "_id", "_name")),
    "session": ("session", "session_id", "session_name"),
    "start": ("start", "start_time"),
    "cage": ("cage", "cage_id"),
    "fps": ("fps", "frame_rate"),
    "px_per_cm": ("px_per", "pixels_per"),  # in a heading, cm counts as the unit
    **{role: (*names, *(f"{name}_file" for name in names)) for role, names in _FILES.items()},
}
_TAKEN = ("chrom", "start", "end", "animal", "session", "cage")  # by the stored table's own columns
_NO_FILE = {"-", "na", "n/a", "none", "nan", "#n/a"}
_LIKE_A_FILE = r"(?i)\.(csv|tsv|txt|gz|xlsx?|h5|slp|nwb|npy|npz|parquet|boris|json|geojson|mp4|avi|mov|mkv)$"
_BETWEEN_NAMES = re.compile(r"[,;&+|\n]|\sand\s", re.IGNORECASE)


def is_header(row: list[str]) -> bool:
    return sheets.has(row, _HEADINGS["animal"], [name for role in _FILES for name in _HEADINGS[role]])


def _factor_columns(sheet: Sheet, taken: Collection[int | None], ignored: Collection[str]) -> dict[str, int]:
    """The other columns, by the name of their factor. Remarks are private, so they are not read."""
    found: dict[str, int] = {}
    for at, title in enumerate(sheet.header):
        if at in taken or not title or is_remark(title) or key(title) in map(key, ignored):
            continue
        name = f"session_{key(title)}" if key(title) in _TAKEN else key(title)
        if found.setdefault(name, at) != at:
            raise InputError(f"two columns are named {quote(title)}", "Rename or remove one", sheet.origin)
    return found


def _refuse_files(sheet: Sheet, levels: pl.Series, title: str) -> None:
    """Taken for a factor, a misspelt column of files would leave them all unread."""
    if levels.str.contains(_LIKE_A_FILE).any():
        raise InputError(
            f"the column {quote(title)} names files, which would not be read",
            f"Head it {', '.join(list(_FILES)[:-1])} or zones. "
            f"To leave it out, add ignored_columns = {toml_list(title)} at the top of the study file",
            sheet.origin,
            sheet.first_row - 1,
        )


def _starts(sheet: Sheet, table: pl.DataFrame, settings: Sessions, timezone: str) -> pl.DataFrame:
    """The table with each `start` written year first. A time alone is on the day in the column `date`."""
    if "start" not in table or not table["start"].count():
        return table
    dated = table.drop_nulls("start")
    parsed = stamps.parse(sheet, dated, [("factor:date", "start")], settings.date_order)[0]
    remedy = 'Write it like "2024-05-14 09:30", or leave it empty for a session whose times count from 0'
    sheet.refuse(dated, parsed["day"].is_null(), "the start {start} has no date", remedy)
    sheet.refuse(dated, parsed["time"].is_null(), "the start {start} has no time of day", remedy)
    with sheet.located(dated):
        texts = timeline.clock_text(clock.to_instants(parsed, timezone).to_numpy(), timezone)
    return table.update(dated.select("row", start=texts), on="row")


def _table(sheet: Sheet, settings: Sessions, timezone: str, ignored_columns: Collection[str]) -> pl.DataFrame:
    """`row`, the columns of our own, and each other one as `factor:NAME`."""
    columns = {role: sheet.column(*names) for role, names in _HEADINGS.items()}
    factors = _factor_columns(sheet, set(columns.values()), ignored_columns)
    table = sheet.read(columns | {f"factor:{name}": at for name, at in factors.items()})
    files = [role for role in _FILES if role in table]
    optional = [*files, *({"start", "cage"} & set(table.columns))]
    table = table.with_columns(pl.when(~pl.col(r).str.to_lowercase().is_in(_NO_FILE)).then(r) for r in optional)
    fileless = pl.all_horizontal(pl.col(files).is_null())
    # A total or a footnote under the table is no session.
    alone = pl.sum_horizontal(pl.exclude("row").is_not_null()) == 1
    top_left = pl.coalesce(name for name in table.columns if name != "row")
    table = table.remove(fileless & (is_summary(top_left) | (alone & top_left.str.contains(r"\w \w+ \w"))))
    sheet.refuse(table, pl.col("animal").is_null(), "the session has no animal", "Fill it in, or delete the row")
    sheet.refuse(table, fileless, "the session of {animal} names no file", "Fill one in, or delete the row")
    for name, at in factors.items():
        _refuse_files(sheet, table[f"factor:{name}"], sheet.header[at])
    for name in (name for name in ("fps", "px_per_cm") if name in table):
        table = table.with_columns(sheet.numbers(table, name))
        wrong = ~table[name].is_between(1e-6, 100_000).fill_null(True)
        sheet.refuse(table, wrong, f"{name} is {{{name}}}", "Correct it, or leave it empty")
    table = _starts(sheet, table, settings, timezone)
    return table.with_columns(one_spelling(table[n]) for n in table.columns if n.startswith(("factor:", "cage")))


def _paths(cell: str, role: str, base: Path, folder: str) -> list[str]:
    """A cell's files or patterns, from `base`. They may also start from the table's own `folder`."""
    cell = cell.replace("\\", "/")
    for typed in ([cell], [part.strip() for part in re.split(r"[;,\n]", cell) if part.strip()]):
        for paths in (typed, [os.path.normpath(PurePosixPath(folder, path)) for path in typed]):
            try:
                find_file_names(paths, base)
            except InputError:
                continue
            return paths
    if role == "video":  # videos often live on a drive that is not plugged in, and no result needs them
        return [cell]
    raise InputError(f"the {role} file {quote(cell)} is missing", f"Paths start from {quote(base)}; correct this one")


def _animals(cell: str, spelling: dict[str, str]) -> list[str]:
    """A cell's names, without a spreadsheet's .0, and in the `spelling` of earlier rows, which this adds to."""
    typed = [re.sub(r"^(\d+)\.0$", r"\1", name.strip()) for name in _BETWEEN_NAMES.split(cell) if name.strip()]
    names = [spelling.setdefault(key(name), name) for name in typed]
    if not names or len(set(names)) < len(names):
        raise InputError(f"{quote(cell)} does not name each animal once", "Write it like: Ada, Bo")
    return names


def _default_names(rows: Sequence[dict[str, Any]]) -> Iterator[str]:
    """Each row's first file's name, with its folders where two files share a name."""
    firsts = [next(row[role][0] for role in _FILES if row.get(role)) for row in rows]
    uses = Counter(key(clip_name(path)) for path in set(firsts))
    for path in firsts:
        folders = PurePosixPath(shown_path(path, 1)).parent.parts if uses[key(clip_name(path))] > 1 else ()
        yield "_".join([*folders, clip_name(path)])


def _refuse_repeats(sessions: Sequence[Session], origin: str) -> None:
    """Names that would share a chromosome count as one."""
    first: dict[str, Session] = {}
    for session in sessions:
        if (twin := first.setdefault(key(timeline.undated_name(session.name)), session)) is not session:
            problem = f"the session {quote(session.name)} is also in row {twin.row}"
            raise InputError(problem, "Keep one row, or name each in a column headed session", origin, session.row)


def read(settings: Sessions, base: Path, timezone: str, ignored_columns: Collection[str] = ()) -> list[Session]:
    """The table's rows, whose files all exist, but for the videos."""
    wanted = "header with the column animal, and one of tracker, behaviour, events or signal"
    sheet = sheets.require(base / Path(settings.file).expanduser(), is_header, wanted, sheet=settings.sheet)[0]
    rows, spelling = _table(sheet, settings, timezone, ignored_columns).to_dicts(), dict[str, str]()
    if not rows:
        raise InputError("the table has a header and no sessions", "Add a row for each session", sheet.origin)
    limits.check(len(rows), limits.UNDATED, "sessions", "Split the study", sheet.origin)
    folder, sessions = str(PurePosixPath(settings.file).parent), []
    try:
        for row in rows:
            row |= {role: _paths(row[role], role, base, folder) for role in _FILES if row.get(role)}
        for row, usual in zip(rows, _default_names(rows), strict=True):
            factors = {name.removeprefix("factor:"): row.pop(name) for name in list(row) if name.startswith("factor:")}
            names = {"name": row.pop("session", None) or usual, "animals": _animals(row.pop("animal"), spelling)}
            filled = {name: cell for name, cell in row.items() if cell is not None}
            levels = {name: level for name, level in factors.items() if level}
            sessions.append(study_file.check_section(Session, filled | names | {"factors": levels}))
    except InputError as error:
        raise InputError(error.problem, error.remedy, sheet.origin, row["row"]) from None
    _refuse_repeats(sessions, sheet.origin)
    return sessions
