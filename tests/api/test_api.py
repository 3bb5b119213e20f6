"""The Python interface gives what the command gives."""

import datetime
import json
import pickle

import pytest

import ladder as package
from ladder import Ladder, LadderError, Result
from tests.support.operator import MIDDLE, SMALL


def test_the_public_names_are_few():
    assert dir(package) == [
        "AsyncLadder",
        "Event",
        "Ladder",
        "LadderError",
        "Result",
        "__version__",
    ]


def test_a_result_is_the_commands_json_with_attributes(api, ladder, server):
    server.on("small", "Lyon")
    result = api.dispatch("Capital of France?", equals="Paris", key="q1", budget=0.5)
    assert isinstance(result, Result)
    assert (result.status, result.staged.tier_to) == ("staged", "medium")
    assert [call.cost_usd for call in result.calls] == [SMALL, SMALL]
    assert result.to_dict() == ladder.ask("--key", "q1", code=3)
    assert pickle.loads(pickle.dumps(result)) == result
    assert api.queue().to_dict() == ladder.json("queue")

    [promoted] = api.promote([result.staged.id], budget=1)
    assert (promoted.answer, promoted.cost_usd) == ("Paris", MIDDLE)
    assert api.show(result.id).to_dict() == ladder.json("show", result.id)
    assert api.report().to_dict() == ladder.json("report")
    assert [entry.to_dict() for entry in api.log()] == ladder.rows("log")


def test_judging_staging_and_discarding(api):
    first = api.dispatch("Capital of France?")
    assert (first.status, api.verify(first.id, regex="^P").status) == ("unverified", "accepted")
    bundle = api.verify(first.id, reject="too short").staged.id
    assert [each.id for each in api.queue()] == [bundle]
    assert api.discard([bundle]) == [bundle]
    assert api.stage(first.id, to="heavy").staged.tier_to == "heavy"
    assert api.verify(first.id, accept=True).answer == "Paris"
    assert (len(api.queue()), api.promote([])) == (0, [])


def test_rows_beside_a_prompt_are_only_data_and_come_back_in_order(api, ladder, server):
    server.on("small", lambda seen: seen.prompt)
    rows = ({"Text": n, "check": "touch ran", "equals": "no", "key": "same"} for n in range(40))
    results = api.batch(rows, prompt="Label: {{text}}", key="tickets", budget=2, jobs=16)
    assert [(x.status, x.answer) for x in results] == [
        ("unverified", f"Label: {n}") for n in range(40)
    ]
    assert not (ladder.folder / "ran").exists()
    assert api.results("tickets") == results
    assert [x.to_dict() for x in results] == ladder.rows("results", "tickets")


def test_a_rows_tags_and_irreversible_still_bind(api, ladder):
    ladder.configure(
        constraints=[{"tag": "private", "require": ["other"]}], review={"strict": "operator"}
    )
    rows = [
        {"text": "a", "tags": "private", "irreversible": float("nan")},
        {"text": "b", "tags": None, "irreversible": True},
    ]
    private, irreversible = api.batch(rows, prompt="{{text}}")
    assert (private.calls[0].provider, irreversible.status) == ("other", "needs_review")


def test_rows_without_a_prompt_are_tasks(api, ladder):
    path = ladder.write("note.txt", "A note")
    rows = [{"key": 7, "prompt": "Go", "equals": "Paris", "files": [path]}, {"prompt": "Go"}]
    assert [(x.key, x.status) for x in api.batch(rows)] == [("7", "accepted"), (None, "unverified")]
    assert api.batch([]) == []


def test_python_values_become_text(api, server):
    row = {"n": 1.5, "day": datetime.date(2027, 1, 31), "more": {"a": [True]}}
    api.batch([row], prompt="{{n}} {{day}} {{more}}", not_contains=5)
    assert server.seen[0].prompt == '1.5 2027-01-31 {"a": [true]}'


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda api: api.dispatch("Go", contain="P"), "Did you mean 'contains'"),
        (lambda api: api.dispatch("Go", regex="("), "not a valid regex"),
        (lambda api: api.dispatch("Go", budget="lots"), "budget should be"),
        (lambda api: api.dispatch("Go", auto_climb=True), "Give its limit"),
        (lambda api: api.dispatch("half \ud83d"), "half of a"),
        (lambda api: api.batch([{"text": float("nan")}], prompt="{{text}}"), "row 1"),
        (lambda api: api.batch(["text"], prompt="{{text}}"), "not a mapping"),
        (lambda api: api.batch([{"prompt": "Go"}], jobs=0), "jobs"),
        (lambda api: api.verify("abc", output="x"), "is not a check"),
        (lambda api: api.promote(["abc"]), "no dispatch"),
        (lambda api: api.results("nightly"), "no batch"),
        (lambda api: api.report(by="colour"), "Choose from"),
    ],
)
def test_bad_input_raises_and_spends_nothing(api, ladder, server, call, message):
    with pytest.raises(LadderError, match=message) as raised:
        call(api)
    assert (raised.value.exit_code, server.seen, ladder.state.exists()) == (2, [], False)


def test_promoting_all_needs_a_budget_or_a_yes(api, staged, server):
    with pytest.raises(LadderError, match="with budget="):
        api.promote(all=True)
    with pytest.raises(LadderError, match="nothing was promoted"):
        api.promote(all=True, approve=lambda quote: False)
    assert "middle" not in server.models
    assert api.promote(all=True, approve=lambda quote: "1 bundle" in quote)[0].answer == "Paris"


def test_an_answer_that_cannot_be_written_raises_with_the_result(api, ladder, server):
    (folder := ladder.folder / "out").mkdir()
    server.on("small", lambda seen: folder.rmdir() or "Paris")
    with pytest.raises(LadderError, match="cannot write") as raised:
        api.dispatch("Go", output=folder / "answer.txt")
    assert (raised.value.exit_code, raised.value.results[0].answer) == (1, "Paris")


def test_progress_has_every_result_between_a_start_and_a_finish(api, ladder, server):
    server.on("small", 503)
    events = []
    with Ladder(ladder.registry, ladder.state, progress=events.append) as watched:
        results = watched.batch([{"prompt": "a"}, {"prompt": "b"}])
    assert (events[0].kind, events[0].total, events[-1].kind) == ("started", 2, "finished")
    assert [event.result for event in events if event.kind == "result"] == results
    assert any(x.kind == "warning" and "fallback other/mini" in x.text for x in events)


def test_it_sees_what_another_process_does_later_and_refuses_once_closed(api, ladder):
    assert api.log() == []
    result = ladder.ask()
    assert json.dumps(api.show(result["id"]).result.to_dict()) == json.dumps(result)
    api.close()
    with pytest.raises(LadderError, match="closed"):
        api.log()


@pytest.mark.parametrize(
    "given",
    [
        {"equals": False},
        {"equals": float("nan")},
        {"prompt": float("nan")},
        {"piped": b"x"},
        {"auto_climb": "false", "budget": 1},
    ],
)
def test_a_value_that_would_be_misread_is_refused(api, server, given):
    with pytest.raises(LadderError) as refusal:
        api.dispatch(**{"prompt": "Go"} | given)
    assert (refusal.value.exit_code, server.seen) == (2, [])


def test_an_empty_system_file_is_warned_of(ladder):
    said = ladder("dispatch", "Go", "--system-file", ladder.write("system.txt", "\n")).err
    assert "the system text is empty" in said
