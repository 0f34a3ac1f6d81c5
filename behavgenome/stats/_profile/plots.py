"""The figures of `profile`."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from behavgenome.core.measures import SHARE
from behavgenome.core.tables import split
from behavgenome.core.timeline import HOUR
from behavgenome.stats import _style as style
from behavgenome.stats._data.observations import ALL, day_texts
from behavgenome.stats._style import GREY, INK, distinct, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def _scale(figure: "Figure", image: Any, axes: "Axes | list[Axes]", table: pl.DataFrame) -> None:
    unit = table["unit"][0]
    options: Any = {"format": style.percent_format()} if unit == SHARE else {}
    figure.colorbar(image, ax=axes, label=f"{short(table['measure'][0])} ({unit})", shrink=0.8, **options)


def _limits(values: pl.Series) -> dict[str, Any]:
    return {"vmin": float(values.drop_nulls().to_numpy().min(initial=0)), "vmax": style.top(values)}


def _band(panel: "Axes", x: np.ndarray, rows: pl.DataFrame, columns: tuple[str, str, str], shade: style.Colour) -> None:
    middle, low, high = (rows[column].to_numpy() for column in columns)
    panel.plot(x, middle, color=shade, marker=".", markersize=3)
    panel.fill_between(x, low, high, color=shade, alpha=0.2, linewidth=0)


def aligned(means: pl.DataFrame, cells: pl.DataFrame) -> "Figure":
    """One label and measure: the mean around the events, above a row for each event and animal."""
    roles, offsets = distinct(cells["role"]), sorted(distinct(cells["offset_s"]))
    width = offsets[1] - offsets[0] if len(offsets) > 1 else 60
    title = f"{short(cells['measure'][0])} around {short(cells['event'][0])}, with 95% intervals across events"
    figure, axes = style.panels(2 * len(roles), title, len(roles), (8 if len(roles) == 1 else 5.5, 2.8), sharex=True)
    for role, upper, lower in zip(roles, axes, axes[len(roles) :], strict=False):
        own, rows = means.filter(role=role), cells.filter(role=role)
        own = own.filter(animal=ALL) if ALL in own["animal"] else own
        x = (own["offset_s"].to_numpy() + width / 2) / 60
        _band(upper, x, own, ("control", "control_low", "control_high"), GREY)
        _band(upper, x, own, ("mean", "mean_low", "mean_high"), style.ALERT)
        upper.axvspan(0, float(np.median(rows["length_s"])) / 60, color=style.UNSEEN, alpha=0.5, zorder=0)
        upper.axvline(0, color=INK, linewidth=0.8)
        upper.set_title(f"{role.replace('_', ' ')}: {short(own['animal'][0])}")
        # The band of a bin with two events can be far wider than any value.
        values = rows["value"].drop_nulls().to_numpy()
        low, high = upper.get_ylim()
        upper.set_ylim(max(low, values.min(initial=0)), min(high, 1.05 * values.max(initial=0) or 1))
        style.value_axis(upper.yaxis, own["unit"][0])
        rows = rows.with_columns(row=pl.concat_str("animal", pl.col("start").str.slice(0, 16), separator=" "))
        names = distinct(rows["row"])
        extent = (offsets[0] / 60, (offsets[-1] + width) / 60, len(names) - 0.5, -0.5)
        values = style.grid(rows, ("row", names), ("offset_s", offsets), "value")
        image = style.heat(lower, values, extent=extent, **_limits(cells["value"]))
        lower.set_xlabel("Minutes from the event's start. Grey: not observed")
        style.name_axis(lower.yaxis, names, 10)
    _scale(figure, image, axes[-1], cells)
    style.legend(figure, {"events": style.ALERT, "control days": GREY})
    return figure


def _day_maps(table: pl.DataFrame, title: str, shades: str, limits: dict[str, Any]) -> "tuple[Figure, Any, list[Axes]]":
    """`table` has `animal`, `day`, `hour`, `hours` and `value`."""
    dates, width = style.calendar(table["day"]), table["hours"][0]
    table = table.with_columns(column=(pl.col("hour") / width).round().cast(pl.Int64))
    animals = split(table, "animal")
    columns = range(int(table["column"].sort()[0]), int(table["column"].sort()[-1]) + 1)
    figure, axes = style.panels(len(animals), title, 4, (3, 1.8 + 0.02 * min(len(dates), 100)), 24, sharey=True)
    for panel, (animal, rows) in zip(axes, animals.items(), strict=False):
        extent = (columns.start * width, columns.stop * width, len(dates) - 0.5, -0.5)
        cells = style.grid(rows, ("day", dates), ("column", columns), "value")
        image = style.heat(panel, cells, shades, extent=extent, **limits)
        panel.set(title=short(animal), xlabel="Hour of the day")
        style.name_axis(panel.yaxis, dates, 7)
    return figure, image, axes


def actogram(table: pl.DataFrame) -> "Figure":
    figure, image, axes = _day_maps(table, "Actograms. Grey: not observed", "viridis", _limits(table["value"]))
    _scale(figure, image, axes, table)
    return figure


def mean_day(table: pl.DataFrame) -> "Figure":
    animals, width = split(table, "animal"), table["hours"][0]
    few = len(animals) <= 4
    title = f"The mean day: {short(table['measure'][0])}"
    if few:
        title += ", with the middle half of the days"
    figure, (panel,) = style.panels(1, title, size=(8, 3.2))
    shades = named = style.palette(animals)
    if not few:
        together = table.group_by("hour", maintain_order=True).agg(pl.col("mean").mean()).sort("hour")
        shades, named = (
            {name: INK if name == ALL else "#cccccc" for name in [*animals, ALL]},
            {"each animal": "#cccccc", "their mean": INK},
        )
        animals[ALL] = together
    for animal, rows in animals.items():
        gaps = rows.filter(pl.col("hour").diff() > 1.5 * width).select(pl.col("hour") - width)
        line = pl.concat([rows, gaps], how="diagonal").sort("hour")
        band = ("lower_quartile", "upper_quartile") if few else ("mean", "mean")
        _band(panel, line["hour"].to_numpy() + width / 2, line, ("mean", *band), shades[animal])
    panel.set_xlabel("Hour of the day")
    style.value_axis(panel.yaxis, table["unit"][0])
    style.legend(figure, {name: shade for name, shade in named.items() if name != ALL})
    return figure


def by_state(table: pl.DataFrame) -> "Figure":
    """The distribution of a measure's mean over the bouts of each state."""
    animals, states = split(table, "animal"), sorted(distinct(table["state"]))
    title = f"{short(table['measure'][0])} in each bout: range, quartiles and median"
    figure, axes = style.panels(len(animals), title, 3, (4, 1 + 0.25 * min(len(states), 60)), sharex=True, sharey=True)
    colours = style.label_colours(states)
    for panel, (animal, rows) in zip(axes, animals.items(), strict=False):
        y, shades = style.places(rows["state"], states), [colours[state] for state in rows["state"]]
        panel.hlines(y, rows["lowest"].to_numpy(), rows["highest"].to_numpy(), color=GREY, linewidth=0.8)
        panel.hlines(y, rows["lower_quartile"].to_numpy(), rows["upper_quartile"].to_numpy(), color=shades, linewidth=8)
        panel.scatter(rows["median"].to_numpy(), y, s=14, facecolors="white", edgecolors=INK, zorder=3)
        panel.set(title=short(animal), ylim=(len(states) - 0.5, -0.5))
        style.name_axis(panel.yaxis, states)
        style.value_axis(panel.xaxis, rows["unit"][0])
    return figure


def correlation(table: pl.DataFrame) -> "Figure":
    """The sliding correlation by day, averaged over ten minutes or a bin, whichever is longer."""
    width = max(int((table["end"] - table["start"]).sort()[-1]), HOUR // 6)
    day = day_texts(table["chrom"])
    cells = table.group_by("animal", day=day, hour=pl.col("start") // width * width / HOUR, maintain_order=True)
    means = cells.agg(pl.col("value").mean()).with_columns(hours=width / HOUR)
    figure, image, axes = _day_maps(
        means, "Sliding correlation. Grey: not observed", "RdYlBu_r", {"vmin": -1, "vmax": 1}
    )
    figure.colorbar(image, ax=axes, label="Pearson's r", shrink=0.8)
    return figure
