"""What a lane is asked: the task, and after a failure one block that says what went wrong. Pure."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ladder.checks.text import EXPECTED, GOT
from ladder.domain import labels
from ladder.domain.records import Chain, Dispatch
from ladder.domain.schemas import unwrapped
from ladder.domain.task import Task
from ladder.escalation import Failure, goes_sideways
from ladder.lanes.request import Request
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Policy
from ladder.support.redact import Secrets, shorten

MAX_FEEDBACK_BYTES = 6000
_OPENING = "[router escalation]\nAn earlier answer was not accepted:"
# Pointing back at the task keeps a small model from answering the feedback instead.
_CLOSING = "\nReply with only a new answer to the task at the top."


_DISCARDED = "Its edits were discarded, so the files are as they were at the start."
# In words, since a small model copies a template as it stands.
_EDIT_FORMAT = (
    "Reply with a search-and-replace block for each change. A block has, each on a line of its "
    "own: the file's path; `<<<<<<< SEARCH`; the old lines, copied exactly, or none to create the "
    "file; `=======`; the new lines; and `>>>>>>> REPLACE`."
)
_SHORT = 4
_NOTHING_TO_MEND = (Failure.UNCERTAIN, Failure.UNSUPPORTED_INPUT, Failure.INTERRUPTED)


def request(
    task: Task, policy: Policy, reasons: Sequence[str] = (), folder: Path | None = None
) -> Request:
    # Native schemas must describe an object, and there is room for only one.
    schemas = list(map(unwrapped, task.schemas))
    native = len(schemas) == 1 and schemas[0].get("type") == "object"
    told = [_without_the_answer(reason, task.equals) for reason in reasons]
    ending = f"\n\n{feedback(told, edited=bool(task.repo and not task.read_only))}" if told else ""
    return Request(
        _text_of(task) + ending,
        task.system,
        task.max_tokens or policy.max_output_tokens,
        task.timeout or policy.timeout_s,
        task.temperature,
        schemas[0] if native else None,
        folder,
        agent_prompt=_text_of(task, for_agent=True) + ending if task.write or task.edit else None,
        files=task.files,
        examples=task.examples,
        logprobs=bool(task.choices or task.label_fields) or task.min_confidence is not None,
        short_cap=labels.output_cap(task.choices) if task.choices and not task.max_tokens else None,
        effort=task.effort,
    )


def first_request(
    task: Task, policy: Policy, reasons: Sequence[str] = (), folder: Path | None = None
) -> Request:
    """As `request`, but a label gets a small output cap, so that little money is held for it."""
    usual, fields = request(task, policy, reasons, folder), task.fields
    is_label = task.choices or (fields and len(task.label_fields) == len(fields))
    return replace(usual, is_label=True) if is_label and not task.max_tokens else usual


def with_pictures(request: Request, lane: Lane) -> Request:
    """Just before it is sent, a PDF that the lane cannot take becomes its text and pictures."""
    if "pdf" in lane.accepts or all(x.kind == "image" for x in request.originals):
        return request
    from ladder.documents import parts

    is_pdf = (bool(file.original and file.original.kind == "pdf") for file in request.files)
    files = (
        parts.with_pictures(x) if pdf else [x] for x, pdf in zip(request.files, is_pdf, strict=True)
    )
    return replace(request, files=tuple(file for each in files for file in each))


def _text_of(task: Task, for_agent: bool = False) -> str:
    parts = [task.prompt]
    if task.repo and (rules := "\n".join(f"- {rule}" for rule in _rules_of(task))):
        parts.append(f"The rules of this work:\n{rules}")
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
    if task.edit and not for_agent:
        parts.append(_EDIT_FORMAT)
    for schema in task.schemas:
        shown = json.dumps(unwrapped(schema), ensure_ascii=False)
        parts.append(f"Reply with JSON alone, which must fit this JSON Schema:\n{shown}")
    return "\n\n".join(parts)


def _rules_of(task: Task) -> Iterator[str]:
    yield from (f"A reviewer will check: {criterion}" for criterion in task.rubric)
    yield from (f"This command must pass: {Secrets().scrub(command)}" for command in task.check)
    yield from (f"This file must exist: {path}" for path in task.file_exists)
    if task.edit:
        yield f"Change or create only files that match: {', '.join(task.edit)}"
    if task.protect:
        yield f"Do not change, add or remove anything that matches: {', '.join(task.protect)}"
    if task.read_only:
        yield "Do not change any file."


def _without_the_answer(reason: str, expected: Sequence[str]) -> str:
    """A model that is told what `--equals` wants has only to repeat it."""
    if reason.startswith(EXPECTED):
        reason = f"it is not the expected answer: {reason.rpartition(GOT)[2]}"
    for text in filter(None, map(str.strip, expected)):
        forms = "|".join(map(re.escape, (text, repr(text)[1:-1])))
        # A short one also occurs by chance: inside a word, or as an exit code.
        alone = rf"(?<!\w)(?<!exited )(?:{forms})(?!\w)"
        reason = re.sub(alone if len(text) < _SHORT else forms, "[withheld]", reason)
    return reason


def feedback(reasons: Sequence[str], edited: bool = False) -> str:
    closing = f"\n{_DISCARDED}{_CLOSING}" if edited else _CLOSING
    # A check can echo the prompt, and the model must find one block and not two.
    listed = "\n".join(f"- {reason}" for reason in reasons).replace("[router escalation]", "")
    room = limit = MAX_FEEDBACK_BYTES - len(_OPENING + closing) - 4
    while len((cut := shorten(listed, limit)).encode()) > room:
        limit //= 2
    return f"{_OPENING}\n{cut}\n{closing}"


def latest_reasons(chain: Chain, dispatch: Dispatch) -> tuple[str, ...]:
    """The feedback for the next attempt. Outages and stops are skipped: a model can't mend them."""
    for attempt in reversed(chain.attempts_of(dispatch)):
        if attempt.counts and attempt.failure:
            return attempt.reasons
    if dispatch.reference or dispatch.cause in _NOTHING_TO_MEND:
        return ()  # nothing was found wrong, or the answer must owe nothing to the earlier one
    if goes_sideways(dispatch.cause):
        return latest_reasons(chain, chain.dispatch(dispatch.parent_id)) or dispatch.cause_reasons
    return dispatch.cause_reasons
