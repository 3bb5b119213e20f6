"""What a lane is asked: the task, and after a failure one block that says what went wrong. Pure."""

import json
from collections.abc import Sequence
from pathlib import Path

from ladder.domain import labels
from ladder.domain.records import Chain, Dispatch
from ladder.domain.schemas import unwrapped
from ladder.domain.task import Task
from ladder.escalation import Failure, goes_sideways
from ladder.lanes.request import Request
from ladder.provider_registry.schema import Policy
from ladder.support.redact import shorten

MAX_FEEDBACK_BYTES = 6000
_OPENING = "[router escalation]\nAn earlier answer was not accepted:"
# Pointing back at the task keeps a small model from answering the feedback instead.
_CLOSING = "\nReply with only a new answer to the task at the top."


def request(
    task: Task, policy: Policy, reasons: Sequence[str] = (), folder: Path | None = None
) -> Request:
    # Native schemas must describe an object, and there is room for only one.
    schemas = list(map(unwrapped, task.schemas))
    native = len(schemas) == 1 and schemas[0].get("type") == "object"
    ending = f"\n\n{feedback(reasons)}" if reasons else ""
    return Request(
        _text_of(task) + ending,
        task.system,
        task.max_tokens or policy.max_output_tokens,
        task.timeout or policy.timeout_s,
        task.temperature,
        schemas[0] if native else None,
        folder,
        agent_prompt=_text_of(task, for_agent=True) + ending if task.write else None,
        files=task.files,
        examples=task.examples,
        logprobs=bool(task.choices) or task.min_confidence is not None,
        short_cap=labels.output_cap(task.choices) if task.choices and not task.max_tokens else None,
        effort=task.effort,
    )


def _text_of(task: Task, for_agent: bool = False) -> str:
    parts = [task.prompt]
    if task.choices:
        listed = "\n".join(task.choices)
        parts.append(f"Reply with exactly one of these labels, and nothing else:\n{listed}")
    if task.write and for_agent:
        parts.append(f"Write the result to {task.write} yourself. Your reply is not saved.")
    elif task.write:
        fence = ", fenced by four backticks" if task.write.lower().endswith(".md") else ""
        parts.append(
            f"Reply with the whole new content of {task.write} in one fenced code block{fence}."
        )
    for schema in task.schemas:
        shown = json.dumps(unwrapped(schema), ensure_ascii=False)
        parts.append(f"Reply with JSON alone, which must fit this JSON Schema:\n{shown}")
    return "\n\n".join(parts)


def feedback(reasons: Sequence[str]) -> str:
    # A check can echo the prompt, and the model must find one block and not two.
    listed = "\n".join(f"- {reason}" for reason in reasons).replace("[router escalation]", "")
    room = limit = MAX_FEEDBACK_BYTES - len(_OPENING + _CLOSING) - 4
    while len((cut := shorten(listed, limit)).encode()) > room:
        limit //= 2
    return f"{_OPENING}\n{cut}\n{_CLOSING}"


def latest_reasons(chain: Chain, dispatch: Dispatch) -> tuple[str, ...]:
    """The feedback for the next attempt. Outages and stops are skipped: a model can't mend them."""
    for attempt in reversed(chain.attempts_of(dispatch)):
        if attempt.counts and attempt.failure:
            return attempt.reasons
    if dispatch.reference or dispatch.cause in (Failure.UNCERTAIN, Failure.UNSUPPORTED_INPUT):
        return ()  # nothing was found wrong, or the answer must owe nothing to the earlier one
    if goes_sideways(dispatch.cause):
        return latest_reasons(chain, chain.dispatch(dispatch.parent_id)) or dispatch.cause_reasons
    return dispatch.cause_reasons
