"""`Ladder` for an event loop. Each call runs the same method on a thread of its own."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from ladder.api.ladder import Ladder
from ladder.api.resources import Callback
from ladder.jobs.reader import FilePath
from ladder.reports.events import Handle
from ladder.reports.results import Result
from ladder.store.database import PAGE

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _awaitable(
    method: Callable[Concatenate[Ladder, _P], _R],
) -> Callable[Concatenate["AsyncLadder", _P], Coroutine[Any, Any, _R]]:
    @functools.wraps(method)
    async def awaited(self: "AsyncLadder", /, *arguments: _P.args, **keywords: _P.kwargs) -> _R:
        return await self._run(self._new_handle(), method, *arguments, **keywords)

    return awaited


def _iterable_too(
    method: Callable[Concatenate[Ladder, _P], list[Result]],
) -> Callable[Concatenate["AsyncLadder", _P], "Running"]:
    @functools.wraps(method)
    def started(self: "AsyncLadder", /, *arguments: _P.args, **keywords: _P.kwargs) -> Running:
        handle = self._new_handle()
        return Running(handle, self._run(handle, method, *arguments, **keywords))

    return started


class Running(Coroutine[Any, Any, list[Result]]):
    """`await` gives all the results, in input order. `async for` gives each as it finishes.

    Leaving the loop early cancels the rest.
    """

    def __init__(self, handle: Handle, call: Coroutine[Any, Any, list[Result]]) -> None:
        self._handle, self._call = handle, call

    async def __aiter__(self) -> AsyncIterator[Result]:
        loop, arrived = asyncio.get_running_loop(), asyncio.Queue[Result | None]()
        self._handle.in_order = False
        self._handle.events.on_result = lambda x: loop.call_soon_threadsafe(arrived.put_nowait, x)
        task = asyncio.create_task(self._call)
        task.add_done_callback(lambda _: arrived.put_nowait(None))
        try:
            while result := await arrived.get():
                yield result
            await task
        finally:
            task.cancel()
            await asyncio.wait([task])

    def __await__(self) -> Generator[Any, None, list[Result]]:
        return self._call.__await__()

    def send(self, value: Any) -> Any:
        return self._call.send(value)

    def throw(self, *error: Any) -> Any:
        return self._call.throw(*error)

    def close(self) -> None:
        self._call.close()


class AsyncLadder:
    """The methods of `Ladder`, to await.

        async with AsyncLadder() as ladder:
            result = await ladder.dispatch("Capital of France?", contains="Paris", budget=0.5)

    Cancelling a call cuts off that operation alone, and waits until it has been recorded.
    `progress`, `approve` and checks are called on other threads than the loop's.
    """

    def __init__(
        self,
        registry: FilePath | None = None,
        state_dir: FilePath | None = None,
        *,
        ledger: str | None = None,
        progress: Callback | bool | None = None,
    ) -> None:
        self._ladder = Ladder(registry, state_dir, ledger=ledger, progress=progress)
        self._new_handle = self._ladder._resources.new_handle

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.to_thread(self._ladder.close)

    def stop(self) -> bool:
        """As `Ladder.stop`, which never blocks."""
        return self._ladder.stop()

    async def iter_results(self, key: str, *, all: bool = False) -> AsyncIterator[Result]:
        results = await _awaitable(Ladder.iter_results)(self, key, all=all)
        while page := await asyncio.to_thread(list, islice(results, PAGE)):
            for result in page:
                yield result

    batch = _iterable_too(Ladder.batch)
    collect = _iterable_too(Ladder.collect)
    promote = _iterable_too(Ladder.promote)
    verify_batch = _iterable_too(Ladder.verify_batch)

    apply = _awaitable(Ladder.apply)
    apply_batch = _awaitable(Ladder.apply_batch)
    audit = _awaitable(Ladder.audit)
    audit_sample = _awaitable(Ladder.audit_sample)
    calibrate = _awaitable(Ladder.calibrate)
    delegation = _awaitable(Ladder.delegation)
    discard = _awaitable(Ladder.discard)
    dispatch = _awaitable(Ladder.dispatch)
    init = _awaitable(Ladder.init)
    lanes = _awaitable(Ladder.lanes)
    log = _awaitable(Ladder.log)
    migrate = _awaitable(Ladder.migrate)
    new = _awaitable(Ladder.new)
    plan = _awaitable(Ladder.plan)
    plan_promotion = _awaitable(Ladder.plan_promotion)
    prices = _awaitable(Ladder.prices)
    prune = _awaitable(Ladder.prune)
    queue = _awaitable(Ladder.queue)
    report = _awaitable(Ladder.report)
    results = _awaitable(Ladder.results)
    run = _awaitable(Ladder.run)
    show = _awaitable(Ladder.show)
    stage = _awaitable(Ladder.stage)
    table = _awaitable(Ladder.table)
    trial = _awaitable(Ladder.trial)
    tune = _awaitable(Ladder.tune)
    validate = _awaitable(Ladder.validate)
    verify = _awaitable(Ladder.verify)
    verify_answer = _awaitable(Ladder.verify_answer)
    verify_table = _awaitable(Ladder.verify_table)

    async def _run(
        self, handle: Handle, method: Callable[..., _R], /, *arguments: Any, **keywords: Any
    ) -> _R:
        def work() -> _R:
            self._ladder._resources.use_next(handle)
            return method(self._ladder, *arguments, **keywords)

        # Not the loop's own pool, which would let only a few calls be out at once.
        pool = ThreadPoolExecutor(1)
        done = asyncio.get_running_loop().run_in_executor(pool, work)
        pool.shutdown(wait=False)
        try:
            return await asyncio.shield(done)
        except asyncio.CancelledError:
            handle.cancel()
            await asyncio.wait([done])
            raise
