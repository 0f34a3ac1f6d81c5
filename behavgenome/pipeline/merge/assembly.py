"""The merge stage: from the sampled days and the study's own tables to the stored tables."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import polars as pl

from behavgenome.core.errors import InputError, counted, listing
from behavgenome.core.names import key
from behavgenome.core.study import Study
from behavgenome.core.tables import QUALITY, VIDEOS, stack
from behavgenome.pipeline import scores
from behavgenome.pipeline.jobs import ClipResult, DayResult
from behavgenome.pipeline.merge import coded_sources, sendable, session_clock, session_sources, timeline, unnamed_cages
from behavgenome.pipeline.merge.logs import Logs
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import find_files
from behavgenome.store import video_paths
from behavgenome.store.clip_times import is_video


class StudyInputs(NamedTuple):
    """A study, the folder that its paths start from, and its small tables."""

    study: Study
    base: Path
    logs: Logs
    ratings: pl.DataFrame


class SampledDays(NamedTuple):
    """What the clips and days came to."""

    clips: list[ClipResult]
    zones: pl.DataFrame
    notes: Sequence[str]  # from settling the clips
    days: Mapping[str, DayResult]  # by chromosome, with whole paths
    found: Collection[str]  # the tracker files, whether or not they fall within from and until

    @property
    def samples(self) -> dict[str, Path]:
        return {chrom: Path(day.samples) for chrom, day in self.days.items()}


class MergedStudy(NamedTuple):
    study: Study  # with its mappings' defaults
    tables: dict[str, pl.DataFrame]  # with nothing private in them
    log_notes: pl.DataFrame  # what the staff wrote beside events and phases, which is private
    notes: list[str]


def _videos_by_name(patterns: Sequence[str], base: Path) -> tuple[dict[str, Path], list[str]]:
    """Each video under its name with any number of its folders, and notes on the patterns that match nothing."""
    files: list[Path] = []
    notes = []
    for pattern in patterns:
        try:
            files += filter(is_video, find_files([pattern], base))
        except InputError:  # videos often live on a drive that is not plugged in, and no result needs them
            notes.append(f"The browser will have no videos from {listing([pattern])}, as no file matches that.")
    found: dict[str, Path] = {}
    # Of two forms of a video, the one that browsers play comes last, and wins.
    for file in sorted(files, key=lambda file: file.suffix.lower() in (".mp4", ".webm")):
        parts = (*file.parent.parts, clip_name(file))
        found |= {key("/".join(parts[depth:])): file for depth in range(len(parts))}
    return found, notes


def _videos(study: Study, base: Path, out: Path, clips: Sequence[ClipResult]) -> tuple[pl.DataFrame, list[str]]:
    """The table of each clip's video, for the browser, and notes. A video not cut into its cameras serves both."""
    find = cache(partial(_videos_by_name, base=base))  # sessions may share one pattern
    videos, notes = {}, list[str]()
    filmed = {row.name: row.row for row in study.session_rows if row.video}
    for source, recording in study.sources.items():
        videos[source], unmatched = find(tuple(recording.videos))
        row = filmed.get(recording.session or "")
        notes += (f"Row {row} of the table of sessions: {note}" if row else note for note in unmatched)
    base, out, rows, missing = base.resolve(), out.resolve(), [], []
    for session in (row for row in study.session_rows if row.video and not row.tracker):
        found, unmatched = find(tuple(session.video))
        notes += (f"Row {session.row} of the table of sessions: {note}" for note in unmatched)
        files = sorted(set(found.values()))
        rows += [(f"session {session.name}", clip_name(file), video_paths.way(file, base, out)) for file in files]
    # A session's one video is its clip's, whatever it is called.
    listed = {source for source, recording in study.sources.items() if recording.session in filmed}
    notes = list(dict.fromkeys(notes))
    for clip in (clip for clip in clips if videos.get(clip.source)):
        name = key(clip.name)
        forms = (name, name.removesuffix(f"_{key(clip.camera or '')}"))
        own = set(videos[clip.source].values()) if clip.source in listed else set()
        if file := own.pop() if len(own) == 1 else next(filter(None, map(videos[clip.source].get, forms)), None):
            rows.append((clip.source, clip.name, video_paths.way(file, base, out)))
        else:
            missing.append(clip.name)
    if missing:
        notes.append(f"No video is named like {counted(len(missing), 'clip')}: {listing(missing, 3)}.")
    return pl.DataFrame(rows, VIDEOS, orient="row").unique(maintain_order=True), notes


def _tracker_quality(sampled: SampledDays) -> list[pl.DataFrame]:
    """The rows of the quality table for what the days and the clips set aside."""
    days = [pl.read_parquet(day.quality, glob=False) for day in sampled.days.values()]
    counts = [
        (c.source, c.name, None, None, why, rows) for c in sampled.clips for why, rows in c.remarks.set_aside.items()
    ]
    return [*days, pl.DataFrame(counts, schema=QUALITY, orient="row")]


def merge(given: StudyInputs, sampled: SampledDays, out: Path, guess: bool) -> MergedStudy:
    """The tables of a folder that will lie at `out`. With `guess`, a source's observed time need not be stated."""
    coverage = [pl.read_parquet(day.coverage, glob=False) for day in sampled.days.values()]
    filmed = sorted({animal for table in coverage for animal in table["animal"].drop_nulls().unique()})
    clocks = session_clock.clocks(given.study, sampled.clips)
    tested = [animal for row in given.study.session_rows for animal in row.animals]
    sources = coded_sources.read(given.study, given.base, [*filmed, *tested, *given.logs.factors], guess)
    sources += session_sources.read(given.study, clocks, given.base)
    sources += scores.sources(sampled.clips, filmed)
    study = given.study.model_copy(update={"behaviours": [source.settings for source in sources]})
    subjects = [*filmed, *(animal for source in sources for animal in source.sessions["animal"].drop_nulls().unique())]
    folded, logs, cage_notes = unnamed_cages.fold(study, given.logs, sampled.clips, subjects)
    inputs = timeline.Inputs(given.base, logs, sources, sampled.clips, sampled.samples, clocks)
    tables, timeline_notes = timeline.merge(folded, coverage, inputs)
    timeline_notes += cage_notes
    videos, video_notes = _videos(study, given.base, out, sampled.clips)
    quality = stack([*_tracker_quality(sampled), tables["quality"]], QUALITY)
    tables |= {"quality": quality, "zones": sampled.zones, "ratings": given.ratings, "videos": videos}
    notes = [*timeline_notes, *(note for source in sources for note in source.coded.notes), *video_notes]
    return MergedStudy(study, sendable.tables(study, tables), sendable.log_notes(tables["intervals"]), notes)
