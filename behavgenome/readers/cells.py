"""Columns of text as numbers."""

import re
from collections.abc import Sequence

import polars as pl

from behavgenome.core.errors import CellError, quote

_NUMBER = re.compile(r"[-+]?(\d*|\d{1,3}([.,\s']\d{3})+)([.,]\d*)?(e[-+]?\d+)?", re.IGNORECASE)
_MISSING = ["na", "n/a", "nan", "null", "none", "-", "#n/a", "<na>"]


def _with_points(text: pl.Series, commas_separate: bool) -> pl.Series:
    """Settle from the whole column whether a comma marks decimals or thousands."""
    if text.str.contains(r"\.\d{3}[.,]").any():
        text = text.str.replace_all(r"\.(\d{3})\b", "$1")
    with_comma = text.filter(text.str.contains(",", literal=True))
    if with_comma.is_empty():
        return text
    grouped = with_comma.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$").all()
    if grouped and text.str.contains(r"\.|,.*,").any():
        return text.str.replace_all(",", "", literal=True)
    if grouped and commas_separate:
        raise CellError(
            f"the comma in {quote(with_comma[0])} could mark decimals or thousands",
            "Write numbers with a decimal point and no thousands mark",
            text.index_of(with_comma[0]) or 0,
        )
    return text.str.replace(",", ".", literal=True)


def numbers(text: pl.Series, column: str, commas_separate: bool = False) -> pl.Series:
    """Numbers, with the usual spellings of 'missing' as nulls. Anything else is an error."""
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        text = text.set(text.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
        plain = text.str.normalize("NFKC").str.replace("\u2212", "-").str.replace_all(r"[\s'\u2019](\d{3})\b", "$1")
        values = _with_points(plain, commas_separate).cast(pl.Float64, strict=False)
    if (index := (values.is_null() & text.is_not_null()).index_of(True)) is not None:
        raise CellError(f"{column} is {quote(text[index])}, not a number", "Correct it, or leave it empty", index)
    return values


def are_numbers(text: pl.Series | Sequence[str]) -> bool:
    """Whether a column that could hold numbers or clock times holds numbers, going by most of its top."""
    top = first(text)
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in top) > len(top)


def first(text: pl.Series | Sequence[str]) -> Sequence[str]:
    return text.drop_nulls().head(100).to_list() if isinstance(text, pl.Series) else text
