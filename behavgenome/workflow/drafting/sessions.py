"""The [sessions] of a draft and its table, which is drafted too unless there is one."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import polars as pl

from behavgenome.core.errors import InputError, listing
from behavgenome.core.names import cell_text, natural
from behavgenome.core.study import Recording, Session, Sessions
from behavgenome.formats import tsv
from behavgenome.readers import sessions as sessions_table
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import find_files
from behavgenome.sampling.timing import DRIFT
from behavgenome.workflow import guesses
from behavgenome.workflow.drafting import casting, grouping, pairing, partners, propose
from behavgenome.workflow.drafting.casting import Cast
from behavgenome.workflow.drafting.grouping import Row
from behavgenome.workflow.drafting.propose import BehaviourProposal, Question, RecordingProposal
from behavgenome.workflow.drafting.survey import Survey

TABLE = "sessions.csv"
_COLUMNS = ("session", "animal", "condition", "start", "fps", "tracker", *partners.ROLES, "video", "zones")


@dataclass
class SessionsProposal(RecordingProposal):
    """Its `settings` are the tracker's."""

    file: str = TABLE
    is_drafted: bool = False
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)  # the settings of each other kind of file
    files: dict[str, list[Path]] = field(default_factory=dict)  # by the table's column
    count: int = 0  # of the sessions
    untried: list[str] = field(default_factory=list)  # animals whose sessions the trial leaves out


def _coded_rate(row: Row) -> tuple[float | None, bool]:
    """The rate that BORIS states for a tracker file that has none, and whether the two are then equally long."""
    media = next((p.media for p in row.partners if p.media and p.media.fps), None)
    clip = next(iter(row.clips), None)
    if not (media and media.fps and clip) or clip.fps or "time" in clip.rows:
        return None, True
    fits = not (clip.frames and media.seconds) or 1 / DRIFT <= clip.frames / media.fps / media.seconds <= DRIFT
    return media.fps, fits


def _set_rate(proposal: SessionsProposal, rows: Sequence[Row]) -> list[float | None]:
    """Take the commonest of the rates that BORIS states, and return each session's where it has another."""
    rates = [(None, True) if "fps" in proposal.settings else _coded_rate(row) for row in rows]
    for usual, _ in Counter(rate for rate, _ in rates if rate).most_common(1):
        proposal.settings["fps"] = usual
    if odd := [row.name for row, (_, fits) in zip(rows, rates, strict=True) if not fits]:
        text = (
            f"Was the same video tracked and coded in {listing(odd, 3)}? At the frame rate that BORIS states, the "
            "tracker file is not as long as BORIS's video. Correct fps, unless both start at the same moment."
        )
        proposal.questions.append(Question(text))
    return [rate if rate != proposal.settings.get("fps") else None for rate, _ in rates]


def _look_at_trackers(proposal: SessionsProposal, rows: Sequence[Row]) -> None:
    settings, clips = proposal.settings, [clip for row in guesses.sample(rows) for clip in row.clips]
    propose.leave_out_landmarks(proposal, clips)
    # Each session starts its numbers again, so they are judged one session at a time.
    broken = [own for clip in clips if (own := guesses.track_numbers([clip])) and not own.could_be_animals]
    most = max(broken, key=lambda own: own.at_once, default=None)
    if most and most.at_once > 1 and not settings.keys() & {"unnamed", "animals", "stable_ids"}:
        propose.leave_unnamed(proposal, most, "a session")


def _cell(files: Sequence[Path]) -> str | None:
    """A path starts with ./ where a spreadsheet would take it for a formula."""
    text = "; ".join(file.as_posix() for file in files)
    return (text if cell_text(text) == text else f"./{text}") or None


def _cells(row: Row, animals: Sequence[str]) -> dict[str, Any]:
    files = {role: [p.file for p in row.partners if p.role == role] for role in partners.ROLES}
    files |= {"tracker": row.files} | {column: [file] for column, file in row.extras.items()}
    start = row.stated_start or (row.start and row.start.removesuffix(".0"))
    cells = {"session": row.name, "animal": ", ".join(animals), "start": start}
    return cells | {column: _cell(own) for column, own in files.items()}


def _casts(rows: Sequence[Row]) -> list[Cast]:
    return [
        Cast(
            re.sub(r"\s*[,;&+|]\s*|\sand\s", "_", row.name),  # these would part an animal's name in two
            row.long_name,
            next(iter(row.clips), None),
            [name for partner in row.partners if partner.role == "behaviour" for name in partner.subjects],
        )
        for row in rows
    ]


def _drafted_table(proposal: SessionsProposal, rows: Sequence[Row]) -> str:
    rates = _set_rate(proposal, rows)
    _look_at_trackers(proposal, rows)
    animals, questions = casting.animals(_casts(rows), proposal.settings, proposal.file)
    proposal.questions += questions
    conditions = pairing.conditions_in([row.name for row in rows])
    cells = [
        _cells(row, names) | {"condition": condition, "fps": rate}
        for row, names, condition, rate in zip(rows, animals, conditions, rates, strict=True)
    ]
    table = pl.DataFrame(sorted(cells, key=lambda row: natural(row["session"])), infer_schema_length=None)
    return tsv.render(table.select(name for name in _COLUMNS if name in table and table[name].count()), ",")


