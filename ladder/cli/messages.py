"""What a person is told of a result, on stderr, with the command that comes next."""

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ladder.cli.context import Context
from ladder.cli.terminal import brief
from ladder.domain.money import PER_USD, dollars, usd_text
from ladder.domain.records import DELIVERED, Status
from ladder.escalation import LEARNED, Failure
from ladder.support.plural import counted
from ladder.support.redact import shorten

if TYPE_CHECKING:
    from ladder.reports.results import Explanation, Result, StagedClimb
    from ladder.reports.summary import Summary

_HEADLINES: dict[str, str] = {
    Status.STAGED: "not accepted on {tier}",
    Status.NEEDS_REVIEW: "the answer from {tier} needs your review",
    Status.DISCARDED: "discarded: it failed on {tier}, and its climb was dropped",
    Status.UNAVAILABLE: "unavailable: no model of {tier} could be reached",
    Status.OVER_BUDGET: "over budget on {tier}",
    Status.HALTED: "halted on {tier}",
}
RETRY_HALTED = (
    "to retry halted rows, fix the cause, and repeat your `ladder run` or `ladder dispatch` "
    "command with --retry-halted"
)


def give_up_line(result: "Result", facts: "Explanation") -> str:
    return (
        f"[router status: unmet] no verified answer after {facts.attempts} attempt(s) across "
        f"{facts.escalations} escalation(s) (final tier {result.tier}; {result.stop_reason})"
    )


def outcome(context: Context, result: "Result", facts: "Explanation") -> None:
    name, status = result.id or "", result.status
    bill = f"{name}, {usd_text(result.chain_cost_usd)} in all"
    bill += ", nothing new" if facts.reused else ""
    waits = status in (Status.STAGED, Status.NEEDS_REVIEW)
    tell = context.info if facts.reused and not waits else context.notice
    if status in DELIVERED:
        _delivered(context, result, facts, bill)
    elif status == Status.PENDING and result.tier == LEARNED:
        context.notice(
            f"pending: {name} was answered by the student, and waits for the job's next run"
        )
    elif status == Status.PENDING and not facts.holder:
        context.notice(
            f"pending: {name} is out in a provider's batch: {context.command('collect')}"
        )
    elif status == Status.PENDING:
        context.notice(f"pending: {name} is running in another process, {facts.holder}")
    elif status == Status.UNMET:
        best = [f"best text:\n{result.best_text}"] if result.best_text else []
        lines = [give_up_line(result, facts), *map(_bullet, result.reasons), *best]
        lines += [
            "ladder has given up. Mend the prompt or the check, or give the answer yourself: "
            + context.command("verify", name, "--set", "TEXT"),
            f"receipt: {context.command('show', name)}",
        ]
        tell("\n".join(lines))
    else:
        why = f": {result.failure_class}" if result.failure_class else ""
        headline = f"{_HEADLINES[status].format(tier=result.tier)}{why} ({bill})"
        unsaid = (_bullet(each) for each in result.reasons if not context.has_warned(each))
        answer = [f"  the answer was: {brief(result.best_text, 300)}"] if result.best_text else []
        tell("\n".join([headline, *answer, *unsaid, *_next_steps(context, result, facts)]))


def _likely(context: Context, ids: Sequence[str]) -> str:
    return usd_text(context.ladder._likely_cost(ids))


def staged(context: Context, climb: "StagedClimb") -> list[str]:
    return [
        f"staged {climb.id} for {climb.tier_to}, likely {_likely(context, [climb.id])}, at most "
        f"{usd_text(climb.max_cost_usd)}",
        f"next: {context.command('promote', climb.id)}",
    ]


def summary(context: Context, tally: "Summary") -> None:
    budget, batch = tally.budget, tally.batch
    notes = [
        f"{tally.reused:,} from an earlier run" if tally.reused else "",
        f"{tally.total - tally.done:,} not run" if tally.done < tally.total else "",
    ]
    counts = "; ".join(filter(None, [tally.counts, *notes]))
    lines = [f"{counted(tally.total, 'task')}: {counts}. Spent {dollars(budget.spent)}."]
    if tally.paid_for > 1 and 0 < (each := budget.spent / tally.paid_for) < PER_USD / 100:
        lines[0] += f" That is {dollars(each * 1000)} per 1,000 rows."
    lines += tally.news
    if tally.pruned:
        context.warn(f"the answers of {counted(tally.pruned, 'row')} have been pruned")
    lines += (
        f"patch for {name}: {shorten(', '.join(files), 200)}" for name, files in tally.patches
    )
    lines += _next_for_many(context, tally)
    if batch:
        lines.append(f"results: {context.command('results', batch, '--table')}")
        if context.ladder._is_a_step(batch):
            lines.append("to bring the job's later steps and its output up to date, run it again")
    (context.notice if tally.is_news else context.info)("\n".join(lines))


