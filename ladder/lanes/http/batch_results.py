"""An ended batch's results, on disk. They come in any order, and may be partial or repeated."""

import os
from pathlib import Path
from typing import Any

from ladder.domain.provider_batches import RemoteBatch
from ladder.escalation import STRIKES_FOR_AN_OUTAGE, Failure
from ladder.lanes.http.batch_service import BatchFault, BatchService, BatchState
from ladder.lanes.messages import Reply, dig, parse_json


class BatchResults:
    def __init__(
        self, service: BatchService, remote: RemoteBatch, state: BatchState, path: Path
    ) -> None:
        self._service, self.remote, self._error = service, remote, state.error
        self._file = path.open("w+b")
        self.fault: BatchFault | None = None
        for url in state.results:
            try:
                service.download(url, self._file)
            except BatchFault as fault:
                self.fault = fault  # the lines that did arrive are still good
            self._file.write(b"\n")
        self._places: dict[str, tuple[int, int]] = {}
        succeeded = self._index()
        # If every billed request is here, one that has no result cost nothing.
        self._whole = not self.fault and state.billed is not None and succeeded >= state.billed
        self.all_failed = not succeeded and remote.requests >= STRIKES_FOR_AN_OUTAGE

    def reply_to(self, dispatch_id: str) -> Reply | None:
        """None if it is not known what became of the request. Safe from any thread."""
        if place := self._places.get(dispatch_id):
            line = os.pread(self._file.fileno(), *place)
            if reply := self._service.read(_parsed(line)):
                return reply
        reason = f"it has no result, and was not billed ({self._error})"
        return Reply(Failure.LANE_DOWN, reason=reason) if self._whole else None

    def close(self) -> None:
        self._file.close()

    def _index(self) -> int:
        """Returns how many requests succeeded. Of repeated results, the first success stands."""
        succeeded: set[str] = set()
        start = self._file.seek(0)
        for line in self._file:
            result = _parsed(line)
            name = self.remote.dispatch_in(dig(result, "custom_id"))
            if name and name not in succeeded:
                self._places[name] = len(line), start
                if self._service.succeeded(result):
                    succeeded.add(name)
            start += len(line)
        return len(succeeded)


def _parsed(line: bytes) -> Any:
    return parse_json(line.decode("utf-8-sig", errors="replace"))
