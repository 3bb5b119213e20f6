from typing import Annotated

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import IdOrKey, option
from ladder.errors import UsageError

EXAMPLE = "ladder show k3x9 --diff"


def command(
    context: Context,
    name: IdOrKey,
    batch: Annotated[str | None, option(value="KEY", help="The batch that the key is in.")] = None,
    attempt: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Which attempt's work to print.")
    ] = None,
    transcript: Annotated[bool, option("--transcript", help="Print what the agent did.")] = False,
    answer: Annotated[bool, option("--answer", help="Print only the stored answer.")] = False,
    diff: Annotated[bool, option("--diff", help="Print only its patch.")] = False,
) -> None:
    """Print a task's receipt: every call, its cost, and who approved it."""
    if (attempt and not (transcript or answer or diff)) or (transcript and (answer or diff)):
        raise UsageError("give one of --transcript, --diff and --answer.")
    receipt = context.ladder.show(name, batch=batch)
    if transcript:
        _print_work(context, (receipt.dispatch.id, receipt.transcript(attempt), None), "transcript")
    elif answer or diff:
        _print_work(
            context, receipt.work(patch=diff, attempt=attempt), "diff" if diff else "answer"
        )
    elif context.json:
        context.print_json(receipt.to_dict())
    else:
        from ladder.cli import layout, receipt_tree

        layout.show(receipt_tree.tree(receipt))


def _print_work(context: Context, work: tuple[str, str | bytes, str | None], field: str) -> None:
    name, content, failure = work
    if failure:
        context.info(f"this is from {name}, and was not accepted ({failure})")
    if context.json:
        text = content.decode(errors="replace") if isinstance(content, bytes) else content
        context.print_json({"id": name, field: text})
    elif isinstance(content, bytes) or content.endswith("\n"):
        terminal.write(content)
    else:
        terminal.write(content + "\n")
