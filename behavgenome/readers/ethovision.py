"""EthoVision's track exports, as text or a workbook with a sheet for each arena and subject."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from behavgenome.core import clock
from behavgenome.core.errors import CellError
from behavgenome.core.study import Recording
from behavgenome.core.tables import Clip
from behavgenome.readers import mapping as mappings
from behavgenome.readers import sheets, table
from behavgenome.readers.sheet import Sheet


def is_header(row: list[str]) -> bool:
    return sheets.has(row, ["trial_time"], ["x_center"]) or sheets.has(row, ["sample_no"], ["time"], ["x"], ["y"])


def _start(sheet: Sheet, recording: Recording) -> int | None:
    text = sheet.stated("start_time", "date") or ""
    if recording.start or not any(mark in text for mark in "/- "):  # a spreadsheet may have cut it to 20:05.0
        return None
    try:
        return int(clock.to_instants(clock.parse(pl.Series([text]), recording.date_order), recording.clock)[0])
    except CellError as error:
        raise error.within(sheet.origin) from None


def read(recording: Recording, path: Path) -> list[Clip]:
    mapping = mappings.parse(recording.mapping, "the mapping") if recording.mapping else mappings.read("ethovision")
    clips = []
    for sheet in sheets.require(path, is_header, "EthoVision header (Trial time, X center, Y center)"):
        arena = sheet.stated("arena_name")
        place = " ".join(filter(None, [arena, sheet.stated("subject_name")]))
        animal = sheet.stated("animal_id", "animal", "mouse_id", "rat_id", "id") or place or None
        animal = recording.animals.get(animal or "", animal)
        for clip in table.clips(sheet, recording, mapping):
            unit = "cm" if not sheet.units else clip.unit  # old exports state none
            clips.append(replace(clip, animal=animal, cage=arena, start=_start(sheet, recording), unit=unit))
    return clips
