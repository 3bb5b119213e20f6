"""A whole batch, validated before its first call. Little of each row is held in memory."""

import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from ladder.documents.records import require_few_enough
from ladder.domain.jobs import Row, Step, Submission, row_digest
from ladder.domain.progress import Progress
from ladder.errors import Unreadable, UsageError
from ladder.jobs.repo_files import Pins
from ladder.jobs.rows import Blank, InputRow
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


class Listing:
    """The rows of an input, in the form in which they are matched with a job's stored rows."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.given: list[GivenRow] = []
        self.reads: tuple[str, ...] = ()  # the columns that a model is shown
        self._rows: Spool[Row] = Spool()

    def __len__(self) -> int:
        return len(self.given)

    @property
    def evidence(self) -> list[str]:
        """The keys and digests by which a stored row could be taken for one of these."""
        return [x for row in self.given for x in (row.key, row.digest, row.digest_without_id) if x]

    def row(self, place: int) -> Row:
        """It has no key or position until it is matched with the job's stored rows."""
        return self._rows[place]

    def close(self) -> None:
        self._rows.close()

    def _list(self, given: InputRow, fingerprint: str | None, has_command: bool = False) -> str:
        """Returns the row's `content`."""
        data = as_stored(given.data)
        digest, self.reads = row_digest(data), given.reads
        row = Row("", None, data, digest, fingerprint, given.attached, skipped=given.skipped)
        self._rows.append(row)
        content, key = row.content(given.reads), given.fields.get("key")
        digests = (digest, self._digest_without_id(row), content, fingerprint or digest)
        self.given.append(GivenRow(key, *digests, has_command, bool(given.skipped)))
        require_few_enough(len(self), "the batch")
        return content

    def _digest_without_id(self, row: Row) -> str | None:
        """What the row's digest was, if its file had no column of ids before."""
        if not (name := self.step.id_column):
            return None
        rest = {x: cell for x, cell in row.columns.items() if column_name(x) != column_name(name)}
        return row_digest(_as_json(rest))


class Batch(Listing):
    def __init__(self, step: Step, is_shared: Callable[[object], bool]) -> None:
        super().__init__(step)
        self.pins = Pins()
        self.outputs: dict[str, str] = {}  # the place of the row that writes each path
        self.unreadable: list[str] = []
        self.longest = 0  # the size of its largest task
        self._submissions: Spool[Submission] = Spool(is_shared)

    def fill(
        self,
        rows: Iterable[InputRow],
        submission_of: Callable[[InputRow], Submission],
        progress: Progress,
        lists_unreadable: bool,
    ) -> None:
        """A job's table needs a status for each row, so its steps list the unreadable ones too."""
        keys: dict[str, str] = {}
        shown = time.monotonic()
        for row in rows:
            place = row.place
            try:
                submission = submission_of(row)
            except Unreadable as error:
                self.unreadable += error.faults
                if not lists_unreadable:
                    continue
                submission = submission_of(row := row._replace(skipped=error.faults[0]))
            except UsageError as error:
                raise UsageError(f"{place}: {str(error).removeprefix(f'{place}: ')}") from None
            except UnicodeEncodeError:
                problem = "a value has half of a \\u escape pair. Remove it."
                raise UsageError(f"{place}: {problem}") from None
            output = submission.task.output and os.path.realpath(submission.task.output)
            for name, value, seen in (
                ("key", submission.key, keys),
                ("output", output, {} if row.may_share_its_output else self.outputs),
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
        task, size = submission.task, submission.task.size
        content = self._list(given, task.fingerprint, task.checks_read_the_row)
        submission = submission._replace(origin=given.origin, reads=given.reads, content=content)
        self._submissions.append(submission, may_share=size > _SMALL)
        self.pins.want(task)
        self.longest = max(self.longest, size)

    def submission(self, place: int) -> Submission:
        return self.pins.applied_to(self._submissions[place])

    def close(self) -> None:
        super().close()
        self._submissions.close()


def as_stored(columns: Mapping[str, Any]) -> str:
    return _as_json({name: _typed(value) for name, value in columns.items()})


def _typed(value: Any) -> Any:
    """A workbook's number stays one, unless it is shown in another way, as 007 is."""
    if isinstance(value, Blank):
        return None
    return typed(Unquoted(value) if getattr(value, "kind", None) == "number" else value)
