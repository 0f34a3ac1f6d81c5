"""The short account with which a run ends: its notes, its counts, and the text that the command line shows."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl

from behavgenome.core import intervals
from behavgenome.core.errors import InputError, counted, listing, noted, quote
from behavgenome.core.names import natural
from behavgenome.core.study import Study
from behavgenome.core.tables import FAILED_CLIP, USED, split, to_pandas
from behavgenome.core.timeline import HOUR
from behavgenome.core.tracks import COUNT, DEFAULT_MOVING_SPEED, Track
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.sampling.bodies import SURPLUS
from behavgenome.store.igv import EACH_SESSION, SESSION
from behavgenome.store.output import Output

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ANIMALS, _SHOWN_FAILURES = 30, 10
_MANY_SURPLUS = 0.02  # of a cage's bodies; a few false detections are usual
NO_TIMEZONE = "No time zone was given, so clock times are taken as UTC."  # dropped if nothing has a date


class Totals(NamedTuple):
    animal: str
    recorded_h: float
    visible_share: float | None
    observed_h: float


def _readers_notes(clips: Sequence[ClipResult]) -> Iterator[str]:
    """Of notes that differ only in their numbers, as for each damaged video of a long study, the first few."""
    kinds: dict[str, list[str]] = {}
    for note in dict.fromkeys(note for clip in clips for note in clip.remarks.notes):
        kinds.setdefault(re.sub(r"\d[\d,]*", "", note), []).append(note)
    for alike in kinds.values():
        yield from alike[:_SHOWN_FAILURES]
        if len(alike) > _SHOWN_FAILURES:
            yield f"There is such a note on {counted(len(alike) - _SHOWN_FAILURES, 'more clip')}."


def _clip_notes(study: Study, clips: Sequence[ClipResult]) -> Iterator[str]:
    """What a reader of the numbers should know about the inputs."""
    # A day left unnamed has a note of its own.
    failed = [clip for clip in clips if FAILED_CLIP in clip.remarks.set_aside]
    for clip in failed[:_SHOWN_FAILURES]:
        yield f"{clip.name} failed, so its time is not recorded: {clip.failure}."
    if len(failed) > _SHOWN_FAILURES:
        yield f"{counted(len(failed) - _SHOWN_FAILURES, 'more clip')} failed."
    if unnamed := sorted({label for clip in clips for label in clip.animals.unnamed}, key=natural):
        yield (
            f"These track numbers are not named in the study, so their rows are set aside: {listing(unnamed)}. "
            f'Name them under [[recordings]], as in animals = {{ "{unnamed[0]}" = "NAME" }}. '
            "If nobody can tell the animals apart, give their number there, as in unnamed = 2."
        )
    if kept := {animal for clip in clips for animal in clip.animals.stand_ins}:
        some = listing(sorted(kept, key=natural), 4)
        yield (
            f"The files give numbers and no names, so these stand in for animals: {some}. "
            "One animal may be several tracks; a study file can name them, or measure the cage as a whole with "
            "unnamed = N."
        )
    tabled = {source for source, recording in study.sources.items() if recording.clips}
    if unlisted := [clip.name for clip in clips if clip.source in tabled and not clip.remarks.listed]:
        yield f"These clips are not in the clips table, so their rate is the nominal one: {listing(unlisted, 3)}."
    if body := dict.fromkeys(name for clip in clips for name in clip.positions.body):
        varies = len({tuple(clip.positions.body) for clip in clips if clip.positions.body}) > 1
        caveat = ", though not all of them in every clip" if varies else ""
        yield f"These keypoints gave the position{caveat}: {listing(body, 30)}."
    if landmarks := sorted({name for clip in clips for name in clip.positions.landmarks if name not in body}):
        yield f"These keypoints are left out as landmarks of the room: {listing(landmarks, 30)}."
    yield from _readers_notes(clips)
    sessions = {source for source, recording in study.sources.items() if recording.session}
    if undated := [clip.time.axis for clip in clips if clip.time.axis and clip.source not in sessions]:
        yield f"No date was given, so time counts from 0 on {listing(sorted(set(undated)), 3)}. Set start to give one."


def _zone_notes(output: Output, clips: Sequence[ClipResult]) -> Iterator[str]:
    located = {animal for clip in clips if clip.positions.locations for animal in clip.animals.present}
    astray = output.totals.filter(pl.col("other_ms") * 2 > pl.col("visible_ms"), pl.col("animal").is_in(located))
    if names := sorted(astray["animal"], key=natural):
        yield f"Most positions of {listing(names, 6)} are in no zone. Does the map fit this camera?"


def _unnamed_notes(output: Output) -> Iterator[str]:
    if not output.unnamed:
        return
    cages = listing((f"{cage} ({counted(n, 'animal')})" for cage, n in output.unnamed.items()), 6)
    yield (
        f"The animals are not told apart in {cages}. Each such cage is measured as a whole under its own name, and "
        "its values are those of its average animal. A change in one animal shows only in part."
    )
    rows = output.table("quality").filter(pl.col("source").is_in(list(output.headcounts)))
    for source, own in sorted(split(rows, "source").items()):
        surplus, used = (int(own.filter(reason=reason)["rows"].sum()) for reason in (SURPLUS, USED))
        if surplus > _MANY_SURPLUS * (surplus + used):
            homes = output.table("coverage").filter(source=source)["cage"].unique().sort()
            yield (
                f"In {listing(homes, 6)}, {surplus / (surplus + used):.0%} of the bodies were more than the "
                f"{output.headcounts[source]} that unnamed allows at once, and were set aside. Check that number, "
                "and whether the tracker follows something that is not an animal."
            )
    speeds = output.table("tracks").filter(kind="speed", records=0)["animals"].list.first()
    seen = output.totals.filter(pl.col("visible_ms") > 0)["animal"]
    if untracked := [cage for cage in output.unnamed if cage in speeds and cage in seen]:
        yield f"There is no speed for {listing(untracked, 6)}, as no track number links one position to the next."


def _observation_notes(study: Study) -> Iterator[str]:
    """For a study whose observed time was guessed."""
    for source in (source for source in study.behaviours if source.observed == "continuous"):
        gaps = f", less {counted(len(source.gaps), 'gap')} of long silence" if source.gaps else ""
        yield f"The animals of {source.name} count as observed from its first row to its last{gaps}. See --observed."
    for source in (source for source in study.behaviours if source.observed == "focal"):
        yield f"Each animal of {source.name} counts as observed during its own runs of rows. See --observed."


def all_notes(
    earlier: Sequence[str], output: Output, clips: Sequence[ClipResult], found: Collection[str], guess: bool
) -> list[str]:
    """The notes of the `earlier` stages, then those that only the whole run shows. `found` are its tracker files."""
    notes = [note for note in earlier if output.genome.days or note != NO_TIMEZONE]
    notes += _clip_notes(output.study, clips)
    if unused := sorted(set(found) - {clip.file for clip in clips}):
        notes.append(f"{counted(len(unused), 'file')} held nothing within from and until: {listing(unused, 3)}.")
    notes += _zone_notes(output, clips)
    notes += _unnamed_notes(output)
    if guess:
        notes += _observation_notes(output.study)
    return notes


def require_used_rows(quality: pl.DataFrame, clips: Sequence[ClipResult], notes: Sequence[str]) -> None:
    """Stop if every row of the tracker files was set aside. Clips with no rows at all are a result.

    The error repeats the `notes`, which name the remedy for most reasons.
    """
    tracked = quality.filter(pl.col("source").is_in({clip.source for clip in clips}), pl.col("rows") > 0)
    reasons = tracked.group_by("reason").agg(pl.sum("rows")).sort("rows", "reason", descending=[True, False])
    if len(reasons) and USED not in reasons["reason"]:
        why = "; ".join(f"{reason}: {rows:,}" for reason, rows in reasons.rows())
        raise InputError(
            f"no row of the tracker files can be used ({why})",
            ".\n".join(["Correct the study, so that some can", *(note.removesuffix(".") for note in notes)]),
        )


def _length(hours: float) -> str:
    if hours >= 1 or not hours:
        return f"{hours:.1f} h"
    return f"{hours * 60:.1f} min" if hours >= 1 / 60 else f"{hours * 3600:.1f} s"


def _moving(study: Study, clips: Sequence[ClipResult]) -> str:
    sources = study.sources
    speeds: dict[tuple[str, str], None] = {}
    for clip in (clip for clip in clips if not clip.failure):
        given = sources[clip.source].moving_speed
        text = f"{given or DEFAULT_MOVING_SPEED[clip.positions.unit]:g} {clip.positions.unit}/s"
        speeds[clip.cage, text if given else f"{text} (the default; set moving_speed)"] = None
    texts = {text for _, text in speeds}
    return listing(texts if len(texts) == 1 else [f"{text} in {cage}" for cage, text in speeds])


def _totals(output: Output) -> pl.DataFrame:
    """Each animal's time, in the order in which people count."""
    watched = {a: intervals.length(intervals.union(own)) / HOUR for a, own in split(output.observers, "animal").items()}
    animals = pl.DataFrame({"animal": sorted(output.animals, key=natural)}, {"animal": pl.String})
    return animals.join(output.totals, "animal", "left", maintain_order="left").select(
        "animal",
        pl.col("recorded_h").fill_null(0),
        "visible_share",
        observed_h=pl.col("animal").replace_strict(watched, default=0.0, return_dtype=pl.Float64),
    )


