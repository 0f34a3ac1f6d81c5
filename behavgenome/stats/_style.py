"""What all figures share: their look, their panels, and being saved the same way every time."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from typing import IO, Any, ParamSpec

import matplotlib
import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from behavgenome.core import colours
from behavgenome.stats._data.observations import ALL
from behavgenome.stats._data.signals import SHARE
from behavgenome.stats._sentences import printable

Arguments = ParamSpec("Arguments")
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


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def drawn(*arguments: Arguments.args, **options: Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(_STYLE):
            return draw(*arguments, **options)

    return drawn


def save(figure: Figure, target: Path | IO[bytes], kind: str) -> None:
    """As `svg` or `png`."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the SVG keeps the text, and a browser has the font
        if layout := figure.get_layout_engine():
            layout.execute(figure)
            figure.set_layout_engine(None)  # or each save lays it out again
        options: Any = {"metadata": {"Date": None}} if kind == "svg" else {"pil_kwargs": {"compress_level": 3}}
        figure.savefig(target, format=kind, dpi=130, **options)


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
) -> tuple[Figure, list[Axes]]:
    """At most `most` of the `count` that are asked for; the title says if there are more."""
    shown = min(max(count, 1), most)
    columns = min(columns, shown)
    rows = -(-shown // columns)
    figure = Figure((max(columns * size[0], 7), rows * size[1] + 0.9), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).ravel())
    for spare in axes[shown:]:
        spare.remove()
    figure.suptitle(title + (f" (the first {shown} of {count})" if count > shown else ""))
    return figure, axes[:shown]


def legend(figure: Figure, entries: Mapping[str, Colour], marker: str = "o") -> None:
    handles = [Line2D([], [], color=shade, marker=marker, linestyle="none") for shade in entries.values()]
    columns = max(min(len(handles), int(figure.get_figwidth() // 1.7)), 1)
    figure.legend(handles[:24], [short(name, 24) for name in entries][:24], loc="outside lower center", ncols=columns)


def percent(share: float, _: object = None) -> str:
    return f"{share * 100:.6g}%"


def value_axis(axis: Any, unit: str) -> None:
    axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if unit == SHARE:
        axis.set_major_formatter(percent)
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
    return column.replace_strict(list(order), range(len(order)), return_dtype=pl.Int64).to_numpy()


def grid(
    table: pl.DataFrame, rows: tuple[str, Sequence[Any]], columns: tuple[str, Sequence[Any]], value: str
) -> np.ndarray:
    """One column of a tidy table as a matrix, with NaN where it has no row."""
    cells = np.full((len(rows[1]), len(columns[1])), np.nan)
    cells[tuple(places(table[name], order) for name, order in (rows, columns))] = table[value].to_numpy()
    return cells


def heat(axes: Axes, cells: np.ndarray, shades: str = "viridis", **options: Any) -> Any:
    """Grey is time that nobody observed."""
    scale = matplotlib.colormaps[shades].with_extremes(bad=UNSEEN)
    return axes.imshow(cells, cmap=scale, interpolation="nearest", **{"aspect": "auto", **options})


def top(values: pl.Series) -> float:
    """The end of a colour scale, which a rare leap does not stretch."""
    return float(values.quantile(0.99) or values.drop_nulls().to_numpy().max(initial=0) or 1)


def nothing(axes: Axes, text: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, text, ha="center", va="center", transform=axes.transAxes, wrap=True)
