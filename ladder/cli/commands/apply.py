from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from ladder.cli.context import Context
from ladder.cli.options import option
from ladder.errors import LadderError, UsageError

if TYPE_CHECKING:
    from ladder.reports.results import Applied

EXAMPLE = "ladder apply --batch fixes --branch 'ladder/{{key}}'"


def command(
    context: Context,
    name: Annotated[
        str | None,
        typer.Argument(metavar="ID", help="An id, a unique prefix, or a key.", show_default=False),
    ] = None,
    batch: Annotated[
        str | None, option(value="KEY", help="Apply every accepted patch of this batch.")
    ] = None,
    branch: Annotated[
        str | None, option(value="NAME", help="Commit to a new branch; it may have `{{key}}`.")
    ] = None,
) -> None:
    """Apply accepted patches to their repository or to new branches, each whole or not at all."""
    if name is None and batch is None:
        raise UsageError("give an ID, or --batch KEY.")
    try:
        if name is None:
            done = context.ladder.apply_batch(batch or "", branch=branch)
        else:
            done = [context.ladder.apply(name, branch=branch, batch=batch)]
    except LadderError as error:
        _show(context, error.results)
        raise
    _show(context, done)


def _show(context: Context, done: Sequence["Applied"]) -> None:
    context.hide_progress()
    for each in done:
        if context.json:
            context.print_json(each.to_dict())
        if each.branch:
            where = f"is {'already ' * each.already_applied}on the branch {each.branch}"
        elif each.already_applied:
            where = f"is already in {each.repo}"
        else:
            where = f"was applied to {each.repo}; nothing is staged or committed"
        context.info(f"the patch of {each.key or each.id} {where}")
