"""The series and tables of an NWB file.

They are read as plain HDF5. pynwb would build classes from the schemas that a file carries, and follow its links
into other files.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from behavgenome.core import intervals, limits
from behavgenome.core.errors import InputError, quote
from behavgenome.core.intervals import Ints
from behavgenome.core.tables import Floats, Schema, stack
from behavgenome.core.timeline import DAY, SECOND, instant_at
from behavgenome.readers.files import decoded, understood

WRITER = "behavgenome"
ANIMALS = "animals"  # our table of each animal's factors
NO_DATE = datetime(1970, 1, 1, tzinfo=UTC)  # NWB demands a start, and this is the custom where there is none
# The columns of the tables of intervals that we write, with their times in milliseconds.
OWN_ROWS: Schema = {
    **dict.fromkeys(["start", "end"], pl.Int64),
    **dict.fromkeys(["category", "animal", "cage", "source", "kind", "label", "recipient", "note"], pl.String),
    "body": pl.String,  # in a cage of unnamed animals, the series that a stay belongs to
    "value": pl.Float64,
}
_LAST_PLACEHOLDER_YEAR = 1980
_WRITING = timedelta(minutes=10)  # from making an NWB object to saving it
_MOST_LINKS = 16
_SPLIT = "Split it into several files"


def is_nwb(path: Path) -> bool:
    return path.suffix.lower() == ".nwb"


def milliseconds(seconds: Floats, what: str) -> Ints:
    if not (np.abs(seconds) < limits.CLIP_DAYS * DAY / SECOND).all():
        problem = f"a time of {quote(what)} is empty, or over {limits.CLIP_DAYS} days from the session's start"
        raise InputError(problem, "NWB counts seconds from the session's start. Correct it, and save the file again")
    return np.rint(seconds * SECOND).astype(np.int64)


def usual_step(seconds: Floats) -> float | None:
    """From one frame to the next, as the mean of the steps that skip none."""
    steps = np.diff(seconds)
    if not len(steps := steps[steps > 0]):
        return None
    return float(steps[steps < 1.5 * np.quantile(steps, 0.25)].mean())


def _child(group: Any, name: str, links: int = 0) -> Any:
    """A member of a group, or None. Nothing outside the file is ever opened."""
    import h5py

    link = group.get(name, getlink=True) if isinstance(group, h5py.Group) else None
    if link is None:
        return None
    if isinstance(link, h5py.SoftLink) and links < _MOST_LINKS:
        node = group.file if link.path.startswith("/") else group
        for part in filter(None, link.path.split("/")):
            node = _child(node, part, links + 1)
        return node
    node = group[name] if isinstance(link, h5py.HardLink) else None
    if node is None or (isinstance(node, h5py.Dataset) and (node.external or node.is_virtual)):
        raise InputError(
            f"{quote(f'{group.name}/{name}')} is only a link to data elsewhere, which is not followed",
            "Save a copy that holds its own data, with pynwb's export and link_data=False",
        )
    return node


class Part(NamedTuple):
    """A group of the file, such as a series or a table."""

    group: Any
    path: PurePosixPath

    def attribute(self, name: str, of: str | None = None) -> Any:
        node = self.member(of) if of else self.group
        value = None if node is None else node.attrs.get(name)
        return decoded(value) if isinstance(value, bytes) else value

    def member(self, name: str) -> Any:
        node = self.group
        for step in name.split("/"):
            node = _child(node, step)
        return node

    def array(self, name: str) -> Any:
        if (node := self.member(name)) is None:
            return None
        # A few bytes can state any size.
        limits.check(max(node.shape, default=0), limits.ROWS, "rows in one of its arrays", _SPLIT)
        limits.check(node.nbytes >> 20, limits.FILE_BYTES >> 20, "MB in one of its arrays", _SPLIT)
        return node[()]

    def texts(self, name: str) -> list[str]:
        values = self.array(name)
        return [] if values is None else [decoded(value) for value in np.ravel(values).tolist()]

    @property
    def kind(self) -> str | None:
        return self.attribute("neurodata_type")

    @property
    def shape(self) -> tuple[int, ...]:
        """Of a series' data."""
        return getattr(self.member("data"), "shape", None) or ()

    @property
    def rate(self) -> float | None:
        """Of a series that has no timestamps."""
        return None if self.member("timestamps") is not None else float(self.attribute("rate", "starting_time"))

    def values(self) -> Floats:
        """A series' data in its stated unit."""
        scale, offset = self.attribute("conversion", "data") or 1, self.attribute("offset", "data") or 0
        # Through text, since a factor of 0.01 is often stored with 32 bits.
        return np.asarray(self.array("data"), np.float64) * float(str(scale)) + float(str(offset))

    def seconds(self, rate: float | None = None) -> Floats:
        """The times of a series' rows, from the session's start. `rate` replaces a stated one."""
        if self.rate is None:
            seconds = np.asarray(self.array("timestamps"), np.float64)
            if seconds.shape != self.shape[:1]:
                problem = f"{quote(self.path)} has {len(seconds):,} times for {self.shape[0]:,} rows"
                raise InputError(problem, "Save the file again, with a time for each row")
            return seconds
        if not (rate := rate or self.rate) > 0:
            raise InputError(f"{quote(self.path)} has a rate of {rate:g}", "Save the file again, with its timestamps")
        limits.check(self.shape[0], limits.ROWS, "rows in one of its arrays", _SPLIT)
        return float(self.array("starting_time")) + np.arange(self.shape[0]) / rate

    def spans(self) -> pl.DataFrame:
        """The `start` and `end` of a table's rows. One with no stop has no length."""
        first = "start_time" if self.member("start_time") is not None else "timestamp"
        start = np.asarray(self.array(first), np.float64)
        stop, duration = self.array("stop_time"), self.array("duration")
        stop = start + (0 if duration is None else duration) if stop is None else stop
        sides = (start, np.where(np.isnan(stop), start, stop))
        table = intervals.spans(*(milliseconds(side, self.path.name) for side in sides))
        if (wrong := (table["end"] < table["start"]).index_of(True)) is not None:
            raise InputError(f"row {wrong + 1} of {quote(self.path.name)} stops before it starts", "Correct its times")
        return table


