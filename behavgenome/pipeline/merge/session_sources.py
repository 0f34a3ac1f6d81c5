"""The sessions' files of behaviour as one source, and their signals as another.

In one source, a behaviour that a session lacks counts as not shown, where separate ones would leave it unknown.
"""

import glob
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, listing, quote
from behavgenome.core.names import key
from behavgenome.core.privacy import without_folders
from behavgenome.core.study import Behaviours, Sessions, Study
from behavgenome.core.tables import SESSIONS, Coded, conform, one_spelling, stack
from behavgenome.core.timeline import SECOND
from behavgenome.pipeline.merge import coded_sources, session_animals
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.pipeline.merge.session_clock import Clock
from behavgenome.readers import plain_tables
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import boris, formats, frame_labels, observer_xt
from behavgenome.readers.coded.record import NamedFile, Request, combine
from behavgenome.readers.files import find_files
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.sampling import events

_FILLED = 0.99  # of the time from the first row to the last, in a table that gives every moment a label


def _observations(path: Path, clock: Clock, given: Behaviours, is_shared: bool) -> list[str]:
    """A BORIS file's only observation, or else the one that is named, or whose video is named, like the session."""
    media = boris.media_of_observations(path, given.sheet)
    ids = sorted(name for name in media if any(fnmatch(name, pattern) for pattern in given.observations or ["*"]))
    if len(ids) < 2 and not is_shared:
        return given.observations
    session, names = clock.session, clock.names
    videos = {name: key(clip_name(without_folders(media[name] or "."))) for name in ids}
    own = [name for name in ids if key(name) in names] or [name for name in ids if videos[name] in names]
    if len(own) != 1:
        raise InputError(
            f"it is unclear which observation is that of the session {quote(session.name)}: {listing(own or ids, 6)}",
            "In the table of sessions, write the id of the observation under session",
        )
    return [glob.escape(own[0])]


def _read(file: Path, clock: Clock, given: Behaviours, column: str, base: Path, is_shared: bool) -> Coded:
    """One file on its session's clock, with its subjects as they are typed."""
    path, mapping = base / file, mappings.of(given, base)
    settings = clock.reading(given, file)
    format, listed, start = formats.recognise(path, mapping), None, None
    if format is frame_labels.FORMAT and column == "behaviour":
        settings = settings.model_copy(update={"times": settings.times or "video"})  # so that bare times are seconds
    elif format in (None, frame_labels.FORMAT):
        mapping = mapping or plain_tables.mapping(path, settings.sheet, are_levels=column == "signal")
        sheet = mapping.sheets(path, sheet=settings.sheet)[0]
        if start := mapping.positions(sheet.header).get("start"):
            settings = clock.for_column(settings, given, sheet, start[0])
        # Readings, and starts that await their stops, depend on the rows beside them, so such a table stays whole.
        rows_stand_alone = "label" in mapping.columns and "status" not in mapping.columns
        if (
            rows_stand_alone
            and column == "behaviour"
            and (listed := plain_tables.sessions_in(sheet, mapping)) is not None
        ):
            mapping = replace(mapping, columns={role: own for role, own in mapping.columns.items() if role != "video"})
    elif format is observer_xt.FORMAT and is_shared:
        settings = settings.model_copy(update={"observations": [glob.escape(clock.session.name)]})
    elif format is boris.FORMAT:
        settings = settings.model_copy(update={"observations": _observations(path, clock, given, is_shared)})
    request = Request(
        settings, mapping, settings.timezone or clock.timezone, [*clock.session.animals, *clock.labels, *given.animals]
    )
    coded = formats.read([NamedFile(path, file.name)], request)
    if listed is not None:
        coded.rows = clock.own_rows(coded.rows, listed, str(path))
        coded.unread = [one for one in coded.unread if one.heading != listed["heading"][0]]
    coded.rows = clock.placed(coded.rows, path)
    coded.sessions = None if coded.sessions is None else clock.placed(coded.sessions, path)
    clock.require_overlap(coded.rows)
    if start and not settings.times and not given.fps:
        clock.require_seconds(coded.rows, sheet, start[0])
    return coded


def _name_animals(coded: Coded, clock: Clock, settings: Behaviours, everyone: Collection[str], path: Path) -> None:
    tables = [coded.rows] if coded.sessions is None else [coded.rows, coded.sessions]
    typed = {name for table in tables for name in table["animal"].drop_nulls().unique()}
    meaning = session_animals.subjects(typed, clock, settings.animals, everyone, path)
    coded.rows = session_animals.named(coded.rows, meaning)
    coded.sessions = None if coded.sessions is None else session_animals.named(coded.sessions, meaning)
    if coded.rows["recipient"].count():
        names = session_animals.meanings(clock, settings.animals)
        names |= {subject: animals[0] for subject, animals in meaning.items() if subject in typed}
        own = settings.model_copy(update={"animals": names})
        coded.rows = coded.rows.with_columns(
            coded_sources.recipients(coded.rows["recipient"], own, clock.session.animals)
        )
    if settings.kind == "contact":
        coded.rows = events.one_each(coded.rows, clock.session.animals)


