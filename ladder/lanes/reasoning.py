"""Drops the reasoning that some models put before their answer, in tags. Pure."""

import re

_WORD = (
    r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|reflection|scratchpad|inner_monologue"
    r"|(?:thought|thinking)_process|reasoning_\w+)"
)
# Most answers have none of these, and are spared the time that the patterns take to compile.
_SIGNS_OF_A_TAG = ("<", "◁", "[/")
# Each opening, with the closing that goes with it.
_BLOCKS = (
    (rf"<({_WORD})(?: [^<>]*)?>", "</{}>"),
    (rf"<\|({_WORD})\|>", "<|/{}|>"),
    (rf"\[({_WORD})\](?=[\s\S]*\[/)", "[/{}]"),
    (rf"◁({_WORD})▷", "◁/{}▷"),
    (rf"<\|begin_of_({_WORD})\|>", "<|end_of_{}|>"),
    (rf"<\|start_({_WORD})\|>", "<|end_{}|>"),
    (r"<\|channel>(thought)", "<channel|>"),
    (r"(?:<\|start\|>assistant)?<\|channel\|>(analysis)", "<|channel|>final<|message|>"),
)
# Some chat templates put the opening tag in the prompt, so only the closing one is seen. A real
# one starts or ends a line, or joins a sentence's end to the answer. One with a space or a quote
# beside it is being talked about.
_CLOSING = rf"(?:</{_WORD}>|◁/{_WORD}▷|\[/{_WORD}\])"
_LONE_CLOSING = (
    rf"(?im)^{_CLOSING}(?! +\S)|(?<=\S){_CLOSING}$|(?<=[\w.!?。]){_CLOSING}(?=[\w{{\[*#]|```)"
)


def without_reasoning(text: str) -> str:
    """Only leading blocks go. Tags further on are part of the answer."""
    if not any(sign in text for sign in _SIGNS_OF_A_TAG):
        return text
    answer = text
    while (rest := _after_leading_block(answer)) is not None:
        answer = rest.lstrip()
    if answer is not text or not (closing := re.search(_CLOSING, text, re.IGNORECASE)):
        return answer
    before, opening = text[: closing.start()], closing[0].replace("/", "")[:-1]
    at_an_edge = re.compile(_LONE_CLOSING).match(text, closing.start())
    lone = at_an_edge and opening.lower() not in before.lower()
    return text[closing.end() :].lstrip() if lone and before.count("```") % 2 == 0 else text


def _after_leading_block(text: str) -> str | None:
    """A block that never closes is all reasoning."""
    for opening, closing in _BLOCKS:
        if found := re.match(rf"(?i)\s*{opening}", text):
            end = re.search(f"(?i){re.escape(closing.format(found[1]))}", text)
            return text[end.end() :] if end else ""
    return None
