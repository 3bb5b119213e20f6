"""What the tasks of one command share, and what each of them carries while it runs."""

import shutil
import threading
from concurrent.futures import Future, wait
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from ladder import quotes
from ladder.alerts import Alerts
from ladder.checks.matcher import Matcher
from ladder.lanes.caller import Caller
from ladder.lanes.traffic import Traffic
from ladder.provider_registry.registry import Registry
from ladder.records import Chain, Dispatch
from ladder.store.budgets import Limit
from ladder.store.owners import Owner
from ladder.store.purse import Purse
from ladder.store.state import State
from ladder.task import Task


class Observer(Protocol):
    def say(self, text: str) -> None:
        """Commentary."""

    def warn(self, text: str) -> None:
        """Something that needs a person."""

    def working(self, text: str) -> None:
        """What a task is doing now. No text means that a child will draw on the terminal."""


class Terms(NamedTuple):
    """What the operator approved for this one command."""

    budget: int | None = None
    auto_climb: bool = False
    tasks: int = 1
    batch: str = ""


class Run:
    def __init__(self, registry: Registry, state: State, observer: Observer, terms: Terms) -> None:
        self.registry, self.state, self.observer, self.terms = registry, state, observer, terms
        self.secrets, self.tasks = registry.secrets, terms.tasks
        self.many = terms.tasks > 1 or bool(terms.batch)
        self.shuns_dear_fallbacks = bool(terms.batch) and terms.budget is None
        self.stop = threading.Event()
        self.owner = Owner(state.owners)
        self.purse = Purse(state, registry.file.budget, terms.budget, self.stop, patient=self.many)
        self.alerts = Alerts(registry, observer.warn, terms.batch)
        self.traffic = Traffic(self.stop)
        self.caller = Caller(self.secrets, self.stop, self._make_way, self.scratch)
        self.matcher = Matcher(self.secrets, self.stop)
        self._saving: dict[int | None, Future[None]] = {}
        self.faulty = False  # an answer could not be written where the operator asked

    def scratch(self) -> Path:
        """Named after the owner, so that the next command can clear it away after a crash."""
        folder = self.state.work / self.owner.id
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def _make_way(self, text: str) -> None:
        self.observer.working("")
        self.observer.say(text)

    def hold(self, chain: Chain) -> None:
        chain.owner, chain.holder = self.owner.id, self.owner.label

    def release(self, chain: Chain) -> None:
        chain.owner = chain.holder = None
        has_bundles = any(dispatch.bundle for dispatch in chain.dispatches)
        if self.many and chain.id is not None and not has_bundles:
            # The worker goes on, and its next reservation shares this commit.
            self._saving[chain.id] = self.state.ledger.submit(lambda db: self.state.put(db, chain))
        else:
            self.state.save(chain)
        if has_bundles:
            self.state.file_bundles()
        self.alerts.flush()

    def wait_until_saved(self, chain: Chain) -> None:
        """No result is told before it is on disk."""
        if saving := self._saving.pop(chain.id, None):
            saving.result()

    def fault(self, message: str) -> None:
        self.faulty = True
        self.observer.warn(message)

    def close(self) -> None:
        wait(self._saving.values())
        self.alerts.close()
        self.caller.close()
        self.matcher.close()
        shutil.rmtree(self.state.work / self.owner.id, ignore_errors=True)
        self.owner.release()


class Job:
    """One dispatch, held by a run."""

    def __init__(self, run: Run, chain: Chain, dispatch: Dispatch) -> None:
        self.run, self.chain, self.dispatch = run, chain, dispatch
        self.policy = run.registry.policy(chain.mode)
        self.rules = run.registry.rules(self.policy, dispatch.task)
        self._start, self._calls_before = chain.position(dispatch), len(chain.calls)

    @property
    def task(self) -> Task:
        return self.dispatch.task

    @cached_property
    def _quote(self) -> int:
        return quotes.of_dispatch(self.run.registry, self.policy, self.task, self._start)

    def quote_limit(self) -> Limit | None:
        """A quote allows one paid call per lane and attempt, so it binds once one is wasted."""
        calls = self.chain.calls[self._calls_before :]
        if not any(call.cost and call.could_not_run for call in calls):
            return None
        return Limit("this dispatch's quote", self._quote, sum(call.cost for call in calls))

    def within_quote(self, needed: int) -> bool:
        limit = self.quote_limit()
        return limit is None or needed <= limit.left
