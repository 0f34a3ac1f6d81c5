"""The figures of `measures`."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core.measures import KINDS, SHARE, Input
from behavgenome.core.tables import split
from behavgenome.stats import _style as style
from behavgenome.stats._measures.budgets import WHOLE_DAY
from behavgenome.stats._style import distinct, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def by_day(table: pl.DataFrame) -> "Figure":
    """Six measures: those from tracking, and then the behaviours that fill the most days."""
    days = table.filter(period=WHOLE_DAY)
    coded = pl.col("measure").str.contains("^(" + "|".join(k.name for k in KINDS if k.input is Input.CODED) + ")")
    order = days.sort(coded * (2 - (pl.col("value") != 0).mean().over("measure")), maintain_order=True, nulls_last=True)
    shown = order.filter(pl.col("measure").is_in(distinct(order["measure"])[:6]))
    return style.lines_by_day(shown, "Each animal by day", "animal", "value")


def by_session(table: pl.DataFrame) -> "Figure":
    """Six measures: those of movement and company, and then the zones and behaviours that fill the most time."""
    measure = pl.col("measure")
    unlabelled = measure.is_in(["speed", "moving", "proximity"])
    size = pl.when(pl.col("unit") == SHARE).then(pl.col("value").mean().over("measure"))
    rows = table.drop_nulls("value").filter(unlabelled | measure.str.contains(":"))
    order = rows.sort(~unlabelled, -size, nulls_last=True, maintain_order=True)
    measures, sessions = distinct(order["measure"])[:6], distinct(table["session"])
    figure, axes = style.panels(len(measures), "Each session", 2, (5, 2.1))
    for panel, name in zip(axes, measures, strict=False):
        own = rows.filter(measure=name)
        panel.scatter(style.places(own["session"], sessions), own["value"], s=12, color=style.INK, alpha=0.6)
        panel.set(title=short(name), xlim=(-0.7, len(sessions) - 0.3))
        style.name_axis(panel.xaxis, sessions, 24, rotation=90)
        style.value_axis(panel.yaxis, own["unit"][0])
    return figure


def budget(table: pl.DataFrame) -> "Figure":
    """Each animal's time by zone and by behaviour. Behaviours may overlap, or leave time over."""
    kinds = {kind.name: f"{kind.of.capitalize()}, by {kind.budget_by}" for kind in KINDS if kind.budget_by}
    table = table.with_columns(label=pl.col("measure").str.replace("^.*?:", ""))
    parts = {title: table.filter(pl.col("measure").str.starts_with(start)) for start, title in kinds.items()}
    parts = {title: rows for title, rows in parts.items() if len(rows)}
    height = 1.1 + 0.25 * min(table["animal"].n_unique(), 60)
    figure, axes = style.panels(len(parts), "Time budgets", 1, (9, height + 0.02 * table["measure"].n_unique()))
    shades = style.label_colours(*(rows["label"] for rows in parts.values()))
    for panel, (title, rows) in zip(axes, parts.items(), strict=False):
        animals, names = distinct(rows["animal"]), distinct(rows["label"])
        layers = np.nan_to_num(style.grid(rows, ("label", names), ("animal", animals), "value"))
        for name, layer, end in zip(names, layers, layers.cumsum(axis=0), strict=True):
            panel.barh(range(len(animals)), layer, left=end - layer, color=shades[name])
        panel.set(title=title, ylim=(len(animals) - 0.5, -0.5))
        style.name_axis(panel.yaxis, animals)
        style.value_axis(panel.xaxis, SHARE)
    style.legend(figure, {name: shades[name] for name in distinct(table["label"])}, "s")
    return figure


def _matrices(parts: dict[str, pl.DataFrame], title: str, rows: str, columns: str) -> "Figure":
    size = max(len({*part[rows], *part[columns]}) for part in parts.values())
    side = 2.4 + 0.16 * min(size, 40)
    figure, axes = style.panels(len(parts), title, 2, (side + 0.8, side))
    for panel, (name, part) in zip(axes, parts.items(), strict=False):
        names = sorted({*part[rows], *part[columns]})
        cells = 100 * style.grid(part, (rows, names), (columns, names), "share")
        if rows == "from":  # a change that was never seen has no row
            cells[np.isfinite(cells).any(axis=1, keepdims=True) & np.isnan(cells) & ~np.eye(len(names), dtype=bool)] = 0
        image = style.heat(panel, cells, vmin=0)
        figure.colorbar(image, ax=panel, label="%", shrink=0.8)
        panel.set(title=short(name, 44), ylabel=rows, xlabel=columns)
        style.name_axis(panel.yaxis, names, 40)
        style.name_axis(panel.xaxis, names, 40, rotation=90)
    return figure


def association(table: pl.DataFrame) -> "Figure":
    """The four measures with the most time."""
    order = table.sort(-pl.col("seconds").sum().over("measure"), "measure", maintain_order=True)
    parts = dict(list(split(order, "measure").items())[:4])
    return _matrices(parts, "Time with each partner, of the time observed", "animal", "partner")


def transitions(table: pl.DataFrame) -> "Figure":
    parts = {f"{who}, {kind}": rows for (who, kind), rows in table.partition_by("animal", "kind", as_dict=True).items()}
    return _matrices(parts, "What comes next, of the changes that were seen", "from", "to")
