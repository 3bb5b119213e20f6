"""DataFrames, Pydantic classes and functions, as a Python program gives them."""

import subprocess
from datetime import date, datetime, timedelta
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pydantic import BaseModel, field_validator

from ladder import Ladder, LadderError
from ladder.api.keywords import TaskKeywords
from ladder.jobs.fields import NAMES
from ladder.jobs.rows import InputOptions
from ladder.support import python_names
from tests.support.operator import BIN

COLUMNS = {
    "text": ["one", None, "three"],
    "zip": ["12345", "2026-01-05", "007"],
    "code": ["2026-01-05"] * 3,
    "count": [3, 2, 1],
    "price": [1.5, None, 2.0],
    "paid": [True, False, True],
    "at": [datetime(2026, 1, 5, 9, 30), None, datetime(2026, 1, 7)],
}
CHECKS = """
from pydantic import BaseModel, field_validator

def is_paris(answer):
    return "Paris" in answer or "not the capital"

class City(BaseModel):
    name: str

    @field_validator("name")
    @classmethod
    def known(cls, name):
        assert name != "Atlantis", "there is no such city"
        return name
"""


class Triage(BaseModel):
    team: Literal["billing", "bug"]
    urgent: bool
    due: date


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table])
def test_a_frame_goes_in_and_comes_back_with_its_types(api, server, make):
    server.on("small", '{"team": "bug", "urgent": true, "due": "2026-02-03"}')
    results = api.batch(make(COLUMNS), prompt="Classify: {{text}}", schema=Triage, key="k")
    triage = Triage(team="bug", urgent=True, due=date(2026, 2, 3))
    assert (
        [x.parsed for x in results]
        == [x.parsed for x in api.results("k")]
        == [triage, None, triage]
    )
    polars, pandas = api.table("k").to_polars(), api.table("k").to_pandas()
    assert polars.select(*COLUMNS).to_dict(as_series=False) == COLUMNS
    assert polars["answer.due"].to_list() == [triage.due, None, triage.due]
    kinds = [
        pandas[x].dtype.kind
        for x in ("count", "price", "paid", "at", "answer.urgent", "answer.due")
    ]
    assert ("".join(kinds), list(pandas["code"])) == ("ifbMbM", COLUMNS["code"])
    assert (
        api.plan("Classify: {{text}}", rows=pd.DataFrame(COLUMNS), schema=Triage, key="k").to_run
        == 0
    )


def test_a_csv_files_numbers_are_typed_and_its_codes_are_not(api, ladder):
    ladder.write("t.csv", "n,zip,ok\n1,007,TRUE\n,120,false\n")
    api.batch("t.csv", "{{zip}}", key="k")
    found = api.table("k").to_polars().select("n", "zip", "ok").rows()
    assert found == [(1, "007", True), (None, "120", False)]


def test_numpy_values_dates_paths_and_results_are_taken(api, ladder, server):
    frame = pd.DataFrame({"id": [7], "n": np.array([2], "int8")}).set_index("id")
    (first,) = api.batch(frame, "{{n}}", id_column="id", jobs=np.int64(2), budget=np.float32(1))
    second = api.dispatch(
        first, choices=np.array(["Paris", "Lyon"]), files=ladder.write("a.txt", "a")
    )
    api.batch([{"earlier": second, "on": np.datetime64("2026-01-05")}], "{{earlier}} {{on}}")
    assert (first.key, server.seen[-1].prompt) == ("7", "Paris 2026-01-05")
    assert api.show(second).result.id == second.id
    assert len(api.log(since=timedelta(hours=1))) == len(api.log(since=date(2020, 1, 1))) == 3
    rejected = api.verify(second, reject="no")
    assert [x.tier for x in api.promote([first, rejected])] == ["medium"]


def test_a_validators_message_is_the_feedback(api, server):
    class Sum(BaseModel):
        total: int

        @field_validator("total")
        @classmethod
        def positive(cls, total):
            if total < 0:
                raise ValueError("cannot be negative")
            return total

    server.on("small", '{"total": -1}', '{"total": 1}')
    assert api.dispatch("Add", schema=Sum).parsed == Sum(total=1)
    assert "total: cannot be negative" in server.seen[1].prompt
    assert api.dispatch("Add", schema={"type": "object"}).parsed == {"total": 1}


