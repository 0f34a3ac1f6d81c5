"""The figure of data quality."""

import polars as pl
from matplotlib.figure import Figure

from behavgenome.core.tables import split
from behavgenome.view.plots import style
from behavgenome.view.plots.style import distinct, styled

_MOST_NAMES = 24


@styled
def by_day(table: pl.DataFrame) -> Figure:
    """A row for each camera or animal, and a column for each day."""
    parts, dates = split(table, "panel"), style.calendar(table["day"])
    heights = [0.5 + 0.16 * min(rows["name"].n_unique(), _MOST_NAMES) for rows in parts.values()]
    size = (9, 0.55 + sum(heights) / len(heights))
    figure, axes = style.panels(len(parts), "Each day's data. Grey: none", 1, size, height_ratios=heights)
    for panel, (title, rows) in zip(axes, parts.items(), strict=True):
        names, unit = distinct(rows["name"]), rows["unit"][0]
        cells = style.grid(rows, ("name", names), ("day", dates), "value")
        image = style.heat(panel, cells, vmin=0, vmax=1 if unit == "share" else None)
        style.value_axis(figure.colorbar(image, ax=panel, aspect=6, pad=0.02).ax.yaxis, unit)
        style.name_axis(panel.yaxis, names, _MOST_NAMES)
        style.name_axis(panel.xaxis, dates, 6)
        panel.set_title(title)
    return figure
