"""Applying accepted patches to the operator's repository, or to new branches of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ladder.api.base import Operations, command_budget, operation
from ladder.domain.records import Attempt, Chain, Status, shown_key
from ladder.errors import Stopped, UsageError, WorkspaceError
from ladder.jobs.template import Template
from ladder.reports.data import Data
from ladder.support.plural import counted

if TYPE_CHECKING:
    from ladder.api.run import Run


_NOT_IN_A_BRANCH = r"[^\w./-]+|\.(?!\w)|(?<!\w)\.|\.(?=lock\b)|(?<=/)/"


@dataclass(eq=False)
class Applied(Data):
    id: str
    repo: str
    already_applied: bool
    key: str | None
    branch: str | None
    commit: str | None


class ApplyOperations(Operations):
    @operation
    def apply(self, id: str, *, branch: str | None = None, batch: str | None = None) -> Applied:
        """Apply a chain's accepted patch to its repository's files, or commit it to a new `branch`.

        `id` may be a key, of a row in `batch` if that is given.
        """
        chain = self._store().find_row(id, batch).chain
        _require_patch(chain)
        return self._land([chain], branch)[0]

    @operation
    def apply_batch(self, key: str, *, branch: str | None = None) -> list[Applied]:
        """`apply` for each accepted patch of a batch. `branch` may have `{{key}}` or `{{id}}`."""
        rows = [chain for _, chain in self._store().batches.rows(key)]
        chains = [chain for chain in rows if chain and not _why_not(chain)]
        if left := len(rows) - len(chains):
            self._progress().warn(f"left {counted(left, 'row')} with no accepted patch")
        return self._land(chains, branch) if chains else []

    def _land(self, chains: list[Chain], pattern: str | None) -> list[Applied]:
        names = _branch_names(chains, pattern)
        receipts = {chain.last_run.id for chain in chains}
        done: list[Applied] = []
        faults: list[str] = []
        with self._run(command_budget(None)) as run:
            for chain, name in zip(chains, names, strict=True):
                try:
                    done.append(_land_one(run, chain.last_run.id, name, receipts))
                except Stopped:
                    faults.append("ladder was stopped. The same command applies the rest.")
                    break
                except UsageError as fault:
                    key = shown_key(chain.key) if len(chains) > 1 else None
                    faults.append(f"{key}: {fault}" if key else str(fault))
        if faults:
            error = UsageError("\n".join(faults))
            error.results = done
            raise error
        return done


def _land_one(run: "Run", name: str, branch: str | None, receipts: set[str]) -> Applied:
    with run.holding(name) as active:
        attempt, landing = _require_patch(active.chain), run.engine.landing()
        try:
            if branch:
                landed = landing.on_branch(active, attempt, branch, receipts)
            else:
                landed = landing.in_checkout(active, attempt)
        except WorkspaceError as error:
            raise UsageError(f"nothing was changed: {error}") from None
    where = (branch if landed.commit else None, landed.commit)
    return Applied(
        name, active.task.repo or "", landed.already, shown_key(active.chain.key), *where
    )


def _why_not(chain: Chain) -> str | None:
    dispatch = chain.last_run
    answer = chain.answer_of(dispatch)
    if not (answer and answer.patch and dispatch.task.repo):
        why = "It has been pruned" if chain.pruned else "Only work done with --repo leaves one"
        return f"{dispatch.id} has no patch. {why}."
    if dispatch.status != Status.ACCEPTED:
        return (
            f"{dispatch.id} is {dispatch.status}, and only an accepted patch is applied. "
            f"To take it anyway: ladder verify {dispatch.id} --accept"
        )
    return None


def _require_patch(chain: Chain) -> Attempt:
    if why := _why_not(chain):
        raise UsageError(why)
    answer = chain.answer_of(chain.last_run)
    assert answer
    return answer


def _branch_names(chains: list[Chain], pattern: str | None) -> Sequence[str | None]:
    """With no placeholder, the patches share one branch."""
    if pattern is None:
        return [None] * len(chains)
    from ladder.workspace import branches, repository

    template, names = Template({"prompt": pattern}), []
    for chain in chains:
        key = re.sub(_NOT_IN_A_BRANCH, "-", shown_key(chain.key) or chain.last_run.id).strip("-/")
        name: str = template.fill({"key": key, "id": chain.last_run.id}, "--branch")["prompt"]
        branches.require_valid(repository.root_of(chain.last_run.task.repo or ""), name)
        if template.columns and name in names:
            raise UsageError(f"two rows would have the branch {name}. Put {{{{id}}}} in its name.")
        names.append(name)
    return names
