"""BED, bedGraph, bigWig and GFF, ours or anyone's, as tables."""

import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from behavgenome.core import timeline
from behavgenome.core.errors import CellError, InputError, quote
from behavgenome.core.tables import ROWS, Coded, conform
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, file_by_file, in_ms, ms_per_unit, placed
from behavgenome.readers.files import read_bytes, read_lines, understood
from behavgenome.readers.tabular import sheet, timed

_RECORDS = {
    "chrom": pl.String,
    **dict.fromkeys(["start", "end"], pl.Int64),
    "label": pl.String,
    "value": pl.Float64,
    "recipient": pl.String,
    "row": pl.Int64,
}
_BIGWIG = b"\x26\xfc\x8f\x88"
_SUFFIX = re.compile(r"\.(bed|bedgraph|bg|bw|bigwig|gff3?)(\.gz)?$", re.IGNORECASE)


def is_track(path: Path) -> bool:
    return bool(_SUFFIX.search(path.name))


def _stem(path: Path) -> str:
    return _SUFFIX.sub("", path.name)


def _bigwig(path: Path) -> pl.DataFrame:
    try:
        import pybigtools
    except ModuleNotFoundError:
        problem = "reading a bigWig needs pybigtools, which does not build on Python 3.14"
        raise InputError(problem, "Use the bedGraph of the same signal, or Python 3.13", path) from None

    with understood(path, "a bigWig"), path.open("rb") as file, pybigtools.open(file) as signal:
        rows = [(chrom, *record) for chrom in signal.chroms() for record in signal.records(chrom)]
    table = pl.DataFrame(rows, {name: _RECORDS[name] for name in ("chrom", "start", "end", "value")}, orient="row")
    return table.with_columns(pl.col("value").round_sig_figs(7))  # all that its 32 bits hold


def _decoded(column: pl.Series) -> pl.Series:
    texts = {text: None if text in (".", '""') else unquote(text) for text in column.drop_nulls().unique()}
    return column.replace_strict(texts, default=None, return_dtype=pl.String)


def _columns(lines: pl.DataFrame, kind: str) -> pl.DataFrame:
    def field(at: int) -> pl.Expr:
        return pl.col("fields").list.get(at, null_on_oob=True)

    if kind.startswith("gff"):
        tag = {name: field(8).str.extract(f"(?:^|;){name}=([^;]*)") for name in ("Name", "recipient")}
        label = pl.coalesce(tag["Name"], field(2))
        return lines.select(
            "row", chrom=field(0), start=field(3), end=field(4), label=label, value=field(5), recipient=tag["recipient"]
        )
    place = lines.select("row", chrom=field(0), start=field(1), end=field(2))
    if kind != "bed":
        return place.hstack(lines.select(value=field(3)))
    ours = pl.col("fields").list.len() == 14  # its score is a shade, and its value comes last
    value = pl.when(ours).then(field(13)).otherwise(pl.when((field(4) != "0").any()).then(field(4)))
    return place.hstack(lines.select(label=field(3), value=value, recipient=pl.when(ours).then(field(12))))


def _text(path: Path, kind: str) -> pl.DataFrame:
    text = read_lines(path).decode().partition("##FASTA")[0] if path.stat().st_size else ""
    lines = pl.DataFrame({"line": text.splitlines()}, {"line": pl.String}).with_row_index("row", 1)
    lines = lines.remove(pl.col("line").str.contains(r"^(#|track\s|browser\s|\s*$)"))
    tabbed = (
        pl.when(pl.col("line").str.contains("\t")).then("line").otherwise(pl.col("line").str.replace_all(" +", "\t"))
    )
    table = _columns(lines.with_columns(fields=tabbed.str.split("\t")), kind)
    try:
        numbers = [sheet.numbers(table[name].replace(".", None), name) for name in ("start", "end", "value")]
        table = table.with_columns(numbers).with_columns(pl.col("start") - kind.startswith("gff"))
        valid = table["start"].is_between(0, table["end"]) & (table["end"] < 2**53)
        if (index := valid.fill_null(False).index_of(False)) is not None:
            raise CellError(f"{quote(lines['line'][index])} has no valid start and end", "Correct it", index)
    except CellError as error:
        raise InputError(error.problem, error.remedy, path, table["row"][error.index]) from None
    return table.with_columns(_decoded(table[name]) for name in ("label", "recipient") if name in table)


def _records(path: Path) -> tuple[pl.DataFrame, bool]:
    """The `_RECORDS` of a file, counted from 0, and whether it is a signal."""
    found = _SUFFIX.search(path.name)
    if (path.exists() and not path.stat().st_size) or read_bytes(path, 4) != _BIGWIG:
        if not found or found[1].lower() in ("bw", "bigwig"):
            raise InputError("is not BED, bedGraph, bigWig or GFF", "Check the file, and the end of its name", path)
        kind = found[1].lower()
        return conform(_text(path, kind), _RECORDS), kind in ("bedgraph", "bg")
    return conform(_bigwig(path), _RECORDS), True


def _read(file: NamedFile, request: Request) -> Coded:
    settings, stem = request.settings, _stem(file.path)
    rows, is_signal = _records(file.path)
    chroms = rows["chrom"].unique()
    midnights = {c: timeline.instant_of(day, request.timezone) for c in chroms if (day := timeline.day_of(c))}
    if len(midnights) == len(chroms):
        midnight = pl.col("chrom").replace_strict(midnights, default=None, return_dtype=pl.Int64)
        rows = rows.with_columns(pl.col("start", "end") + midnight)
    elif chroms.str.starts_with("r_").all():
        rows = rows.with_columns(axis=pl.col("chrom").str.strip_prefix("r_"))
    elif unit := ms_per_unit(settings):
        rows = in_ms(rows, unit).with_columns(axis=pl.lit(stem) if len(chroms) == 1 else pl.col("chrom"))
    else:
        raise InputError("the positions could be seconds or frames", 'Set times = "seconds" or an fps (--times, --fps)')
    rows = timed.with_kinds(rows.with_columns(pl.col("label").fill_null(settings.label or stem)))
    if (kind := settings.kind or ("level" if is_signal else None)) in ("amount", "level"):
        rows = timed.with_valued_kind(rows, kind)
    return placed(Coded(conform(rows, ROWS)), file.name, request)


FORMAT = CodedFormat("track", file_by_file(_read), is_file=is_track)