def _example(output: Output) -> list[str]:
    """A question that this study can answer: its commonest event, against what the animal did."""
    common = output.whole("event").drop_nulls("animal").group_by("label", "animal").len()
    for label, animal, _ in common.sort("len", "label", "animal", descending=[True, False, False]).iter_rows():
        for track in (Track((animal,), "location"), Track((animal,), "behaviour"), Track((animal,), COUNT, True)):
            if track in output.tracks:
                return ["intersect", str(output.folder), "--event", label, "--track", track.name, "--table"]
    return []


@dataclass(frozen=True, repr=False)
class Account:
    """What a run read and made. Printing it gives the text that the command line shows."""

    out: Path
    days: int
    clips: int
    events: int
    rows_read: int
    rows_used: int
    set_aside: dict[str, int]
    moving: str | None
    notes: list[str]
    _totals: list[Totals]
    _span: str
    _example: list[str]
    findings: list[str] = field(default_factory=list)
    report: Path | None = None

    @classmethod
    def of(cls, output: Output, clips: Sequence[ClipResult], notes: Sequence[str]) -> "Account":
        counts = output.table("quality").group_by("reason").agg(pl.col("rows").sum()).sort("reason")
        reasons, totals, days = Counter(dict(counts.rows())), _totals(output), output.genome.days
        return cls(
            out=output.folder,
            days=len(days),
            clips=len(clips),
            events=output.table("intervals").filter(category="event")["id"].n_unique(),
            rows_read=reasons.total(),
            rows_used=reasons.pop(USED, 0),
            set_aside=dict((+reasons).most_common()),
            moving=_moving(output.study, clips) if clips else None,
            notes=list(notes),
            _totals=[Totals(*row) for row in totals.rows()],
            _span=" to ".join(map(str, sorted({*days[:1], *days[-1:]}))),
            _example=_example(output),
        )

    @property
    def animals(self) -> "pd.DataFrame":
        """Each animal's `recorded_h` and `visible_share`, and its `observed_h` by sources with no camera."""
        schema = {name: pl.String if name == "animal" else pl.Float64 for name in Totals._fields}
        return to_pandas(pl.DataFrame(self._totals, schema, orient="row"))

    def _animal_lines(self) -> Iterator[str]:
        shown = self._totals[:_SHOWN_ANIMALS]
        columns = {"Animal": [row.animal if row.animal.isprintable() else quote(row.animal) for row in shown]}
        if self.clips:
            columns["Recorded"] = [_length(row.recorded_h) for row in shown]
            columns["Visible"] = ["-" if row.visible_share is None else f"{row.visible_share:.1%}" for row in shown]
        if any(row.observed_h for row in self._totals):
            columns["Observed"] = [_length(row.observed_h) for row in shown]
        width = max(map(len, ["Animal", *columns["Animal"]]))
        for name, *cells in (columns, *zip(*columns.values(), strict=True)):
            yield name.ljust(width) + "".join(cell.rjust(10) for cell in cells)
        if len(self._totals) > len(shown):
            yield f"and {len(self._totals) - len(shown)} more"

    def _count_lines(self) -> Iterator[str]:
        parts = [f"{counted(self.days, 'day')} ({self._span})"] if self.days else []
        parts += [counted(count, noun) for noun, count in (("clip", self.clips), ("event", self.events)) if count]
        yield ", ".join(parts) or "No dates"
        used = f"{counted(self.rows_read, 'row')} read, {self.rows_used:,} used"
        yield f"{used}. Set aside:" if self.set_aside else used
        yield from (f"{rows:>13,}  {reason}" for reason, rows in self.set_aside.items())

    def _note_lines(self) -> Iterator[str]:
        if self.moving:
            yield f"Moving means a speed of at least {self.moving}."
        yield from noted(self.notes)

    def _next_steps(self) -> Iterator[str]:
        if self.report:
            yield f"The report is {self.report}."
        yield f"IGV opens {self.out / SESSION} (File > Open Session)."
        if (self.out / EACH_SESSION).is_dir():
            yield f"Each session of the study has such a file in {self.out / EACH_SESSION}."
        if self._example:
            yield from ["To ask a question:", f"  behavgenome {shlex.join(self._example)}"]
        yield from ["To see the tracks in your browser:", f"  behavgenome view {shlex.quote(str(self.out))}"]

    def __repr__(self) -> str:
        paragraphs = self._count_lines(), self._animal_lines(), self._note_lines(), self.findings, self._next_steps()
        return "\n\n".join(filter(None, map("\n".join, paragraphs)))
