"""Puts an accepted patch into the checkout or on a branch, merging if its base has moved."""

import re
import textwrap
from collections.abc import Container
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ladder.domain.progress import Progress
from ladder.domain.records import Attempt
from ladder.errors import UsageError
from ladder.provider_registry.registry import Registry
from ladder.runner.active import ActiveDispatch
from ladder.runner.attempt import Attempts
from ladder.support.locks import locked
from ladder.support.redact import shorten
from ladder.workspace import branches, merging, repository

_SUBJECT, _TASK = 72, 4000


class Landed(NamedTuple):
    already: bool
    commit: str | None = None


class Landing:
    """Each method takes a job whose chain the caller holds. A `UsageError` has changed nothing."""

    def __init__(
        self, registry: Registry, attempts: Attempts, progress: Progress, who: str
    ) -> None:
        self._registry = registry
        self._attempts = attempts
        self._progress = progress
        self._who = who

    def in_checkout(self, active: ActiveDispatch, attempt: Attempt) -> Landed:
        repo = active.task.repo or ""
        root = repository.root_of(repo)
        with locked(Path(root)):  # or another patch could change the tree that is being checked
            # A patch that only adds lines would apply a second time, so look for it first.
            if active.chain.noted(active.dispatch, "applied") and repository.holds(
                repo, attempt.patch or b""
            ):
                return Landed(already=True)
            merge = self._merged(active, attempt, root, repository.snapshot(root), "your checkout")
            if merge.patch:
                repository.apply(repo, merge.patch)
        active.note("applied", repo, self._who)
        return Landed(already=not merge.patch)

    def on_branch(
        self, active: ActiveDispatch, attempt: Attempt, name: str, beside: Container[str]
    ) -> Landed:
        """The branch may exist only if its last commit is that of a receipt in `beside`."""
        root = repository.root_of(active.task.repo or "")
        tip, head = branches.tip(root, name), repository.head_of(root)
        if not head:
            raise UsageError(f"{root} has no commit for a branch to start from. Make one first.")
        if tip and (made := branches.commit_for(root, tip, active.dispatch.id)):
            return self._recorded(active, name, Landed(True, made))
        if tip and (
            branches.receipt_of(root, tip) not in beside or branches.is_checked_out(root, name)
        ):
            raise UsageError(
                f"the branch {name} exists, and is left as it is. Choose another name."
            )
        merge = self._merged(active, attempt, root, tip or head, name if tip else "HEAD")
        if tip and not merge.patch:
            return self._recorded(active, name, Landed(True, tip))
        if not merge.patch:
            if not active.chain.noted(active.dispatch, "branched"):
                active.note("applied", active.task.repo or "", self._who)
            return Landed(already=True)
        message = self._message(active, attempt, merge.is_as_checked)
        made = branches.commit(root, name, merge.tree, tip or head, message, is_new=not tip)
        if hooks := branches.commit_hooks(root):
            self._progress.warn(
                f"the commit on {name} was made without the repository's hooks "
                f"({', '.join(hooks)}). To run them, check it out and run `git commit --amend`"
            )
        return self._recorded(active, name, Landed(False, made))

    def _recorded(self, active: ActiveDispatch, name: str, landed: Landed) -> Landed:
        note, detail = active.chain.noted(active.dispatch, "branched"), f"{name} at {landed.commit}"
        if not note or note.detail != detail:
            active.note("branched", detail, self._who)
        return landed

    def _merged(
        self, active: ActiveDispatch, attempt: Attempt, root: str, target: str, name: str
    ) -> merging.Merge:
        dispatch, base = active.dispatch, active.task.base or ""
        repository.require_pinned(root, base)
        try:
            merge = merging.merge(root, base, attempt.patch or b"", target)
        except merging.Conflict as conflict:
            raise UsageError(
                f"the patch of {dispatch.id} conflicts with {name} ({conflict}), "
                f"{_way_out(active, root, target)}"
            ) from None
        if merge.patch and not merge.is_as_checked:
            self._progress.note(
                f"{name} is not the tree that {dispatch.id} was checked on; checking the merge"
            )
            # A check that the operator overruled stays so. A grader never sees the tree.
            task = active.task.without_checks(attempt.unmet_checks).changed(base=target)
            trial = ActiveDispatch(self._registry, active.chain, replace(dispatch, task=task))
            trial.may_pay = False
            result = self._attempts.recheck(trial, replace(attempt, patch=merge.patch))
            if result.failure:
                reasons = "".join(f"\n  - {reason}" for reason in result.reasons)
                raise UsageError(
                    f"merged with {name}, {dispatch.id} does not pass its checks, "
                    f"{_way_out(active, root, target)}:{reasons}"
                )
        return merge

    def _message(self, active: ActiveDispatch, attempt: Attempt, as_checked: bool) -> str:
        task, scrub = active.task, self._registry.secrets.scrub
        prompt = shorten(scrub(task.prompt.strip()), _TASK).replace(f"{branches.RECEIPT}:", "")
        subject = textwrap.shorten(prompt.split("\n")[0], _SUBJECT, placeholder="...")
        accepted = active.chain.noted(active.dispatch, "accepted")
        overruled = accepted and accepted.detail  # so some checks failed, or never ran
        passed = {
            f"- {name}: {' '.join(shorten(scrub(str(rule)), 300).split())}": name
            for name, rules in ({} if overruled else task.checks).items()
            for rule in rules
        }
        # Checks that make calls are not run again on a merged tree.
        once = [x for x, name in passed.items() if as_checked or name in ("rubric", "agree")]
        twice = [x for x in passed if x not in once]
        when = "" if as_checked else " before the merge, and did not run again"
        parts = (
            subject,
            prompt if prompt != subject else "",
            "\n".join(["Checks that passed, and again once merged:", *twice]) if twice else "",
            "\n".join([f"Checks that passed{when}:", *once]) if once else "",
            f"The operator accepted it{', over its checks' if overruled else ''}."
            if accepted
            else "",
            f"Ladder-Model: {attempt.lane}\n{branches.RECEIPT}: {active.dispatch.id}\n",
        )
        return re.sub(r"[\0-\x08\x0b-\x1f\x7f]", "", "\n\n".join(filter(None, parts)))


def _way_out(active: ActiveDispatch, root: str, target: str) -> str:
    command = f"so nothing was changed. `ladder verify {active.dispatch.id} --onto"
    if repository.tree_of(root, target) == repository.tree_of(root, repository.snapshot(root)):
        return f"{command} HEAD` moves the chain to today's tree, and stages a climb there"
    return (
        f"{command} {target[:12]}` moves the chain to that commit, and stages a climb there. "
        "`--onto HEAD` would include your uncommitted work; if the patch needs that, commit it"
    )
