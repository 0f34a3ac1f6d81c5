"""The formats of coded behaviour. A new one is a module with a `CodedFormat`, and its line in `FORMATS`."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import polars as pl

from behavgenome.core import limits
from behavgenome.core.errors import InputError
from behavgenome.core.study import Behaviours, Table
from behavgenome.core.tables import Coded, refuse
from behavgenome.readers import study_file
from behavgenome.readers.coded import (
    boris,
    collars,
    dam,
    frame_labels,
    genome_files,
    isatab,
    jaaba,
    mapped,
    nwb,
    observer_xt,
    zoomonitor,
)
from behavgenome.readers.coded.record import (
    CodedFormat,
    NamedFile,
    Request,
    combine,
)
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.mapping import Mapping

# The first that fits a file takes it, and any other table is read through its mapping.
FORMATS = (
    genome_files.FORMAT,
    nwb.FORMAT,
    jaaba.FORMAT,
    isatab.FORMAT,
    boris.FORMAT,
    zoomonitor.FORMAT,
    observer_xt.FORMAT,
    collars.AWD,
    collars.ACTIWARE,
    dam.FORMAT,
    frame_labels.FORMAT,
)
Settings = TypeVar("Settings", bound=Table)


def by_file(path: Path) -> CodedFormat | None:
    """The format that a file's name or first bytes show."""
    return next((format for format in FORMATS if format.is_file and format.is_file(path)), None)


def by_header(path: Path, mapping: Mapping | None = None) -> CodedFormat | None:
    """The format that a table's header shows, among those that take the `mapping`."""
    formats = [format for format in FORMATS if mapping is None or format.takes_mapping(mapping)]

    def fitting(row: list[str]) -> CodedFormat | None:
        return next((format for format in formats if format.is_header and format.is_header(row)), None)

    while formats and (found := sheets.find(path, lambda row: fitting(row) is not None)):
        if (format := fitting(found[0].header)) is None or format.is_sheet(found[0]):
            return format
        formats.remove(format)  # the row only looked like its header
    return None


def recognise(path: Path, mapping: Mapping | None = None) -> CodedFormat | None:
    return by_file(path) or by_header(path, mapping)


def companions(path: Path) -> list[Path]:
    """The files that a reader opens beside the one that it is given."""
    found = by_file(path)
    return found.companions(path) if found else []


def with_defaults(settings: Settings, mapping: Mapping | None) -> Settings:
    """The study's settings, over those of its mapping that this kind of section has."""
    if not mapping or not mapping.settings:
        return settings
    study_file.check_section(Behaviours, mapping.settings, mapping.origin)
    defaults = {name: value for name, value in mapping.settings.items() if name in type(settings).model_fields}
    return type(settings).model_validate(defaults | settings.model_dump(by_alias=True, exclude_unset=True))


def read(files: Sequence[NamedFile], request: Request) -> Coded:
    """The files of one [[behaviours]] entry, each in its own format."""
    by_format = defaultdict(list)
    for file in files:
        try:
            by_format[recognise(file.path, request.mapping) or mapped.FORMAT].append(file)
        except InputError as error:
            raise error.within(file.path) from None
    try:
        coded = combine([format.read(own, request) for format, own in by_format.items()])
        huge = coded.rows.filter(pl.col("value").abs() > limits.VALUE)
        refuse(huge, lambda row: f"the value {row['value']:g} is too large", "Correct it, or leave the cell empty")
    except InputError as error:
        raise error.within(files[0].path) from None
    if request.settings.kind == "scan":
        coded.rows = coded.rows.with_columns(pl.col("kind").replace("point", "scan"))
    return coded
