"""What all figures share: their look, their panels, and being saved the same way every time.

matplotlib is slow to import, so it is imported here, where a figure is drawn, and by no module of figures.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from behavgenome.core import colours
from behavgenome.core.measures import SHARE
from behavgenome.core.tables import split
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._sentences import printable
from behavgenome.store.build import Build

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


Colour = str
GREY, INK, ALERT, UNSEEN = "#9a9a9a", "#222222", "#d55e00", "#e6e6e6"
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "figure.titlesize": 11,
    "figure.labelsize": 9,
    "legend.frameon": False,
    "text.parse_math": False,  # a label may hold dollar signs
    "axes.formatter.useoffset": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "behavgenome",
}


def drawn(draw: Callable[[], "Figure"]) -> "Figure":
    """A figure in our style, for the caller to show or change."""
    import matplotlib

    with matplotlib.rc_context(_STYLE):
        return draw()


def write_figure(build: Build, name: str, draw: Callable[[], "Figure"]) -> None:
    """Draw it in our style, and save it under figures/ as SVG and PNG."""
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the SVG keeps the text, and a browser has the font
        figure = draw()
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)  # or each save lays it out again
        figure.savefig(build.path(f"figures/{name}.svg"), format="svg", dpi=130, metadata={"Date": None})
        figure.savefig(build.path(f"figures/{name}.png"), format="png", dpi=130, pil_kwargs={"compress_level": 3})


def short(text: object, most: int = 32) -> str:
    text = printable(str(text))
    return text if len(text) <= most else f"{text[: most - 1]}\u2026"


def _hex(rgb: Sequence[int]) -> Colour:
    return f"#{bytes(rgb).hex()}"


def label_colours(*kinds: Iterable[str]) -> dict[str, Colour]:
    """Colours for zones, behaviours or states."""
    return {label: _hex(rgb) for label, rgb in colours.apart(*kinds).items()}


def palette(names: Iterable[str]) -> dict[str, Colour]:
    """Colours for animals or groups."""
    ordered = sorted(set(names) - {ALL})
    return {ALL: INK} | {n: _hex(rgb) for n, rgb in zip(ordered, colours.series(len(ordered)), strict=True)}


def panels(
    count: int, title: str, columns: int = 3, size: tuple[float, float] = (3.4, 2.4), most: int = 12, **options: Any
) -> "tuple[Figure, list[Axes]]":
    """At most `most` of the `count` that are asked for; the title says if there are more."""
    from matplotlib.figure import Figure

    shown = min(max(count, 1), most)
    columns = min(columns, shown)
    rows = -(-shown // columns)
    figure = Figure((max(columns * size[0], 7), rows * size[1] + 0.9), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).ravel())
    for spare in axes[shown:]:
        spare.remove()
    figure.suptitle(title + (f" (the first {shown} of {count})" if count > shown else ""))
    return figure, axes[:shown]


def legend(figure: "Figure", entries: Mapping[str, Colour], marker: str = "o") -> None:
    from matplotlib.lines import Line2D

    handles = [Line2D([], [], color=shade, marker=marker, linestyle="none") for shade in entries.values()]
    columns = max(min(len(handles), int(figure.get_figwidth() // 1.7)), 1)
    figure.legend(handles[:24], [short(name, 24) for name in entries][:24], loc="outside lower center", ncols=columns)


def percent_format() -> Any:
    """Shows shares as percentages, on an axis or a colour bar."""
    from matplotlib.ticker import FuncFormatter

    return FuncFormatter(lambda share, _: f"{share * 100:.6g}%")


def value_axis(axis: Any, unit: str) -> None:
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if unit == SHARE:
        axis.set_major_formatter(percent_format())
    else:
        axis.set_label_text(unit)


def name_axis(axis: Any, names: Sequence[object], most: int = 60, **options: Any) -> None:
    """Names at 0, 1, 2 and so on, thinned to at most `most`."""
    step = -(-len(names) // most) or 1
    axis.set_ticks(range(0, len(names), step), [short(name) for name in names[::step]], **options)


def distinct(column: pl.Series) -> list[Any]:
    return column.drop_nulls().unique(maintain_order=True).to_list()


def calendar(days: pl.Series) -> list[str]:
    """Every day from the first to the last, so that a gap shows as one; then the recordings with no date."""
    dates = days.str.to_date("%Y-%m-%d", strict=False)
    known = dates.drop_nulls().sort()
    every = pl.date_range(known[0], known[-1], eager=True).cast(pl.String).to_list() if len(known) else []
    return [*every, *days.filter(dates.is_null()).unique().sort()]


def places(column: pl.Series, order: Sequence[Any]) -> np.ndarray:
    """Where each value stands in `order`."""
    return column.replace_strict(list(order), range(len(order)), return_dtype=pl.Int64).to_numpy()


def grid(
    table: pl.DataFrame, rows: tuple[str, Sequence[Any]], columns: tuple[str, Sequence[Any]], value: str
) -> np.ndarray:
    """One column of a tidy table as a matrix, with NaN where it has no row."""
    cells = np.full((len(rows[1]), len(columns[1])), np.nan)
    cells[tuple(places(table[name], order) for name, order in (rows, columns))] = table[value].to_numpy()
    return cells


def heat(axes: "Axes", cells: np.ndarray, shades: str = "viridis", **options: Any) -> Any:
    """Grey is time that nobody observed."""
    import matplotlib

    scale = matplotlib.colormaps[shades].with_extremes(bad=UNSEEN)
    return axes.imshow(cells, cmap=scale, interpolation="nearest", **{"aspect": "auto", **options})


def top(values: pl.Series) -> float:
    """The end of a colour scale, which a few extreme values do not stretch."""
    return float(values.quantile(0.99) or values.drop_nulls().to_numpy().max(initial=0) or 1)


def nothing(axes: "Axes", text: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes, wrap=True)


def lines_by_day(table: pl.DataFrame, title: str, series: str, value: str) -> "Figure":
    """A panel for each measure, with a line for each `series`, and a band if `value` has _low and _high columns."""
    measures, dates, names = split(table, "measure"), calendar(table["day"]), sorted(distinct(table[series]))
    figure, axes = panels(len(measures), title, 2, (5, 1.9))
    shades = palette(names)
    for panel, (measure, own) in zip(axes, measures.items(), strict=False):
        lines, *band = (grid(own, (series, names), ("day", dates), c) for c in own.columns if c.startswith(value))
        for at, name in enumerate(names):
            panel.plot(lines[at], color=shades[name], marker=".", markersize=3, linewidth=1)
            if band:
                panel.fill_between(
                    np.arange(len(dates)), band[0][at], band[1][at], color=shades[name], alpha=0.2, linewidth=0
                )
        panel.set_title(short(measure))
        name_axis(panel.xaxis, dates, 4)
        value_axis(panel.yaxis, own["unit"][0])
    legend(figure, {name: shades[name] for name in names})
    return figure
