"""The stage for each tracker file. It has three steps: read its clips, identify their animals, and tally them.

`reading.read` gives rows of positions, `assign.identify` names our own tracker's, and `tally` sums them for every
day that the clip touches.
"""

from collections import Counter
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from behavgenome.core import clock, limits, timeline
from behavgenome.core.errors import CoarseError, InputError, SettingError, quote
from behavgenome.core.intervals import ENDLESS, Ints, repeats
from behavgenome.core.names import key, pick
from behavgenome.core.study import Recording
from behavgenome.core.tables import FAILED_CLIP, NO_IDENTITY, SCORE, Clip, ClipFacts
from behavgenome.core.timeline import DAY, SECOND, UNDATED, Genome
from behavgenome.identity import assign, naming, unnamed
from behavgenome.identity.assign import Identified
from behavgenome.identity.naming import Named
from behavgenome.pipeline import reading, scores
from behavgenome.pipeline.jobs import (
    ClipAnimals,
    ClipJob,
    ClipPositions,
    ClipRemarks,
    ClipResult,
    ClipResults,
    ClipTime,
)
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.readers.trackers import clips_table, formats
from behavgenome.sampling import bodies, jumps, tallies, timing, zones
from behavgenome.sampling.tallies import Points
from behavgenome.sampling.timing import Timing

Spans = list[tuple[int, int]]
OUTSIDE = "outside from and until"
_MARKED_FAILED = "marked as failed in the clips table"
_UNUSED_SCORES = "The tracker's scores of behaviour are not used where the animals are unnamed."


class ClipMetadata(NamedTuple):
    """What the study and the names say of a clip."""

    name: str
    facts: ClipFacts
    start: int | None
    camera: str | None
    animal: str | None


def describe(clip: Clip, job: ClipJob) -> ClipMetadata:
    recording, name = job.recording, clip.name or job.name
    facts = clips_table.lookup(job.facts, name)
    named = name_facts(clip.name or job.long_name, recording.name_pattern)
    given = clock.moment(recording.start, recording.clock) if recording.start else None
    # A session's files share its clock, so no date of their own counts.
    start = given if recording.session else facts.start or given or clip.start or name_start(named, recording.clock)
    return ClipMetadata(
        name, facts, start, recording.camera or facts.camera or named.camera or clip.camera, named.animal or clip.animal
    )


def _cage(job: ClipJob, clip: Clip) -> str:
    return clip.cage or job.recording.cage or ""


def _within(spans: tuple[Ints, Ints], zero: int, period: tuple[int, int]) -> Spans:
    """Spans that count from `zero` on the line, cut to the recording's period."""
    start, end = np.maximum(spans[0] + zero, period[0]), np.minimum(spans[1] + zero, period[1])
    return list(zip(start[end > start].tolist(), end[end > start].tolist(), strict=True))


