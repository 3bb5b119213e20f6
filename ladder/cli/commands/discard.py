from dataclasses import asdict
from typing import Annotated

from ladder.cli.context import Context
from ladder.cli.options import Filters, Ids, option
from ladder.support.plural import counted

EXAMPLE = "ladder discard --all --batch nightly --class truncated"


def command(
    context: Context,
    filters: Filters,
    ids: Ids = None,
    every: Annotated[bool, option("--all", help="Every staged bundle.")] = False,
) -> None:
    """Drop staged work that you do not want to pay for."""
    dropped = context.ladder.discard(ids or None, all=every, **asdict(filters))
    if context.json:
        context.print_json({"discarded": dropped})
    context.info(f"discarded {counted(len(dropped), 'bundle')}")
    if len(dropped) == 1:
        latest = context.ladder.show(dropped[0]).result.id or ""
        context.info(f"to stage it again: {context.command('stage', latest)}")
