"""Pergola's flags. They take several values and have two-letter short names, which only argparse allows."""

import sys
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from typer import Context

from behavgenome.core.version import VERSION
from behavgenome.workflow.compat.options import CHOICES

_SWITCH, _MANY = {"action": "store_true"}, {"nargs": "+"}
_FLAGS: tuple[tuple[str, dict[str, Any], str], ...] = (
    ("-i --input", {**_MANY, "required": True}, "tables, workbooks, ISA-Tab investigations or JAABA files"),
    ("-m --mapping_file", {"required": True}, "a mapping file, or a ready-made one"),
    ("-f --format", {"type": lambda text: text.lower().replace("graph", "Graph")}, "of the tracks; bed by default"),
    ("-o --output_file_name", {}, "a prefix for the tracks' names"),
    ("-fs --field_separator", {}, "found by itself if left out"),
    ("-nh --no_header", _SWITCH, "the table has no header"),
    ("-s -fr --fields_read", _MANY, "the columns to read or, with -nh, their names"),
    ("-t --tracks", _MANY, "keep these tracks"),
    ("-dl --data_types_list", _MANY, "keep these data types"),
    ("-min --min_time", {"type": float}, "keep rows from this time"),
    ("-max --max_time", {"type": float}, "keep rows up to this time"),
    ("-l --list", _MANY, "join these tracks"),
    ("-r --range", {}, "join the tracks in this range: 1-4"),
    ("-a -ta --track_actions", {}, "join all, odd or even tracks"),
    ("-d --data_types_actions", {}, "join the data types, or keep a file for each"),
    ("-e -rel --relative_coord", _SWITCH, "the first time becomes 0"),
    ("-mi --multiply_intervals", {"type": float}, "multiply the times"),
    ("-n -int --intervals_gen", _SWITCH, "make intervals from time points"),
    ("-ns -int_s --interval_step", {"type": int}, "of this length"),
    ("-w --window_size", {"type": int}, "bedGraph sums for each window, shared out by overlap"),
    ("-wm --window_mean", _SWITCH, "divided by the window's length"),
    ("-vm --value_mean", _SWITCH, "divided by the window's number of items"),
    ("-nt --no_track_line", _SWITCH, "write no track line"),
    ("-bl --bed_label", _SWITCH, "the data type is the BED name"),
    ("-c --color_file", {}, "lines of a data type and a colour"),
    ("-ng --no_genome", _SWITCH, "write no FASTA and no sizes"),
    ("-np --no_phases", _SWITCH, "write no phases"),
    ("-sp --starting_phase", {}, "the first phase of 12 hours"),
    ("-sh --shift", {"type": int}, "the first phase ends at this time"),
)


def pergola(context: Context) -> None:
    """Take Pergola's own flags, and write its files."""
    parser = ArgumentParser(prog="behavgenome pergola", description=pergola.__doc__, argument_default=SUPPRESS)
    parser.add_argument("-v", "--version", action="version", version=f"behavgenome {VERSION}")
    for names, settings, meaning in _FLAGS:
        choices = CHOICES.get(names.partition("--")[2])
        settings = settings | {"choices": choices} if choices else settings
        parser.add_argument(*names.split(), help=meaning, **settings)
    flags = vars(parser.parse_args(context.args))
    from behavgenome.workflow.compat.command import pergola as run

    written = run(**flags)
    print(f"Wrote {len(written)} files.", file=sys.stderr)
    if "no_genome" not in flags and not any(path.suffix == ".fa" for path in written):
        print("Note: the times run too high for a FASTA file. Add -e to count them from 0.", file=sys.stderr)
