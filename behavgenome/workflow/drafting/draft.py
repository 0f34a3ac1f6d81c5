"""A commented study file, written from a look at the user's files."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import tomlkit
import tzlocal

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Study
from behavgenome.readers import study_file
from behavgenome.readers.trackers import formats as trackers
from behavgenome.sampling.events import split_names
from behavgenome.store.output import Location
from behavgenome.workflow.drafting import propose
from behavgenome.workflow.drafting.propose import BehaviourProposal, Proposal, Question, RecordingProposal
from behavgenome.workflow.drafting.sessions import SessionsProposal, propose_sessions
from behavgenome.workflow.drafting.survey import Survey, survey
from behavgenome.workflow.drafting.trial import try_draft
from behavgenome.workflow.files import as_paths, given

_COMMENTS = {
    "timezone": "of the clock times in the logs and the file names",
    "bin_ms": "the rows are too far apart for the usual 500",
    "fps": "frames a second, used where neither the file nor a clips table gives times",
    "clip_seconds": "the length of each clip",
    "clips": "each clip's true start, frames and seconds",
    "animals": "on the left as in the files, on the right the animal's name",
    "keep_unnamed": 'each track number stands in for an animal; better, name them: animals = { 1 = "NAME" }',
    "unnamed": "so many animals that cannot be told apart, so the cage is the subject",
    "stable_ids": "the tracker's numbers mean the same animals in every clip",
    "kind": "rows at a fixed step, so a behaviour is a share of the scans; delete it if they are events to count",
    "name_pattern": "where each file's name gives its animal",
    "observed": '"continuous" (no row means that it did not happen), "focal", "rows", or a table of sessions',
    "keypoints": "those that never move are left out as landmarks",
}
# Settings that are written as comments, for the user to switch on.
_OFFERS = {
    "fps": "30",
    "start": '"2022-05-12 09:00"  # if the files\' names do not give it',
    "px_per_cm": "12.5  # gives centimetres; change moving_speed to match",
}


@dataclass(frozen=True, repr=False)
class Draft:
    """A study file that `init` wrote, what it found, and what is left for the user to settle or to check.

    It is `ready` if it ran in a trial and there is no open question.
    """

    path: Path
    found: list[str]
    to_do: list[str]
    ready: bool

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        lines = [*self.found, f"Wrote {self.path}"]
        if self.to_do:
            lines += ["", "Before you run it:" if self.ready else "It is not ready. Settle these first:"]
        return "\n".join([*lines, *(f"  - {step}" for step in self.to_do)])


def _value(value: Any) -> str:
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    return tomlkit.item(value).as_string()


def _line(name: str, value: Any, comment: str | None = None) -> str:
    if not (name == "animals" and isinstance(value, list)):  # which has no left and right
        comment = comment or _COMMENTS.get(name)
    return f"{name} = {_value(value)}" + (f"  # {comment}" if comment else "")


def _tracker_settings(proposal: RecordingProposal) -> Iterator[str]:
    speed = f"{proposal.unit}/s; above the jitter of a still animal in these files, and in those of like cameras"
    yield from (
        _line(name, value, speed if name == "moving_speed" else None) for name, value in proposal.settings.items()
    )


def _sessions(proposal: SessionsProposal) -> Iterator[str]:
    yield from ("", "[sessions]  # tests and trials: the files in each row of the table share one clock")
    yield _line("file", proposal.file, "add a column for each factor, such as group or dose")
    yield '# length = "5min"  # for how long behaviour was scored, if the files do not say'
    if proposal.files["tracker"]:
        yield from ("", "[sessions.tracker]", *_tracker_settings(proposal))
        yield from (f"# {name} = {_OFFERS[name]}" for name in ("fps", "px_per_cm") if name not in proposal.settings)
    if proposal.files["behaviour"]:
        yield from ("", "[sessions.behaviour]")
        yield from (_line(name, value) for name, value in proposal.tables.get("behaviour", {}).items())
        yield '# unobserved = ["out of view"]  # labels for time that was not scored'
    for role in ("events", "signal"):
        if settings := proposal.tables.get(role):
            yield from ("", f"[sessions.{role}]", *(_line(name, value) for name, value in settings.items()))


def _recording(proposal: RecordingProposal) -> Iterator[str]:
    yield from ("", "[[recordings]]  # one cage over one period; repeat for more", *_tracker_settings(proposal))
    yield from (f"# {_line(name, value)}" for name, value in proposal.offers.items())
    if proposal.problem and "stable_ids" in proposal.problem.remedy:
        yield f"# {_line('stable_ids', True)}"
    offers = {**_OFFERS, **trackers.named(proposal.settings["format"]).offers}
    yield from (f"# {name} = {example}" for name, example in offers.items() if name not in proposal.settings)


def _behaviours(proposal: BehaviourProposal) -> Iterator[str]:
    yield from ("", "[[behaviours]]  # what the animals were seen or sensed to do")
    yield from (_line(name, value) for name, value in proposal.settings.items() if name != "gaps")
    if proposal.problem and "observed" not in proposal.settings:
        yield f"# {_line('observed', 'continuous')}"
    if gaps := proposal.settings.get("gaps"):
        yield "gaps = [  # long silences, in which nobody was probably looking; delete any that were real"
        yield from (f"  {_value(gap)}," for gap in gaps)
        yield "]"
    yield '# window = "30min"  # of the signals made from values'


def _zones(file: Path, cameras: Iterable[str]) -> Iterator[str]:
    yield from ("", "[[zones]]", _line("file", file.as_posix()))
    words = re.findall(r"[^\W_]+", key(file.stem))
    yield from [_line("camera", camera) for camera in sorted(cameras) if key(camera) in words][:1]
    yield '# from = "2022-05-01"  # with until, where maps change'
    yield '# groups = { enrichment = ["*_hose", "*_pole"] }'
    yield '# tags = { elevated = ["*_balcony"] }'


def _questions(questions: Sequence[Question]) -> Iterator[str]:
    if guessed := [question.text for question in questions if question.guessed]:
        yield from ("", "# The study does not run while a question is here. Answer each, and then delete its line.")
        yield from ("questions = [", *(f"  {_value(text)}," for text in guessed), "]", "")


def _study_text(
    base: Path,
    timezone: str,
    recordings: Sequence[RecordingProposal],
    behaviours: Sequence[BehaviourProposal],
    sessions: SessionsProposal | None,
    found: Survey,
    questions: Sequence[Question] = (),
    bin_ms: int = 0,
) -> str:
    lines = [
        "# A behavgenome study. Paths start from this file's folder; a line that starts with # is switched off.",
        _line("name", base.resolve().name or "study"),
        _line("timezone", timezone),
        *_questions(questions),
    ]
    if bin_ms > Study.model_fields["bin_ms"].default:
        lines.append(_line("bin_ms", bin_ms))
    lines += [
        '# lights = { on = "07:00", off = "19:00" }',
        '# ignored = ["NAME"]  # animals and cages in the log that are not in this study',
        *(_line("animals", file.as_posix(), "groups and other factors") for file in found.others["animals"][:1]),
        *(_sessions(sessions) if sessions else ()),
        *(line for proposal in recordings for line in _recording(proposal)),
        *(line for proposal in behaviours for line in _behaviours(proposal)),
    ]
    for file in found.others["events"]:
        lines += ["", "[[events]]  # what was done to the animals", _line("file", file.as_posix())]
        lines.append('# away = ["surgery"]  # events during which the animal is out of its cage')
    for file in found.others["zones"]:
        lines += _zones(file, {camera for proposal in recordings for camera in proposal.cameras})
    for file in found.others["ratings"]:
        lines += ["", "[[ratings]]  # of personality", _line("file", file.as_posix())]
    return "\n".join(lines) + "\n"


def _strangers(path: Path, log: pl.DataFrame, proposals: Sequence[Proposal]) -> Iterator[str]:
    """The animals and cages that a log names and the draft does not."""
    rosters = [proposal.settings.get("animals", proposal.animals) for proposal in proposals]
    ours = {
        "animal": [name for names in rosters for name in (names.values() if isinstance(names, Mapping) else names)],
        "cage": [proposal.settings.get("cage", "") for proposal in proposals],
    }
    for column, rows in (("animal", log), ("cage", log.filter(log["animal"].is_null()))):
        known = set(map(key, ours[column]))
        named = {name.strip() for cell in rows[column].drop_nulls().unique() for name in split_names(cell, known) or []}
        if strangers := sorted(name for name in named if key(name) not in known):
            setting = "animals" if column == "animal" else "cage"
            yield f"{path.name} names {listing(strangers)}. Put those names under {setting}, or under ignored."


def _problems(stop: InputError, proposals: Sequence[Proposal], found: Survey, base: Path, timezone: str) -> list[str]:
    """What stops each part of a draft, where a run names only its first `stop`."""
    problems = [str(proposal.problem) for proposal in proposals if proposal.problem] or [str(stop)]
    for path, log in found.logs(base, timezone):
        if str(stop.file).startswith(str(path)):
            problems += _strangers(path, log, proposals)
    return problems


def _session_findings(sessions: SessionsProposal, base: Path) -> list[str]:
    path = os.path.normpath(base / sessions.file)
    files = ", ".join(counted(len(own), f"{column} file") for column, own in sessions.files.items() if own)
    lines = [f"Found {counted(sessions.count, 'session')} of {counted(len(sessions.animals), 'animal')} ({files})"]
    where = f"Listed them in {path}" if sessions.is_drafted else f"Took {path} as it is, for the table of sessions"
    return [*lines, where] if sessions.count else [where]


def _findings(found: Survey, sessions: SessionsProposal | None, base: Path) -> list[str]:
    series = (*found.recordings, *found.behaviours)
    lines = _session_findings(sessions, base) if sessions else []
    lines += [f"Found {counted(len(s.files), s.format + ' file')} ({listing(s.patterns(base), 2)})" for s in series]
    lines += [f"Found {kind} in {listing(files)}" for kind, files in found.others.items() if files]
    skipped = [f"Skipped {os.path.normpath(base / file)}: {why}" for file, why in sorted(found.skipped.items())]
    if len(skipped) > 10:
        skipped[10:] = [f"Skipped {len(skipped) - 10:,} more"]
    return lines + skipped


def init(
    paths: Location | Iterable[Location], out: Location = "study.toml", *, timezone: str | None = None, **recording: Any
) -> Draft:
    """Look at files and folders, and write a commented study file for them.

    The draft is tried out, and a guess that would change a result becomes a question that keeps it from running.

    Parameters
    ----------
    paths : path or list of paths
        Tracker files, tables of behaviour, logs, zone maps, videos and a table of sessions, or folders that hold them.
    out : path
        The study file to write, which must not exist. Proposed mappings and a table of sessions are written beside
        it, and never over a file that is there.
    timezone : str, optional
        The lab's, such as "Europe/London". By default this computer's, with a reminder to check it.
    **recording
        Keys of [[recordings]], such as `fps` and `animals`, for each recording. Those that [[behaviours]] has
        too go into each source of behaviour.

    Returns
    -------
    Draft
        Its `path`, what was `found`, what is left `to_do`, and whether it is `ready`. It can be passed to `tracks`.

    Notes
    -----
    A file that is not recognised or cannot be read is left out of the study, and `found` says so. Long silences in
    a table of behaviour are proposed as gaps in the observed time: if the animals were watched then and did
    nothing, delete those gaps, or the rates will be too high. Of more than 50 MB of tracker files only a sample is
    tried, so a run may still meet a faulty clip.

    Examples
    --------
    >>> import behavgenome
    >>> draft = behavgenome.init("predictions", "draft.toml", timezone="Europe/London", fps=2.5)
    >>> draft.found
    ['Found 24 cbc files (predictions/prediction_CamMod_1_*_*.csv)']
    >>> draft.ready
    True
    """
    path = Path(out)
    if path.exists():
        raise InputError("exists already", "Edit it, or name another file with -o", path)
    zone, settings = check_timezone(timezone or tzlocal.get_localzone_name() or "UTC"), given(**recording)
    study_file.check({"timezone": zone, "recordings": [{"files": "*", **settings}]})
    path.parent.mkdir(parents=True, exist_ok=True)
    base = Path(os.path.relpath(path.parent.resolve()))
    found = survey(map(Path, as_paths(paths)), base)
    sessions = propose_sessions(found, base, zone, settings)
    lines = _findings(found, sessions, base)
    if not (sessions or found.recordings or found.behaviours):
        remedy = "Name the folder that holds them"
        if found.others["events"]:
            remedy += ". A table is taken for a log unless it has a column such as behaviour"
        raise InputError("found no tracker files and no tables of behaviour", ".\n".join([remedy, *lines]))
    recordings = propose.recordings(found, base, zone, settings)
    behaviours = list(propose.behaviours(found, base, zone, settings))
    tracked: list[RecordingProposal] = [*recordings, sessions] if sessions else recordings
    proposals = [*tracked, *behaviours]
    questions = [question for proposal in proposals for question in proposal.questions]
    questions = list(dict.fromkeys([*questions, *propose.name_tables(behaviours, bool(tracked))]))
    text = partial(_study_text, base, zone, recordings, behaviours, sessions, found)
    trial = try_draft(tomllib.loads(text()), recordings, sessions, base)
    with path.open("x", encoding="utf-8") as file:
        file.write(text(questions, trial.bin_ms))
    tried, files = sum(len(proposal.tried) for proposal in tracked), sum(len(s.files) for s in found.recordings)
    files += len(sessions.files["tracker"]) if sessions else 0
    if tried < files:
        lines.append(f"Tried the study on {tried:,} of its {files:,} tracker files")
    unsettled = [question.text for question in questions]
    if trial.problem:
        unsettled += _problems(trial.problem, proposals, found, base, zone)
    checks = [] if timezone else [f"Check the time zone. {zone} is this computer's, and may not be the lab's."]
    checks += dict.fromkeys(check for proposal in proposals for check in proposal.checks)
    return Draft(path, lines, unsettled + checks, ready=not unsettled)
