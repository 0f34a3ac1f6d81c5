"""The rows of a study's table of sessions, as the recordings and zones that the stages know."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path

from behavgenome.core.errors import GIVE_FPS, InputError, listing, quote
from behavgenome.core.names import key, natural
from behavgenome.core.study import Recording, Session, Sessions, Study, Zones
from behavgenome.pipeline.jobs import ClipResult
from behavgenome.readers import plain_tables
from behavgenome.readers import sessions as sessions_table
from behavgenome.readers.clip_names import clip_name, name_facts
from behavgenome.readers.coded import boris, formats, observer_xt
from behavgenome.readers.files import find_files
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.trackers import formats as trackers

_KEYS = {"recordings": "tracker", "behaviours": "behaviour", "events": "events"}  # under [sessions], for each section


def _settled(row: Session, settings: Sessions, spelling: Mapping[str, str]) -> Session:
    """The row with its start, rate and cage. Animals with no cage share one only with those of the same row."""
    row = row.model_copy(update={"animals": [spelling.get(key(animal), animal) for animal in row.animals]})
    tracker, together = settings.tracker, "+".join(sorted(row.animals, key=natural))
    start = row.start or tracker.start
    if not start and row.tracker and tracker.name_pattern:
        path = Path(row.tracker[0])
        start = name_facts(str(path.parent / clip_name(path)), tracker.name_pattern).start
    own: dict[str, object] = {
        "start": start,
        "fps": row.fps or tracker.fps,
        "cage": row.cage or tracker.cage or together,
    }
    if tracker.unnamed:  # the cage is the subject, under the name that the row gives it
        own |= {"cage": together, "animals": [together]}
    return row.model_copy(update=own)


def _recording(row: Session, tracker: Recording) -> Recording:
    ours = set(map(key, row.animals))
    renamed = {label: name for label, name in tracker.animals.items() if key(name) in ours}
    animals = {} if tracker.unnamed else {name: name for name in row.animals if name not in renamed.values()} | renamed
    own: dict[str, object] = {
        "session": row.name,
        "files": row.tracker,
        "videos": row.video or tracker.videos,
        "animals": animals,
    }
    own |= {"px_per_cm": row.px_per_cm or tracker.px_per_cm}
    return tracker.model_copy(update=own | {"start": row.start, "fps": row.fps, "cage": row.cage})


def _zones(rows: Sequence[Session]) -> list[Zones]:
    users = defaultdict(list)
    for row in rows:
        for file in row.zones if row.tracker else ():
            users[file].append(row.name)
    return [Zones.model_validate({"file": file, "sessions": names}) for file, names in users.items()]


def _holds_several(file: Path, column: str, settings: Sessions, base: Path) -> bool:
    """Whether a file can hold several sessions, each under its own name."""
    path, tracker = base / file, settings.tracker
    if column == "signal":
        return False
    if column == "behaviour":
        format = formats.recognise(path, mapping := mappings.of(settings.behaviour, base))
        return format in (boris.FORMAT, observer_xt.FORMAT) if format else plain_tables.holds_sessions(path, mapping)
    name = tracker.format or ("table" if tracker.mapping else trackers.require_format(path))
    return not trackers.named(name).is_one_clip(str(path))


def _refuse_shared_files(rows: Sequence[Session], settings: Sessions, base: Path) -> None:
    """A path that was copied down a column would give two sessions the same data. Only events may be the same."""
    for column in ("tracker", "behaviour", "signal"):
        first: dict[Path, Session] = {}
        holds_several = cache(partial(_holds_several, column=column, settings=settings, base=base))
        files = [(row, file) for row in rows for file in find_files(getattr(row, column), base)]
        for row, file in files:
            twin = first.setdefault(file, row)
            if twin is not row and not holds_several(file):
                problem = f"the {column} file {quote(file)} is also in row {twin.row}"
                raise InputError(problem, "Give each session its own file", base / settings.file, row.row)


def expand(study: Study, base: Path) -> Study:
    """The study with its sessions read, and with a recording for each one that has a tracker file.

    Their other files are read when the study is merged. A session of ignored animals alone is left out.
    """
    if not (settings := study.sessions):
        return study
    ignored = set(map(key, study.ignored))
    listed = sessions_table.read(settings, base, study.timezone, study.ignored_columns)
    spelling = {key(animal): animal for recording in study.recordings for animal in recording.animals.values()}
    rows = [_settled(row, settings, spelling) for row in listed if not ignored.issuperset(map(key, row.animals))]
    _refuse_shared_files(rows, settings, base)
    changes = {
        "sessions": settings.model_copy(update={"rows": rows}),
        "recordings": [*study.recordings, *(_recording(row, settings.tracker) for row in rows if row.tracker)],
        "zones": [*study.zones, *_zones(rows)],
    }
    return study.model_copy(update=changes)


def notes(study: Study, clips: Sequence[ClipResult]) -> list[str]:
    """What only the sessions' clips together can show."""
    sources, sizes = study.sources, dict[tuple[float, float], str]()
    for clip in (clip for clip in clips if clip.positions.unit == "px"):
        if clip.positions.frame_size and (session := sources[clip.source].session):
            sizes.setdefault(clip.positions.frame_size, session)
    if len(sizes) < 2:
        return []
    some = listing((f"{width:.0f} by {height:.0f} in {name}" for (width, height), name in sizes.items()), 3)
    return [
        f"The sessions were filmed at different sizes ({some}), so their speeds and distances in pixels may not be "
        "comparable. Give each one's scale in a column headed px_per_cm."
    ]


def explained(error: InputError, study: Study) -> InputError:
    """The error, with the place of a setting that it asks for in a study of sessions."""
    places = [f"{name} = {{ ... }}" for section, name in _KEYS.items() if f"[[{section}]]" in error.remedy]
    if study.sessions and error.remedy == GIVE_FPS:
        error.remedy = "Give the frames a second in a column headed fps, or under [sessions]: tracker = { fps = 30 }"
    elif study.sessions and places:
        error.remedy += f". For sessions, such settings go under [sessions], in {places[0]}"
    return error