def _fills_its_time(rows: pl.DataFrame) -> bool:
    """Whether the rows give every moment a label, so that scoring began with the first and ended with the last."""
    busy = intervals.union(rows)
    return len(rows) > 2 and intervals.length(busy) >= _FILLED * (busy["end"][-1] - busy["start"][0])


def _is_known(coded: Coded, settings: Behaviours) -> bool:
    """Whether the study or the file itself says when the animals were observed."""
    if settings.observed:
        return settings.observed.lower() != "continuous"
    return coded.sessions is not None or (len(coded.rows) > 0 and coded_sources.only_levels(coded))


def _observed(coded: Coded, clock: Clock, settings: Behaviours, length: int, base: Path) -> tuple[pl.DataFrame, str]:
    """When one file's animals were observed, and what that goes by. `length` is the one that the study states."""
    rows, zero = coded.rows, clock.zero
    if _is_known(coded, settings):
        spans, basis = coded_sources.observed_time(coded, settings, base, clock.timezone), "file"
    else:
        first, last = rows.select(pl.col("start").min().fill_null(zero), pl.col("end").max().fill_null(zero)).row(0)
        if not settings.observed and _fills_its_time(rows.unique(["start", "end"])):
            basis = "file"
        else:
            basis = "study" if length else "tracker" if clock.tracked_ms else "rows"
            first, last = zero, zero + length if length else max(last, zero + clock.tracked_ms)
        people = ["animal", "recipient"] if settings.kind == "contact" else ["animal"]
        animals = sorted({name for column in people for name in rows[column].drop_nulls()}) or clock.session.animals
        spans = conform(pl.DataFrame({"animal": animals, "axis": clock.axis, "start": first, "end": last}), SESSIONS)
    spans = spans.with_columns(pl.col("start", "end").clip(zero, zero + length if length else None))
    return spans.filter(pl.col("start") < pl.col("end")), basis


def _notes(column: str, bases: dict[str, list[str]], unscored: Sequence[str]) -> Iterator[str]:
    remedy = 'If another length was scored, give it under [sessions], as in length = "5min".'
    for basis, until in (("tracker", "the end of the tracker file"), ("rows", "their own last row")):
        if names := bases.get(basis):
            yield (
                f"The {column} files of {counted(len(names), 'session')} ({listing(names, 3)}) do not say how long "
                f"they cover, so they count as observed from the session's start to {until}. {remedy}"
            )
    if unscored:
        yield f"The {column} files say nothing of these animals, so they count as not observed: {listing(unscored, 6)}."


def _source(study: Study, sessions: Sessions, column: str, clocks: Sequence[Clock], base: Path) -> Source:
    given = getattr(sessions, column)
    given = formats.with_defaults(given, mappings.of(given, base))
    everyone = {key(animal) for row in sessions.rows for animal in row.animals}
    files = [(clock, file) for clock in clocks for file in find_files(getattr(clock.session, column), base)]
    uses, length = Counter(file for _, file in files), round((sessions.length or 0) * SECOND)
    parts, spans, ends, bases = [], [], [], dict[str, list[str]]()
    unscored = {(clock.session.name, animal): None for clock, _ in files for animal in clock.session.animals}
    for clock, file in files:
        try:
            parts.append(coded := _read(file, clock, given, column, base, uses[file] > 1))
            _name_animals(coded, clock, given, everyone, base / file)
            own, basis = _observed(coded, clock, given.model_copy(update={"file": [str(file)]}), length, base)
        except InputError as error:
            raise error.within(base / file) from None
        spans.append(own)
        ends.append((clock.session.name, int(own["end"].to_numpy().max(initial=0))))
        bases.setdefault(basis, []).append(clock.session.name)
        for animal in own["animal"].unique():
            unscored.pop((clock.session.name, animal), None)
    coded, name = combine(parts), given.name or f"sessions' {column}"
    settings = coded_sources.checked(given, coded, base / files[0][1]).model_copy(update={"name": name})
    coded.rows = coded.rows.with_columns(one_spelling(coded.rows["label"].fill_null(settings.label or column)))
    coded.notes += _notes(column, bases, [f"{animal} in {session}" for session, animal in unscored])
    return Source(name, settings, coded, stack(spans, SESSIONS), ends)


def read(study: Study, clocks: Sequence[Clock], base: Path) -> list[Source]:
    if not study.sessions:
        return []
    columns = [name for name in ("behaviour", "signal") if any(getattr(row, name) for row in study.session_rows)]
    return [_source(study, study.sessions, column, clocks, base) for column in columns]
