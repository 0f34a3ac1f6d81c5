"""Arguments that several commands take."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, TypeVar

from typer import Argument, BadParameter, Option

Item = TypeVar("Item")

Study = Annotated[Path, Argument(metavar="STUDY", help="The study file.")]
Folder = Annotated[Path, Argument(metavar="OUT", help="The output folder of a run.")]
Out = Annotated[Path, Option("--out", "-o", metavar="OUT", help="The output folder.")]
Bgzip = Annotated[bool, Option("--bgzip", help="Also write tabix-indexed tracks.")]
KeepGoing = Annotated[bool, Option("--keep-going", help="Count an unreadable clip as not recorded, and go on.")]
Fps = Annotated[float | None, Option(metavar="NUMBER", help="Frames a second, for files with no times.")]
Start = Annotated[str | None, Option(metavar="TIME", help="When the recording started: '2022-05-12 09:00'.")]
Timezone = Annotated[str | None, Option(metavar="ZONE", help="Of the clock times, such as Europe/London.")]
MappingName = Annotated[str | None, Option("--mapping", metavar="NAME", help="A file, or a name such as phecomp.")]
Times = Annotated[str | None, Option(metavar="UNIT", help="What a table's numbers count: seconds, ms or frames.")]
Seed = Annotated[int, Option(metavar="NUMBER", help="Another number gives another random draw.")]
Gff = Annotated[bool, Option("--gff", help="Also write the interval tracks as GFF3.")]
Animals = Annotated[str | None, Option(metavar="NAMES", help="Names for the files' numbers: 1=BM,2=BC.")]
FrameSize = Annotated[str | None, Option(metavar="WxH", help="The video's size in pixels: 1280x720.")]


def words(text: str | None) -> list[str] | None:
    return [word.strip() for word in text.split(",") if word.strip()] if text else None


def animals(text: str | None) -> dict[str, str] | None:
    pairs = (word.partition("=") for word in words(text) or [])
    return {label.strip(): (name or label).strip() for label, _, name in pairs} or None


def frame_size(text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d+)\D+(\d+)", text.strip())):
        raise BadParameter(f"{text!r} is not a width and a height, like 1280x720.", param_hint="--frame-size")
    return int(match[1]), int(match[2])


def progress(items: Sequence[Item], description: str) -> Iterable[Item]:
    """A progress bar, on a terminal only."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, console=Console(stderr=True), transient=True)
