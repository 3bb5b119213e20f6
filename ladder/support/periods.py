"""Ages and dates as people type them."""

import re
import time
from datetime import UTC, date, datetime, timedelta

from ladder.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}


Moment = str | date | timedelta


def moment(given: Moment, flag: str) -> float:
    """In Unix seconds. A date with no zone is in UTC, as the budgets' days are."""
    text = f"{given.total_seconds():f}s" if isinstance(given, timedelta) else str(given).strip()
    if text == "all":
        return 0
    if age := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])", text):
        return max(0, time.time() - float(age[1]) * _SECONDS[age[2]])
    try:
        when = datetime.fromisoformat(text)
    except ValueError:
        raise UsageError(
            f"{flag} {text!r} should be an age (90m, 12h, 7d, 4w) or a date (2027-01-31)."
        ) from None
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()
