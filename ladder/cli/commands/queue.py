from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from ladder.cli import messages, terminal
from ladder.cli.context import Context
from ladder.cli.options import Filters, option
from ladder.domain.money import usd_text
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.reports.queue import Bundle

EXAMPLE = "ladder queue --batch nightly"
_SHOWN = 5
_NAME_WIDTH = 24


def command(
    context: Context,
    filters: Filters,
    every: Annotated[
        bool, option("--all", help=f"List every bundle, and not only {_SHOWN} of each group.")
    ] = False,
) -> None:
    """List the work that waits to be promoted, with what it would cost."""
    queue = context.ladder.queue(**asdict(filters))
    if context.json:
        context.print_json(queue.to_dict())
        return
    for group in queue.grouped():
        _show(context, group, len(group) if every else _SHOWN)
    if queue.bundles:
        flags = {"--batch": filters.batch, "--class": filters.class_, "--to": filters.to}
        chosen = [word for flag, value in flags.items() if value for word in (flag, value)]
        context.info(f"{counted(queue.count, 'bundle')} in all, {_price(queue.bundles)}")
        if left := queue.from_earlier_inputs:
            context.info(f"{left:,} of them belong to rows that have left the input")
        for batch in queue.doubtful_checks:
            context.info("\n".join(messages.suspect_check(context, batch)))
        if not queue.doubtful_checks:
            context.info(f"next: {context.command('promote', '--all', *chosen)}")
    else:
        context.info("nothing is staged")
    if queue.at_provider:
        terminal.write("".join(f"{terminal.escaped(str(x))}\n" for x in queue.at_provider))
        context.info(f"to fetch what is ready: {context.command('collect')}")
    if queue.needs_review:
        answers = counted(len(queue.needs_review), "answer")
        context.info(f"waiting for your review, {answers}: {context.command('review')}")


def _show(context: Context, group: list["Bundle"], most: int) -> None:
    from ladder.cli import layout

    first = group[0]
    batch = f"{first.batch}: " if first.batch else ""
    title = f"{batch}{first.tier_from} → {first.tier_to}, {first.failure_class}"
    rows = [
        (
            each.id,
            usd_text(each.likely_cost_usd),
            usd_text(each.max_cost_usd),
            terminal.brief(_name(context, each), _NAME_WIDTH),
            terminal.brief(each.rejected or "", _NAME_WIDTH),
            terminal.brief(_reason(each), 200),
        )
        for each in group[:most]
    ]
    reason, count = Counter(map(_reason, group)).most_common(1)[0]
    rest = f"and {len(group) - most:,} more; {count:,} say: {terminal.brief(reason, 200)}"
    layout.show(
        layout.plain(f"{title}: {counted(len(group), 'bundle')}, {_price(group)}", "bold"),
        layout.table(("id", ">likely", ">at most", "task*", "answer*", "reason*"), rows),
        *([rest] if len(group) > most else []),
        "",
    )


def _price(bundles: list["Bundle"]) -> str:
    likely, worst = sum(x.likely_cost_usd for x in bundles), sum(x.max_cost_usd for x in bundles)
    return f"likely {usd_text(likely)}, at most {usd_text(worst)}"


def _reason(bundle: "Bundle") -> str:
    return next(iter(bundle.reasons), "")


def _name(context: Context, bundle: "Bundle") -> str:
    if key := bundle.key:  # cut at the start, since paths differ at their end
        return key if len(key) <= _NAME_WIDTH else f"…{key[1 - _NAME_WIDTH :]}"
    receipt = context.ladder.show(bundle.id)
    return receipt.scrub(receipt.dispatch.task.prompt[:2000])
