from typing import Annotated

import typer

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.errors import UsageError
from ladder.support import tables

EXAMPLE = "ladder results nightly --csv > invoices.csv"
_COLUMNS = ("key", "status", "answer", "tier", "failure_class", "reasons", "chain_cost_usd", "id")


def command(
    context: Context,
    key: Annotated[str, typer.Argument(metavar="KEY", help="The batch's --key.")],
    csv: Annotated[bool, option("--csv", help="CSV, in place of JSON Lines.")] = False,
    every: Annotated[bool, option("--all", help="Add the rows of its earlier inputs.")] = False,
) -> None:
    """Write a batch's present results in input order, promotions included."""
    if csv and context.json:
        raise UsageError("--csv and --json are two formats. Use one.")
    results = context.ladder.iter_results(key, all=every)
    if csv:
        # Without the mark, Excel reads UTF-8 as a legacy encoding.
        terminal.write("\N{BYTE ORDER MARK}" + tables.line(list(_COLUMNS)))
    for result in (each.to_dict() for each in results):
        if csv:
            result["reasons"] = "\n".join(result["reasons"])
            terminal.write(tables.line([result[column] for column in _COLUMNS]))
        else:
            context.print_json(result)
