"""Real Ollama and llama.cpp servers, on loopback with a scratch home."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess

import httpx
import pytest
import yaml

from tests.support.operator import eventually

pytestmark = pytest.mark.live
FRANCE = ("dispatch", "What is the capital of France?", "--temperature", 0, "--max-tokens", 100)
# On some processors these models run on to any cap, so the server ends them at a full stop.
MODELFILE = 'FROM ./source\nPARAMETER stop "."\n'


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


@contextlib.contextmanager
def serving(home):
    host = f"127.0.0.1:{free_port()}"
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


@pytest.fixture
def llama_url(home):
    """It serves the smaller model, as Ollama has converted it."""
    if not shutil.which("llama-server"):
        pytest.skip("llama-server is not on the PATH")
    weights = (x for x in (home / "models/blobs").iterdir() if x.stat().st_size > 1e7)
    gguf = min((x for x in weights if x.read_bytes()[:4] == b"GGUF"), key=os.path.getsize)
    url = f"http://127.0.0.1:{(port := free_port())}"
    words = ["llama-server", "-m", gguf, "-c", "2048", "-np", "1", "--port", str(port)]

    def is_ready():
        with contextlib.suppress(httpx.TransportError):
            return httpx.get(f"{url}/health").is_success

    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(words, env={"PATH": os.environ["PATH"]}, **quiet) as server:
        try:
            eventually(is_ready)
            yield url
        finally:
            server.kill()


def test_llama_cpp_is_probed_and_then_gives_logprobs_and_schemas(ladder, llama_url):
    ladder.configure(providers={"acme": {"base_url": f"{llama_url}/v1"}})
    found = yaml.safe_load("#" + ladder("lanes", "small", "--probe").out.partition("# Add")[2])
    assert found == {
        "context_window": 2048,
        "supports_logprobs": True,
        "supports_json_schema": True,
    }
    ladder.configure_model("small", **found)
    assert 0 < ladder.json(*FRANCE, "--min-confidence", 0)["confidence"] < 1

    def with_schema(rule):
        schema = {"type": "object", "properties": {"city": rule}, "required": ["city"]}
        schema["additionalProperties"] = False
        return ladder.json(*FRANCE, "--schema", json.dumps(schema), code=None)

    assert with_schema({"enum": ["Paris", "Lyon"]})["status"] == "accepted"
    assert with_schema({"type": "string", "pattern": "Par"})["status"] != "halted"
