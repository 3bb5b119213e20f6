from collections import Counter, defaultdict
from typing import Annotated

from ladder.cli import choosing
from ladder.cli.context import Context
from ladder.cli.options import Common, Filters, option
from ladder.money import dollars, to_usd
from ladder.plural import counted
from ladder.store import listings
from ladder.store.batches import shown_key
from ladder.store.listings import Waiting

EXAMPLE = "ladder queue --batch nightly"
_SHOWN = 5
_NAME = 24


def command(
    common: Common,
    filters: Filters,
    every: Annotated[bool, option("--all", help=f"List more than {_SHOWN} of a group.")] = False,
) -> None:
    """List the staged bundles by batch, climb and reason, with what they would cost."""
    context = Context(common)
    waiting = choosing.waiting(context, filters)
    held = context.state.ledger.read(lambda db: listings.needing_review(db, filters.batch))
    groups: dict[tuple[str, str, str, str], list[Waiting]] = defaultdict(list)
    for each in waiting:
        groups[each.batch, each.tier_from, each.tier_to, each.failure_class].append(each)
    if context.json:
        context.print_json(
            {
                **_totals(waiting),
                "groups": [_shared(group[0]) | _totals(group) for group in groups.values()],
                "bundles": [_bundle(context, each) for each in waiting],
                "needs_review": held,
            }
        )
        return
    for group in groups.values():
        _show(context, group, len(group) if every else _SHOWN)
    if waiting:
        total = dollars(sum(each.quote for each in waiting))
        flags = {"--batch": filters.batch, "--class": filters.class_, "--to": filters.to}
        chosen = [word for flag, value in flags.items() if value for word in (flag, value)]
        context.say(f"{counted(len(waiting), 'bundle')} in all, at most {total}")
        context.say(f"next: {context.command('promote', '--all', *chosen)}")
    else:
        context.say("nothing is staged")
    if held:
        context.say(
            f"waiting for your review, {counted(len(held), 'answer')}: {context.command('review')}"
        )


def _show(context: Context, group: list[Waiting], most: int) -> None:
    from ladder.cli import layout

    first, total = group[0], dollars(sum(each.quote for each in group))
    batch = f"{first.batch}: " if first.batch else ""
    title = f"{batch}{first.tier_from} → {first.tier_to}, {first.failure_class}"
    rows = [
        (
            x.id,
            dollars(x.quote),
            layout.brief(_name(context, x), _NAME),
            layout.brief(x.reason, 200),
        )
        for x in group[:most]
    ]
    reason, count = Counter(each.reason for each in group).most_common(1)[0]
    rest = f"and {len(group) - most:,} more; {count:,} say: {layout.brief(reason, 200)}"
    layout.show(
        layout.plain(f"{title}: {counted(len(group), 'bundle')}, at most {total}", "bold"),
        layout.table(("id", ">at most", "task", "reason*"), rows),
        *([rest] if len(group) > most else []),
        "",
    )


def _name(context: Context, each: Waiting) -> str:
    if key := shown_key(each.key):
        return key if len(key) <= _NAME else f"…{key[1 - _NAME :]}"  # paths differ at their end
    _, followup = context.state.ledger.read(lambda db: context.state.find(db, each.id))
    return context.secrets.scrub(followup.task.prompt[:2000])


def _totals(group: list[Waiting]) -> dict[str, object]:
    return {"count": len(group), "max_cost_usd": to_usd(sum(each.quote for each in group))}


def _shared(each: Waiting) -> dict[str, object]:
    climb = {"tier_from": each.tier_from, "tier_to": each.tier_to}
    return {"batch": each.batch or None, **climb, "failure_class": each.failure_class}


def _bundle(context: Context, each: Waiting) -> dict[str, object]:
    return {
        "id": each.id,
        "parent_dispatch": each.parent,
        "key": shown_key(each.key),
        **_shared(each),
        "task_class": each.task_class,
        "reasons": each.reasons,
        "max_cost_usd": to_usd(each.quote),
        "path": str(context.state.bundles.path(each.id)),
    }
