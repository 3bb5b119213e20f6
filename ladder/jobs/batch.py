"""A whole batch, validated before its first call. Little of each row is held in memory."""

import json
import os
import time
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ladder.documents.records import require_few_enough
from ladder.domain.jobs import Row, Step, Submission, row_digest
from ladder.domain.progress import Progress
from ladder.errors import Unreadable, UsageError
from ladder.jobs.repo_files import Pins
from ladder.jobs.rows import InputRow
from ladder.support.data_files import Unquoted, column_name, typed
from ladder.support.spool import Spool

_SHOW_EVERY_S = 0.5
_SMALL = 1000  # characters
_as_json = json.JSONEncoder(default=str).encode


class GivenRow(NamedTuple):
    """Enough of a row to find it among those that the job has stored."""

    key: str | None  # its own, if it has one
    digest: str
    digest_without_id: str | None
    content: str
    fingerprint: str
    has_command: bool  # a check that can read any of its columns
    is_skipped: bool


class Batch:
    def __init__(self, step: Step, is_shared: Callable[[object], bool]) -> None:
        self.step, self.pins = step, Pins()
        self.given: list[GivenRow] = []
        self.outputs: dict[str, str] = {}  # the place of the row that writes each path
        self.unreadable: list[str] = []
        self.longest = 0  # the size of its largest task
        self._submissions: Spool[Submission] = Spool(is_shared)
        self._rows: Spool[Row] = Spool()

    def fill(
        self,
        rows: Iterable[InputRow],
        submission_of: Callable[[InputRow], Submission],
        progress: Progress,
    ) -> None:
        keys: dict[str, str] = {}
        shown = time.monotonic()
        for row in rows:
            place = row.place
            try:
                submission = submission_of(row)
            except Unreadable as error:
                self.unreadable += error.faults
                continue
            except UsageError as error:
                raise UsageError(f"{place}: {str(error).removeprefix(f'{place}: ')}") from None
            except UnicodeEncodeError:
                problem = "a value has half of a \\u escape pair. Remove it."
                raise UsageError(f"{place}: {problem}") from None
            output = submission.task.output and os.path.realpath(submission.task.output)
            for name, value, seen in (
                ("key", submission.key, keys),
                ("output", output, self.outputs),
            ):
                if value and (first := seen.setdefault(value, place)) is not place:
                    raise UsageError(
                        f"{place}: the {name} {value!r} is also at {first}. Give each its own."
                    )
            self._add(row, submission)
            if time.monotonic() > shown + _SHOW_EVERY_S:
                progress.working(f"checking the input: {len(self):,} rows so far")
                shown = time.monotonic()

    def _add(self, given: InputRow, submission: Submission) -> None:
        task, data = submission.task, _as_json({x: _typed(v) for x, v in given.data.items()})
        digest, fingerprint, size = row_digest(data), task.fingerprint, task.size
        row = Row("", None, data, digest, fingerprint, given.attached, skipped=given.skipped)
        content = row.content(given.reads)
        submission = submission._replace(origin=given.origin, reads=given.reads, content=content)
        self._submissions.append(submission, may_share=size > _SMALL)
        self._rows.append(row)
        digests = (digest, self._digest_without_id(row), content, fingerprint)
        self.given.append(GivenRow(submission.key, *digests, bool(task.check), bool(given.skipped)))
        self.pins.want(task)
        self.longest = max(self.longest, size)
        require_few_enough(len(self), "the batch")

    def _digest_without_id(self, row: Row) -> str | None:
        """What the row's digest was, if its file had no column of ids before."""
        if not (name := self.step.id_column):
            return None
        rest = {x: cell for x, cell in row.columns.items() if column_name(x) != column_name(name)}
        return row_digest(_as_json(rest))

    def __len__(self) -> int:
        return len(self.given)

    def submission(self, place: int) -> Submission:
        return self.pins.applied_to(self._submissions[place])

    def row(self, place: int) -> Row:
        """It has no key or position until it is matched with the job's stored rows."""
        return self._rows[place]

    def close(self) -> None:
        self._rows.close()
        self._submissions.close()


def _typed(value: Any) -> Any:
    """A workbook's number stays one, unless it is shown in another way, as 007 is."""
    return typed(Unquoted(value) if getattr(value, "kind", None) == "number" else value)
