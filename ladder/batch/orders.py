"""Checks a whole batch before its first call, and gives every row the key it is known by."""

from collections import Counter
from collections.abc import Callable, Iterable

from ladder.batch.rows import MAX_ROWS, Row
from ladder.drafts import Fields
from ladder.errors import UsageError
from ladder.orders import Order
from ladder.store.batches import BY_CONTENT


def of_rows(rows: Iterable[Row], order_of: Callable[[Fields], Order]) -> list[Order]:
    orders: list[Order] = []
    places: dict[tuple[str, str], str] = {}
    copies: Counter[str] = Counter()
    for place, fields, origin in rows:
        try:
            order = order_of(fields)._replace(origin=origin)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
        except UnicodeEncodeError:
            raise UsageError(
                f"{place}: a value has half of a \\u escape pair. Remove it."
            ) from None
        for name, value in (("key", order.key), ("output", order.task.output)):
            if value and (first := places.setdefault((name, value), place)) is not place:
                raise UsageError(
                    f"{place}: the {name} {value!r} is also at {first}. Give each its own."
                )
        if order.key is None:
            content = order.task.fingerprint
            copies[content] += 1
            order = order._replace(key=f"{BY_CONTENT}{content}.{copies[content]}")
        orders.append(order)
        if len(orders) > MAX_ROWS:
            raise UsageError(f"{place}: over the limit of {MAX_ROWS:,} tasks. Split the batch.")
    return orders
