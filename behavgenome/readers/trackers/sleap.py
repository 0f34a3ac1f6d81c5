"""SLEAP's and sleap-io's files: projects, analysis HDF5 and CSV.

A file may cover several videos, and each is a clip. CSV has a row for each instance, each point or each frame.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from behavgenome.core import threads
from behavgenome.core.errors import InputError
from behavgenome.core.intervals import Ints, expand_ranges
from behavgenome.core.tables import Clip, Flags, Floats, Parts, Poses, numbered, one_spelling
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.files import HDF5, RECOPY, decoded, open_hdf5, read_bytes, understood
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.sheet import Sheet, whole_frames
from behavgenome.readers.trackers.record import TrackerFormat

_POINTS, _PREDICTED = ("points", "pred_points"), 1
_NEXT_FORMAT = 3  # sleap-io keeps this number for a layout that today's readers would misread
_OTHER_SHAPES = ("centroids", "bboxes", "masks")
_REAL = {"x", "y", "score", "tracking_score", "identity_score"}
_CLASSIC_AXES = ["track", "xy", "node", "frame"]
_BLOCK = 2**14  # instances whose keypoints fit in a processor's cache
_WHAT = "a SLEAP file"
_REPLACED = "replaced by a correction"
Size = tuple[float, float]
_AXES = ("x", "y", "score")
_SLOT = re.compile(r"(inst\d+\.)(track|score)")  # a row for each frame has a set of columns for each instance
_HARMLESS = r"(inst\d+_)?track(ing)?_score"
# Each CSV layout becomes a row for each instance, with row, video, frame, track and score, and with "0.x" and so on
# for each node by its number. The nodes' names come second.
Instances = tuple[pl.DataFrame, list[str]]


def _video_names(paths: Sequence[str]) -> list[str]:
    """Clips' names for videos on any system. Those of the same name keep the folders that tell them apart."""
    parts = [[*path.parts[bool(path.anchor) : -1], clip_name(path.name)] for path in map(PureWindowsPath, paths)]
    names = [own[-1] for own in parts]
    for depth in range(2, max(map(len, parts), default=0) + 1):
        uses = Counter(names)
        names = ["/".join(own[-depth:]) if uses[name] > 1 else name for name, own in zip(names, parts, strict=True)]
    return names


def _corrected(frame: Ints, track: NDArray[np.integer], predicted: Flags) -> Flags:
    """Which poses are predictions that a person has replaced, by drawing the same track in the same frame.

    A track of -1 is none. Such poses replace each other only in a video of one animal.
    """
    if predicted.all() or not predicted.any():
        return np.zeros(len(frame), bool)
    slot, loose = frame * 2**24 + track, frame[predicted & (track < 0)]
    one_animal = (track < 0).all() and len(np.unique(loose)) == len(loose)
    return predicted & np.isin(slot, slot[~predicted]) & ((track >= 0) | one_animal)


# Projects. Records are picked with `take`, which copies them whole. Indexing goes field by field, and is slow.


def _records(dataset: Any) -> Any:
    """A table. sleap-io.js cannot write records, so it writes a matrix and lists the names of its columns."""
    if dataset.dtype.names or "field_names" not in dataset.attrs:
        return dataset[:]
    names = json.loads(decoded(dataset.attrs["field_names"]))
    columns = zip(names, dataset[:].reshape(-1, len(names)).T, strict=True)
    return np.rec.fromarrays(
        [values if name in _REAL else values.astype(np.int64) for name, values in columns], names=names
    )


def _skeletons(file: Any) -> list[list[str]]:
    """The names of each skeleton's nodes."""
    stored = file["metadata"].attrs["json"]
    metadata = json.loads(stored.tobytes() if isinstance(stored, np.ndarray) else stored)
    graphs = (skeleton.get("nx_graph", skeleton) for skeleton in metadata["skeletons"])
    return [[metadata["nodes"][node["id"]]["name"] for node in graph["nodes"]] for graph in graphs]


