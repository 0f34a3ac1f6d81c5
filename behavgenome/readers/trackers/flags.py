"""The columns of 0 and 1 that a tracker writes beside its positions: zones, and behaviour that it scored."""

import re
from dataclasses import replace

import polars as pl

from behavgenome.core.errors import listing
from behavgenome.core.tables import SCORE, Clip
from behavgenome.readers.tabular.sheet import Sheet

_FLAGS = {"0": False, "1": True, "0.0": False, "1.0": True, "0,0": False, "1,0": True, "-": None, "#N/A": None}
_KIND = re.compile(r" ?\((mutually exclusive|start-stop|point event)[^)]*\)$", re.IGNORECASE)


def read(sheet: Sheet, harmless: str) -> pl.DataFrame:
    """`row`, and under its heading each column that holds nothing but 0 and 1, as true and false.

    Columns whose name fits the pattern `harmless` are measurements, whatever they hold.
    """
    likely = {
        title: at
        for at, title in enumerate(sheet.header)
        if title and not re.fullmatch(harmless, sheet.names[at]) and set(sheet.first_cells(at)) <= _FLAGS.keys()
    }
    cells = sheet.read({"time": sheet.column("trial_time", "time"), **likely}) if likely else pl.DataFrame({"row": []})
    flags = [title for title in likely if cells[title].drop_nulls().is_in(list(_FLAGS)).all()]
    sheet.used -= {at for title, at in likely.items() if title not in flags}
    return cells.select(
        pl.col("row").cast(pl.Int64),
        *(cells[title].replace_strict(_FLAGS, default=None, return_dtype=pl.Boolean) for title in flags),
    )


def _location(zones: dict[str, pl.Series]) -> tuple[pl.Series, list[str]]:
    """Each row's zone, and the zones that lose time to others.

    The file gives no areas, but a zone inside another holds fewer rows, so the rarer wins as the smaller would.
    """
    rarest = sorted(zones, key=lambda zone: (zones[zone].sum(), zone))
    location = pl.select(location=pl.coalesce(pl.when(zones[zone]).then(pl.lit(zone)) for zone in rarest)).to_series()
    return location, [zone for zone in rarest if (location == zone).sum() < zones[zone].sum()]


def added(clip: Clip, flags: pl.DataFrame, zone: re.Pattern[str], program: str) -> Clip:
    """Headings that fit `zone`, whose group is the zone's name, give the location. All others are behaviour."""
    own = clip.rows.select("row").join(flags, "row", "left", maintain_order="left").drop("row")
    zones = {found[1]: column for column in own if (found := zone.fullmatch(column.name))}
    scores = [column.alias(SCORE + _KIND.sub("", column.name)) for column in own if not zone.fullmatch(column.name)]
    rows, notes = clip.rows.with_columns(scores), list(clip.notes)
    if zones and "location" not in rows:
        location, shared = _location(zones)
        rows = rows.with_columns(location)
        if shared:
            notes.append(f"Where {program}'s zones overlap, the less used one counts, and not {listing(shared)}.")
    return replace(clip, rows=rows, notes=notes)
