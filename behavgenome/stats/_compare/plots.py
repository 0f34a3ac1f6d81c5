"""The figures of `compare`."""

from typing import TYPE_CHECKING

import polars as pl

from behavgenome.core.tables import split
from behavgenome.stats import _style as style
from behavgenome.stats._compare.factors import in_order
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._style import distinct, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _parts(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """The phases, or light and dark, where the study has them, and else the whole."""
    return parts if len(parts := table.filter(pl.col(column) != ALL)) else table


def values(table: pl.DataFrame) -> "Figure":
    """Each animal's value and each group's mean, by phase and light. Lines join an animal's conditions."""
    grouped, crossed = (table[name][0] if name in table else None for name in ("group_factor", "condition_factor"))
    title = "Each animal, and its group's mean"
    if grouped or crossed:
        title = f"Each animal and the mean, by {' and '.join(short(name) for name in (grouped, crossed) if name)}"
    if crossed:
        table = table.with_columns(phase="condition")
    rows = _parts(_parts(table.drop_nulls("value"), "phase"), "light").with_columns(pl.col("group").fill_null(ALL))
    words = (pl.col(name).replace(ALL, None).str.slice(0, 14) for name in ("phase", "light"))
    rows = rows.with_columns(
        when=pl.concat_str(words, separator="\n", ignore_nulls=True), at=pl.concat_str("phase", "light")
    )
    times, groups, measures = dict(rows["at", "when"].rows()), sorted(distinct(rows["group"])), split(rows, "measure")
    if grouped:
        groups = in_order(groups)
    if crossed:  # the first animal may lack a condition
        times = {at: times[at] for at in distinct(table["phase"] + table["light"]) if at in times}
    figure, axes = style.panels(len(measures), title, 3, (max(3.2, len(times)), 2.3))
    shades = style.palette(groups)
    for panel, (measure, own) in zip(axes, measures.items(), strict=False):
        for group, members in split(own, "group").items():
            x = style.places(members["at"], list(times)) + ((groups.index(group) + 0.5) / len(groups) - 0.5) * 0.7
            spread = (style.places(members["animal"], distinct(members["animal"])) + 0.5) / members["animal"].n_unique()
            points = members.with_columns(x=x + (spread - 0.5) * 0.4 / len(groups))
            panel.scatter(points["x"], points["value"], s=12, color=shades[group], alpha=0.6)
            for animal in points.partition_by("animal") if crossed else ():
                panel.plot(animal["x"], animal["value"], color=shades[group], alpha=0.3, linewidth=0.7)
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


def course(table: pl.DataFrame) -> "Figure":
    return style.lines_by_day(table, "Each group's mean by day, with its 95% interval", "group", "mean")
