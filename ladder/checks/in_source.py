"""`--in-source`: a field's value must occur in the prompt or the files."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from ladder.checks.base import Check, CheckContext, require_fields
from ladder.documents.marks import pages_of, without_marks
from ladder.domain import answers
from ladder.domain.findings import PASSED, Finding
from ladder.domain.task import Task
from ladder.provider_registry.registry import Registry
from ladder.support.numbers import NARROW_GAPS, readings

# Thai, Chinese and Japanese put no space between words, so there each character stands alone.
# A minus sign stays with its number, so that "500 kg" is not found in "-500 kg".
_WORD = re.compile(
    r"(?<![\w-])-[$€£¥₹]?\d+(?:[.,]\d+)*|\d+(?:[.,]\d+)+|[^\W_\u0e00-\u0eff\u2e80-\U0010ffff]+|\S"
)
_DIGITS = rf"\d+(?:[.,{NARROW_GAPS}]\d+)*"
_NUMBER = re.compile(rf"(?:(?<![\w.])\.)?{_DIGITS}")
_SPACED_NUMBER = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?:[.,]\d+)?(?!\d)")
_SYMBOLS = "$€£¥₹"
_CODES = {"USD": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "CNY": "¥", "INR": "₹"}
_CURRENCY = rf"[{_SYMBOLS}]|\b(?:{'|'.join(_CODES)})"
_MINUS = re.compile(
    rf"(?<![\w%.,)-])[-\u2212\u2013](?:(?:[A-Z]{{0,2}}[{_SYMBOLS}]|[A-Z]{{3}}) ?)?\Z"
)
# Brackets mean a loss in accounts and an aside elsewhere. A dash with a space may be punctuation.
_PERHAPS_MINUS = re.compile(r"(?<!\w)[-\u2212\u2013(] ?[^\w\s]?\Z")


class _Number(NamedTuple):
    value: Decimal
    currency: str | None  # the symbol of the one that stands next to it


class InSource(Check[str]):
    name = "in_source"

    def validate(self, task: Task, registry: Registry) -> None:
        self.require_values(strip=True)
        require_fields(task, "--in-source", self.rules)

    def run(self, context: CheckContext) -> list[Finding]:
        task, data = context.inputs.task, answers.data_of(context.answer)
        source = _Source("\n".join([task.prompt, *(file.content for file in task.files)]))
        unread = any(file.needs_vision for file in task.files)
        return [self.attributed(_judge(x, data, source, unread), x) for x in self.rules]


class Pages:
    """Finds the page of a task's files on which `--in-source` finds some values."""

    def __init__(self, task: Task) -> None:
        converted = (x.content for x in task.files if x.original or x.source_sha256)
        inline = task.prompt[max(task.prompt.find("[page "), 0) :]
        pages = (page for text in (*converted, inline) for page in pages_of(text).items())
        self._sources = [(number, _Source(text)) for number, text in pages]

    def of(self, values: Iterable[Any]) -> str | None:
        """The pages that have them all or, failing that, those that have any."""
        wanted = [x for x in values if type(x) in (str, int, float)]
        found = {number: sum(map(source.has, wanted)) for number, source in self._sources}
        least = len(wanted) if len(wanted) in found.values() else 1
        return ", ".join(str(x) for x, count in found.items() if count >= max(least, 1)) or None


def _judge(field: str, data: Any, source: "_Source", unread: bool) -> Finding:
    if data is answers.MISSING:
        return Finding("failed", f"the answer is not JSON, so it has no {field}")
    found = answers.values_at(data, field)
    values = [x for value in found for x in (value if isinstance(value, list) else [value])]
    if any(x in (answers.MISSING, None) or not re.search(r"[\w$€£¥₹]", str(x)) for x in values):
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
        text = without_marks(text)  # a page's number is no source
        self._text, words = text, _words(text)
        self._squeezed, self._edges = "".join(words), {0, *accumulate(map(len, words))}

    def has(self, value: str | float) -> bool:
        if not isinstance(value, str):
            return any(found.value == Decimal(str(value)) for found in self._numbers)
        symbols = set(value) & set(_SYMBOLS)
        amount = re.sub(f"[{_SYMBOLS}] ?", "", value).strip()
        is_code = re.match(r"0\d", amount)  # 007 is not 7
        if not is_code and (meant := readings(amount)):
            beside = {found.currency for found in self._amounts if found.value in meant}
            if None in beside:  # as in a table whose heading gives the currency
                beside |= {_CODES.get(x, x) for x in re.findall(_CURRENCY, self._text)}
            return bool(beside) and symbols <= beside
        wanted, at = "".join(_words(value)), -1
        while (at := self._squeezed.find(wanted, at + 1)) >= 0:
            if {at, at + len(wanted)} <= self._edges:
                return True
        return False

    @cached_property
    def _numbers(self) -> set[_Number]:
        return set(_numbers_in(self._text))

    @cached_property
    def _amounts(self) -> set[_Number]:
        """Without codes such as 00421, which as text is not 421."""
        return set(_numbers_in(re.sub(rf"(?<![\d.,])(?<!\d[ {NARROW_GAPS}])0\d+", "#", self._text)))


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-"))


def _numbers_in(text: str) -> Iterator[_Number]:
    spaced = list(_SPACED_NUMBER.finditer(text))
    # "12 500" may be two numbers, but "12 500,00" is one amount.
    ends_of_amounts = {x.end() for x in spaced if re.search(r",\d\d\Z", x[0])}
    plain = (x for x in _NUMBER.finditer(text) if x.end() not in ends_of_amounts)
    for found in (*plain, *spaced):
        start, end = found.span()
        if re.fullmatch("[A-Za-z]{2}", text[start - 1 : start] + text[end : end + 1]):
            continue  # it is the middle of a word
        # What is no one number, such as a date or the cells of a CSV, is several.
        cells = found[0].split(",") if "," in found[0] else re.split(r"\D", found[0])
        meant = readings(found[0]) or {x for cell in cells for x in readings(cell)}
        before, after = text[max(0, start - 6) : start], text[end : end + 5]
        unit = re.search(rf"({_CURRENCY}) ?-?\Z", before) or re.match(
            rf" ?({_CURRENCY})(?!\d)", after
        )
        currency = _CODES.get(unit[1], unit[1]) if unit else None
        signs = _signs(before, found[0], after) if readings(found[0]) else (1,)
        yield from (_Number(each * sign, currency) for each in meant for sign in signs)


def _signs(before: str, number: str, after: str) -> tuple[int, ...]:
    """Every sign that a reader could take the number to have."""
    minus_after = re.match(r"-(?!\w)", after)
    if _MINUS.search(before) or (minus_after and re.search(r"[.,]\d\d\Z", number)):
        return (-1,)
    return (1, -1) if minus_after or _PERHAPS_MINUS.search(before) else (1,)
