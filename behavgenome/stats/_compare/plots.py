"""The figures of `compare` and `measures`."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from behavgenome.core.tables import split
from behavgenome.stats import _style as style
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._measures.budgets import WHOLE_DAY
from behavgenome.stats._style import distinct, short, styled


def _parts(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """The phases, or light and dark, where the study has them, and else the whole."""
    return parts if len(parts := table.filter(pl.col(column) != ALL)) else table


@styled
def values(table: pl.DataFrame) -> Figure:
    """Each animal's value and each group's mean, by phase and light."""
    rows = _parts(_parts(table.drop_nulls("value"), "phase"), "light").with_columns(pl.col("group").fill_null(ALL))
    words = (pl.col(name).replace(ALL, None).str.slice(0, 14) for name in ("phase", "light"))
    rows = rows.with_columns(
        when=pl.concat_str(words, separator="\n", ignore_nulls=True), at=pl.concat_str("phase", "light")
    )
    times, groups, measures = dict(rows["at", "when"].rows()), sorted(distinct(rows["group"])), split(rows, "measure")
    figure, axes = style.panels(len(measures), "Each animal, and its group's mean", 3, (max(3.2, len(times)), 2.3))
    shades = style.palette(groups)
    for panel, (measure, own) in zip(axes, measures.items(), strict=False):
        for group, members in split(own, "group").items():
            x = style.places(members["at"], list(times)) + ((groups.index(group) + 0.5) / len(groups) - 0.5) * 0.7
            spread = (style.places(members["animal"], distinct(members["animal"])) + 0.5) / members["animal"].n_unique()
            panel.scatter(
                x + (spread - 0.5) * 0.4 / len(groups), members["value"], s=12, color=shades[group], alpha=0.6
            )
            means = members.with_columns(x=x).group_by("x", maintain_order=True).agg(pl.col("value").mean())
            panel.hlines(
                means["value"], means["x"] - 0.3 / len(groups), means["x"] + 0.3 / len(groups), color=shades[group]
            )
        panel.set(title=short(measure), xlim=(-0.5, len(times) - 0.5))
        panel.set_xticks(range(len(times)), list(times.values()))
        style.value_axis(panel.yaxis, own["unit"][0])
    if len(groups) > 1:
        style.legend(figure, {group: shades[group] for group in groups})
    return figure


def _by_day(table: pl.DataFrame, title: str, series: str, value: str) -> Figure:
    measures, dates, names = split(table, "measure"), style.calendar(table["day"]), sorted(distinct(table[series]))
    figure, axes = style.panels(len(measures), title, 2, (5, 1.9))
    shades = style.palette(names)
    for panel, (measure, own) in zip(axes, measures.items(), strict=False):
        lines, *band = (style.grid(own, (series, names), ("day", dates), c) for c in own.columns if c.startswith(value))
        for at, name in enumerate(names):
            panel.plot(lines[at], color=shades[name], marker=".", markersize=3, linewidth=1)
            if band:
                panel.fill_between(
                    np.arange(len(dates)), band[0][at], band[1][at], color=shades[name], alpha=0.2, linewidth=0
                )
        panel.set_title(short(measure))
        style.name_axis(panel.xaxis, dates, 4)
        style.value_axis(panel.yaxis, own["unit"][0])
    style.legend(figure, {name: shades[name] for name in names})
    return figure


@styled
def course(table: pl.DataFrame) -> Figure:
    return _by_day(table, "Each group's mean by day, with its 95% interval", "group", "mean")


@styled
def measures(table: pl.DataFrame) -> Figure:
    """Six measures: those from tracking, and then the behaviours that fill the most days."""
    days = table.filter(period=WHOLE_DAY)
    coded = pl.col("measure").str.contains("^(behaviour|scans|bouts|amount|level):")
    order = days.sort(coded * (2 - (pl.col("value") != 0).mean().over("measure")), maintain_order=True, nulls_last=True)
    shown = order.filter(pl.col("measure").is_in(distinct(order["measure"])[:6]))
    return _by_day(shown, "Each animal by day", "animal", "value")


@styled
def budget(table: pl.DataFrame) -> Figure:
    """Each animal's time by zone and by behaviour. Behaviours may overlap, or leave time over."""
    kinds = {
        "location:": "Time in view, by zone",
        "behaviour:": "Observed time, by behaviour",
        "scans:": "Visible scans, by behaviour",
    }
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
        style.value_axis(panel.xaxis, "share")
    style.legend(figure, {name: shades[name] for name in distinct(table["label"])}, "s")
    return figure


def _matrices(parts: dict[str, pl.DataFrame], title: str, rows: str, columns: str) -> Figure:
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


@styled
def association(table: pl.DataFrame) -> Figure:
    """The four measures with the most time."""
    order = table.sort(-pl.col("seconds").sum().over("measure"), "measure", maintain_order=True)
    parts = dict(list(split(order, "measure").items())[:4])
    return _matrices(parts, "Time with each partner, of the time observed", "animal", "partner")


@styled
def transitions(table: pl.DataFrame) -> Figure:
    parts = {f"{who}, {kind}": rows for (who, kind), rows in table.partition_by("animal", "kind", as_dict=True).items()}
    return _matrices(parts, "What comes next, of the changes that were seen", "from", "to")
