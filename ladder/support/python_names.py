"""A function or a class as a name that can be stored, and found again. Nothing is pickled.

A name is `module:qualified.name@digest`. The digest is of the code and the data that it reads, so
that editing a function, its helper or its list of answers counts as a different check.
"""

import functools
import hashlib
import importlib
import inspect
import itertools
import json
import os
import sys
import threading
from collections.abc import Iterator
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from ladder.support.python_outlines import PLAIN, outline, parts

_LOCK = threading.RLock()
# What this process has been given. Nothing else can find a lambda or an inner function.
_GIVEN: dict[str, Any] = {}


class NotFound(Exception):
    pass


def remember(thing: Any) -> str:
    with _LOCK:
        name = _name_of(thing)
        # Two closures can share their code and hold different lists, so each needs its own name.
        names = (name + f"-{n}" * (n > 1) for n in itertools.count(1))
        name = next(x for x in names if _holds_the_same(_GIVEN.get(x, thing), thing))
        _GIVEN[name] = thing
    return name


def find(name: str, folder: str | None) -> Any:
    """A module is looked for in `folder` first. Its code may have been mended since.

    With no folder, nothing is imported.
    """
    if name in _GIVEN:
        return _GIVEN[name]
    if folder is None:
        raise NotFound("this program has not been given it")
    return _imported(name, folder)


def shown(name: str) -> str:
    return name.partition("@")[0].removeprefix("__main__:")


def functions_in(schema: Any) -> Iterator[Any]:
    """The validators in a Pydantic class's core schema, at any depth."""
    if isinstance(schema, dict):
        if callable(function := schema.get("function")):
            yield function
        if schema.get("post_init"):
            yield schema["cls"].model_post_init
        schema = [x for key, x in schema.items() if key not in ("serialization", "metadata")]
    for each in schema if isinstance(schema, list | tuple) else ():
        yield from functions_in(each)


@functools.cache
def _imported(name: str, folder: str) -> Any:
    module, _, path = name.partition("@")[0].partition(":")
    try:
        found = functools.reduce(getattr, path.split("."), _module(module, folder))
    except (Exception, SystemExit) as error:
        raise NotFound(f"{type(error).__name__}: {error}") from None
    # Any program is `__main__`, and a partial or a method needs the values that it was made with.
    if (module == "__main__" or "+" in name) and _name_of(found) != name:
        raise NotFound("it is not the one that the task was given")
    return found


def _module(name: str, folder: str) -> ModuleType:
    if name == "__main__":  # importing the script that gave it would run that script again
        return sys.modules[name]
    with _LOCK:
        top = name.partition(".")[0]
        here, loaded = PathFinder.find_spec(top, [folder]), sys.modules.get(top)
        file = getattr(loaded, "__file__", None)
        if here and here.origin and loaded and not (file and os.path.samefile(here.origin, file)):
            raise ImportError(f"another folder's {top} is loaded. Take one batch at a time")
        sys.path.insert(0, folder)
        try:
            return importlib.import_module(name)
        finally:
            sys.path.remove(folder)


def _name_of(thing: Any) -> str:
    inner, code = parts(thing)[0], [outline(thing)]
    if hasattr(thing, "__pydantic_core_schema__"):
        validators = functions_in(thing.__pydantic_core_schema__)
        code = [json.dumps(thing.model_json_schema()), *map(outline, validators)]
    digest = hashlib.sha256(repr(code).encode()).hexdigest()[:12]
    is_named = inner is thing or (inspect.ismethod(thing) and inspect.isclass(thing.__self__))
    module = getattr(inner, "__module__", None) or "builtins"
    return f"{module}:{inner.__qualname__}@{digest}" + "+" * (not is_named)


def _holds_the_same(one: Any, other: Any) -> bool:
    pairs = itertools.zip_longest(parts(one)[1], parts(other)[1])
    return all(x is y or (isinstance(x, PLAIN) and repr(x) == repr(y)) for x, y in pairs)
