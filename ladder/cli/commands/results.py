from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import BatchKey, Overwrite, option
from ladder.documents import tables
from ladder.errors import UsageError
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.table import Table

EXAMPLE = "ladder results invoices --table -o invoices.xlsx"
FIRST = ("table", "output", "review", "explode")
_COLUMNS = (
    "key",
    "status",
    "answer",
    "tier",
    "failure_class",
    "reasons",
    "chain_cost_usd",
    "id",
    "pruned",
)


def command(
    context: Context,
    key: BatchKey,
    table: Annotated[
        bool, option("--table", help="Your own columns beside the answers, as CSV.")
    ] = False,
    output: Annotated[
        Path | None,
        option("--output", "-o", value="FILE", help="Save the table: .csv, .xlsx or .jsonl."),
    ] = None,
    explode: Annotated[
        str | None, option(value="FIELD", help="A row for each item of this list in the answers.")
    ] = None,
    review: Annotated[
        bool, option("--review", help="Only the rows that wait for a person, to fill in.")
    ] = False,
    csv: Annotated[bool, option("--csv", help="The results' fields, as CSV.")] = False,
    every: Annotated[bool, option("--all", help="Add the rows of its earlier inputs.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Print or save the answers of a batch or job."""
    table = table or review or bool(explode)
    if csv and (context.json or table or output):
        raise UsageError("--csv and --json or --table are two formats. Use one.")
    if table or output:
        return _show_table(
            context,
            context.ladder.table(
                key, output=output, all=every, explode=explode, review=review, overwrite=overwrite
            ),
            output,
        )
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
    return None


def _show_table(context: Context, table: "Table", output: Path | None) -> None:
    if output:
        context.info(f"wrote {counted(len(table), 'row')} to {output}")
        if len(table):
            take_back = context.command("verify", "--table", str(output))
            context.info(f"after correcting answers: {take_back}")
    elif context.json:
        for row in table:
            context.print_json(row)
    else:
        terminal.write(table.to_csv())
