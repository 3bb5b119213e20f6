from typing import Annotated

from ladder.cli import messages
from ladder.cli.context import Context
from ladder.cli.options import Id, option
from ladder.escalation import Failure

EXAMPLE = 'ladder stage k3x9 --reason "too shallow" --to tier-high'


def command(
    context: Context,
    name: Id,
    failure: Annotated[
        str,
        option(
            "--class", value="CLASS", help="The failure class; `verification_failed` by default."
        ),
    ] = Failure.VERIFICATION_FAILED.value,
    reason: Annotated[
        str | None, option(value="TEXT", help="What was wrong. The next model is told this.")
    ] = None,
    to: Annotated[
        str | None, option(value="TIER", help="Go to this tier, and not the next one up.")
    ] = None,
    force: Annotated[
        bool,
        option(
            "--force",
            help="Stage it even if the task has used up its attempts. The receipt will say so.",
        ),
    ] = False,
    batch: Annotated[
        str | None, option(value="KEY", help="The batch that the row is in, if ID is a key.")
    ] = None,
) -> int:
    """Set a task aside for a dearer model by hand."""
    result = context.ladder.stage(
        name, class_=failure, reason=reason, to=to, force=force, batch=batch
    )
    if context.json:
        context.print_json(result.to_dict())
    if result.staged and not result._exit_code:
        context.info("\n".join(messages.staged(context, result.staged)))
    else:
        why = result.stop_reason or f"{failure} does not climb"
        context.notice(f"nothing was staged: {why}. --force overrides that, on the record.")
    return result._exit_code
