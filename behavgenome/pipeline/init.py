"""A commented study file, written from a look at the user's files."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit
import tzlocal

from behavgenome.behaviour.events import split_names
from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.settings import check_timezone
from behavgenome.core.study import Events
from behavgenome.pipeline.convert import as_paths, given
from behavgenome.pipeline.propose import Proposal, propose
from behavgenome.pipeline.survey import Survey, survey
from behavgenome.readers import husbandry, study_file
from behavgenome.store.output import Location

_COMMENTS = {
    "timezone": "of the clock times in the logs and the file names",
    "bin_ms": "the rows are too far apart for the usual 500",
    "fps": "frames a second, used where neither the file nor a clips table gives times",
    "clip_seconds": "the length of each clip",
    "clips": "each clip's true start, frames and seconds",
    "animals": "on the left as in the files, on the right the animal's name",
    "keep_unnamed": 'each track number stands in for an animal; better, name them: animals = { 1 = "NAME" }',
    "keypoints": "those that never move are left out as landmarks",
}
_OFFERS = {
    "fps": "30",
    "start": '"2022-05-12 09:00"  # if the files\' names do not give it',
    "px_per_cm": "12.5  # gives centimetres; change moving_speed to match",
}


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


def _line(name: str, value: Any, comment: str | None = None) -> str:
    if isinstance(value, Mapping):
        table = tomlkit.inline_table()
        table.update(value)
        value = table
    comment = comment or _COMMENTS.get(name)
    return f"{name} = {tomlkit.item(value).as_string()}" + (f"  # {comment}" if comment else "")


def _recording(proposal: Proposal) -> Iterator[str]:
    yield from ("", "[[recordings]]  # one cage over one period; repeat for more")
    speed = f"{proposal.unit}/s; proposed from these files, to part movement from the jitter of a still animal"
    yield from (
        _line(name, value, speed if name == "moving_speed" else None) for name, value in proposal.settings.items()
    )
    offers = {**_OFFERS, **({"frame_size": "[1280, 720]"} if proposal.settings["format"] == "yolo" else {})}
    yield from (f"# {name} = {example}" for name, example in offers.items() if name not in proposal.settings)


def _zones(file: Path, cameras: Iterable[str]) -> Iterator[str]:
    yield from ("", "[[zones]]", _line("file", file.as_posix()))
    words = re.findall(r"[^\W_]+", key(file.stem))
    yield from [_line("camera", camera) for camera in sorted(cameras) if key(camera) in words][:1]
    yield '# from = "2022-05-01"  # with until, where maps change'
    yield '# groups = { enrichment = ["*_hose", "*_pole"] }'
    yield '# tags = { elevated = ["*_balcony"] }'


def _text(base: Path, timezone: str, proposals: Sequence[Proposal], found: Survey) -> str:
    lines = [
        "# A behavgenome study. Paths start from this file's folder; a line that starts with # is switched off.",
        _line("name", base.resolve().name or "study"),
        _line("timezone", timezone),
        *([_line("bin_ms", bin_ms)] if (bin_ms := max(p.bin_ms for p in proposals)) != 500 else []),
        '# lights = { on = "07:00", off = "19:00" }',
        '# ignored = ["NAME"]  # animals and cages in the log that are not in this study',
        *(line for proposal in proposals for line in _recording(proposal)),
    ]
    for file in found.others["events"]:
        lines += ["", "[[events]]  # what was done to the animals", _line("file", file.as_posix())]
        lines.append('# away = ["surgery"]  # events during which the animal is out of its cage')
    for file in found.others["zones"]:
        lines += _zones(file, {camera for proposal in proposals for camera in proposal.cameras})
    return "\n".join(lines) + "\n"


def _log_steps(path: Path, timezone: str, proposals: Sequence[Proposal]) -> Iterator[str]:
    try:
        log = husbandry.read(path, Events(file=path.name), timezone)
    except InputError as error:
        yield str(error)
        return
    rosters = [proposal.settings.get("animals", []) for proposal in proposals]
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
        logs = [husbandry.read(base / file, Events(file=file.name), timezone) for file in found.others["events"]]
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
    paths: Location | Iterable[Location],
    out: Location = "study.toml",
    *,
    timezone: str | None = None,
    **recording: Any,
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
    if not found.series:
        raise InputError("found no tracker files", ".\n".join(["Name the folder that holds them", *skipped]))
    proposals = list(_proposals(found, base, zone, settings))
    with path.open("x", encoding="utf-8") as file:
        file.write(_text(base, zone, proposals, found))
    lines = [f"Found {counted(len(s.files), s.format + ' file')} ({s.pattern})" for s in found.series]
    lines += [f"Found {kind} in {listing(files)}" for kind, files in found.others.items() if files]
    to_do = [] if timezone else [f"Check the time zone. {zone} is this computer's, and may not be the lab's."]
    to_do += [str(proposal.problem) for proposal in proposals if proposal.problem]
    to_do += [step for file in found.others["events"] for step in _log_steps(base / file, zone, proposals)]
    return Draft(path, lines + skipped, to_do)
