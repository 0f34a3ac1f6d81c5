"""The errors that a user's input can cause."""

from collections.abc import Iterable
from difflib import get_close_matches

GIVE_FPS = "Give the video's frames a second: fps = 30 in the study file (with convert, --fps 30)"


class InputError(Exception):
    """Something that the user can put right: where it is, what is wrong, and the remedy."""

    def __init__(self, problem: str, remedy: str, file: object = None, row: int | None = None) -> None:
        super().__init__(problem, remedy, file, row)
        self.problem, self.remedy, self.file, self.row = problem, remedy, file, row

    def within(self, file: object) -> "InputError":
        """The same error, naming `file` unless it already names one."""
        self.file = self.file or file
        return self

    @property
    def is_about_settings(self) -> bool:
        """Whether the study has to change, and not the file. A remedy then spells out the setting: `fps = 30`."""
        return isinstance(self, SettingError) or " = " in self.remedy

    def __str__(self) -> str:
        place = "" if self.file is None else f"{self.file}{f', row {self.row}' if self.row else ''}: "
        return f"{place}{self.problem}. {self.remedy}."


class CellError(InputError):
    """A fault at one position of a column. Whoever knows the file adds its name and row."""

    def __init__(self, problem: str, remedy: str, index: int) -> None:
        super().__init__(problem, remedy)
        self.index = index


class SettingError(InputError):
    """A file that is sound, and a study that does not fit it. Going on without the file would hide the mistake."""


class CoarseError(SettingError):
    """Rows are further apart than a bin is long. `bin_ms` would do."""

    bin_ms = 0


def quote(value: object) -> str:
    """A user's value as it stands in a message: short, and with no control characters."""
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def listing(values: Iterable[object], most: int = 20) -> str:
    """The first few values, separated by commas."""
    items = [str(value) if str(value).isprintable() else quote(value) for value in values]
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more if items else "none"


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that `word` is probably a misspelling of."""
    lowered = {choice.casefold(): choice for choice in choices}
    found = get_close_matches(word.casefold(), lowered, n=1, cutoff=cutoff)
    return lowered[found[0]] if found else None


def counted(number: int, noun: str) -> str:
    """'1 clip', '1,200 clips'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def noted(notes: Iterable[str]) -> list[str]:
    """The lines in which a terminal shows notes."""
    return [f"Note: {note}" for note in notes]
