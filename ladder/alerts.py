"""What needs a person: said on stderr, and sent to `notify.command`, once for each cause."""

import json
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from ladder.plural import counted
from ladder.provider_registry.registry import Registry

_NOTIFY_S = 30
_MOST_IDS = 100
_TOTALS = {
    "staged": "staged a climb for {tasks}; see `ladder queue`",
    "needs_review": "your review is needed on {tasks}; see `ladder review`",
    "unmet": "gave up on {tasks}",
}


@dataclass
class _Event:
    ids: dict[str, None] = field(default_factory=dict)
    messages: list[str] = field(default_factory=list)


class Alerts:
    def __init__(self, registry: Registry, warn: Callable[[str], None], batch: str) -> None:
        self._registry, self._warn, self._batch = registry, warn, batch
        self._lock = threading.Lock()
        self._told: set[str] = set()
        self._urgent: defaultdict[str, _Event] = defaultdict(_Event)
        self._totals: defaultdict[str, _Event] = defaultdict(_Event)

    def warn_once(self, message: str, about: str) -> bool:
        with self._lock:
            first = about not in self._told
            self._told.add(about)
        if first:
            self._warn(message)
        return first

    def now(self, cause: str, message: str, dispatch_id: str, scope: str = "") -> None:
        """Sent when the task ends, so that a long batch does not sit on the news."""
        if self.warn_once(message, f"{cause} {scope}"):
            with self._lock:
                self._urgent[cause].ids[dispatch_id] = None
                self._urgent[cause].messages.append(message)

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
            self._send(cause, "\n".join(event.messages), list(event.ids))

    def close(self) -> None:
        self.flush()
        for cause, event in self._totals.items():
            total = _TOTALS[cause].format(tasks=counted(len(event.ids), "task"))
            self._send(cause, f"{total}. The first: {event.messages[0]}", list(event.ids))

    def _send(self, cause: str, message: str, ids: list[str]) -> None:
        if not (command := self._registry.file.notify.command):
            return
        from ladder import processes

        secrets = self._registry.secrets
        event = {
            "cause": cause,
            "message": secrets.excerpt(message),
            "count": len(ids),
            "ids": ids[:_MOST_IDS],
            "batch": self._batch or None,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
        }
        try:
            finished = processes.run(
                ["/bin/sh", "-c", command],
                env=secrets.environment(only_ours=True),
                timeout=_NOTIFY_S,
                stop=threading.Event(),  # a run that is stopping still has its say
                stdin=json.dumps(event) + "\n",
            )
        except OSError as error:
            self._warn(f"notify.command failed for {cause}: {error}")
            return
        if finished.cut or finished.code:
            how = finished.cut or f"exit {finished.code}"
            output = secrets.excerpt(finished.stdout, 300)
            self._warn(f"notify.command failed for {cause} ({how}) {output}")
