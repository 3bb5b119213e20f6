"""Applying an accepted patch to the operator's repository."""

import contextlib
from dataclasses import dataclass

from ladder.domain.guards import require_unowned
from ladder.domain.records import Chain, Dispatch, Status
from ladder.errors import UsageError
from ladder.operations.base import Operations, operation
from ladder.reports.data import Data
from ladder.store.owners import user


@dataclass(eq=False)
class Applied(Data):
    id: str
    repo: str
    already_applied: bool


class ApplyOperations(Operations):
    @operation
    def apply(self, id: str) -> Applied:
        """Apply a chain's accepted patch to its repository's files, whole or not at all."""
        store = self._store()
        store.find(id)  # before an owner creates the state folder
        with contextlib.closing(store.new_owner()) as owner:
            chain, _ = store.claim(id, owner, lambda chain, _: require_unowned(chain, chain.latest))
            try:
                return _apply(chain, chain.latest)
            finally:
                store.release(chain)


def _apply(chain: Chain, dispatch: Dispatch) -> Applied:
    from ladder.workspace import repository

    answer, repo = chain.answer_of(dispatch), dispatch.task.repo
    if not (answer and answer.patch and repo):
        why = "It has been pruned" if chain.pruned else "Only work done with --repo leaves one"
        raise UsageError(f"{dispatch.id} has no patch. {why}.")
    if dispatch.status != Status.ACCEPTED:
        raise UsageError(
            f"{dispatch.id} is {dispatch.status}, and only an accepted patch is applied. "
            f"To take it anyway: ladder verify {dispatch.id} --accept"
        )
    # A patch that only adds lines would apply a second time, so look for it first.
    again = bool(chain.noted(dispatch, "applied")) and repository.holds(repo, answer.patch)
    if not again:
        repository.apply(repo, answer.patch)
        chain.note(dispatch, "applied", repo, user())
    return Applied(dispatch.id, repo, again)
