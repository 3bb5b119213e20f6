from ladder.cli.context import Context
from ladder.cli.options import Id

EXAMPLE = "ladder apply k3x9"


def command(context: Context, name: Id) -> None:
    """Apply a chain's accepted patch to its repository, whole or not at all."""
    applied = context.ladder.apply(name)
    if context.json:
        context.print_json(applied.to_dict())
    verb = "is already in" if applied.already_applied else "was applied to"
    context.say(f"the patch of {applied.id} {verb} {applied.repo}; nothing is staged or committed")
