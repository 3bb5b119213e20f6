"""The embedded lane: a model on this machine, in a child process that a deadline can stop."""

import importlib.util
import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Event, Lock

from ladder import processes
from ladder.escalation import Failure
from ladder.lanes import openai
from ladder.lanes.errors import by_phrase
from ladder.lanes.messages import Reply, Request
from ladder.provider_registry.registry import Lane

_WORKER = "ladder.lanes.local_worker"
_DOWNLOAD_S = 6 * 3600


def missing() -> str | None:
    if all(importlib.util.find_spec(name) for name in ("mistralrs", "huggingface_hub")):
        return None
    return "the `local` extra is not installed; in ladder's checkout, run: pip install '.[local]'"


class LocalModels:
    """Keeps the latest model loaded, so that a retry or a batch loads it once."""

    def __init__(self, env: Mapping[str, str], stop: Event, say: Callable[[str], None]) -> None:
        self._env, self._stop, self._say = env, stop, say
        self._lock = Lock()
        self._folders: dict[str, str] = {}
        self._worker = processes.Worker(processes.python(_WORKER, "serve"), env)
        self._loaded: str | None = None

    def call(self, lane: Lane, request: Request) -> Reply:
        with self._lock:
            folder = self._folders.get(lane.name) or self._fetch(lane)
            if isinstance(folder, Reply):
                return folder
            self._folders[lane.name] = folder
            if self._loaded != folder:
                self._worker.close()  # two models may not fit in memory together
                self._loaded = folder
            question = {
                "folder": folder,
                "messages": request.chat,
                "max_tokens": request.max_tokens,
                "temperature": request.temperature,
                "schema": request.schema,
            }
            answer = self._worker.ask(question, request.timeout, self._stop)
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
        return openai.read(answer) or Reply(by_phrase(error) or Failure.UNKNOWN, reason=error)

    def _fetch(self, lane: Lane) -> str | Reply:
        name = lane.api_name
        if name.startswith(("/", ".", "~")):
            folder = lane.folder / os.path.expanduser(name)
            return str(folder) if folder.is_dir() else _down(f"there is no folder {folder}")
        found = self._run("find", name, show=False)
        if found.code and not found.cut:
            self._say(f"Downloading {name} from the Hugging Face hub. This happens once.")
            found = self._run("fetch", name, show=sys.stderr.isatty())
        if found.cut == "stopped":
            return Reply(Failure.INTERRUPTED, reason="ladder was stopped during a download")
        said = found.stdout.strip()
        return said if Path(said).is_absolute() else _down(f"cannot download {name}: {said}")

    def _run(self, action: str, name: str, show: bool) -> processes.Finished:
        return processes.run(
            processes.python(_WORKER, action, name),
            env=self._env,
            timeout=_DOWNLOAD_S,
            stop=self._stop,
            stderr=None if show else subprocess.DEVNULL,
        )

    def close(self) -> None:
        self._worker.close()


def _down(reason: str) -> Reply:
    return Reply(Failure.LANE_DOWN, reason=reason, scope="lasting")
