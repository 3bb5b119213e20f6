"""From a command line to the orders that it asks for."""

import select
import sys
from typing import Any

from ladder import drafts
from ladder.cli.context import Context
from ladder.cli.task_options import Source
from ladder.cli.terminal import is_terminal
from ladder.drafts import Fields, Reader
from ladder.errors import UsageError
from ladder.files import read_source
from ladder.orders import Order
from ladder.routing.entry import Entrance
from ladder.store import batches
from ladder.task import MAX_TASK_BYTES

_STDIN_GRACE_S = 1


def read(context: Context, source: Source, given: dict[str, Any]) -> tuple[list[Order], str | None]:
    """The orders, and the key that names them if they are a batch."""
    reader, registry = Reader(), context.registry
    shared = reader.task_file(source.task) if source.task else {}
    flags = reader.flags(given | {"prompt": source.prompt})
    fields = drafts.combine(shared, flags)
    instruction = fields.get("prompt")
    entrance = Entrance(registry, context.state, context.warn)

    def order_of(fields: Fields) -> Order:
        return drafts.order_of(fields, registry, entrance, instruction)

    if not source.is_batch:
        if not (source.no_stdin or source.task or "files" in flags) and (piped := _stdin(context)):
            fields["prompt"] = f"{piped.rstrip()}\n\n{instruction}" if instruction else piped
        return [order_of(fields)], None

    from ladder.batch import each, orders, rows

    if "output" in fields:
        raise UsageError("one --output cannot hold a whole batch. Use `ladder results KEY`.")
    if source.batch is not None and source.each is not None:
        raise UsageError("--batch and --each are two ways to give a batch. Use one.")
    for layer in (shared, flags):
        layer.pop("key", None)
    if source.batch is not None:
        listed = rows.of_file(source.batch, shared, flags, reader, context.say)
    elif instruction:
        name = fields.get("key")
        known = context.state.ledger.read(lambda db: batches.origins(db, name)) if name else {}
        listed = each.of_paths(source.each or "", drafts.combine(shared, flags), reader, known)
    else:
        raise UsageError("--each needs a PROMPT that says what to do with each file.")
    if not (found := orders.of_rows(listed, order_of)):
        raise UsageError(f"{source.batch or source.each} has no tasks. Check the path.")
    return found, fields.get("key")


def _stdin(context: Context) -> str:
    if sys.stdin is None or is_terminal(sys.stdin):
        return ""
    # A parent that leaves its pipe open would otherwise look like a hang.
    slow = not select.select([sys.stdin], [], [], _STDIN_GRACE_S)[0]
    if slow:
        context.say("waiting for piped stdin, which goes before the prompt (--no-stdin skips it)")
    text = read_source("-", MAX_TASK_BYTES)
    if text.strip() and not slow:
        context.say(f"read {len(text):,} characters from stdin, which go before the prompt")
    return text if text.strip() else ""
