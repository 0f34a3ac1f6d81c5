"""Which of a folder's tracker files are sessions, and the other files that go with each."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import polars as pl

from behavgenome.core import timeline
from behavgenome.core.errors import InputError, listing
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.pipeline.plan import short_names
from behavgenome.readers.clip_names import clip_name, name_facts
from behavgenome.readers.trackers import formats as trackers
from behavgenome.workflow import guesses
from behavgenome.workflow.drafting import pairing
from behavgenome.workflow.drafting.partners import Partner, partners
from behavgenome.workflow.drafting.propose import Question, labels_in, looking
from behavgenome.workflow.drafting.survey import Series, Survey

_KEPT_MOMENTS = 2000


def _thinned(clip: Clip) -> Clip:
    """Enough of a clip to show its animals, as hundreds of whole ones would fill the memory."""
    moment = next((pl.col(name) for name in ("frame", "time", "instant") if name in clip.rows), None)
    if moment is None or len(clip.rows) <= _KEPT_MOMENTS:
        return clip
    firsts = [pl.col(name).is_first_distinct() for name in ("track", "animal") if name in clip.rows]
    spread = moment.rank("dense") % (len(clip.rows) // _KEPT_MOMENTS) == 0
    return replace(clip, rows=clip.rows.filter(pl.any_horizontal(spread, *firsts)))


@dataclass(eq=False)
class Row:
    """One session's files."""

    files: list[Path]  # its tracker's
    long_name: str  # of its clip, with its folders
    recording: Recording  # by which to look at the files
    base: Path
    name: str = ""
    partners: list[Partner] = field(default_factory=list)
    extras: dict[str, Path] = field(default_factory=dict)  # its video and its zones

    @cached_property
    def clips(self) -> list[Clip]:
        """None if there is no tracker file, or if it cannot be read."""
        groups = [(self.files[0], self.files)] if self.files else []
        return [_thinned(clip) for _, clip in guesses.readable(self.recording, groups, self.base)]

    @property
    def start(self) -> str | None:
        with suppress(InputError):  # the trial reports a name that does not fit its pattern
            return name_facts(self.long_name, self.recording.name_pattern).start
        return None

    @property
    def stated_start(self) -> str | None:
        """The start that the tracker's file itself holds, as NWB and EthoVision files do."""
        start = next((clip.start for clip in self.clips), None)
        return timeline.clock_text(np.array([start]), self.recording.clock)[0] if start else None


def _rows(series: Series, base: Path, timezone: str, settings: Mapping[str, Any]) -> list[Row]:
    if trackers.named(series.format).file_per_frame:
        return []
    recording = looking({"format": series.format, **settings}, timezone)
    with suppress(InputError):  # the trial reports it
        groups = trackers.gather(series.format, series.files, base).items()
        return [Row(files, (path.parent / clip_name(path)).as_posix(), recording, base) for path, files in groups]
    return []


def _name(rows: Sequence[Row]) -> None:
    """After their files, with as many folders as it takes. Where the files all have one name, that is left out."""
    names = short_names([PurePosixPath(row.long_name) for row in rows])
    if len(rows) > 1 and len({name.rpartition("/")[2] for name in names}) == 1:
        names = [name.rpartition("/")[0] or name for name in names]
    for row, name in zip(rows, names, strict=True):
        row.name = name.replace("/", "_")


def _matcher(rows: Sequence[Row]) -> pairing.Sessions:
    return pairing.Sessions([Path(row.long_name) for row in rows], [row.name for row in rows])


def _pair(rows: Sequence[Row], tables: Iterable[Partner]) -> list[Partner]:
    """Give each table to the session that its name or its folder shows, and return the others."""
    matcher, left = _matcher(rows), []
    for partner in tables:
        places, by_name = matcher.match(partner.file, partner.names)
        # A folder says nothing if all the files are in it.
        if len(places) == 1 and (by_name or (len(rows) > 1 and not (partner.is_part or partner.is_faulty))):
            rows[places[0]].partners.append(partner)
        elif not partner.is_faulty:
            left.append(partner)
    return left


def _could_be_sessions(rows: Sequence[Row]) -> bool:
    """Each file must hold one video, timed from its start."""
    first = rows[0].clips
    return len(first) <= 1 and not any("instant" in clip.rows for clip in first)


def _are_separate_tests(rows: Sequence[Row], settings: Mapping[str, Any]) -> bool:
    """Whether several clips with no dates may be of different animals, which would pass for cage mates."""
    if len(rows) < 2 or any(row.start for row in rows) or settings.keys() & {"animals", "stable_ids", "unnamed"}:
        return False
    clips = [clip for row in guesses.sample(rows) for clip in row.clips]
    if not clips or any(clip.start or clip.cage or clip.labels == "identities" for clip in clips):
        return False
    if all(map(guesses.is_nameless, clips)):
        return True
    if numbers := guesses.track_numbers(clips):
        return numbers.could_be_animals
    return len({(clip.animal, *labels_in([clip])) for clip in clips}) > 1


