"""The `stats` commands. Each is made from an analysis's public function: its parameters, their types and its docstring.

A command prints its findings, and writes tables to OUT/stats and figures to OUT/figures.
"""

import inspect
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer
from typer.core import TyperGroup
from typer.main import get_command

from behavgenome.cli.options import Folder, progress
from behavgenome.stats._registry import ANALYSES, Analysis, Public

_SOURCE = Annotated[Path, Argument(metavar="OUT_OR_TABLE", help="The output folder of a run, or a plain table.")]
_TARGET = Annotated[
    Path | None, Option("--out", "-o", metavar="DIR", help="For a plain table [default: TABLE-results]")
]


def _descriptions(function: Public) -> dict[str, str]:
    """What the docstring says of each parameter, in the indented lines under its name."""
    entries = re.findall(r"^(\w+) :.*\n((?: +.*\n?)+)", inspect.getdoc(function) or "", re.MULTILINE)
    return {name: " ".join(text.replace("`", "").split()) for name, text in entries}


def _option(parameter: inspect.Parameter, text: str, flag: str | None) -> Any:
    """A parameter's annotation as typer takes it. One that takes several names is repeated: --animal A --animal B."""
    from behavgenome.stats._data.observations import Names
    from behavgenome.stats._result import Length

    kind, name = parameter.annotation, "--" + parameter.name.replace("_", "-")
    if kind == Names:
        flag = flag or name.removesuffix("s")
        return Annotated[list[str] | None, Option(flag, metavar="NAME", help=f"{text} Repeat it for more.")]
    flag = flag or name
    if kind in (Length, Length | None):
        return Annotated[str | None, Option(flag, metavar="LENGTH", help=text)]
    if parameter.default is True:
        flag = f"{flag}/--no-{flag.removeprefix('--')}"
    metavars = {int: "NUMBER", float: "NUMBER", float | None: "NUMBER", str | None: "NAME"}
    return Annotated[kind, Option(flag, metavar=metavars.get(kind), help=text)]


def _command(analysis: Analysis) -> Any:
    """Its argument is the function's first parameter: `out`, or `source` if that may also be a plain table."""
    function = analysis.function()
    descriptions, parameters = _descriptions(function), inspect.signature(function).parameters
    takes_table = "source" in parameters
    annotations: dict[str, Any] = {"source": _SOURCE, "out": _TARGET} if takes_table else {"out": Folder}
    for name, parameter in parameters.items():
        if name not in (*annotations, "progress"):
            annotations[name] = _option(parameter, descriptions.get(name, ""), analysis.parts.options.get(name))

    def command(**given: Any) -> None:
        if takes_table and given["out"] is None and not given["source"].is_dir():
            given["out"] = Path(f"{given['source'].name.partition('.')[0]}-results")
        print(function(**given, progress=progress).attrs["summary"])

    asked = [parameters[name].replace(annotation=annotation) for name, annotation in annotations.items()]
    vars(command)["__signature__"] = inspect.Signature(asked)
    alone = Typer(add_completion=False, rich_markup_mode=None)
    alone.command(analysis.name, help=analysis.help)(command)
    return get_command(alone)


class _Commands(TyperGroup):
    """Lists the commands by name alone, and makes only the one that is called, since that imports its analysis."""

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, _command(next(analysis for analysis in ANALYSES if analysis.name == name)), rest


app = Typer(
    cls=_Commands,
    no_args_is_help=True,
    rich_markup_mode=None,
    help="Test events, compare groups, and describe behaviour.",
)
for listed in ANALYSES:
    app.command(listed.name, help=listed.help)(lambda: None)
