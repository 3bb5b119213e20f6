"""The loop: reserve, call, check, decide, stage."""

from ladder import attempts, door, endings, keys
from ladder.attempts import Tried
from ladder.errors import Stopped, UsageError
from ladder.escalation import next_action
from ladder.orders import Order
from ladder.records import Chain, Dispatch
from ladder.run import Job, Run
from ladder.store.chains import KeyTaken

Outcome = tuple[Chain, Dispatch]


def submit(run: Run, order: Order, *, maybe_known: bool = True) -> Outcome:
    """Start a chain or, if the order's key has one, resume it or return its present result."""
    if maybe_known and (known := keys.look_up(run, order)):
        resumed = known.owner == run.owner.id
        return drive(run, known, known.latest) if resumed else (known, known.present)
    chain, dispatch = order.new_chain(run.registry, run.terms.batch)
    run.hold(chain)
    try:
        return drive(run, chain, dispatch)
    except KeyTaken:
        return submit(run, order)


def promote(run: Run, ticket: door.Ticket, approval: str) -> Outcome:
    return drive(run, *door.claim(run, ticket, approval))


def drive(run: Run, chain: Chain, dispatch: Dispatch) -> Outcome:
    """Run a dispatch of a chain that this run holds, and let the chain go."""
    attempts_before, known = len(chain.attempts), len(chain.dispatches)
    while followup := _attempt_until_decided(Job(run, chain, dispatch), attempts_before):
        if not run.terms.auto_climb or run.stop.is_set():
            break
        run.state.save(chain)
        run.state.file_bundles()
        try:
            door.enter(run, chain, followup, run.state.bundles.path(followup.id), "--auto-climb")
        except UsageError as error:  # money has been spent, so this is no exit 2
            run.observer.warn(f"cannot climb: {error}")
            break
        _comment(run, f"{dispatch.tier}: {dispatch.failure}; climbing to {followup.tier}")
        dispatch = followup
    run.release(chain)
    if (waiting := chain.waiting) and chain.dispatches.index(waiting) >= known:
        run.alerts.count("staged", waiting.id, "; ".join(waiting.cause_reasons))
    return chain, dispatch


def _attempt_until_decided(job: Job, attempts_before: int) -> Dispatch | None:
    chain, dispatch = job.chain, job.dispatch
    tier = job.run.registry.tiers[dispatch.tier]
    dispatch.tier_cost = str(tier.cost)
    saved = chain.answer_of(dispatch)
    try:
        tried = (
            attempts.recheck(job, saved) if saved and saved.unjudged else attempts.make(job, tier)
        )
        while not tried.refusal:
            position = chain.position(dispatch, in_run=len(chain.attempts) - attempts_before)
            action = next_action(position, tried.failure, job.rules)
            if action.kind != "retry":
                return endings.conclude(job, tried, action)
            _comment(job.run, f"{tier.name}: {_first_line(tried)}; trying again")
            tried = attempts.make(job, tier)
        endings.refuse(job, tried)
    except Stopped:
        endings.interrupt(job)
    return None


def _comment(run: Run, text: str) -> None:
    if not run.many:
        run.observer.say(text)


def _first_line(tried: Tried) -> str:
    return tried.reasons[0].splitlines()[0].rstrip(":") if tried.reasons else str(tried.failure)
