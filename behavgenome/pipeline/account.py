"""The short account with which a run ends."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.errors import counted, listing, quote
from behavgenome.core.study import DEFAULT_MOVING_SPEED, Study
from behavgenome.core.tables import USED, to_pandas
from behavgenome.core.timeline import HOUR
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.store.output import Output
from behavgenome.view.igv import SESSION

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_ANIMALS = 30


def clip_notes(clips: Sequence[ClipResult]) -> Iterator[str]:
    """What a reader of the numbers should know about the inputs."""
    for clip in [clip for clip in clips if clip.failure][:10]:
        yield f"{clip.name} failed, so its time is not recorded: {clip.failure}."
    if unnamed := sorted({label for clip in clips for label in clip.unnamed}, key=lambda text: (len(text), text)):
        yield (
            f"These track numbers are not named in the study, so their rows are set aside: {listing(unnamed)}. "
            f'Name them under [[recordings]], as in animals = {{ "{unnamed[0]}" = "NAME" }}.'
        )
    if kept := {animal for clip in clips for animal in clip.stand_ins}:
        some = listing(sorted(kept, key=lambda name: (len(name), name)), 4)
        yield (
            f"The files give numbers and no names, so these stand in for animals: {some}. "
            "One animal may be several tracks; a study file can name them."
        )
    if landmarks := sorted({name for clip in clips for name in clip.landmarks}):
        yield f"These keypoints never move, so they are left out as landmarks: {listing(landmarks)}."
    if undated := [clip.axis for clip in clips if clip.axis]:
        yield f"No date was given, so time counts from 0 on {listing(sorted(set(undated)), 3)}. Set start to give one."


def _length(hours: float) -> str:
    scale, unit = (1, "h") if hours >= 1 or not hours else (60, "min") if hours >= 1 / 60 else (3600, "s")
    return f"{hours * scale:.1f} {unit}"


def _moving(study: Study, clips: Sequence[ClipResult]) -> str:
    sources = study.sources
    speeds: dict[tuple[str, str], None] = {}
    for clip in (clip for clip in clips if not clip.failure):
        given = sources[clip.source].moving_speed
        text = f"{given or DEFAULT_MOVING_SPEED[clip.unit]:g} {clip.unit}/s"
        speeds[clip.cage, text if given else f"{text} (the default; set moving_speed)"] = None
    texts = {text for _, text in speeds}
    return listing(texts if len(texts) == 1 else [f"{text} in {cage}" for cage, text in speeds])


@dataclass(frozen=True, repr=False)
class Account:
    """What a run read and made. Printing it gives the text that the command line shows."""

    out: Path
    days: int
    clips: int
    rows_read: int
    rows_used: int
    set_aside: dict[str, int]
    events: int
    moving: str
    notes: list[str]
    _totals: pl.DataFrame
    _span: str
    _example: tuple[str, str] | None

    @classmethod
    def of(cls, output: Output, clips: Sequence[ClipResult], notes: Sequence[str]) -> "Account":
        fates = Counter(
            dict(output.table("quality").group_by("reason").agg(pl.col("rows").sum()).sort("reason").rows())
        )
        totals = output.table("days").group_by("animal").agg(pl.exclude("chrom").sum())
        totals = pl.DataFrame({"animal": output.animals}, {"animal": pl.String}).join(totals, "animal", "left")
        located = {animal for clip in clips if clip.locations for animal in clip.present}
        astray = totals.filter(pl.col("other_ms") * 2 > pl.col("visible_ms"), pl.col("animal").is_in(located))
        if len(astray):
            whose = listing(astray["animal"].sort(), 6)
            notes = [
                *notes,
                f"Most positions of {whose} are in no zone. Was the map drawn on this camera's frame?",
            ]
        days, events = output.genome.days, output.whole("event").drop_nulls("animal")
        common = events.group_by("label", "animal").len().sort(-pl.col("len").cast(pl.Int64), "label", "animal")
        return cls(
            out=output.folder,
            days=len(days),
            clips=len(clips),
            rows_read=fates.total(),
            rows_used=fates.pop(USED, 0),
            set_aside=dict((+fates).most_common()),
            events=output.table("intervals")["id"].n_unique(),
            moving=_moving(output.study, clips),
            notes=list(notes),
            _totals=totals.sort(
                pl.col("animal").str.replace(r"\d+$", ""), pl.col("animal").str.len_chars(), "animal"
            ).select(
                "animal",
                recorded_h=pl.col("recorded_ms").fill_null(0) / HOUR,
                visible_share=pl.col("visible_ms") / pl.col("recorded_ms"),
            ),
            _span=f" ({days[0]} to {days[-1]})" if len(days) > 1 else f" ({days[0]})" if days else "",
            _example=common.row(0)[:2] if len(common) else None,
        )

    @property
    def animals(self) -> "pd.DataFrame":
        """Each animal's `recorded_h` and `visible_share`."""
        return to_pandas(self._totals)

    def _animal_lines(self) -> Iterator[str]:
        rows = self._totals.head(_SHOWN_ANIMALS).rows()
        names = [name if name.isprintable() else quote(name) for name, _, _ in rows]
        width = max(map(len, [*names, "Animal"]))
        yield f"{'Animal':<{width}}  {'Recorded':>9}  Visible"
        for name, (_, hours, share) in zip(names, rows, strict=True):
            recorded = _length(hours)
            yield f"{name:<{width}}  {recorded:>9}  {'-' if share is None else f'{share:.1%}':>7}"
        if len(self._totals) > len(rows):
            yield f"and {len(self._totals) - len(rows)} more"

    def _lines(self) -> Iterator[str]:
        days = [counted(self.days, "day") + self._span] if self.days else []
        yield ", ".join([*days, counted(self.clips, "clip"), counted(self.events, "event")])
        yield f"{counted(self.rows_read, 'row')} read, {self.rows_used:,} used" + ". Set aside:" * bool(self.set_aside)
        yield from (f"{rows:>13,}  {reason}" for reason, rows in self.set_aside.items())
        yield from ("", *self._animal_lines(), "")
        yield f"Moving means a speed of at least {self.moving}."
        yield from (f"Note: {note}" for note in self.notes)
        yield from (
            "",
            f"Next, open {self.out / SESSION} in IGV (File > Open Session)" + ", or ask:" * bool(self._example),
        )
        if self._example:
            label, animal = self._example
            yield "  behavgenome " + shlex.join(
                ["intersect", str(self.out), "--event", label, "--track", f"{animal}/location", "--table"]
            )

    def __repr__(self) -> str:
        return "\n".join(self._lines())