def _listed(file: str, base: Path, timezone: str) -> list[Session]:
    with suppress(InputError):  # the trial reports it
        return sessions_table.read(Sessions(file=file), base, timezone)
    return []


def _listed_row(session: Session, found: Survey, recording: Recording, base: Path) -> Row:
    files = find_files(session.tracker, base)
    row = Row(files, clip_name(files[0]) if files else session.name, recording, base, session.name)
    ready_made = {file: series.mapping for series in found.behaviours for file in series.files}
    for role in partners.ROLES:
        for file in find_files(getattr(session, role), base):
            own = partners.in_file(file, base, ready_made.get(file))
            own = (partners.unheaded_events(file, base) if file in found.skipped and role == "events" else []) or own
            ours = (p for p in own if not p.is_part or {session.name, row.long_name} & set(p.names))
            row.partners += (partner._replace(role=role) for partner in ours)
    return row


def _set_mappings(proposal: SessionsProposal, rows: Sequence[Row], base: Path) -> None:
    """One mapping serves all the files of a column."""
    for role in partners.ROLES:
        needs = {p.file: p.mapping for row in rows for p in row.partners if p.role == role}
        kinds = {needed if isinstance(needed, str | None) else needed.text: file for file, needed in needs.items()}
        if not (needed := next(filter(None, needs.values()), None)):
            continue
        own = BehaviourProposal({"mapping": needed})
        if not isinstance(needed, str):
            propose.write_mapping(own, needed, Path(f"sessions_{role}"), base, {})
        proposal.tables[role] = own.settings
        proposal.questions += own.questions
        proposal.checks += own.checks
        if len(kinds) > 1:
            text = (
                f"Does {own.settings['mapping']} fit all of {listing((f.as_posix() for f in kinds.values()), 3)}? "
                f"Their columns differ, and one mapping reads all the files under {role}. Give them the same headings."
            )
            proposal.questions.append(Question(text))


def _tables_there(found: Survey, base: Path, timezone: str) -> Iterator[str]:
    """The tables of sessions among the files, and one beside the study file if it lists any of them."""
    yield from (file.as_posix() for file in found.others["sessions"])
    ours = {file for series in (*found.recordings, *found.behaviours) for file in series.files}
    for session in _listed(TABLE, base, timezone):
        if not ours.isdisjoint(find_files([*session.tracker, *session.behaviour], base)):
            yield TABLE
            return


def _free_name(base: Path) -> str:
    names = (TABLE if number == 1 else f"sessions_{number}.csv" for number in count(1))
    return next(name for name in names if not (base / name).exists())


def _choose_trial(proposal: SessionsProposal, listed: Sequence[Session], base: Path) -> None:
    tried = listed if propose.is_small(proposal.files["tracker"], base) else guesses.sample(listed)
    ours = {animal for session in tried for animal in session.animals}
    proposal.untried = sorted(set(proposal.animals) - ours)
    kept = (session for session in listed if not ours.isdisjoint(session.animals))
    proposal.tried = find_files([file for session in kept for file in session.tracker], base)


def propose_sessions(found: Survey, base: Path, timezone: str, settings: Mapping[str, Any]) -> SessionsProposal | None:
    """None if the files are no sessions. Those that are, are taken out of `found`. `settings` are the user's."""
    there = list(dict.fromkeys(_tables_there(found, base, timezone)))
    file = there[0] if there else _free_name(base)
    rows, taken, questions = grouping.sessions(found, base, timezone, settings, file)
    if not (rows or there):
        return None
    proposal = SessionsProposal(dict(settings), questions, file=file, is_drafted=True)
    text = _drafted_table(proposal, rows) if rows else ""
    if not there:
        with (base / file).open("x", encoding="utf-8", newline="") as table:
            table.write(text)
    listed = _listed(file, base, timezone)
    for column in ("tracker", *partners.ROLES, "zones"):
        proposal.files[column] = find_files([name for session in listed for name in getattr(session, column)], base)
    unlisted: set[Path] = set()
    if (base / file).read_bytes() != text.encode():  # the table is the user's, so it has the answers
        proposal = SessionsProposal(dict(settings), file=file, files=proposal.files)
        recording = propose.looking(settings, timezone)
        rows = [_listed_row(session, found, recording, base) for session in listed]
        _set_rate(proposal, [row for row, session in zip(rows, listed, strict=True) if not session.fps])
        _look_at_trackers(proposal, rows)
        named = {file for files in proposal.files.values() for file in files}
        unlisted = taken - named - set(found.videos) if listed else set()
        taken |= named
    found.take_out({*taken, *map(Path, there)})
    found.skipped |= dict.fromkeys(unlisted, f"it is in no row of {file}")
    found.skipped |= {Path(other): f"a study has one table of sessions, which is {file}" for other in there[1:]}
    proposal.settings = {name: value for name, value in proposal.settings.items() if name not in casting.SETTINGS}
    proposal.count, proposal.animals = len(listed), sorted({name for session in listed for name in session.animals})
    _set_mappings(proposal, rows, base)
    _choose_trial(proposal, listed, base)
    return proposal
