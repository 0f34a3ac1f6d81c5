"""From recorded clips to videos that can be tracked, and their clips table."""

import csv
import statistics
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from behavgenome.core import threads
from behavgenome.core.errors import InputError, counted, listing, noted
from behavgenome.core.limits import check_range
from behavgenome.core.tables import stack, to_pandas
from behavgenome.core.threads import Progress, silent
from behavgenome.formats import tsv
from behavgenome.readers.files import read_text
from behavgenome.sampling.timing import DRIFT
from behavgenome.store.files import aside, in_the_way
from behavgenome.store.output import Location
from behavgenome.video import _inputs as inputs
from behavgenome.video import _libraries as libraries
from behavgenome.video._codec import frame_times
from behavgenome.video._files import DamagedError, camera_of
from behavgenome.video._inputs import Locations

if TYPE_CHECKING:
    import pandas as pd

    from behavgenome.video._prepare.retime import PreparedClip

TABLE = "clips.csv"
_COLUMNS = {
    **dict.fromkeys(["clip", "camera", "start"], pl.String),
    "frames": pl.Int64,
    **dict.fromkeys(["seconds", "fps"], pl.Float64),
    **dict.fromkeys(["status", "timed_by"], pl.String),
}
_SAMPLED = 15  # clips from which the usual rate is taken


@dataclass(frozen=True, repr=False)
class Prepared:
    """What `prepare` did. Printing it gives the text that the command line shows."""

    table: Path  # clips.csv
    copied: int  # videos that were not re-encoded
    notes: list[str]
    _clips: pl.DataFrame

    @property
    def clips(self) -> "pd.DataFrame":
        """These clips' rows of the clips table."""
        return to_pandas(self._clips)

    def __repr__(self) -> str:
        good = self._clips.filter(status="ok")
        lines = [f"{counted(len(good), 'video')} in {self.table.parent}, {self.copied:,} without re-encoding."]
        if len(good):
            ways = listing(f"{way} ({count:,})" for way, count in Counter(good["timed_by"]).most_common())
            lines.append(f"{good['fps'].min():.2f} to {good['fps'].max():.2f} frames a second, timed by {ways}.")  # type: ignore[str-bytes-safe]
        return "\n".join([*lines, *noted(self.notes), f"The clips table is {self.table}."])


def _usual_rate(videos: Sequence[Path], seconds: float, folder: Path) -> float | None:
    """The frames a second of a whole clip, by which a clip that was cut short can be told and timed.

    An earlier run's rate is kept, unless it is so much lower that its clips must have been short ones.
    """
    from behavgenome.video._codec import decode, encode

    counts, earlier = [], 0.0
    for video in videos[:: len(videos) // _SAMPLED + 1]:
        with suppress(DamagedError):
            counts.append(decode.probe(video).whole)
    for path in sorted(folder.glob("*.mp4"))[-1:]:
        with suppress(InputError):
            *_, length, rate = encode.earlier_notes(path).get("origin", [None, None])
            earlier = rate if rate and length == seconds else 0.0
    own = statistics.median_high(counts or [0]) / seconds
    return (own if own > earlier * DRIFT else earlier) or None


def _earlier_rows(path: Path) -> list[list[str]]:
    if not path.exists():
        return []
    header, *rows = list(csv.reader(read_text(path).splitlines())) or [[]]
    if header != list(_COLUMNS):
        raise in_the_way(path)
    return [row for row in rows if row]


def _write_table(path: Path, table: pl.DataFrame) -> None:
    """Rows of clips that were prepared before stay."""
    header, *rows = csv.reader(tsv.render(table, ",").splitlines())
    merged = {row[0]: row for row in [*_earlier_rows(path), *rows]}
    with aside(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *sorted(merged.values())])


def _row(name: Path, prepared: "PreparedClip | DamagedError") -> dict[str, Any]:
    row = {"clip": name.with_suffix("").as_posix(), "camera": camera_of(name.stem), "status": "failed"}
    if isinstance(prepared, DamagedError):
        return row
    start = prepared.start and frame_times.stamp(prepared.start)
    return row | prepared._asdict() | {"start": start, "fps": prepared.frames / prepared.seconds, "status": "ok"}


def prepare(
    videos: Locations,
    out: Location,
    *,
    seconds: float | None = None,
    fps: float | None = None,
    split: bool = False,
    progress: Progress = silent,
) -> Prepared:
    """Turn recorded clips into MP4 files that run at their true rate, and list them in `clips.csv`.

    A clip is timed by the frame times that `record` put beside it; else by `seconds`; else by `fps`; else by its own
    stamps. Clips that were prepared before are not done again.

    Parameters
    ----------
    videos
        Files, folders or patterns.
    out
        The folder for the videos and the clips table.
    seconds
        How long a whole clip lasts.
    fps
        The camera's nominal frames a second, by which a clip that was cut short is timed. With `seconds`, it is by
        default the usual rate of the clips.
    split
        Cut each frame into a left and a right camera, with a video for each.
    progress
        Wraps the list of clips, as a progress bar does. By default nothing is shown.

    Returns
    -------
    Prepared
        The path of the clips `table`, its rows for these `clips`, how many were `copied` without re-encoding,
        and `notes`.

    Notes
    -----
    A clip that cannot be read is listed as failed, and its time is not recorded. Without frame times, the frames are
    taken to be evenly spaced, so after a stall of the camera they are timed too early, and before it too late.

    Examples
    --------
    >>> import behavgenome
    >>> prepared = behavgenome.video.prepare("videos/north_20220512_090000.mp4", "prepared", seconds=12)
    >>> prepared.clips[["clip", "frames", "fps", "timed_by"]]
                        clip  frames  fps    timed_by
    0  north_20220512_090000      60  5.0  its length
    """
    libraries.require(libraries.CODECS)
    from behavgenome.video._prepare import retime

    check_range(0.01, seconds=seconds)
    check_range(0.001, 10_000, fps=fps)
    found, folder = inputs.videos(videos), Path(out)
    _earlier_rows(folder / TABLE)  # stops now, not after hours, if the table is someone else's
    untimed = [video for video in found if not frame_times.beside(video).exists()]
    pace = retime.Pace(seconds, fps or (_usual_rate(untimed, seconds, folder) if seconds else None))
    names = dict(zip(found, inputs.output_names(found, ".mp4"), strict=True))
    rows, notes, copied = [], [], 0

    def attempt(video: Path) -> retime.PreparedClip | DamagedError:
        try:
            return retime.prepare_clip(video, folder / names[video], pace, split)
        except DamagedError as error:
            return error

    for name, prepared in zip(names.values(), threads.each(attempt, found, progress, "Preparing"), strict=True):
        if isinstance(prepared, DamagedError):
            notes.append(f"{prepared.file} {prepared.problem}. The clip is listed as failed.")
        else:
            copied += prepared.copied
            if prepared.kept:
                notes.append(
                    f"The clip {name.stem} has lost frames, so its earlier video stays. Delete that to remake it."
                )
        rows += [_row(path, prepared) for path in retime.outputs(name, split)]
    table = stack([pl.DataFrame(rows, infer_schema_length=None)], _COLUMNS)
    if seconds and len(short := table.filter(timed_by="the nominal rate")):
        notes.append(f"These do not last {seconds:g} s at {pace.fps:.4g} frames a second: {listing(short['clip'], 5)}.")
    _write_table(folder / TABLE, table)
    return Prepared(folder / TABLE, copied, notes, table)
