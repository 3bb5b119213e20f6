"""A task that has been checked and routed, and is ready to start a chain."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ladder.checks.paths import matches
from ladder.provider_registry.registry import Registry
from ladder.records import Chain, Dispatch, new_id
from ladder.task import Task


class Order(NamedTuple):
    task: Task
    tier: str
    key: str | None = None
    mode: str | None = None
    route: str | None = None  # why this tier, where ladder chose it
    kind: Literal["task", "trial", "advice"] = "task"
    origin: str | None = None

    def new_chain(self, registry: Registry, batch: str) -> tuple[Chain, Dispatch]:
        task = self.task
        dispatch = Dispatch(new_id(), None, self.tier, task)
        chain = Chain(
            str(registry.path),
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


def pinned(orders: list[Order], say: Callable[[str], None]) -> list[Order]:
    """Each repository as it is now, taken once for all the orders that work on it."""
    if not (repos := {order.task.repo for order in orders if order.task.repo}):
        return orders
    from ladder.workspace.repository import files, pin

    bases: dict[str | None, str] = {repo: pin(repo) for repo in repos}
    for repo, glob in {(x.task.repo or "", glob) for x in orders for glob in x.task.protect}:
        if not any(matches(path, glob) for path in files(repo, bases[repo])):
            say(f"--protect {glob} matches no file, so it only keeps one from being added")
    return [x._replace(task=x.task.changed(base=bases.get(x.task.repo))) for x in orders]
