"""Any table of timed rows, read through a mapping."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl

from behavgenome.core import timeline
from behavgenome.core.errors import InputError, listing, nearest, quote
from behavgenome.core.study import Table
from behavgenome.core.tables import ROWS, SESSIONS, Coded, Unread, conform
from behavgenome.core.timeline import SECOND
from behavgenome.readers.clip_names import name_facts, name_start
from behavgenome.readers.coded import proposing
from behavgenome.readers.coded.record import CodedFormat, NamedFile, Request, combine, file_by_file, placed
from behavgenome.readers.tabular import mapping as mappings
from behavgenome.readers.tabular import pairing, timed
from behavgenome.readers.tabular.sheet import Sheet, heading

_TEXT = ("animal", "recipient", "note", "cage", "phase", "status", "session_start", "session_end", "video")


def session_times(sheet: Sheet, table: pl.DataFrame, settings: Table, timezone: str) -> pl.DataFrame:
    """The `start` and `end` of each row's session."""
    end = "session_end" if "session_end" in table else pl.lit(None, pl.String)
    spans, plain = table.select("row", start="session_start", end=end), settings.model_copy(update={"duration": None})
    return timed.read(sheet, spans, {"start": None}, plain, timezone, None)[0]


def _sessions(sheet: Sheet, table: pl.DataFrame, rows: pl.DataFrame, settings: Table, timezone: str) -> pl.DataFrame:
    """Each animal's sessions, with those in which it did nothing. One with no end lasts until its last row."""
    table = table.filter(pl.col("session_start").is_not_null() | pl.col("row").is_in(rows["row"].implode()))
    spans = session_times(sheet, table, settings, timezone).hstack(table["animal", "axis"]).rename({"end": "stated"})
    spans = spans.join(rows.select("row", "end", own="axis", begun=pl.col("start") + 1), "row", "left")
    spans = spans.group_by("animal", "start", axis=pl.coalesce("own", "axis")).agg(
        pl.col("stated", "end", "begun").max()
    )
    return conform(
        spans.with_columns(end=pl.max_horizontal(pl.coalesce("stated", "end"), "begun")), SESSIONS
    ).drop_nulls("end")


def _held(table: pl.DataFrame) -> pl.DataFrame:
    """A reading holds until the next, or for the usual step where the next is long in coming."""
    stamps = table.select("animal", "start").unique().sort("animal", "start")
    step = (pl.col("start").shift(-1) - pl.col("start")).over("animal")
    stamps = stamps.with_columns(step=step).with_columns(usual=pl.col("step").median().over("animal").fill_null(1))
    held = pl.when(pl.col("step") <= 1.5 * pl.col("usual")).then("step").otherwise(pl.col("usual").cast(pl.Int64))
    ends = stamps.select("animal", "start", end=pl.col("start") + held)
    return table.drop("end").join(ends, ["animal", "start"], nulls_equal=True, maintain_order="left")


def _labelled(table: pl.DataFrame, labels: int, values: list[str]) -> pl.DataFrame:
    """A row for each filled label column, and then for each value column."""
    if labels:
        shared = table.drop(f"label{n}" for n in range(labels))
        table = pl.concat(shared.with_columns(label=table[f"label{n}"]) for n in range(labels))
        table = table.drop_nulls("label")
    if len(values) == 1 and labels:
        return table.rename({"value0": "value"})
    shared = table.drop(f"value{n}" for n in range(len(values)))
    name = (lambda title: pl.format("{} {}", "label", pl.lit(title))) if labels else pl.lit
    parts = [shared.with_columns(label=name(title), value=table[f"value{n}"]) for n, title in enumerate(values)]
    return pl.concat(parts) if parts else table


def _with_kinds(table: pl.DataFrame, kind: str | None, labelled: bool, values: int) -> pl.DataFrame:
    """A value beside a label is an amount, such as grams eaten. Columns of values alone are levels, which need one."""
    if not kind and values:
        kind = "amount" if labelled and values == 1 else "level"
    if kind == "level" and table["end"].is_null().all():
        table = _held(table)
    table = timed.with_kinds(table)
    if kind == "level":
        table = table.drop_nulls("value")
    return timed.with_valued_kind(table, kind) if kind in ("amount", "level") else table


