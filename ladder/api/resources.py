"""What a `Ladder` holds open: its registry, its ledger and its connections."""

import contextlib
import functools
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ladder.checks.matcher import Matcher
from ladder.documents.reading_process import DocumentReader
from ladder.domain.homes import Site
from ladder.domain.records import Outcome
from ladder.errors import StorageError, UsageError
from ladder.jobs.output_files import OutputFiles
from ladder.jobs.reader import FilePath, Services
from ladder.lanes.drivers import Drivers
from ladder.lanes.nesting import require_not_nested
from ladder.plans.plan import Plan
from ladder.provider_registry.load import RegistryError, find, is_practice, load, user_registry
from ladder.provider_registry.registry import Registry
from ladder.reports.events import Event, Handle
from ladder.reports.results import Result, result_of
from ladder.store.store import LEDGER_NAME, Store, find_folder
from ladder.support import database_urls
from ladder.support.database_urls import URL_FORM
from ladder.support.redact import Secrets

if TYPE_CHECKING:
    from ladder.runner.collection import Collected
    from ladder.runner.runner import Runner

Callback = Callable[[Event], object]
PRACTICE_IS_NOT_SHARED = (
    f"the pretend models do not use {database_urls.VARIABLE}, so that pretend dollars use up no "
    "real budget. To practise on a shared ledger, name it with --ledger"
)


