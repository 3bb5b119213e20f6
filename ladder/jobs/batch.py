"""A whole batch, validated before its first call. Only its keys are held in memory."""

import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ladder.documents.records import require_few_enough
from ladder.domain.progress import Progress
from ladder.domain.records import BY_CONTENT
from ladder.domain.submission import Submission
from ladder.errors import Unreadable, UsageError
from ladder.jobs.pins import Pins
from ladder.jobs.rows import InputRow
from ladder.support.data_files import Unquoted, typed
from ladder.support.spool import Spool

_SHOW_EVERY_S = 0.5
_SMALL = 1000  # characters
_as_json = json.JSONEncoder(default=str).encode


class Batch:
    def __init__(self, is_shared: Callable[[object], bool]) -> None:
        self._spool: Spool[Submission] = Spool(is_shared)
        self._data: Spool[str] = Spool()
        self.unreadable: list[str] = []
        self.fingerprints: dict[str, str] = {}  # by key, in input order
        self.pins = Pins()
        self.longest = 0  # the size of its largest task

    def fill(
        self,
        rows: Iterable[InputRow],
        submission_of: Callable[[InputRow], Submission],
        progress: Progress,
    ) -> None:
        """Validates each row, and gives it the key that it is known by."""
        places: dict[tuple[str, str], str] = {}
        copies: Counter[str] = Counter()
        shown = time.monotonic()
        for row in rows:
            place = row.place
            try:
                submission = submission_of(row)._replace(origin=row.origin)
            except Unreadable as error:
                self.unreadable += error.faults
                continue
            except UsageError as error:
                raise UsageError(f"{place}: {str(error).removeprefix(f'{place}: ')}") from None
            except UnicodeEncodeError:
                raise UsageError(
                    f"{place}: a value has half of a \\u escape pair. Remove it."
                ) from None
            output = submission.task.output and os.path.realpath(submission.task.output)
            for name, value in (("key", submission.key), ("output", output)):
                if value and (first := places.setdefault((name, value), place)) is not place:
                    raise UsageError(
                        f"{place}: the {name} {value!r} is also at {first}. Give each its own."
                    )
            content, key = submission.task.fingerprint, submission.key
            if key is None:
                copies[content] += 1
                key = f"{BY_CONTENT}{content}.{copies[content]}"
            self.fingerprints[key] = content
            size = submission.task.size
            self._spool.append(submission._replace(key=key), may_share=size > _SMALL)
            self._data.append(_as_json({x: _typed(value) for x, value in row.data.items()}))
            self.pins.want(submission.task)
            self.longest = max(self.longest, size)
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

    def data(self, index: int) -> str:
        """The row's own columns, as JSON."""
        return self._data[index]

    def close(self) -> None:
        self._data.close()
        self._spool.close()


def _typed(value: Any) -> Any:
    """A workbook's number stays one, unless it is shown in another way, as 007 is."""
    return typed(Unquoted(value) if getattr(value, "kind", None) == "number" else value)
