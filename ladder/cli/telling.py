"""How a result is put to a person, on stderr, with the command that comes next."""

import textwrap

from ladder.cli.context import Context
from ladder.cli.tally import Tally
from ladder.escalation import Failure
from ladder.money import dollars
from ladder.plural import counted
from ladder.records import DELIVERED, Chain, Dispatch, Status
from ladder.results import Result
from ladder.run import Run

_HEADLINES = {
    Status.STAGED: "not accepted on {tier}",
    Status.NEEDS_REVIEW: "the answer from {tier} needs your review",
    Status.DISCARDED: "discarded: the operator dropped the followup of {tier}",
    Status.UNAVAILABLE: "unavailable: no lane of {tier} could run",
    Status.OVER_BUDGET: "over budget on {tier}",
    Status.HALTED: "halted on {tier}",
}


def give_up_line(chain: Chain, dispatch: Dispatch) -> str:
    attempts, climbs, step = len(chain.position(dispatch).costs), 0, dispatch
    while step.parent_id:
        climbs, step = climbs + 1, chain.dispatch(step.parent_id)
    return (
        f"[router status: unmet] no verified answer after {attempts} attempt(s) across "
        f"{climbs} escalation(s) (final tier {dispatch.tier}; {dispatch.stop_reason})"
    )


def outcome(context: Context, chain: Chain, result: Result, reused: bool) -> None:
    dispatch, status = chain.dispatch(result["id"]), result["status"]
    bill = f"{dispatch.id}, {dollars(chain.cost)} in all{', nothing new' if reused else ''}"
    if status in DELIVERED:
        _delivered(context, chain, dispatch, bill)
    elif status == Status.PENDING:
        context.tell(f"pending: {dispatch.id} is running in another process, {chain.holder}")
    elif status == Status.UNMET:
        best = [f"best text:\n{result['best_text']}"] if result["best_text"] else []
        lines = [give_up_line(chain, dispatch), *map(_bullet, dispatch.reasons), *best]
        context.tell("\n".join([*lines, f"receipt: {context.command('show', dispatch.id)}"]))
    else:
        why = f": {dispatch.failure}" if dispatch.failure else ""
        headline = f"{_HEADLINES[status].format(tier=dispatch.tier)}{why} ({bill})"
        unsaid = (_bullet(each) for each in dispatch.reasons if not context.has_warned(each))
        context.tell("\n".join([headline, *unsaid, *_next_steps(context, chain, dispatch)]))


def staged(context: Context, followup: Dispatch) -> list[str]:
    return [
        f"staged {followup.id} for {followup.tier}, at most {dollars(followup.quote)}",
        f"next: {context.command('promote', followup.id)}",
    ]


def summary(context: Context, run: Run, tally: Tally) -> None:
    purse = run.purse
    batch = run.terms.batch or (min(tally.batches) if len(tally.batches) == 1 else "")
    notes = [
        f"{tally.reused:,} from an earlier run" if tally.reused else "",
        f"{tally.total - tally.done:,} not run" if tally.done < tally.total else "",
    ]
    counts = "; ".join(filter(None, [tally.counts, *notes]))
    lines = [f"{counted(tally.total, 'task')}: {counts}. Spent {dollars(purse.spent)}."]
    if purse.fallback_calls:
        calls = counted(purse.fallback_calls, "call")
        lines.append(f"fallbacks served {calls} for {dollars(purse.fallback_cost)}")
    for status, reason in tally.reasons.items():
        if reason and status not in DELIVERED:
            lines.append(f"first {status}: {textwrap.shorten(reason, 300)}")
    of_batch = ("--batch", batch) if batch else ()
    if count := tally.statuses[Status.STAGED]:
        lines.append(
            f"promoting the {count:,} staged would cost at most {dollars(tally.staged_quote)}"
        )
        lines.append(f"next: {context.command('promote', '--all', *of_batch)}")
    if tally.statuses[Status.NEEDS_REVIEW]:
        lines.append(f"next: {context.command('review', *of_batch)}")
    if batch:
        lines.append(f"results: {context.command('results', batch)}")
    needs_a_person = tally.exit_code or tally.done < tally.total or purse.fallback_calls
    (context.tell if needs_a_person else context.say)("\n".join(lines))


def _delivered(context: Context, chain: Chain, dispatch: Dispatch, bill: str) -> None:
    answer = chain.answer_of(dispatch)
    if not answer:
        context.warn(f"{dispatch.id} was {dispatch.status}, but its answer has been pruned")
        return
    unchecked = "; no check was given" if dispatch.status == Status.UNVERIFIED else ""
    context.say(f"{dispatch.status} on {dispatch.tier} by {answer.lane} ({bill}){unchecked}")
    if answer.patch and not chain.noted(dispatch, "applied"):
        step = ("apply", dispatch.id) if not unchecked else ("show", dispatch.id, "--diff")
        context.say(f"next: {context.command(*step)}")


def _next_steps(context: Context, chain: Chain, dispatch: Dispatch) -> list[str]:
    steps = []
    if dispatch.status == Status.UNAVAILABLE:
        lanes = (
            context.registry.tiers[dispatch.tier].lanes
            if dispatch.tier in context.registry.tiers
            else ()
        )
        if lanes and all(lane.key.problem for lane in lanes):
            names = dict.fromkeys(
                lane.provider.api_key_env or f"the key in {lane.provider.api_key_file}"
                for lane in lanes
            )
            steps.append(f"Set {' or '.join(names)}, or use no key: --registry local")
        else:
            steps.append(f"lanes: {context.command('lanes')}")
    if chain.waiting:
        return steps + staged(context, chain.waiting)
    answer = chain.answer_of(dispatch)
    if dispatch.status == Status.NEEDS_REVIEW:
        steps.append(f"read it: {context.command('show', dispatch.id)}")
        steps.append(f"next: {context.command('verify', dispatch.id, '--accept')}")
    elif answer and answer.unjudged:
        graded = dispatch.task.rubric or "grader" in context.registry.file.review.demands
        price = "paying only for the grader" if graded else "without paying"
        steps.append(f"check it again, {price}: {context.command('verify', dispatch.id)}")
    elif dispatch.failure == Failure.UNKNOWN:
        steps.append(
            f"ladder does not guess. To climb anyway: {context.command('stage', dispatch.id)}"
        )
    return steps


def _bullet(reason: str) -> str:
    return "  - " + textwrap.indent(reason, "    ").lstrip()
