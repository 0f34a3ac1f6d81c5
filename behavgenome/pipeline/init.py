"""A commented study file, written from a look at the user's files."""

import os
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
import tzlocal

from behavgenome.behaviour.events import split_names
from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Events
from behavgenome.pipeline import study_text
from behavgenome.pipeline.convert import as_paths, given
from behavgenome.pipeline.propose import Proposal, name_tables, propose, propose_sources
from behavgenome.pipeline.survey import Survey, survey
from behavgenome.pipeline.trial import try_draft
from behavgenome.readers import husbandry, study_file
from behavgenome.store.output import Location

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
    trial = try_draft(tomllib.loads(study_text.render(base, zone, proposals, sources, found)), proposals, base)
    with path.open("x", encoding="utf-8") as file:
        file.write(study_text.render(base, zone, proposals, sources, found, questions, trial.bin_ms))
    tried, files = sum(len(proposal.tried) for proposal in proposals), sum(len(s.files) for s in found.series)
    if tried < files:
        lines.append(f"Tried the study on {tried:,} of its {files:,} tracker files")
    unsettled = [question.text for question in questions]
    if trial.problem:
        unsettled += _problems(trial.problem, [*proposals, *sources], found, base, zone)
    checks = [] if timezone else [f"Check the time zone. {zone} is this computer's, and may not be the lab's."]
    checks += dict.fromkeys(f"Check the proposed mapping {base / p.written}." for p in sources if p.written)
    return Draft(path, lines, unsettled + checks, ready=not unsettled)
