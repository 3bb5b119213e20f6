"""A loopback server that speaks both HTTP protocols from a script, and remembers every request."""

import contextlib
import json
import math
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        content = (self.body.get("messages") or self.body["input"])[-1]["content"]
        return content if isinstance(content, str) else "".join(x.get("text", "") for x in content)


@dataclass
class Raw:
    """A reply byte for byte. A body that is a generator is sent as it is produced."""

    status: int
    body: object = ""
    headers: dict = field(default_factory=lambda: {"content-type": "application/json"})


@dataclass
class Answer:
    """A well-formed completion, in the protocol and the form (stream or plain) that was asked."""

    text: str
    truncated: bool = False
    tokens: tuple = (100, 10)
    cost: float | None = None
    confidence: float | None = None  # sent as logprobs, if they were asked for
    cache: tuple = ()  # of the tokens in: those read from the cache, and those written to it

    def raw(self, seen):
        shapes = {"messages": self._anthropic, "responses": self._responses}
        whole, events = shapes.get(seen.path.rpartition("/")[2], self._openai)(seen)
        if not seen.body.get("stream"):
            return Raw(200, json.dumps(whole))
        return Raw(200, "".join(events), {"content-type": "text/event-stream"})

    def _openai(self, seen):
        finish = "length" if self.truncated else "stop"
        usage = {"prompt_tokens": self.tokens[0], "completion_tokens": self.tokens[1]}
        usage |= {"total_tokens": sum(self.tokens)}
        usage |= {} if self.cost is None else {"cost": self.cost}
        if self.cache:
            details = dict(zip(("cached_tokens", "cache_write_tokens"), self.cache, strict=True))
            usage["prompt_tokens_details"] = details
        chunks = [
            *({"choices": [{"delta": {"content": part}}]} for part in self._halves()),
            {"choices": [{"delta": {}, "finish_reason": finish}], "usage": usage},
        ]
        for chunk in chunks:
            chunk["choices"][0]["index"] = 0
        message = {"role": "assistant", "content": self.text}
        whole = {"id": "chat", "object": "chat.completion", "created": 0, "model": seen.model}
        whole["choices"] = [{"index": 0, "message": message, "finish_reason": finish}]
        if self.confidence is not None and seen.body.get("logprobs"):
            each = math.log(self.confidence) / 2 if self.confidence else -9999
            tokens = [{"token": part, "logprob": each} for part in self._halves()]
            if not tokens[0]["token"]:
                tokens[1]["logprob"] *= 2
            whole["choices"][0]["logprobs"] = {"content": tokens}
            for chunk, token in zip(chunks, tokens, strict=False):
                chunk["choices"][0]["logprobs"] = {"content": [token]}
        events = [f"data: {json.dumps(chunk)}\n\n" for chunk in chunks]
        return whole | {"usage": usage}, [*events, "data: [DONE]\n\n"]

    def _responses(self, seen):
        tokens = []
        if self.confidence is not None and seen.body.get("include"):
            token = {"token": self.text, "bytes": [*self.text.encode()], "top_logprobs": []}
            tokens = [token | {"logprob": math.log(self.confidence)}]
        part = {"type": "output_text", "text": self.text, "annotations": [], "logprobs": tokens}
        status = "incomplete" if self.truncated else "completed"
        message = {"id": "msg", "type": "message", "role": "assistant", "status": status}
        cache = dict(
            zip(("cached_tokens", "cache_write_tokens"), self.cache or (0, 0), strict=True)
        )
        usage = dict(zip(("input_tokens", "output_tokens"), self.tokens, strict=True))
        usage |= {"total_tokens": sum(self.tokens), "input_tokens_details": cache}
        whole = {
            "id": "resp",
            "object": "response",
            "created_at": 0,
            "model": seen.model,
            "parallel_tool_calls": False,
            "tool_choice": "auto",
            "tools": [],
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if self.truncated else None,
            "output": [
                {"id": "thought", "type": "reasoning", "summary": []},
                message | {"content": [part]},
            ],
            "usage": usage | {"output_tokens_details": {"reasoning_tokens": 0}},
        }
        place = {"item_id": "msg", "output_index": 1, "content_index": 0, "logprobs": []}
        events = [
            *({"type": "response.output_text.delta", "delta": x} | place for x in self._halves()),
            {"type": f"response.{status}", "response": whole},
        ]
        numbered = (each | {"sequence_number": at} for at, each in enumerate(events))
        return whole, [f"event: {x['type']}\ndata: {json.dumps(x)}\n\n" for x in numbered]

    def _anthropic(self, seen):
        stop = {"stop_reason": "max_tokens" if self.truncated else "end_turn"}
        usage = {"input_tokens": self.tokens[0], "output_tokens": self.tokens[1]}
        if self.cache:
            usage["cache_read_input_tokens"], usage["cache_creation_input_tokens"] = self.cache
            usage["input_tokens"] -= sum(self.cache)
        deltas = ({"type": "text_delta", "text": part} for part in self._halves())
        events = [
            {"type": "message_start", "message": {"usage": usage | {"output_tokens": 1}}},
            *({"type": "content_block_delta", "delta": delta} for delta in deltas),
            {"type": "message_delta", "delta": stop, "usage": {"output_tokens": self.tokens[1]}},
            {"type": "message_stop"},
        ]
        whole = {"content": [{"type": "text", "text": self.text}], "usage": usage} | stop
        whole |= {"id": "msg", "type": "message", "role": "assistant", "model": seen.model}
        return whole, [f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events]

    def _halves(self):
        return self.text[: len(self.text) // 2], self.text[len(self.text) // 2 :]


def error(status, message="no", code=None, **headers):
    headers = {name.replace("_", "-"): str(value) for name, value in headers.items()}
    body = json.dumps({"error": {"message": message, "code": code}})
    return Raw(status, body, {"content-type": "application/json"} | headers)


def drip(seen):
    """Keep-alives for ever, each of which resets a read timeout."""

    def keep_alives():
        while True:
            yield ": keep-alive\n\n"
            time.sleep(0.02)

    return Raw(200, keep_alives(), {"content-type": "text/event-stream"})


class Held:
    """A reply that waits until the test lets it go."""

    def __init__(self, reply="Paris"):
        self._reply, self._arrivals, self.go = reply, threading.Semaphore(0), threading.Event()

    def __call__(self, seen):
        self._arrivals.release()
        self.go.wait(60)
        return self._reply

    def has_arrived(self):
        return self._arrivals.acquire(timeout=0.01)

    def wait(self, count=1):
        assert all(self._arrivals.acquire(timeout=60) for _ in range(count)), "no request came"


class Server(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen, self._scripts, self._lock = [], {}, threading.Lock()
        self.turn = threading.Lock()  # for scripts that keep count
        self.pages = {}  # by path, the JSON that a GET is given
        self.batches = None  # a `BatchService`, for the tests that have one
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def on(self, model, *replies):
        """Each is a text, a status, an `Answer`, a `Raw` or a function. The last one repeats."""
        self._scripts[model] = list(replies)

    @property
    def models(self):
        return [seen.model for seen in self.seen]

    def reply_to(self, seen):
        with self._lock:
            self.seen.append(seen)
            script = self._scripts.get(seen.model, ["Paris"])
            reply = script.pop(0) if len(script) > 1 else script[0]
        reply = reply(seen) if callable(reply) else reply
        if isinstance(reply, int):
            return error(reply)
        reply = Answer(reply) if isinstance(reply, str) else reply
        return reply.raw(seen) if isinstance(reply, Answer) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # tests kill their clients
            super().handle()

    def do_POST(self):
        size = int(self.headers.get("content-length", 0))
        if len(body := self.rfile.read(size)) < size:
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        if "/batches" in self.path or "/files" in self.path:
            reply = self.server.batches.handle(self.command, self.path, headers, body)
        elif self.command == "GET":
            page = self.server.pages.get(self.path)
            reply = Raw(200, json.dumps(page)) if page else error(404)
        else:
            reply = self.server.reply_to(Seen(self.path, headers, json.loads(body)))
        if reply is None:
            raise ConnectionResetError
        self.send_response_only(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if isinstance(reply.body, str):
            self.send_header("content-length", len(reply.body.encode()))
        else:
            self.send_header("connection", "close")
        self.end_headers()
        for part in [reply.body] if isinstance(reply.body, str) else reply.body:
            self.wfile.write(part.encode())

    do_GET = do_DELETE = do_POST

    def log_message(self, *arguments):
        pass