def _guess_the_rest(rows: Sequence[Row], left: Sequence[Partner], table: str) -> Iterator[Question]:
    """Events that are named after no session may be the same for all. Any other table may be the only one left."""
    unplaced = []
    for partner in left:
        free = [row for row in rows if all(other.role != partner.role for other in row.partners)]
        alone = sum(other.role == partner.role for other in left) == 1
        if alone and free and (partner.role == "events" or len(free) == 1):
            for row in free:
                row.partners.append(partner)
            sessions = listing((row.name for row in free), 3)
            yield Question(
                f"Does {partner.file.as_posix()} go with {sessions}? Its name does not say, and the draft takes it "
                f"that it does. If not, correct the column {partner.role} of {table}."
            )
        else:
            unplaced.append(partner)
    if unplaced:
        names = (f"{p.names[-1]} in {p.file.as_posix()}" if p.is_part else p.file.as_posix() for p in unplaced)
        columns = " or ".join(dict.fromkeys(partner.role for partner in unplaced))
        yield Question(
            f"To which sessions do these belong: {listing(names, 10)}? Their names do not say, so they are left out. "
            f"Put each under {columns} in its session's row of {table}, or in a new row."
        )


def _doubled(rows: Sequence[Row], table: str) -> Iterator[Question]:
    for row in rows:
        if len(files := [partner.file.as_posix() for partner in row.partners if partner.role == "behaviour"]) > 1:
            yield Question(
                f"Are {listing(files)} all of the session {row.name}? The draft adds them up, which counts a bout "
                f"twice if two people coded it. If they are not, correct the column behaviour of {table}."
            )


def _add_extras(rows: Sequence[Row], found: Survey) -> None:
    """Of a session's videos the one with the shortest name is the original, as a tracker's copies add to it."""
    matcher = _matcher(rows)
    for column, files in (("video", found.videos), ("zones", found.others["zones"] if len(rows) > 1 else [])):
        for file in sorted(files, key=lambda file: len(file.name)):
            places, by_name = matcher.match(file, [clip_name(file.stem)])
            if len(places) == 1 and (by_name or len(rows) > 1):
                rows[places[0]].extras.setdefault(column, file)


def _tracked(found: Survey, base: Path, timezone: str, settings: Mapping[str, Any]) -> tuple[list[Row], list[Partner]]:
    """A session for each tracker file that is one, and the tables that are left over.

    A camera's series of dated clips is a home cage's, unless each of them has tables of its own.
    """
    each = [rows for series in found.recordings if (rows := _rows(series, base, timezone, settings))]
    tables = list(partners(found, base)) if each else []
    each = [rows for rows in each if len(rows) <= max(1, len(tables)) or not rows[0].start]
    each = [rows for rows in each if (tables or len(rows) > 1) and _could_be_sessions(rows)]
    if not (every := [row for rows in each for row in rows]):
        return [], []
    _name(every)
    left = _pair(every, tables)
    each = [rows for rows in each if len(rows) == 1 or not rows[0].start or all(row.partners for row in rows)]
    if not any(row.partners for rows in each for row in rows) and not (left and len(every) == 1):
        each = [rows for rows in each if _are_separate_tests(rows, settings)]
    return [row for rows in each for row in rows], left


def _coded_only(
    found: Survey, base: Path, timezone: str, settings: Mapping[str, Any]
) -> tuple[list[Row], list[Partner]]:
    """With no tracker, a session for each table of behaviour, if events in seconds need their clocks."""
    if not (found.others["events"] or found.skipped):
        return [], []
    tables = [partner for partner in partners(found, base) if not partner.is_faulty]
    coded, recording = [partner for partner in tables if partner.role == "behaviour"], looking(settings, timezone)
    if not coded or all(partner.role != "events" for partner in tables):
        return [], []
    names = (p.names[0] if p.is_part else (p.file.parent / clip_name(p.file)).as_posix() for p in coded)
    rows = [Row([], name, recording, base, partners=[own]) for name, own in zip(names, coded, strict=True)]
    _name(rows)
    return rows, _pair(rows, (partner for partner in tables if partner.role != "behaviour"))


def sessions(
    found: Survey, base: Path, timezone: str, settings: Mapping[str, Any], table: str
) -> tuple[list[Row], set[Path], list[Question]]:
    """The sessions, all the files that are no longer left for other parts of the study, and what to ask."""
    if "start" in settings or found.others["clips"]:
        return [], set(), []
    rows, left = (_tracked if found.recordings else _coded_only)(found, base, timezone, settings)
    if not rows:
        return [], set(), []
    questions = [*_guess_the_rest(rows, left, table), *_doubled(rows, table)]
    _add_extras(rows, found)
    taken = {partner.file for partner in left}
    for row in rows:
        taken |= {*row.files, *row.extras.values(), *(partner.file for partner in row.partners)}
    return rows, taken, questions
