"""Tables with a row for each frame or step of time, whose labels become bouts.

SimBA, DeepEthogram and BORIS's binary tables have a column of 0 and 1 for each behaviour. keypoint-MoSeq and B-SOiD
have one column of numbered labels, and Solomon Coder has columns of words. Every row is observed time.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import clock, intervals
from behavgenome.core.errors import GIVE_FPS, InputError, listing, quote
from behavgenome.core.tables import ROWS, SESSIONS, Coded, conform, one_spelling, stack
from behavgenome.core.timeline import SECOND
from behavgenome.readers.clip_names import STAMP
from behavgenome.readers.coded import proposing
from behavgenome.readers.coded.record import (
    CodedFormat,
    NamedFile,
    Request,
    combine,
    file_by_file,
    has_one_name,
    ms_per_unit,
    of_animal,
    placed,
)
from behavgenome.readers.tabular import sheets, stamps
from behavgenome.readers.tabular.sheet import Sheet, heading

_NUMBERED = {"syllable": "syllable", "syllables_reindexed": "syllable", "b_soid_labels": "group"}
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_FLAG = r"(?i)^((-1|0|1)([.,]0+)?|true|false|yes|no)$"
_NUMBER = r"^[-+.]?\d[\d.,:/ eE+-]*$"  # or a date or time
_TIMES = ("time", "frame")
_INDEX = ("", "unnamed_0", "frame")  # pandas heads its row numbers with the first two
_HARMLESS = r"probability_.*|background|unnamed_0|heading|latent_state_\d+"
_FEWEST_ROWS = 10  # that show a fixed step
_LONGEST_STEP = 1.0  # seconds. Words at longer steps are scans, and say nothing of the time between


class _Layout(NamedTuple):
    """The positions of a table's columns."""

    time: int | None  # with none, the rows are the frames in order
    flags: Sequence[int] = ()  # 0 or 1 for the behaviour in the heading
    words: Sequence[int] = ()
    numbered: int | None = None  # a model's own classes


def _place(names: list[str], wanted: Collection[str]) -> int | None:
    return next((at for at, name in enumerate(names) if name in wanted), None)


def _program_layout(names: list[str]) -> _Layout | None:
    """The layout of a table whose headings show which program wrote it."""
    index = 0 if names[0] in _INDEX else None
    if classified := [at for at, name in enumerate(names) if name and f"probability_{name}" in names]:
        return _Layout(index, flags=classified)
    if "b_soid_labels" in names and "run_lengths" not in names:
        return _Layout(None, numbered=names.index("b_soid_labels"))
    # keypoint-MoSeq's table of all recordings has a frame_index, which starts again in each.
    if (syllables := _place(names, _NUMBERED)) is not None and "heading" in names and "frame_index" not in names:
        return _Layout(None, numbered=syllables)
    if index is not None and names[1:2] == ["background"]:
        return _Layout(index, flags=[at for at in range(2, len(names)) if names[at]])
    return None


def is_header(row: list[str]) -> bool:
    if not row or re.match(r"[-+.]?\d", row[0]):  # as most rows do
        return False
    names = [heading(cell)[0] for cell in row]
    return _program_layout(names) is not None or (_place(names, _TIMES) is not None and sum(map(bool, names)) > 1)


def _step(sheet: Sheet, column: int) -> float | None:
    """The step by which a column rises, if nearly all of its top rows keep to it."""
    top = sheet.first_cells(column)
    times = pl.Series(top, dtype=pl.String).str.replace(",", ".").cast(pl.Float64, strict=False).drop_nulls()
    if len(times) < max(_FEWEST_ROWS, 0.9 * len(top)):
        return None
    steps = np.diff(times.to_numpy())
    usual = float(np.median(steps))
    return usual if usual > 0 and np.mean(np.abs(steps - usual) <= usual / 3) >= 0.9 else None


