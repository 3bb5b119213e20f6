"""What goes to a lane, in no protocol's terms."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ladder.domain.attachments import Attachment, Example, Original
from ladder.domain.fences import in_fence
from ladder.provider_registry.registry import Lane
from ladder.provider_registry.schema import Level
from ladder.support.redact import Secrets

HOLDS_A_KEY = (
    "the task holds one of the registry's API keys, or the ledger's password, so it was not sent. "
    "Remove that from the prompt, the row or the file"
)

# In recorded replies of thinking models, the longest short answer took 752 tokens.
LABEL_CAP = 1024
_HIGH_EFFORTS = ("high", "xhigh", "max")
_LEAST_FOR_RESPONSES = 16

# Chat templates wrap each message in a few tokens of their own.
_TEMPLATE_TOKENS = 32
_TOKENS_PER_TURN = 8


@dataclass(frozen=True)
class CachePrefix:
    """What other requests of the run begin with too: the system text, the examples, and this."""

    name: int
    files: int = 0
    characters: int = 0  # of the prompt, which then go before the other files


@dataclass(frozen=True)
class Request:
    prompt: str
    system: str | None
    max_tokens: int
    timeout: float
    temperature: float | None = None
    schema: dict[str, Any] | None = None  # for a lane that can enforce it; the prompt has it too
    folder: Path | None = None  # where a command lane works
    agent_prompt: str | None = None  # for a lane that edits files itself, if it needs other words
    files: tuple[Attachment, ...] = ()  # they go before the prompt
    examples: tuple[Example, ...] = ()
    logprobs: bool = False
    short_cap: int | None = None  # enough for a model that does not think first
    is_label: bool = False  # so a model that thinks first needs only `LABEL_CAP`
    effort: Level | None = None
    shared: CachePrefix | None = None

    def fitted(self, lane: Lane) -> "Request":
        """Without what the lane's model would refuse. Fitting it again changes nothing."""
        model, thinks = lane.model, lane.is_made_to_think(self.effort)
        short_cap = self.short_cap if model.thinks is False and not thinks else None
        is_brief = lane.thinks(self.effort) and lane.effort_for(self.effort) not in _HIGH_EFFORTS
        short_cap = LABEL_CAP if self.is_label and is_brief else short_cap
        if short_cap and lane.provider.protocol == "responses":
            short_cap = max(short_cap, _LEAST_FOR_RESPONSES)
        takes_temperature = lane.takes_temperature and not (thinks and model.effort == "none")
        request = self._with(
            prompt=(lane.is_agent and self.agent_prompt) or self.prompt,
            max_tokens=min(filter(None, (self.max_tokens, model.max_tokens, short_cap))),
            schema=self.schema if model.supports_json_schema else None,
            temperature=self.temperature if takes_temperature else None,
            files=tuple(
                _as_taken_by(lane, x) for x in self.files if not (x.implied and lane.is_agent)
            ),
            logprobs=self.logprobs and lane.gives_logprobs(self.effort),
            effort=lane.effort_for(self.effort),
        )
        if window := model.context_window:
            return request._with(max_tokens=min(request.max_tokens, request._room_in(window)))
        return request

    def has_the_label_cap(self, lane: Lane) -> bool:
        """If its answer is then cut off, it is asked once more with the usual cap."""
        usual = self._with(is_label=False)
        return self.is_label and self.fitted(lane).max_tokens < usual.fitted(lane).max_tokens

    def _with(self, **fields: Any) -> "Request":
        changed = {name: x for name, x in fields.items() if x != getattr(self, name)}
        return replace(self, **changed) if changed else self

    def _room_in(self, window: int) -> int:
        """Many servers refuse a request whose prompt and output cap together pass the window."""
        if self.size <= window // 2:
            return window - self.size
        # A token for each byte would leave too little here, so take a cautious estimate.
        return max(min(window - self.size // 3, window // 2), (window - self.size // 4) // 2, 1)

    @cached_property
    def size(self) -> int:
        """Bytes of text, which no tokenizer turns into more tokens."""
        schema = json.dumps(self.schema) if self.schema else ""
        turns = 2 * len(self.examples) + len(self.originals)
        return len(f"{self.text}{schema}".encode()) + _TEMPLATE_TOKENS + turns * _TOKENS_PER_TURN

    def holds_a_key(self, secrets: Secrets) -> bool:
        """In its text, its schema, or the text of a PDF that is sent whole."""
        whole = (file.content for file in self.files if file.original)
        return any(map(secrets.has_a_real_key, (self.text, str(self.schema or ""), *whole)))

    @property
    def originals(self) -> list[Original]:
        return [file.original for file in self.files if file.original]

    @property
    def text(self) -> str:
        examples = "".join(each.input + each.output for each in self.examples)
        return f"{self.system or ''}{examples}{self.last_turn}"

    @property
    def halves(self) -> tuple[list[Attachment | str], list[Attachment | str]]:
        """The last turn's files and text: those that other requests share, and its own."""
        files, characters = (self.shared.files, self.shared.characters) if self.shared else (0, 0)
        own, start = self.files[files:], self.prompt[:characters]
        gap = "\n\n" if start and own else ""
        return [*self.files[:files], start + gap], [*own, self.prompt[characters:]]

    @property
    def last_turn(self) -> str:
        pieces = (piece for half in self.halves for piece in half)
        return "".join(x if isinstance(x, str) else text_for(x) for x in pieces)

    @property
    def as_one_text(self) -> str:
        """For a reader that has no turns: a program, or the grader."""
        examples = (
            f"Example input:\n{x.input}\n\nExample output:\n{x.output}" for x in self.examples
        )
        return "\n\n".join(filter(None, (self.system, *examples, self.last_turn)))


def text_for(file: Attachment) -> str:
    """The file's text or, if its original is sent, only its name."""
    return f"{file.label}:\n" if file.original else f"{file.label}:\n{in_fence(file.content)}\n\n"


def _as_taken_by(lane: Lane, file: Attachment) -> Attachment:
    is_pictured = file.needs_vision and "image" in lane.accepts  # see `prompts.with_pictures`
    if not file.original or file.original.kind in lane.accepts or is_pictured:
        return file
    return Attachment(path=file.label, content=file.content or "(this file cannot be shown to you)")
