"""A table's columns with their types, for a DataFrame. The ledger keeps dates as text."""

import contextlib
import importlib
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from types import NoneType
from typing import Any

from ladder.errors import UsageError
from ladder.support.data_files import as_text

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d)?")
# As a CSV file has them. A leading zero or over 15 digits makes a code, and not a number.
_INTEGER, _DECIMAL = re.compile(r"0|-?[1-9]\d{0,14}"), re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?")
_READERS: dict[re.Pattern[str], Callable[[str], Any]] = {
    _DATE: date.fromisoformat,
    _MOMENT: datetime.fromisoformat,
}
_OF_A_CSV_FILE: dict[re.Pattern[str], Callable[[str], Any]] = {
    _INTEGER: int,
    _DECIMAL: float,
    re.compile("(?i)true|false"): lambda text: text.lower() == "true",
}
_PANDAS_TYPES = {int: "Int64", bool: "boolean", float: "float64"}


def with_types(values: list[Any], is_from_csv: bool) -> list[Any]:
    """A column changes its type only if all of its values can."""
    filled = [value for value in values if value not in (None, "")]
    for pattern, read in (_READERS | _OF_A_CSV_FILE if is_from_csv else _READERS).items():
        if filled and all(isinstance(x, str) and pattern.fullmatch(x) for x in filled):
            with contextlib.suppress(ValueError):  # such as the 31st of February
                # Versions such as 3.1 and 3.10 are not numbers.
                if read is not float or len({*map(read, filled)}) == len({*filled}):
                    return [read(value) if value else None for value in values]
    if {type(value) for value in filled} in ({int}, {float}, {int, float}, {bool}):
        is_mixed = len({type(value) for value in filled}) > 1
        return [None if x in (None, "") else float(x) if is_mixed else x for x in values]
    return values


def to_pandas(columns: Mapping[str, list[Any]]) -> Any:
    pandas = _library("pandas")

    def series(values: list[Any]) -> Any:
        kind = _kind(values)
        if kind in (date, datetime):
            return pandas.Series(
                pandas.to_datetime(values, utc=any(getattr(x, "tzinfo", None) for x in values))
            )
        return pandas.Series(values, dtype=_PANDAS_TYPES.get(kind) if None in values else None)

    return pandas.DataFrame({name: series(values) for name, values in columns.items()})


def to_polars(columns: Mapping[str, list[Any]]) -> Any:
    """Its columns cannot mix types, so one that does becomes text."""
    polars = _library("polars")

    def series(name: str, values: list[Any]) -> Any:
        kind = _kind(values)
        items = _kind([x for each in values if each for x in each]) if kind is list else kind
        if items in (dict, list, object):
            values = [None if value is None else as_text(value) for value in values]
        return polars.Series(name, values, polars.String if kind is NoneType else None)

    return polars.DataFrame([series(name, values) for name, values in columns.items()])


def _kind(values: Sequence[Any]) -> type:
    kinds = {type(value) for value in values if value is not None}
    if kinds == {int} and any(abs(value or 0) >= 2**63 for value in values):
        return object
    return object if len(kinds) > 1 else next(iter(kinds), NoneType)


def _library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise UsageError(f"{name} is not installed. Run: pip install {name}") from None