def _video_facts(backend: Mapping[str, Any]) -> tuple[int | None, float | None, Size | None]:
    """A video's frames, its rate, and its width and height, as far as they are stated."""
    frames, height, width = (backend.get("shape") or [None] * 3)[:3]
    return frames or None, backend.get("fps") or None, (width, height) if width and height else None


class _Project:
    """The arrays that all of a project's videos share."""

    def __init__(self, file: Any) -> None:
        self._frames, self._instances = _records(file["frames"]), _records(file["instances"])
        self._order = np.argsort(self._frames["video"], kind="stable")
        self.videos = self._frames["video"][self._order].astype(np.int64)
        self._skeletons = _skeletons(file) if len(self._instances) else []
        self._labels = [json.loads(track)[1] for track in file["tracks_json"][:]]
        self._identity = self._identities(file) if "identity/links" in file else None
        kinds = self._instances["instance_type"]
        self._points = {kind: _records(file[name]) for kind, name in enumerate(_POINTS) if kind in kinds}
        # Older files count from the pixel's corner.
        self._corner = 0.5 if file["metadata"].attrs["format_id"] < 1.1 else 0

    def _identities(self, file: Any) -> Ints:
        """Each instance's label: the animal where the file names one apart from the track, or else the track."""
        links, label = _records(file["identity/links"]), self._instances["track"].astype(np.int64)
        links = links[links["owner_type"] == 0]  # the others belong to boxes and masks
        label[links["owner_id"]] = len(self._labels) + links["identity_idx"]
        self._labels += [decoded(name) for name in file["identity/name"][:]]
        return label

    def instances(self, video: int) -> tuple[Ints, Ints, int]:
        """The places of a video's instances, their frames, and how many more a person has replaced."""
        frames = self._frames.take(self._order[slice(*self.videos.searchsorted([video, video + 1]))])
        first = frames["instance_id_start"].astype(np.int64)
        owner, index = expand_ranges(first, frames["instance_id_end"].astype(np.int64) - first)
        frame = frames["frame_idx"].astype(np.int64)[owner]
        predicted = self._instances["instance_type"][index] == _PREDICTED
        if predicted.all():
            return index, frame, 0
        replaced = _corrected(frame, self._instances["track"][index], predicted)
        replaced |= predicted & np.isin(index, self._instances["from_predicted"][index[~predicted]])
        return index[~replaced], frame[~replaced], int(replaced.sum())

    def _keypoints(self, instances: Any, nodes: int) -> Floats:
        """The x, y and score of each instance's nodes."""
        found = np.empty((3, len(instances), nodes))

        def fill(at: int) -> None:
            block, part = instances[at : at + _BLOCK], found[:, at : at + _BLOCK]
            part.fill(np.nan)
            for kind, points in self._points.items():
                rows = block["instance_type"] == kind
                own = points.take(block["point_id_start"][rows].astype(np.int64)[:, None] + np.arange(nodes))
                for axis, name in zip(part, "xy", strict=False):
                    axis[rows] = np.where(own["visible"], own[name] - self._corner, np.nan)
                part[2, rows] = own["score"] if kind == _PREDICTED else np.nan

        list(threads.each(fill, range(0, len(instances), _BLOCK)))
        return found

    def poses(self, index: Ints, frame: Ints) -> Iterator[Poses]:
        """The poses of these instances, for each label and skeleton in turn."""
        label = (self._instances["track"] if self._identity is None else self._identity)[index]
        count = len(self._skeletons)
        kinds = label.astype(np.int64) * count + self._instances["skeleton"][index] if count > 1 else label
        for kind in np.unique(kinds).tolist():
            rows, (number, skeleton) = kinds == kind, divmod(kind, count)
            name, nodes = self._labels[number] if number >= 0 else None, self._skeletons[skeleton]
            yield Poses(name, nodes, frame[rows], *self._keypoints(self._instances.take(index[rows]), len(nodes)))


def _original(listed: Mapping[str, Any]) -> Mapping[str, Any]:
    """A package holds copies of a few frames, and describes the video that they came from apart."""
    while listed.get("source_video"):
        listed = listed["source_video"]
    return {"filename": listed.get("filename"), **listed.get("backend", {})}


