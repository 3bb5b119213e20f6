"""A whole batch, validated before its first call. Only its keys are held in memory."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ladder.domain.progress import Progress
from ladder.domain.records import BY_CONTENT
from ladder.domain.submission import Submission
from ladder.errors import UsageError
from ladder.intake.fields import Fields
from ladder.intake.pins import Pins
from ladder.intake.rows import Row, require_few_enough
from ladder.support.spool import Spool

_SHOW_EVERY_S = 0.5


class Batch:
    def __init__(self, is_shared: Callable[[object], bool]) -> None:
        self._spool: Spool[Submission] = Spool(is_shared)
        self.fingerprints: dict[str, str] = {}  # by key, in input order
        self.pins = Pins()

    def fill(
        self, rows: Iterable[Row], submission_of: Callable[[Fields], Submission], progress: Progress
    ) -> None:
        """Validates each row, and gives it the key that it is known by."""
        places: dict[tuple[str, str], str] = {}
        copies: Counter[str] = Counter()
        shown = time.monotonic()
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
            content, key = submission.task.fingerprint, submission.key
            if key is None:
                copies[content] += 1
                key = f"{BY_CONTENT}{content}.{copies[content]}"
            self.fingerprints[key] = content
            self._spool.append(submission._replace(key=key))
            self.pins.want(submission.task)
            require_few_enough(len(self), "the batch")
            if time.monotonic() > shown + _SHOW_EVERY_S:
                progress.working(f"checking the input: {len(self):,} rows so far")
                shown = time.monotonic()

    def __len__(self) -> int:
        return len(self._spool)

    def __getitem__(self, index: int) -> Submission:
        return self.pins.applied_to(self._spool[index])

    def __iter__(self) -> Iterator[Submission]:
        return (self[index] for index in range(len(self)))

    def close(self) -> None:
        self._spool.close()
