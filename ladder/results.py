"""The result object that `--json` prints, and the exit code of each status."""

from typing import Any

from ladder.money import to_usd
from ladder.records import DELIVERED, Call, Chain, Dispatch, Status
from ladder.store.batches import shown_key
from ladder.store.state import State

EXIT_CODES = {
    Status.ACCEPTED: 0,
    Status.UNVERIFIED: 0,
    Status.STAGED: 3,
    Status.NEEDS_REVIEW: 3,
    Status.PENDING: 3,
    Status.UNMET: 4,
    Status.DISCARDED: 4,
    Status.UNAVAILABLE: 5,
    Status.OVER_BUDGET: 6,
    Status.HALTED: 7,
}
Result = dict[str, Any]
_BEST_TEXT = 100_000


def status_of(chain: Chain, dispatch: Dispatch) -> Status:
    return Status.PENDING if chain.owner and dispatch is chain.latest else dispatch.status


def result(state: State, chain: Chain, dispatch: Dispatch) -> Result:
    status, calls = status_of(chain, dispatch), chain.calls_of(dispatch)
    answer, best = chain.answer_of(dispatch), None
    if status not in DELIVERED:
        answer, best = None, answer if status == Status.NEEDS_REVIEW else chain.best
    return {
        "id": dispatch.id,
        "key": shown_key(chain.key),
        "status": status,
        "tier": dispatch.tier,
        "parent_dispatch": dispatch.parent_id,
        "task_class": chain.task_class,
        "answer": answer and dispatch.task.answer_in(answer.text),
        "best_text": best and state.secrets.excerpt(dispatch.task.answer_in(best.text), _BEST_TEXT),
        "failure_class": dispatch.failure,
        "reasons": list(dispatch.reasons),
        "stop_reason": dispatch.stop_reason,
        "staged": chain.waiting and staged(state, chain.waiting),
        "cost_usd": to_usd(sum(call.cost for call in calls)),
        "chain_cost_usd": to_usd(chain.cost),
        "calls": [call_data(call) for call in calls],
    }


def not_started(key: str) -> Result:
    empty = ("id", "tier", "parent_dispatch", "task_class", "answer", "best_text", "failure_class")
    return {
        **dict.fromkeys((*empty, "stop_reason", "staged")),
        "key": shown_key(key),
        "status": Status.PENDING,
        "reasons": [],
        "cost_usd": 0.0,
        "chain_cost_usd": 0.0,
        "calls": [],
    }


def staged(state: State, followup: Dispatch) -> Result:
    return {
        "id": followup.id,
        "path": str(state.bundles.path(followup.id)),
        "tier_to": followup.tier,
        "max_cost_usd": to_usd(followup.quote),
    }


def call_data(call: Call) -> Result:
    return {
        "attempt": call.attempt,
        "provider": call.provider,
        "model": call.model,
        "outcome": call.outcome,
        "input_tokens": call.input_tokens,
        "cached_input_tokens": call.cached_input_tokens,
        "output_tokens": call.output_tokens,
        "cost_usd": to_usd(call.cost),
        "cost_estimated": call.estimated,
    }
