"""Anipose's triangulated keypoints of one video, as it writes them under pose-3d."""

from pathlib import Path

import numpy as np

from behavgenome.core.errors import InputError
from behavgenome.core.tables import Clip, Floats, Poses
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import whole_frames
from behavgenome.readers.trackers import table
from behavgenome.readers.trackers.record import Parsing, TrackerFormat, always

_VALUES = ("x", "y", "z", "score", "ncams", "error")
_HARMLESS = r"m_[012]{2}|center_[012]"  # the turn and shift of the axes, which the positions have had already
_WORST_ERROR = 100  # pixels, from which Anipose's own 3D videos leave a keypoint out


def is_header(row: list[str]) -> bool:
    return sheets.has(row, ["fnum"]) and any(cell.lower().endswith(("_z", " z")) for cell in row)


def read(parsing: Parsing, path: Path) -> list[Clip]:
    sheet = sheets.require(path, is_header, "Anipose header (KEYPOINT_x, KEYPOINT_y, KEYPOINT_z, fnum)")[0]
    sheet.require_whole()
    header = [cell.replace(" ", "_") for cell in sheet.header]
    places = {cell.lower(): at for at, cell in enumerate(header)}
    keypoints = list(dict.fromkeys(cell[:-2] for cell in header if cell.lower().endswith(("_x", "_y", "_z"))))
    names = {value: [f"{point.lower()}_{value}" for point in keypoints] for value in _VALUES}
    if lacking := [name for axis in "xyz" for name in names[axis] if name not in places]:
        remedy = "Use the file as Anipose wrote it"
        raise InputError(f"there is no column {lacking[0]}", remedy, sheet.origin, sheet.first_row - 1)
    numbers = {name: places.get(name) for value in _VALUES for name in names[value]}
    rows = whole_frames(sheet, sheet.read(numbers={"frame": sheet.column("fnum"), **numbers}))
    if rows.is_empty():
        return []

    def matrix(value: str, unstated: float = np.nan) -> Floats:
        return np.array([rows[name] if name in rows else np.full(len(rows), unstated) for name in names[value]]).T

    # Optimising and filtering fill in keypoints that fewer than two cameras saw. Those are guesses.
    measured = (matrix("ncams", 2) >= 2) & ~(matrix("error") >= _WORST_ERROR)
    score, frame = np.where(measured, matrix("score"), 0), rows["frame"].to_numpy()
    poses = Poses(None, keypoints, frame, matrix("x"), matrix("y"), score, matrix("z"))
    table.pass_row_numbers(sheet)
    frames, first, unread = int(frame.max()) + 1, int(frame.min()), sheet.unread(_HARMLESS, ("animal",))
    return [Clip(poses=[poses], frames=frames, first_frame=first, unit="units", unread=unread)]


FORMAT = TrackerFormat(read, is_header=is_header, is_one_clip=always)
