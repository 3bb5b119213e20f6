"""Gathers reserved calls into provider batches, and sends each exactly once.

Every step is in the ledger before it is taken, so `collecting.py` can tell how far a dead run got.
"""

import json
import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ladder.domain.budgets import CommandBudget, Refusal
from ladder.domain.money import dollars
from ladder.domain.provider_batches import RemoteBatch
from ladder.domain.records import new_id
from ladder.errors import Deferred, Stopped
from ladder.escalation import Failure, goes_sideways
from ladder.lanes import pricing
from ladder.lanes.drivers import Drivers
from ladder.lanes.http.batch_service import BatchFault, BatchService, id_in
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import PRICE_KEYS
from ladder.runner.active import ActiveDispatch
from ladder.runner.notifications import Notifier
from ladder.store.lane_health import Cooldown
from ladder.store.owners import Owner
from ladder.store.provider_batches import NEVER_SENT, ProviderBatches
from ladder.store.store import Store
from ladder.support.plural import counted
from ladder.support.redact import Secrets
from ladder.support.stop import Stop

_Denied = Refusal | Cooldown
# As long as a token, so that a request can be measured before its batch is chosen.
_NO_TOKEN = "_" * len(new_id())


@dataclass(eq=False)
class _Draft:
    remote: RemoteBatch
    service: "BatchService"
    file: IO[bytes]
    places: int = 0  # promised to calls, some of which a budget may yet refuse
    size: int = 0
    held: int = 0
    first: str = ""  # a dispatch to name in a notification


