from typing import Annotated

import typer

from ladder import results, tables
from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.errors import UsageError
from ladder.store import batches

EXAMPLE = "ladder results nightly --csv > invoices.csv"
_COLUMNS = ("key", "status", "answer", "tier", "failure_class", "reasons", "chain_cost_usd", "id")


def command(
    common: Common,
    key: Annotated[str, typer.Argument(metavar="KEY", help="The batch's --key.")],
    csv: Annotated[bool, option("--csv", help="CSV, in place of JSON Lines.")] = False,
    every: Annotated[bool, option("--all", help="Add the rows of its earlier inputs.")] = False,
) -> None:
    """Write a batch's present results in input order, promotions included."""
    context = Context(common)
    if csv and context.json:
        raise UsageError("--csv and --json are two formats. Use one.")
    rows = batches.rows(context.state, key, earlier=every)
    if csv:
        # Without the mark, Excel reads UTF-8 as a legacy encoding.
        terminal.write("\N{BYTE ORDER MARK}" + tables.line(list(_COLUMNS)))
    for row_key, chain in rows:
        if chain:
            result = results.result(context.state, chain, chain.present)
        else:
            result = results.not_started(row_key)
        if csv:
            result["reasons"] = "\n".join(result["reasons"])
            terminal.write(tables.line([result[column] for column in _COLUMNS]))
        else:
            context.print_json(result)
