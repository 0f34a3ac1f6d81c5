"""A commented study file, written from a look at the user's files."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tzlocal

from behavgenome.behaviour.events import split_names
from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Events
from behavgenome.pipeline import study_text
from behavgenome.pipeline.convert import as_paths, given
from behavgenome.pipeline.propose import Proposal, propose, propose_source
from behavgenome.pipeline.survey import Survey, survey
from behavgenome.readers import husbandry, study_file
from behavgenome.store.output import Location


@dataclass(frozen=True, repr=False)
class Draft:
    """A study file that `init` wrote, what it found, and what is left for the user to settle."""

    path: Path
    found: list[str]
    to_do: list[str]

    def __fspath__(self) -> str:
        return str(self.path)

    def __repr__(self) -> str:
        steps = ["", "Before you run it:", *(f"  - {step}" for step in self.to_do)] if self.to_do else []
        return "\n".join([*self.found, f"Wrote {self.path}", *steps])


def _log_steps(path: Path, timezone: str, proposals: Sequence[Proposal]) -> Iterator[str]:
    try:
        log = husbandry.read(path, Events(), timezone)
    except InputError as error:
        yield str(error)
        return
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
    try:
        logs = [husbandry.read(base / file, Events(), timezone) for file in found.others["events"]]
    except InputError:
        return None
    cages = {
        key(name): name for log in logs for cell in log["cage"].drop_nulls() for name in split_names(cell, ()) or []
    }
    return next(iter(cages.values())).strip() if len(cages) == 1 else None


def _proposals(found: Survey, base: Path, timezone: str, settings: dict[str, Any]) -> Iterator[Proposal]:
    if len(found.others["clips"]) == 1:
        settings = {"clips": found.others["clips"][0].as_posix(), **settings}
    if len(found.series) == 1:
        yield propose(found.series[0], base, timezone, given(cage=_logged_cage(found, base, timezone)) | settings, "")
        return
    for number, series in enumerate(found.series, 1):
        yield propose(series, base, timezone, {"cage": f"cage_{number}", **settings}, f"cage_{number}_")


def init(
    paths: Location | Iterable[Location], out: Location = "study.toml", *, timezone: str | None = None, **recording: Any
) -> Draft:
    """Look at files and folders, and write a study file for them. It never overwrites one.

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
    skipped = [f"Skipped {os.path.normpath(base / file)}: {why}" for file, why in sorted(found.skipped.items())]
    skipped = skipped[:10] + [f"Skipped {len(skipped) - 10:,} more"] * (len(skipped) > 10)
    others = [f"Found {kind} in {listing(files)}" for kind, files in found.others.items() if files]
    if not (found.series or found.behaviours):
        remedy = "Name the folder that holds them"
        remedy += ". A table is taken for a log unless it has a column such as behaviour" * bool(found.others["events"])
        raise InputError("found no tracker files and no tables of behaviour", ".\n".join([remedy, *others, *skipped]))
    proposals = list(_proposals(found, base, zone, settings))
    sources = [propose_source(series, base, zone, settings) for series in found.behaviours]
    with path.open("x", encoding="utf-8") as file:
        file.write(study_text.render(base, zone, proposals, sources, found))
    series = (*found.series, *found.behaviours)
    lines = [f"Found {counted(len(s.files), s.format + ' file')} ({listing(s.patterns(base), 2)})" for s in series]
    to_do = [] if timezone else [f"Check the time zone. {zone} is this computer's, and may not be the lab's."]
    to_do += [str(proposal.problem) for proposal in (*proposals, *sources) if proposal.problem]
    to_do += [f"Check the proposed mapping {base / p.written}." for p in sources if p.written]
    to_do += [step for file in found.others["events"] for step in _log_steps(base / file, zone, [*proposals, *sources])]
    return Draft(path, lines + others + skipped, to_do)
