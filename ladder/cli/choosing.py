"""Which staged bundles a command means: named ones, or all that pass its filters."""

from ladder.cli.context import Context
from ladder.cli.options import Filters
from ladder.documents import suggestion
from ladder.errors import UsageError
from ladder.escalation import TABLE
from ladder.fields import TASK_CLASSES
from ladder.store import batches, listings
from ladder.store.listings import Waiting


def waiting(context: Context, filters: Filters) -> list[Waiting]:
    state, classes = context.state, (*map(str, TABLE), *TASK_CLASSES)
    if filters.class_ is not None and filters.class_ not in classes:
        raise UsageError(
            f"there is no class {filters.class_!r}. {suggestion(filters.class_, classes)}"
        )
    if (batch := filters.batch) is not None:
        state.ledger.read(lambda db: batches.require(db, batch))
    staged = state.ledger.read(listings.staged)
    known = filters.to is None or any(each.tier_to == filters.to for each in staged)
    if not known and filters.to not in (tiers := context.registry.tiers):
        raise UsageError(f"there is no tier {filters.to!r}. {suggestion(filters.to, tiers)}")
    found = [
        each
        for each in staged
        if filters.batch in (None, each.batch)
        and filters.class_ in (None, each.failure_class, each.task_class)
        and filters.to in (None, each.tier_to)
    ]
    state.restore_bundles([each.id for each in found])
    return found


def names(context: Context, ids: list[str] | None, every: bool, filters: Filters) -> list[str]:
    if bool(ids) == (every or filters.given):
        raise UsageError("give either ids, or --all and its filters. `ladder queue` lists the ids.")
    return ids or [each.id for each in waiting(context, filters)]
