"""Anthropic's batch service. A batch has no name, so a lost one is known only by its results."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator, Set
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ladder.domain.provider_batches import RemoteBatch
from ladder.lanes.http.batch_service import (
    CLOCK_SLACK_S,
    BatchService,
    BatchState,
    id_in,
    not_run,
    unreadable,
    unsure,
)
from ladder.lanes.messages import Reply, count, dig, number, parse_json, text_of
from ladder.lanes.provider_errors import error_in, read_error, with_evidence
from ladder.support.files import MB

# A request that was sent whole may take this long to show as a batch.
APPEARS_WITHIN_S = 120
_OUTCOMES = ("succeeded", "errored", "canceled", "expired")
_OPENING, _CLOSING = b'{"requests":[', b"]}"


class AnthropicBatches(BatchService):
    MAX_REQUESTS, MAX_BYTES, BATCHES = 100_000, 255 * MB, "/v1/messages/batches"

    def entry(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": custom_id, "params": body}

    def create(self, remote: RemoteBatch, lines: Path, about_to: Callable[[], None]) -> Any:
        size = lines.stat().st_size - 1  # without the last line's end

        class Content:
            """No generator, since it is read again if the key has to be renewed."""

            def __iter__(self) -> Iterator[bytes]:
                yield _OPENING
                with lines.open("rb") as file:
                    while chunk := file.read(min(MB, size - file.tell())):
                        yield chunk.replace(b"\n", b",")
                about_to()  # until its last bytes have gone, the request can create nothing
                yield _CLOSING

        length = {"content-length": str(len(_OPENING) + size + len(_CLOSING))}
        return self._json("POST", self._url(self.BATCHES), content=Content(), headers=length)

    def clean_up(self, remote: RemoteBatch) -> None:
        self._delete(self.BATCHES, remote.remote_id)

    def find(self, remote: RemoteBatch, known: Set[str]) -> str | None:
        looked_at, running = time.time(), []
        for record in self._listed(self.BATCHES, "after_id", limit=1000):
            if _created(record) < remote.sent_at - CLOCK_SLACK_S:
                break
            size = sum(count(record, "request_counts", x) for x in (*_OUTCOMES, "processing"))
            if size != remote.requests or id_in(record) in known:
                continue
            if dig(record, "processing_status") != "ended":
                running.append(id_in(record))
            elif self._has_results_of(remote, record):
                return id_in(record)
        if running:
            raise unsure(f"it may be {' or '.join(running)}, whose results will show once it ends")
        if looked_at < remote.sent_at + APPEARS_WITHIN_S:
            raise unsure(f"it is not listed, but may be within {APPEARS_WITHIN_S} s of being sent")
        return None

    def state(self, remote: RemoteBatch) -> BatchState:
        record = self._json("GET", self._url(self.BATCHES, remote.remote_id))
        counts = record.get("request_counts")
        return BatchState(
            record.get("processing_status") == "ended",
            sum(count(counts, outcome) for outcome in _OUTCOMES),
            None if number(dig(counts, "succeeded")) is None else count(counts, "succeeded"),
            [self._results_url(record, remote.remote_id)],
            "the batch ended",
        )

    def succeeded(self, result: Any) -> bool:
        return bool(dig(result, "result", "type") == "succeeded")

    def read(self, result: Any) -> Reply | None:
        outcome = dig(result, "result", "type")
        if outcome == "succeeded":
            return self._driver.read_response(200, json.dumps(dig(result, "result", "message")), {})
        if outcome == "errored":
            error = dig(result, "result", "error")
            return with_evidence(read_error(error_in(error) or error), json.dumps(error))
        return not_run("the batch expired or was cancelled") if outcome in _OUTCOMES else None

    def _results_url(self, record: Any, name: str | None) -> str:
        """The key goes with the request, so it must stay on the registry's host."""
        usual, given = self._url(self.BATCHES, name, "results"), text_of(dig(record, "results_url"))
        return given if given.startswith("{}://{}/".format(*urlsplit(usual))) else usual

    def _has_results_of(self, remote: RemoteBatch, record: Any) -> bool:
        with tempfile.TemporaryFile() as file:
            self.download(self._results_url(record, id_in(record)), file)
            file.seek(0)
            results = (parse_json(line.decode(errors="replace")) for line in file)
            if not (name := next(filter(None, (dig(x, "custom_id") for x in results)), None)):
                raise unsure(f"it may be {id_in(record)}, whose results cannot be read")
            return remote.dispatch_in(name) is not None


def _created(record: Any) -> float:
    try:
        return datetime.fromisoformat(text_of(dig(record, "created_at"))).timestamp()
    except ValueError:
        raise unreadable(record) from None
