from typing import TYPE_CHECKING, Annotated

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import Id, option

if TYPE_CHECKING:
    from ladder.reports.receipt import Work

EXAMPLE = "ladder show k3x9 --diff"


def command(
    context: Context,
    name: Id,
    answer: Annotated[bool, option("--answer", help="Print only the stored answer.")] = False,
    diff: Annotated[bool, option("--diff", help="Print only its patch.")] = False,
) -> None:
    """Print a chain's receipt: every call, its cost, who approved it and why."""
    receipt = context.ladder.show(name)
    if answer or diff:
        _print_work(context, receipt.work(patch=diff), "diff" if diff else "answer")
    elif context.json:
        context.print_json(receipt.to_dict())
    else:
        from ladder.cli import layout, receipt_tree

        layout.show(receipt_tree.tree(receipt))


def _print_work(context: Context, work: "Work", field: str) -> None:
    name, content, failure = work
    if failure:
        context.say(f"this is from {name}, and was not accepted ({failure})")
    if context.json:
        text = content.decode(errors="replace") if isinstance(content, bytes) else content
        context.print_json({"id": name, field: text})
    elif isinstance(content, bytes) or content.endswith("\n"):
        terminal.write(content)
    else:
        terminal.write(content + "\n")
