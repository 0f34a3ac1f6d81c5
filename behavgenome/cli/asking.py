"""Commands that answer a question about an output folder."""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from behavgenome.cli.options import Folder


def intersect(
    out: Folder,
    event: Annotated[str, Option(metavar="LABEL", help="The label of the events.")],
    track: Annotated[str, Option(metavar="NAME", help="BM/location, or location for every animal.")],
    before: Annotated[str, Option(metavar="LENGTH", help="Start this long before each event: 30min.")] = "0",
    after: Annotated[str, Option(metavar="LENGTH", help="End this long after each event: 2h.")] = "0",
    invert: Annotated[bool, Option("--invert", help="The time outside the events instead.")] = False,
    table: Annotated[bool, Option("--table", help="A row for each event, animal and label.")] = False,
    split: Annotated[bool, Option("--split", help="A table with before, during and after apart.")] = False,
    role: Annotated[
        Literal["subject", "cage_mate", "any"],
        Option(help="The animal's own events, its cage mates', or both."),
    ] = "subject",
) -> None:
    """Show what a track holds during events, as BED or a table."""
    from behavgenome.formats import tsv
    from behavgenome.pipeline import intersect as asking

    question = asking.Question(event, track, before, after, invert, split, role)
    if table or split:
        sys.stdout.write(tsv.render(asking.summary(out, question)))
    else:
        asking.write_records(out, question, sys.stdout.buffer)


def locus(
    out: Folder,
    when: Annotated[
        list[str],
        Argument(metavar="WHEN", help="2022-05-12 09:00, the same with 'to 09:30', or d20220512:32400001."),
    ],
) -> None:
    """Turn a clock time into a locus and back, with its clips."""
    from behavgenome.pipeline.locus import describe, find

    print(describe(find(out, " ".join(when))))