def _numbers(listed: list[Any], used: Ints) -> list[int]:
    """The number that frames know each video by: its place or, in a package that has lost some, its group's."""
    if used.max(initial=0) < len(listed):
        return list(range(len(listed)))
    groups = (re.match(r"video(\d+)/", video.get("backend", {}).get("dataset") or "") for video in listed)
    numbers = [int(group[1]) if group else place for place, group in enumerate(groups)]
    if not np.isin(used, numbers).all():
        raise InputError("some frames belong to a video that the project does not list", RECOPY)
    return numbers


def _check(file: Any) -> None:
    if (version := float(file["metadata"].attrs["format_id"])) >= _NEXT_FORMAT:
        remedy = "Upgrade behavgenome, or export the project as an analysis HDF5 file"
        raise InputError(
            f"the project has SLEAP's format {version:g}, which is newer than this release can read", remedy
        )
    if not len(file["instances"]) and (others := [name for name in _OTHER_SHAPES if name in file]):
        remedy = "Export their centres as a table with the columns frame, track, x and y"
        raise InputError(f"the project holds {' and '.join(others)} and no poses", remedy)


def _from_project(file: Any, path: Path) -> list[Clip]:
    _check(file)
    project, listed = _Project(file), [json.loads(video) for video in file["videos_json"][:]] or [{}]
    originals = list(map(_original, listed))
    names = _video_names([str(video["filename"] or n) for n, video in enumerate(originals)])

    def poses(index: Ints, frame: Ints) -> Iterator[Poses]:
        with understood(path, _WHAT):  # the file is closed by the time that damage shows here
            yield from project.poses(index, frame)

    def video(name: str, number: int, about: Mapping[str, Any]) -> Clip:
        index, frame, replaced = project.instances(number)
        frames, fps, size = _video_facts(about)
        if frames and (about["filename"] == "." or frame.max(initial=0) >= frames):
            frames = None  # it counts the frames of a package, or is plainly wrong
        size = None if "video_crops" in file else size  # positions then count from the corner of the crop
        set_aside = Counter({_REPLACED: replaced})
        return Clip(name=name, poses=poses(index, frame), frames=frames, fps=fps, frame_size=size, set_aside=set_aside)

    return list(map(video, names, _numbers(listed, project.videos), originals))


# Analysis files


def _axes(dataset: Any) -> list[str]:
    if "dims" in dataset.attrs:
        return list(json.loads(dataset.attrs["dims"]))
    classic = [axis for axis in _CLASSIC_AXES if dataset.ndim == 4 or axis != "xy"]
    return classic if dataset.file.attrs.get("transpose", True) else classic[::-1]


def _of_track(dataset: Any, index: int) -> Any:
    """One track's values as (frame, node) or (frame, node, xy), whatever the file's order of axes."""
    axes = _axes(dataset)
    values = dataset[tuple(index if axis == "track" else slice(None) for axis in axes)]
    axes.remove("track")
    return values.transpose([axes.index(axis) for axis in ("frame", "node", "xy") if axis in axes])


def _length(file: Any, axis: str) -> int:
    return int(file["tracks"].shape[_axes(file["tracks"]).index(axis)])


def _analysis_poses(path: Path, first_frame: int) -> Iterator[Poses]:
    with open_hdf5(path, _WHAT) as file:
        nodes, tracks = ([decoded(name) for name in file[names][:]] for names in ("node_names", "track_names"))

        def poses(index: int) -> Poses:
            x, y = np.moveaxis(_of_track(file["tracks"], index), -1, 0)
            scored = "point_scores" in file
            score = _of_track(file["point_scores"], index) if scored else np.broadcast_to(np.nan, x.shape)
            if not (score.shape == x.shape == (len(x), len(nodes)) and {x.dtype.kind, score.dtype.kind} <= set("fiu")):
                raise ValueError("its positions, scores and keypoints do not match")
            return Poses(tracks[index] if tracks else None, nodes, first_frame + np.arange(len(x)), x, y, score)

        yield from map(poses, range(_length(file, "track")))


