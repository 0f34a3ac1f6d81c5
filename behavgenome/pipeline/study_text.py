"""Proposed settings as the text of a study file, with comments."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tomlkit

from behavgenome.core.names import key
from behavgenome.core.study import Study
from behavgenome.pipeline.propose import Proposal, Question
from behavgenome.pipeline.survey import Survey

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
