"""What a Python caller gets that the command does not: checked arguments, messages that name
keywords and not flags, a progress bar and a log.
"""

import functools
import inspect
import logging
import re
import sys
from collections.abc import Callable
from typing import Any

from typeguard import TypeCheckError, check_type

from ladder.api.keywords import TaskKeywords
from ladder.errors import UsageError
from ladder.reports.events import Event
from ladder.support.data_files import plain_value, suggestion

# Quoted text is a command to type or the caller's own value, so it is left as it is.
_QUOTED_OR_FLAG = re.compile(r"`[^`]*`|(?<!\w)'[^']*'|(?<![\w-])--([a-z][a-z-]*)( [A-Z]{2,}\b)?")
_SPELLINGS = {
    "file": "files",
    "tag": "tags",
    "class": "class_",
    "lane": "lanes",
    "variant": "variants",
}
# These have messages of their own, and looking into one could use up an iterator.
_UNCHECKED = ("self", "rows")
_LEVELS = {"note": logging.INFO, "warning": logging.WARNING, "error": logging.ERROR}
_LOG = logging.getLogger("ladder")
_LOG.addHandler(logging.NullHandler())  # so that it is silent until a program sets logging up


def checked(method: Callable[..., Any], *arguments: Any, **keywords: Any) -> inspect.BoundArguments:
    """The arguments, with NumPy's values made plain."""
    try:
        bound = _signature(method).bind(*arguments, **keywords)
    except TypeError as error:
        known = _signature(method).parameters
        hint = "".join(suggestion(name, known) for name in keywords if name not in known)
        raise UsageError(f"{method.__name__}() {error}. {hint}".strip()) from None
    for name, value in bound.arguments.items():
        parameter = _signature(method).parameters[name]
        if name not in _UNCHECKED and parameter.kind != parameter.VAR_KEYWORD:
            bound.arguments[name] = value = plain_value(value)
            try:
                check_type(value, parameter.annotation)
            except TypeCheckError:
                given = f"{type(value).__name__} {value!r:.60}"
                raise UsageError(
                    f"{name} should be {_in_words(parameter.annotation)}, and not the {given}."
                ) from None
    return bound


def with_keywords(text: str, method: Callable[..., Any]) -> str:
    """`--auto-climb` becomes `auto_climb`, if that is one of the method's keywords."""
    known = {*_signature(method).parameters, *TaskKeywords.__annotations__}
    spellings = _SPELLINGS | ({"batch": "rows"} if "rows" in known else {})

    def keyword(found: re.Match[str]) -> str:
        name = spellings.get(found[1], (found[1] or "").replace("-", "_"))
        return name + "=..." * bool(found[2]) if name in known else found[0]

    return _QUOTED_OR_FLAG.sub(keyword, text)


def callback_for(progress: Callable[[Event], object] | bool | None) -> Callable[[Event], object]:
    """For one operation."""
    return ProgressBar() if progress is True else progress or _log


class ProgressBar:
    """For one operation. It is plain text, which a notebook shows with no widget installed."""

    def __init__(self) -> None:
        self._bar: Any = None

    def __call__(self, event: Event) -> None:
        from tqdm import tqdm

        if event.kind == "started":
            self._bar = tqdm(total=event.total, unit="row", disable=event.total < 2)
        elif event.kind == "result":
            self._bar.update()
        elif event.kind == "finished":
            self._bar.close()
        elif event.kind in ("warning", "error"):
            tqdm.write(f"{event.kind}: {_printable(event.text)}", sys.stderr)


def _log(event: Event) -> None:
    if event.kind in _LEVELS:
        _LOG.log(_LEVELS[event.kind], "%s", _printable(event.text))


def _printable(text: str) -> str:
    return "".join(x if x.isprintable() else " " for x in text)


_signature = functools.cache(inspect.signature)


def _in_words(annotation: Any) -> str:
    return re.sub(r"\b(\w+\.)+|<class '|'>", "", str(annotation))
