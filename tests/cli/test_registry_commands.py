"""`validate-ladder`, `init`, `prices`, and where a registry is found."""

from pathlib import Path

import pytest

from ladder.provider_registry import warnings
from ladder.provider_registry.load import load, ready_made
from tests.support.operator import ROOT, prices

FOREIGN = ROOT.parent / "shared" / "registries" / "vnx-wave7_models.yaml"


def test_it_shows_the_paths_and_warns_of_what_was_probably_not_meant(ladder):
    ladder.configure_model("small", price_source="x", price_checked_at="2020-01-01", max_token=5)
    ladder.configure_model("mini", cost_output_per_mtok=11)
    report = ladder.json("validate-ladder")
    path = {"attempts": ["fast", "fast", "medium"], "stop_reason": "cost ceiling exceeded"}
    assert (report["valid"], report["errors"], report["paths"]["fast"]) == (True, [], path)
    for warning in (
        "heavy is unreachable from fast",
        "is dearer than the next rung up",
        "days old",
        "acme/middle's price is unverified",
        "Did you mean 'max_tokens'?",
    ):
        assert warning in "\n".join(report["warnings"])


def test_a_broken_registry_stops_spending_but_not_looking(ladder, server, staged):
    ladder.configure(budget={"dialy_usd": 1})
    report = ladder.json("validate-ladder", code=2)
    assert (report["valid"], len(report["errors"])) == (False, 1)
    assert "budget.dialy_usd" in ladder("promote", staged["staged"]["id"], code=2).err
    assert (ladder.json("queue")["count"], len(server.seen)) == (1, 2)


@pytest.mark.parametrize("name", sorted(ready_made().keys() - {"anthropic"}))
def test_promotions_can_reach_the_top_of_a_ready_made_ladder(name):
    registry = load(ready_made()[name])
    path = warnings.paths(registry, registry.policy())[registry.order[0]]
    assert tuple(dict.fromkeys(path.attempts)) == registry.order


def test_the_anthropic_modes_go_where_their_comments_say():
    registry = load(ready_made()["anthropic"])
    lines = registry.path.read_text().split("modes:\n")[1].splitlines()
    for mode, line in zip(("budget", "quality", "deep"), lines, strict=True):
        attempts = warnings.paths(registry, registry.policy(mode))["fast"].attempts
        assert line.endswith(f"# {', '.join(attempts)}")


@pytest.mark.skipif(not FOREIGN.exists(), reason="that registry is not part of this project")
def test_another_tools_registry_validates_unchanged(ladder):
    assert ladder.json("validate-ladder", FOREIGN)["valid"]


def test_the_registry_is_found_in_order_and_never_in_the_working_directory(ladder):
    def entry(*words):
        return next(iter(ladder.json("validate-ladder", *words)["paths"]))

    assert (entry("--registry", "local"), entry()) == ("tiny", "fast")
    del ladder.env["LADDER_REGISTRY"]
    ladder.write("wave7_models.yaml", ladder.registry.read_text())
    assert entry() == "tier-zero"
    ladder("init", "ollama")
    assert entry() == "ollama-small"


def test_init_names_the_missing_keys_and_loses_no_edit(ladder):
    done = ladder.json("init", "anthropic")
    assert done["missing_keys"] == ["ANTHROPIC_API_KEY"]
    (path := Path(done["path"])).write_text("mine")
    ladder("init", code=2)
    ladder("init", "--force")
    assert path.with_suffix(".1.bak").read_text() == "mine"


def test_prices_shows_the_drift_and_whether_the_order_survives(ladder):
    models = {"claude-opus-5": prices(5, 1), "claude-sonnet-5": prices(2, 10)}
    tiers = {name: {"provider": "anthropic", "model": name} for name in models}
    ladder.config = {}
    ladder.configure(
        providers={"anthropic": {"models": models | {"home-made": prices(1, 1)}}},
        routing={"tier_map": tiers, "escalation_order": list(tiers)},
    )
    report = ladder.json("prices")
    assert [lane["state"] for lane in report["lanes"]] == ["drifted", "same", "unlisted"]
    (change,) = report["lanes"][0]["changes"]
    assert change == {"line": 6, "field": "cost_output_per_mtok", "registry": 1, "table": 25}
    assert not report["order_survives"]
    assert "line 6: cost_output_per_mtok: 25" in ladder("prices").out
