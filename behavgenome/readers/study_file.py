"""The study file, with every fault in it explained."""

import tomllib
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from behavgenome.core.errors import InputError, listing, nearest, quote
from behavgenome.core.study import Sessions, Study
from behavgenome.readers.files import read_text

Model = TypeVar("Model", bound=BaseModel)
Where = tuple[str | int, ...]


def located(study: str | PathLike[str]) -> Path:
    """A folder stands for the study file in it."""
    return Path(study) / "study.toml" if Path(study).is_dir() else Path(study)


def read(path: Path) -> Study:
    try:
        content = tomllib.loads(read_text(path))
    except RecursionError:
        raise InputError("is nested too deeply for a study file", "Check that it is the file you meant", path) from None
    except tomllib.TOMLDecodeError as error:
        remedy = 'Put straight "double quotes" around text, and write paths with /'
        raise InputError(f"this is not a valid study file: {error}", remedy, path) from None
    return check({"name": path.resolve().parent.name or "study", **content}, path)


def check(content: Mapping[str, Any], origin: object = None) -> Study:
    return check_section(Study, content, origin)


def check_section(model: type[Model], content: Mapping[str, Any], origin: object = None) -> Model:
    try:
        return model.model_validate(content)
    except InputError as error:
        raise error.within(origin) from None
    except ValidationError as error:
        faults = [_explained(fault, model) for fault in error.errors()]
        # A misspelt key is also a missing one, and the misspelling says more.
        faults.sort(key=lambda fault: not fault[0].startswith("unknown"))
        problem, remedy = faults[0]
        others = list(dict.fromkeys(other for other, _ in faults[1:] if other != problem))
        raise InputError(problem, remedy + (f". Also: {'; '.join(others[:5])}" if others else ""), origin) from None


def _sections(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    def models(kind: Any) -> list[type[BaseModel]]:
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return [kind]
        return [found for argument in get_args(kind) for found in models(argument)]

    return {name: found[0] for name, field in model.model_fields.items() if (found := models(field.annotation))}


def _keys(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _within(where: Where, model: type[BaseModel]) -> tuple[type[BaseModel], str, str]:
    """The section that holds a fault, its description, and the key in it."""
    place, steps = "", list(where)
    while len(steps) > 1 and (inner := _sections(model).get(str(steps[0]))):
        name = steps.pop(0)
        number = steps.pop(0) if isinstance(steps[0], int) else None
        model, place = (inner, f" in [{name}]" if number is None else f" in [[{name}]] number {int(number) + 1}")
    return model, place, str(steps[0]) if steps else "the entry"


def _unknown_remedy(name: str, model: type[BaseModel]) -> str:
    if guess := nearest(name, _keys(model), 0.85):
        return f"The nearest is {guess}"
    if model is Sessions and (homes := [kind for kind, inner in _sections(model).items() if name in _keys(inner)]):
        return f"Write it for one kind of file, as in {homes[0]} = {{ {name} = ... }}"
    if name in _keys(Study):
        return "Move it to the top of the file, above the first [section]"
    if homes := [section for section, inner in _sections(Study).items() if name in _keys(inner)]:
        return f"Move it under [[{homes[0]}]]"
    guess = nearest(name, _keys(model))
    return f"The nearest is {guess}" if guess else f"The keys are {listing(_keys(model), 40)}"


def _explained(fault: Mapping[str, Any], top: type[BaseModel]) -> tuple[str, str]:
    model, place, name = _within(fault["loc"], top)
    if fault["type"] == "extra_forbidden":
        return f"unknown key {quote(name)}{place}", _unknown_remedy(name, model)
    if fault["type"] == "missing":
        example = ' = "Europe/London"' if name == "timezone" else " = ..."
        return f"{name} is missing{place}", f"Add the line {name}{example}"
    if fault["type"] == "list_type" and name in _sections(model):
        return f"{name} is not a list of sections", f"Head each with double brackets: [[{name}]]"
    return f"{name} = {quote(fault['input'])}{place} cannot be used", fault["msg"].replace("Input", "It", 1)
