"""The figures of `personality`, `pca` and `individuality`."""

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from behavgenome.core.tables import split
from behavgenome.stats import _style as style
from behavgenome.stats._sentences import FOUND
from behavgenome.stats._style import GREY, INK, distinct, short, styled


@styled
def scores(table: pl.DataFrame) -> Figure:
    """Each animal's score on each trait."""
    traits, animals = split(table, "trait"), distinct(table["animal"])
    figure, axes = style.panels(len(traits), "Trait scores", 7, (1.5, 1 + 0.15 * min(len(animals), 60)), sharey=True)
    for panel, (trait, rows) in zip(axes, traits.items(), strict=False):
        panel.scatter(rows["score"].to_numpy(), style.places(rows["animal"], animals), s=14, color=INK)
        panel.set(title=short(trait, 16), ylim=(len(animals) - 0.5, -0.5), axisbelow=True)
        panel.grid(axis="y", color=style.UNSEEN)
        style.name_axis(panel.yaxis, animals)
        style.value_axis(panel.xaxis, "")
    return figure


@styled
def correlations(table: pl.DataFrame) -> Figure:
    traits, measures = distinct(table["trait"]), distinct(table["measure"])
    title = "Spearman's rho. A star: stands out from chance after Holm's adjustment"
    figure, (panel,) = style.panels(1, title, size=(3 + 0.8 * len(traits), 1.2 + 0.3 * len(measures)))
    cells = style.grid(table, ("measure", measures), ("trait", traits), "rho")
    style.heat(panel, cells, "RdBu_r", vmin=-1.6, vmax=1.6)
    for trait, measure, rho, verdict in table["trait", "measure", "rho", "verdict"].drop_nulls().iter_rows():
        text = f"{rho:.2f}" + "*" * (verdict in FOUND)
        panel.text(traits.index(trait), measures.index(measure), text, ha="center", va="center")
    style.name_axis(panel.xaxis, traits, rotation=30, ha="right")
    style.name_axis(panel.yaxis, measures)
    return figure


@styled
def components(points: pl.DataFrame, trajectories: pl.DataFrame, loadings: pl.DataFrame) -> Figure:
    """The groups' paths through the sessions, over the individuals, beside what the axes are made of."""
    figure, (left, right) = style.panels(
        2, "Supervised PCA", 2, (5.5, max(4.4, 0.2 * len(loadings))), width_ratios=[2, 1]
    )
    shades = style.palette(trajectories["group"])
    for group, path in split(trajectories, "group").items():
        own = points.filter(group=group)
        left.scatter(own["pc1"], own["pc2"], s=10, color=shades[group], alpha=0.35, linewidths=0)
        left.plot(path["pc1"], path["pc2"], color=shades[group], marker="o", markersize=4)
        for session, x, y in path["session", "pc1", "pc2"].gather([0, -1]).iter_rows():
            left.annotate(short(session, 14), (x, y), (4, 4), textcoords="offset points", color=shades[group])
    first, second = (loadings[f"pc{n}_explained"][0] or 0 for n in (1, 2))
    left.set(xlabel=f"PC1, {first:.0%} of the medians' variance", ylabel=f"PC2, {second:.0%}")
    left.set_title("Each group's medians, from its first session to its last")
    y = np.arange(len(loadings))
    for column, shift, shade in (("pc1", -0.2, INK), ("pc2", 0.2, GREY)):
        right.barh(y + shift, loadings[column], 0.4, color=shade)
    right.set(title="Weights: PC1 black, PC2 grey", ylim=(len(y) - 0.5, -0.5))
    style.name_axis(right.yaxis, loadings["variable"].to_list())
    style.legend(figure, {group: shades[group] for group in distinct(trajectories["group"])})
    return figure


@styled
def accuracy(table: pl.DataFrame) -> Figure:
    cages, splits, models = split(table, "cage"), distinct(table["split"]), distinct(table["model"])
    figure, axes = style.panels(len(cages), "Telling cage mates apart, with 95% intervals across days", 2, (5.5, 2.2))
    shades = style.palette(models)
    for panel, (cage, rows) in zip(axes, cages.items(), strict=False):
        rows = rows.drop_nulls("accuracy")
        for model, own in split(rows, "model").items():
            y = style.places(own["split"], splits) + 0.24 * models.index(model) - 0.12
            panel.hlines(y, own["low"], own["high"], color=shades[model])
            panel.scatter(own["accuracy"], y, color=shades[model], clip_on=False)
            panel.scatter(own["chance"], y, color=GREY, marker="|", s=120)
        panel.set(title=short(cage), xlim=(0, 1), ylim=(len(splits) - 0.5, -0.5), xlabel="Balanced accuracy")
        style.name_axis(panel.yaxis, splits)
        style.value_axis(panel.xaxis, "share")
    style.legend(figure, {model: shades[model] for model in models} | {"chance": GREY})
    return figure
