"""What is known of a tracker's format, and what its reader is told."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from behavgenome.core.clock import DateOrder
from behavgenome.core.study import Times
from behavgenome.core.tables import Clip
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular.sheet import Sheet


class Parsing(NamedTuple):
    """What a file may leave unsaid and a reader needs. All but the last are the recording's settings."""

    mapping: str | None = None  # its text, and not its file
    columns: dict[str, list[str]] = {}
    times: Times | None = None
    date_order: DateOrder | None = None
    clock: str = "UTC"
    start: str | None = None
    fps: float | None = None
    clip_seconds: float | None = None
    frame_size: tuple[float, float] | None = None
    vid_stride: int | None = None
    unnamed: int | None = None  # if set, the tracker's own track numbers are needed
    locations: bool = True  # if not, a reader may save the time of parsing the file's own

    def own_mapping(self, usual: str | None = None) -> mappings.Mapping | None:
        """The study's mapping of the columns, or else the ready-made one that is `usual` for the format."""
        if self.mapping:
            return mappings.with_columns(mappings.parse(self.mapping, "the mapping"), self.columns)
        return mappings.with_columns(mappings.read(usual) if usual else None, self.columns)


def never(_: object) -> bool:
    return False


def always(_: object) -> bool:
    return True


def each_alone(files: Sequence[Path], base: Path) -> dict[Path, list[Path]]:
    return {file: [file] for file in files}


class TrackerFormat(NamedTuple):
    """All that the rest of the package asks about a format. Most formats need only `read` and one way to be known."""

    # Takes a `Parsing` and the paths of one of `gather`'s groups. Its clips hold every row, or every pose.
    read: Callable[..., list[Clip]]

    # How a file is recognised.
    is_binary: Callable[[Path], bool] = never
    is_hdf5: Callable[[Any], bool] = never  # of the open file
    is_header: Callable[[list[str]], bool] = never  # of a row of text or of a workbook; with no header, the first
    is_sheet: Callable[[Sheet], bool] = always  # a second look at a table whose header fits

    # How files make clips.
    gather: Callable[[Sequence[Path], Path], dict[Path, list[Path]]] = each_alone  # under the path that names the clip
    file_per_frame: bool = False
    is_one_clip: Callable[[str], bool] = never  # this file surely holds one clip, and no start besides its name's
    camera: Callable[[str], str | None] = lambda _: None  # of such a clip, where the format's names give it
    ends_by_clip_seconds: bool = False  # an empty frame has no row, so the file cannot say how long its clip is
    names_cages: bool = False

    # What `init` and `convert` go by.
    takes_mapping: bool = False
    needs_frame_size: bool = False
    usual_seconds: float | None = None  # of a clip, where the format has a custom
    usual_fps: float | None = None  # where it has one, the clips' last frames can show the rate
    offers: Mapping[str, str] = {}  # settings that a drafted study shows as comments, each with an example

    # Notes on a clip of poses once they are placed.
    doubts: Callable[[Clip], list[str]] = lambda _: []
