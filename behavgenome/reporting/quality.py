"""How much was watched, how much was seen, and what was set aside."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from behavgenome.core import intervals
from behavgenome.core.measures import SHARE, kind_of
from behavgenome.core.names import natural
from behavgenome.core.tables import FAILED_CLIP, USED, split
from behavgenome.core.timeline import HOUR, MINUTE, UNDATED, clock_text
from behavgenome.sampling.coverage import EXCLUDED, FAILED, OBSERVED, RECORDED
from behavgenome.sampling.samples import DISAGREE, ONE_SIDED
from behavgenome.stats import _style as style
from behavgenome.stats._data import loading
from behavgenome.stats._data.observations import day_texts
from behavgenome.stats._measures.budgets import by_session
from behavgenome.stats._style import distinct
from behavgenome.store.output import Output
from behavgenome.store.session_list import SessionList

if TYPE_CHECKING:
    from matplotlib.figure import Figure


_MOST_NAMES = 24


def _dated(table: pl.DataFrame) -> pl.DataFrame:
    return table.with_columns(day_texts(table["chrom"]).str.strip_prefix("r_"))


def _in_order(table: pl.DataFrame, column: str) -> pl.DataFrame:
    return table.sort(pl.col(column).cast(pl.Enum(sorted(set(table[column]), key=natural))), maintain_order=True)


def watchers(output: Output) -> pl.DataFrame:
    """Hours by day and status, for each camera and each source that has none."""
    camera = pl.concat_str("cage", "camera", separator=", ", ignore_nulls=True)
    name = pl.when(pl.col("clip").is_null() | (camera == "")).then("source").otherwise(camera)
    # Each animal has its own rows, so a row adds only what lies beyond the earlier ones.
    fresh = pl.col("end") - pl.max_horizontal("start", pl.col("end").cum_max().shift())
    rows = _dated(output.table("coverage")).sort("start").group_by(name.alias("name"), "day", "status")
    return rows.agg(value=fresh.clip(0).sum() / HOUR).sort("day", "status")


def _rows(output: Output, *by: pl.Expr | str) -> pl.DataFrame:
    """Of the rows that were known to be an animal's, the shares lost between cameras."""
    rows = output.table("quality").filter(pl.col("reason").is_in([USED, DISAGREE, ONE_SIDED]))
    shares = {
        name: pl.col("rows").filter(pl.col("reason") == reason).sum() / pl.col("rows").sum()
        for name, reason in (("disagree", DISAGREE), ("one_sided", ONE_SIDED))
    }
    # With one camera, or where any camera will do, agreement is not checked, which is not the same as perfect.
    checked = rows.drop_nulls(["animal", "chrom"]).filter((pl.col("reason") != USED).any().over("source"))
    return _dated(checked).group_by(*by).agg(**shares)


def daily(output: Output, watchers: pl.DataFrame) -> pl.DataFrame:
    """A row for each `panel`, `name` and `day`, with its `value` and `unit`."""
    covered = watchers.filter(pl.col("status").is_in([RECORDED, OBSERVED]))
    visible = _dated(output.table("days")).select(
        "day", name="animal", value=pl.col("visible_ms") / pl.col("recorded_ms")
    )
    lost = _rows(output, pl.col("animal").alias("name"), "day").with_columns(
        value=pl.sum_horizontal("disagree", "one_sided")
    )
    panels = {
        ("Hours recorded or observed", "h"): covered,
        (f"In view, of the {kind_of('visible').of}", SHARE): visible,
        ("Rows on which the cameras did not agree", SHARE): lost,
    }
    return pl.concat(
        _in_order(table, "name").select("name", "day", "value", panel=pl.lit(panel), unit=pl.lit(unit))
        for (panel, unit), table in panels.items()
    )


def cameras(watchers: pl.DataFrame) -> pl.DataFrame:
    """Each camera's or source's hours by status."""
    days = pl.col("day").filter(pl.col("status").is_in([RECORDED, OBSERVED])).n_unique()
    hours = {s: pl.col("value").filter(pl.col("status") == s).sum() for s in (RECORDED, OBSERVED, FAILED, EXCLUDED)}
    return _in_order(watchers.group_by("name").agg(days=days, **hours), "name")


def animals(output: Output) -> pl.DataFrame:
    """Each filmed animal's time, and its rows lost between cameras."""
    totals = output.totals.select("animal", hours="recorded_h", visible="visible_share")
    return _in_order(totals.join(_rows(output, "animal"), "animal", "left"), "animal")


def _in_view(output: Output) -> dict[tuple[str, str], float]:
    """The share of its recorded time in which each animal of each session was seen."""
    observations = loading.load(output, measures="visible")
    table = by_session(observations, observations.choose_animals()).filter(measure="visible")
    return {(session, animal): share for session, animal, share in table["session", "animal", "value"].iter_rows()}


def sessions(output: Output, listed: SessionList) -> Iterator[dict[str, Any]]:
    """Each session's animals and factors, its minutes recorded and observed, and each animal's share in view."""
    coverage, shares = output.on_line("coverage"), _in_view(output)
    for row in listed.each.iter_rows(named=True):
        own = coverage.filter(pl.col("animal").is_in(row["animal"]))
        own = intervals.clip(own, intervals.spans([row["start"]], [row["end"]]))
        dated = row["start"] < UNDATED
        yield {
            "name": row["session"],
            "animals": row["animal"],
            "start": clock_text(np.array([row["start"]]), output.timezone)[0] if dated else None,
            "levels": [row[factor] for factor in listed.factors],
            "visible": [shares.get((row["session"], animal)) for animal in row["animal"]],
            **{s: intervals.length(intervals.union(own.filter(status=s))) / MINUTE for s in (RECORDED, OBSERVED)},
        }


def failed_clips(output: Output) -> list[str]:
    return output.table("quality").filter(reason=FAILED_CLIP)["clip"].unique().sort().to_list()


def row_outcomes(output: Output) -> pl.DataFrame:
    """What became of the rows that were read."""
    counts = output.table("quality").group_by("reason").agg(pl.col("rows").sum()).filter(pl.col("rows") > 0)
    shares = counts.with_columns(share=pl.col("rows") / pl.col("rows").sum())
    return shares.sort(pl.col("reason") != USED, -pl.col("rows"), "reason")


def by_day(table: pl.DataFrame) -> "Figure":
    """A row for each camera or animal, and a column for each day."""
    parts, dates = split(table, "panel"), style.calendar(table["day"])
    heights = [0.5 + 0.16 * min(rows["name"].n_unique(), _MOST_NAMES) for rows in parts.values()]
    size = (9, 0.55 + sum(heights) / len(heights))
    figure, axes = style.panels(len(parts), "Each day's data. Grey: none", 1, size, height_ratios=heights)
    for panel, (title, rows) in zip(axes, parts.items(), strict=True):
        names, unit = distinct(rows["name"]), rows["unit"][0]
        cells = style.grid(rows, ("name", names), ("day", dates), "value")
        image = style.heat(panel, cells, vmin=0, vmax=1 if unit == SHARE else None)
        style.value_axis(figure.colorbar(image, ax=panel, aspect=6, pad=0.02).ax.yaxis, unit)
        style.name_axis(panel.yaxis, names, _MOST_NAMES)
        style.name_axis(panel.xaxis, dates, 6)
        panel.set_title(title)
    return figure
