"""What needs a person is given as a warning, and sent to `notify.command`, once for each cause."""

import json
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ladder.domain.homes import host, user
from ladder.domain.progress import Progress
from ladder.provider_registry.registry import Lane, Registry
from ladder.store.owners import Unannounced
from ladder.support.plural import counted
from ladder.support.stop import Stop

_NOTIFY_S = 30
_MOST_IDS = 100
_TOTALS = {
    "staged": "staged a climb for {tasks}; see `ladder queue`",
    "needs_review": "your review is needed on {tasks}; see `ladder review`",
    "unmet": "gave up on {tasks}",
    "unavailable": "no lane could run {tasks}; the same command resumes them",
}
# Once one of these has been sent, the tasks that it left unavailable are no further news.
_OUTAGES = ("credit_exhausted", "auth_rejected", "unknown", "lane_down")


@dataclass(eq=False, repr=False)
class _Event:
    ids: dict[str, None] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)


class Notifier:
    def __init__(self, registry: Registry, progress: Progress, batch: str) -> None:
        self._registry, self.progress, self._batch = registry, progress, batch
        self._lock = threading.Lock()
        self._told: set[str] = set()
        self._urgent: defaultdict[str, _Event] = defaultdict(_Event)
        self._totals: defaultdict[str, _Event] = defaultdict(_Event)

    def warn_once(self, message: str, about: str = "") -> bool:
        """Returns whether this is the first warning with this message, or on this subject."""
        if first := self._is_new(about or message):
            self.progress.warn(message)
        return first

    def note_once(self, message: str) -> None:
        if self._is_new(message):
            self.progress.note(message)

    def alert(self, cause: str, message: str, dispatch_id: str, scope: str = "") -> None:
        """Sent as soon as the task ends, since a batch may run for hours."""
        if self.warn_once(message, f"{cause} {scope}"):
            with self._lock:
                self._urgent[cause].ids[dispatch_id] = None
                self._urgent[cause].messages.append(message)

    def lane_down(self, lane: Lane, message: str, dispatch_id: str) -> None:
        if f"unknown {lane.provider_name}" in self._told:  # the first strike has been notified
            self.warn_once(message, f"lane_down {lane.name}")
        else:
            self.alert("lane_down", message, dispatch_id, lane.name)

    def count(self, cause: str, dispatch_id: str, reason: str) -> None:
        """Sent as a total when the run ends. The command's own summary says it on stderr."""
        with self._lock:
            event = self._totals[cause]
            event.ids[dispatch_id] = None
            event.messages = event.messages or [reason]

    def flush(self) -> None:
        with self._lock:
            events, self._urgent = self._urgent, defaultdict(_Event)
        for cause, event in events.items():
            self._send(cause, "\n".join(event.messages), list(event.ids), self._batch)

    def close(self, staged: Sequence[Unannounced]) -> None:
        self.flush()
        by_batch: defaultdict[str, list[Unannounced]] = defaultdict(list)
        for bundle in staged:
            by_batch[bundle.batch].append(bundle)
        for batch, bundles in by_batch.items():
            self._send_total(
                "staged", [x.id for x in bundles], "; ".join(bundles[0].reasons), batch
            )
        if any(subject.startswith(_OUTAGES) for subject in self._told):
            self._totals.pop("unavailable", None)
        for cause, event in self._totals.items():
            self._send_total(cause, list(event.ids), event.messages[0], self._batch)

    def _send_total(self, cause: str, ids: list[str], first: str, batch: str) -> None:
        total = _TOTALS[cause].format(tasks=counted(len(ids), "task"))
        self._send(cause, f"{total}. The first: {first}", ids, batch)

    def _is_new(self, subject: str) -> bool:
        with self._lock:
            new = subject not in self._told
            self._told.add(subject)
        return new

    def _send(self, cause: str, message: str, ids: list[str], batch: str) -> None:
        if not (command := self._registry.file.notify.command):
            return
        from ladder.support import processes

        secrets = self._registry.secrets
        event = {
            "cause": cause,
            "message": secrets.excerpt(message),
            "count": len(ids),
            "ids": ids[:_MOST_IDS],
            "batch": batch or None,
            "user": user(),
            "host": host(),
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        try:
            finished = processes.run(
                ["/bin/sh", "-c", command],
                env=secrets.environment(only_ours=True),
                timeout=_NOTIFY_S,
                stop=Stop(),  # its own, so that a run that is being stopped still notifies
                stdin=json.dumps(event) + "\n",
            )
        except OSError as error:
            self.progress.warn(f"notify.command failed for {cause}: {error}")
            return
        if finished.cut or finished.code:
            how = finished.cut or f"exit {finished.code}"
            output = secrets.excerpt(finished.stdout, 300)
            self.progress.warn(f"notify.command failed for {cause} ({how}) {output}")
