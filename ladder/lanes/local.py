"""The embedded lane: a model on this machine, in a child process that a deadline can stop."""

import importlib.util
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from threading import Lock

from ladder.escalation import Failure
from ladder.lanes.driver import CallContext, Driver
from ladder.lanes.http.openai import TOP_LOGPROBS, part_for, read_completion
from ladder.lanes.messages import Reply
from ladder.lanes.provider_errors import by_phrase
from ladder.lanes.request import Request
from ladder.lanes.turns import turns
from ladder.provider_registry.registry import Lane
from ladder.support import processes
from ladder.support.redact import Secrets
from ladder.support.stop import Stop

_WORKER = "ladder.lanes.local_worker"
_DOWNLOAD_S = 6 * 3600


class LocalDriver(Driver):
    """Keeps the latest model loaded, so that a retry or a batch loads it once."""

    one_call_at_a_time = True

    def __init__(self, secrets: Secrets) -> None:
        super().__init__(secrets)
        self._lock = Lock()
        self._folders: dict[str, str] = {}
        self._worker = processes.Worker(processes.python(_WORKER, "serve"), secrets.environment())
        self._loaded: str | None = None

    @classmethod
    def missing_tool(cls, lane: Lane) -> str | None:
        if all(importlib.util.find_spec(name) for name in ("mistralrs", "huggingface_hub")):
            return None
        return (
            "the `local` extra is not installed; in ladder's checkout, run: pip install '.[local]'"
        )

    def send(self, lane: Lane, request: Request, context: CallContext) -> Reply:
        with self._lock:
            folder = self._folders.get(lane.name) or self._fetch(lane, context)
            if isinstance(folder, Reply):
                return folder
            self._folders[lane.name] = folder
            if self._loaded != folder:
                self._worker.close()  # two models may not fit in memory together
                self._loaded = folder
            question = {
                "folder": folder,
                "sees": "image" in lane.accepts,
                "messages": turns(request, part_for),
                "top_logprobs": TOP_LOGPROBS if request.logprobs else None,
                "effort": request.effort,
                "max_tokens": request.max_tokens,
                "temperature": request.temperature,
                "schema": request.schema,
                "stream": bool(context.show) and not request.logprobs,
            }
            answer = self._worker.ask(question, request.timeout, context.stop, context.show)
        if answer == "stopped":
            return Reply(Failure.INTERRUPTED, reason="ladder was stopped mid-call")
        if answer is None:
            return _down("the model's process died; it may have run out of memory")
        if not isinstance(answer, dict):
            reason = f"no complete answer in {request.timeout:g} s"
            return Reply(Failure.TIMEOUT, reason=reason, unreported="all")
        if "unloadable" in answer:
            return _down(f"cannot load {folder}: {answer['unloadable']}")
        error = answer.get("error", "")
        return read_completion(answer) or Reply(by_phrase(error) or Failure.UNKNOWN, reason=error)

    def close(self) -> None:
        self._worker.close()

    def _fetch(self, lane: Lane, context: CallContext) -> str | Reply:
        name = lane.api_name
        if name.startswith(("/", ".", "~")):
            folder = lane.folder / os.path.expanduser(name)
            return str(folder) if folder.is_dir() else _down(f"there is no folder {folder}")

        def show_megabytes(output: bytes) -> bool:
            if (words := output.split()) and words[-1].isdigit():
                context.progress.working(f"downloading {name}: {int(words[-1]):,} MB")
            return False

        found = self._run("find", name, context.stop, show_megabytes)
        if found.code and not found.cut:
            context.progress.note(
                f"Downloading {name} from the Hugging Face hub. This happens once."
            )
            found = self._run("fetch", name, context.stop, show_megabytes)
        if found.cut == "stopped":
            return Reply(Failure.INTERRUPTED, reason="ladder was stopped during a download")
        said = found.stdout.strip().rpartition("\n")[2]
        return said if Path(said).is_absolute() else _down(f"cannot download {name}: {said}")

    def _run(
        self, action: str, name: str, stop: Stop, watch: Callable[[bytes], bool]
    ) -> processes.Finished:
        return processes.run(
            processes.python(_WORKER, action, name),
            env=self._secrets.environment(),
            timeout=_DOWNLOAD_S,
            stop=stop,
            stderr=subprocess.DEVNULL,
            watch=watch,
        )


def _down(reason: str) -> Reply:
    return Reply(Failure.LANE_DOWN, reason=reason, scope="lasting")
