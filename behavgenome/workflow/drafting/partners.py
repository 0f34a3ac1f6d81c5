"""Tables whose times count from the start of a video, and so go with one session."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from behavgenome.core import clock
from behavgenome.core.errors import InputError
from behavgenome.core.study import Behaviours
from behavgenome.core.timeline import DAY
from behavgenome.readers import plain_tables
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import formats, proposing
from behavgenome.readers.coded.boris_files import NO_SUBJECT
from behavgenome.readers.coded.record import NamedFile, Request
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.mapping import Mapping
from behavgenome.readers.tabular.sheet import heading
from behavgenome.workflow.drafting.media import Media, coded_from
from behavgenome.workflow.drafting.survey import UNKNOWN, Survey
from behavgenome.workflow.files import given

ROLES = ("behaviour", "events", "signal")  # the columns of the table of sessions that hold such tables
_OF_EVENTS = re.compile(r"(?<![a-z])(tone|cue|shock|stim|stimulus|stimuli|ttl)s?(?![a-z])", re.IGNORECASE)
# A table is read as if it began then. Rows that land far from it have dates of their own.
_ANY_START, _ANY_FPS = "1972-01-15 12:00:00", 30
Needed = str | proposing.Proposed | None  # a ready-made mapping, a proposed one, or none


class Partner(NamedTuple):
    file: Path
    role: str
    mapping: Needed = None
    subjects: tuple[str, ...] = ()
    media: Media | None = None
    is_part: bool = False  # one of several BORIS observations in its file
    is_faulty: bool = False  # it cannot be read, so only its name can show that it is a session's

    @property
    def names(self) -> list[str]:
        """What its session may be called, in the order of trust."""
        video, observation = (self.media.video, self.media.observation) if self.media else (None, None)
        return [clip_name(name) for name in (video, None if self.is_part else self.file.name, observation) if name]


def _mapping(path: Path, ready_made: str | None) -> tuple[Needed, Mapping | None]:
    """The mapping that the study must name, and the one that the table is then read by."""
    if ready_made:
        return ready_made, mappings.read(ready_made)
    if formats.recognise(path):
        return None, None
    proposed = proposing.mapping_for(path)
    guessed = mappings.parse(proposed.text, path.name) if proposed else None
    roles = guessed.columns.keys() - {"dummy"} if guessed else {"label"}
    with suppress(InputError):
        plain = plain_tables.mapping(path, None, are_levels="label" not in roles)
        if not (proposed and proposed.doubts) and roles <= plain.columns.keys():
            return None, plain
    return proposed, guessed


def _holds_events(file: Path, label_headings: list[str]) -> bool:
    if sheets.has(label_headings, ["behaviour", "behavior"]):
        return False
    return sheets.has(label_headings, ["event"]) or bool(_OF_EVENTS.search(f"{file.parent.name}/{file.name}"))


def in_file(file: Path, base: Path, ready_made: str | None = None) -> list[Partner]:
    """None if the table has dates or several videos. The trial reports what is wrong with one that is faulty."""
    path, needed = base / file, None
    try:
        (needed, mapping), media = _mapping(path, ready_made), coded_from(path)
        counts_frames = mapping is None or "start" not in mapping.columns
        own = given(unpaired="drop", start=None if media else _ANY_START, fps=_ANY_FPS if counts_frames else None)
        request = Request(formats.with_defaults(Behaviours.model_validate(own), mapping), mapping, "UTC")
        rows = formats.read([NamedFile(path, "session")], request).rows
    except InputError:
        return [Partner(file, "behaviour", needed, is_faulty=True)]
    dated = rows["axis"].is_null() & ((rows["start"] - clock.moment(_ANY_START, "UTC")).abs() > 30 * DAY)
    if (dated.any() and not any(one.video for one in media)) or (mapping and _has_several_videos(path, mapping)):
        return []
    role = "behaviour"
    if len(rows) and (rows["kind"] == "level").all():
        role = "signal"
    elif mapping and _holds_events(file, mapping.columns.get("label", [])):
        role = "events"
    if len(media) > 1:
        return [Partner(file, role, needed, (), one, is_part=True) for one in media]
    subjects = tuple(name for name in rows["animal"].drop_nulls().unique(maintain_order=True) if name != NO_SUBJECT)
    return [Partner(file, role, needed, subjects, next(iter(media), None))]


def _has_several_videos(path: Path, mapping: Mapping) -> bool:
    sheet = mapping.sheets(path)[0]
    column = mapping.positions(sheet.header).get("video")
    return column is not None and sheet.read({"video": column[0]})["video"].n_unique() > 1


def unheaded_events(file: Path, base: Path) -> list[Partner]:
    """A table that only its name shows to be of events, with times and at most one other column, which names them."""

    def times(header: list[str]) -> dict[int, str]:
        roles = proposing.roles_by_name([heading(cell)[0] for cell in header])
        return {at: role for at, role in roles.items() if role in ("start", "end", "duration")}

    found = []
    with suppress(InputError):
        found = sheets.find(base / file, lambda row: "start" in times(row).values())
    for sheet in found:
        terms = {title: times(sheet.header).get(at, "event") for at, title in enumerate(sheet.header) if title}
        text = "".join(f"behavioral_file:{title} > pergola:{term}\n" for title, term in terms.items())
        has_label = list(terms.values()).count("event") == 1
        mapping = proposing.Proposed(text, [], names_animals=False, focal=False) if has_label else None
        return [Partner(file, "events", mapping)]
    return []


def partners(found: Survey, base: Path) -> Iterator[Partner]:
    for series in found.behaviours:
        for file in series.files:
            if not (own := in_file(file, base, series.mapping)):
                break  # a series of dated tables may be long
            yield from own
    for file in found.others["events"]:
        yield from (partner._replace(role="events") for partner in in_file(file, base))
    for file, why in found.skipped.items():
        if why == UNKNOWN and _OF_EVENTS.search(file.name):
            yield from unheaded_events(file, base)
