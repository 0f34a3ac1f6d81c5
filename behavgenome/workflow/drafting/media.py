"""The videos that a BORIS file says it was coded from."""

import json
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from behavgenome.readers.coded import boris_files
from behavgenome.readers.files import read_text, understood
from behavgenome.readers.tabular import sheets


class Media(NamedTuple):
    observation: str | None  # its id
    video: str | None  # the file's name, with no folder
    fps: float | None
    seconds: float | None


def _first(cell: str | None) -> str:
    """An export joins players by |, and one player's files by ;."""
    return (cell or "").partition("|")[0].removeprefix("player #1:").partition(";")[0].strip()


def _number(cell: str | None) -> float | None:
    text = _first(cell).replace(",", ".")
    return float(text) or None if text.replace(".", "", 1).isdecimal() else None


def _video(cell: str | None) -> str | None:
    name = PureWindowsPath(_first(cell)).name  # which takes either kind of slash
    return None if name in ("", "LIVE", "NA") else name


def _in_project(path: Path) -> Iterator[Media]:
    for name, observation in json.loads(read_text(path))["observations"].items():
        players, about = observation.get("file"), observation.get("media_info") or {}
        file = next(iter(players.get("1", [])), None) if isinstance(players, dict) else None
        fps, seconds = (_number(str(about.get(fact, {}).get(file))) for fact in ("fps", "length"))
        if observation["events"]:
            yield Media(name, _video(file), fps, seconds)


def _in_export(path: Path) -> Iterator[Media]:
    for sheet in sheets.find(path, boris_files.is_header):
        columns = {
            "observation": sheet.column("observation_id"),
            "video": sheet.column("source", "media_file", "media_file_path"),
            "fps": sheet.column("fps"),
            "seconds": sheet.column("total_length", "media_duration", "total_duration"),
        }
        for row in sheet.read(columns).drop("row").unique(maintain_order=True).iter_rows(named=True):
            observation = row.get("observation") or sheet.stated("observation_id")
            yield Media(observation, _video(row.get("video")), _number(row.get("fps")), _number(row.get("seconds")))


def coded_from(path: Path) -> list[Media]:
    """One for each observation. A file that is not from BORIS has none."""
    if boris_files.is_project(path):
        with understood(path, "a BORIS project"):
            return list(_in_project(path))
    return list(_in_export(path))
