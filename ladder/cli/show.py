from dataclasses import asdict
from typing import Annotated

from ladder import results
from ladder.cli import terminal
from ladder.cli.context import Context
from ladder.cli.options import Common, Id, option
from ladder.errors import UsageError
from ladder.money import to_usd
from ladder.records import Attempt, Chain, Dispatch

EXAMPLE = "ladder show k3x9 --diff"


def command(
    common: Common,
    name: Id,
    answer: Annotated[bool, option("--answer", help="Print only the stored answer.")] = False,
    diff: Annotated[bool, option("--diff", help="Print only its patch.")] = False,
) -> None:
    """Print a chain's receipt: every call, its cost, who approved it and why."""
    context = Context(common)
    chain, dispatch = context.state.ledger.read(lambda db: context.state.find(db, name))
    if answer or diff:
        _print_work(context, chain, dispatch, diff)
    elif context.json:
        context.print_json(_receipt(context, chain))
    else:
        from ladder.cli import layout, receipt

        layout.show(receipt.tree(chain, context.secrets))


def _print_work(context: Context, chain: Chain, dispatch: Dispatch, diff: bool) -> None:
    """A bundle that has not run stands for the answer that caused it."""
    attempt = chain.answer_of(dispatch) or chain.answer_of(chain.latest)
    work = attempt and (attempt.patch if diff else dispatch.task.answer_in(attempt.text))
    if not attempt or not work:
        why = "it has been pruned" if chain.pruned else f"it is {dispatch.status}"
        raise UsageError(f"{dispatch.id} has no {'patch' if diff else 'answer'}: {why}.")
    if attempt.failure:
        context.say(f"this is from {attempt.dispatch_id}, and was not accepted ({attempt.failure})")
    if context.json:
        text = work.decode(errors="replace") if isinstance(work, bytes) else work
        context.print_json({"id": attempt.dispatch_id, "diff" if diff else "answer": text})
    else:
        terminal.write(work if isinstance(work, bytes) or work.endswith("\n") else work + "\n")


def _receipt(context: Context, chain: Chain) -> results.Result:
    def attempt_data(attempt: Attempt) -> results.Result:
        return {
            "attempt": attempt.number,
            "lane": attempt.lane,
            "verdict": attempt.verdict,
            "failure_class": attempt.failure,
            "reasons": attempt.reasons,
            "review_weight": attempt.weight,
            "text": attempt.text and context.secrets.scrub(attempt.text),
        }

    def dispatch_data(dispatch: Dispatch) -> results.Result:
        calls = chain.calls_of(dispatch)
        notes = [asdict(note) for note in chain.notes if note.dispatch_id == dispatch.id]
        return {
            "id": dispatch.id,
            "parent_dispatch": dispatch.parent_id,
            "tier": dispatch.tier,
            "status": results.status_of(chain, dispatch),
            "bundle": dispatch.bundle,
            "cause": dispatch.cause,
            "cause_reasons": dispatch.cause_reasons,
            "cost_usd": to_usd(sum(call.cost for call in calls)),
            "attempts": [attempt_data(attempt) for attempt in chain.attempts_of(dispatch)],
            "calls": [
                results.call_data(call)
                | {"role": call.role, "fallback": call.fallback, "tool_calls": call.tool_calls}
                | {"reserved_usd": to_usd(call.reserved), "prices": call.prices}
                for call in calls
            ],
            "notes": [{k: v for k, v in note.items() if k != "dispatch_id"} for note in notes],
        }

    return results.result(context.state, chain, chain.present) | {
        "batch": chain.batch or None,
        "mode": chain.mode,
        "dispatches": [dispatch_data(dispatch) for dispatch in chain.dispatches],
    }
