"""Puts an accepted patch into the checkout or on a branch, merging if its base has moved."""

import re
import textwrap
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ladder.domain.records import Attempt, Chain, Outcome, Status, shown_key
from ladder.errors import UsageError, WorkspaceError
from ladder.jobs.template import Template
from ladder.plans.plan import Rules
from ladder.provider_registry.registry import Registry
from ladder.reports.results import Applied
from ladder.runner.active import ActiveDispatch
from ladder.runner.checking import Checker
from ladder.runner.notifications import Notifier
from ladder.support.locks import locked
from ladder.support.redact import shorten
from ladder.workspace import branches, merging, repository

_SUBJECT, _TASK = 72, 4000


_NOT_IN_A_BRANCH = r"[^\w./-]+|\.(?!\w)|(?<!\w)\.|\.(?=lock\b)|(?<=/)/"


class Landed(NamedTuple):
    already: bool
    commit: str | None = None


def why_no_patch(chain: Chain) -> str | None:
    dispatch = chain.last_run
    answer, status = chain.answer_of(dispatch), Outcome(chain, dispatch).status
    if not (answer and answer.patch and dispatch.task.repo):
        why = f"It is {status}" if dispatch.task.repo else "Only work done with --repo leaves one"
        why = "It has been pruned" if chain.pruned else why
        return f"{dispatch.id} has no patch. {why}."
    if dispatch.status != Status.ACCEPTED or chain.stale:
        return (
            f"{dispatch.id} is {status}, and only an accepted patch is applied. "
            f"To take it anyway: ladder verify {dispatch.id} --accept"
        )
    return None


def branch_names(chains: list[Chain], pattern: str | None) -> Sequence[str | None]:
    """With no placeholder, the patches share one branch."""
    if pattern is None:
        return [None] * len(chains)
    template, names = Template({"prompt": pattern}), []
    for chain in chains:
        key = re.sub(_NOT_IN_A_BRANCH, "-", shown_key(chain.key) or chain.last_run.id).strip("-/")
        name: str = template.fill({"key": key, "id": chain.last_run.id}, "--branch")["prompt"]
        branches.require_valid(repository.root_of(chain.last_run.task.repo or ""), name)
        if template.columns and name in names:
            raise UsageError(f"two rows would have the branch {name}. Put {{{{id}}}} in its name.")
        names.append(name)
    return names


@dataclass(eq=False, repr=False)
class Landing:
    """Each method takes a dispatch that the caller holds. A `UsageError` has changed nothing."""

    registry: Registry
    checker: Checker
    notifier: Notifier
    who: str

    def land(self, active: ActiveDispatch, branch: str | None, beside: Container[str]) -> Applied:
        chain, attempt = active.chain, active.chain.answer_of(active.dispatch)
        if why := why_no_patch(chain):
            raise UsageError(why)
        assert attempt
        try:
            landed = (
                self._on_branch(active, attempt, branch, beside)
                if branch
                else self.in_checkout(active, attempt)
            )
        except WorkspaceError as error:
            raise UsageError(f"nothing was changed: {error}") from None
        where = (branch if landed.commit else None, landed.commit)
        return Applied(
            active.dispatch.id, active.task.repo or "", landed.already, shown_key(chain.key), *where
        )

    def in_checkout(self, active: ActiveDispatch, attempt: Attempt) -> Landed:
        repo = active.task.repo or ""
        root = repository.root_of(repo)
        with locked(Path(root)):  # or another patch could change the tree that is being checked
            # A patch that only adds lines would apply a second time, so look for it first.
            if active.dispatch.applied_to and repository.holds(repo, attempt.patch or b""):
                return Landed(already=True)
            merge = self._merged(active, attempt, root, repository.snapshot(root), "your checkout")
            if merge.patch:
                repository.apply(repo, merge.patch)
        self._applied(active)
        return Landed(already=not merge.patch)

    def _applied(self, active: ActiveDispatch) -> None:
        active.dispatch.applied_to = active.task.repo
        active.note("applied", active.task.repo or "", self.who)

    def _on_branch(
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
            if not active.dispatch.branch:
                self._applied(active)
            return Landed(already=True)
        message = self._message(active, attempt, merge.is_as_checked)
        made = branches.commit(root, name, merge.tree, tip or head, message, is_new=not tip)
        if hooks := branches.commit_hooks(root):
            self.notifier.warn_once(
                "ladder's commits are made without the repository's hooks "
                f"({', '.join(hooks)}). To run them, check out the branch and run `git commit "
                "--amend`"
            )
        return self._recorded(active, name, Landed(False, made))

    def _recorded(self, active: ActiveDispatch, name: str, landed: Landed) -> Landed:
        note, detail = active.chain.noted(active.dispatch, "branched"), f"{name} at {landed.commit}"
        active.dispatch.branch = name
        if not note or note.detail != detail:
            active.note("branched", detail, self.who)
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
            self.notifier.progress.note(
                f"checking {dispatch.id} again, since the files in {name} are not quite those that "
                "it first passed with. An uncommitted file is enough to make them differ"
            )
            # A check that the operator overruled stays so. A grader never sees the tree.
            task = active.task.without_checks(attempt.unmet_checks).changed(base=target)
            trial = ActiveDispatch(
                self.registry, active.chain, replace(dispatch, task=task), Rules(checks="free")
            )
            result = self.checker.recheck(trial, replace(attempt, patch=merge.patch))
            if result.failure:
                reasons = "".join(f"\n  - {reason}" for reason in result.reasons)
                raise UsageError(
                    f"the patch of {dispatch.id} fails its checks when it is merged with {name}, "
                    f"{_way_out(active, root, target)}. The checks said:{reasons}"
                )
        return merge

    def _message(self, active: ActiveDispatch, attempt: Attempt, as_checked: bool) -> str:
        task, scrub = active.task, self.registry.secrets.scrub
        prompt = shorten(scrub(task.prompt.strip()), _TASK).replace(f"{branches.RECEIPT}:", "")
        subject = textwrap.shorten(prompt.split("\n")[0], _SUBJECT, placeholder="...")
        accepted = active.chain.noted(active.dispatch, "accepted")
        overruled = active.dispatch.overruled  # so some checks failed, or never ran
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
    redo = f"have the work redone there: `ladder verify {active.dispatch.id} --onto"
    if repository.tree_of(root, target) == repository.tree_of(root, repository.snapshot(root)):
        return f"so nothing was changed. To {redo} HEAD`"
    return (
        "so nothing was changed. If the patch needs files that you have not committed, commit them "
        f"and run this again. Otherwise, {redo} {target[:12]}`"
    )
