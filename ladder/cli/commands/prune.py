from typing import Annotated

from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.support.plural import counted

EXAMPLE = "ladder prune --older-than 30d"


def command(
    context: Context,
    older_than: Annotated[str, option(value="AGE", help="Such as 30d, or a date.")],
    dry_run: Annotated[bool, option("--dry-run", help="Only count them.")] = False,
) -> None:
    """Delete the prompts and answers of old, finished tasks. Their costs are kept."""
    pruned = context.ladder.prune(older_than, dry_run=dry_run)
    if context.json:
        context.print_json(pruned.to_dict())
    context.info(f"{'would prune' if dry_run else 'pruned'} {counted(pruned.chains, 'chain')}")
    if kept := pruned.kept_unapplied:
        context.info(
            f"kept {counted(kept, 'chain')} whose accepted patch was never applied. "
            "Apply or reject each to let it go."
        )
