"""The door: the one way from a staged bundle to a running dispatch.

The file gives the task and nothing else. Counts, spend and mode come from the ledger, and the
rung must still be the right one in today's registry.
"""

import time
from pathlib import Path
from typing import NamedTuple

from ladder import quotes
from ladder.checks.preflight import require_sound
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.money import dollars
from ladder.provider_registry.registry import Registry
from ladder.records import Chain, Dispatch, Status
from ladder.run import Run
from ladder.store.ledger import Db
from ladder.store.state import State
from ladder.task import Task

# An answer that a cut promotion saved is checked, not bought again, unless one of these changes.
_THE_QUESTION = ("prompt", "system", "files", "write", "repo", "base")


class Taken(UsageError):
    """Another command has promoted or discarded the bundle, or holds its chain."""


class Ticket(NamedTuple):
    """A bundle that would pass the door now."""

    id: str
    path: Path
    task: Task
    quote: int


def inspect(registry: Registry, state: State, name: str) -> Ticket:
    """`name` is an id, a unique prefix or a bundle's path. Changes nothing but a lost file."""
    path = Path(name) if "/" in name or name.endswith(".json") else None
    if path and path.is_file():
        name = str(state.bundles.read(path)["dispatch_id"])
    elif path:  # a racing command may have moved it
        name, path = path.stem, None
        if not name.isalnum():
            raise UsageError(f"there is no bundle {name}. `ladder queue` lists them.")

    def look(db: Db) -> Ticket:
        chain, followup = state.find(db, name)
        require_open(chain, followup)
        file = path or state.bundles.path(followup.id)
        return Ticket(followup.id, file, *_examine(registry, state, chain, followup, file))

    return state.ledger.read(look)


def claim(run: Run, ticket: Ticket, approval: str) -> tuple[Chain, Dispatch]:
    """In one transaction, so that of any number of racers exactly one gets the bundle."""

    def take(db: Db) -> tuple[Chain, Dispatch]:
        chain, followup = run.state.find(db, ticket.id)
        require_open(chain, followup)
        enter(run, chain, followup, ticket.path, approval)
        run.state.put(db, chain)
        return chain, followup

    claimed = run.state.ledger.write(take)
    run.state.file_bundles()
    return claimed


def enter(run: Run, chain: Chain, followup: Dispatch, path: Path, approval: str) -> None:
    task, followup.quote = _examine(run.registry, run.state, chain, followup, path)
    if edits := task.differences(followup.task):
        chain.note(followup, "edited", ", ".join(edits), run.owner.label)
        followup.task = task
        answer = chain.answer_of(followup)
        if answer and answer.unjudged and edits.keys() & _THE_QUESTION:
            answer.failure, answer.reasons = Failure.INTERRUPTED, ("the task was edited since",)
    if chain.registry != str(run.registry.path):
        warning = f"staged under {chain.registry}, but promoted under {run.registry.path}"
        chain.note(followup, "warning", warning)
        run.alerts.warn_once(warning, about="other registry")
    followup.bundle, followup.status = "promoted", Status.PENDING
    chain.note(
        followup, "promoted", f"{approval}, at most {dollars(followup.quote)}", run.owner.label
    )
    run.hold(chain)


def require_open(chain: Chain, followup: Dispatch) -> None:
    if followup.bundle == "staged":
        return require_free(chain, followup)
    hint = f" Its chain's open bundle is {chain.waiting.id}." if chain.waiting else ""
    if not followup.bundle:
        raise UsageError(f"{followup.id} is not a bundle.{hint or ' Its chain has none open.'}")
    note = chain.noted(followup, followup.bundle)
    who = f" by {note.who}" if note and note.who else ""
    when = time.strftime(" at %Y-%m-%d %H:%M:%S UTC", time.gmtime(note.at)) if note else ""
    raise Taken(
        f"{followup.id} was already {followup.bundle}{who}{when}.{hint} "
        f"`ladder show {followup.id}` has the receipt."
    )


def require_free(chain: Chain, dispatch: Dispatch) -> None:
    if chain.owner:
        raise Taken(f"{dispatch.id} is held by {chain.holder}. Try again when that run has ended.")


def _examine(
    registry: Registry, state: State, chain: Chain, followup: Dispatch, path: Path
) -> tuple[Task, int]:
    task = state.bundles.task_in(path, chain, followup) if path.exists() else followup.task
    try:
        policy = registry.policy(chain.mode)
        _require_rung(registry, chain, followup, task)
        require_sound(task, registry)
        if task.repo:
            from ladder.workspace.repository import require_pinned

            require_pinned(task.repo, task.base)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return task, quotes.of_dispatch(registry, policy, task, chain.position(followup))


def _require_rung(registry: Registry, chain: Chain, followup: Dispatch, task: Task) -> None:
    parent, tier = chain.dispatch(followup.parent_id), followup.tier
    other = (
        "" if chain.registry == str(registry.path) else f"Give --registry {chain.registry}. Or: "
    )
    remedy = f"{other}`ladder stage {parent.id}` stages it afresh."
    if tier not in registry.order:
        raise UsageError(f"{tier} is not in the escalation_order of {registry.path}. {remedy}")
    if not registry.is_open(registry.tiers[tier], task):
        raise UsageError(f"{registry.forbids(registry.tiers[tier].primary, task)}. {remedy}")
    rules = registry.rules(registry.policy(chain.mode), task)
    if not followup.forced and rules.above(parent.tier) != tier:
        raise UsageError(f"{tier} is no longer the rung above {parent.tier}. {remedy}")