def _genome(job: ClipJob, about: ClipMetadata, spans: Spans) -> Genome:
    """The clip's days, with the one after if it ends at midnight: that day's first speed needs its last bin."""
    first, last = spans[0][0], spans[-1][1]
    if first < UNDATED:
        return Genome(timeline.day_sizes(first, last + job.bin_ms, job.timezone), job.timezone)
    name = about.name if job.alone or about.name == job.name else f"{job.name}_{about.name}"
    if about.camera and key(name).endswith(f"_{key(about.camera)}"):
        name = name[: -len(about.camera) - 1]  # the cameras of one recording share its chromosome
    name = job.recording.session or name
    return Genome({timeline.undated_name(name, part): DAY for part in range((last - UNDATED) // DAY + 1)}, job.timezone)


def _scale(recording: Recording, clip: Clip, camera: str | None) -> tuple[str, float]:
    """The unit of the samples, and how many of the file's units make one."""
    scale = recording.px_per_cm
    if clip.unit == "cm" or not scale:
        return clip.unit, 1.0
    return "cm", scale[pick(camera or "", scale, "px_per_cm for the camera")] if isinstance(scale, dict) else scale


def _usable(clip: Clip, who: Ints, at: Ints, period: tuple[int, int]) -> tuple[Points, Counter[str]]:
    """The points that count, by animal and time, and how many rows were set aside for each reason."""
    points = {"who": who, "at": at}
    points |= {name: clip.rows[name].to_numpy() for name in ("frame", "x", "y", "z", "area") if name in clip.rows}
    placed = reduce(np.logical_and, (np.abs(points[axis]) < limits.COORDINATE for axis in "xyz" if axis in points))
    faults = {
        OUTSIDE: (at < period[0]) | (at >= period[1]),
        "no position": ~placed,
        NO_IDENTITY: who == naming.UNSURE,
        "track not named in the study": who == naming.UNNAMED,
    }
    counts, kept = Counter(clip.set_aside), np.ones(len(at), bool)
    for reason, wrong in faults.items():
        counts[reason] += int(np.count_nonzero(kept & wrong))
        kept &= ~wrong
    points, clashes = tallies.in_order(points, kept)
    points, mistakes = jumps.credible(points, clip.unit)
    return points, counts + Counter(clashes) + mistakes


def _located(job: ClipJob, clip: Clip, camera: str | None, points: Points) -> tuple[list[str], Ints]:
    """The locations, of which the first is "other", and each point's place among them."""
    cage, frame = _cage(job, clip), job.recording.frame_size or clip.frame_size or clip.usual_size
    maps = [zone_map.at(clip.corners, camera) for zone_map in job.zone_maps if zone_map.serves(cage)]
    names, where = zones.locate(points, clip.rows.get_column("location", default=None), maps, camera, frame)
    if {"", key(cage)} & set(job.mapped) and (where < 0).any():
        at = points["at"][where.argmin()]
        when = f"on {timeline.local(at, job.timezone):%Y-%m-%d %H:%M}" if at < UNDATED else "with no date"
        raise SettingError(
            f"no zone map covers {f'camera {quote(camera)}' if camera else 'this clip'} {when}",
            "Add a [[zones]] entry for that camera and time; one with no file says that there are no zones",
        )
    return names, np.maximum(where, 0)


def _is_mapped(job: ClipJob) -> bool:
    """Whether a drawn zone map surely covers the whole file, so that the file's own locations will not be used."""
    format = formats.named(job.recording.format or "table")
    if not job.zone_maps or format.names_cages or not format.is_one_clip(job.files[0]):
        return False
    try:
        camera = describe(Clip(camera=format.camera(job.name)), job).camera
    except InputError:
        return False  # it is reported once the file is read
    since, until = job.period
    return any(m.images and m.is_of(camera) and m.start <= since and until <= m.end for m in job.zone_maps)


def _check_rate(step: float, bin_ms: int) -> None:
    if (needed := timing.bin_for(step, bin_ms)) > bin_ms:
        error = CoarseError(
            f"rows are {step / SECOND:g} s apart, so bins of {bin_ms} ms would leave the animal unseen between them",
            f"Set bin_ms = {needed} at the top of the study file",
        )
        error.bin_ms = needed
        raise error


def _write_days(table: NDArray, genome: Genome, prefix: Path) -> dict[str, str]:
    files = {}
    for chrom, origin in genome.origins.items():
        if (mine := (table["end"] >= origin) & (table["start"] < origin + genome.sizes[chrom])).any():
            files[chrom] = f"{prefix.name}.{chrom}"
            prefix.with_name(files[chrom]).write_bytes((table if mine.all() else table[mine]).tobytes())
    return files


def _extent(table: NDArray) -> tuple[float, ...]:
    x, y = table["x"] / table["rows"], table["y"] / table["rows"]
    return (x.min(), y.min(), x.max(), y.max()) if len(table) else ()


def _empty(job: ClipJob, about: ClipMetadata, clip: Clip, spans: Spans, genome: Genome | None) -> ClipResult:
    """The result of a clip in which nobody is seen."""
    recording = job.recording
    days = {chrom: (genome.origins[chrom], size) for chrom, size in genome.sizes.items()} if genome else {}
    housed = [about.animal] if about.animal else sorted(set(recording.animals.values()))
    animals = ClipAnimals([], housed, own_file=bool(about.animal))
    if recording.unnamed:
        animals = ClipAnimals([], [_cage(job, clip)], headcount=recording.unnamed, individual=about.animal)
    preferred = key(about.camera or "") == key(recording.position_camera or "/")
    return ClipResult(
        file=job.files[0],
        name=about.name,
        source=job.source,
        cage=_cage(job, clip),
        camera=about.camera,
        time=ClipTime(about.start or 0, spans, days),
        animals=animals,
        positions=ClipPositions(*_scale(recording, clip, about.camera), recording.agreement, preferred),
        remarks=ClipRemarks(any(about.facts), {}),
    )


def _animals(named: Named, seen: list[int], about: ClipMetadata, identified: Identified) -> ClipAnimals:
    """`seen` are places among the named animals."""
    return ClipAnimals(
        seen=[named.animals[who] for who in seen],
        unseen=[animal for who, animal in enumerate(named.animals) if who not in seen],
        own_file=bool(about.animal),
        unnamed=tuple(named.unnamed),
        stand_ins=tuple(named.stand_ins),
        numbered=tuple(named.numbered.items()),
        contrast=identified.contrast,
        renamed=tuple(identified.clip.renamed.items()),
    )


class _Counted(NamedTuple):
    """A clip's tallies, and what became of its rows."""

    table: NDArray
    locations: list[str]
    set_aside: Counter[str]
    animals: ClipAnimals
    named: Named | None = None


def _by_animal(
    job: ClipJob, about: ClipMetadata, identified: Identified, at: Ints, genome: Genome, alone: bool
) -> _Counted:
    clip = identified.clip
    named = naming.name_rows(clip, job.recording, about.name, about.animal, alone)
    limits.check(len(named.animals), limits.ANIMALS, "tracks", "Name the ones that are animals, in a study file")
    points, set_aside = _usable(clip, named.codes, at, job.period)
    locations, where = _located(job, clip, about.camera, points)
    table = tallies.tally(points, where, genome, job.bin_ms)
    first_of_animal = ~repeats(table["who"])
    seen = table["who"][first_of_animal].tolist()
    table["who"] = np.cumsum(first_of_animal) - 1  # a place among those that were seen
    return _Counted(table, locations, set_aside, _animals(named, seen, about, identified), named)


def _by_track(job: ClipJob, about: ClipMetadata, clip: Clip, at: Ints, genome: Genome, headcount: int) -> _Counted:
    """For a cage of unnamed animals."""
    points, set_aside = _usable(clip, unnamed.tracks(clip.rows), at, job.period)
    confidence = clip.rows["confidence"].to_numpy() if "confidence" in clip.rows else None
    points, uncounted = bodies.counted(points, confidence, headcount, genome, job.bin_ms)
    locations, where = _located(job, clip, about.camera, points)
    table, cage = tallies.tally(points, where, genome, job.bin_ms), [_cage(job, clip)]
    seen, unseen = (cage, []) if len(table) else ([], cage)
    animals = ClipAnimals(seen, unseen, headcount=headcount, individual=about.animal)
    return _Counted(table, locations, set_aside + uncounted, animals)


def _positions(settings: ClipPositions, clip: Clip, table: NDArray, locations: list[str]) -> ClipPositions:
    return settings._replace(
        rows=int(table["rows"].sum()),
        checksum=float(table["x"].sum() + table["y"].sum()),
        locations=tuple(locations[1:]),
        frame_size=clip.frame_size,
        extent=_extent(table) if clip.unit == "px" else (),
        keypoints=tuple(clip.keypoints),
        body=tuple(clip.body),
        landmarks=tuple(clip.landmarks),
    )


def _timing(job: ClipJob, clip: Clip, about: ClipMetadata) -> Timing:
    """The clip's times, which must suit the study's bins and the recording's period."""
    times = timing.timing(clip, about.facts, job.recording, about.start, job.bin_ms)
    _check_rate(times.step, job.bin_ms)
    if not times.dated and job.period != (-ENDLESS, ENDLESS):
        raise SettingError("from and until cannot apply to a clip with no date", "Give its start, or remove them")
    return times


def tally(job: ClipJob, about: ClipMetadata, identified: Identified, prefix: Path, alone: bool) -> ClipResult | None:
    """Write a clip's tallies to files that start with `prefix`. A clip outside its recording's period has no result.

    `alone` says that it is the study's only clip.
    """
    recording, clip = job.recording, timing.filled(identified.clip)
    times = _timing(job, clip, about)
    zero = 0 if times.dated else UNDATED
    if not (spans := _within(times.spans, zero, job.period)):
        return None if len(times.spans[0]) else _empty(job, about, clip, spans, None)
    genome = _genome(job, about, spans)

    clip, kept = reading.confident(clip, recording.min_confidence)  # only now, as doubtful rows show the camera ran
    at = times.times[kept] + zero if zero else times.times[kept]
    table, locations, set_aside, animals, named = (
        _by_track(job, about, clip, at, genome, recording.unnamed)
        if recording.unnamed
        else _by_animal(job, about, identified._replace(clip=clip), at, genome, alone)
    )

    empty = _empty(job, about, clip, spans, genome)
    time = empty.time._replace(
        start=times.start + zero,
        axis=None if times.dated else next(iter(genome.sizes)),
        fps=times.fps,
        whole=times.whole,
        active=tuple(_within(timing.active(times), zero, job.period)) if about.camera else (),
        may_overlap="overlaps" in recording.allow,
    )
    notes = (*clip.notes, *(f"{about.name} {note}" for note in times.notes))
    if not named and any(column.startswith(SCORE) for column in clip.rows.columns):
        notes += (_UNUSED_SCORES,)
    found = {
        "time": time,
        "animals": animals,
        "positions": _positions(empty.positions, clip, table, locations),
        "remarks": ClipRemarks(any(about.facts), dict(set_aside), tuple(clip.unread), notes),
        "tallies": _write_days(table, genome, prefix),
        "scores": list(scores.of_clip(clip, named, at, spans, times.step)) if named else [],
    }
    return empty.model_copy(update=found)


def failed(job: ClipJob, reason: str, clip: Clip | None = None) -> ClipResult:
    """A clip that could not be used. Its time, where that is known, was not recorded."""
    clip = clip or Clip()
    try:
        about = describe(clip, job)
    except InputError:
        about = ClipMetadata(job.name, ClipFacts(), None, None, None)
    spans: Spans = []
    if about.start and (seconds := about.facts.seconds or job.recording.clip_seconds or clip.usual_seconds):
        spans = _within((np.array([0]), np.array([round(seconds * SECOND)])), about.start, job.period)
    genome = _genome(job, about, spans) if spans else None
    # Its camera may be unknown, and then no scale could be picked.
    job = job.model_copy(update={"recording": job.recording.model_copy(update={"px_per_cm": None})})
    remarks = ClipRemarks(any(about.facts), {FAILED_CLIP: len(clip.rows) + clip.set_aside.total()})
    return _empty(job, about, clip, spans, genome).model_copy(update={"failure": reason, "remarks": remarks})


def _identify_and_tally(job: ClipJob, clip: Clip, prefix: Path, alone: bool) -> ClipResult | None:
    about = describe(clip, job)
    if about.facts.failed:
        return failed(job, _MARKED_FAILED, clip)
    if clip.footage and clip.footage.failure:
        return failed(job, clip.footage.failure, clip)
    identified = (
        Identified(clip) if job.recording.unnamed else assign.identify(clip, job.recording.animals, job.identity)
    )
    return tally(job, about, identified, prefix, alone)


def run(job: ClipJob, base: Path, prefix: Path) -> ClipResults:
    """Read the job's files from `base`, and write the tallies to files that start with `prefix`."""
    if clips_table.lookup(job.facts, job.name).failed:
        return ClipResults(clips=[failed(job, _MARKED_FAILED)])
    paths = [base / file for file in job.files]
    corners = [name for zone_map in job.zone_maps for names in zone_map.corners.values() for name in names]
    clips = reading.read(job.recording, paths, not _is_mapped(job), corners)
    alone = job.alone and len({clip.name for clip in clips}) == 1
    try:
        results = [_identify_and_tally(job, clip, prefix.with_suffix(f".{n}"), alone) for n, clip in enumerate(clips)]
    except InputError as error:
        raise error.within(paths[0]) from None
    return ClipResults(clips=[result for result in results if result])