def _rows(
    sheet: Sheet, places: Mapping[str, list[int]], settings: Table, timezone: str, axis: str, kind: str | None
) -> Coded:
    """One table's rows. `axis` names its chromosome if its times have no date."""
    columns: dict[str, int | None] = {role: places[role][0] for role in (*timed.ROLES, *_TEXT) if role in places}
    if "frame" in places and "start" not in places:
        columns["start"], settings = places["frame"][0], settings.model_copy(update={"times": "frames"})
    labels = {f"label{n}": at for n, at in enumerate(places.get("label", []))}
    values = {f"value{n}": at for n, at in enumerate(places.get("value", []))}
    table, coded = sheet.read(columns | labels, values), Coded(pl.DataFrame())
    table = every = table if "animal" in table else table.with_columns(animal=pl.lit(None, pl.String))
    if labels:
        unlabelled = table.select(pl.all_horizontal(pl.col(*labels).is_null())).to_series()
        table, coded.set_aside["no label"] = table.filter(~unlabelled), int(np.sum(unlabelled.to_numpy()))
    table, dated = timed.read(sheet, table, columns, settings, timezone, SECOND)
    own_axis = pl.concat_str(pl.lit(axis), pl.col("^video$"), separator="_", ignore_nulls=True)
    table = table.with_columns(origin=pl.lit(sheet.origin), axis=pl.lit(None, pl.String) if dated else own_axis)
    if "session_start" in table:
        every = every.with_columns(axis=pl.lit(None, pl.String) if dated else own_axis)
        coded.sessions = _sessions(sheet, every, table, settings, timezone)
    table = _labelled(table, len(labels), [sheet.header[at] for at in values.values()])
    if "status" in table and "label" in table:
        by = [name for name in ("axis", "animal", "label", "recipient") if name in table]
        table, coded.set_aside[pairing.UNPAIRED] = pairing.pair(table, by, settings.unpaired)
    table = table if "value" in table else table.with_columns(value=pl.lit(None, pl.Float64))
    coded.rows = conform(_with_kinds(table, kind, bool(labels), len(values)), ROWS)
    coded.set_aside["no value"] = len(table) - len(coded.rows)
    return coded


def _check_lookalikes(sheet: Sheet, mapping: mappings.Mapping) -> None:
    """Read as absent, a renamed column would silently make all animals one, or all bouts points."""
    named = {heading(name)[0] for names in mapping.columns.values() for name in names}
    taken = {at for places in mapping.positions(sheet.header).values() for at in places}
    free = {at: name for at, name in enumerate(sheet.names) if name and at not in taken and name not in named}
    likely = {role: sheet.names[at] for at, role in proposing.roles_by_name(sheet.names).items() if at in free}
    for role, wanted in mapping.missing(sheet.header).items():
        if guess := nearest(heading(wanted)[0], free.values(), 0.7) or likely.get(role):
            title = quote(sheet.header[sheet.names.index(guess)])
            raise InputError(
                f"there is no column {quote(wanted)}, which {mapping.origin} names, but there is {title}",
                "If that is the one, rename it or correct the mapping; if not, map it to dummy",
                sheet.origin,
                sheet.first_row - 1,
            )


def _unread(sheet: Sheet, mapping: mappings.Mapping) -> list[Unread]:
    """A column that is mapped to dummy is left out by choice, unless it may be the one that says who acted."""
    found = mapping.positions(sheet.header)
    if "animal" in found:
        sheet.used.update(mapping.places(sheet.header).get("dummy", []))
        return sheet.unread()
    return sheet.unread(could_be=("animal",) if "cage" in found else ("animal", "cage"))


def read(path: Path, mapping: mappings.Mapping, settings: Table, timezone: str, axis: str, kind: str | None) -> Coded:
    """Each table in a file, of behaviour or of a log."""
    found, parts = mapping.sheets(path, sheet=settings.sheet), []
    for sheet in found:
        own = f"{axis}_{sheet.title}" if len(found) > 1 else axis
        _check_lookalikes(sheet, mapping)
        parts.append(_rows(sheet, mapping.positions(sheet.header), settings, timezone, own, kind))
        parts[-1].unread = _unread(sheet, mapping)
        if missing := mapping.missing(sheet.header):
            parts[-1].notes.append(
                f"{path.name} lacks these columns of {mapping.origin}: {', '.join(missing.values())}."
            )
    return combine(parts)


def read_file(file: NamedFile, request: Request) -> Coded:
    """A file of behaviour, whose times count from the stamp in its name unless the study gives a start."""
    settings, mapping, timezone = request.settings, request.mapping, request.timezone
    if mapping is None:
        remedy = f"Name a mapping file or one of {listing(mappings.ready_made())}; behavgenome init proposes one"
        raise InputError("the table needs a mapping", remedy)
    zero = name_start(name_facts(file.name, settings.name_pattern), timezone)
    if zero and not settings.start:
        settings = settings.model_copy(update={"start": timeline.local(zero, timezone).isoformat()})
    coded = read(file.path, mapping, settings, timezone, file.name, settings.kind)
    if settings.observed == "file" and "video" in mapping.columns:
        coded.notes.append(
            "The table does not say how long its videos are, so each counts as observed until the end of its last "
            "bout. Shares and rates are too high if a video went on after that."
        )
    return placed(coded, file.name, request._replace(settings=settings))


FORMAT = CodedFormat("table", file_by_file(read_file))
