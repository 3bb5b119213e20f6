"""Regexes and schemas run in child processes, since only a process can be stopped mid-match."""

import queue
from typing import Any

from ladder.domain.findings import Finding
from ladder.errors import Stopped
from ladder.support.redact import Secrets
from ladder.support.stop import Stop

LONGEST_S = 10
_CHILDREN = 2
_START_S = 60


class Matcher:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._idle: queue.LifoQueue[Any] = queue.LifoQueue()
        for _ in range(_CHILDREN):
            self._idle.put(None)  # a child is started when it is first needed

    def check(self, kind: str, rule: Any, answer: str, timeout: float, stop: Stop) -> Finding:
        from ladder.support import processes

        timeout = min(timeout, LONGEST_S)
        worker: processes.Worker = self._idle.get() or processes.Worker(
            processes.python("ladder.checks.matcher_worker"), self._secrets.environment()
        )
        try:
            # Starting up does not count toward the check's time.
            if not (worker.running or worker.ask({"kind": kind, "rule": None}, _START_S, stop)):
                return Finding("unverifiable", f"the process that checks --{kind} could not start")
            found = worker.ask({"kind": kind, "rule": rule, "answer": answer}, timeout, stop)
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
