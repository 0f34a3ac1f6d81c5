"""The figures of `space-use`."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.core.tables import split
from behavgenome.stats import _style as style
from behavgenome.stats._style import ALERT, GREY, INK, distinct, short

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def divergence(days: pl.DataFrame) -> "Figure":
    """Each day's divergence from the control days, with the unusual days ringed."""
    animals, dates = split(days, "animal"), style.calendar(days["day"])
    figure, axes = style.panels(len(animals), "How far each day's use of the zones is from control days", 1, (9, 1.7))
    for panel, (animal, rows) in zip(axes, animals.items(), strict=False):
        x, y = style.places(rows["day"], dates), rows["kl"].to_numpy()
        panel.plot(x, y, color=style.UNSEEN, zorder=1)
        panel.scatter(x, y, s=12, c=[GREY if control else INK for control in rows["control"]], zorder=2)
        flagged = rows["unusual"].fill_null(False).to_numpy()
        panel.scatter(x[flagged], y[flagged], s=70, facecolors="none", edgecolors=ALERT)
        panel.set(title=short(animal), xlim=(-1, len(dates)), ylim=(0, 1.15 * (np.nanmax(y, initial=0) or 1)))
        style.value_axis(panel.yaxis, "KL, bits")
        style.name_axis(panel.xaxis, dates, 7)
    style.legend(figure, {"control day": GREY, "other day": INK, "unusual (ringed)": ALERT})
    return figure


def shares(table: pl.DataFrame) -> "Figure":
    """Each day's time in view, by zone."""
    table = table.group_by("animal", "day", "location", maintain_order=True).agg(pl.col("seconds").sum())
    table = table.with_columns(share=pl.col("seconds") / pl.col("seconds").sum().over("animal", "day"))
    animals, dates, zones = split(table, "animal"), style.calendar(table["day"]), distinct(table["location"])
    figure, axes = style.panels(len(animals), "Share of the time in view, by zone", 1, (9, 2))
    shades = style.label_colours(zones)
    for panel, (animal, rows) in zip(axes, animals.items(), strict=False):
        layers = np.nan_to_num(style.grid(rows, ("location", zones), ("day", dates), "share"))
        edges = (np.arange(len(dates))[:, None] + [-0.5, 0.5]).ravel()
        panel.stackplot(edges, layers.repeat(2, axis=1), colors=[shades[zone] for zone in zones], linewidth=0)
        panel.set(title=short(animal), xlim=(-0.5, len(dates) - 0.5), ylim=(0, 1))
        style.value_axis(panel.yaxis, "share")
        style.name_axis(panel.xaxis, dates, 7)
    style.legend(figure, {zone: shades[zone] for zone in zones}, "s")
    return figure


def occupancy(table: pl.DataFrame) -> "Figure":
    """Where the animals were, as the camera sees it: on control days first, and then on those of each event."""
    table = table.sort(pl.col("days") != "control", "days", "animal", maintain_order=True)
    maps = table.partition_by("animal", "days", as_dict=True)
    figure, axes = style.panels(len(maps), "Occupancy", 4, (2.3, 2.9))
    most = style.top(table["share"])
    for panel, ((animal, days), rows) in zip(axes, maps.items(), strict=False):
        cell, own = rows["cell"][0], table.filter(animal=animal)
        # A stray position far outside the cage would shrink the cage to a dot.
        ends = [np.quantile(own[axis], [0.001, 0.999], method="nearest") + np.array([0, cell]) for axis in "yx"]
        bins = [np.linspace(low, high, min(round((high - low) / cell), 200) + 1) for low, high in ends]
        cells = np.histogram2d(rows["y"] + cell / 2, rows["x"] + cell / 2, bins, weights=rows["share"].to_numpy())[0]
        extent = (*ends[1], *ends[0][::-1])
        image = style.heat(panel, cells, "magma_r", vmin=0, vmax=most, extent=extent, aspect="equal")
        panel.set(title=f"{short(animal, 20)}\n{short(days, 28)}", xticks=[], yticks=[])
        panel.spines[:].set(visible=True, color=GREY)
    if maps:
        figure.colorbar(
            image, ax=axes, shrink=0.6, format=style.percent_format(), label="of the time in view, in each cell"
        )
    return figure


def published(tukey: pl.DataFrame) -> "Figure":
    """The published comparison of event days with control days, as more locations are replaced at random."""
    animals, shades = split(tukey, "animal"), style.palette(tukey["event"])
    figure, axes = style.panels(len(animals), "Published test, which overstates the evidence", 3, (3.6, 2.8))
    for panel, (animal, rows) in zip(axes, animals.items(), strict=False):
        for event, own in split(rows, "event").items():
            panel.errorbar(own["noise"], own["difference"], 1.96 * own["se"], color=shades[event], marker="o")
        panel.axhline(0, color=GREY, linewidth=0.8)
        panel.set(title=short(animal), xlabel="Locations replaced", ylabel="KL above control days")
        style.value_axis(panel.xaxis, "share")
    style.legend(figure, {event: shades[event] for event in distinct(tukey["event"])})
    return figure
