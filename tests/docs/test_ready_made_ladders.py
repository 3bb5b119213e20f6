"""The README's job on each hosted ladder, against a server that thinks and bills as it says."""

import random
import re
import shlex

import pytest
import yaml

from ladder.provider_registry.load import load, ready_made, user_registry
from tests.support.documents import INVOICES, sheet
from tests.support.nights import number, truth
from tests.support.operator import ROOT
from tests.support.server import Answer
from tests.support.terminal import Terminal

HOSTED = ["wave7_models", "anthropic", "openai", "gemini", "openrouter"]
BLOCK = re.search(r"(?ms)^ladder dispatch.*?```", (ROOT / "README.md").read_text())[0]
JOB = [shlex.split(x)[1:] for x in BLOCK.replace("\\\n", "").splitlines()[:-1]]


def on_loopback(ladder, server, name):
    ladder.config = yaml.safe_load(ready_made()[name].read_text())
    for provider in ladder.config["providers"].values():
        provider["base_url"], ladder.env[provider["api_key_env"]] = server.url, "a-made-up-key"
        for model in provider["models"].values():
            model.pop("off_peak", None)  # or the bill would depend on the hour of the test
    ladder.configure()
    return load(ladder.registry)


def model_of(lane, is_cheap):
    """A cheap model is wrong on one row in 200. Thinking takes 60 to 260 tokens."""

    def answer(seen):
        n = number(seen)
        is_wrong = is_cheap and n % 200 == 0
        thought = random.Random(n).randint(60, 260) if lane.model.thinks else 0
        tokens = (len(seen.prompt) // 4 + 8, thought + 2)
        return Answer(truth(n + is_wrong), tokens=tokens, confidence=0.5 if is_wrong else 0.99)

    return answer


@pytest.mark.slow
@pytest.mark.parametrize("name", HOSTED)
def test_the_readmes_job_ends_with_a_claim_inside_its_budgets(ladder, server, name):
    registry = on_loopback(ladder, server, name)
    for at, tier in enumerate(registry.order):
        lane = registry.tiers[tier].primary
        server.on(lane.api_name, model_of(lane, is_cheap=not at))
    rows = (
        f"Ticket {n}: my order has not come and I would like to know why\n" for n in range(1000)
    )
    ladder.write("inbox.csv", "text\n" + "".join(rows))
    *paid, export = JOB
    for words in paid:
        before = ladder.json("report")["spend_usd"]["total"]
        likely = ladder.json(*words, "--dry-run")["likely_cost_usd"]
        assert ladder(*words, code=None).code in (0, 3)
        bill = ladder.json("report")["spend_usd"]["total"] - before
        assert likely / 2 <= bill <= min(likely * 2, float(words[-1])), words
    ladder(*export)
    assert [x["state"] for x in ladder.json("report")["calibrations"]] == ["holds"]
    assert len(sheet(ladder.folder / "labelled.xlsx")) == 1000


@pytest.mark.parametrize("name", ready_made())
def test_a_newcomer_is_warned_of_nothing_but_the_age_of_prices(ladder, name):
    warnings = ladder.json("validate-ladder", "--registry", name)["warnings"]
    assert [each for each in warnings if "days old" not in each] == []


def test_openrouter_marks_claudes_cache_and_starts_on_a_lane_that_sees(ladder, server):
    on_loopback(ladder, server, "openrouter")
    words = ("--batch", ladder.batch([{"n": 1}, {"n": 2}]), "-f", INVOICES / "2003.png")
    ladder("dispatch", "Row {{n}}", *words, "-s", "Be brief. " * 300)
    assert "haiku" in server.seen[0].model and "cache_control" in str(server.seen[0].body)


def test_no_effort_on_flash_lite_is_its_least(ladder, server):
    on_loopback(ladder, server, "gemini")
    ladder("dispatch", "Go", "--effort", "none")
    assert server.seen[0].body["reasoning_effort"] == "minimal"


@pytest.fixture
def written(ladder, monkeypatch):
    monkeypatch.setenv("HOME", str(ladder.home))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return lambda: list(load(user_registry()).lanes.values())


@pytest.mark.parametrize(
    ("words", "urls"),
    [
        (
            "azure --resource acme --models mini=gpt-6-luna,claude-sonnet-5-6",
            ["acme.openai.azure.com/openai/v1", "acme.services.ai.azure.com/anthropic"],
        ),
        (
            "bedrock --region us-east-1 --models openai.gpt-6-luna,anthropic.claude-sonnet-5-6",
            [f"bedrock-mantle.us-east-1.api.aws/{x}" for x in ("openai/v1", "anthropic")],
        ),
        (
            "vertex --project p --region eu --workspace w --models "
            "google/gemini-3.5-flash-lite,claude-sonnet-5-6",
            [
                "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/endpoints/openapi",
                "claude.googleapis.com/v1/projects/p/locations/global/workspaces/w/invoke",
            ],
        ),
    ],
)
def test_a_registry_for_a_cloud(ladder, written, words, urls):
    ladder("init", *words.split())
    cheap, claude = written()
    assert [x.provider.base_url for x in (cheap, claude)] == [f"https://{url}" for url in urls]
    assert (claude.provider.protocol, claude.model.thinks) == ("anthropic", True)
    assert f"ladder init {words.split()[0]}" in (ROOT / "docs/guides/providers.md").read_text()


def test_a_cloud_asks_for_what_it_lacks_and_takes_no_address_for_a_name(ladder, written):
    assert "--resource" in ladder("init", "azure", code=2).err
    assert "no URL" in ladder("init", "azure", "--resource", "other.example/", code=2).err
    terminal = Terminal(ladder, "init", "azure")
    terminal.answer("resource's name", "acme\n")
    terminal.answer("deployments", "gpt-6-luna\n")
    assert terminal.finish() == 0 and "az account" in written()[0].provider.api_key_command


def test_an_address_gets_the_keys_that_a_known_model_needs(ladder, written):
    models = ("--models", "gpt-6-luna,gpt-9-pro", "--price", "gpt-9-pro=30,180")
    ladder("init", "--base-url", "http://127.0.0.1:9/v1", *models)
    luna, pro = written()
    assert (luna.provider.max_tokens_field, luna.model.effort) == ("max_completion_tokens", "none")
    assert pro.provider.protocol == "responses"
