"""Money is a whole number of nanodollars, so that sums are exact."""

import math
from decimal import Decimal

PER_USD = 1_000_000_000
# Far above any real bill, and low enough that sums stay inside SQLite's 64-bit integers.
MAX_USD = 1_000_000


def from_usd(amount: Decimal | float) -> int:
    """Round up, so that a billed call is never recorded as free."""
    return math.ceil(Decimal(str(amount)) * PER_USD)


def to_usd(amount: int) -> float:
    return amount / PER_USD


def usd_text(usd: float) -> str:
    return dollars(usd * PER_USD)


def dollars(amount: float) -> str:
    """At least cents, and three significant digits for the tiny sums that single calls cost."""
    usd = amount / PER_USD
    if usd <= 0:
        return "$0.00"
    places = max(2, min(9, 2 - math.floor(math.log10(usd))))
    whole, fraction = f"{usd:,.{places}f}".split(".")
    return f"${whole}.{fraction.rstrip('0'):0<2}"


def cost_of_rows(usd: float, rows: int) -> str:
    """A sum, and if a row costs under a cent, what a thousand do."""
    small = rows > 1 and rows != 1000 and 0 < usd / rows < 0.01
    return usd_text(usd) + (f", or {usd_text(usd / rows * 1000)} per 1,000 rows" if small else "")