def next_review(context: Context, key: str) -> str:
    sheet = context.command("results", key, "--review", "-o", "review.xlsx")
    return f"next: {context.command('review', '--batch', key)}\nor, for a colleague: {sheet}"


def next_promotion(
    context: Context, batch: str, count: int, likely: str, worst: str, was_batched: bool
) -> Iterator[str]:
    yield f"promoting the {count:,} staged would cost about {likely}, at most {worst}"
    yield f"next: {context.command('promote', '--all', *(('--batch', batch) if batch else ()))}"
    if was_batched:
        yield "that is at full price; add --provider-batch if the next tier has one"


def suspect_check(context: Context, batch: str) -> list[str]:
    again = context.command("verify", *(("--batch", batch) if batch else ("ID",)))
    return [
        "every row failed with the same output, so the check is the suspect, not the model",
        f"mend it, then judge the stored answers again without buying any: {again}",
    ]


def _next_for_many(context: Context, tally: "Summary") -> Iterator[str]:
    of_batch = ("--batch", tally.batch) if tally.batch else ()
    if tally.check_is_suspect:
        yield from suspect_check(context, tally.batch)
    else:
        if tally.old_rejections and tally.batch and not tally.is_recheck:
            yield (
                f"{counted(tally.old_rejections, 'rejection')} came from an earlier run. If you "
                f"have mended a check since: {context.command('verify', *of_batch)}"
            )
        if count := tally.statuses[Status.STAGED]:
            likely, worst = _likely(context, tally.staged_ids), dollars(tally.staged_quote)
            yield from next_promotion(context, tally.batch, count, likely, worst, tally.was_batched)
    if tally.form_only and tally.batch:
        measure = context.command("calibrate", tally.batch, "--match", "0.95", "--dry-run")
        yield "the checks test only an answer's form, so an accepted answer may still be wrong"
        yield f"to measure that: {measure}"
    if tally.patches and tally.batch:
        yield f"next: {context.command('apply', *of_batch, '--branch', 'ladder/{{key}}')}"
    elif tally.patches:
        yield f"next, for each: {context.command('apply', tally.patches[0][0])}"
    if tally.statuses[Status.NEEDS_REVIEW]:
        yield f"next: {context.command('review', *of_batch)}"
    if tally.at_provider:
        rows, fetch = counted(tally.at_provider, "row"), context.command("collect", *of_batch[1:])
        yield f"{rows} out at the provider, for up to a day. Later: {fetch}"
    if tally.not_started:
        yield f"{counted(tally.not_started, 'row')} not started; --key {tally.batch} runs the rest"
    if tally.statuses[Status.HALTED] and tally.batch and not tally.check_is_suspect:
        yield RETRY_HALTED


def _delivered(context: Context, result: "Result", facts: "Explanation", bill: str) -> None:
    name = result.id or ""
    if result.pruned:
        context.warn(f"{name} was {result.status}, but its answer has been pruned")
        return
    unchecked = "; no check was given" if result.status == Status.UNVERIFIED else ""
    context.info(f"{result.status} on {result.tier} by {facts.lane} ({bill}){unchecked}")
    if facts.unapplied_patch:
        step = ("show", name, "--diff") if unchecked else ("apply", name)
        context.info(f"next: {context.command(*step)}")


def _next_steps(context: Context, result: "Result", facts: "Explanation") -> list[str]:
    name, steps = result.id or "", []
    if result.status == Status.UNAVAILABLE and facts.missing_keys:
        steps.append(
            f"Set {' or '.join(facts.missing_keys)}, or practise with no key: --registry practice"
        )
    elif result.status == Status.UNAVAILABLE:
        steps.append(f"lanes: {context.command('lanes')}")
    if result.staged:
        return steps + staged(context, result.staged)
    if result.status == Status.NEEDS_REVIEW:
        steps.append(f"read it: {context.command('show', name)}")
        steps.append(f"next: {context.command('verify', name, '--accept')}")
    elif facts.can_recheck:
        paid = " and ".join(facts.paid_checks)
        price = f"paying only for {paid}" if paid else "without paying"
        steps.append(f"check it again, {price}: {context.command('verify', name)}")
        steps.append(f"or judge it yourself: {context.command('verify', name, '--accept')}")
    elif result.failure_class == Failure.UNKNOWN:
        steps.append(f"ladder does not guess. To climb anyway: {context.command('stage', name)}")
    return steps


def _bullet(reason: str) -> str:
    return "  - " + textwrap.indent(reason, "    ").lstrip()
