"""One attempt: prepare a workspace, get an answer from the tier, and check it."""

from typing import TYPE_CHECKING

from ladder.domain.confidence import probability
from ladder.domain.records import Attempt
from ladder.errors import WorkspaceError
from ladder.escalation import Failure
from ladder.jobs import prompts
from ladder.provider_registry.registry import Tier
from ladder.runner.active import ActiveDispatch, AttemptResult
from ladder.runner.calls import CallTarget
from ladder.runner.checking import Checker
from ladder.runner.fallback import Fallback
from ladder.runner.workspaces import Workspaces
from ladder.support.redact import Secrets

if TYPE_CHECKING:
    from ladder.workspace.worktree import Worktree


class Attempts:
    def __init__(
        self, fallback: Fallback, checker: Checker, workspaces: Workspaces, secrets: Secrets
    ) -> None:
        self._fallback, self._checker = fallback, checker
        self._workspaces, self._secrets = workspaces, secrets

    def make(self, active: ActiveDispatch, tier: Tier) -> AttemptResult:
        if unread := active.unreadable_on(tier):
            return AttemptResult(Failure.UNSUPPORTED_INPUT, unread)
        try:
            with self._workspaces.open(active) as tree:
                result = self._ask(active, tier, tree)
                if result.attempt is None or result.failure or not active.is_checked:
                    return result
                return self._checker.judge(active, result.attempt, tree)
        except WorkspaceError as error:
            return self._unverifiable(error)

    def recheck(self, active: ActiveDispatch, attempt: Attempt) -> AttemptResult:
        """Check an answer that has been paid for, on the files as its patch leaves them."""
        try:
            with self._workspaces.open(active) as tree:
                if tree and attempt.patch:
                    tree.restore(attempt.patch)
                return self._checker.judge(active, attempt, tree)
        except WorkspaceError as error:
            return self._unverifiable(error)

    def _ask(self, active: ActiveDispatch, tier: Tier, tree: "Worktree | None") -> AttemptResult:
        chain, dispatch = active.chain, active.dispatch
        number = len(chain.attempts_of(dispatch)) + 1
        feedback = prompts.latest_reasons(chain, dispatch)
        request = prompts.request(
            active.task, active.policy, feedback, tree.folder if tree else None
        )
        # A lane that broke off may have left half an edit, which the next must not inherit.
        undo_edits = tree.reset if tree else lambda: None
        reply, lane, reasons, refusal = self._fallback.ask(
            CallTarget(active, tier, number), request, undo_edits
        )
        if refusal:
            return AttemptResult(None, reasons, refusal=refusal)
        attempt = Attempt(dispatch.id, number, str(tier.cost) if lane else None)
        if reply.failure == Failure.INTERRUPTED:
            attempt.tier_cost = None
        attempt.failure, attempt.reasons = reply.failure, reasons
        chain.attempts.append(attempt)
        if lane:
            attempt.lane, attempt.text = lane.name, reply.text if reply.text.strip() else None
            if reply.tokens and not reply.failure:
                spelt = active.task.block_in(reply.text)
                attempt.confidence = probability(reply.tokens, spelt, active.task.choices)
            if tree:
                self._workspaces.take_patch(active, attempt, lane, tree)
        return AttemptResult(attempt.failure, attempt.reasons, attempt)

    def _unverifiable(self, error: WorkspaceError) -> AttemptResult:
        return AttemptResult(Failure.UNVERIFIABLE, (self._secrets.excerpt(str(error)),))
