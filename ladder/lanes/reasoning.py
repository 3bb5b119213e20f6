"""Drops the reasoning that some models put before their answer, in tags. Pure."""

import re

_WORD = (
    r"(?:\w+:)?(?:think(?:ing)?|thoughts?|reasoning|reflection|scratchpad|inner_monologue"
    r"|(?:thought|thinking)_process|reasoning_\w+)"
)
# Each opening, with the closing that goes with it.
_BLOCKS = [
    (re.compile(rf"(?i)\s*{opening}"), closing)
    for opening, closing in (
        (rf"<({_WORD})(?: [^<>]*)?>", "</{}>"),
        (rf"<\|({_WORD})\|>", "<|/{}|>"),
        (rf"\[({_WORD})\](?=[\s\S]*\[/)", "[/{}]"),
        (rf"◁({_WORD})▷", "◁/{}▷"),
        (rf"<\|begin_of_({_WORD})\|>", "<|end_of_{}|>"),
        (rf"<\|start_({_WORD})\|>", "<|end_{}|>"),
        (r"<\|channel>(thought)", "<channel|>"),
        (r"(?:<\|start\|>assistant)?<\|channel\|>(analysis)", "<|channel|>final<|message|>"),
    )
]
# Some chat templates put the opening tag in the prompt, so only the closing one is seen. A real
# one starts or ends a line. One with a space beside it is being talked about.
_CLOSING = rf"(?:</{_WORD}>|◁/{_WORD}▷|\[/{_WORD}\])"
_ANY_CLOSING = re.compile(f"(?i){_CLOSING}")
_LONE_CLOSING = re.compile(rf"(?im)^{_CLOSING}(?! +\S)|(?<=\S){_CLOSING}$")


def without_reasoning(text: str) -> str:
    """Only leading blocks go. Tags further on are part of the answer."""
    answer = text
    while (rest := _after_leading_block(answer)) is not None:
        answer = rest.lstrip()
    if answer is not text or not (closing := _ANY_CLOSING.search(text)):
        return answer
    before, opening = text[: closing.start()], closing[0].replace("/", "")[:-1]
    lone = _LONE_CLOSING.match(text, closing.start()) and opening.lower() not in before.lower()
    return text[closing.end() :].lstrip() if lone and before.count("```") % 2 == 0 else text


def _after_leading_block(text: str) -> str | None:
    """A block that never closes is all reasoning."""
    for opening, closing in _BLOCKS:
        if found := opening.match(text):
            end = re.search(f"(?i){re.escape(closing.format(found[1]))}", text)
            return text[end.end() :] if end else ""
    return None
