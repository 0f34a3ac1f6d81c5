"""SLEAP's CSV, and sleap-io's with a row for each instance, each point or each frame."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError
from behavgenome.core.tables import Parts, Unread, numbered, one_spelling
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, whole_frames
from behavgenome.readers.trackers.pose_videos import Video, corrected, video_names
from behavgenome.readers.trackers.poses import Poses

_AXES = ("x", "y", "score")
_SLOT = re.compile(r"(inst\d+\.)(track|score)")  # a row for each frame has a set of columns for each instance
_HARMLESS = r"(inst\d+_)?track(ing)?_score"
# Each layout becomes a row for each instance: row, video, frame, track, score, and "NODE.x" and so on by node's number.
Instances = tuple[pl.DataFrame, list[str]]


def is_header(row: list[str]) -> bool:
    wide = any(cell.lower().endswith(".x") for cell in row)
    return sheets.has(row, ["frame_idx"]) and (wide or sheets.has(row, ["node"], ["x"], ["y"]))


def _read(sheet: Sheet, text: dict[str, int | None], numbers: dict[str, int | None]) -> pl.DataFrame:
    """The video, the frame and these columns, which are empty where the table lacks them."""
    text = {"video": sheet.column("video_path", "video_name", "video_idx", "video"), **text}
    table = whole_frames(sheet, sheet.read(text, {"frame": sheet.column("frame_idx"), **numbers}))
    kinds = dict.fromkeys(text, pl.String()) | dict.fromkeys(numbers, pl.Float64())
    missing = [pl.lit(None, kind).alias(name) for name, kind in kinds.items() if name not in table.columns]
    return table.with_columns(missing).cast(dict.fromkeys(text, pl.String))


def _wide(sheet: Sheet) -> Instances:
    at = {cell.lower(): index for index, cell in enumerate(sheet.header)}
    slots = list(dict.fromkeys(match[1] for cell in at if (match := _SLOT.fullmatch(cell)))) or [""]
    columns = [cell[:-2] for cell in sheet.header if cell.lower().endswith(".x")]
    nodes = list(dict.fromkeys(c[len(slot) :] for slot in slots for c in columns if c.lower().startswith(slot)))
    headings = {f"{n}.{axis}": f"{node.lower()}.{axis}" for n, node in enumerate(nodes) for axis in _AXES}
    headings["score"] = "instance.score" if "instance.score" in at else "score"
    table = _read(
        sheet,
        {f"{slot}track": at.get(f"{slot}track") for slot in slots},
        {slot + name: at.get(slot + heading) for slot in slots for name, heading in headings.items()},
    )
    own = [{name: slot + name for name in ("track", *headings)} for slot in slots]
    if len(slots) == 1:
        return table.select("row", "video", "frame", **own[0]), nodes
    instances = pl.concat(table.select("row", "video", "frame", **names) for names in own)
    # Most frames leave some slots unused. Only the first one, when empty, says that nobody was found.
    return instances.filter(~_is_blank(nodes) | (pl.int_range(pl.len()) < len(table))).sort("row"), nodes


def _long(sheet: Sheet) -> Instances:
    text = {name: sheet.column(name) for name in ("track", "node")}
    table = _read(sheet, text, {name: sheet.column(name) for name in (*_AXES, "instance_score")})
    sheet.refuse(table, table["node"].is_null(), "the node is empty", "Fill it in, or delete the row")
    table = table.with_columns(one_spelling(table[name]) for name in text)  # an instance's rows must agree
    nodes = table["node"].unique(maintain_order=True).to_list()
    instance = ["video", "frame", "track", "instance_score"]
    table = table.with_columns(nth=pl.int_range(pl.len()).over(*instance, "node"))
    points = {
        f"{n}.{axis}": pl.col(axis).filter(pl.col("node") == node).first()
        for n, node in enumerate(nodes)
        for axis in _AXES
    }
    instances = table.group_by(*instance, "nth", maintain_order=True).agg(pl.col("row").first(), **points)
    return instances.rename({"instance_score": "score"}), nodes


def _is_blank(nodes: list[str]) -> pl.Expr:
    """A row that only says that its frame was analysed."""
    return pl.all_horizontal(pl.col("track", *(f"{n}.x" for n in range(len(nodes)))).is_null())


def _refuse_mixed_videos(sheet: Sheet, rows: pl.DataFrame) -> None:
    """sleap-io's default layout leaves out the video, so a project of several starts its frames over and over."""
    if rows["frame"].is_sorted():
        return
    rows = rows.select("row", "frame", "track", run=pl.col("frame").rle_id())
    again = rows.filter(pl.col("run") != pl.col("run").first().over("frame", "track"))
    if len(again) > len(rows) / 10:
        raise InputError(
            f"frame {again['frame'][0]} comes again, as if the file held several videos, and no column says which",
            'Use the .slp file, or export one video at a time, or with format="instances"',
            sheet.origin,
            again["row"][0],
        )


def _video(sheet: Sheet, name: str, table: pl.DataFrame, nodes: list[str]) -> Video:
    rows = table.remove(_is_blank(nodes)) if table["track"].has_nulls() else table
    _refuse_mixed_videos(sheet, rows)
    # Only a file with empty frames in it shows where the video begins and ends.
    frame, listed = table["frame"].to_numpy(), len(rows)
    frames, first = (int(frame.max()) + 1, int(frame.min())) if listed < len(table) else (None, 0)
    if rows["score"].has_nulls():  # what a person drew has no scores
        tracks, track = numbered(rows["track"])
        track = np.where(track == tracks.index(None), -1, track) if None in tracks else track
        predicted = rows.select(pl.any_horizontal(pl.col("^.*score$").is_not_null())).to_series().to_numpy()
        rows = rows.filter(~corrected(rows["frame"].to_numpy(), track, predicted))

    def poses() -> Iterator[Poses]:
        parts = Parts(rows, "track")
        for label in parts.values:
            yield _poses(label, parts.of(label), nodes)

    return Video(name, poses(), frames, first, corrected=listed - len(rows))


def _poses(track: str | None, rows: pl.DataFrame, nodes: list[str]) -> Poses:
    x, y, score = (rows[[f"{n}.{axis}" for n in range(len(nodes))]].to_numpy() for axis in _AXES)
    return Poses(track, nodes, rows["frame"].to_numpy(), x, y, score)


def videos(path: Path) -> tuple[list[Video], list[Unread]]:
    """The file's videos, and the columns that were not read."""
    sheet = sheets.require(path, is_header, "SLEAP header (track, frame_idx, NODE.x, NODE.y)")[0]
    sheet.require_whole()
    table, nodes = _wide(sheet) if any(cell.lower().endswith(".x") for cell in sheet.header) else _long(sheet)
    unread = sheet.unread(_HARMLESS, ("animal",))
    if table["video"].null_count() == len(table):
        return [_video(sheet, clip_name(path), table, nodes)], unread
    sheet.refuse(table, table["video"].is_null(), "the video is empty", "Fill it in, or delete the row")
    parts = Parts(table, "video")
    names = video_names([f"video_{video}" if video.isdecimal() else video for video in parts.values])
    return [
        _video(sheet, name, parts.of(video), nodes) for name, video in zip(names, parts.values, strict=True)
    ], unread
