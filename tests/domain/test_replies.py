"""Finding the answer in what a model wrote."""

import pytest

from ladder.domain.fences import fenced
from ladder.domain.file_replies import new_content
from ladder.lanes.reasoning import without_reasoning

OLD, NEW = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"


@pytest.mark.parametrize(
    "reply",
    [
        '```json {"a": 1}```',
        '```{"a": 1}```',
        '```json{"a": 1}\n```\nBye now.',
        '```json\n{"a": 1}```\nBye now.',
        'Here it is: ```json\n{"a": 1}\n```\nBye now.',
        'Here it is: ```json {"a": 1} ``` Bye now.',
        '{"a": 1}\n```\nBye now.',
        '{"a": 1}```',
        'Here it is:\njson\n{"a": 1}\n```',
        '\ufeff```json\n{"a": 1}\n```',
        '```JSON\r\n{"a": 1}\r\n```\r\nBye now.',
        '> ```json\n> {"a": 1}\n> ```',
        'Here it is:\n```\n{"a": 1}',
    ],
)
def test_json_is_found_wherever_its_fences_are(reply):
    assert fenced(reply) == '{"a": 1}\n'


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure: ```python\n{NEW}```\nHope this helps!",
        f"```python\n{NEW.rstrip()}```\nHope this helps!",
        f"```python\n{NEW}``` Hope this helps!",
        f"```python {NEW}```",
        f'```python title="calc.py"\n{NEW}```',
        f"```python calc.py\n{NEW}```",
        f"{NEW}```\nHope this helps!",
        f"Here is the fix:\n\n{NEW}```\n\nLet me know if you need more",
        f"Call ```add``` like so:\n```\n{NEW}```",
        f"Fences start with ``` as you know.\n```\n{NEW}```",
        f"```\n```\n```py\n{NEW}```",
        f"The fix follows.\n```\n{NEW}",
    ],
)
def test_code_is_found_without_the_prose_around_it(reply):
    assert fenced(reply) == NEW


@pytest.mark.parametrize(
    "reply", ['{"note": "```py\\nx\\n```"}', "Use ``` to open a block.", "a ~~~ b"]
)
def test_a_fence_that_is_only_mentioned_opens_nothing(reply):
    assert fenced(reply) is None


@pytest.mark.parametrize(
    "reply",
    [
        "<think>Hm</think>Lyon",
        " <THINKING>Hm</THINKING>\nLyon",
        '<reasoning effort="low">Hm</reasoning>Lyon',
        "<seed:think>Hm</seed:think>Lyon",
        "<think>Hm</think>\n<reflection>Hm</reflection>Lyon",
        "[THINK]Hm[/THINK]Lyon",
        "◁think▷Hm◁/think▷Lyon",
        "<|begin_of_thought|>Hm<|end_of_thought|>Lyon",
        "<|START_THINKING|>Hm<|END_THINKING|>Lyon",
        "<|channel>thought\nHm<channel|>Lyon",
        "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Lyon",
        "Hm\n</thought>\nLyon",
    ],
)
def test_leading_reasoning_is_dropped(reply):
    assert without_reasoning(reply) == "Lyon"


@pytest.mark.parametrize("reply", ["Use <think>x</think> tags", "[Thoughts] of a cat", "<a>b</a>"])
def test_other_tags_stay(reply):
    assert without_reasoning(reply) == reply


@pytest.mark.parametrize(
    ("reply", "content"),
    [
        (f"The bug:\n```\n    return a - b\n```\nThe fix:\n```\n{NEW}```", NEW),
        (f"Before:\n```\n{OLD}# wrong\n```\nAfter:\n```\n{NEW}```", NEW),
        (f"```\n{NEW}```\nRun it:\n```sh\npytest -q\n```", NEW),
        (f"Sorry about that. I can't run the tests, but:\n```\n{NEW}```", NEW),
        (NEW, NEW),
        ("I'm sorry, but I can't help with that.", None),
        ("Which function do you mean?", None),
        ("I won't change this:\n```\n    return a - b\n```", None),
    ],
)
def test_only_new_content_becomes_the_file(reply, content):
    assert new_content(reply, "calc.py", OLD) == content