def raising(error):
    def check(answer):
        raise error

    return check


@pytest.mark.parametrize(
    ("check", "status", "reason"),
    [
        (lambda answer: None, "accepted", ""),
        (lambda answer: np.True_, "accepted", ""),
        (lambda answer, limit=9: len(answer) < limit, "accepted", ""),
        (lambda answer, row: row == {"n": 1}, "accepted", ""),
        (str.isdigit, "staged", "rejected it"),
        (lambda answer: "", "staged", "rejected it"),
        (lambda answer: "too short", "staged", "too short"),
        (partial(str.startswith, "Lyon"), "staged", "rejected it"),
        (raising(AssertionError()), "staged", "rejected it"),
        (raising(ValueError("no good")), "staged", "no good"),
        (raising(KeyError("x")), "halted", "raised KeyError"),
        (raising(SystemExit(0)), "halted", "raised SystemExit"),
        (lambda answer: 0, "halted", "Return True"),
    ],
)
def test_what_a_function_returns_or_raises(api, check, status, reason):
    (result,) = api.batch([{"n": 1}], "{{n}}", check=check)
    assert (result.status, reason in "".join(result.reasons)) == (status, True)


def test_an_edited_function_judges_the_stored_answers_again(api, server):
    def among(allowed):
        return lambda answer: answer in allowed

    checks = (lambda x: x == "Paris", lambda x: x == "Lyon", among(["Paris"]), among(["Lyon"]))
    found = [api.batch([{"n": 1}], "{{n}}", key="k", check=x)[0].status for x in checks]
    assert (found, len(server.seen)) == (["accepted", "staged"] * 2, 1)


def test_a_later_command_imports_a_check_from_the_dispatchs_folder(ladder, server):
    ladder.write("my_checks.py", CHECKS)
    server.on("small", '{"name": "Atlantis"}')
    server.on("middle", '{"name": "Atlantis"}', '{"name": "Paris"}')
    ladder.configure(policy={"cost_ceiling_multiple": None})
    program = "import ladder, my_checks as m\n"
    program += "ladder.Ladder().dispatch('Go', schema=m.City, check=m.is_paris)"
    subprocess.run([BIN / "python", "-c", program], cwd=ladder.folder, env=ladder.env, check=True)
    (result,) = ladder.rows("promote", "--all", "--budget", 1, cwd="/")
    assert result["answer"] == '{"name": "Paris"}'
    assert "no such city" in server.seen[-1].prompt and "not the capital" in server.seen[-1].prompt


def test_a_check_that_cannot_be_imported_is_never_taken_to_pass(ladder, server):
    script = ladder.write("job.py", CHECKS + "import ladder; job = ladder.Ladder()\n")
    script.write_text(script.read_text() + "job.dispatch('Go', key='k', check=is_paris)\n")
    server.on("small", "Lyon")
    subprocess.run([BIN / "python", script], cwd=ladder.folder, env=ladder.env, check=True)
    for words in (
        ("promote", *ladder.bundles()),
        ("verify", ladder.json("show", "k")["id"]),
    ):
        assert "Promote from Python" in ladder(*words, code=2, cwd=ladder.folder).err
    assert len(server.seen) == 2
    script.write_text(script.read_text() + "print(job.promote(job.queue())[0].answer)\n")
    assert subprocess.check_output([BIN / "python", script], env=ladder.env) == b"Paris\n"


