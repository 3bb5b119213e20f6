"""Where a chain starts, and which lanes it may use."""

import json
from pathlib import Path

import pytest

from ladder.domain.task import Task
from ladder.provider_registry.schema import Review
from ladder.routing import scope
from ladder.routing.weight import weight_of
from tests.support.operator import edit_bundle

ROUTED = ("dispatch", "Go", "--task-class", "debugging", "--auto-route")


def scores(ladder, **by_model):
    for model, score in by_model.items():
        ladder.configure_model(model, scores={"debugging": score})


def test_auto_route_takes_the_cheapest_that_clears_the_bar_and_says_why(ladder):
    scores(ladder, small=6.9, middle=7, large=9)
    result = ladder.json(*ROUTED)
    assert (result["tier"], result["task_class"]) == ("medium", "debugging")
    receipt = ladder("show", result["id"]).out
    for fate in ("6.9: under the bar of 7", "7.0: chosen", "9.0: dearer"):
        assert f"score {fate}" in receipt


def test_with_none_over_the_bar_it_takes_the_strongest_entry_tier_and_warns(ladder):
    scores(ladder, small=6, middle=5, large=10)
    ladder.configure(
        routing={"entry_tiers": ["fast", "medium"]}, modes={"up": {"floor_tier": "medium"}}
    )
    assert "using the strongest, fast" in ladder(*ROUTED, "--dry-run", "-q").err
    assert ladder.json(*ROUTED, "--dry-run", "--mode", "up")["tier"] == "medium"


def test_auto_route_skips_a_lane_that_is_cooling(ladder, server):
    scores(ladder, small=8, middle=8)
    server.on("small", 503)
    ladder.ask()
    assert ladder.json(*ROUTED)["tier"] == "medium"


def test_the_operators_first_attempts_displace_the_scores(ladder, server):
    scores(ladder, small=8, middle=7, large=7)
    server.on("small", "Lyon")
    server.on("middle", "Nice")
    tasks = ladder.batch([{"prompt": "Go", "equals": "Paris", "task_class": "debugging"}] * 3)
    ladder("dispatch", "--batch", tasks, "--auto-climb", "--budget", 1, code=4)
    account = ladder(*ROUTED, "--dry-run").err
    assert "score 6.2 (0 of your 3 passed): under the bar" in account
    assert "acme/middle, score 7.0: chosen" in account


def test_a_constraint_binds_the_primary_the_fallback_and_the_grader(ladder, server):
    rules = [
        {"tag": "private", "require": "other"},
        {"task_class": "design", "forbid": "other/mini"},
    ]
    ladder.configure(constraints=rules, routing={"grader": "heavy"})
    server.on("mini", "Lyon")
    assert ladder.ask("--tag", "Private", code=4)["stop_reason"] == "no higher tier"
    for words in (("--tier", "medium"), ("--rubric", "kind")):
        assert (
            "a constraint keeps" in ladder("dispatch", "Go", "--tag", "private", *words, code=2).err
        )
    server.on("small", 503)
    ladder.ask("--task-class", "design", code=5)
    ladder.configure(review={"light": "grader"})
    ran = ladder("dispatch", "Capital of France?", "--tag", "private", code=2)
    assert "review.light has no grader" in ran.err
    assert server.models == ["mini", "mini", "small"]


def test_a_constraint_binds_the_door_and_an_edit_cannot_shed_the_tag(ladder, server):
    server.on("small", "Lyon")
    bundle = ladder.ask("--tag", "private", code=3)["staged"]
    ladder.configure(constraints=[{"tag": "private", "forbid": "acme/middle"}])
    edit_bundle(bundle["path"], task={"tags": ...})
    assert "a constraint keeps" in ladder("promote", bundle["id"], code=2).err


def test_a_tag_binds_however_it_is_written_and_a_near_miss_is_refused(ladder, server):
    ladder.configure(constraints=[{"tag": "Private", "require": "other"}])
    ladder.write("rows.csv", 'text,tags\na,"hr, private"\nb,PRIVATE;hr\n')
    ran = ladder("dispatch", "Do {{text}} for {{tags}}", "--batch", "rows.csv")
    assert "names the tag 'hr', so it binds nothing" in ran.err
    assert "Did you mean 'private'?" in ladder("dispatch", "Go", "--tag", "privat", code=2).err
    assert server.models == ["mini", "mini"]


def test_a_tag_added_under_the_same_key_binds_the_bundle_and_any_that_replaces_it(ladder, server):
    ladder.configure(constraints=[{"tag": "private", "forbid": "acme/middle"}])
    server.on("small", "Lyon")
    ladder.ask("--key", "k", code=3)
    result = ladder.ask("--key", "k", "--tag", "private", code=3)
    assert "a constraint keeps" in ladder("promote", result["staged"]["id"], code=2).err
    afresh = ladder.json("stage", result["id"])["staged"]
    assert afresh["tier_to"] == "heavy"
    assert json.loads(Path(afresh["path"]).read_text())["task"]["tags"] == ["private"]


@pytest.mark.parametrize(
    ("prompt", "tier"),
    [
        ("Name the author of this authentic letter", "a"),
        ("Update a.py, main.py, cli.py and util.py", "b"),
        ("Add OAuth to the login page", "c"),
        ("Plan the migration of the password table", "d"),
        ("Sum up: " + "word " * 25_000, "c"),
    ],
    ids=range(5),
)
def test_scope_follows_size_and_risk(prompt, tier):
    assert scope.choose(Task(prompt=prompt, cwd=""), "abcd")[0] == tier


def test_tier_auto_says_why_and_stays_among_the_entry_tiers(ladder):
    ladder.configure(routing={"entry_tiers": ["fast", "medium"]})
    ran = ladder("dispatch", "Redesign the auth schema", "--tier", "auto")
    assert "--tier auto chose medium: schema or architecture work, security work" in ran.err


@pytest.mark.parametrize(
    ("fields", "changed", "weight"),
    [
        ({"task_class": "documentation"}, [], "minimal"),
        ({"task_class": "debugging"}, [], "standard"),
        ({}, ["README.md", "app.toml"], "light"),
        ({"task_class": "documentation"}, ["README.md", "app.py"], "standard"),
        ({}, ["app.py", "billing/NOTES.md"], "strict"),
        ({"irreversible": True}, ["README.md"], "strict"),
    ],
)
def test_the_strictest_path_sets_the_review_weight(fields, changed, weight):
    task = Task(prompt="Go", cwd="", **fields)
    assert weight_of(task, changed, Review(strict_paths=["billing"])) == weight


def test_the_registry_says_what_each_weight_demands(ladder, server):
    demands = {"light": "check", "standard": "grader", "strict": "operator"}
    ladder.configure(review=demands, routing={"grader": "heavy"})
    assert "demands a check of light work" in ladder("dispatch", "Hello", code=2).err
    held = ladder.ask("--irreversible", code=3)
    assert (held["status"], held["answer"], held["best_text"]) == ("needs_review", None, "Paris")
    assert ladder.json("queue")["needs_review"] == [held["id"]]
    server.on("large", '{"criteria": [{"reason": "right", "passed": true}]}')
    ladder.ask("--task-class", "debugging")
    assert server.models == ["small", "small", "large"]


def test_a_tag_added_to_a_finished_key_binds_a_later_climb(ladder):
    ladder.configure(constraints=[{"tag": "private", "forbid": "acme/middle"}])
    ladder.ask("--key", "k")
    name = ladder.ask("--key", "k", "--tag", "private")["id"]
    assert ladder.json("verify", name, "--reject", "no", code=3)["staged"]["tier_to"] == "heavy"
