"""One attempt: prepare a workspace, get an answer from the tier, and check it."""

from typing import TYPE_CHECKING

from ladder.domain.confidence import probability
from ladder.domain.records import Attempt
from ladder.engine import prompts
from ladder.engine.calls import Purpose
from ladder.engine.checking import Checker
from ladder.engine.fallback import Fallback
from ladder.engine.job import AttemptResult, Job
from ladder.engine.workspaces import Workspaces
from ladder.errors import WorkspaceError
from ladder.escalation import Failure
from ladder.provider_registry.registry import Tier
from ladder.support.redact import Secrets

if TYPE_CHECKING:
    from ladder.workspace.worktree import Worktree


class Attempts:
    def __init__(
        self, fallback: Fallback, checker: Checker, workspaces: Workspaces, secrets: Secrets
    ) -> None:
        self._fallback, self._checker = fallback, checker
        self._workspaces, self._secrets = workspaces, secrets

    def make(self, job: Job, tier: Tier) -> AttemptResult:
        if unread := job.unreadable_on(tier):
            return AttemptResult(Failure.UNSUPPORTED_INPUT, unread)
        try:
            with self._workspaces.open(job) as tree:
                result = self._ask(job, tier, tree)
                if result.attempt is None or result.failure or not job.is_checked:
                    return result
                return self._checker.judge(job, result.attempt, tree)
        except WorkspaceError as error:
            return self._unverifiable(error)

    def recheck(self, job: Job, attempt: Attempt) -> AttemptResult:
        """Check an answer that has been paid for, on the files as its patch leaves them."""
        try:
            with self._workspaces.open(job) as tree:
                if tree and attempt.patch:
                    tree.restore(attempt.patch)
                return self._checker.judge(job, attempt, tree)
        except WorkspaceError as error:
            return self._unverifiable(error)

    def _ask(self, job: Job, tier: Tier, tree: "Worktree | None") -> AttemptResult:
        chain, dispatch = job.chain, job.dispatch
        number = len(chain.attempts_of(dispatch)) + 1
        feedback = prompts.latest_reasons(chain, dispatch)
        request = prompts.request(job.task, job.policy, feedback, tree.folder if tree else None)
        # A lane that broke off may have left half an edit, which the next must not inherit.
        undo_edits = tree.reset if tree else lambda: None
        reply, lane, reasons, refusal = self._fallback.ask(
            Purpose(job, tier, number), request, undo_edits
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
                spelt = job.task.block_in(reply.text)
                attempt.confidence = probability(reply.tokens, spelt, job.task.choices)
            if tree:
                self._workspaces.take_patch(job, attempt, lane, tree)
        return AttemptResult(attempt.failure, attempt.reasons, attempt)

    def _unverifiable(self, error: WorkspaceError) -> AttemptResult:
        return AttemptResult(Failure.UNVERIFIABLE, (self._secrets.excerpt(str(error)),))
