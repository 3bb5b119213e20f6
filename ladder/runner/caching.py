"""Prompt caching: what the tasks of a run begin with, and one call that warms the cache first."""

import os
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from ladder.domain.task import Task
from ladder.escalation import goes_sideways
from ladder.lanes.messages import Reply
from ladder.lanes.request import CachePrefix, Request
from ladder.plans.quotes import SHORTEST_CACHED
from ladder.provider_registry.registry import Lane
from ladder.support.stop import Stop

_MOST_GROUPS = 100  # each holds a prompt in memory
_Sent = TypeVar("_Sent")


@dataclass(eq=False)
class _SharedStart:
    files: list[tuple[str, str]]  # the identities of those that every task has
    prompt: str
    tasks: int = 0


class CachePrefixes:
    """Add every task that will be sent, before the first is."""

    def __init__(self) -> None:
        # By system text and examples, and more narrowly by the opening of the prompt as well.
        self._groups: tuple[dict[int, _SharedStart], ...] = ({}, {})

    def add(self, tier: str, task: Task) -> None:
        if task.size < SHORTEST_CACHED:
            return
        own = [file.identity for file in task.files]
        for groups, name in zip(self._groups, _names(tier, task), strict=True):
            if name in groups or len(groups) < _MOST_GROUPS:
                group = groups.setdefault(name, _SharedStart(own, task.prompt))
                group.tasks += 1
                group.files = [each for each in group.files if each in own]
                both = [group.prompt, task.prompt]
                group.prompt = os.path.commonprefix(both)  # noqa: RUF071 - of texts, not of paths

    def marked(self, tier: str, task: Task, request: Request) -> Request:
        """With the shared files first. A start that is sent only once is not worth its write."""
        for groups, name in zip(self._groups, _names(tier, task), strict=True):
            if (group := groups.get(name)) and group.tasks > 1:
                by_identity = {file.identity: file for file in request.files}
                shared = [by_identity[x] for x in dict.fromkeys(group.files) if x in by_identity]
                own = [file for file in request.files if file.identity not in group.files]
                start = _cut(group.prompt, task.prompt, bool(own))
                if task.changed(files=shared, prompt=start).size >= SHORTEST_CACHED:
                    mark = CachePrefix(name, len(shared), len(start))
                    return replace(request, files=(*shared, *own), shared=mark)
        return request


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


def _names(tier: str, task: Task) -> tuple[int, int]:
    wide = hash((tier, task.system, task.examples))
    return wide, hash((wide, task.prompt[:SHORTEST_CACHED]))


def _cut(common: str, prompt: str, has_own_files: bool) -> str:
    """How much of the prompt belongs to the shared start."""
    if has_own_files:  # they will follow it, so it must be worth the move, and end a paragraph
        start = common if common == prompt else common.rpartition("\n\n")[0]
        return start if len(start) >= SHORTEST_CACHED else ""
    start = common.rstrip() if common[-1:].isspace() else re.sub(r"\s\S{0,100}\Z", "", common)
    return start if start.strip() and prompt[len(start) :].strip() else ""  # no part may be blank