class Resources:
    def __init__(
        self,
        registry: FilePath | None,
        state_dir: FilePath | None,
        ledger: str | None,
        progress: Callable[[], Callback | None],
    ) -> None:
        """`progress` gives each operation its callback."""
        # Paths are settled now, in case the program changes its folder or its environment later.
        self.registry_was_named = bool(registry)
        try:
            self._registry_path: Path | RegistryError = find(os.fspath(registry or ""))
        except RegistryError as error:
            self._registry_path = error  # raised by the first operation that needs a registry
        practising = isinstance(self._registry_path, Path) and is_practice(self._registry_path)
        self.state_dir = find_folder(state_dir, practising)
        self.url = ledger or (None if practising else os.environ.get(database_urls.VARIABLE))
        self.ignores_the_team = not self.url and bool(os.environ.get(database_urls.VARIABLE))
        if self.url and not database_urls.is_sound(self.url):
            raise UsageError(
                f"the shared ledger's address is not a URL that can be used. {URL_FORM}"
            )
        self._callback, self._callback_lock = progress, threading.RLock()
        self._thread = threading.local()
        self._lock, self._open = threading.RLock(), contextlib.ExitStack()
        self._loaded: Registry | None = None
        self._store: Store | None = None
        self._connections: tuple[Drivers, Matcher, DocumentReader] | None = None
        self._running: set[Handle] = set()
        self._active, self._idle, self._closed = 0, threading.Condition(), False

    def close(self) -> None:
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._active)
        self._open.close()

    def stop(self) -> bool:
        running = list(self._running)
        for handle in running:
            handle.stop.request()
        return bool(running)

    def new_handle(self, callback: Callback | None = None) -> Handle:
        return Handle(callback or self._callback(), self._callback_lock)

    def use_next(self, handle: Handle) -> None:
        """For the next operation of this thread, so that another thread can cancel it."""
        self._thread.next = handle

    @property
    def handle(self) -> Handle:
        """That of the operation which this thread is running."""
        handle: Handle = self._thread.handle
        return handle

    @contextlib.contextmanager
    def operating(self, handle: Handle | None = None) -> Iterator[None]:
        """Around each operation. `close` waits for it, and it raises only `LadderError`."""
        with self._idle:
            if self._closed:
                raise UsageError("this Ladder has been closed. Open another.")
            self._active += 1
        outer = getattr(self._thread, "handle", None)
        self._thread.handle = handle or vars(self._thread).pop("next", None) or self.new_handle()
        try:
            yield
        except OSError as error:
            raise StorageError(
                f"{error}. Check the disk's free space and the permissions."
            ) from error
        except UnicodeEncodeError as error:
            raise UsageError("a value has half of a \\u escape pair. Remove it.") from error
        finally:
            self._thread.handle = outer
            with self._idle:
                self._active -= 1
                self._idle.notify_all()

    @property
    def registry(self) -> Registry:
        with self._lock:
            if isinstance(self._registry_path, RegistryError):
                raise self._registry_path
            self._loaded = self._loaded or load(self._registry_path)
            return self._loaded

    @property
    def is_not_set_up(self) -> bool:
        """No registry was chosen, none of the default one's keys is set, and nothing has run."""
        is_chosen = self.registry_was_named or os.environ.get("LADDER_REGISTRY") or self.url
        if (
            is_chosen
            or self._registry_path == user_registry()
            or (self.state_dir / LEDGER_NAME).exists()
        ):
            return False
        return all(lane.key.problem for lane in self.registry.lanes_in_use)

    @functools.cached_property
    def registry_if_sound(self) -> Registry | None:
        """Reading the ledger needs no registry, so a broken one must not stand in the way."""
        with contextlib.suppress(RegistryError):
            return self.registry
        return None

    @functools.cached_property
    def secrets(self) -> Secrets:
        secrets = self.registry_if_sound.secrets if self.registry_if_sound else Secrets()
        if self.url:
            secrets.withhold_password_of(self.url)
        return secrets

    def store(self, *, create: bool = False) -> Store:
        """Repaired after any run that has died. The folder is made only if `create` is set."""
        with self._lock:
            if not self._store:
                self._store = Store(self.state_dir, self.secrets, self.url)
                self._open.callback(self._store.close)
            if not self._store.exists and (create or (self.state_dir / LEDGER_NAME).exists()):
                self._store.open_folder()
        self._store.repair()
        return self._store

    def files(self, overwrite: bool = False) -> OutputFiles:
        registry, path = self.registry_if_sound, self._registry_path
        own = registry.own_files if registry else [path] if isinstance(path, Path) else []
        return OutputFiles(self.store(), own, self.handle.events, overwrite)

    def services(self, overwrite: bool = False) -> Services:
        registry, files = self.registry, self.files(overwrite)
        _, matcher, documents = self._connect()
        site = Site(files.store.is_shared)
        if self.ignores_the_team:
            self.handle.events.note(PRACTICE_IS_NOT_SHARED)
        return Services(registry, files.store, self.handle.events, files, matcher, documents, site)

    def result(self, outcome: Outcome) -> Result:
        assert self._store
        return result_of(outcome, self._store.bundles, self.secrets)

    @contextlib.contextmanager
    def runner(self, services: Services, plan: Plan) -> Iterator["Runner"]:
        from ladder.runner.runner import Runner

        require_not_nested(self.state_dir)
        self.store(create=True)
        handle = self.handle
        handle.events.on_failure = handle.stop.drain
        with contextlib.closing(Runner(services, self._connect()[0], plan, handle)) as runner:
            self._running.add(handle)
            try:
                yield runner
            finally:
                self._running.discard(handle)
        runner.raise_failures()

    def run(self, services: Services, plan: Plan, *, keep: bool = True) -> list[Result]:
        with self.runner(services, plan) as runner:
            return runner.run(keep=keep)

    def collect(self, services: Services, batch: str, jobs: int) -> "Collected":
        """Fetches what providers' batches have ready, for a command that reports the rows."""
        from ladder.runner.collection import Collection, collecting

        with self.runner(services, collecting([batch], jobs)) as runner:
            return Collection(runner, batch).import_results()

    def _connect(self) -> tuple[Drivers, Matcher, DocumentReader]:
        with self._lock:
            if not self._connections:
                self._connections = (
                    Drivers(self.secrets),
                    Matcher(self.secrets),
                    DocumentReader(self.secrets),
                )
                for each in self._connections:
                    self._open.callback(each.close)
            return self._connections
