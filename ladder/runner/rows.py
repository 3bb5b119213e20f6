"""Starts, resumes and promotes chains, and brings a stored one up to date with a rerun."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from ladder.domain import transitions
from ladder.domain.jobs import Submission, placeholder
from ladder.domain.money import dollars
from ladder.domain.records import DELIVERED, Attempt, Chain, Dispatch, Outcome, Status
from ladder.domain.task import BLANK, Task
from ladder.errors import AlreadyClaimed, KeyTaken, UsageError
from ladder.escalation import LEARNED, Failure
from ladder.jobs import prompts
from ladder.jobs.reader import Services
from ladder.plans import quotes
from ladder.plans.dispatch import require_possible, require_same_work, work_for
from ladder.plans.plan import USUAL, Ask, Plan, Promote, Reuse, Rules
from ladder.runner.active import ActiveDispatch
from ladder.runner.breaker import RejectionBrake
from ladder.runner.delivery import Delivery
from ladder.runner.loop import AttemptLoop, Steps
from ladder.runner.notifications import Notifier
from ladder.store.owners import Owner

if TYPE_CHECKING:
    from ladder.runner.submitting import Submitter
    from ladder.runner.verification import Verification

# The fields that a second run may change. The others are the work itself.
_CHANGEABLE = (
    *("max_tokens", "timeout", "temperature", "effort", "check_timeout"),
    *("output", "output_root", "extract", "setup", "apply", "cwd"),
)
# An interrupted promotion may have saved an answer. It is reused unless one of these was edited.
_THE_QUESTION = ("prompt", "system", "examples", "files", "write", "edit", "repo", "base")


@dataclass(eq=False, repr=False)
class Rows:
    """Each method may end with the chain still held. The runner releases it."""

    services: Services
    plan: Plan
    owner: Owner
    loop: AttemptLoop
    delivery: Delivery
    brake: RejectionBrake
    notifier: Notifier
    verification: Callable[[], "Verification"]
    submitter: "Submitter | None"

    def ask(self, work: Ask) -> Steps[Outcome]:
        submission, batch = work.submission, self.plan.batch
        if self._must_wait(submission.task, work.tier, work.rules):
            return self.reuse(Reuse(work.chain or placeholder(batch, submission.key), submission))
        if work.chain:
            require_possible(work, self.services.registry, baseline=False)
            chain = self._claim(work.chain, submission, partial(self._resume, work.retry_halted))
            if chain.owner != self.owner.id:
                return self.reuse(Reuse(chain, submission))
            self._warn_of_unused_options(chain, submission)
        else:
            self.owner.hold(chain := submission.new_chain(self.services.registry.path, batch))
            if work.answer is not None:
                chain.attempts.append(Attempt(chain.last_run.id, 1, None, text=work.answer))
            elif work.proposal:
                transitions.add_proposal(chain, work.proposal)
        self.delivery.note_what_may_be_replaced(chain, chain.last_run.task)
        try:
            return (yield from self.climb(chain, chain.last_run, work.rules, work.row))
        except KeyTaken:
            return (yield from self.again(submission))

    def again(self, submission: Submission) -> Steps[Outcome]:
        """For a task that another run has taken, or has taken and dropped."""
        chain = self.services.store.by_key(self.plan.batch, submission.key or "")
        if chain and not self.plan.batch:
            require_same_work(chain, submission)
        elif not chain or chain.fingerprint != submission.task.fingerprint:
            # That run has a newer input, so the row is its to answer.
            return (chain or placeholder(self.plan.batch, submission.key)).outcome
        work = work_for(submission, chain, self.plan.options, self.services.registry)
        return (yield from self.ask(work)) if isinstance(work, Ask) else self.reuse(work)

    def reuse(self, work: Reuse) -> Outcome:
        chain, submission = work
        if not (submission and chain.id) or chain.pruned:
            return chain.outcome
        given, task = submission.task, chain.redirected(chain.last_run.task)
        is_unapplied = chain.last_run.status == Status.ACCEPTED and not chain.last_run.applied_to
        # A new tag must restrict whatever the chain still sends, even if that is not now.
        has_changed = given.output not in (None, task.output) or task != task.bound_by(given)
        is_checked_otherwise = not chain.rechecked and _checks_otherwise(given, task)
        has_changed |= bool(given.output) and self.services.site.is_foreign(chain)
        if chain.stale or has_changed or is_checked_otherwise or (given.apply and is_unapplied):
            chain = self._claim(
                chain, submission, lambda chain, _: not chain.last_run.provider_batch
            )
            if is_checked_otherwise and chain.owner == self.owner.id:
                chain.stale = "checks"
                chain.last_run.task = chain.last_run.task.changed(cwd=given.cwd)
        last, is_held = chain.last_run, chain.owner == self.owner.id
        active = ActiveDispatch(self.services.registry, chain, last)
        if is_held and chain.stale:
            self.verification().refresh(active, given)
        self._warn_of_unused_options(chain, submission)
        answer = chain.answer_of(last)
        if answer and last.status in DELIVERED and not chain.stale and (is_held or not chain.owner):
            if given.output:
                self.delivery.write_output(chain, last.task, answer)
            if is_held and given.apply and last.status == Status.ACCEPTED:
                self.delivery.apply_patch(active, answer)
        return chain.outcome

    def promote(self, work: Promote) -> Steps[Outcome]:
        from ladder.plans.promote import inspect

        store, bundle = self.services.store, work.bundle

        def admit(chain: Chain, followup: Dispatch) -> None:
            transitions.require_staged(chain, followup)
            self._open(chain, followup, bundle.task, work.approval)

        try:
            if self._must_wait(bundle.task, bundle.tier, work.rules):
                return store.find(bundle.id).chain.outcome
            # Read again, since the file may have been edited while earlier bundles ran.
            name = bundle.path if bundle.path.exists() else bundle.id
            bundle = inspect(self.services, name, bundle.amend)
            chain, followup = store.claim(bundle.id, self.owner, admit)
        except AlreadyClaimed:
            if work.was_named:
                raise
            return store.find(bundle.id).chain.outcome
        if not self.plan.many:  # the files of many follow as their results are reported
            store.bundles.sync()
        self._warn_of_another_registry(chain)
        return (yield from self.climb(chain, followup, work.rules))

    def climb(
        self, chain: Chain, dispatch: Dispatch, rules: Rules = USUAL, row: str | None = None
    ) -> Steps[Outcome]:
        """Run a held chain's dispatch and, with `--auto-climb`, each followup that it stages."""
        counted, first = len(chain.position(dispatch).costs), dispatch
        while True:
            active = ActiveDispatch(self.services.registry, chain, dispatch, rules, row=row)
            followup = yield from self.loop.run(active, counted_before=counted)
            if not (followup and self.plan.options.auto_climb) or self.loop.stop.requested:
                break
            try:
                self._auto_climb(chain, followup)
            except UsageError as error:  # money has been spent, so this must not exit 2
                self.notifier.progress.warn(f"cannot climb: {error}")
                break
            if not self.plan.many:
                self.notifier.progress.note(
                    f"{dispatch.tier}: {dispatch.failure}; climbing to {followup.tier}"
                )
            dispatch = followup
        attempts = chain.attempts_of(dispatch)
        if attempts and attempts[-1].verdict and not dispatch.provider_batch:
            self.brake.count(dispatch)
        if dispatch.status == Status.UNAVAILABLE and dispatch is first and rules.on_ladder:
            self.notifier.count("unavailable", dispatch.id, "; ".join(dispatch.reasons))
        return Outcome(chain, dispatch)

    def _auto_climb(self, chain: Chain, followup: Dispatch) -> None:
        """The climb still goes through a bundle on disk."""
        from ladder.plans.promote import validated_task

        store = self.services.store
        store.settle(chain)
        store.bundles.sync()
        task = validated_task(self.services, chain, followup, store.bundles.path(followup.id))
        self._open(chain, followup, task, "--auto-climb")
        self._warn_of_another_registry(chain)

    def _open(self, chain: Chain, followup: Dispatch, task: Task, approval: str) -> None:
        """The only way from a staged bundle to a running dispatch."""
        who = self.owner.label
        self.services.site.take_over(chain)
        followup.quote = quotes.of_followup(self.services.registry, chain, followup, task)
        if edits := task.differences(followup.task):
            chain.note(followup, "edited", ", ".join(edits), who)
            followup.task, chain.output = task, None if "output" in edits else chain.output
            answer = chain.answer_of(followup)
            if answer and answer.unjudged and edits.keys() & _THE_QUESTION:
                answer.failure, answer.reasons = Failure.INTERRUPTED, ("the task was edited since",)
        if warning := self._another_registry(chain):
            chain.note(followup, "warning", warning)
        if chain.stale == "row":  # the new answer is checked against the row as it now is
            chain.stale = None
        followup.bundle, followup.status = "promoted", Status.PENDING
        chain.note(followup, "promoted", f"{approval}, at most {dollars(followup.quote)}", who)

    def _claim(
        self, chain: Chain, submission: Submission, takes: Callable[[Chain, Submission], bool]
    ) -> Chain:
        given = submission.task

        def admit(chain: Chain) -> bool:
            if chain.superseded or (
                chain.stale == "checks" and chain.fingerprint != given.fingerprint
            ):
                return False  # a run with a newer input has been here since
            has_new_checks = chain.stale == "checks" and chain.last_run.task.repo == given.repo
            if has_new_checks and self.services.site.is_foreign(chain):
                self.services.site.give_checks(chain, given)
            self.services.site.take_over(chain)
            self.services.site.require(chain)
            for dispatch in chain.dispatches:
                if dispatch.task != (bound := dispatch.task.bound_by(given)):
                    dispatch.task = bound
            if given.output not in (None, chain.redirected(chain.last_run.task).output):
                chain.output, chain.output_root = given.output, given.output_root
            return takes(chain, submission)

        return self.services.store.claim_if(chain, self.owner, admit)

    def _must_wait(self, task: Task, tier: str, rules: Rules) -> bool:
        """For a later run: every task so far was rejected, or the provider's queue is full."""
        registry = self.services.registry
        if self.brake.holds_back():
            return True
        if not (rules.batched and self.submitter and tier in registry.tiers):
            return False
        request = prompts.request(task, registry.file.policy)
        return not self.submitter.has_room(registry.tiers[tier].primary, request)

    def _resume(self, retry_halted: bool, chain: Chain, submission: Submission) -> bool:
        dispatch = chain.last_run
        if not transitions.can_resume(chain, retry_halted):
            return False
        if dispatch.status == Status.HALTED and dispatch.failure != Failure.UNVERIFIABLE:
            transitions.refund_attempts(chain, dispatch, [dispatch.failure])
        if dispatch.tier == LEARNED:
            dispatch.tier = submission.tier
        task = _with_new_limits(dispatch, submission.task)
        dispatch.task = task.with_checks_of(submission.task) if chain.stale == "checks" else task
        dispatch.status, chain.mode, chain.stale = Status.PENDING, submission.mode, None
        chain.note(dispatch, "resumed", "by its key", self.owner.label)
        if retry_halted:
            transitions.drop_answer_without_logprobs(chain)
        return True

    def _warn_of_unused_options(self, chain: Chain, submission: Submission) -> None:
        warn, given, last = self.notifier.warn_once, submission.task, chain.last_run
        if submission.tier_was_asked and submission.tier not in (
            chain.dispatches[0].tier,
            last.tier,
            submission.tier if chain.dispatches[0].tier == LEARNED else None,
        ):
            warn(
                f"--tier {submission.tier} was not used where the key has already run on "
                f"{last.tier}. To move a row, use `ladder stage ID --to {submission.tier}`. To buy "
                "every answer again, add --ask-again to `dispatch`, or give a job file a new `key`",
                about="unused tier",
            )
        if given.effort not in (None, last.task.effort):
            warn(f"--effort {given.effort} was not used where the key has run already")
        if submission.mode not in (None, chain.mode):
            warn(f"--mode {submission.mode} was not used where the key has a result already")
        others = given.without_certainty().checks.items()
        is_unapplied = any(x not in last.task.checks.get(kind, ()) for kind, y in others for x in y)
        if is_unapplied and last.status in DELIVERED and not chain.decided_by_operator:
            warn(
                f"some answers, such as {last.id}, passed the checks that you gave to `verify` or "
                "put in a bundle, and not this command's. `ladder verify` with these applies them",
                about="other checks",
            )
        if given.extract != last.task.extract and last.status in DELIVERED:
            warn("--extract differs from the key's first run; the answer stays as it was checked")

    def _another_registry(self, chain: Chain) -> str | None:
        path = self.services.registry.path
        return (
            None
            if chain.registry == str(path)
            else f"staged under {chain.registry}, but promoted under {path}"
        )

    def _warn_of_another_registry(self, chain: Chain) -> None:
        if warning := self._another_registry(chain):
            self.notifier.warn_once(warning, about="other registry")


def _checks_otherwise(given: Task, stored: Task) -> bool:
    """Ways in which a check can change that fingerprints, which are stored, have never had."""
    judges_other_fields = given.min_confidence is not None and given.compare != stored.compare
    runs_elsewhere = given.check and not given.repo and given.cwd != stored.cwd
    return bool(judges_other_fields or runs_elsewhere)


def _with_new_limits(dispatch: Dispatch, given: Task) -> Task:
    changes = {name: getattr(given, name) for name in _CHANGEABLE}
    if dispatch.bundle:  # a field left at its default must not undo an edit to the bundle
        changes = {name: value for name, value in changes.items() if value != getattr(BLANK, name)}
    if dispatch.cause == Failure.TRUNCATED:
        changes.pop("max_tokens", None)  # keep the doubled cap
    return dispatch.task.changed(**changes)
