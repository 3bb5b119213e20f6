"""The tools `delegate` and `receipt`. None promotes or accepts: that is for a person."""

import asyncio
import contextlib
import inspect
import itertools
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Annotated, Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from ladder.api.delegation import OFFERED, Delegation, require_real_lists
from ladder.domain.records import Status
from ladder.domain.task import OPTIONS
from ladder.errors import LadderError
from ladder.reports.events import Event
from ladder.support.data_files import suggestion
from ladder.support.version import VERSION

Texts = str | list[str] | None
Command = Callable[..., str]  # spells a command line that works as printed
_TEXT_CHECKS = ("equals", "contains", "not_contains", "regex", "rubric")

_DELEGATE = """\
Hand a subtask to a cheap model, and get back its checked answer.

Give at least one check, or the answer is `unverified`. If the status is `staged`, the answer was
rejected, and only a person can approve a dearer model: show them the command in `next`.
"""


class _Server(MCPServer[Any]):
    """Left to itself, the SDK would lose checks, and an answer could pass without them."""

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        # It drops an argument that it does not know.
        known: dict[str, Any] = next(
            (x.input_schema["properties"] for x in await self.list_tools() if x.name == name), {}
        )
        if unknown := sorted(arguments.keys() - known):
            raise ToolError(f"there is no argument {unknown[0]}. {suggestion(unknown[0], known)}")
        # It parses a string as JSON where a list would do too, so `equals="[]"` would be no check.
        texts = {x: arguments[x] for x in _TEXT_CHECKS if isinstance(arguments.get(x), str)}
        with _as_tool_errors():
            require_real_lists(texts)
        lists = {check: [text] for check, text in texts.items() if text}
        return await super().call_tool(name, arguments | lists, context)


# Where a caller's argument differs from the flag of the same name.
_OWN_ARGUMENTS: dict[str, tuple[Any, str]] = {
    "files": (Texts, "Paths of files to attach."),
    "repo": (str | None, "A git checkout to work on. It is not changed."),
    "schema": (dict[str, Any] | None, "A JSON Schema for the answer."),
    "check": (Texts, "Names of the operator's commands that must pass."),
    "key": (str | None, OPTIONS["key"].help),
}


def _argument(name: str) -> inspect.Parameter:
    kind, text = _OWN_ARGUMENTS.get(name, (Texts, OPTIONS[name].help))
    annotation = Annotated[kind, _about(text)]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )


def _about(text: str) -> Any:
    return Field(description=text)


def server_for(delegation: Delegation, checks: Iterable[str], command: Command) -> MCPServer[Any]:
    server = _Server("ladder", version=VERSION, log_level="WARNING")

    async def delegate(
        context: Context[Any, Any],
        prompt: Annotated[str, _about("The whole task. The model sees nothing else.")],
        **fields: Any,
    ) -> dict[str, Any]:
        with _as_tool_errors():
            return _with_next_step(await _in_a_thread(delegation, prompt, fields, context), command)

    signature = inspect.signature(delegate)
    parameters = [*list(signature.parameters.values())[:2], *map(_argument, OFFERED)]
    delegate.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    server.tool(description=f"{_DELEGATE}The names for `check`: {', '.join(checks) or 'none'}.")(
        delegate
    )

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    def receipt(id: Annotated[str, _about("As delegate returned it.")]) -> dict[str, Any]:
        """A task as it now stands, with every call and its cost. A person may have promoted it."""
        with _as_tool_errors():
            return _with_next_step(delegation.receipt(id), command)

    return server


async def _in_a_thread(
    delegation: Delegation, prompt: str, fields: dict[str, Any], context: Context[Any, Any]
) -> dict[str, Any]:
    """Passes its progress on, and cuts its calls off if the request is cancelled."""
    loop = asyncio.get_running_loop()
    news: asyncio.Queue[str | None] = asyncio.Queue()

    def on_event(event: Event) -> None:
        if event.kind in ("working", "note", "warning") and not handle.stop.requested:
            loop.call_soon_threadsafe(news.put_nowait, event.text)

    handle = delegation.new_handle(on_event)
    running = loop.run_in_executor(
        None, partial(delegation.delegate, prompt, handle=handle, **fields)
    )
    running.add_done_callback(lambda _: news.put_nowait(None))
    try:
        steps = itertools.count(1)
        while (text := await news.get()) is not None:
            await context.report_progress(next(steps), message=text)
        return running.result()
    finally:
        if not running.done():
            handle.cancel()


def _with_next_step(result: dict[str, Any], command: Command) -> dict[str, Any]:
    step = None
    if result["staged"]:
        step = command("promote", result["staged"]["id"])
    elif result["status"] == Status.NEEDS_REVIEW:
        step = command("review")
    elif result["status"] == Status.ACCEPTED and result["patch"]:
        step = command("apply", result["id"])
    return result | {"next": step}


@contextlib.contextmanager
def _as_tool_errors() -> Iterator[None]:
    try:
        yield
    except LadderError as error:
        raise ToolError(str(error)) from None