def _from_analysis(file: Any, path: Path) -> Clip:
    """From version 0.7, sleap-io's arrays end with the video. Shorter ones then start late, by `all_frames=False`."""
    about = json.loads(decoded(file.attrs.get("video_backend_metadata", "{}")))
    stated, fps, size = _video_facts(about)
    rows, version = _length(file, "frame"), re.findall(r"\d+", decoded(file.attrs.get("sleap_io_version", "")))
    frames = max(rows, stated or 0)
    first = frames - rows if list(map(int, version[:2])) >= [0, 7] else 0
    return Clip(name=clip_name(path), poses=_analysis_poses(path, first), frames=frames, fps=fps, frame_size=size)


# CSV files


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


def _text_video(sheet: Sheet, name: str, table: pl.DataFrame, nodes: list[str]) -> Clip:
    rows = table.remove(_is_blank(nodes)) if table["track"].has_nulls() else table
    _refuse_mixed_videos(sheet, rows)
    # Only a file with empty frames in it shows where the video begins and ends.
    frame, listed = table["frame"].to_numpy(), len(rows)
    frames, first = (int(frame.max()) + 1, int(frame.min())) if listed < len(table) else (None, 0)
    if rows["score"].has_nulls():  # what a person drew has no scores
        tracks, track = numbered(rows["track"])
        track = np.where(track == tracks.index(None), -1, track) if None in tracks else track
        predicted = rows.select(pl.any_horizontal(pl.col("^.*score$").is_not_null())).to_series().to_numpy()
        rows = rows.filter(~_corrected(rows["frame"].to_numpy(), track, predicted))

    def poses() -> Iterator[Poses]:
        parts = Parts(rows, "track")
        for label in parts.values:
            yield _poses(label, parts.of(label), nodes)

    replaced = Counter({_REPLACED: listed - len(rows)})
    return Clip(name=name, poses=poses(), frames=frames, first_frame=first, set_aside=replaced)


def _poses(track: str | None, rows: pl.DataFrame, nodes: list[str]) -> Poses:
    x, y, score = (rows[[f"{n}.{axis}" for n in range(len(nodes))]].to_numpy() for axis in _AXES)
    return Poses(track, nodes, rows["frame"].to_numpy(), x, y, score)


def _from_text(path: Path) -> list[Clip]:
    sheet = sheets.require(path, is_header, "SLEAP header (track, frame_idx, NODE.x, NODE.y)")[0]
    sheet.require_whole()
    table, nodes = _wide(sheet) if any(cell.lower().endswith(".x") for cell in sheet.header) else _long(sheet)
    unread = sheet.unread(_HARMLESS, ("animal",))
    if table["video"].null_count() == len(table):
        return [replace(_text_video(sheet, clip_name(path), table, nodes), unread=unread)]
    sheet.refuse(table, table["video"].is_null(), "the video is empty", "Fill it in, or delete the row")
    parts = Parts(table, "video")
    names = _video_names([f"video_{video}" if video.isdecimal() else video for video in parts.values])
    return [
        replace(_text_video(sheet, name, parts.of(video), nodes), unread=unread)
        for name, video in zip(names, parts.values, strict=True)
    ]


def is_hdf5(file: Any) -> bool:
    return "pred_points" in file or "node_names" in file or "format_id" in getattr(file.get("metadata"), "attrs", ())


def videos(path: Path) -> list[Clip]:
    """A clip of poses for each of the file's videos, under the video's name."""
    if read_bytes(path, 4) != HDF5:
        return _from_text(path)
    with open_hdf5(path, _WHAT) as file:
        return [_from_analysis(file, path)] if "node_names" in file else _from_project(file, path)


def _doubts(clip: Clip) -> list[str]:
    if not clip.frames or len(clip.rows) >= clip.frames / 2:
        return []
    return [
        "Most frames of a SLEAP video have no pose, and count as time in which no animal was visible. "
        "That is wrong if SLEAP was run on only part of the video, which its files do not record."
    ]


FORMAT = TrackerFormat(
    lambda parsing, path: videos(path),
    is_hdf5=is_hdf5,
    is_header=is_header,
    is_one_clip=lambda file: file.lower().endswith((".h5", ".analysis.csv")),
    doubts=_doubts,
)
