"""Tells a person's edit of a cell from what a spreadsheet program does to it unasked. Pure."""

import json
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

from ladder.documents import tables
from ladder.domain import answers
from ladder.domain.labels import bare
from ladder.support.data_files import suggestion
from ladder.support.numbers import readings

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_LOCAL_DATE = re.compile(r"\d{1,4}([./-])\d{1,2}\1\d{1,4}")
_BOOLEANS = {
    **dict.fromkeys(("true", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "falsch", "faux", "falso", "onwaar"), False),
}
YES_OR_NO = _BOOLEANS | {"yes": True, "no": False}
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    return "" if value is None else json.dumps(value, ensure_ascii=False)


_KEPT_TYPES: dict[type, str] = {str: "string", list: "array", dict: "object"}


def is_unchanged(cell: str, old: Any, decimal_comma: bool) -> bool:
    text, forms = _plain(cell), [as_text(old), tables.cell(as_text(old))]
    if isinstance(cell, tables.Cell):
        from ladder.documents.workbook_writing import as_stored

        forms.append(as_stored(forms[0]))
    if text in map(_plain, forms):
        return True
    if isinstance(old, bool):
        return YES_OR_NO.get(text.casefold()) is old
    if isinstance(old, int | float):
        # Where 1.234 has two readings, only the smaller keeps the exported digits in their places.
        meant = _numbers(text)
        if len(meant) > 1 and "," in text and not decimal_comma:
            return False  # no spreadsheet of this kind writes a fraction so, and a person has
        return bool(meant) and _shows(min(meant, key=abs), Decimal(str(old)), text)
    return isinstance(old, list | dict) and answers.same(text, as_text(old))


def was_retyped(cell: str, old: Any, decimal_comma: bool) -> bool:
    """Whether it is what a spreadsheet makes of the text on opening a CSV: 7 for `007`."""
    if not isinstance(old, str) or getattr(cell, "kind", None) == "text":
        return False
    text, old = _plain(cell), old.strip()
    if old.casefold() in _BOOLEANS:
        return _BOOLEANS.get(text.casefold()) is _BOOLEANS[old.casefold()]
    if len(meant := _numbers(text)) > 1 and "." in old and "," in text and not decimal_comma:
        raise ValueError(f"{text!r} could be {' or '.join(map(str, sorted(meant)))}")
    if any(_shows(now, then, text) for now in _numbers(text) for then in _numbers(old)):
        return True
    before, after = _moment(old), _moment(text)
    if not (before and after) or (_ISO_DATE.fullmatch(old) and _ISO_DATE.fullmatch(text)):
        return False
    # A day with no year is given this year's.
    return before == after or (len(before) == 2 and len(after) == 3 and set(before) <= set(after))


def value_of(
    cell: str, old: Any, rule: Any, decimal_comma: bool, labels: Sequence[Any] = ()
) -> Any:
    """An edited cell, as one of its `labels`, or else as the type that its schema or its old value
    has. Raises `ValueError`.
    """
    kind, text = getattr(cell, "kind", None), _plain(cell)
    if text.startswith("'") and tables.cell(text[1:]) == text:
        text = text[1:]
    if kind == "fault":
        raise ValueError(f"is {cell}")
    wanted = rule.get("type") if isinstance(rule, dict) else None
    types = {wanted} if isinstance(wanted, str) else set(wanted or ())
    # Where several types are allowed, the value most likely keeps the one that it had.
    if text and (kept := _KEPT_TYPES.get(type(old))) in types:
        types = {kept}
    if labels and (text or None not in labels):
        return label_of(text, labels)
    if not text:
        return "" if types == {"string"} else None
    if isinstance(old, bool) and text.casefold() in YES_OR_NO:
        return YES_OR_NO[text.casefold()]
    if types & {"number", "integer"} or (not types and type(old) in (int, float)):
        return _number(text, kind == "number", decimal_comma, may_be_text="string" in types)
    if "string" in types or (not types and isinstance(old, str)):
        return _text(text, old, rule)
    if text.casefold() in _BOOLEANS:
        return _BOOLEANS[text.casefold()]
    if readings(text) and not re.match(r"0\d", text):
        return _number(text, kind == "number", decimal_comma, may_be_text=False)
    data = answers.data_of(text)
    if data is answers.MISSING and isinstance(old, list | dict):
        raise ValueError("should be JSON, as it was")
    return text if data is answers.MISSING else data


