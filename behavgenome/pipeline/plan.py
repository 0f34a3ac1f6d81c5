"""The plan: the only stage that looks for files. It gives each clip a job."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path, PurePosixPath

from behavgenome.core.errors import InputError
from behavgenome.core.intervals import ENDLESS
from behavgenome.core.names import key, pick
from behavgenome.core.study import Identity, Recording, Study, Zones
from behavgenome.core.timeline import SECOND
from behavgenome.pipeline.jobs import ClipJob
from behavgenome.readers import idtracker_session
from behavgenome.readers.clip_names import clip_name, name_facts, name_start, repeated_hour_starts
from behavgenome.readers.files import find_files
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.trackers import clips_table, formats
from behavgenome.sampling.timing import DRIFT
from behavgenome.sampling.zones import ZoneMap


def _zone_map(zones: Zones, base: Path, timezone: str) -> ZoneMap:
    images = {}
    if zones.file:
        from behavgenome.readers import zone_maps as zone_files  # shapely is slow to import

        drawn = zone_files.read(base / zones.file, zones.attribute)
        chosen = [pick(zones.image, drawn, f"image in {zones.file} named")] if zones.image else drawn
        images = {image: {name: shape.wkb_hex for name, shape in drawn[image].items()} for image in chosen}
    return ZoneMap(zones.file, zones.cage, zones.camera, *zones.period(timezone), images, zones.corners)


def zone_maps(study: Study, base: Path) -> list[ZoneMap]:
    return [_zone_map(zones, base, study.timezone) for zones in study.zones]


def short_names(long_names: Sequence[PurePosixPath]) -> list[str]:
    """Clips' names, with as many folders as it takes to tell `a/trajectories` from `b/trajectories`."""
    names = {path: path.name for path in long_names}
    for depth in range(2, max(len(path.parts) for path in names) + 1):
        uses = Counter(map(key, names.values()))
        names |= {path: "/".join(path.parts[-depth:]) for path, name in names.items() if uses[key(name)] > 1}
    return [names[path] for path in long_names]


def _window(job: ClipJob) -> tuple[int, int]:
    """Time that surely holds the clip, as far as can be told without reading it."""
    recording, facts = job.recording, clips_table.lookup(job.facts, job.name)
    format = formats.named(recording.format or "table")
    # A file that holds every frame runs for as long as it has them, whatever clip_seconds says.
    seconds = facts.seconds or (recording.clip_seconds if format.ends_by_clip_seconds else None)
    if recording.start or recording.session or not format.is_one_clip(job.files[0]):
        return -ENDLESS, ENDLESS
    try:
        start = facts.start or name_start(name_facts(job.long_name, recording.name_pattern), recording.clock)
    except InputError:
        start = None  # the clip's own stage reports it
    return start or -ENDLESS, (start + int(seconds * SECOND * DRIFT) + 1 if start and seconds else ENDLESS)


def starts(jobs: Sequence[ClipJob]) -> list[int]:
    """The starts of those clips whose names or clips table give one."""
    return [start for start, _ in map(_window, jobs) if start > -ENDLESS]


def _format(path: Path, recording: Recording) -> str | None:
    """A session's one file may be damaged. Its own stage then reports that, so that a run can go on without it."""
    try:
        return formats.require_format(path)
    except InputError:
        if recording.session:
            return None
        raise


def _jobs(
    study: Study, source: str, recording: Recording, base: Path, maps: Sequence[ZoneMap], coming: Collection[str]
) -> Iterator[ClipJob]:
    """A job for each clip of one recording, with all the zone maps that could apply to it."""
    waiting = any(file in coming for file in recording.files)
    files = sorted(map(Path, recording.files)) if waiting else find_files(recording.files, base)
    mapping = mappings.text(recording.mapping, base) if recording.mapping else None
    spare = idtracker_session.spare_files(files)
    first = next(file for file in files if file not in spare)
    mapped_format = "table" if mappings.of(recording, base) else None
    format_name = recording.format or mapped_format or _format(base / first, recording)
    format = formats.named(format_name or "table")
    groups = format.gather(files, base)
    long_names = [PurePosixPath(path.parent / clip_name(path)) for path in groups]
    facts = clips_table.read(base / recording.clips, recording.date_order, recording.clock) if recording.clips else {}
    named = [] if recording.start or recording.session else list(map(str, long_names))
    settled = repeated_hour_starts(named, recording.name_pattern, recording.clock)
    # What cannot change a clip's result stays out of its job, so that changing it reruns nothing.
    left_out: dict[str, object] = {"files": [], "videos": [], "moving_speed": None, "clips": None}
    settings = recording.model_copy(update={"format": format_name, "mapping": mapping, **left_out})
    if not format.names_cages:
        maps = [m for m in maps if m.serves(recording.cage or "")]
    identity, period = study.video.only(Identity), recording.period(study.timezone)
    mapped = sorted({key(m.cage or "") for m in maps if m.file or m.corners})
    for name, long_name, members in zip(short_names(long_names), long_names, groups.values(), strict=True):
        own = clips_table.lookup(facts, name)
        # A file of several clips needs the whole clips table, as their names show only once it is read.
        needed = {} if any(own) or format.is_one_clip(str(members[0])) else dict(facts)
        own = own._replace(start=own.start or settled.get(str(long_name)))
        if any(own):
            needed[key(long_name.name)] = own
        yield ClipJob(
            files=[str(member) for member in members],
            name=name,
            long_name=str(long_name),
            source=source,
            recording=settings,
            alone=len(groups) == 1 and len(study.recordings) == 1 and not recording.session,
            identity=identity,
            timezone=study.timezone,
            bin_ms=study.bin_ms,
            period=period,
            facts=needed,
            zone_maps=list(maps),
            mapped=mapped,
        )


def clip_jobs(
    study: Study, base: Path, maps: Sequence[ZoneMap], coming: Collection[str] = ()
) -> tuple[list[ClipJob], set[str]]:
    """A job for each file and recording that it may fall in, and all the files that were found.

    `coming` are detections files that tracking has yet to write.
    """
    jobs, found = [], set()
    shared, own = [], defaultdict(list)
    known = {key(row.name): row.name for row in study.session_rows}
    for zones, zone_map in zip(study.zones, maps, strict=True):
        for session in zones.sessions:
            own[key(known.get(key(session)) or pick(session, known.values(), "session for [[zones]] named"))].append(
                zone_map
            )
        if not zones.sessions:
            shared.append(zone_map)
    for source, recording in study.sources.items():
        # A session's own maps take the place of the study's.
        for job in _jobs(study, source, recording, base, own.get(key(recording.session or ""), shared), coming):
            found.add(job.files[0])
            start, end = _window(job)
            if start < job.period[1] and job.period[0] < end:
                current = [m for m in job.zone_maps if m.start < end and start < m.end]
                jobs.append(job.model_copy(update={"zone_maps": current}))
    return jobs, found
