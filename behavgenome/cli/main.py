"""The behavgenome command. Each command imports what it needs when it runs, which keeps --help quick."""

import gc
import os
import sys
from typing import Annotated

import typer

from behavgenome.cli import query, stats, study, video
from behavgenome.cli.pergola import pergola
from behavgenome.core import threads
from behavgenome.core.errors import InputError
from behavgenome.core.version import VERSION


def stage(name: str) -> None:
    """Do one task of the Nextflow pipeline in the working folder. Its job comes as JSON on standard input."""
    from behavgenome.workflow.nextflow.steps import STEPS

    if name not in STEPS:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(STEPS)}.")
    STEPS[name](sys.stdin.buffer.read())


app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)
for command in (
    study.demo,
    study.init,
    study.run,
    study.tracks,
    study.convert,
    query.intersect,
    query.view,
    study.report,
    query.export,
    query.locus,
    query.read,
    video.validate,
    study.simulate,
):
    app.command()(command)
app.add_typer(video.app)
app.command(add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(pergola)
app.add_typer(stats.app, name="stats")
app.command(hidden=True)(stage)


def _version(asked: bool) -> None:
    if asked:
        print(f"behavgenome {VERSION}")
        raise typer.Exit


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
def behavgenome(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Animal tracking and husbandry logs as genome tracks, for bedtools and IGV.

    A day is a chromosome, a millisecond a base, an animal a track. Start with: behavgenome demo
    """


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and take cores from the readers
    if any(name.startswith("SLURM_CPUS") for name in os.environ):  # polars sees any other limit by itself
        os.environ.setdefault("POLARS_MAX_THREADS", str(threads.cores()))
    gc.set_threshold(200_000)  # importing the libraries makes many objects and little garbage
    # UTF-8 as our files, whatever the locale. A pipe that closed, as `head` does, must show while typer can hush it.
    sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)  # type: ignore[union-attr]
    try:
        app(prog_name="behavgenome")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: the computer ran out of memory. Split the largest file, or use a longer window or bin_ms.")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{error.strerror or error}. Check the path, its permissions and the free space.")
    finally:
        gc.freeze()  # and collecting them at exit is wasted time
