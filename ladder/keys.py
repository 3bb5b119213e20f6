"""What `--key` means the second time: the present result, or another go at an unfinished chain."""

from ladder import endings, judging, transitions
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.orders import Order
from ladder.records import DELIVERED, Chain, Dispatch, Status
from ladder.run import Run
from ladder.store.ledger import Db
from ladder.task import BLANK, Task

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
        if (chain := state.by_key(db, batch, key)) and not chain.owner:
            for dispatch in chain.dispatches:
                dispatch.task = dispatch.task.bound_by(order.task)
            if transitions.can_resume(chain):
                _resume(run, chain, order)
            state.put(db, chain)
        return chain

    if not (chain := state.ledger.read(lambda db: state.by_key(db, batch, key))):
        return None
    require_same_work(chain, order)
    # A tag that is new must bind whatever the chain still sends.
    stricter = not chain.pruned and chain.latest.task != chain.latest.task.bound_by(order.task)
    if stricter or transitions.can_resume(chain):
        chain = state.ledger.write(take)
    if chain and chain.latest.status in DELIVERED and not chain.owner:
        _deliver_again(run, chain, order.task)
    return chain


def _deliver_again(run: Run, chain: Chain, given: Task) -> None:
    latest = chain.latest
    if not (answer := chain.answer_of(latest)):
        return
    if latest.task.extract != given.extract:
        warning = "--extract differs from the key's first run; the answer stays as it was checked"
        run.alerts.warn_once(warning, about=warning)
    endings.write_output(run, latest.task.changed(output=given.output, cwd=given.cwd), answer)
    if given.apply and latest.status == Status.ACCEPTED and not chain.noted(latest, "applied"):
        with judging.holding(run, latest.id) as job:
            endings.apply_patch(job, answer)
        chain.notes = job.chain.notes


def require_same_work(chain: Chain, order: Order) -> None:
    if chain.fingerprint != order.task.fingerprint:
        raise UsageError(
            f"the key {order.key!r} belongs to another prompt, system text, files or checks "
            f"(`ladder show {chain.latest.id}`). Use a new key."
        )


def _resume(run: Run, chain: Chain, order: Order) -> None:
    dispatch, registry = chain.latest, run.registry
    task, tier = _restated(dispatch, order.task), registry.tiers.get(dispatch.tier)
    if not tier or not registry.is_open(tier, task):
        raise UsageError(
            f"{dispatch.id} would resume on {dispatch.tier}, which {registry.path} lacks or "
            "closes to it. Give the registry that it began with, or use a new key."
        )
    dispatch.task, dispatch.status, chain.mode = task, Status.PENDING, order.mode
    chain.note(dispatch, "resumed", "by its key", run.owner.label)
    run.hold(chain)


def _restated(dispatch: Dispatch, given: Task) -> Task:
    changes = {name: getattr(given, name) for name in _RESTATED}
    if dispatch.bundle:  # what is not said again may have been edited into the bundle
        changes = {name: value for name, value in changes.items() if value != getattr(BLANK, name)}
    if dispatch.cause == Failure.TRUNCATED:
        changes.pop("max_tokens", None)  # keep the doubled cap
    return dispatch.task.changed(**changes)
