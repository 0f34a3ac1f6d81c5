"""Pergola's options, under its long names."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from behavgenome.core.errors import InputError, listing, quote

CHOICES = {
    "format": ("bed", "gff", "bedGraph"),
    "track_actions": ("split_all", "join_all", "join_odd", "join_even"),
    "data_types_actions": ("all", "one_per_channel"),
    "starting_phase": ("light", "dark"),
}


@dataclass(frozen=True)
class Options:
    format: str = "bed"
    output_file_name: str | None = None
    field_separator: str | None = None
    no_header: bool = False
    fields_read: Sequence[str] = ()
    tracks: Sequence[str | int] = ()
    data_types_list: Sequence[str] = ()
    min_time: float | None = None
    max_time: float | None = None
    list: Sequence[str | int] = ()
    range: str | None = None
    track_actions: str = "split_all"
    data_types_actions: str = "one_per_channel"
    relative_coord: bool = False
    multiply_intervals: float = 1
    intervals_gen: bool = False
    interval_step: int | None = None
    window_size: int | None = None
    window_mean: bool = False
    value_mean: bool = False
    no_track_line: bool = False
    bed_label: bool = False
    color_file: str | None = None
    no_genome: bool = False
    no_phases: bool = False
    starting_phase: Literal["light", "dark"] = "light"
    shift: int = 0

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"there is no {name} {quote(getattr(self, name))}", f"Use {listing(choices)}")
        if bool(self.list) + bool(self.range) + (self.track_actions != "split_all") > 1:
            raise InputError("-l, -r and -a each say which tracks to join", "Give one of them")
        if self.interval_step and not self.intervals_gen:
            raise InputError("-ns is the step of the intervals that -n makes", "Add -n")
        for name in ("multiply_intervals", "interval_step", "window_size", "shift"):
            if (getattr(self, name) or 0) < 0 or not self.multiply_intervals:
                raise InputError(f"{name} is {getattr(self, name)}", "Give a positive number")
