"""Sizes past which input is refused. Each is far above real use, so passing one means a typo or a wrong column."""

from behavgenome.core.errors import InputError

DAYS = 7320  # from a study's first day to its last
CLIP_DAYS = 400  # from a clip's start to its last row
UNDATED = 50_000  # recordings with no date; a bigWig's list of chromosomes holds 65,535
ANIMALS = 2000
PAIRS = 20_000  # with tracks of their own
LABELS = 5000  # of one source of behaviour
YEARS = range(1970, 2101)
COORDINATE = 1e9  # further out, a number is a tracker's mark for "not found"
VALUE = 1e18  # of a behaviour; sums of them must fit a bigWig's 32-bit numbers
ROWS = 200_000_000  # of one file, or of one track
FILE_BYTES = 8 * 2**30  # one file, unpacked
ARRAY_BYTES = 64 * 2**30  # in an HDF5 file, which is read a track at a time
PACKING = 50  # unpacked over packed size, past 256 MB; tables pack about ten times
LINE_BYTES = 2**21  # the header of 100 animals with 100 keypoints each takes about half of it
CELLS = 5_000_000  # in the rectangle around a sheet's values, if most are empty
HEADER_ROWS = 100  # rows above a table's header


def check(count: int, most: int, what: str, remedy: str, file: object = None) -> None:
    if count > most:
        raise InputError(f"there are {count:,} {what}, over the limit of {most:,}", remedy, file)


def check_range(least: float, most: float = 1e9, /, **numbers: float | None) -> None:
    """Each number is named as its option is. None was not given."""
    for name, value in numbers.items():
        if value is not None and not least <= value <= most:
            raise InputError(f"{name} is {value}", f"Use a number from {least:,.10g} to {most:,.10g}")