def label_of(text: str, labels: Sequence[Any]) -> Any:
    """In any letter case, unless two labels differ only in that. Raises `ValueError`."""
    truth, numbers = YES_OR_NO.get(text.casefold()), _numbers(text)
    tests: tuple[Callable[[Any], bool], ...] = (
        lambda label: as_text(label) == text,
        lambda label: bare(as_text(label)) == bare(text),
        lambda label: truth is not None and YES_OR_NO.get(as_text(label).casefold()) is truth,
        lambda label: type(label) in (int, float) and {Decimal(str(label))} == numbers,
    )
    for test in tests:
        if len(found := list({as_text(x): x for x in labels if test(x)}.values())) == 1:
            return found[0]
    names = [as_text(label) for label in labels if label is not None]
    raise ValueError(f"is {text[:60]!r}, which is not one of its labels. {suggestion(text, names)}")


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


def _text(text: str, old: Any, rule: Any) -> str:
    is_date = _ISO_DATE.fullmatch(as_text(old)) or (
        isinstance(rule, dict) and rule.get("format") == "date"
    )
    if is_date and _LOCAL_DATE.fullmatch(text) and not _ISO_DATE.fullmatch(text):
        raise ValueError(f"is {text!r}, whose day and month could be either. Write YYYY-MM-DD")
    if re.fullmatch(r"\d[.,]\d+E\+\d+", text):
        raise ValueError(f"is {text!r}, so the spreadsheet has cut its digits. Format it as text")
    return text


def _number(text: str, exact: bool, decimal_comma: bool, may_be_text: bool) -> Any:
    meant = _numbers(text)
    if len(meant) > 1 and (exact or ("." in text and not decimal_comma)):
        meant = {Decimal(text.rstrip("%").strip("$€£ ")) / (100 if text.endswith("%") else 1)}
    if len(meant) > 1:
        raise ValueError(f"is {text!r}, which could be {' or '.join(map(str, sorted(meant)))}")
    if not meant:
        if may_be_text:
            return text
        raise ValueError(f"is {text!r}, which is not a number")
    number = meant.pop()
    return int(number) if number == number.to_integral_value() else float(number)


def _numbers(text: str) -> set[Decimal]:
    bare = re.sub(r"[$€£¥%]", "", text).strip()
    if re.fullmatch(r"\(.*\)", bare):
        bare = f"-{bare[1:-1]}"
    found = readings(bare)
    if re.fullmatch(r"-?\d+([.,]\d+)?[eE][-+]?\d{1,3}", bare):
        try:
            found = {Decimal(bare.replace(",", "."))}
        except InvalidOperation:
            return set()
    return {number / 100 for number in found} if text.endswith("%") else found


def _shows(shown: Decimal, old: Decimal, text: str) -> bool:
    """A spreadsheet keeps 15 digits, and in scientific notation saves only those that it shows."""
    digits = len(shown.as_tuple().digits) if "e" in text.lower() else 15
    if digits == 15 and len(old.normalize().as_tuple().digits) <= 15:
        return shown == old
    return math.isclose(shown, old, rel_tol=10.0 ** (1 - digits) / 2)


def _moment(text: str) -> list[int]:
    """The numbers of a date or a time, in no order, and less its century and its zeros."""
    words = re.findall(r"\d{1,4}|[a-z]+", text.lower())
    if not 2 <= len(words) <= 9 or not re.search(
        r"\d[/:]\d|\d[.-]\d+[.-]\d|\d-\w|[a-z]{3}", text, re.I
    ):
        return []
    numbers = []
    for word in words:
        if word.isdecimal():
            numbers.append(int(word) % 100 if 1900 <= int(word) < 2100 else int(word))
        elif word[:3] in _MONTHS:
            numbers.append(_MONTHS.index(word[:3]) + 1)
        elif word not in ("am", "pm", "t"):
            return []
    if "pm" in words and (hour := re.search(r"(\d+):", text)) and int(hour[1]) in numbers:
        numbers[numbers.index(int(hour[1]))] = int(hour[1]) % 12 + 12
    return sorted(filter(None, numbers))
