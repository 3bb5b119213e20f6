"""The child process of the embedded lane. It catches every error, to pass it on as data."""

import contextlib
import importlib
import json
import os
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

_FILES = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"]


def fetch(name: str, download: bool) -> int:
    """Prints the megabytes so far once a second, and last the model's folder or the error."""
    from huggingface_hub import constants, snapshot_download

    blobs = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "blobs")
    try:
        fetching = ThreadPoolExecutor().submit(
            snapshot_download,
            name,
            allow_patterns=_FILES,
            ignore_patterns=["*/*"],
            local_files_only=not download,
        )
        while wait([fetching], timeout=1).not_done:
            with contextlib.suppress(FileNotFoundError):  # a finished file is renamed
                print(sum(file.stat().st_size for file in blobs.iterdir()) // 10**6, flush=True)
        folder = fetching.result()
    except Exception as error:
        print(type(error).__name__, *str(error).splitlines()[:1])
        return 1
    print(folder)
    # An interrupted download leaves the small files and lacks the weights.
    return 0 if any(Path(folder).glob("*.safetensors")) else 1


def serve() -> None:
    # mistralrs logs to stdout, so answers go out on a copy of it and the logs to stderr.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    mistralrs = importlib.import_module("mistralrs")  # its stubs do not match it

    runner = None

    def say(data: object) -> None:
        print(json.dumps(data), file=answers, flush=True)

    for line in sys.stdin:
        question = json.loads(line)
        try:
            kind = mistralrs.Which.MultimodalPlain if question["sees"] else mistralrs.Which.Plain
            runner = runner or mistralrs.Runner(kind(question["folder"]), token_source="none")
            response = runner.send_chat_completion_request(_request(mistralrs, question))
            answer = _streamed(response, say) if question["stream"] else _whole(response)
        except Exception as error:
            answer = {"error" if runner else "unloadable": str(error)}
        say(answer)


def _request(mistralrs: Any, question: dict[str, Any]) -> Any:
    schema = question["schema"]
    return mistralrs.ChatCompletionRequest(
        model="default",
        messages=question["messages"],
        max_tokens=question["max_tokens"],
        temperature=question["temperature"],
        logprobs=bool(question["top_logprobs"]),
        top_logprobs=question["top_logprobs"],
        reasoning_effort=question["effort"],
        grammar=json.dumps(schema) if schema else None,
        grammar_type="json_schema" if schema else None,
        stream=question["stream"],
    )


def _streamed(chunks: Any, say: Callable[[str], None]) -> dict[str, Any]:
    text, ending, usage = "", "error", None
    for chunk in chunks:
        choice = chunk.choices[0]
        say(piece := choice.delta.content or "")
        text, ending, usage = text + piece, choice.finish_reason or ending, chunk.usage or usage
    return _completion({"message": {"content": text}, "finish_reason": ending}, usage)


def _whole(response: Any) -> dict[str, Any]:
    choice = response.choices[0]
    tokens = [
        {
            "token": token.token,
            "bytes": list(token.bytes or b""),
            "logprob": token.logprob,
            "top_logprobs": [{"token": x.bytes, "logprob": x.logprob} for x in token.top_logprobs],
        }
        for token in (choice.logprobs.content or () if choice.logprobs else ())
    ]
    ending = {"finish_reason": choice.finish_reason, "logprobs": {"content": tokens}}
    return _completion({"message": {"content": choice.message.content}, **ending}, response.usage)


def _completion(choice: dict[str, Any], usage: Any) -> dict[str, Any]:
    counts = {name: getattr(usage, name, 0) for name in ("prompt_tokens", "completion_tokens")}
    return {"choices": [choice], "usage": counts}


if __name__ == "__main__":
    if sys.argv[1] == "serve":
        serve()
    else:
        sys.exit(fetch(sys.argv[2], download=sys.argv[1] == "fetch"))
