"""The SDK's own client, against the installed server over stdio."""

import asyncio
import shlex

import pytest

from ladder import LadderError
from tests.support.operator import BIN, SMALL, eventually
from tests.support.repository import BROKEN, FIXED
from tests.support.server import Held

ASK = {"prompt": "Capital of France?", "equals": "Paris"}


def serve(ladder, session, *words, budget=1):
    from mcp import Client, StdioServerParameters

    async def run():
        arguments = ["mcp", "--budget", str(budget), *words]
        server = StdioServerParameters(
            command=str(BIN / "ladder"), args=arguments, env=ladder.env, cwd=ladder.folder
        )
        async with Client(server) as client:
            await session(client)

    asyncio.run(run())


async def delegate(client, **arguments):
    return (await client.call_tool("delegate", arguments)).structured_content


@pytest.mark.slow
def test_a_rejection_waits_for_a_person(ladder, server):
    server.on("small", "Lyon")
    heard = []

    async def hear(done, total, message):
        heard.append(message)

    async def session(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == ["delegate", "receipt"]
        for sly in ({"auto_climb": True}, {"tier": "heavy"}, {"system": "Hi"}, {"max_tokens": 5}):
            assert (await client.call_tool("delegate", ASK | sly)).is_error
        result = (
            await client.call_tool("delegate", ASK, progress_callback=hear)
        ).structured_content
        assert (result["status"], server.models) == ("staged", ["small"] * 2)
        ladder(*shlex.split(result["next"])[1:], env={"ACME_API_KEY": ladder.env["ACME_API_KEY"]})
        receipt = await client.call_tool("receipt", {"id": result["id"]})
        assert receipt.structured_content["answer"] == "Paris"
        assert (await client.call_tool("receipt", {"id": result["id"][:3]})).is_error

    serve(ladder, session)
    assert "fast: acme/small, attempt 1" in heard


@pytest.mark.slow
def test_the_budget_covers_the_servers_whole_life(ladder):
    async def session(client):
        found = [(await delegate(client, **ASK))["status"] for _ in range(3)]
        assert found == ["accepted", "accepted", "over_budget"]

    serve(ladder, session, budget=0.00205 + 1.5 * SMALL)


def test_edit_cannot_reach_a_key_file(api, ladder, server, git):
    ladder.configure(providers={"acme": {"api_key_file": str(ladder.write("acme.key", "secret"))}})
    with pytest.raises(LadderError, match="one of ladder's own files"):
        api.delegation(budget=1).delegate("Go", repo=".", edit="*")


@pytest.mark.slow
def test_the_caller_gets_no_shell_and_no_path_outside_the_root(ladder, server, git):
    ladder.write("inside/link", "").unlink()
    (ladder.folder / "inside/link").symlink_to(ladder.write("outside.json", "{}"))
    refused = [
        *(
            {"files": path}
            for path in ("../outside.json", "link", "/etc/passwd", "~/registry.yaml")
        ),
        {"repo": ".."},
        {"repo": "", "edit": "*"},
        {"check": "touch ran"},
        {"schema": "../outside.json"},
        {"files": [{"path": "/etc/passwd"}]},
    ]

    async def session(client):
        for arguments in refused:
            assert (await client.call_tool("delegate", ASK | arguments)).is_error, arguments

    serve(ladder, session, "--root", "inside")
    assert server.seen == []


@pytest.mark.slow
def test_repository_work_comes_back_with_its_patch(ladder, server, git):
    server.on("small", f"calc.py\n<<<<<<< SEARCH\n{BROKEN}=======\n{FIXED}>>>>>>> REPLACE")

    async def session(client):
        result = await delegate(client, prompt="Fix it", repo=".", edit="calc.py", check=["adds"])
        assert "+    return a + b" in result["patch"] and result["next"].startswith("ladder apply")

    serve(ladder, session, "--allow-check", "adds=grep -q 'a + b' calc.py")


@pytest.mark.slow
def test_a_cancelled_request_stops_its_call_and_no_other(ladder, server):
    server.on("small", first := Held(), second := Held())

    async def session(client):
        tasks = []
        for held in (first, second):
            tasks.append(asyncio.create_task(delegate(client, **ASK)))
            await asyncio.to_thread(held.wait)
        tasks[0].cancel()
        with pytest.raises(asyncio.CancelledError):
            await tasks[0]
        cut = "SELECT 1 FROM calls WHERE outcome = 'interrupted'"
        await asyncio.to_thread(eventually, lambda: ladder.sql(cut))
        second.go.set()
        assert (await tasks[1])["status"] == "accepted"

    serve(ladder, session)


@pytest.mark.parametrize("text", ["[]", "null", '["Paris"]', '{"a": 1}'])
@pytest.mark.slow
def test_no_check_is_lost_on_its_way_in(ladder, server, text):
    async def session(client):
        assert (await delegate(client, prompt="Go", equals=text, regex="."))["status"] == "staged"
        server.on("small", text)
        assert (await delegate(client, prompt="Go", equals=text))["status"] == "accepted"
        misspelt = await client.call_tool("delegate", ASK | {"checks": "tests"})
        assert "Did you mean 'check'?" in misspelt.content[0].text

    serve(ladder, session)
