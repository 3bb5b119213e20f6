import pytest

from ladder.domain.edit_replies import BadEdit, edits_in
from ladder.domain.edits import applied
from ladder.support.globs import permits

FILES = {"a.py": "x = 1\ny = 2\nx = 1\n", "b.py": "one\r\ntwo\r\n"}
FILES["doc.py"] = "\ufeffInstall\n=======\nold\n"
BLOCK = "<<<<<<< SEARCH\ny = 2\n=======\ny = 3\n>>>>>>> REPLACE"
CHANGED = {"a.py": "x = 1\ny = 3\nx = 1\n"}


def result(reply):
    return applied(edits_in(reply), ["*.py"], list(FILES), FILES.get)


@pytest.mark.parametrize(
    ("reply", "texts"),
    [
        (f"a.py\n{BLOCK}", CHANGED),
        (f"Sure.\n\n**./a.py**\n```python\n{BLOCK}\n```\nDone.", CHANGED),
        (f"```\na.py\n{BLOCK}\n```".replace("\n", "\r\n"), CHANGED),
        (f"Change `a.py` like so:\n{BLOCK}", CHANGED),
        (
            "--- a/a.py\n+++ b/a.py\n@@ -7,9 +7,9 @@\n x = 1\n-y = 2\n+y = 3\n\nThat is all.",
            CHANGED,
        ),
        ("--- a.py\n+++ a.py\n@@ -3 +3 @@\n-x = 1\n+x = 4\n", {"a.py": "x = 1\ny = 2\nx = 4\n"}),
        ("--- a/b.py\n+++ b/b.py\n@@\n one\n-two\n+2", {"b.py": "one\r\n2\r\n"}),
        (
            "--- /dev/null\n+++ b/c.py\n@@ -0,0 +1 @@\n+new\n--- a/b.py\n+++ /dev/null\n@@\n-one",
            {"c.py": "new\n", "b.py": None},
        ),
        ("I cannot do that.", {}),
        (f"a.py\n{BLOCK}".replace("SEARCH", "HEAD").replace("REPLACE", "BRANCH"), CHANGED),
        (
            "doc.py\n"
            + BLOCK.replace("y = 2", "Install\n=======\nold").replace("y = 3", "Use\n======="),
            {"doc.py": "\ufeffUse\n=======\n"},
        ),
        (
            "--- a.py\n+++ a.py\n@@ -1 +1,3 @@\n+a\n+b\n x = 1\n@@ -3 +5 @@\n-x = 1\n+x = 4",
            {"a.py": "a\nb\nx = 1\ny = 2\nx = 4\n"},
        ),
        (
            "--- a.py\n+++ a.py\n-x = 1\ny = 2\n-x = 1\n+z\n\nChanges:\n- dropped x",
            {"a.py": "y = 2\nz\n"},
        ),
        (
            f"a.py\n{BLOCK}\n--- b.py\n+++ b.py\n@@\n-one",
            CHANGED | {"b.py": "two\r\n"},
        ),
        (
            f"a.py\n{BLOCK}\nThen:\n{BLOCK.replace('3', '4').replace('2', '3')}",
            {"a.py": "x = 1\ny = 4\nx = 1\n"},
        ),
        ("`my dir/a.py`\n" + BLOCK.replace("y = 2\n", ""), {"my dir/a.py": "y = 3\n"}),
    ],
)
def test_replies_as_models_write_them(reply, texts):
    assert result(reply) == texts


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (f"a.py\n{BLOCK.replace('y = 2', 'x = 1')}", "occur 2 times"),
        (f"b.py\n{BLOCK}", "b.py does not have"),
        (f"c.py\n{BLOCK}", "there is no file c.py"),
        (f"../a.py\n{BLOCK}", "may not be changed"),
        (f".git/a.py\n{BLOCK}", "may not be changed"),
        (BLOCK, "does not name its file"),
        ("my dir/new file.py\n" + BLOCK.replace("y = 2\n", ""), "in backticks"),
        (f"rename from b.py\nrename to c.py\na.py\n{BLOCK}", "cannot rename"),
        (f"a.py\n{BLOCK[:-16]}", "lacks its >>>>>>> REPLACE"),
        ("a.py\n<<<<<<< SEARCH\n=======\nz\n>>>>>>> REPLACE", "a.py exists"),
    ],
)
def test_an_edit_that_does_not_apply_says_why(reply, why):
    with pytest.raises(BadEdit, match=why):
        result(reply)


def test_a_plain_name_permits_only_the_file_at_the_top():
    globs = ("a.py", "./a*", "a*", "lib", "lib/*.py")
    assert [glob for glob in globs if permits([glob], "lib/a.py")] == ["a*", "lib", "lib/*.py"]
