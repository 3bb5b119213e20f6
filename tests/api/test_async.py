"""`AsyncLadder`, in a real event loop."""

import asyncio
import threading
from collections import Counter

import pytest

from ladder import AsyncLadder, Ladder
from ladder.errors import LadderError
from tests.support.operator import SMALL


@pytest.fixture
def run(api, ladder):
    """Runs a coroutine function with an open `AsyncLadder`."""

    async def main(work):
        async with AsyncLadder(ladder.registry, ladder.state) as opened:
            return await asyncio.wait_for(work(opened), 100)

    return lambda work: asyncio.run(main(work))


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def test_it_has_every_method():
    assert [x for x in dir(Ladder) if x[0] != "_" and not hasattr(AsyncLadder, x)] == []


def test_cancelling_ten_of_100_calls_leaves_the_others_alone(run, ladder, server):
    released = threading.Event()
    server.on("small", lambda seen: released.wait(100) and "Paris")

    async def work(opened):
        calls = [
            asyncio.create_task(opened.dispatch(f"{n}", key=f"{n}", contains="Paris"))
            for n in range(100)
        ]
        await until(lambda: len(server.seen) == 100)  # so the loop runs while all are out
        for call in calls[:10]:
            call.cancel()
        await asyncio.wait(calls[:10])
        cut = [(await opened.show(f"{n}")).result for n in range(10)]
        released.set()
        return [x.cancelled() for x in calls[:10]], cut, await asyncio.gather(*calls[10:])

    cancelled, cut, others = run(work)
    assert all(cancelled) and {(x.status, x.failure_class) for x in cut} == {
        ("halted", "interrupted")
    }
    assert [x.status for x in others] == ["accepted"] * 90
    assert ladder.sql("SELECT held FROM days") == [(0,)]


def test_100_calls_share_one_daily_budget(run, ladder, server):
    ladder.configure(budget={"daily_usd": 40 * SMALL})

    async def work(opened):
        return await asyncio.gather(
            *(opened.dispatch(f"{n} " + "x" * 70, max_tokens=10) for n in range(100))
        )

    results = run(work)
    statuses = Counter(x.status for x in results)
    assert statuses.keys() == {"unverified", "over_budget"}
    assert 30 <= statuses["unverified"] == len(server.seen) <= 40


def test_results_come_as_they_finish_and_an_await_gives_them_in_order(run, server):
    released = threading.Event()
    server.on("small", lambda seen: (seen.prompt != "0" or released.wait(100)) and seen.prompt)
    rows = [{"n": n} for n in range(3)]

    async def work(opened):
        arrived = []
        async for result in opened.batch(rows, "{{n}}", key="k"):
            arrived.append(result.answer)
            if len(arrived) == 2:
                released.set()
        again = await asyncio.create_task(opened.batch(rows, "{{n}}", key="k"))
        return arrived, again, [x async for x in opened.iter_results("k")]

    arrived, again, stored = run(work)
    assert (arrived[2], [x.answer for x in again], len(server.seen)) == ("0", ["0", "1", "2"], 3)
    assert stored == again


def test_a_loop_gets_every_row_once_however_many_finish_together(run):
    async def work(opened):
        rows = [{"n": n} for n in range(200)]
        batch = opened.batch(rows, "{{n}}", id_column="n", jobs=16, budget=9)
        return [x.key async for x in batch]

    assert sorted(map(int, run(work))) == list(range(200))


def test_leaving_the_loop_stops_the_batch_and_errors_come_through(run, server):
    released = threading.Event()
    server.on("small", lambda seen: (seen.prompt == "0" or released.wait(100)) and "Paris")

    async def work(opened):
        with pytest.raises(LadderError, match="column"):
            async for _ in opened.batch([{"n": 1}], "no placeholder"):
                pass
        async for _ in opened.batch(({"n": n} for n in range(50)), "{{n}}", jobs=2):
            break

    run(work)
    released.set()
    assert len(server.seen) <= 3


def test_a_run_that_is_cancelled_while_it_waits_for_another_changes_nothing(run, ladder, server):
    released = threading.Event()
    server.on("small", lambda seen: released.wait(100) and "Paris")
    for name in "ab":
        ladder.write(f"{name}.csv", f"id\n{name}\n")
        steps = "steps: [{name: s, prompt: '{{id}}'}]"
        ladder.write(f"{name}.yaml", f"key: j\nbatch: {name}.csv\n{steps}")

    async def work(opened):
        first = asyncio.create_task(opened.run(ladder.folder / "a.yaml"))
        await until(lambda: server.seen)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(opened.run(ladder.folder / "b.yaml"), 0.5)
        released.set()
        await first
        return [(row["id"], row["s"]) for row in await opened.table("j")]

    assert run(work) == [("a", "Paris")]
