"""The study's small tables: events, phases, and the animals' groups."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.names import key
from behavgenome.core.study import Events, Phase, Study, Table
from behavgenome.core.tables import Unread, conform, one_spelling, stack
from behavgenome.pipeline.merge.coded_sources import Source
from behavgenome.pipeline.merge.session_clock import Clock, clocks
from behavgenome.readers import animals_table, husbandry, plain_tables, statuses
from behavgenome.readers.animals_table import Listed
from behavgenome.readers.coded import formats, mapped, nwb
from behavgenome.readers.files import find_files
from behavgenome.readers.husbandry import JUDGED, Log
from behavgenome.readers.nwb_file import is_nwb
from behavgenome.readers.statuses import VERDICTS, Words
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import heading
from behavgenome.readers.trackers import clips_table

LOG = {**JUDGED, "source": pl.String, "away": pl.Boolean}
_OF_SESSION = {**LOG, "session": pl.String}


class Logs(NamedTuple):
    """What the study's small tables say, before it is set against the recordings."""

    events: pl.DataFrame
    phases: pl.DataFrame
    animals: Listed
    unread: list[Unread]
    notes: list[str]
    of_sessions: pl.DataFrame  # their events, each on the clock of its `session`

    @property
    def factors(self) -> dict[str, dict[str, str]]:
        return self.animals.factors


def _mapped(path: Path, mapping: mappings.Mapping, settings: Table, timezone: str, words: Words) -> Log:
    """A log with columns of its own, whose rows are judged as any other log's are."""
    coded = mapped.read(path, mapping, settings, timezone, "", "state")
    verdicts, unread, named = [], [], {column.heading for column in coded.unread}
    for sheet in mapping.sheets(path, sheet=settings.sheet):
        roles = {at: role for role, places in mapping.positions(sheet.header).items() for at in places}
        found, titles = statuses.read(sheet, roles, words)
        verdicts.append(found)
        sheet.used.update(roles)
        columns = husbandry.unread_columns(sheet, coded.rows.filter(origin=sheet.origin), titles)
        unread += [c for c in columns if c.heading in named or c.values]  # others were mapped to dummy
    aside = [f"{path.name}: {rows:,} rows set aside ({why})." for why, rows in (+coded.set_aside).items()]
    return Log(husbandry.judged(coded.rows, stack(verdicts, VERDICTS)), unread, [*coded.notes, *aside])


def _files(settings: Table, base: Path, timezone: str, words: Words) -> Iterator[Log]:
    mapping = mappings.of(settings, base)
    settings = formats.with_defaults(settings, mapping)
    zone = settings.timezone or timezone
    for file in find_files(settings.file, base):
        path = base / file
        if is_nwb(path):
            log = Log(husbandry.judged(nwb.logged(path, settings, zone), stack([], VERDICTS)), [])
        elif mapping:
            log = _mapped(path, mapping, settings, zone, words)
        else:
            log = husbandry.read_log(path, settings, zone, words)
        if log.rows["axis"].is_not_null().any():
            raise InputError("the times have no date", 'Say when they count from: start = "2022-05-12 09:00"', file)
        yield log._replace(rows=log.rows.with_columns(pl.col("label").fill_null(file.stem), source=pl.lit(file.name)))


def _events(settings: Events, study: Study, base: Path) -> Log:
    """One [[events]] entry. A label that is nearly one of those under `away` is a fault of its rows."""
    words = Words(settings.done, settings.not_done, study.ignored_columns, settable=True)
    log = husbandry.joined(list(_files(settings, base, study.timezone, words)), LOG)
    rows, notes = log.rows, list(log.notes)
    labels, away = {key(label): label for label in rows["label"].unique()}, {key(a): a for a in settings.away}
    for label in sorted(away.keys() - labels.keys()):
        if guess := nearest(label, labels.keys() - away.keys(), 0.8):
            fault = {
                "problem": f"away names {quote(away[label])}, but the log has {quote(labels[guess])}",
                "remedy": "Spell them alike, or list both under away",
            }
            slip = pl.col("label") == labels[guess]
            rows = rows.with_columns(pl.when(slip).then(pl.lit(t)).otherwise(n).alias(n) for n, t in fault.items())
        notes.append(f"No event in {Path(settings.file[0]).name} is {quote(away[label])}, which is listed under away.")
    gone = pl.Series([key(label) in away for label in rows["label"]], dtype=pl.Boolean)
    return Log(rows.with_columns(away=gone), log.unread, notes)


