"""Prompt caching: what the tasks of a run begin with, and one call that warms the cache first."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from ladder.domain.task import Task
from ladder.escalation import goes_sideways
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request, SharedStart
from ladder.provider_registry.registry import Lane
from ladder.support.stop import Stop

# No provider caches under 512 tokens.
SHORTEST = 2000
_MOST_GROUPS = 100  # each holds a prompt in memory
_Sent = TypeVar("_Sent")


@dataclass(eq=False)
class _Group:
    files: list[tuple[str, str]]  # the identities of those that every task has
    prompt: str
    tasks: int = 0


class SharedStarts:
    """Add every task that will be sent, before the first is."""

    def __init__(self) -> None:
        self._groups: dict[int, _Group] = {}

    def add(self, tier: str, task: Task) -> None:
        if task.size < SHORTEST:
            return
        own = [file.identity for file in task.files]
        group = self._groups.setdefault(_name(tier, task), _Group(own, task.prompt))
        if not group.tasks and len(self._groups) > _MOST_GROUPS:
            del self._groups[_name(tier, task)]
        group.tasks += 1
        # A task's own file would come before the prompt, and so end what is shared.
        same_files = sorted(own) == sorted(group.files)
        prompts = [group.prompt, task.prompt if same_files else ""]
        group.prompt = os.path.commonprefix(prompts)  # noqa: RUF071 - of texts, not of paths
        group.files = [each for each in group.files if each in own]

    def marked(self, tier: str, task: Task, request: Request) -> Request:
        """With the shared files first. A start that is sent only once is not worth its write."""
        group = self._groups.get(_name(tier, task)) if self._groups else None
        if not group or group.tasks < 2:
            return request
        by_identity = {file.identity: file for file in request.files}
        shared = [by_identity[x] for x in dict.fromkeys(group.files) if x in by_identity]
        rest = [file for file in request.files if file.identity not in group.files]
        start = group.prompt[: group.prompt.rfind("\n") + 1] or group.prompt.rpartition(" ")[0]
        if rest or not (start.strip() and request.prompt[len(start) :].strip()):
            start = ""  # providers refuse a part that is blank
        if task.changed(files=shared, prompt=start).size < SHORTEST:
            return request
        mark = SharedStart(_name(tier, task), len(shared), len(start))
        return replace(request, files=(*shared, *rest), shared=mark)


class WarmUp:
    """Calls that start together would each pay to write the cache, so the first goes alone."""

    def __init__(self, stop: Stop) -> None:
        self._stop, self._changed = stop, threading.Condition()
        self._warm: dict[tuple[str, int], bool] = {}

    def call(self, lane: Lane, request: Request, send: Callable[[], _Sent]) -> _Sent:
        bills_by_token = lane.provider.base_url and lane.model.cost_input_per_mtok
        if not (request.shared and bills_by_token):
            return send()
        key = (lane.name, request.shared.name)
        with self._changed:
            while self._warm.get(key) is False and not self._stop.requested:
                self._changed.wait(0.1)
            is_first = key not in self._warm
            self._warm.setdefault(key, False)
        if not is_first:
            return send()
        ran = False
        try:
            sent = send()
            ran = isinstance(sent, Reply) and not goes_sideways(sent.failure)
            return sent
        finally:
            with self._changed:
                del self._warm[key]
                self._warm |= {key: True} if ran else {}
                self._changed.notify_all()


def _name(tier: str, task: Task) -> int:
    return hash((tier, task.system, task.examples))
