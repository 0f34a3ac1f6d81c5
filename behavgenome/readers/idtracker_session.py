"""The folder that idtracker.ai makes for a video, `session_VIDEO`, which holds one result in several forms."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

_RESULT = r"(trajectories(_wo_gaps|_wo_identification|_validated)?|validated|with(out)?_gaps)"
_TRAJECTORIES = re.compile(rf"{_RESULT}(_tidy|\.trajectories)?\.(h5|hdf5|npy|pickle|parquet|csv)(\.gz)?")
_BESIDE = re.compile(r"(\w+\.)?(id_probabilities\.csv|areas\.csv|attributes(_tidy)?\.json)")
_RESULT_FOLDER = re.compile(rf"{_RESULT}(_csv)?")
_WORKING = re.compile(
    r"session\.json|video_object\.\w+|idtrackerai\.log|accumulation(_\d+)?|pre(processing|training)"
    r"|(identification|bounding_box)_images|crossings_detector|segmentation_data|matching_results"
)
_FORMS = [".h5", ".hdf5", ".npy", ".pickle", ".parquet", ".csv", ".gz"]  # the first ones say most about the video
_PREFIX = "session_"


def _home(path: PurePath) -> PurePath:
    """The folder above those that hold results."""
    return next(folder for folder in path.parents if not _RESULT_FOLDER.fullmatch(folder.name))


def video_name(path: PurePath) -> str | None:
    """The video that a file of trajectories is about, if it lies in its session's folder."""
    if not _TRAJECTORIES.fullmatch(path.name) or not (folder := _home(path).name).startswith(_PREFIX):
        return None
    return folder.removeprefix(_PREFIX) or None


def _preference(path: Path) -> tuple[bool, bool, int, Path]:
    """What a person validated comes first, then the result with its gaps closed."""
    own = str(path.relative_to(_home(path)))
    return "validated" not in own, not re.search("(wo|without)_gaps", own), _FORMS.index(path.suffix), path


def spare_files(paths: Iterable[Path]) -> dict[Path, Path]:
    """Those of `paths` that add no positions to another of their session, each with that other.

    They are the same result in another form, probabilities, areas, and the program's working files.
    """
    paths, chosen = list(paths), dict[PurePath, Path]()
    for path in sorted((path for path in paths if _TRAJECTORIES.fullmatch(path.name)), key=_preference):
        chosen.setdefault(_home(path), path)

    def session(path: Path) -> PurePath | None:
        if _TRAJECTORIES.fullmatch(path.name) or _BESIDE.fullmatch(path.name):
            return _home(path)
        return next((part.parent for part in (path, *path.parents) if _WORKING.fullmatch(part.name)), None)

    homes = {path: session(path) for path in paths} if chosen else {}
    return {path: chosen[home] for path, home in homes.items() if home in chosen and chosen[home] != path}


def gather(paths: Iterable[Path], base: Path) -> dict[Path, list[Path]]:
    """One file of each session, and with a CSV the attributes beside it, which give the rate and the frame's size."""
    paths = list(paths)
    spare = spare_files(paths)

    def attributes(path: Path) -> list[Path]:
        if path.suffix != ".csv" or not _TRAJECTORIES.fullmatch(path.name):
            return []
        beside = path.with_name("attributes_tidy.json" if path.stem.endswith("_tidy") else "attributes.json")
        return [beside] if (base / beside).is_file() else []

    return {path: [path, *attributes(path)] for path in paths if path not in spare}
