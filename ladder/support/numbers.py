"""Numbers as people write them, with a decimal point or a decimal comma."""

import re
from decimal import Decimal

NARROW_GAPS = "'\u2019\u00a0\u202f\u2009"
_GAP = f"[ {NARROW_GAPS}]"


def _form(group: str, point: str) -> re.Pattern[str]:
    # Groups of two are India's: 12,34,567.
    whole = rf"\d*|[1-9]\d{{0,2}}(?:(?:{group}|{_GAP})\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    return re.compile(rf"({whole})(?:{point}(\d+))?")


_FORMS = (_form(",", r"\."), _form(r"\.", ","))


def readings(text: str) -> set[Decimal]:
    """Every number that the text can mean: two for `1,234`, and none if it is no number."""
    sign = "-" if text.startswith(("-", "\N{MINUS SIGN}")) else ""
    digits = text[1:] if sign or text.startswith("+") else text
    found = (form.fullmatch(digits) for form in _FORMS if digits)
    return {Decimal(sign + re.sub(r"\D", "", x[1]) + "." + (x[2] or "0")) for x in found if x}
