"""`--in-source`: a field's value must occur in the prompt or the files."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import Any

from ladder.checks.base import Check, CheckContext
from ladder.domain import answers
from ladder.domain.findings import PASSED, Finding
from ladder.support.numbers import NARROW_GAPS, readings

# Thai, Chinese and Japanese put no space between words, so there each character stands alone.
_WORD = re.compile(r"\d+(?:[.,]\d+)+|[^\W_\u0e00-\u0eff\u2e80-\U0010ffff]+|\S")
_DIGITS = rf"\d+(?:[.,{NARROW_GAPS}]\d+)*"
_NUMBER = re.compile(rf"(?:(?<![\w.])\.)?{_DIGITS}")
_SPACED_NUMBER = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_MINUS = re.compile(r"(?<!\w)[-\u2212\u2013(] ?[^\w\s]?\Z")
_CURRENCY = "$€£¥₹ "


class InSource(Check[str]):
    name = "in_source"

    def run(self, context: CheckContext) -> list[Finding]:
        task, data = context.inputs.task, answers.data_of(context.answer)
        source = _Source("\n".join([task.prompt, *(file.content for file in task.files)]))
        unread = any(file.needs_vision for file in task.files)
        return [self.attributed(_judge(x, data, source, unread), x) for x in self.rules]


def _judge(field: str, data: Any, source: "_Source", unread: bool) -> Finding:
    if data is answers.MISSING:
        return Finding("failed", f"the answer is not JSON, so it has no {field}")
    found = answers.values_at(data, field)
    values = [x for value in found for x in (value if isinstance(value, list) else [value])]
    if not values or any(
        x in (answers.MISSING, None) or not re.search(r"[\w$€£¥₹]", str(x)) for x in values
    ):
        return Finding("failed", f"{field} is missing or empty")
    if any(isinstance(value, bool | dict | list) for value in values):
        return Finding("failed", f"{field} should be text or a number")
    if not (absent := [value for value in values if not source.has(value)]):
        return PASSED
    shown = f"{field} is {repr(absent[0])[:200]}, which is not in"
    if unread:
        return Finding("unverifiable", f"{shown} the text, and an image or scan cannot be searched")
    return Finding("failed", f"{shown} the prompt or the files")


class _Source:
    def __init__(self, text: str) -> None:
        self._text, words = text, _words(text)
        self._squeezed, self._edges = "".join(words), {0, *accumulate(map(len, words))}

    def has(self, value: str | float) -> bool:
        if not isinstance(value, str):
            return Decimal(str(value)) in self._numbers
        amount = value.strip().strip(_CURRENCY)
        is_code = re.match(r"0\d", amount)  # 007 is not 7
        if not is_code and (meant := readings(amount)):
            return not meant.isdisjoint(self._amounts)
        wanted, at = "".join(_words(value)), -1
        while (at := self._squeezed.find(wanted, at + 1)) >= 0:
            if {at, at + len(wanted)} <= self._edges:
                return True
        return False

    @cached_property
    def _numbers(self) -> set[Decimal]:
        return set(_numbers_in(self._text))

    @cached_property
    def _amounts(self) -> set[Decimal]:
        """Without codes such as 00421, which as text is not 421."""
        return set(_numbers_in(re.sub(rf"(?<![\d.,])(?<!\d[ {NARROW_GAPS}])0\d+", "#", self._text)))


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _numbers_in(text: str) -> Iterator[Decimal]:
    for found in (*_NUMBER.finditer(text), *_SPACED_NUMBER.finditer(text)):
        start, end = found.span()
        if re.fullmatch("[A-Za-z]{2}", text[start - 1 : start] + text[end : end + 1]):
            continue  # it is the middle of a word
        # What is no one number, such as a date or the cells of a CSV, is several.
        cells = found[0].split(",") if "," in found[0] else re.split(r"\D", found[0])
        meant = readings(found[0]) or {x for cell in cells for x in readings(cell)}
        yield from meant
        minus_after = re.match(r"-(?!\w)", text[end : end + 2])
        if minus_after or _MINUS.search(text, max(0, start - 3), start):
            yield from (-each for each in meant)
