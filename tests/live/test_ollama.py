"""A real Ollama server, on loopback with a scratch home, through both HTTP protocols."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess

import pytest

from tests.support.operator import eventually

pytestmark = pytest.mark.live
FRANCE = ("dispatch", "What is the capital of France?", "--temperature", 0, "--max-tokens", 100)
# On some processors these models run on to any cap, so the server ends them at a full stop.
MODELFILE = 'FROM ./source\nPARAMETER stop "."\n'


@contextlib.contextmanager
def serving(home):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        host = f"127.0.0.1:{spare.getsockname()[1]}"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_MODELS": str(home / "models")}
    env |= {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}

    def ollama(*words):
        return subprocess.run(["ollama", *words], env=env, cwd=home, capture_output=True)

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(["ollama", "serve"], env=env, process_group=0, **quiet) as server:
        try:
            eventually(lambda: ollama("list").returncode == 0)
            yield f"http://{host}", ollama
        finally:
            os.killpg(server.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def home(tmp_path_factory, models):
    """With the two models imported as `small` and `middle`."""
    if not shutil.which("ollama"):
        pytest.skip("ollama is not on the PATH")
    home = tmp_path_factory.mktemp("ollama")
    (home / "Modelfile").write_text(MODELFILE)
    with serving(home) as (_, ollama):
        for name, size in (("small", "135M"), ("middle", "360M")):
            # A copy, since Ollama does not follow the cache's links.
            shutil.copytree(models[size], home / "source")
            ollama("create", name, "-q", "q8_0", "-f", "Modelfile").check_returncode()
            shutil.rmtree(home / "source")
    yield home
    shutil.rmtree(home)


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize(("protocol", "path"), [("openai", "/v1"), ("anthropic", "")])
def test_a_chain_climbs(ladder, home, protocol, path, stream):
    with serving(home) as (url, _):
        acme = {"protocol": protocol, "base_url": url + path, "stream": stream}
        ladder.configure(providers={"acme": acme})
        cut = ladder.json(*FRANCE[:2], "--max-tokens", 2, code=3)
        assert cut["failure_class"] == "truncated"

        first = ladder.json(*FRANCE, "--contains", "Paris")
        (call,) = first["calls"]
        assert call["input_tokens"] > 10 and call["output_tokens"] and not call["cost_estimated"]
        bundle = ladder.json("verify", first["id"], "--reject", "be brief", code=3)["staged"]
        climbed = ladder.json("promote", bundle["id"], code=None)
        assert (climbed["tier"], climbed["calls"][0]["outcome"]) == ("medium", "answered")

        missing = ladder.json(*FRANCE, "--tier", "heavy", code=5)
        assert missing["failure_class"] == "lane_down"
        assert "not found" in missing["reasons"][0]


def test_a_stopped_server_is_replaced_sideways(ladder, home, models):
    ladder.configure(providers={"other": {"protocol": "local"}})
    ladder.configure_model("mini", api_name=models["135M"])
    with serving(home) as (url, _):
        ladder.configure(providers={"acme": {"base_url": f"{url}/v1"}})
        assert [call["model"] for call in ladder.json(*FRANCE)["calls"]] == ["small"]
    result = ladder.json(*FRANCE, "--contains", "Paris")
    calls = [(call["model"], call["outcome"]) for call in result["calls"]]
    assert (result["tier"], calls) == ("fast", [("small", "lane_down"), ("mini", "answered")])
