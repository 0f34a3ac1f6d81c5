"""Numbers that a user types, checked against their range."""

from behavgenome.core.errors import InputError


def check_range(least: float, most: float = 1e9, /, **numbers: float | None) -> None:
    """Each number is named as its option is. None was not given."""
    for name, value in numbers.items():
        if value is not None and not least <= value <= most:
            raise InputError(f"{name} is {value}", f"Use a number from {least:,.10g} to {most:,.10g}")
