import contextlib
from types import SimpleNamespace

import pytest

from ladder.documents.records import RecordFile
from ladder.domain.jobs import Step
from ladder.domain.task import TaskFields
from ladder.errors import UsageError
from ladder.jobs.fields import Reader
from ladder.jobs.rows import RowReader

CLEAN = 'key,prompt,equals\n007,"One, two;\nthree",no\nb,Café,1.50\n'
EXPECTED = [
    {"key": "007", "prompt": "One, two;\nthree", "equals": ("no",)},
    {"key": "b", "prompt": "Café", "equals": ("1.50",)},
]


@pytest.fixture
def read(tmp_path):
    def fields(text, name="tasks.csv", **flags):
        (tmp_path / name).write_bytes(text.encode())
        with contextlib.closing(RecordFile(str(tmp_path / name))) as file:
            layers = TaskFields(), TaskFields.model_construct(**flags)
            step = Step(*layers, file.format, name, str(tmp_path))
            reader = RowReader(step, Reader(), SimpleNamespace(note=print, warn=print))
            return [row.fields for row in reader.rows(name, file.records(reader.header))]

    return fields


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("One;", "One,"),
        CLEAN.replace(",", "\t").replace("One\t", "One,"),
        "sep=;\n" + CLEAN.replace(",", ";").replace("One;", "One,"),
        "Tasks for Monday,,\n,,\n" + CLEAN + "\n,,\n",
        CLEAN.replace("key,prompt,equals", "Key, PROMPT ,Equals"),
        CLEAN.replace("equals\n", "equals,owner,\n")
        .replace("no\n", "no,,\n")
        .replace("50", "50,me,"),
    ],
)
def test_a_csv_as_a_spreadsheet_saves_it(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("key,question\na,b\n", "no column 'prompt'"),
        ("key,prompt\na,One, two\n", "line 2: 3 cells, but the header has 2"),
        ("key,prompt,\na,One, two\n", "line 2: 3 cells, but the header has 2"),
        ('key,prompt\na,"One\nb,Two\n', "line 2: a quoted cell is not closed"),
        ("prompt,Prompt\na,b\n", "the column 'prompt' twice"),
        ("key,prompt\na,b\nkey,prompt\n", "line 3: the header is repeated"),
        ("Prompt\n\nkey,prompt\na,b\n", "line 1 and line 3 could each be the header"),
        ("Prompt;;\nID;Prompt;Equals\n1;a;b\n", "line 1 and line 2 could each be the header"),
        ("prompt,contain\na,b\n", "Did you mean 'contains'"),
    ],
)
def test_a_doubtful_csv_is_refused_with_its_cause(read, text, message):
    with pytest.raises(UsageError, match=message):
        read(text)


def test_beside_a_prompt_a_column_that_is_nearly_a_check_is_pointed_out(read, capsys):
    assert read("city,eqals,size\nParis,a,2\n", prompt="{{city}}") == [{"prompt": "Paris"}]
    assert capsys.readouterr().out.endswith("'eqals' is not used. Did you mean 'equals'?\n")


def test_beside_a_prompt_a_row_can_still_be_strict(read):
    assert read("city,Irreversible\nParis,TRUE\n", prompt="{{city}}")[0]["irreversible"] is True


def test_a_value_is_inserted_as_text_and_once(read):
    line = '{"City": "{{n}} \\\\1 a.b", "n": 1.50}\n'
    (row,) = read(line, "t.jsonl", prompt="{{ city }}/{{n}}", regex=("^{{n}}$",))
    assert row == {"prompt": "{{n}} \\1 a.b/1.50", "regex": (r"^1\.50$",)}


def test_a_value_never_goes_into_a_command(read):
    with pytest.raises(UsageError, match="never goes into a command"):
        read("city\nParis\n", prompt="{{city}}", check=("grep {{city}}",))
    with pytest.raises(UsageError, match="would be run as a command"):
        read("city,check\nParis,1042\n", prompt="{{city}}")
