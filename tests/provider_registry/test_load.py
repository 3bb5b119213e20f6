import re

import pytest
import yaml

from ladder.provider_registry import RegistryError, Rung, load_tier_ladder
from ladder.provider_registry.load import load
from tests.support.operator import merged, registry

CLEAN = registry("http://127.0.0.1:9")


def faults(tmp_path, content):
    path = tmp_path / "registry.yaml"
    path.write_text(content if isinstance(content, str) else yaml.dump(content, sort_keys=False))
    with pytest.raises(RegistryError) as refused:
        load(path)
    return refused.value.faults


def tier(name, **fields):
    return {"routing": {"tier_map": {name: fields}}}


def small(**fields):
    return {"providers": {"acme": {"models": {"small": fields}}}}


def routing(**fields):
    return {"routing": fields}


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        (tier("medium", model="small"), "tier_map.medium: has the same primary as fast"),
        (tier("heavy", cost_ratio=5), "tier_map.heavy: costs 5, and medium before it costs 5"),
        (tier("heavy", cost_ratio=...), "tier_map.heavy: has no cost_ratio"),
        (tier("fast", model="smal"), "acme has no model 'smal'. Did you mean 'small'?"),
        (tier("fast", provider="nobody"), "'nobody' is not under providers"),
        (routing(escalation_order=...), "escalation_order: is missing or empty"),
        (routing(escalation_order=[]), "escalation_order: is missing or empty"),
        (routing(escalation_order=["fast", "fast"]), "repeats fast"),
        (routing(escalation_order=["fast", "huge"]), "'huge' is not in tier_map"),
        (routing(escalation_order=["medium", "fast"]), "goes down in cost"),
        (routing(escalation_order=["fast"], entry_tiers=["heavy"]), "not in escalation_order"),
        (routing(entry_tiers=["fast"]) | {"policy": {"floor_tier": "heavy"}}, "not an entry tier"),
        ({"modes": {"deep": {"floor_tier": "huge"}}}, "modes.deep.floor_tier"),
        ({"providers": {"other": {"enabled": False}}}, "fallback.0: provider other is disabled"),
        ({"providers": {"acme": {"command": "a | b"}}}, "never a shell string"),
        ({"providers": {"acme": {"extra_body": {"n": 5}}}}, "the budget depends on it"),
        (small(dispatch_allowed=False), "dispatch_allowed: false"),
        (small(cost_input_per_mtok=-1), "greater than or equal to 0"),
        (small(cost_input_per_mtok=float("inf")), "cost_input_per_mtok"),
        (small(cost_input_per_mtok="0,30"), "but is '0,30'"),
        (small(cost_output_per_mtok=...), "cost_output_per_mtok: is required"),
        ({"budgets": {}}, "budgets: is an unknown key. Did you mean 'budget'?"),
        ({"budget": {"daily": 1}}, "Did you mean 'daily_usd'?"),
        ({"policy": {"auto_climb": True}}, "policy.auto_climb: is an unknown key"),
        ({"modes": {"deep": {"floor": "fast"}}}, "modes.deep.floor: is an unknown key"),
        ({"notify": {"cmd": "true"}}, "notify.cmd: is an unknown key"),
        ({"constraints": [{"tag": "private", "require": "lokal"}]}, "is no provider or lane"),
        ({"review": {"strict": "grader"}}, "routing.grader names no tier"),
    ],
)
def test_a_fault_is_refused_with_its_place(tmp_path, changes, fault):
    (found,) = faults(tmp_path, merged(CLEAN, changes))
    assert re.match(r"line \d+: ", found) and fault in found


def test_every_fault_is_listed_in_the_files_order(tmp_path):
    broken = merged(merged(CLEAN, small(max_tokens="many")), tier("heavy", cost_ratio=2))
    text = yaml.dump(broken, sort_keys=False) + "budget: {}\nbudget: {}\n"
    places = [fault.split(": ")[:2] for fault in faults(tmp_path, text)]
    keys = [place.split(".")[-1] for _, place in places]
    assert keys == ["max_tokens", "heavy", "escalation_order", "budget"]
    for (line, _), key in zip(places, keys, strict=True):
        assert text.splitlines()[int(line.split()[1]) - 1].strip().startswith(key)


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (BOMB, "aliases expanded"),
        ("a: &a [*a]", "names no finished anchor"),
        ("a: " + "[" * 60, "over the limit of 50 levels"),
        ("#" * 1_000_001, "over the limit of 1 MB"),
        ("policy:\n\ttimeout_s: 1", "line 2: not valid YAML"),
        ("a: !!python/object/apply:os.system [ls]", "is not supported"),
        ("", "should be a mapping"),
    ],
    ids=range(7),
)
def test_a_file_that_is_past_a_limit_or_no_registry_is_refused(tmp_path, text, fault):
    assert fault in faults(tmp_path, text)[0]


def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path):
    def read(text):
        (tmp_path / "registry.yaml").write_bytes(text.encode())
        return load(tmp_path / "registry.yaml").file.model_dump()

    prices = small(cost_input_per_mtok=0.25, price_checked_at="2026-12-01")
    clean = yaml.dump(merged(CLEAN, prices), sort_keys=False)
    typed = clean.replace("0.25", "25e-2").replace("'2026-12-01'", "2026-12-01")
    typed = typed.replace("cost_ratio: 5", 'cost_ratio: "5"') + "budget:\nnotify:  # later\n"
    assert read("\ufeff---\n" + typed.replace("\n", "\r\n")) == read(clean)


def test_the_public_ladder_is_the_seven_rungs():
    rungs = load_tier_ladder("wave7_models")
    names = "tier-zero tier-low tier-mid kimi-k3 tier-high gpt-5.5 fable-5"
    assert [rung.tier for rung in rungs] == names.split()
    assert rungs[3] == Rung("kimi-k3", "moonshot", "kimi-k3", 15, (("openai", "gpt-5.5"),))
