"""Lanes that are programs: an agent CLI, or anything that reads a prompt and prints an answer."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from ladder.escalation import Failure, goes_sideways
from ladder.lanes import nesting
from ladder.lanes.agents import claude, codex, gemini, kimi, opencode, text
from ladder.lanes.agents.guard import Guard
from ladder.lanes.agents.output import Output
from ladder.lanes.driver import CallContext, Driver
from ladder.lanes.messages import Reply
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane
from ladder.support import processes
from ladder.support.files import MB
from ladder.support.redact import shorten

_READERS = {
    "text": text,
    "claude": claude,
    "codex": codex,
    "gemini": gemini,
    "kimi": kimi,
    "opencode": opencode,
}
# An event stream carries the output of every tool.
_MAX_OUTPUT_BYTES = 64 * MB
_KEPT_EVENTS, _KEPT_STDERR = 200_000, 50_000


def program(lane: Lane) -> str | None:
    """A relative path starts at the registry's folder, never at the work's."""
    name = os.path.expanduser(lane.provider.command[0])
    path = lane.provider.env.get("PATH")
    found = shutil.which(str(lane.folder / name) if "/" in name else name, path=path)
    return found and os.path.abspath(found)


class CommandDriver(Driver):
    retries_by_itself = True

    @classmethod
    def missing_tool(cls, lane: Lane) -> str | None:
        return None if program(lane) else f"{lane.provider.command[0]} is not installed"

    def send(self, lane: Lane, request: Request, context: CallContext) -> Reply:
        reader = _READERS[lane.provider.output]
        guard = Guard(context.policy, reader.tool_calls)
        try:
            finished = self._run(lane, request, context, guard)
        except OSError as error:
            reason = f"cannot run {lane.provider.command[0]}: {error.strerror}"
            return Reply(Failure.TOOL_MISSING, reason=reason)
        reply: Reply = reader.read(Output(finished.code, finished.stdout, finished.stderr))
        reply = reply.but(transcript=self._transcript(finished))
        if finished.cut:
            # What it had reported by then may be over its reservation already.
            spent: dict[str, Any] = {
                "usage": reply.usage,
                "cost_usd": reply.cost_usd,
                "tool_calls": guard.calls,
            }
            spent["transcript"] = reply.transcript
            return _killed(finished.cut, guard, request).but(unreported="all", **spent)
        reply = reply.but(tool_calls=max(reply.tool_calls, guard.calls))
        if guard.cause:
            reply = reply.but(warnings=(f"the guard warns of {lane.name}: {guard.cause}",))
        return _with_estimate(reply, lane)

    def _transcript(self, finished: processes.Finished) -> str:
        def kept(text: str, limit: int) -> str:
            # Scrubbing is slow. The first cut falls in what the second one drops.
            return self._secrets.excerpt(shorten(text, 2 * limit), limit)

        events, stderr = kept(finished.stdout, _KEPT_EVENTS), kept(finished.stderr, _KEPT_STDERR)
        return f"{events}\n[stderr]\n{stderr}" if stderr else events

    def _run(
        self, lane: Lane, request: Request, context: CallContext, guard: Guard
    ) -> processes.Finished:
        prompt = request.as_one_text

        def watch(chunk: bytes) -> bool:
            if context.show and not lane.is_agent:
                context.show(chunk.decode(errors="ignore"))
            return guard.watch(chunk)

        with tempfile.TemporaryDirectory(dir=context.scratch(), ignore_cleanup_errors=True) as own:
            # With no workspace an agent gets an empty folder, so that it edits nothing by surprise.
            (empty := Path(own, "empty")).mkdir()
            (prompt_file := Path(own, "prompt.md")).write_text(prompt, encoding="utf-8")
            folder = str(request.folder or empty)
            inherited = self._secrets.environment() | nesting.mark(context.state)
            return processes.run(
                _argv(lane, prompt_file, request.effort),
                env=inherited | _own_variables(lane) | {"PWD": folder},
                timeout=request.timeout,
                stop=context.stop,
                cwd=folder,
                stdin=prompt,
                stderr=subprocess.PIPE,
                watch=watch,
                limit=_MAX_OUTPUT_BYTES,
            )


def _argv(lane: Lane, prompt_file: Path, effort: str | None) -> list[str]:
    cap = lane.model.max_cost_per_call_usd
    values = {"model": lane.api_name, "prompt_file": str(prompt_file), "max_cost_usd": str(cap)}
    arguments = list(lane.provider.command[1:])
    if effort:
        arguments += [each.replace("{effort}", effort) for each in lane.provider.effort_args]
    takes_a_cap = lane.provider.output == "claude" and cap
    if takes_a_cap and not any(each.startswith("--max-budget-usd") for each in arguments):
        arguments += ["--max-budget-usd", "{max_cost_usd}"]
    placeholder = re.compile(rf"\{{({'|'.join(values)})\}}")
    filled = (placeholder.sub(lambda found: values[found[1]], each) for each in arguments)
    return [program(lane) or lane.provider.command[0], *filled]


def _own_variables(lane: Lane) -> dict[str, str]:
    provider = lane.provider
    passed = {name: os.environ[name] for name in provider.pass_env if name in os.environ}
    key = {provider.api_key_env: lane.credential.latest.value} if provider.api_key_env else {}
    return passed | provider.env | key


def _killed(cut: processes.Cut, guard: Guard, request: Request) -> Reply:
    if cut == "stopped":
        return Reply(Failure.INTERRUPTED, reason="ladder was stopped mid-call")
    if cut == "timeout":
        return Reply(Failure.TIMEOUT, reason=f"killed at the deadline of {request.timeout:g} s")
    cause = guard.cause if cut == "watcher" else f"over {_MAX_OUTPUT_BYTES // MB} MB of output"
    return Reply(Failure.MODEL_ERROR, reason=f"killed by the guard: {cause}")


def _with_estimate(reply: Reply, lane: Lane) -> Reply:
    """Unreported work is charged in full: an agent's last words say nothing of what it used."""
    turned_away = goes_sideways(reply.failure) and not reply.tool_calls
    if reply.usage or reply.cost_usd is not None or turned_away:
        return reply
    return reply.but(unreported="seen" if lane.model.max_cost_per_call_usd is None else "all")
