"""Regexes and schemas run in child processes, since only a process can be stopped mid-match."""

import queue
import threading
from typing import Any

from ladder.checks.findings import Finding
from ladder.errors import Stopped
from ladder.redact import Secrets

LONGEST_S = 10
_CHILDREN = 2
_START_S = 60


class Matcher:
    def __init__(self, secrets: Secrets, stop: threading.Event) -> None:
        self._secrets, self._stop = secrets, stop
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()
        for _ in range(_CHILDREN):
            self._idle.put(None)

    def check(self, kind: str, rule: Any, answer: str, timeout: float) -> Finding:
        from ladder import processes

        timeout = min(timeout, LONGEST_S)
        worker: processes.Worker = self._idle.get() or processes.Worker(
            processes.python("ladder.checks.patterns"), self._secrets.environment()
        )
        try:
            if not worker.running:  # starting up is not the check's time
                worker.ask({"kind": kind, "rule": None}, _START_S, self._stop)
            found = worker.ask({"kind": kind, "rule": rule, "answer": answer}, timeout, self._stop)
        finally:
            self._idle.put(worker)
        if found == "stopped":
            raise Stopped
        if isinstance(found, dict):
            return Finding(found["verdict"], found["reason"])
        name = f"--regex {rule!r}" if kind == "regex" else "--schema"
        how = f"ran over {timeout:g} s" if found else "crashed"
        return Finding("unverifiable", f"{name} {how} on this answer. Simplify it")

    def close(self) -> None:
        while not self._idle.empty():
            if worker := self._idle.get():
                worker.close()
