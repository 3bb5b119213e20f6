import pytest

from ladder.domain.edits import BadEdit, applied, edits_in

FILES = {"a.py": "x = 1\ny = 2\nx = 1\n", "b.py": "one\r\ntwo\r\n"}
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
        (f"a.py\n{BLOCK[:-16]}", "lacks its >>>>>>> REPLACE"),
        ("a.py\n<<<<<<< SEARCH\n=======\nz\n>>>>>>> REPLACE", "a.py exists"),
    ],
)
def test_an_edit_that_does_not_apply_says_why(reply, why):
    with pytest.raises(BadEdit, match=why):
        result(reply)
