"""A task that has been validated and routed, and is ready to start a chain."""

from pathlib import Path
from typing import NamedTuple

from ladder.domain.records import Chain, ChainKind, Dispatch, new_id
from ladder.domain.task import Task


class Submission(NamedTuple):
    task: Task
    tier: str
    key: str | None = None
    mode: str | None = None
    route: str | None = None  # why this tier, where ladder chose it
    kind: ChainKind = "task"
    origin: str | None = None  # the real path of the file that a row was made from
    tier_was_asked: bool = False

    def new_chain(self, registry: Path, batch: str = "") -> tuple[Chain, Dispatch]:
        task = self.task
        dispatch = Dispatch(new_id(), None, self.tier, task)
        chain = Chain(
            str(registry),
            task.task_class,
            task.fingerprint,
            self.kind,
            batch,
            self.key,
            self.mode,
            self.origin,
        )
        chain.dispatches.append(dispatch)
        if self.route:
            chain.note(dispatch, "routed", self.route)
        return chain, dispatch
