"""Finds out what became of provider batches, and takes each result as a live run would."""

import shlex
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from ladder.domain import provider_batches
from ladder.domain.money import dollars
from ladder.domain.provider_batches import RemoteBatch
from ladder.domain.records import Chain, Outcome, Status
from ladder.errors import WorkspaceError
from ladder.escalation import STRIKES, Failure
from ladder.jobs.reader import Services
from ladder.lanes.drivers import Drivers
from ladder.lanes.http.batch_results import BatchResults
from ladder.lanes.http.batch_service import BatchFault, BatchService, BatchState, unsure
from ladder.lanes.messages import Reply
from ladder.plans.plan import Rules
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import HTTP_PROTOCOLS, PRICE_KEYS, Model
from ladder.runner.active import ActiveDispatch
from ladder.runner.loop import AttemptLoop, Steps
from ladder.runner.submitting import clean_up
from ladder.store.owners import Owner
from ladder.store.provider_batches import NEVER_SENT
from ladder.support.plural import counted

_ABANDONED = "its provider batch was abandoned, and its reservation is booked as an estimate"


class Collector:
    """Call `ask`, then `download`, then `receive` for each chain, and last `finish`."""

    def __init__(
        self, services: Services, drivers: Drivers, owner: Owner, loop: AttemptLoop
    ) -> None:
        self._registry, self._records = services.registry, services.store.provider_batches
        self._drivers, self._owner, self._loop, self._site = drivers, owner, loop, services.site
        self._notifier, self._stop = loop.notifier, loop.stop
        self._results: dict[str, BatchResults] = {}
        self._put_off: set[str] = set()  # batches with good results that cannot be taken in yet

    def take(self, name: str | None) -> list[RemoteBatch]:
        """The open ones that no other run is working on."""
        taken = (self._records.take(each, self._owner) for each in self._records.open(name))
        return [remote for remote in taken if remote]

    def release(self, remote: RemoteBatch) -> None:
        remote.owner = None
        self._records.save(remote)

    def ask(self, remote: RemoteBatch) -> BatchState | None:
        """None if no row waits for it. Raises `BatchFault`."""
        if remote.stage == "sending":
            self._find(remote)
        return self._service(remote).state(remote) if remote.stage == "out" else None

    def cancel(self, remote: RemoteBatch) -> None:
        """It changes no record, so another run may have the batch meanwhile."""
        try:
            if remote.stage != "out":
                raise unsure("the provider has not confirmed it")
            if not (service := self._service(remote)).state(remote).ended:
                service.cancel(remote)
                self._notifier.progress.note(f"asked for {remote.name} to be cancelled")
        except BatchFault as fault:
            why = self._registry.secrets.excerpt(str(fault))
            self._notifier.warn_once(f"{remote.name} was not cancelled, and may still run: {why}")

    def download(self, remote: RemoteBatch, state: BatchState) -> None:
        self._notifier.progress.working(f"fetching the results of {remote.name}")
        path, remote.was_too_large = self._owner.scratch() / remote.token, state.was_too_large
        if state.was_too_large:
            self._records.save(remote)
            self._notifier.warn_once(
                f"{remote.name} was too large for the provider's queue. Its rows go again in waves "
                "of half the size"
            )
        results = BatchResults(self._service(remote), remote, state, path)
        self._results[remote.token] = results
        if results.fault:
            self.alert_unsettled(remote, results.fault)

    def receive(self, chain: Chain, *, retired: bool = False) -> Steps[Outcome]:
        """Leaves the chain held if it has changed. A `retired` row's answer goes to no file."""
        dispatch = chain.last_run
        results = self._results.get(dispatch.provider_batch or "")
        if not (results and (reply := results.reply_to(dispatch.id))):
            return Outcome(chain, chain.result_dispatch)
        remote = results.remote
        if dispatch.tier not in self._registry.tiers:
            problem = f"{self._registry.path} has no tier {dispatch.tier}. Restore it"
            self._put_off_for(remote, problem)
            return Outcome(chain, dispatch)
        if not self._site.allows(chain):
            self._put_off_for(
                remote, f"their commands or files belong to {chain.home}. Collect there"
            )
            return Outcome(chain, dispatch)
        self._owner.hold(chain)
        if retired:
            dispatch.task = dispatch.task.changed(output=None, apply=False)
        # With no open call, a run died during its checks, and the answer is saved.
        saved = None if provider_batches.open_call(chain) else chain.answer_of(dispatch)
        rules, reply = Rules(self._lane(remote), retries=False), self._blamed(chain, reply, results)
        try:
            yield from self._loop.run(
                ActiveDispatch(self._registry, chain, dispatch, rules, reply=reply), saved
            )
        except WorkspaceError as error:
            self._put_off_for(remote, str(error))
        if not dispatch.provider_batch:
            chain.note(dispatch, "collected", f"from {remote.name}")
        if dispatch.status == Status.UNAVAILABLE:
            self._notifier.count("unavailable", dispatch.id, "; ".join(dispatch.reasons))
        return Outcome(chain, dispatch)

    def abandon(self, remote: RemoteBatch) -> int:
        """Returns what was booked."""
        rows, held = self._records.outstanding(remote)
        self._records.take_back(remote, Failure.LANE_DOWN, _ABANDONED, billed=True)
        if rows:
            self._notifier.progress.warn(
                f"abandoned {counted(rows, 'row')} of {remote.name}, and booked {dollars(held)}"
            )
        return held

    def finish(self, remote: RemoteBatch) -> None:
        """Once its rows have been saved."""
        if results := self._results.pop(remote.token, None):
            results.close()
        if rows := self._records.outstanding(remote)[0]:
            is_known = remote.token in self._put_off or self._stop.requested
            if results and not (results.fault or is_known):
                self.alert_unsettled(remote, f"it has no usable result for {counted(rows, 'row')}")
            return
        try:
            trouble = clean_up(self._records, self._service(remote), remote)
        except BatchFault as fault:
            trouble = str(fault)
        if trouble:
            why = self._registry.secrets.excerpt(trouble)
            self._notifier.warn_once(f"the files of {remote.name} were not deleted: {why}")

    def alert_unsettled(self, remote: RemoteBatch, trouble: object) -> None:
        message = (
            f"{remote.name} cannot be settled yet: {self._registry.secrets.excerpt(str(trouble))}. "
            "Its money stays held. Collect it again later, or book it as an estimate and free its "
            f"rows with `ladder collect {shlex.quote(remote.batch or remote.token)} --abandon`"
        )
        self._notifier.alert("provider_batch", message, remote.token, remote.token)

    def _find(self, remote: RemoteBatch) -> None:
        if self._lane(remote).account != remote.account:
            # Under another account it would not be listed, and would seem never to have been made.
            raise unsure("its key or address has changed since it was sent")
        remote.remote_id = self._service(remote).find(remote, self._records.remote_ids())
        if remote.remote_id:
            remote.stage = "out"
            self._records.save(remote)
        else:
            self._records.take_back(remote, Failure.LANE_DOWN, NEVER_SENT)

    def _put_off_for(self, remote: RemoteBatch, problem: str) -> None:
        self._put_off.add(remote.token)
        self._notifier.warn_once(
            f"the results of {remote.name} wait for the next collect: {problem}"
        )

    def _blamed(self, chain: Chain, reply: Reply, results: BatchResults) -> Reply:
        """As in a live run, what strikes every task is the lane's fault, but only once."""
        if reply.failure not in STRIKES or not results.all_failed:
            return reply
        if chain.noted(chain.last_run, "struck"):
            return reply
        reason = f"no request of its batch succeeded: {reply.failure}: {reply.reason}"
        chain.note(chain.last_run, "struck", self._registry.secrets.excerpt(reason))
        return reply.but(failure=Failure.LANE_DOWN, reason=reason)

    def _lane(self, remote: RemoteBatch) -> Lane:
        lane = self._registry.lanes.get(remote.lane)
        if not lane or lane.provider.protocol not in HTTP_PROTOCOLS:
            problem = f"{self._registry.path} has no such lane. Give the --registry that sent it"
            raise BatchFault(Reply(Failure.TOOL_MISSING, reason=problem), status=404)
        if lane.key.problem:
            raise BatchFault(Reply(Failure.AUTH_REJECTED, reason=lane.key.problem), status=401)
        return _as_sent(lane, remote.discount, remote.prices)

    def _service(self, remote: RemoteBatch) -> BatchService:
        return self._drivers.batch_service(self._lane(remote), self._stop)


@lru_cache(maxsize=8)
def _as_sent(lane: Lane, discount: str, prices: str) -> Lane:
    then = Model.model_validate_json(prices)
    model = lane.model.model_copy(update={key: getattr(then, key) for key in PRICE_KEYS})
    return replace(lane, model=model, batched=True, discount=Decimal(discount))
