"""The pipeline's parameters, as nextflow/nextflow_schema.json describes them, and the studies that they name."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from behavgenome.core.errors import InputError, nearest, quote
from behavgenome.core.names import file_name, key
from behavgenome.core.settings import Name, Names, Section
from behavgenome.core.study import Study
from behavgenome.pipeline import plan
from behavgenome.readers import study_file

_Words = BeforeValidator(lambda v: [word for word in v.split(",") if word.strip()] if isinstance(v, str) else v)


class Parameters(Section):
    study: Names
    outdir: Annotated[Name, Field(pattern=r"^[^\x00]*$")] = "results"
    keep_going: bool = True
    split: bool = False
    bgzip: bool = False
    gff: bool = False
    intersect: Annotated[list[Name] | None, _Words] = None


def read(given: Mapping[str, Any]) -> Parameters:
    """A site's configuration may add parameters of its own, so only a near miss of one of ours is an error."""
    ours = Parameters.model_fields
    for name in sorted(given.keys() - ours.keys()):
        if guess := nearest(name, ours, 0.8):
            raise InputError(f"there is no parameter {quote(name)}", f"The nearest is --{guess}")
    if given.get("study") in (None, True, []):
        raise InputError("no study is named", "Add --study study.toml, or see --help")
    return study_file.check_section(Parameters, {n: v for n, v in given.items() if n in ours and v is not None})


def _files(names: list[str], launch: Path) -> list[Path]:
    parts = [part for name in names for part in ([name] if (launch / name).exists() else name.split(","))]
    patterns = [f"{part}/study.toml" if (launch / part).is_dir() else part for part in map(str.strip, parts)]
    return [launch / file for file in plan.expand(patterns, launch)]


def studies(parameters: Parameters, launch: Path) -> list[tuple[Path, Study, Path]]:
    """Each study's file, settings and output folder. Of several, each gets a folder named after it."""
    found = {path: study_file.read(path) for path in _files(parameters.study, launch)}
    outdir, first = (launch / parameters.outdir).resolve(), dict[str, Path]()
    for path, study in found.items():
        if (twin := first.setdefault(key(study.name), path)) != path:
            raise InputError(f"is named {quote(study.name)}, as {twin} is", 'Give each its own name = "..."', path)
    return [(path, s, outdir / file_name(s.name) if len(found) > 1 else outdir) for path, s in found.items()]
