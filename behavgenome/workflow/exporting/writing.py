"""One session or day as an NWB file. Only this module imports pynwb."""

import json
import uuid
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from ndx_pose import PoseEstimation, PoseEstimationSeries, Skeleton, Skeletons
from pynwb import NWBHDF5IO, H5DataIO, NWBFile, TimeSeries
from pynwb.behavior import BehavioralTimeSeries
from pynwb.core import DynamicTable, VectorData
from pynwb.epoch import TimeIntervals
from pynwb.file import Subject

from behavgenome.core import timeline
from behavgenome.core.names import file_name
from behavgenome.core.study import Study
from behavgenome.core.timeline import SECOND
from behavgenome.core.version import VERSION
from behavgenome.readers.nwb_file import ANIMALS, NO_DATE, WRITER
from behavgenome.workflow.exporting import settings, subjects
from behavgenome.workflow.exporting.periods import Period

_TABLES = {
    "recorded": "When a camera was recording the animal. Nothing is known of its position at other times.",
    "observed": "When each source was observing the animal. The lack of a behaviour at other times says nothing.",
    "location": "The zone that the animal was in, while it was in view.",
    "behaviour": "What the animal was seen or sensed to do.",
    "contact": "The animal's contacts with others.",
    "event": "What was done to the animal.",
    "phase": "The phases of the experiment.",
}
_COLUMNS = {
    "start_time": "Seconds from the session's start.",
    "stop_time": "Seconds from the session's start. A point lasts one millisecond.",
    "category": "What the table's rows are.",
    "animal": "The animal's name.",
    "cage": "Where the animal lived.",
    "source": "The files or the observer that the row comes from.",
    "kind": "state, point, scan, amount or level.",
    "label": "The behaviour, zone, event or phase.",
    "value": "The amount or level.",
    "recipient": "Whom it was directed at.",
    "note": "The observer's modifiers and comments.",
    "body": "In a cage of unnamed animals, the number of the series of positions that the stay belongs to.",
    "factor": "A column of the table of animals or of sessions.",
    "level": "The animal's value of that factor.",
}
_UNITS = {"px": "pixels", "cm": "centimeters", "units": "n.a."}
_ANIMAL = "The centre of one animal's body."
_BODY = "The centre of one of the bodies in view in a cage of unnamed animals. It may be another animal in each bin."
_CENTRE = "centre"
_FEWEST_ROWS = 3  # with fewer rows than axes, nwbinspector takes a series to be transposed
_INSPECTED_ROWS = 200  # and it refuses a table if so many of its first rows all start together


def _packed(values: np.ndarray) -> Any:
    return H5DataIO(values, compression="gzip", shuffle=True) if values.size > 1000 else values


def _columns(table: pl.DataFrame) -> list[VectorData]:
    """Those that hold anything. NWB has no missing text, so that is empty."""

    def data(column: pl.Series) -> Any:
        return column.fill_null("").to_numpy() if column.dtype == pl.String else _packed(column.to_numpy())

    return [VectorData(name=c.name, description=_COLUMNS[c.name], data=data(c)) for c in table if c.count()]


def _intervals(period: Period) -> Iterator[TimeIntervals]:
    """A table for each animal and category."""
    seconds = {
        f"{name}_time": (pl.col(side) - period.zero) / SECOND for name, side in (("start", "start"), ("stop", "end"))
    }
    ordered = period.rows.sort("animal", "category", "start", "end", "source", "label", "recipient")
    for (animal, category), rows in ordered.partition_by("animal", "category", as_dict=True).items():
        rest, name = rows.select(**seconds).hstack(rows.drop("start", "end")), f"{file_name(animal)}_{category}"
        for number in count(1):
            together = len(rest) > 1 and rest["start_time"].head(_INSPECTED_ROWS).n_unique() == 1
            is_here = rest["start_time"].is_first_distinct() | (not together)
            table, rest = rest.filter(is_here), rest.filter(~is_here)
            yield TimeIntervals(
                name=name if number == 1 else f"{name}_{number}",
                description=_TABLES.get(category, category),
                columns=_columns(table),
                id=np.arange(len(table)),
            )
            if rest.is_empty():
                break


