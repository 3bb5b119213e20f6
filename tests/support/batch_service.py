"""Both providers' batch endpoints, for the loopback server, whose script gives the answers."""

import email.parser
import email.policy
import itertools
import json
import random
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from urllib.parse import parse_qsl, urlsplit

from tests.support.server import Raw, Seen, error

_NUMBERS = itertools.count(1000)  # no two services give one id, as no two providers would
_ERROR_TYPES = {400: "invalid_request_error", 429: "rate_limit_error"}


@dataclass
class Batch:
    id: str
    requests: list
    order: dict | None  # OpenAI's, with the file and the metadata
    created: float = field(default_factory=time.time)
    ending: str | None = None
    results: list = field(default_factory=list)
    succeeded: int = 0
    errored: int = 0
    files: dict = field(default_factory=dict)


def use_batches(ladder, server, protocol="openai", **limits):
    """Gives every `acme` model a batch service, in this protocol."""
    url = f"{server.url}/v1" if protocol != "anthropic" else server.url
    provider = {"protocol": protocol, "base_url": url, "batch_api": {"discount": 0.5} | limits}
    ladder.configure(providers={"acme": provider})
    server.batches = BatchService(server)
    return server.batches


class BatchService:
    def __init__(self, server):
        self._server, self._lock = server, threading.RLock()
        self.before_replying = lambda: None
        self.batches, self.files, self.ends_at_once, self.page = {}, {}, False, 100
        self.mangle = lambda lines: lines  # applied to each file of results
        self._faults, self.deleted = [], set()
        self.most_requests = None  # a larger batch fails as too large for the queue

    def fail(self, request, reply=None, *, acts=False):
        """The next such request gets this reply, or none at all. With `acts` it is still done."""
        self._faults.append((request, reply, acts))

    def end(self, ending="completed", run=None, only=None):
        """Ends every batch, or `only` one. Just its first `run` requests are answered."""
        with self._lock:
            for name in [only] if only else self.batches:
                self._end(self.batches[name], ending, run)

    def handle(self, method, target, headers, body):
        url = urlsplit(target)
        request = f"{method} {url.path.removeprefix('/v1').removeprefix('/messages')}"
        if "acme-test-key" not in headers.get("authorization", headers.get("x-api-key", "")):
            return error(401)
        with self._lock:
            fault = next((x for x in self._faults if re.fullmatch(x[0], request)), None)
            if not fault or fault[2]:
                query, is_openai = dict(parse_qsl(url.query)), "/messages" not in url.path
                data = self._route(request, query, is_openai, headers, body)
            if fault:
                self._faults.remove(fault)
                return fault[1]
        self.before_replying()
        return data if isinstance(data, Raw) else Raw(200, json.dumps(data))

    def _route(self, request, query, is_openai, headers, body):
        match re.split("[ /]+", request):
            case ["POST", "files"]:
                return self._upload(headers["content-type"], body)
            case ["GET", "files"]:
                return self._page([record for record, _ in self.files.values()], query)
            case ["GET", "files", name, "content"] if name in self.files:
                return Raw(200, self.files[name][1])
            case ["DELETE", "files", name] if self.files.pop(name, None):
                return {"id": name, "object": "file", "deleted": True}
            case ["POST", "batches"]:
                return self._create(json.loads(body), is_openai)
            case ["GET", "batches"]:
                return self._page(list(map(self._record, self.batches.values())), query)
            case ["GET", "batches", name] if name in self.batches:
                return self._record(self.batches[name])
            case ["POST", "batches", name, "cancel"]:
                self._end(self.batches[name], "cancelled", run=1)
                return self._record(self.batches[name])
            case ["DELETE", "batches", name] if self.batches[name].ending:
                self.deleted.add(name)
                return {"id": name, "type": "message_batch_deleted"}
            case ["DELETE", "batches", _]:
                return error(400, "It has not ended")
            case ["GET", "batches", name, "results"] if self.batches[name].ending:
                return Raw(200, self._lines(self.batches[name].results))
        return error(404, "No such object")

    def _upload(self, content_type, body):
        parser = email.parser.BytesParser(policy=email.policy.HTTP)
        form = parser.parsebytes(f"content-type: {content_type}\r\n\r\n".encode() + body)
        parts = {x.get_param("name", header="content-disposition"): x for x in form.iter_parts()}
        purpose, text = (parts[x].get_payload(decode=True).decode() for x in ("purpose", "file"))
        return self._keep(parts["file"].get_filename(), purpose, text)

    def _keep(self, name, purpose, text):
        record = {"id": f"file-{next(_NUMBERS)}", "object": "file", "bytes": len(text)}
        record |= {"created_at": 0, "filename": name, "purpose": purpose, "status": "processed"}
        self.files[record["id"]] = record, text
        return record

    def _create(self, order, is_openai):
        if is_openai and order["input_file_id"] not in self.files:
            return error(400, "No such file")
        text = self.files[order["input_file_id"]][1] if is_openai else ""
        requests = order.get("requests") or list(map(json.loads, text.strip().split("\n")))
        batch = Batch(f"batch_{next(_NUMBERS)}", requests, order if is_openai else None)
        self.batches[batch.id] = batch
        record = self._record(batch)
        if self.most_requests and len(requests) > self.most_requests:
            self._end(batch, "failed", None)
        if self.ends_at_once:
            self._end(batch, "completed", None)
        return record

    def _end(self, batch, ending, run):
        if batch.ending:
            return
        result = self._openai_result if batch.order else self._anthropic_result
        path = batch.order["endpoint"] if batch.order else "/v1/messages"
        good, bad = [], []
        for at, request in enumerate(batch.requests if ending != "failed" else ()):
            seen = Seen(path, {}, request.get("body") or request["params"])
            raw = self._server.reply_to(seen) if run is None or at < run else None
            line = {"custom_id": request["custom_id"]} | result(raw, ending)
            (good if raw and raw.status == 200 else bad).append(line)
            batch.errored += bool(raw and raw.status != 200)
        batch.ending, batch.succeeded, batch.results = ending, len(good), good + bad
        for name, lines in (("output_file_id", good), ("error_file_id", bad)):
            if batch.order and lines:
                batch.files[name] = self._keep(name, "batch_output", self._lines(lines))["id"]

    def _lines(self, results):
        lines = [json.dumps(each) for each in random.Random(0).sample(results, len(results))]
        return "".join(f"{line}\n" for line in self.mangle(lines))

    def _openai_result(self, raw, ending):
        if not raw:
            return {"response": None, "error": {"code": f"batch_{ending}", "message": "Not run"}}
        return {
            "response": {"status_code": raw.status, "body": json.loads(raw.body)},
            "error": None,
        }

    def _anthropic_result(self, raw, ending):
        if not raw:
            return {"result": {"type": ending.replace("ll", "l")}}
        if raw.status == 200:
            return {"result": {"type": "succeeded", "message": json.loads(raw.body)}}
        inner = {"type": _ERROR_TYPES.get(raw.status, "api_error"), "message": "no"}
        return {"result": {"type": "errored", "error": {"type": "error", "error": inner}}}

    def _page(self, records, query):
        records, after = records[::-1], query.get("after") or query.get("after_id")
        start = [each["id"] for each in records].index(after) + 1 if after else 0
        data = records[start : start + self.page]
        ends = {"first_id": data[0]["id"], "last_id": data[-1]["id"]} if data else {}
        return {"object": "list", "data": data, "has_more": start + self.page < len(records)} | ends

    def _record(self, batch):
        total, done = len(batch.requests), batch.succeeded
        if batch.order:
            counts = {"total": total, "completed": done, "failed": len(batch.results) - done}
            errors = [{"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}]
            return (
                batch.order
                | batch.files
                | {
                    "id": batch.id,
                    "object": "batch",
                    "created_at": int(batch.created),
                    "status": batch.ending or "in_progress",
                    "request_counts": counts,
                    "errors": {"data": errors} if batch.ending == "failed" else None,
                }
            )
        rest = {None: "processing", "cancelled": "canceled"}.get(batch.ending, "expired")
        counts = dict.fromkeys(("processing", "canceled", "expired"), 0)
        counts |= {"succeeded": done, "errored": batch.errored, rest: total - done - batch.errored}
        created = datetime.fromtimestamp(batch.created, UTC).isoformat()
        return {
            "id": batch.id,
            "type": "message_batch",
            "created_at": created,
            "expires_at": created,
            "processing_status": "ended" if batch.ending else "in_progress",
            "request_counts": counts,
            "results_url": batch.ending
            and f"{self._server.url}/v1/messages/batches/{batch.id}/results",
        }