class NwbFile:
    def __init__(self, file: Any, path: Path) -> None:
        self.root, self.name = Part(file, PurePosixPath()), path.name

    @cached_property
    def parts(self) -> list[Part]:
        """The groups that can hold behaviour, in the order of their paths. Links are not among them."""
        found = []

        def note(name: str, node: Any) -> None:
            if name.startswith(("acquisition/", "events/", "intervals/", "processing/")) and hasattr(node, "keys"):
                found.append(Part(node, PurePosixPath(name)))

        self.root.group.visititems(note)
        return found

    def holder(self, part: Part) -> Part:
        return Part(self.root.member(str(part.path.parent)), part.path.parent)

    @cached_property
    def positions(self) -> list[Part]:
        """The keypoints of poses or, in a file with none, the series of plain positions."""
        poses = [part for part in self.parts if part.kind == "PoseEstimationSeries"]
        spatial = (part for part in self.parts if part.kind == "SpatialSeries")
        found = poses or [p for p in spatial if self.holder(p).kind not in ("CompassDirection", "EyeTracking")]
        return [part for part in found if part.shape[1:] in ((2,), (3,)) and part.shape[0]]

    @cached_property
    def tables(self) -> list[Part]:
        """Those of intervals and of events."""
        timed = (part for part in self.parts if part.attribute("colnames") is not None)
        return [part for part in timed if any(part.member(name) is not None for name in ("start_time", "timestamp"))]

    @cached_property
    def invalid(self) -> pl.DataFrame:
        """The time that the file says is not to be analysed."""
        listed = (table.spans() for table in self.tables if table.path.name == "invalid_times")
        return pl.concat([intervals.spans([], []), *listed])

    @cached_property
    def is_ours(self) -> bool:
        return self.root.texts("general/was_generated_by")[:1] == [WRITER]

    @cached_property
    def own_rows(self) -> pl.DataFrame:
        """The `OWN_ROWS` of all the tables in a file of ours. An empty text stands for none."""

        def rows(table: Part) -> pl.DataFrame:
            names = [name for name in map(decoded, table.attribute("colnames")) if OWN_ROWS.get(name) == pl.String]
            texts = (pl.Series(name, table.texts(name), pl.String).replace("", None) for name in names)
            value = table.array("value")
            return table.spans().with_columns(*texts, value=None if value is None else pl.Series(value).fill_nan(None))

        return stack((rows(table) for table in self.tables if table.member("category") is not None), OWN_ROWS)

    @property
    def subject(self) -> str | None:
        return next(iter(self.root.texts("general/subject/subject_id")), "").strip() or None

    def start(self, timezone: str) -> tuple[int | None, list[str]]:
        """The instant from which the file's times count, if it knows, and notes."""
        stated = self.root.texts("timestamps_reference_time") or self.root.texts("session_start_time")
        if not stated or (moment := datetime.fromisoformat(stated[0])).year < _LAST_PLACEHOLDER_YEAR:
            return None, []
        start, saved = instant_at(moment, timezone), self.root.texts("file_create_date")
        acquired = any(part.path.parts[0] == "acquisition" for part in self.parts)
        if saved and not acquired and not self.is_ours:
            # Converters that are told no start write down the present time.
            later = instant_at(datetime.fromisoformat(saved[0]), timezone) - start
            if abs(timedelta(milliseconds=later)) < _WRITING:
                return None, ["An NWB file gives the time at which it was saved as its start, so that is not used."]
        return start, []


@contextmanager
def opened(path: Path) -> Iterator[NwbFile]:
    import h5py

    try:
        with understood(path, "NWB"), h5py.File(path, "r") as file:
            yield NwbFile(file, path)
    except InputError as error:
        raise error.within(path) from None
