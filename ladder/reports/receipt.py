"""A chain's whole history: every call, its cost, who approved it and why."""

from typing import Any, NamedTuple

from ladder.domain.homes import Site
from ladder.domain.money import to_usd
from ladder.domain.records import Attempt, Call, Dispatch, Outcome
from ladder.errors import UsageError
from ladder.reports.results import CallResult, Result, result_of
from ladder.store.store import Store
from ladder.support.plural import counted
from ladder.support.redact import Secrets


class StoredWork(NamedTuple):
    """A stored answer or patch, whether or not it was accepted."""

    dispatch_id: str
    content: str | bytes
    failure_class: str | None


class Receipt:
    def __init__(
        self, found: Outcome, result: Result, secrets: Secrets, base: dict[str, Any] | None
    ) -> None:
        self.result, self.base = result, base
        self.chain, self.dispatch = found  # for the command's own views; not public
        self._secrets = secrets

    def to_dict(self) -> dict[str, Any]:
        return self.result.to_dict() | {
            "batch": self.chain.batch or None,
            "mode": self.chain.mode,
            "base": self.base,
            "dispatches": [self._dispatch_data(each) for each in self.chain.dispatches],
        }

    def transcript(self, attempt: int | None = None) -> str:
        """What the agents of one attempt printed, scrubbed and bounded. By default, of the last."""
        chosen = self._attempt(attempt or len(self.chain.attempts_of(self._ran)))
        wanted = (chosen.dispatch_id, chosen.number)
        runs = [
            x for x in self.chain.transcripts if (x.dispatch_id, x.attempt) == wanted and x.text
        ]
        if not runs:
            why = "it has been pruned" if self.chain.pruned else "only a command lane leaves one"
            raise UsageError(f"{self._ran.id} has no transcript for that attempt: {why}.")
        return "\n".join(f"[{x.lane}]\n{x.text}" if runs[1:] else x.text for x in runs)

    def work(self, *, patch: bool = False, attempt: int | None = None) -> StoredWork:
        """For a bundle that has not run, the work that caused it to be staged."""
        chain, dispatch = self.chain, self._ran
        shown = (
            self._attempt(attempt)
            if attempt
            else chain.answer_of(dispatch) or chain.answer_of(chain.last_run)
        )
        if self.chain.is_proposed and not attempt:
            raise UsageError(f"{dispatch.id} has no answer until its claim covers it.")
        content = shown and (shown.patch if patch else dispatch.task.answer_in(shown.text))
        if not shown or not content:
            why = "it has been pruned" if chain.pruned else f"it is {dispatch.status}"
            why = f"attempt {attempt} left none" if attempt and not chain.pruned else why
            raise UsageError(f"{dispatch.id} has no {'patch' if patch else 'answer'}: {why}.")
        if isinstance(content, bytes):  # Latin-1 takes any bytes there and back unchanged
            content = self._secrets.redact(content.decode("latin-1")).encode("latin-1")
        else:
            content = self._secrets.redact(content)
        return StoredWork(shown.dispatch_id, content, shown.failure)

    @property
    def _ran(self) -> Dispatch:
        return self.dispatch if self.chain.attempts_of(self.dispatch) else self.chain.last_run

    def _attempt(self, number: int) -> Attempt:
        attempts = self.chain.attempts_of(self._ran)
        if not 1 <= number <= len(attempts):
            raise UsageError(f"{self._ran.id} has had {counted(len(attempts), 'attempt')}.")
        return attempts[number - 1]

    def scrub(self, text: str) -> str:
        return self._secrets.scrub(text)

    def _dispatch_data(self, dispatch: Dispatch) -> dict[str, Any]:
        chain, calls = self.chain, self.chain.calls_of(dispatch)
        return {
            "id": dispatch.id,
            "parent_dispatch": dispatch.parent_id,
            "tier": dispatch.tier,
            "status": Outcome(chain, dispatch).status.value,
            "bundle": dispatch.bundle,
            "cause": dispatch.cause,
            "cause_reasons": list(dispatch.cause_reasons),
            "cost_usd": to_usd(sum(call.cost for call in calls)),
            "attempts": [self._attempt_data(each) for each in chain.attempts_of(dispatch)],
            "calls": [_call_data(call) for call in calls],
            "notes": [
                {"kind": note.kind, "detail": note.detail, "who": note.who, "at": note.at}
                for note in chain.notes
                if note.dispatch_id == dispatch.id
            ],
        }

    def _attempt_data(self, attempt: Attempt) -> dict[str, Any]:
        return {
            "attempt": attempt.number,
            "lane": attempt.lane,
            "verdict": attempt.verdict,
            "failure_class": attempt.failure,
            "reasons": list(attempt.reasons),
            "confidence": attempt.confidence,
            "review_weight": attempt.weight,
            "changed_files": list(attempt.changed_files),
            "text": attempt.text and self.scrub(attempt.text),
        }


def receipt_of(store: Store, name: str, batch: str | None, secrets: Secrets) -> Receipt:
    found, base = store.find_row(name, batch), None
    store.bundles.restore([x.id for x in [found.chain.staged_dispatch] if x and store.is_shared])
    is_foreign = Site(store.is_shared).is_foreign(found.chain)
    if (task := found.dispatch.task).repo and task.base and not is_foreign:
        from ladder.workspace.repository import describe

        base = describe(task.repo, task.base)
    result = result_of(found.chain.outcome, store.bundles, secrets)
    return Receipt(found, result, secrets, base._asdict() if base else None)


def _call_data(call: Call) -> dict[str, Any]:
    return CallResult.of(call).to_dict() | {
        "role": call.role,
        "fallback": call.fallback,
        "tool_calls": call.tool_calls,
        "reserved_usd": to_usd(call.reserved),
        "prices": call.prices,
        "provider_batch": call.batched,
        "user": call.who,
        "host": call.host,
    }
