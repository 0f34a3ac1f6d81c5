"""A commented study file, written from a look at the user's files."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import tomlkit
import tzlocal

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Events, Study
from behavgenome.readers import husbandry, study_file
from behavgenome.sampling.events import split_names
from behavgenome.store.output import Location
from behavgenome.workflow.drafting.propose import Proposal, Question, name_tables, propose, propose_sources, try_draft
from behavgenome.workflow.drafting.survey import Survey, survey
from behavgenome.workflow.files import as_paths, given

_COMMENTS = {
    "timezone": "of the clock times in the logs and the file names",
    "bin_ms": "the rows are too far apart for the usual 500",
    "fps": "frames a second, used where neither the file nor a clips table gives times",
    "clip_seconds": "the length of each clip",
    "clips": "each clip's true start, frames and seconds",
    "animals": "on the left as in the files, on the right the animal's name",
    "keep_unnamed": 'each track number stands in for an animal; better, name them: animals = { 1 = "NAME" }',
    "stable_ids": "the tracker's numbers mean the same animals in every clip",
    "kind": "rows at a fixed step, so a behaviour is a share of the scans; delete it if they are events to count",
    "name_pattern": "where each file's name gives its animal",
    "observed": '"continuous" (no row means that it did not happen), "focal", "rows", or a table of sessions',
    "keypoints": "those that never move are left out as landmarks",
}
_OFFERS = {
    "fps": "30",
    "start": '"2022-05-12 09:00"  # if the files\' names do not give it',
    "px_per_cm": "12.5  # gives centimetres; change moving_speed to match",
}
_FORMAT_OFFERS = {"yolo": {"frame_size": "[1280, 720]", "vid_stride": "1  # as it was given to ultralytics"}}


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


def _recording(proposal: Proposal) -> Iterator[str]:
    yield from ("", "[[recordings]]  # one cage over one period; repeat for more")
    speed = f"{proposal.unit}/s; above the jitter of a still animal in these files, and in those of like cameras"
    yield from (
        _line(name, value, speed if name == "moving_speed" else None) for name, value in proposal.settings.items()
    )
    yield from (f"# {_line(name, value)}" for name, value in proposal.offers.items())
    if proposal.problem and "stable_ids" in proposal.problem.remedy:
        yield f"# {_line('stable_ids', True)}"
    offers = _OFFERS | _FORMAT_OFFERS.get(proposal.settings["format"], {})
    yield from (f"# {name} = {example}" for name, example in offers.items() if name not in proposal.settings)


def _behaviours(proposal: Proposal) -> Iterator[str]:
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


def render(
    base: Path,
    timezone: str,
    proposals: Sequence[Proposal],
    sources: Sequence[Proposal],
    found: Survey,
    questions: Sequence[Question] = (),
    bin_ms: int = 0,
) -> str:
    lines = [
        "# A behavgenome study. Paths start from this file's folder; a line that starts with # is switched off.",
        _line("name", base.resolve().name or "study"),
        _line("timezone", timezone),
        *_questions(questions),
        *([_line("bin_ms", bin_ms)] if bin_ms > Study.model_fields["bin_ms"].default else []),
        '# lights = { on = "07:00", off = "19:00" }',
        '# ignored = ["NAME"]  # animals and cages in the log that are not in this study',
        *(_line("animals", file.as_posix(), "groups and other factors") for file in found.others["animals"][:1]),
        *(line for proposal in proposals for line in _recording(proposal)),
        *(line for proposal in sources for line in _behaviours(proposal)),
    ]
    for file in found.others["events"]:
        lines += ["", "[[events]]  # what was done to the animals", _line("file", file.as_posix())]
        lines.append('# away = ["surgery"]  # events during which the animal is out of its cage')
    for file in found.others["zones"]:
        lines += _zones(file, {camera for proposal in proposals for camera in proposal.cameras})
    for file in found.others["ratings"]:
        lines += ["", "[[ratings]]  # of personality", _line("file", file.as_posix())]
    return "\n".join(lines) + "\n"


_WHOLE_BYTES = 50 * 2**20  # of tracker files; of more than this, a sample is tried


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


def _logs(found: Survey, base: Path, timezone: str) -> Iterator[tuple[Path, pl.DataFrame]]:
    for file in found.others["events"]:
        with suppress(InputError):  # the trial reports it
            yield base / file, husbandry.log(base / file, Events(), timezone).rows


def _strangers(path: Path, log: pl.DataFrame, proposals: Sequence[Proposal]) -> Iterator[str]:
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


def _logged_cage(found: Survey, base: Path, timezone: str) -> str | None:
    """The cage of a study of one, if its logs name exactly one."""
    logs = [log for _, log in _logs(found, base, timezone)]
    cages = {
        key(name): name for log in logs for cell in log["cage"].drop_nulls() for name in split_names(cell, ()) or []
    }
    return next(iter(cages.values())).strip() if len(cages) == 1 else None


def _proposals(found: Survey, base: Path, timezone: str, settings: dict[str, Any]) -> Iterator[Proposal]:
    if len(found.others["clips"]) == 1:
        settings = {"clips": found.others["clips"][0].as_posix(), **settings}
    whole = sum((base / file).stat().st_size for series in found.series for file in series.files) <= _WHOLE_BYTES
    if len(found.series) == 1:
        cage = given(cage=_logged_cage(found, base, timezone))
        yield propose(found.series[0], base, timezone, cage | settings, "", whole)
        return
    for number, series in enumerate(found.series, 1):
        yield propose(series, base, timezone, {"cage": f"cage_{number}", **settings}, f"cage_{number}_", whole)


def _problems(stop: InputError, proposals: Sequence[Proposal], found: Survey, base: Path, timezone: str) -> list[str]:
    """What stops each part of a draft, where a run names only its first `stop`."""
    problems = [str(proposal.problem) for proposal in proposals if proposal.problem] or [str(stop)]
    for path, log in _logs(found, base, timezone):
        if str(stop.file).startswith(str(path)):
            problems += _strangers(path, log, proposals)
    return problems


def _findings(found: Survey, base: Path) -> list[str]:
    series = (*found.series, *found.behaviours)
    lines = [f"Found {counted(len(s.files), s.format + ' file')} ({listing(s.patterns(base), 2)})" for s in series]
    lines += [f"Found {kind} in {listing(files)}" for kind, files in found.others.items() if files]
    skipped = [f"Skipped {os.path.normpath(base / file)}: {why}" for file, why in sorted(found.skipped.items())]
    return lines + skipped[:10] + ([f"Skipped {len(skipped) - 10:,} more"] if len(skipped) > 10 else [])


def init(
    paths: Location | Iterable[Location], out: Location = "study.toml", *, timezone: str | None = None, **recording: Any
) -> Draft:
    """Look at files and folders, and write a study file for them. It never overwrites one.

    The draft is tried out, and a guess that would change a result becomes a question that keeps it from running.
    Other keywords, such as `fps` and `animals`, go into each of its [[recordings]].
    """
    path = Path(out)
    if path.exists():
        raise InputError("exists already", "Edit it, or name another file with -o", path)
    zone, settings = check_timezone(timezone or tzlocal.get_localzone_name() or "UTC"), given(**recording)
    study_file.check({"timezone": zone, "recordings": [{"files": "*", **settings}]})
    path.parent.mkdir(parents=True, exist_ok=True)
    base = Path(os.path.relpath(path.parent.resolve()))
    found = survey(map(Path, as_paths(paths)), base)
    lines = _findings(found, base)
    if not (found.series or found.behaviours):
        remedy = "Name the folder that holds them"
        if found.others["events"]:
            remedy += ". A table is taken for a log unless it has a column such as behaviour"
        raise InputError("found no tracker files and no tables of behaviour", ".\n".join([remedy, *lines]))
    proposals = list(_proposals(found, base, zone, settings))
    sources = list(propose_sources(found.behaviours, base, zone, settings))
    questions = [question for proposal in (*proposals, *sources) for question in proposal.questions]
    questions = list(dict.fromkeys([*questions, *name_tables(sources, bool(proposals))]))
    trial = try_draft(tomllib.loads(render(base, zone, proposals, sources, found)), proposals, base)
    with path.open("x", encoding="utf-8") as file:
        file.write(render(base, zone, proposals, sources, found, questions, trial.bin_ms))
    tried, files = sum(len(proposal.tried) for proposal in proposals), sum(len(s.files) for s in found.series)
    if tried < files:
        lines.append(f"Tried the study on {tried:,} of its {files:,} tracker files")
    unsettled = [question.text for question in questions]
    if trial.problem:
        unsettled += _problems(trial.problem, [*proposals, *sources], found, base, zone)
    checks = [] if timezone else [f"Check the time zone. {zone} is this computer's, and may not be the lab's."]
    checks += dict.fromkeys(f"Check the proposed mapping {base / p.written}." for p in sources if p.written)
    return Draft(path, lines, unsettled + checks, ready=not unsettled)
