"""Where a study's detections lie in its output folder, whether or not their videos are still there.

Their folders mirror the videos', so a recording's patterns also find the detections of videos that are gone.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from behavgenome.core.errors import InputError
from behavgenome.core.study import Recording, Study
from behavgenome.readers.files import find_file_names
from behavgenome.readers.trackers import native
from behavgenome.video import _inputs as inputs
from behavgenome.video._files import CAMERAS, fingerprint
from behavgenome.video._track import resuming

FOLDER = "detections"  # in a study's output folder
_SUFFIX = ".parquet"
_WILDCARD = re.compile(r"[*?\[]")
_ENDING = re.compile(r"\.(\*|[^.*]+|[a-z]{1,3}\*)$", re.IGNORECASE)  # as in *.mp4, *.* and *.mp*


class Shelf(NamedTuple):
    """Where one recording's detections are stored, or will be."""

    videos: dict[Path, Path]  # each video, with the place of its detections
    archived: list[Path]  # the detections of videos that are gone or empty


class _Mirror(NamedTuple):
    """The part of the folder of detections that mirrors one pattern of videos."""

    pattern: str
    fixed: int  # how many parts at the start of a video's path `home` stands for
    home: Path
    former: list[Path]  # where another name_pattern, or format version 1, put it

    def place(self, video: Path) -> Path:
        return self.home.joinpath(*_without_root_or_parent(video.parts[self.fixed :] or [video.name])).with_suffix(
            _SUFFIX
        )

    def stored(self, home: Path) -> Iterator[Path]:
        """The detections under `home` of the videos that the pattern names, or of their cameras."""
        rest = "/".join(_without_root_or_parent(Path(self.pattern).expanduser().parts[self.fixed :])) or "."
        stem = _ENDING.sub("", rest)
        for pattern in (rest, stem + _SUFFIX, *(f"{stem}_{camera}{_SUFFIX}" for camera in CAMERAS)):
            yield from (path for path in _matching(pattern, home) if path.suffix == _SUFFIX)


def _without_root_or_parent(parts: Sequence[str]) -> list[str]:
    return [part for part in parts if part not in ("/", "..")]


def _matching(pattern: str, folder: Path) -> list[Path]:
    with suppress(InputError):
        return [folder / name for name in find_file_names([pattern], folder)]
    return []


def _mirror(pattern: str, root: Path, shown: int) -> _Mirror:
    """An output folder is sent to others, so folders outside the study get a code in place of their names.

    The last `shown` of them keep theirs.
    """
    whole = Path(pattern).expanduser()
    if not (whole.is_absolute() or ".." in whole.parts):
        return _Mirror(pattern, 0, root, [])
    folders = whole.parts[:-1] if "." in whole.name else whole.parts
    fixed = list(takewhile(lambda part: not _WILDCARD.search(part), folders))
    names, code = _without_root_or_parent(fixed), hashlib.sha256(bytes(Path(*fixed))).hexdigest()[:8]
    homes = [root.joinpath(f"elsewhere-{code}", *names[len(names) - count :]) for count in range(len(names) + 1)]
    home = homes.pop(min(shown, len(names)))
    return _Mirror(pattern, len(fixed), home, [root.joinpath(*names), *homes])


def _folders_read(recording: Recording) -> int:
    """How many folders may say something of a clip: to name_pattern, or to tell it from another pattern's."""
    return max((recording.name_pattern or "").count("/"), int(len(recording.videos) > 1))


def cameras(place: Path) -> list[Path]:
    """The places of the detections of a video that is cut into its cameras."""
    return [place.with_stem(f"{place.stem}_{camera}") for camera in CAMERAS]


