"""What `--key` means the second time: the present result, or another go at an unfinished chain."""

from collections.abc import Callable

from ladder.domain import transitions
from ladder.domain.guards import require_judgeable
from ladder.domain.records import DELIVERED, Chain, Dispatch, Status
from ladder.domain.submission import Submission
from ladder.domain.task import BLANK, Task
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.provider_registry.registry import Registry
from ladder.runner.active import ActiveDispatch, RunOptions
from ladder.runner.delivery import Delivery
from ladder.runner.notifications import Notifier
from ladder.store.owners import Owner
from ladder.store.store import Store

# The fields that a second run may change. The others are the work itself.
_CHANGEABLE = (
    *("max_tokens", "timeout", "temperature", "effort", "check_timeout"),
    *("output", "output_root", "extract", "setup", "apply", "cwd"),
)


class Resume:
    def __init__(
        self, registry: Registry, store: Store, owner: Owner, delivery: Delivery, notifier: Notifier
    ) -> None:
        self._registry, self._store, self._owner = registry, store, owner
        self._delivery, self._notifier = delivery, notifier

    def look_up(
        self, options: RunOptions, submission: Submission, may_start: Callable[[], bool]
    ) -> Chain | None:
        """The key's chain, if it has one. This run holds it if it is to be resumed."""
        batch = options.batch
        key, given = submission.key, submission.task
        if key is None or not (chain := self._store.by_key(batch, key)):
            return None
        require_same_work(chain, submission)
        # A new tag must restrict whatever the chain still sends, even if it is not resumed now.
        stricter = not chain.pruned and chain.last_run.task != chain.last_run.task.bound_by(given)
        resuming = transitions.can_resume(chain, options.retry_halted) and may_start()

        def admit(chain: Chain) -> bool:
            for dispatch in chain.dispatches:
                dispatch.task = dispatch.task.bound_by(given)
            if resumed := resuming and transitions.can_resume(chain, options.retry_halted):
                self._prepare(chain, submission)
                if options.retry_halted:
                    transitions.drop_answer_without_logprobs(chain)
            return resumed

        if stricter or resuming:
            chain = self._store.claim_by_key(batch, key, self._owner, admit)
        if chain:
            self._warn_of_unused_options(chain, submission)
        if chain and chain.last_run.status in DELIVERED and not chain.owner:
            self._deliver_again(chain, given)
        return chain

    def _warn_of_unused_options(self, chain: Chain, submission: Submission) -> None:
        began, now = chain.dispatches[0].tier, chain.last_run.tier
        if submission.tier_was_asked and submission.tier not in (began, now):
            self._notifier.warn_once(
                f"--tier {submission.tier} was not used where the key has already run on {now}. "
                f"Use a new key, or `ladder stage ID --to {submission.tier}`",
                about="unused tier",
            )
        given, task = submission.task, chain.last_run.task
        if given.effort not in (None, task.effort) and not chain.pruned:
            self._notifier.warn_once(
                f"--effort {given.effort} was not used where the key has run already"
            )
        waits = chain.staged_dispatch or chain.last_run.provider_batch
        if waits and given.output not in (None, task.output):
            self._notifier.warn_once(
                f"a task that is staged or out keeps the --output that it had "
                f"({task.output or 'none'}). Once it has its answer, run this command again to "
                "write the new one",
                about="unused output",
            )
        if submission.mode not in (None, chain.mode):
            self._notifier.warn_once(
                f"--mode {submission.mode} was not used where the key has a result already"
            )

    def _prepare(self, chain: Chain, submission: Submission) -> None:
        dispatch, registry = chain.last_run, self._registry
        task, tier = _with_new_limits(dispatch, submission.task), registry.tiers.get(dispatch.tier)
        if not tier or not registry.is_open(tier, task):
            raise UsageError(
                f"{dispatch.id} would resume on {dispatch.tier}, which {registry.path} lacks or "
                "closes to it. Give the registry that it began with, or use a new key."
            )
        if dispatch.status == Status.HALTED and dispatch.failure != Failure.UNVERIFIABLE:
            transitions.refund_attempts(chain, dispatch, [dispatch.failure])
        dispatch.task, dispatch.status, chain.mode = task, Status.PENDING, submission.mode
        chain.note(dispatch, "resumed", "by its key", self._owner.label)

    def _deliver_again(self, chain: Chain, given: Task) -> None:
        latest = chain.last_run
        if not (answer := chain.answer_of(latest)):
            return
        if latest.task.extract != given.extract:
            self._notifier.warn_once(
                "--extract differs from the key's first run; the answer stays as it was checked"
            )
        task = latest.task.changed(
            output=given.output, output_root=given.output_root, cwd=given.cwd
        )
        self._delivery.write_output(
            task, answer, new=False, again=given.output == latest.task.output
        )
        if given.apply and latest.status == Status.ACCEPTED and not chain.noted(latest, "applied"):
            held = self._store.claim(latest.id, self._owner, require_judgeable)
            self._delivery.apply_patch(ActiveDispatch(self._registry, *held), answer)
            self._store.release(held.chain)
            chain.notes = held.chain.notes


def require_same_work(chain: Chain, submission: Submission) -> None:
    if not chain.answers(submission.task):
        raise UsageError(
            f"the key {submission.key!r} belongs to another prompt, system text, files or checks "
            f"(`ladder show {chain.last_run.id}`). Use a new key."
        )


def _with_new_limits(dispatch: Dispatch, given: Task) -> Task:
    changes = {name: getattr(given, name) for name in _CHANGEABLE}
    if dispatch.bundle:  # a field left at its default must not undo an edit to the bundle
        changes = {name: value for name, value in changes.items() if value != getattr(BLANK, name)}
    if dispatch.cause == Failure.TRUNCATED:
        changes.pop("max_tokens", None)  # keep the doubled cap
    return dispatch.task.changed(**changes)