def _plain_layout(sheet: Sheet) -> _Layout | None:
    """The layout of a table with times at a fixed step, and beside them nothing but labels and notes."""
    roles, time = proposing.roles_by_name(sheet.names), _place(sheet.names, _TIMES) or 0
    if {"animal", "cage", "video"} & set(roles.values()) or (step := _step(sheet, time)) is None:
        return None
    if any(re.fullmatch(r"(.*_)?[xy]", name) for name in sheet.names):  # positions, of an animal that may not move
        return None
    others = [at for at, name in enumerate(sheet.names) if name and at != time and roles.get(at) != "note"]
    # A column of measurements shows in its first cells, which saves reading a long table.
    if any(re.match(_NUMBER, c) and not re.match(_FLAG, c) for at in others for c in sheet.first_cells(at)):
        return None
    table = sheet.read({str(at): at for at in others}) if others else pl.DataFrame()
    distinct = {at: table[str(at)].drop_nulls().unique() for at in others}
    flags = [at for at in others if len(distinct[at]) and distinct[at].str.contains(_FLAG).all()]
    words = [at for at in others if at not in flags]
    if any(distinct[at].str.contains(_NUMBER).any() for at in words):
        return None
    in_seconds = clock.UNITS.get(sheet.unit(time) or "s") == SECOND
    if words and not (step <= _LONGEST_STEP and in_seconds):
        return None
    return _Layout(time, flags, words) if others and not any(roles.get(at) == "recipient" for at in words) else None


def _layout(sheet: Sheet) -> _Layout | None:
    return _program_layout(sheet.names) or _plain_layout(sheet)


def _frame_ms(file: NamedFile, request: Request) -> float:
    if unit := ms_per_unit(request.settings.model_copy(update={"times": "frames"})):
        return unit
    if rate := re.search(r"labels_(?:pose_)?([1-9]\d*)Hz", file.path.name):  # B-SOiD names its files so
        return SECOND / int(rate[1])
    raise InputError("the file counts frames", GIVE_FPS)


def _timed(sheet: Sheet, table: pl.DataFrame, column: int | None, file: NamedFile, request: Request) -> pl.DataFrame:
    """The `start` and `end` of each row. It lasts until the next, or for the usual step where rows are missing."""
    if column is None:
        table = table.with_columns(time=pl.int_range(pl.len()).cast(pl.Float64))
    sheet.refuse(table, table["time"].is_null(), "the row has no time or frame", "Fill it in, or delete the row")
    table = table.sort("time", maintain_order=True)
    remedy = "Delete one of the rows, or save each animal and each video as a file of its own"
    sheet.refuse(table, pl.col("time").diff().fill_null(1) == 0, "a second row has the time or frame {time}", remedy)
    times = table["time"]
    if column is not None and sheet.names[column] == "time":
        settings, has_decimals = request.settings, any(re.search("[.,]", cell) for cell in sheet.first_cells(column))
        stated = None if settings.times == "video" else settings.times
        scale = stamps.scale(
            sheet, column, times, stated, settings.fps, seconds=has_decimals or settings.times == "video"
        )
        step = float(np.median(np.diff(times.to_numpy())))
    else:
        scale, step = stamps.Scale(_frame_ms(file, request)), 1
    following = times.shift(-1)
    ends = following.zip_with((following - times <= 1.5 * step).fill_null(False), times + step)
    return table.with_columns(
        start=stamps.milliseconds(sheet, table, "time", times, scale),
        end=stamps.milliseconds(sheet, table, "time", ends, scale),
        axis=pl.lit(None if scale.epoch else file.name, pl.String),
    )


def _flags(sheet: Sheet, table: pl.DataFrame, at: int) -> pl.Series:
    """A column as true and false, with null where the frame was not labelled. DeepEthogram writes -1 there."""
    title = sheet.header[at]
    typed = table.select("row", flag=pl.col(str(at)).str.to_lowercase().replace(_FLAGS))
    values = sheet.numbers(typed, "flag", title)
    problem = f"{quote(title)} is ".replace("{", "{{").replace("}", "}}") + "{flag}"
    sheet.refuse(typed, ~values.is_in([-1.0, 0.0, 1.0]).fill_null(True), problem, "Correct it to 0 or 1")
    return values.replace(-1, None) == 1


