from typing import Annotated

from ladder import periods
from ladder.cli.context import Context
from ladder.cli.options import Common, option
from ladder.plural import counted
from ladder.store import pruning

EXAMPLE = "ladder prune --older-than 30d"


def command(
    common: Common,
    older_than: Annotated[str, option(value="AGE", help="Such as 30d, or a date.")],
    dry_run: Annotated[bool, option("--dry-run", help="Only count them.")] = False,
) -> None:
    """Drop the prompts and answers of old, closed chains. The money record stays."""
    context, before = Context(common), periods.moment(older_than, "--older-than")
    state = context.state
    if dry_run:
        count = len(state.ledger.read(lambda db: pruning.closed(db, before)))
    else:
        count, unused = pruning.prune(state, before)
        if unused:
            from ladder.workspace.repository import unpin

            for repo, base in unused:
                unpin(repo, base)
    if context.json:
        context.print_json({"chains": count, "dry_run": dry_run})
    context.say(f"{'would prune' if dry_run else 'pruned'} {counted(count, 'chain')}")