def _move(path: Path, place: Path, root: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    path.rename(place)
    with suppress(OSError):  # a folder that still holds something stays
        for folder in path.relative_to(root).parents[:-1]:
            (root / folder).rmdir()


def is_usable(path: Path) -> bool:
    """Whether there are detections at `path`, and not just the record of a failure."""
    return path.exists() and "failure" not in native.read_about(path)


def _videos(mirrors: Sequence[_Mirror], base: Path) -> dict[Path, Path]:
    found: dict[Path, Path] = {}
    for mirror in mirrors:
        with suppress(InputError):  # they may be archived
            found = {video: mirror.place(video) for video in inputs.videos(mirror.pattern, base)} | found
    return found


def _has_content(video: Path) -> bool:
    """False for an empty file, and for a link to a drive that is not plugged in."""
    return video.is_file() and video.stat().st_size > 0


def _follow_renamed(videos: dict[Path, Path], spare: set[Path], root: Path) -> None:
    """A video that was renamed or moved takes its detections along, or else they would count twice."""
    new = [(video, place) for video, place in videos.items() if not any(map(Path.exists, [place, *cameras(place)]))]
    owners: dict[str, list[tuple[Path, str | None]]] = {}
    for path in sorted(spare) if new else ():
        with suppress(InputError):  # someone else's file
            about = resuming.earlier(path) or {}
            for mark in [about["origin"]["video"], *(about.get("prepared") or [])[:1]]:
                owners.setdefault(mark, []).append((path, about.get("camera")))
    for video, place in new if owners else ():
        own = owners.pop(fingerprint(video), []) if _has_content(video) else []
        halves = sorted((camera or "", path) for path, camera in own)
        if tuple(camera for camera, _ in halves) == CAMERAS:
            moves = list(zip((path for _, path in halves), cameras(place), strict=True))
        else:
            moves = [(path, place) for path, _ in own[:1]]
        for path, new_place in (move for move in moves if move[0] in spare):
            _move(path, new_place, root)
            spare.remove(path)


def _move_from_former_homes(mirrors: Sequence[_Mirror], fixed: set[Path], root: Path) -> None:
    """Those in `fixed` stay, as the study names them as files."""
    taken = {path for mirror in mirrors for path in mirror.stored(mirror.home)}
    for mirror in mirrors:
        for home in mirror.former:
            for path in set(mirror.stored(home)) - taken:
                if not (place := mirror.home / path.relative_to(home)).exists() and path.resolve() not in fixed:
                    _move(path, place, root)


def arrange(study: Study, base: Path, out: Path) -> tuple[list[Shelf], list[Path]]:
    """A shelf for each recording, which is empty if it names `files`, and the detections that belong to none.

    Detections that lie at a former place are moved first.
    """
    root, shown = out / FOLDER, max(map(_folders_read, study.recordings), default=0)
    mirrors = [[_mirror(pattern, root, shown) for pattern in r.videos if not r.files] for r in study.recordings]
    if not any(mirrors):
        return [Shelf({}, []) for _ in mirrors], []
    found = [_videos(own, base) for own in mirrors]
    pairs = sorted({pair for own in found for pair in own.items()})
    inputs.refuse_clashes([video for video, _ in pairs], [place for _, place in pairs])
    named = [path for recording in study.recordings for files in recording.files for path in _matching(files, base)]
    as_files = {path.resolve() for path in named if path.suffix == _SUFFIX}  # these must stay where they are
    _move_from_former_homes([mirror for own in mirrors for mirror in own], as_files, root)

    def only_detections_left(video: Path, place: Path) -> bool:
        return not _has_content(base / video) and any(map(is_usable, [place, *cameras(place)]))

    found = [{video: place for video, place in own.items() if not only_detections_left(video, place)} for own in found]
    present = {base / video: place for own in found for video, place in own.items()}
    # `spare` detections have no video that is present. Those that no recording claims either end up as `loose`.
    spare = set(_matching(f"**/*{_SUFFIX}", root)) - {p for place in present.values() for p in (place, *cameras(place))}
    loose = {path for path in spare if not as_files or path.resolve() not in as_files}
    _follow_renamed(present, loose, root)
    shelves = []
    for own, videos in zip(mirrors, found, strict=True):
        stored = {path for mirror in own for path in mirror.stored(mirror.home)} & spare
        shelves.append(Shelf({base / v: videos[v] for v in sorted(videos)}, sorted(filter(is_usable, stored))))
        for mirror in own:
            if not any(mirror.stored(mirror.home)):
                inputs.videos(mirror.pattern, base)  # it says what is wrong with a pattern that matches nothing
        loose -= stored
    return shelves, sorted(loose)
