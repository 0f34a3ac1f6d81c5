"""Pickled data, read without running any of it.

DeepLabCut and idtracker.ai store lists and arrays as pickles. Here every class or function that a pickle
names becomes an inert `Recipe`, which only remembers its arguments.
"""

import pickle
from typing import IO, Any

import numpy as np


class Recipe:
    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __call__(self, *arguments: Any) -> "Recipe":
        return Recipe(*arguments)

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Inert(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return type("Recipe", (Recipe,), {})  # a class of its own, since a pickle can alter it


def load(file: IO[bytes]) -> Any:
    return _Inert(file).load()


def numbers(value: Any) -> Any:
    """The numpy array or scalar that a recipe describes. Plain values pass through."""
    if not isinstance(value, Recipe):
        return value
    if value.state is None and len(value.arguments) == 4:  # an array, from protocol 5 on
        data, kind, shape, order = value.arguments
        fortran = order == "F"
    elif value.state is None:
        kind, data = value.arguments
        shape, fortran = (), False
    else:
        _, shape, kind, fortran, data = value.state
    dtype = np.dtype(kind.arguments[0]).newbyteorder(kind.state[1])
    return np.frombuffer(data, dtype).reshape(shape, order="F" if fortran else "C")
