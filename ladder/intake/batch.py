"""Validates a whole batch before its first call, and gives every row the key it is known by."""

from collections import Counter
from collections.abc import Callable, Iterable

from ladder.domain.records import BY_CONTENT
from ladder.domain.submission import Submission
from ladder.errors import UsageError
from ladder.intake.fields import Fields
from ladder.intake.rows import MAX_ROWS, Row


def validated(
    rows: Iterable[Row], submission_of: Callable[[Fields], Submission]
) -> list[Submission]:
    submissions: list[Submission] = []
    places: dict[tuple[str, str], str] = {}
    copies: Counter[str] = Counter()
    for place, fields, origin in rows:
        try:
            submission = submission_of(fields)._replace(origin=origin)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
        except UnicodeEncodeError:
            raise UsageError(
                f"{place}: a value has half of a \\u escape pair. Remove it."
            ) from None
        for name, value in (("key", submission.key), ("output", submission.task.output)):
            if value and (first := places.setdefault((name, value), place)) is not place:
                raise UsageError(
                    f"{place}: the {name} {value!r} is also at {first}. Give each its own."
                )
        if submission.key is None:
            content = submission.task.fingerprint
            copies[content] += 1
            submission = submission._replace(key=f"{BY_CONTENT}{content}.{copies[content]}")
        submissions.append(submission)
        if len(submissions) > MAX_ROWS:
            raise UsageError(f"{place}: over the limit of {MAX_ROWS:,} tasks. Split the batch.")
    return submissions