def _labels(sheet: Sheet, table: pl.DataFrame, layout: _Layout) -> Iterator[tuple[pl.Series, pl.Series | None]]:
    """For each column, the label of each row, and which rows say nothing about the animal."""
    for at in layout.flags:
        flags = _flags(sheet, table, at)
        yield pl.select(pl.when(flags).then(pl.lit(sheet.header[at]))).to_series(), flags.is_null()
    words = {at: one_spelling(table[str(at)]) for at in layout.words}
    columns = Counter(word for own in words.values() for word in own.drop_nulls().unique())
    for at, own in words.items():
        # "up" under both "Left paw" and "Right paw" is two behaviours.
        shared = {word: f"{sheet.header[at]} {word}" for word, count in columns.items() if count > 1}
        yield own.replace(shared) if shared else own, None
    if (numbered := layout.numbered) is not None:
        classes = sheet.numbers(table, str(numbered), sheet.header[numbered]).cast(pl.Int64, strict=False)
        yield f"{_NUMBERED[sheet.names[numbered]]} " + classes.cast(pl.String), (classes < 0).fill_null(True)


def _bouts(frames: pl.DataFrame, labels: pl.Series) -> pl.DataFrame:
    """Each run of adjacent frames with one label."""
    frames = frames.with_columns(label=labels).drop_nulls("label")
    opens = ((pl.col("label") != pl.col("label").shift()) | (pl.col("start") != pl.col("end").shift())).fill_null(True)
    ends = frames.filter(opens.shift(-1, fill_value=True))["end"]
    return frames.filter(opens).with_columns(ends)


def _read_sheet(sheet: Sheet, layout: _Layout, file: NamedFile, request: Request) -> Coded:
    columns = [*layout.flags, *layout.words, *([] if layout.numbered is None else [layout.numbered])]
    # Where rows are counted, one that has lost its label is still a frame. Its last cell tells it from an empty row.
    last = len(sheet.header) - 1 if layout.time is None else None
    table = sheet.read({"last": last, **{str(at): at for at in columns}}, {"time": layout.time})
    if layout.numbered is not None:  # B-SOiD leaves the rest of DeepLabCut's header above the first label
        is_heading = ~pl.col("last").str.contains(_NUMBER) & ~pl.col(str(layout.numbered)).str.contains(
            _NUMBER
        ).fill_null(False)
        table = table.filter((~is_heading).fill_null(True).cum_max())
    table = _timed(sheet, table, layout.time, file, request)
    labelled = list(_labels(sheet, table, layout))
    seen = ~table.select(pl.any_horizontal(pl.col("row") < 0, *(s for _, s in labelled if s is not None))).to_series()
    frames = table["row", "axis", "start", "end"].filter(seen)
    rows = stack((_bouts(frames, labels.filter(seen)) for labels, _ in labelled), ROWS)
    rows = rows.with_columns(kind=pl.lit("state"), origin=pl.lit(sheet.origin))
    observed = intervals.union(frames).with_columns(axis=pl.lit(frames["axis"].first(), pl.String))
    coded = Coded(rows, conform(observed, SESSIONS), unread=sheet.unread(_HARMLESS))
    coded.set_aside["frame not labelled"] = len(table) - len(frames)
    return coded


def _read_file(file: NamedFile, request: Request) -> Coded:
    found = sheets.require(file.path, is_header, "table of labels by frame", sheet=request.settings.sheet)
    parts = []
    for sheet in found:
        if (layout := _layout(sheet)) is None:
            raise InputError("the sheet has no labels at a fixed step", "Name the sheet to read", sheet.origin)
        own = file._replace(name=f"{file.name}_{sheet.title}") if len(found) > 1 else file
        parts.append(placed(_read_sheet(sheet, layout, own, request), file.name, request))
    return combine(parts)


def _read(files: Sequence[NamedFile], request: Request) -> Coded:
    """No file says whose it is, so files whose names differ in more than a date are taken for different animals."""
    names = {file: STAMP.sub("", file.name).strip("-_ ").replace("/", "_") for file in files}
    if len(set(names.values())) == 1 or request.settings.name_pattern or has_one_name(request.settings):
        return file_by_file(_read_file)(files, request)
    coded = file_by_file(lambda file, _: of_animal(_read_file(file, request), names[file]))(files, request)
    some = listing(dict.fromkeys(names.values()), 3)
    coded.notes.append(f"{some} name no animal, so each is taken for another. If they are one, give --animals NAME.")
    return coded


FORMAT = CodedFormat("frame_labels", _read, is_header=is_header, is_sheet=lambda sheet: _layout(sheet) is not None)