def _views(period: Period) -> Iterator[tuple[dict[str, Any], pl.DataFrame]]:
    """The samples of each animal, cage, camera and unit. An animal that was recorded and never seen has none."""
    keys = ("animal", "cage", "camera", "body", "unit")
    seen = period.samples.partition_by(keys, as_dict=True)
    recorded = period.rows.filter(category="recorded")["animal", "cage"].unique(maintain_order=True).rows()
    unit, homes = next((view[-1] for view in seen), "px"), {view[:2] for view in seen}
    unseen = {(*home, None, None, unit): period.samples.clear() for home in recorded if home not in homes}
    for view, samples in (seen | unseen).items():
        yield dict(zip(keys, view, strict=True)), samples


def _series(period: Period, bin_ms: int, skeleton: Skeleton) -> Iterator[tuple[PoseEstimation, TimeSeries]]:
    """The positions and the speeds of each view."""
    names: set[str] = set()
    for about, samples in _views(period):
        name = file_name("_".join(filter(None, [about["animal"], about["camera"], about["body"]])))
        names.add(name := f"{name}_{len(names)}" if name in names else name)
        times, spare = samples["start"].to_numpy() - period.zero, max(0, _FEWEST_ROWS - len(samples))
        times = np.r_[times, times.max(initial=-bin_ms) + bin_ms * np.arange(1, spare + 1)]
        columns = ["speed", "x", "y", *(["z"] if samples["z"].count() else [])]
        values = np.pad(samples[columns].to_numpy(), ((0, spare), (0, 0)), constant_values=np.nan)
        centre = PoseEstimationSeries(
            name=_CENTRE,
            description=f"The mean position in each bin of {bin_ms} ms with a sighting, at the bin's start.",
            comments=json.dumps(about | {"bin_ms": bin_ms, "bin_origin_ms": period.midnight - period.zero}),
            data=_packed(np.ascontiguousarray(values[:, 1:])),
            unit=_UNITS[about["unit"]],
            reference_frame="That of the tracker. In a video, (0, 0) is the top left corner.",
            timestamps=_packed(times / SECOND),
        )
        speed = TimeSeries(
            name=name,
            description="From the bin before to this one. It is NaN where the animal was not seen in both.",
            data=_packed(np.ascontiguousarray(values[:, 0])),
            unit=f"{_UNITS[about['unit']]}/s",
            timestamps=centre,
        )
        about_poses = {"description": _BODY if about["body"] else _ANIMAL, "source_software": WRITER}
        yield (
            PoseEstimation(name=f"{name}_position", pose_estimation_series=[centre], skeleton=skeleton, **about_poses),
            speed,
        )


def _animals(period: Period) -> DynamicTable:
    cells = [(animal, *cell) for animal, own in period.factors.items() for cell in own.items() or [("cage", "")]]
    table = pl.DataFrame(cells, dict.fromkeys(["animal", "factor", "level"], pl.String), orient="row")
    description = "Each animal's cage, group and other factors."
    return DynamicTable(name=ANIMALS, description=description, columns=_columns(table), id=np.arange(len(table)))


def write(period: Period, study: Study, animals: Sequence[subjects.Animal], path: Path) -> None:
    start = timeline.local(period.zero, study.timezone) if period.is_dated else None
    undated = "" if start else " Its date is not known."
    file = NWBFile(
        session_description=f"The behaviour of {period.name} in the study {study.name}.{undated}",
        identifier=str(uuid.uuid4()),
        session_id=period.name,
        session_start_time=start or NO_DATE,
        data_collection=settings.carried(study),
        was_generated_by=[[WRITER, VERSION]],
        subject=Subject(**subjects.subject(animals, start)),
    )
    module = file.create_processing_module("behavior", "The animals, with their positions and speeds.")
    module.add(_animals(period))
    skeleton = Skeleton(name="body", nodes=[_CENTRE])
    if series := list(_series(period, study.bin_ms, skeleton)):
        poses, speeds = zip(*series, strict=True)
        module.add([Skeletons(skeletons=[skeleton]), *poses, BehavioralTimeSeries(list(speeds), name="speed")])
    for table in _intervals(period):
        file.add_time_intervals(table)
    with NWBHDF5IO(path, "w") as io:
        io.write(file)
