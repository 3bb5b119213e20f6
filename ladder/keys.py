"""What `--key` means the second time: the present result, or another go at an unfinished chain."""

from ladder import endings, transitions
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.orders import Order
from ladder.records import DELIVERED, Chain, Status
from ladder.run import Run
from ladder.store.ledger import Db
from ladder.task import Task

# What a second run may change. The rest is the work itself.
_RESTATED = (
    *("max_tokens", "timeout", "temperature", "check_timeout"),
    *("output", "extract", "setup", "apply", "cwd"),
)


def look_up(run: Run, order: Order) -> Chain | None:
    """The key's chain, held by this run if it is to be resumed."""
    if (key := order.key) is None:
        return None
    state, batch = run.state, run.terms.batch

    def take(db: Db) -> Chain | None:
        chain = state.by_key(db, batch, key)
        if chain and transitions.can_resume(chain):
            _resume(run, chain, order)
            state.put(db, chain)
        return chain

    if not (chain := state.ledger.read(lambda db: state.by_key(db, batch, key))):
        return None
    require_same_work(chain, order)
    if transitions.can_resume(chain):
        return state.ledger.write(take)
    latest = chain.latest
    if latest.status in DELIVERED and not chain.owner and (answer := chain.answer_of(latest)):
        if latest.task.extract != order.task.extract:
            warning = (
                "--extract differs from the key's first run; the answer stays as it was checked"
            )
            run.alerts.warn_once(warning, about=warning)
        # For this result only; it is not saved.
        latest.task = latest.task.changed(output=order.task.output, cwd=order.task.cwd)
        endings.write_output(run, latest.task, answer)
    return chain


def require_same_work(chain: Chain, order: Order) -> None:
    if chain.fingerprint != order.task.fingerprint:
        raise UsageError(
            f"the key {order.key!r} belongs to another prompt, system text, files or checks "
            f"(`ladder show {chain.latest.id}`). Use a new key."
        )


def _resume(run: Run, chain: Chain, order: Order) -> None:
    dispatch, registry = chain.latest, run.registry
    task, tier = _restated(dispatch.task, order.task), registry.tiers.get(dispatch.tier)
    if dispatch.cause == Failure.TRUNCATED:
        task = task.changed(max_tokens=dispatch.task.max_tokens)  # keep the doubled cap
    if not tier or not registry.is_open(tier, task):
        raise UsageError(
            f"{dispatch.id} would resume on {dispatch.tier}, which {registry.path} lacks or "
            "closes to it. Give the registry that it began with, or use a new key."
        )
    dispatch.task, dispatch.status, chain.mode = task, Status.PENDING, order.mode
    chain.note(dispatch, "resumed", "by its key", run.owner.label)
    run.hold(chain)


def _restated(stored: Task, given: Task) -> Task:
    tags = tuple(dict.fromkeys((*stored.tags, *given.tags)))
    return stored.changed(tags=tags, **{name: getattr(given, name) for name in _RESTATED})
