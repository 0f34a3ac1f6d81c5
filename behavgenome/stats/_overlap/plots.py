"""The figures of `overlap`."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from behavgenome.stats import _style as style
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._overlap.sentences import ranked
from behavgenome.stats._sentences import FOUND
from behavgenome.stats._style import ALERT, GREY, INK, distinct, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


_LEAST, _MOST = 1 / 8, 8
_QUESTION = ["event", "animal", "role", "window", "measure"]
_RATIO = "Times the value on control days, with its 95% interval. Filled: stands out from chance (q \u2264 0.05)"


def _ratios(axes: "Axes", rows: pl.DataFrame, y: np.ndarray, shade: style.Colour) -> None:
    """An interval with no bound runs off the side."""
    low, high = (
        rows[n].fill_null(end).clip(_LEAST / 2, _MOST * 2) for n, end in (("ratio_low", 0), ("ratio_high", 99))
    )
    shown = rows["ratio"].is_not_null().to_numpy()
    axes.hlines(y[shown], low.filter(shown), high.filter(shown), color=shade, linewidth=1.2)
    faces = [shade if verdict in FOUND else "white" for verdict in rows["verdict"]]
    x = rows["ratio"].clip(_LEAST, _MOST).to_numpy()
    axes.scatter(x, y, s=22, facecolors=faces, edgecolors=[shade], zorder=3)


def _ratio_axis(axes: "Axes") -> None:
    axes.set_xscale("log")
    axes.set_xlim(_LEAST / 1.2, _MOST * 1.2)
    axes.set_xticks([1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8], ["\u22641/8", "1/4", "1/2", "1", "2", "4", "\u22658"])
    axes.set_xticks([], minor=True)
    axes.axvline(1, color=GREY, linewidth=0.8, zorder=0)


def _title(event: str, animal: str, role: str, window: str, measure: str) -> str:
    event = short(event, 24) if role == "subject" else f"mate's {short(event, 24)}"
    return f"{event}, {window.replace('_', ' ')}: {short(animal, 16)}, {short(measure)}"


def strongest(table: pl.DataFrame, most: int = 16) -> "Figure":
    """The primary questions and the clearest results, of all event labels."""
    rows = ranked(table).head(most)
    title = f"The {len(rows)} clearest of {table['p'].count():,} tests"
    if table["primary"].any():
        title += ", primary questions first"
    figure, (axes,) = style.panels(1, title, size=(9, 0.6 + 0.25 * max(len(rows), 4)))
    if rows.is_empty():
        style.nothing(axes, "Nothing could be tested. The table's notes say why.")
        return figure
    _ratios(axes, rows, np.arange(len(rows)), INK)
    _ratio_axis(axes)
    axes.set_yticks(range(len(rows)), [_title(*row) for row in rows.select(_QUESTION).rows()])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    figure.supxlabel(_RATIO)
    return figure


def forest(table: pl.DataFrame) -> "Figure":
    """Every measure and window of one event label. With many animals, it shows them together only."""
    few = table["animal"].n_unique() <= 5 or ALL not in table["animal"]
    rows = table.drop_nulls("measure").filter(few | (pl.col("animal") == ALL))
    measures, animals = distinct(rows["measure"]), distinct(rows["animal"])
    parts, shades = rows.partition_by("role", "window", as_dict=True), style.palette(animals)
    height = 0.7 + len(measures) * max(0.09 * len(animals), 0.22)
    figure, axes = style.panels(
        len(parts), short(table["event"][0], 60), table["window"].n_unique(), (3.5, height), sharey=True
    )
    for panel, ((role, window), part) in zip(axes, parts.items(), strict=False):
        panel.set_title(f"{str(role).replace('_', ' ')}, {str(window).replace('_', ' ')}")
        present = distinct(part["animal"])
        for at, animal in enumerate(present):
            if len(own := part.filter(animal=animal).drop_nulls("p")):
                y = style.places(own["measure"], measures) + ((at + 0.5) / len(present) - 0.5) * 0.7
                _ratios(panel, own, y, shades[animal])
        if part["p"].count() == 0:
            panel.text(0.5, 0.5, "not tested", ha="center", transform=panel.transAxes, backgroundcolor="white")
        _ratio_axis(panel)
        panel.set_xlabel("Times the control value")
        style.name_axis(panel.yaxis, measures)
        panel.set_ylim(len(measures) - 0.5, -0.5)
    style.legend(figure, {animal: shades[animal] for animal in animals})
    figure.suptitle(f"{short(table['event'][0], 60)}\n95% intervals. Filled: stands out from chance (q \u2264 0.05)")
    return figure


def single_events(table: pl.DataFrame, singles: pl.DataFrame, most: int = 4) -> "Figure":
    """Each event against the range of its control days, for the clearest questions about single animals."""
    order = ranked(table.filter(pl.col("animal") != ALL))
    turn = pl.int_range(pl.len()).over("event")  # each label has its turn, so that a rare one shows too
    questions = order.sort(~pl.col("primary"), turn, maintain_order=True).head(most).select(_QUESTION).to_dicts()
    figure, axes = style.panels(len(questions), "Single events, chosen as the clearest of many", 2, (5, 2.3))
    if not questions:
        style.nothing(axes[0], "No event has control days to set it against.")
        return figure
    for panel, question in zip(axes, questions, strict=False):
        rows = singles.filter(**question)
        x = np.arange(len(rows))
        width = min(14, 180 / len(rows))
        panel.vlines(
            x, rows["usual_low"].to_numpy(), rows["usual_high"].to_numpy(), color=style.UNSEEN, linewidth=width
        )
        panel.scatter(x, rows["expected"].to_numpy(), marker="_", s=width**2, color=GREY, zorder=2)
        shades = [ALERT if outside else INK for outside in rows["outside"]]
        panel.scatter(x, rows["observed"].to_numpy(), s=min(22, 4 * width), c=shades, zorder=3)
        panel.set_title(_title(*question.values()))
        panel.set_xlim(-0.7, len(rows) - 0.3)
        style.name_axis(panel.xaxis, rows["start"].str.slice(0, 10).to_list(), 4)
        style.value_axis(panel.yaxis, rows["unit"][0])
    style.legend(figure, {"range of control days": style.UNSEEN, "event within it": INK, "event outside it": ALERT})
    return figure
