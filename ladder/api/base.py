"""What every operation of `Ladder` builds on: opening, sharing and closing its resources."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from ladder.checks.matcher import Matcher
from ladder.domain.budgets import CommandBudget
from ladder.domain.records import Outcome
from ladder.errors import Declined, StorageError, UsageError
from ladder.lanes.drivers import Drivers
from ladder.lanes.nesting import require_not_nested
from ladder.provider_registry.load import RegistryError, find, load
from ladder.provider_registry.registry import Registry
from ladder.reports.events import Emitter, Event
from ladder.reports.results import Result, result_of
from ladder.reports.summary import Summary
from ladder.store.store import LEDGER_NAME, Store, find_folder
from ladder.support.redact import Secrets
from ladder.support.stop import Stop

if TYPE_CHECKING:
    from ladder.api.run import Run

FilePath = str | os.PathLike[str]
Approve = Callable[[str], bool]
DEFAULT_JOBS = 8
MAX_JOBS = 512
_Method = TypeVar("_Method", bound=Callable[..., Any])


class Operations:
    def __init__(
        self,
        registry: FilePath | None = None,
        state_dir: FilePath | None = None,
        *,
        progress: Callable[[Event], object] | None = None,
    ) -> None:
        # Paths are settled now, in case the program changes its folder or its environment later.
        self._state_dir = find_folder(state_dir)
        self._registry_was_named = bool(registry)
        try:
            self._registry_path: Path | RegistryError = find(os.fspath(registry or ""))
        except RegistryError as error:
            self._registry_path = error  # raised by the first operation that needs a registry
        self._callback, self._callback_lock = progress, threading.RLock()
        self._request = threading.local()  # one request's own callback and stop, in a server
        self._lock = threading.RLock()
        self._resources = contextlib.ExitStack()
        self._loaded: Registry | None = None
        self._opened: Store | None = None
        self._connections: tuple[Drivers, Matcher] | None = None
        self._running: set[Stop] = set()
        self._active, self._idle, self._closed = 0, threading.Condition(), False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Wait for operations in other threads, and release every connection and process."""
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._active)
        self._resources.close()

    def stop(self) -> bool:
        """Start no more tasks, and give calls in flight ten seconds; called again, cut them off.

        It can be called from any thread. Returns whether anything was running.
        """
        running = list(self._running)
        for each in running:
            each.request()
        return bool(running)

    @property
    def _registry(self) -> Registry:
        with self._lock:
            if isinstance(self._registry_path, RegistryError):
                raise self._registry_path
            self._loaded = self._loaded or load(self._registry_path)
            return self._loaded

    @functools.cached_property
    def _secrets(self) -> Secrets:
        """Reading the ledger needs no registry, so a broken one must not stand in the way."""
        with contextlib.suppress(RegistryError):
            return self._registry.secrets
        return Secrets()

    def _progress(self) -> Emitter:
        return Emitter(getattr(self._request, "callback", self._callback), self._callback_lock)

    @contextlib.contextmanager
    def _as_request(self, callback: Callable[[Event], object] | None, stop: Stop) -> Iterator[None]:
        """Within the block, this thread's operations report to `callback` and heed `stop`."""
        self._request.callback, self._request.stop = callback or self._callback, stop
        try:
            yield
        finally:
            del self._request.callback, self._request.stop

    def _store(self, *, create: bool = False) -> Store:
        """Repaired after any run that has died. The folder is made only if `create` is set."""
        with self._lock:
            store = self._opened
            if not store or (
                not store.exists and (create or (self._state_dir / LEDGER_NAME).exists())
            ):
                store = self._opened = Store(self._state_dir, self._secrets, create=create)
                self._resources.callback(store.close)
        store.repair()
        return store

    def _result(self, store: Store, outcome: Outcome) -> Result:
        return result_of(outcome, store.bundles, self._secrets)

    @contextlib.contextmanager
    def _run(self, budget: CommandBudget, **options: Any) -> Iterator["Run"]:
        """`options` are the fields of `RunOptions`."""
        from ladder.api.assembly import Engine
        from ladder.api.run import Run
        from ladder.runner.active import RunOptions

        require_not_nested(self._state_dir)
        stop = getattr(self._request, "stop", None) or Stop()
        chosen = RunOptions(has_budget=budget.cap is not None, **options)
        registry, store, progress = self._registry, self._store(create=True), self._progress()
        engine = Engine(registry, store, *self._connect(), progress, budget, chosen, stop)
        summary = Summary(chosen.tasks, chosen.batch, budget, many=chosen.many)
        run = Run(engine, registry, store, progress, summary)
        with contextlib.closing(run):
            self._running.add(engine.stop)
            try:
                yield run
            finally:
                self._running.discard(engine.stop)
        run.raise_failures()

    def _rejection_limit(self, given: int | None, mode: str | None) -> int:
        require_count(given, "--stop-after-rejections", least=0)
        return (self._registry.policy(mode).stop_after_rejections or 0) if given is None else given

    def _connect(self) -> tuple[Drivers, Matcher]:
        with self._lock:
            if not self._connections:
                self._connections = Drivers(self._secrets), Matcher(self._secrets)
                for each in self._connections:
                    self._resources.callback(each.close)
            return self._connections

    @contextlib.contextmanager
    def _operating(self) -> Iterator[None]:
        with self._idle:
            if self._closed:
                raise UsageError("this Ladder has been closed. Open another.")
            self._active += 1
        try:
            yield
        except OSError as error:
            advice = "Check the disk's free space and the permissions."
            raise StorageError(f"{error}. {advice}") from error
        except UnicodeEncodeError as error:
            raise UsageError("a value has half of a \\u escape pair. Remove it.") from error
        finally:
            with self._idle:
                self._active -= 1
                self._idle.notify_all()


def operation(method: _Method) -> _Method:
    """Marks a method of `Ladder`. `close` waits for it, and it raises only `LadderError`."""

    @functools.wraps(method)
    def guarded(self: Operations, /, *arguments: Any, **keywords: Any) -> Any:
        with self._operating():
            return method(self, *arguments, **keywords)

    return cast(_Method, guarded)


def command_budget(
    usd: float | None, auto_climb: bool = False, jobs: int = 1, provider_batch: bool = False
) -> CommandBudget:
    """Validates the arguments that every spending operation takes."""
    if isinstance(auto_climb, str):  # as from a setting, where "false" would be an approval
        raise UsageError("auto_climb should be True or False.")
    if auto_climb and provider_batch:
        raise UsageError(
            "--auto-climb cannot go with --provider-batch, whose answers come after this command "
            "has ended. Collect them, and then `promote --all --provider-batch`."
        )
    if auto_climb and usd is None:
        raise UsageError("--auto-climb is an approval to spend. Give its limit: --budget USD.")
    if not (isinstance(jobs, int) and 1 <= jobs <= MAX_JOBS):
        raise UsageError(f"--jobs should be a whole number from 1 to {MAX_JOBS}.")
    return CommandBudget(usd)


def require_count(value: int | None, flag: str, least: int = 1) -> None:
    if value is not None and not (isinstance(value, int) and least <= value <= 10**9):
        raise UsageError(f"{flag} should be a whole number, {least} or more.")


def require_approval(quote: str, approve: Approve | None, declined: str) -> None:
    """Spending that `--budget` has not approved needs a yes from a person."""
    if not approve:
        raise UsageError(f"{quote}. With no terminal to ask at, approve it with --budget USD.")
    if not approve(quote):
        raise Declined(declined)
