"""An input file as rows of `track`, `label`, `start`, `end` and `value`, in the file's own unit of time."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from behavgenome.core.errors import InputError, quote
from behavgenome.readers.coded import jaaba
from behavgenome.readers.tabular import sheets
from behavgenome.readers.tabular.mapping import Mapping
from behavgenome.readers.tabular.sheet import Sheet
from behavgenome.workflow.compat.options import Options


class Rows(NamedTuple):
    table: pl.DataFrame  # `typed` is the value as the file has it
    first: int  # the time range, from the data or from -min and -max
    last: int
    size: int  # of the chromosome


def _sheet(path: Path, mapping: Mapping, options: Options) -> Sheet:
    separator = (options.field_separator or "").replace("\\t", "\t")
    if len(separator) > 1:
        raise InputError(f"the separator {quote(separator)} is not one character", "Give one, as in -fs ,")
    where = {"separators": separator + sheets.SEPARATORS}
    names = [name for name in options.fields_read if name != "ordinal"]
    if not (options.no_header and names):
        sheet = mapping.sheets(path, **where)[0]
        return replace(sheet, header=[cell if not names or cell in names else "" for cell in sheet.header])

    def is_row(row: list[str]) -> bool:
        return len(row) >= len(names) and not row[0].startswith("#")

    sheet = sheets.require(path, is_row, f"row of {len(names)} columns", headed=False, **where)[0]
    return replace(sheet, header=[*names, *sheet.header[len(names) :]])


def _whole(sheet: Sheet, table: pl.DataFrame, name: str, factor: float) -> pl.Series:
    scaled = table[name].to_numpy() * factor
    rounded = np.rint(scaled)
    if not (rounded == scaled).all() or np.abs(rounded).max(initial=0) > 2**53:
        problem = f"the {name} {{{name}}} is too large"
        if factor != 1:
            problem += f" when multiplied by {factor:g}"
        sheet.refuse(table, np.abs(rounded) > 2**53, problem, "Correct it, or use a smaller -mi")
        right = np.isclose(scaled, rounded, rtol=1e-15, atol=1e-6)
        remedy = "Correct it, or multiply the times, as with -mi 1000"
        sheet.refuse(table, pl.Series(~right), f"the {name} is {{{name}}}, which is no whole number", remedy)
    return pl.Series(name, rounded.astype(np.int64))


def _from_table(path: Path, mapping: Mapping, options: Options) -> pl.DataFrame:
    sheet = _sheet(path, mapping, options)
    at = {role: places[0] for role, places in mapping.positions(sheet.header).items()}
    if not {"start", "value"} <= at.keys():
        raise InputError("no columns are mapped to both start and data_value", f"Check {mapping.origin}", path)
    if ("end" in at) == options.intervals_gen:
        problem, remedy = ("has ends", "Leave out -n") if "end" in at else ("has no ends", "Add -n to make them")
        raise InputError(f"the table {problem}", remedy, path)
    text = {"track": at.get("animal"), "label": at.get("label"), "typed": at["value"]}
    table = sheet.read(text, {"start": at["start"], "end": at.get("end")})
    table = table.with_columns(
        _whole(sheet, table, n, options.multiply_intervals) for n in ("start", "end") if n in table
    )
    plain = table["typed"].cast(pl.Float64, strict=False)
    table = table.with_columns(value=plain)
    if plain.has_nulls() or not math.isfinite(plain.sum()):  # a decimal comma must not reach the output
        value = sheet.numbers(table, "typed", sheet.header[at["value"]])
        table = table.with_columns(value=value, typed=value.cast(pl.String))
    for name in (name for name in ("track", "label", "value") if name in table):
        sheet.refuse(table, table[name].is_null(), f"the {name} is missing", "Fill it in, or delete the row")
    if "end" in table:
        sheet.refuse(table, table["end"] < table["start"], "the end {end} is before the start {start}", "Correct it")
    return table.drop("row")


def _from_jaaba(path: Path, factor: float) -> pl.DataFrame:
    table = jaaba.read_flies(path).rows.rename({"animal": "track"})
    times = ((pl.col("start", "end") + 1) * factor).round().cast(pl.Int64)  # MATLAB's numbering, as in Pergola
    return table.with_columns(times, typed=pl.col("value").round_sig_figs(12).cast(pl.String))


def _with_ends(table: pl.DataFrame, step: int | None) -> pl.DataFrame:
    """Each time point lasts for `step`, or until its track's next."""
    if step:
        return table.with_columns(end=pl.col("start") + step)
    points = table.select("track", "start").unique().sort("track", "start")
    ends = points.with_columns(end=pl.col("start").shift(-1).over("track").fill_null(pl.col("start") + 1))
    return table.join(ends, ["track", "start"], maintain_order="left")


def read(path: Path, mapping: Mapping, options: Options) -> Rows:
    factor = options.multiply_intervals
    table = _from_jaaba(path, factor) if jaaba.is_matlab(path) else _from_table(path, mapping, options)
    if table.is_empty():
        raise InputError("the file has no rows", "Check that it is the file you meant", path)
    table = table.with_columns(
        pl.lit(usual).alias(n) for n, usual in (("track", "1"), ("label", "a")) if n not in table
    )
    first, last = table.select(first=pl.min("start"), last=pl.max("end" if "end" in table else "start")).row(0)
    if options.relative_coord:
        table, first, last = table.with_columns(pl.col("^(start|end)$") - first), 0, last - first
    elif first < 0:
        raise InputError(f"the first time is {first}, before the chromosome starts", "Add -e", path)
    table = table if "end" in table else _with_ends(table, options.interval_step)
    table = table.with_columns(end=pl.max_horizontal("end", pl.col("start") + 1))
    if options.max_time is None:
        limit = last + round((options.interval_step or 1) * factor)  # Pergola's chromosome runs a step past the data
    else:
        limit = round(options.max_time * factor)
    first = first if options.min_time is None else round(options.min_time * factor)
    if first >= limit:
        raise InputError(
            f"the time range {first} to {limit} is empty", "Check -min and -max; they apply after -e", path
        )
    if options.min_time is not None or options.max_time is not None:
        table = table.filter(pl.col("start") >= first, pl.col("end") <= limit)
    last = max(last, table["end"].to_numpy().max(initial=0)) if options.max_time is None else limit
    size = limit + (3 if options.intervals_gen else 2)  # as Pergola has it
    return Rows(table.select("track", "label", "start", "end", "value", "typed"), first, last, size)