class Submitter:
    def __init__(
        self,
        store: Store,
        drivers: Drivers,
        owner: Owner,
        notifier: Notifier,
        budget: CommandBudget,
        secrets: Secrets,
        stop: Stop,
    ) -> None:
        self._records, self._drivers, self._owner = store.provider_batches, drivers, owner
        self._notifier, self._budget, self._secrets, self._stop = notifier, budget, secrets, stop
        self._lock = threading.Lock()
        self._drafts: list[_Draft] = []
        self._services: dict[Lane, BatchService] = {}
        self._queues: dict[str, tuple[int, float]] = {}  # by lane: its tokens, and its limit

    def has_room(self, lane: Lane, request: Request) -> bool:
        """Whether the provider's queue takes this too. An empty queue takes any one request."""
        assert lane.provider.batch_api
        with self._lock:
            if lane.name not in self._queues:
                out, learned = self._records.queue(lane.name)
                limits = filter(None, (learned, lane.provider.batch_api.max_queued_tokens))
                self._queues[lane.name] = out, min(limits, default=math.inf)
            (queued, limit), tokens = self._queues[lane.name], _tokens(request.fitted(lane))
            if fits := not queued or queued + tokens <= limit:
                self._queues[lane.name] = queued + tokens, limit
        if not fits:
            self._notifier.note_once(
                f"{lane.name} takes about {limit:,} tokens at a time, so some rows wait. The same "
                "command collects what is ready, and sends the next wave"
            )
        return fits

    def add(
        self,
        active: ActiveDispatch,
        lane: Lane,
        request: Request,
        reserve: Callable[[], _Denied | None],
        cost: int,
    ) -> _Denied:
        """Raises `Deferred`, unless `reserve` keeps the call back."""
        if lane not in self._services:
            self._services[lane] = self._drivers.batch_service(lane, self._stop)
        service, dispatch = self._services[lane], active.dispatch
        blank = f"{_NO_TOKEN}-{dispatch.id}"
        line = json.dumps(service.entry(blank, service.body(request)), ensure_ascii=False).encode()
        draft = self._with_room(active.chain.batch, lane, len(line) + 1)
        dispatch.provider_batch = draft.remote.token
        try:
            denied = reserve()
        except Stopped:
            dispatch.provider_batch = None
            raise
        if denied:
            dispatch.provider_batch = None
            return denied
        own = draft.remote.custom_id(dispatch.id)
        with self._lock:
            draft.file.write(line.replace(blank.encode(), own.encode(), 1) + b"\n")
            draft.remote.requests += 1
            draft.remote.tokens += _tokens(request)
            draft.held, draft.first = draft.held + cost, draft.first or dispatch.id
        raise Deferred

    def send_all(self) -> None:
        self._queues.clear()
        while self._drafts:
            (draft := self._drafts.pop(0)).file.close()
            if self._stop.requested or not draft.remote.requests:
                self._take_back(draft, Failure.LANE_DOWN, NEVER_SENT)
                draft.remote.stage = "done"
                self._records.save(draft.remote)
                continue
            try:
                self._send(draft)
            except BatchFault as fault:
                self._not_confirmed(draft, fault)
            except Stopped:
                self._take_back(draft, Failure.LANE_DOWN, NEVER_SENT)
                clean_up(self._records, draft.service, draft.remote)

    def close(self) -> None:
        for draft in self._drafts:
            draft.file.close()

    def _with_room(self, batch: str, lane: Lane, size: int) -> _Draft:
        service = self._services[lane]
        most_requests, most_bytes = service.limits
        with self._lock:
            alike = (
                x
                for x in self._drafts[::-1]
                if (x.remote.batch, x.remote.lane) == (batch, lane.name)
            )
            draft = next(alike, None)
            if not draft or draft.places >= most_requests or draft.size + size > most_bytes:
                prices = lane.model.model_dump_json(include=set(PRICE_KEYS))
                terms = (lane.name, lane.account, str(lane.discount), prices)
                remote = RemoteBatch(new_id(), batch, *terms, self._owner.id)
                self._records.save(remote)
                draft = _Draft(remote, service, (self._owner.scratch() / remote.token).open("wb"))
                self._drafts.append(draft)
            draft.places, draft.size = draft.places + 1, draft.size + size
        return draft

    def _send(self, draft: _Draft) -> None:
        remote, progress = draft.remote, self._notifier.progress

        def about_to_create() -> None:
            if self._stop.requested:
                raise Stopped
            remote.stage, remote.sent_at = "sending", time.time()
            self._records.save(remote)

        requests = counted(remote.requests, "request")
        progress.working(f"sending {requests} to {remote.lane}")
        record = draft.service.create(remote, Path(draft.file.name), about_to_create)
        remote.stage, remote.remote_id = "out", id_in(record)
        self._records.save(remote)
        progress.note(f"sent {requests} as {remote.name}, which holds {dollars(draft.held)}")

    def _not_confirmed(self, draft: _Draft, fault: "BatchFault") -> None:
        remote, why = draft.remote, self._secrets.excerpt(str(fault))
        if remote.stage == "sending" and not fault.refused:
            message = (
                f"{remote.lane} may or may not have taken the batch ({why}). Its money stays held, "
                "and it is not sent again: `ladder collect` finds out"
            )
            self._notifier.alert("provider_batch", message, draft.first, remote.token)
            return
        remote.was_too_large = fault.was_too_large
        # Whatever was wrong with the whole batch is no one task's fault.
        failure = str(fault.failure) if goes_sideways(fault.failure) else Failure.LANE_DOWN
        self._take_back(draft, failure, reason := f"{remote.lane} did not take the batch: {why}")
        self._notifier.alert(failure, reason, draft.first, remote.lane)
        clean_up(self._records, draft.service, remote)

    def _take_back(self, draft: _Draft, failure: str, reason: str) -> None:
        self._records.take_back(draft.remote, failure, reason)
        self._budget.hold(-draft.held)


def _tokens(request: Request) -> int:
    pages = sum(original.pages for original in request.originals)
    return pricing.likely_input(request.size, pages)


def clean_up(records: ProviderBatches, service: "BatchService", remote: RemoteBatch) -> str | None:
    """Returns what went wrong, in which case a later `collect` may try again."""
    trouble = None
    try:
        service.clean_up(remote)
        remote.stage = "done"
    except BatchFault as fault:
        try_again = fault.may_pass or fault.failure == Failure.AUTH_REJECTED
        remote.stage, trouble = "over" if try_again else "done", str(fault)
    records.save(remote)
    return trouble
