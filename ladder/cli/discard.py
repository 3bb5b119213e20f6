from pathlib import Path
from typing import Annotated

from ladder import door, transitions
from ladder.cli import choosing
from ladder.cli.context import Context
from ladder.cli.options import Common, Filters, Ids, option
from ladder.plural import counted
from ladder.store.ledger import Db
from ladder.store.owners import user

EXAMPLE = "ladder discard --all --batch nightly --class truncated"


def command(
    common: Common,
    filters: Filters,
    ids: Ids = None,
    every: Annotated[bool, option("--all", help="Every staged bundle.")] = False,
) -> None:
    """Drop staged bundles. Their files are kept, under discarded/."""
    context = Context(common)
    dropped = drop(context, choosing.names(context, ids, every, filters), strict=bool(ids))
    if context.json:
        context.print_json({"discarded": list(dropped)})
    context.say(f"discarded {counted(len(dropped), 'bundle')}")
    if len(dropped) == 1:
        context.say(f"to stage it again: {context.command('stage', *dropped.values())}")


def drop(context: Context, names: list[str], strict: bool) -> dict[str, str]:
    """All or none. Returns each bundle's id with that of the dispatch its chain now stands on."""
    state = context.state

    def discard(db: Db) -> dict[str, str]:
        dropped: dict[str, str] = {}
        for name in names:
            # By the file's name, so that a damaged bundle can be dropped too.
            chain, followup = state.find(db, Path(name).name.removesuffix(".json"))
            if followup.id in dropped or (
                not strict and (chain.owner or followup is not chain.waiting)
            ):
                continue
            door.require_open(chain, followup)
            transitions.discard(chain, "by the operator", user())
            state.put(db, chain)
            dropped[followup.id] = chain.latest.id
        return dropped

    dropped = state.ledger.write(discard)
    state.file_bundles()
    return dropped
