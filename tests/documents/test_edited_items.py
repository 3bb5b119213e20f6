"""A table gives back what a person typed, and nothing else, whatever the schema leaves open."""

import json

import openpyxl
import pytest


def answers_after(ladder, server, schema, answers, edits, *flags):
    """`edits` has a cell's new value, by its row's number and its column."""
    server.on("small", lambda seen: json.dumps(answers[int(seen.prompt.split()[0])]))
    rows = ladder.batch(
        {"n": n, "items.count": "ours", "ITEMS": "ours"} for n in range(len(answers))
    )
    file = ladder.write("schema.json", json.dumps({"type": "object", "properties": schema}))
    ladder("dispatch", "{{n}} go", "--batch", rows, "--schema", file, "--key", "k")
    ladder("results", "k", "--table", *flags, "-o", path := ladder.folder / "table.xlsx")
    sheet = (book := openpyxl.load_workbook(path)).worksheets[0]
    columns = [cell.value for cell in sheet[1]]
    for (row, column), value in edits.items():
        sheet.cell(row + 2, columns.index(column) + 1).value = value
    book.save(path)
    assert len(ladder.rows("verify", "--table", path)) == len({row for row, _ in edits})
    return [json.loads(row["answer"]) for row in ladder.rows("results", "k")]


@pytest.mark.parametrize("blank", [None, "", {}, {"name": None}])
def test_an_item_that_was_exported_blank_is_not_taken_for_a_deleted_one(ladder, server, blank):
    answers, schema = [{"items": [1, blank, 3]}], {"items": {"type": "array"}}
    assert answers_after(ladder, server, schema, answers, {}, "--explode", "items") == answers


@pytest.mark.parametrize("name", ["Items", "items", "answer", "ladder_status"])
@pytest.mark.parametrize("item", ["a", {"Count": "a"}])
def test_a_list_may_be_named_like_any_other_column(ladder, server, name, item):
    answers, schema = [{name: [item], "other": 1}], {name: {"type": "array"}}
    column = name if name.casefold() == "items" else f"item.{name}"
    column, edited = (column, "b") if item == "a" else (f"{column}.Count", {"Count": "b"})
    found = answers_after(ladder, server, schema, answers, {(0, column): "b"}, "--explode", name)
    assert found == [{name: [edited], "other": 1}]


def test_a_column_that_only_other_tasks_items_have_can_be_filled_in(ladder, server):
    lists = [[{"name": "a", "note": "n"}], [{"name": "b"}], []]
    schema = {"items": {"type": "array", "items": {"type": "object"}}}
    edits = {(1, "items.note"): "mine", (2, "items.name"): "added"}
    found = answers_after(
        ladder, server, schema, [{"items": x} for x in lists], edits, "--explode", "items"
    )
    assert [x["items"] for x in found[1:]] == [[{"name": "b", "note": "mine"}], [{"name": "added"}]]


def test_digits_in_an_optional_text_field_stay_text(ladder, server):
    def optional(rule):
        return {"anyOf": [rule, {"type": "null"}]}

    text = optional({"type": "string"})
    schema = {"order": text, "to": optional({"type": "object", "properties": {"zip": text}})}
    edits = {(0, "answer.order"): "4500123", (0, "answer.to.zip"): "10115"}
    found = answers_after(ladder, server, schema, [{"order": None, "to": {"zip": None}}], edits)
    assert found == [{"order": "4500123", "to": {"zip": "10115"}}]


def test_fields_that_differ_only_in_spelling_are_kept_apart(ladder, server):
    answers = [{"items": [{name: "a"}]} for name in ("Unit price", "unit_price")]
    schema = {"items": {"type": "array"}}
    assert answers_after(ladder, server, schema, answers, {}, "--explode", "items") == answers


def test_a_column_that_is_named_like_the_list_never_replaces_an_item(ladder, server):
    answers, schema = [{"items": [{"name": "a"}]}, {"items": ["b"]}], {"items": {"type": "array"}}
    with pytest.raises(AssertionError, match="no field for the column items"):
        answers_after(ladder, server, schema, answers, {(0, "items"): "seen"}, "--explode", "items")


@pytest.mark.parametrize(
    ("name", "types", "old", "typed", "new"),
    [
        ("code", ("string", "integer"), "00123", "00124", "00124"),
        ("tags", ("string", "array"), ["a"], '["a", "b"]', ["a", "b"]),
        ("sizes", ("number", "array"), [1, 2], "[1, 3]", [1, 3]),
        ("P.O. number", ("string", "null"), None, "4500123", "4500123"),
    ],
)
def test_a_field_with_several_types_keeps_the_one_it_had(
    ladder, server, name, types, old, typed, new
):
    schema, edits = {name: {"anyOf": [{"type": x} for x in types]}}, {(0, f"answer.{name}"): typed}
    assert answers_after(ladder, server, schema, [{name: old}], edits) == [{name: new}]
