"""Commands that answer a question about an output folder."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from behavgenome.cli.options import Folder, Fps, MappingName, Start, Times, Timezone, progress


def intersect(
    out: Folder,
    track: Annotated[
        str, Option(metavar="NAME", help="BM/location, location for every animal, or BM/behaviour:LABEL.")
    ],
    event: Annotated[str | None, Option(metavar="LABEL", help="The label of the events.")] = None,
    against: Annotated[str | None, Option(metavar="NAME", help="Another track, in place of events.")] = None,
    before: Annotated[str, Option(metavar="LENGTH", help="Start this long before each event: 30min.")] = "0",
    after: Annotated[str, Option(metavar="LENGTH", help="End this long after each event: 2h.")] = "0",
    invert: Annotated[bool, Option("--invert", help="The time outside the events instead.")] = False,
    table: Annotated[bool, Option("--table", help="A row for each event, animal and label.")] = False,
    split: Annotated[bool, Option("--split", help="A table with before, during and after apart.")] = False,
    total: Annotated[bool, Option("--total", help="A table summed over the events.")] = False,
    rest: Annotated[bool, Option("--rest", help="With --total, add rows for the rest of the time.")] = False,
    role: Annotated[
        Literal["subject", "cage_mate", "any"], Option(help="The animal's own events, its cage mates', or both.")
    ] = "subject",
) -> None:
    """Show what a track holds during events, as BED or a table."""
    from behavgenome.formats import tsv
    from behavgenome.workflow.query.intersection import records_text, summary
    from behavgenome.workflow.query.question import Question

    question = Question(event, track, against, before, after, invert, split, total, role, rest)
    sys.stdout.write(tsv.render(summary(out, question)) if table or split or total else records_text(out, question))


def view(
    out: Folder,
    port: Annotated[int | None, Option(metavar="NUMBER", help="By default 8765, or the next free one.")] = None,
    open_browser: Annotated[bool, Option("--open/--no-open", help="Open the page in your web browser.")] = True,
) -> None:
    """Show the tracks in a web browser, in clock time."""
    from behavgenome.web.app import view as serve

    with serve(out, port=port) as viewer, suppress(KeyboardInterrupt):
        print(f"{viewer}\nOnly this computer can reach it, and only at that address. Press Ctrl+C to stop.", flush=True)
        if open_browser:
            viewer.open()
        viewer.wait()


def read(
    file: Annotated[Path, Argument(metavar="FILE", help="BED, bedGraph, bigWig, GFF, or a table of behaviour.")],
    timezone: Timezone = None,
    mapping: MappingName = None,
    start: Start = None,
    fps: Fps = None,
    times: Times = None,
) -> None:
    """Print a track or behavioural file with clock times."""
    from behavgenome.formats import tsv
    from behavgenome.workflow.files import rows

    sys.stdout.write(tsv.render(rows(file, timezone, mapping=mapping, start=start, fps=fps, times=times), decimals=9))


def export(
    out: Folder,
    nwb: Annotated[bool, Option("--nwb", help="An NWB file for each session or day, in OUT/nwb.")] = False,
) -> None:
    """Write an output folder's data in another format."""
    from behavgenome.workflow.exporting.command import export as write

    print(write(out, nwb=nwb, progress=progress))


def locus(
    out: Folder,
    when: Annotated[
        list[str], Argument(metavar="WHEN", help="2022-05-12 09:00, the same with 'to 09:30', or d20220512:32400001.")
    ],
) -> None:
    """Turn a clock time into a locus and back, with its clips."""
    from behavgenome.store.clip_times import describe, find

    print(describe(find(out, " ".join(when))))
