"""ISA-Tab: the data files of an investigation, each with its sample's factors. Nothing is downloaded."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.core.tables import Coded
from behavgenome.readers.clip_names import clip_name
from behavgenome.readers.coded import mapped
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, combine, file_by_file
from behavgenome.readers.files import read_bytes, read_text
from behavgenome.readers.tabular import sheets

_FACTOR = re.compile(r"factor value\s*\[(.+)\]", re.IGNORECASE)


class DataFile(NamedTuple):
    path: Path
    sample: str
    factors: dict[str, str]


def is_investigation(path: Path) -> bool:
    return bool(re.search(rb"(?im)^\"?(ONTOLOGY SOURCE REFERENCE|INVESTIGATION|STUDY)\"?\s*$", read_bytes(path, 4096)))


def _beside(investigation: Path, name: str) -> Path:
    """A file by its last name alone, whatever folder or address stands before it."""
    path = investigation.with_name(unquote(re.split(r"[/\\]", name)[-1]).rpartition("/")[2] or "-")
    if not path.is_file():
        raise InputError(f"names {quote(name)}, which is not in its folder", f"Put {path.name} there", investigation)
    return path


def _listed(investigation: Path, field: str) -> list[Path]:
    rows = (line.split("\t") for line in read_text(investigation).splitlines())
    names = (cell.strip('" ') for row in rows if row[0].strip('" ').lower() == field for cell in row[1:])
    return [_beside(investigation, name) for name in names if name]


def _samples(path: Path) -> Iterator[tuple[str, str | None, dict[str, str]]]:
    (sheet,) = sheets.require(path, lambda row: sheets.has(row, ["sample_name"]), "column Sample Name")
    factors = {found[1]: at for at, cell in enumerate(sheet.header) if (found := _FACTOR.fullmatch(cell))}
    text = {"sample": sheet.column("sample_name"), "file": sheet.column("raw_data_file")}
    for row in sheet.read(text | {str(at): at for at in factors.values()}).iter_rows(named=True):
        yield row["sample"], row.get("file"), {name: row[str(at)] for name, at in factors.items() if row[str(at)]}


def data_files(investigation: Path) -> list[DataFile]:
    studies = {
        sample: factors for path in _listed(investigation, "study file name") for sample, _, factors in _samples(path)
    }
    found: dict[Path, DataFile] = {}
    for assay in _listed(investigation, "study assay file name"):
        for sample, name, factors in (row for row in _samples(assay) if row[1]):
            one = DataFile(_beside(investigation, name or ""), sample, studies.get(sample, {}) | factors)
            if found.setdefault(one.path, one).factors != one.factors:
                problem = f"{one.path.name} belongs to samples with different factors"
                raise InputError(problem, "Give the factors in the study file, and name the data file there", assay)
    if not found:
        raise InputError("no assay names a Raw Data File", "Check the assay files", investigation)
    return list(found.values())


def _companions(investigation: Path) -> list[Path]:
    tables = (path for kind in ("study", "study assay") for path in _listed(investigation, f"{kind} file name"))
    return [*tables, *(file.path for file in data_files(investigation))]


def _read(investigation: NamedFile, request: Request) -> Coded:
    parts = []
    for file in data_files(investigation.path):
        coded = mapped.read_file(NamedFile(file.path, clip_name(file.path)), request)
        coded.rows = coded.rows.with_columns(pl.col("animal").fill_null(file.sample))
        coded.factors = dict.fromkeys(coded.rows["animal"].unique(), file.factors)
        parts.append(coded)
    return combine(parts)


FORMAT = CodedFormat(
    "isatab",
    file_by_file(_read),
    is_file=is_investigation,
    companions=_companions,
    mapped_table=lambda investigation: data_files(investigation)[0].path,
)