def test_no_file_can_name_a_python_check(ladder):
    task = ladder.write("t.yaml", "prompt: Go\npython_check: os:system")
    assert "not a field" in ladder("dispatch", "--task", task, code=2).err


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda x: x.batch([{"n": 1}], "{{n}}", jobs="2"), "^jobs should be int"),
        (lambda x: x.batch([{"n": 1}], "{{n}}", jobs=0), "^jobs should be a whole"),
        (lambda x: x.batch(5, "{{n}}"), "^rows should be"),
        (lambda x: x.dispatch(5), "^prompt should be"),
        (lambda x: x.dispatch("Go", auto_climb=True), "^auto_climb is .* budget=..."),
        (lambda x: x.dispatch("Go", max_tokens="many"), "^max_tokens should"),
        (lambda x: x.dispatch("Go", schema=dict), "^schema should be a Pydantic"),
        (lambda x: x.calibrate("k", mach=0.9), "Did you mean 'match'"),
        (lambda x: x.show(None), "^id should be"),
        (lambda x: Ladder(registry=5), "^registry should be"),
    ],
)
def test_a_bad_argument_is_named_by_its_keyword(api, server, call, said):
    with pytest.raises(LadderError, match=said):
        call(api)
    assert not server.seen


def test_every_field_is_a_keyword_that_an_editor_knows():
    assert {*TaskKeywords.__annotations__, "prompt"} == {*NAMES, *InputOptions._fields}


def test_a_progress_bar_and_short_reprs(api, ladder, server, capsys):
    server.on("small", "word " * 500)
    with Ladder(ladder.registry, ladder.state, progress=True) as opened:
        results = opened.batch([{"n": 1}, {"n": 2}], "{{n}}", key="k")
    assert "2/2" in capsys.readouterr().err
    shown = [repr(x) for x in (results[0], api.plan("Go"), api.table("k"), api.report())]
    assert max(map(len, shown)) < 320 and "status='unverified'" in shown[0]


CHECKS_THAT_READ = {
    "a closure": "check = (lambda cities: lambda answer: answer in cities)([CITY])",
    "a partial": "check = partial(lambda cities, answer: answer in cities, {CITY})",
    "a default": "def check(answer, *, city=CITY): return answer == city",
    "a global": "def check(answer): return any(answer == x for x in [CITY])",
    "a helper": "def city(): return CITY\ndef check(answer): return answer == city()",
    "a cache": "from functools import cache\n@cache\ndef check(answer): return answer == CITY",
    "a method": "class C:\n def __call__(self, x): return x == CITY\ncheck = C()",
    "an object": "class C:\n def __call__(self, x): return x == self.city\n"
    "check = C(); check.city = CITY",
}


@pytest.mark.parametrize("source", CHECKS_THAT_READ.values(), ids=CHECKS_THAT_READ)
def test_a_checks_name_changes_with_the_data_that_it_reads_and_only_with_that(source):
    def name(city):
        scope = {"__name__": "mine", "CITY": city, "partial": partial}
        exec(source, scope)
        return python_names.remember(scope["check"]).partition("-")[0]

    assert name("Paris") == name("Paris") != name("Lyon")


def test_a_blank_in_a_column_of_whole_numbers_changes_no_other_row(api, server):
    for counts in ([5, 6], [5, 6, None]):
        frame = pd.DataFrame({"name": list("abc")[: len(counts)], "count": counts})
        api.batch(frame, "{{name}} x {{count}}", key="k")
    assert sorted(seen.prompt.strip() for seen in server.seen) == ["a x 5", "b x 6", "c x"]


def test_versions_that_are_equal_as_numbers_stay_text(api, ladder):
    api.batch(ladder.write("t.csv", "version\n3.1\n3.10\n"), "{{version}}", key="k")
    assert list(api.table("k").to_pandas()["version"]) == ["3.1", "3.10"]


def test_a_checks_own_bookkeeping_is_no_edit(api, server):
    seen, calls = set(), 0

    def is_new(answer):
        nonlocal calls
        calls += 1
        return not (answer in seen or seen.add(answer))

    server.on("small", lambda request: request.prompt)
    for _ in range(2):
        results = api.batch([{"n": 1}, {"n": 2}], "{{n}}", key="k", check=is_new)
    assert (calls, {result.status for result in results}) == (2, {"accepted"})


def test_data_that_refers_to_itself_is_read_once():
    lists = [[] for _ in range(100)]
    for each in lists:
        each += lists
    assert python_names.remember(lambda answer: answer in lists)