def _of_session(clock: Clock, file: Path, given: Events, study: Study, base: Path) -> Log:
    """One file of a session's events. Its animals stay as they are typed."""
    path, settings, mapping = base / file, clock.reading(given, file), mappings.of(given, base)
    is_header = mapping.is_header if mapping else husbandry.is_header
    listed = None
    for sheet in [] if is_nwb(path) else sheets.find(path, is_header, sheet=given.sheet)[:1]:
        listed = plain_tables.sessions_in(sheet, mapping)
        names = mapping.columns.get("start", []) if mapping else husbandry.COLUMNS["start"]
        if (start := sheet.column(*(heading(name)[0] for name in names))) is not None:
            settings = clock.for_column(settings, formats.with_defaults(given, mapping), sheet, start)
    log = _events(settings, study, base)
    if listed is not None:
        unread = [column for column in log.unread if column.heading != listed["heading"][0]]
        log = Log(clock.own_rows(log.rows, listed, str(path)), unread, log.notes)
    husbandry.refuse_faults(log.rows)
    rows = clock.placed(log.rows, path).with_columns(session=pl.lit(clock.session.name))
    alone = len(clock.session.animals) == 1  # so that no column could part the rows
    return Log(rows, [column._replace(could_be=()) if alone else column for column in log.unread], log.notes)


def _of_sessions(study: Study, base: Path) -> Log:
    given = study.sessions.events if study.sessions else Events()
    files = ((clock, file) for clock in clocks(study) for file in find_files(clock.session.events, base))
    return husbandry.joined([_of_session(clock, file, given, study, base) for clock, file in files], _OF_SESSION)


def _phases(phase: Phase, study: Study, base: Path) -> Log:
    """A phase with no from or until runs from the study's start, or to its end."""
    if phase.file:
        words = Words(ignored_columns=study.ignored_columns)
        log = husbandry.joined(list(_files(phase, base, study.timezone, words)), LOG)
    else:
        start, end = phase.period(study.timezone)
        own = {"label": [phase.name], "start": start, "end": end, "kind": "state", "source": "study"}
        log = Log(conform(pl.DataFrame(own | {"cancelled": False}), LOG), [])
    rows, whose = log.rows, {"animal": "\n".join(phase.animals), "cage": phase.cage}
    if phase.mapping and (rows["animal"] == "1").all():  # Pergola's tables of phases have a 1 that is no animal
        rows = rows.with_columns(animal=pl.lit(None, pl.String))
    stated = {name: pl.lit(names) for name, names in whose.items() if names}
    settled = whose if phase.animals else stated
    unread = [c._replace(could_be=tuple(role for role in c.could_be if role not in settled)) for c in log.unread]
    return Log(rows.with_columns(**stated), unread, log.notes)


def read(study: Study, base: Path) -> Logs:
    events = husbandry.joined([_events(settings, study, base) for settings in study.events], LOG)
    phases = husbandry.joined([_phases(phase, study, base) for phase in study.phases], LOG)
    animals = animals_table.read(base / study.animals) if isinstance(study.animals, str) else Listed(study.animals)
    tables = dict.fromkeys(recording.clips for recording in study.recordings if recording.clips)
    tested = _of_sessions(study, base)
    unread = [
        *events.unread,
        *tested.unread,
        *phases.unread,
        *(column for name in tables for column in clips_table.unread(base / name)),
    ]
    rows = events.rows.with_columns(one_spelling(events.rows["label"]))
    of_sessions = tested.rows.with_columns(one_spelling(tested.rows["label"], rows["label"].unique().drop_nulls()))
    return Logs(rows, phases.rows, animals, unread, [*events.notes, *tested.notes, *phases.notes], of_sessions)


def session_tables(watched: Sequence[Source], base: Path, timezone: str) -> Log:
    """The tables that say when the sources of behaviour were observed."""
    found = {}
    for settings in (source.settings for source in watched):
        if settings.observed and (path := base / settings.observed).is_file():
            found[path] = husbandry.read_session_log(path, settings, timezone)
    return husbandry.joined(list(found.values()), JUDGED)
