"""OpenAI's batch service: a file of requests is uploaded, and a batch is made from it."""

import json
from collections.abc import Callable, Set
from itertools import islice
from pathlib import Path
from typing import Any

from ladder.domain.provider_batches import RemoteBatch
from ladder.lanes.http.batch_service import (
    QUEUE_IS_FULL,
    BatchFault,
    BatchService,
    BatchState,
    id_in,
    not_run,
)
from ladder.lanes.messages import Reply, count, dig, items, number, text_of
from ladder.lanes.provider_errors import read_error, with_evidence
from ladder.support.files import MB

_ENDS = ("completed", "failed", "expired", "cancelled")
_NOT_RUN = ("batch_expired", "batch_cancelled", "batch_canceled")
_RESULT_FILES = ("output_file_id", "error_file_id")


class OpenAIBatches(BatchService):
    MAX_REQUESTS, MAX_BYTES, BATCHES = 50_000, 200 * MB, "/batches"

    @property
    def _endpoint(self) -> str:
        return f"/v1{self._driver.PATH}"

    def entry(self, custom_id: str, body: dict[str, Any]) -> dict[str, Any]:
        return {"custom_id": custom_id, "method": "POST", "url": self._endpoint, "body": body}

    def create(self, remote: RemoteBatch, lines: Path, about_to: Callable[[], None]) -> Any:
        with lines.open("rb") as file:
            form = {"file": (_file_name(remote), file, "application/jsonl")}
            upload = self._json("POST", self._url("/files"), data={"purpose": "batch"}, files=form)
        remote.file_id = id_in(upload)
        about_to()
        order = {
            "input_file_id": remote.file_id,
            "endpoint": self._endpoint,
            "completion_window": "24h",
            "metadata": {"ladder": remote.token},
        }
        return self._json("POST", self._url(self.BATCHES), content=json.dumps(order).encode())

    def find(self, remote: RemoteBatch, known: Set[str]) -> str | None:
        if found := self._look_for(remote):
            return found
        # Our request may still be on its way. With its file gone, it can start no work.
        self._delete("/files", remote.file_id)
        return self._look_for(remote)

    def state(self, remote: RemoteBatch) -> BatchState:
        record = self._record(remote)
        status, counts = record.get("status"), record.get("request_counts")
        files = filter(None, map(record.get, _RESULT_FILES))
        errors = (text_of(dig(each, "message")) for each in items(dig(record, "errors", "data")))
        completed = count(counts, "completed")
        counted = number(dig(counts, "completed")) is not None or status == "failed"
        return BatchState(
            status in _ENDS,
            completed + count(counts, "failed"),
            completed if counted else None,
            [self._url("/files", name, "content") for name in files],
            f"the batch ended as {status}: {'; '.join(islice(errors, 3))}".rstrip(": "),
            QUEUE_IS_FULL in str(record.get("errors")),
        )

    def succeeded(self, result: Any) -> bool:
        return 200 <= count(result, "response", "status_code") < 300

    def read(self, result: Any) -> Reply | None:
        error, status = dig(result, "error"), count(result, "response", "status_code")
        if dig(error, "code") in _NOT_RUN:
            return not_run("the batch expired or was cancelled")
        if status:
            body = dig(result, "response", "body") or {"error": error}
            return self._driver.read_response(status, json.dumps(body), {})
        return with_evidence(read_error(error), json.dumps(error)) if error else None

    def clean_up(self, remote: RemoteBatch) -> None:
        names = [remote.file_id]
        try:
            if remote.remote_id:
                names += map(self._record(remote).get, _RESULT_FILES)
            elif not remote.file_id:  # an upload may have ended unheard
                files = self._listed("/files", "after", purpose="batch")
                names += (id_in(x) for x in files if dig(x, "filename") == _file_name(remote))
        except BatchFault as fault:
            if fault.may_pass or fault.status == 401:
                raise
        for name in names:
            self._delete("/files", name)

    def _record(self, remote: RemoteBatch) -> dict[str, Any]:
        return self._json("GET", self._url(self.BATCHES, remote.remote_id))

    def _look_for(self, remote: RemoteBatch) -> str | None:
        for record in self._listed(self.BATCHES, "after", limit=100):
            marked = dig(record, "metadata", "ladder") == remote.token
            if marked or dig(record, "input_file_id") == remote.file_id:
                return id_in(record)
        return None


def _file_name(remote: RemoteBatch) -> str:
    return f"ladder-{remote.token}.jsonl"
