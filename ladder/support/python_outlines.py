"""What a Python check's verdicts depend on, as far as that can be seen from outside.

An outline is alike in every process. It leaves out what a check changes as it runs, such as a count
or a cache, so a list or an object is read only when it is first met.
"""

import contextlib
import dis
import functools
import hashlib
import inspect
import re
from collections.abc import Iterator
from types import CodeType
from typing import Any

_ATOMS = (str, bytes, int, float, bool, type(None), re.Pattern)
PLAIN = (*_ATOMS, tuple, frozenset)
_DEEPEST = 8
# By `id()`. Each is held here, so that its id is never used again.
_FIRST_READ: dict[int, tuple[Any, str]] = {}


def outline(check: Any) -> str:
    """Only the check's own module is followed. Of any other function, it takes the name."""
    return _Reader(getattr(parts(check)[0], "__module__", None)).read(check, 0)


class _Reader:
    def __init__(self, module: str | None) -> None:
        self._module, self._functions = module, set[int]()

    def read(self, thing: Any, depth: int) -> str:
        if isinstance(thing, _ATOMS):
            return repr(thing)
        if depth > _DEEPEST or id(thing) in self._functions:
            return ""
        if not callable(thing):
            return self._data(thing, depth)
        self._functions.add(id(thing))
        inner, held = parts(thing)
        if getattr(inner, "__module__", None) != self._module:
            return _digest([inner.__qualname__, *(self._held(x, thing, depth) for x in held)])
        own = vars(inner).values() if inspect.isclass(inner) else [inspect.unwrap(inner)]
        held += (x for each in own if inspect.isfunction(each) for x in _globals_of(each))
        return _digest([_code_of(inner), *(self._held(x, thing, depth) for x in held)])

    def _held(self, value: Any, holder: Any, depth: int) -> str:
        """An object that can be called holds itself."""
        return self._data(value, depth) if value is holder else self.read(value, depth + 1)

    def _data(self, thing: Any, depth: int) -> str:
        if id(thing) not in _FIRST_READ:
            _FIRST_READ[id(thing)] = thing, ""  # in case it holds itself
            items = [self.read(x, depth + 1) for x in self._items(thing)]
            text = _digest(sorted(items) if isinstance(thing, set | frozenset) else items)
            _FIRST_READ[id(thing)] = thing, text
        return _FIRST_READ[id(thing)][1]

    def _items(self, thing: Any) -> list[Any]:
        if isinstance(thing, list | tuple | set | frozenset):
            return list(thing)
        if isinstance(thing, dict):
            return [*thing, *thing.values()]
        is_ours = type(thing).__module__ == self._module
        return self._items(getattr(thing, "__dict__", ())) if is_ours else []


def _digest(items: list[Any]) -> str:
    return hashlib.sha256(repr(items).encode()).hexdigest()


def _globals_of(function: Any) -> list[Any]:
    used, assigned = set(_names_in(function.__code__, "LOAD")), _assigned_by(function)
    return [function.__globals__.get(name) for name in sorted(used - assigned)]


def _assigned_by(function: Any) -> set[str]:
    return set(_names_in(function.__code__, "STORE"))


def _names_in(code: CodeType, action: str) -> Iterator[str]:
    """The variables outside the code that it loads, or stores to."""
    wanted = (f"{action}_GLOBAL", f"{action}_DEREF")
    yield from (x.argval for x in dis.get_instructions(code) if x.opname in wanted)
    for inner in filter(inspect.iscode, code.co_consts):  # as in a comprehension
        yield from _names_in(inner, action)


def parts(thing: Any) -> tuple[Any, list[Any]]:
    """The function or class that has the code, and the values that it is bound to."""
    if isinstance(thing, functools.partial):
        inner, held = parts(thing.func)
        return inner, [*held, *thing.args, *thing.keywords, *thing.keywords.values()]
    if inspect.isclass(thing):
        return thing, []
    if hasattr(thing, "__self__"):
        return getattr(thing, "__func__", thing), [thing.__self__]
    if not hasattr(thing, "__qualname__"):
        return type(thing), [thing]
    cells = inspect.getclosurevars(thing).nonlocals if inspect.isfunction(thing) else {}
    kept = [x for name, x in cells.items() if name not in _assigned_by(thing)]
    defaults = getattr(thing, "__defaults__", None) or ()
    return thing, [*kept, *defaults, *(getattr(thing, "__kwdefaults__", None) or {}).values()]


def _code_of(thing: Any) -> Any:
    """Its source where there is one, since that outlasts an upgrade of Python."""
    if getattr(thing, "__name__", "") != "<lambda>":  # whose source is the whole line
        with contextlib.suppress(OSError, TypeError):
            return inspect.getsource(thing)
    code = thing if inspect.iscode(thing) else getattr(thing, "__code__", None)
    if not code:
        return None
    constants = (
        _code_of(x)
        if inspect.iscode(x)
        else sorted(map(repr, x))
        if isinstance(x, frozenset)
        else x
        for x in code.co_consts
    )
    return code.co_code, code.co_names, *constants
