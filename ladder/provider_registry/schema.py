"""The shape of a registry file. Rules that span several places are in `invariants`."""

import re
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from ladder.domain.attachments import Kind
from ladder.domain.fields import (
    TAG,
    Amount,
    Count,
    FreeForm,
    Seconds,
    Strict,
    TaskClass,
    Texts,
    as_list,
)

Weight = Literal["minimal", "light", "standard", "strict"]
Demand = Literal["nothing", "check", "grader", "operator"]
Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
Level = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
LEVELS: tuple[Level, ...] = get_args(Level)
Score = Annotated[float, Field(ge=0, le=10)]
HTTP_PROTOCOLS = ("openai", "responses", "anthropic")
VARIABLE = r"\$\{([A-Za-z_]\w*)\}"


def _url(text: str) -> str:
    """One with a variable in it is checked once that is filled in."""
    return text if re.search(VARIABLE, text) else checked_url(text)


def checked_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be a URL that starts with http:// or https://.")
    if parts.password or re.search(r"\s", text):
        raise ValueError("should hold no space or password. Give a key by api_key_env.")
    return text


def _variable(text: str) -> str:
    # The text is not echoed, since the usual mistake is to paste the key itself.
    if not re.fullmatch(r"([A-Za-z_][A-Za-z0-9_]*)?", text):
        raise ValueError("should be the name of an environment variable, with no $ and no key.")
    return text


def checked_header(text: str) -> str:
    if not (text.isascii() and text.isprintable() and text == text.strip()):
        raise ValueError("should be one line of plain ASCII, as it goes into an HTTP header.")
    return text


def _hours(text: str) -> str:
    if not re.fullmatch(r"([01]\d|2[0-3]):[0-5]\d-(([01]\d|2[0-3]):[0-5]\d|24:00)", text):
        raise ValueError("should be a span of UTC time, such as 06:00-10:00.")
    return text


def _tag(text: str) -> str:
    if not re.fullmatch(TAG, text):
        raise ValueError("should be one word. Give each tag a rule of its own.")
    return text.lower()


def _argv(value: object) -> object:
    if isinstance(value, str):
        raise ValueError("should be a list, such as [claude, -p], and never a shell string.")
    return value


def _body(fields: dict[str, object]) -> dict[str, object]:
    reserved = {"model", "messages", "system", "stream", "n", "max_tokens", "max_completion_tokens"}
    if clash := sorted(reserved & fields.keys()):
        raise ValueError(f"cannot set {clash[0]}: ladder sets it, and the budget depends on it.")
    return fields


_Header = Annotated[str, AfterValidator(checked_header)]
_Body = Annotated[FreeForm, AfterValidator(_body)]


class Lenient(Strict):
    """Keeps unknown keys, for `validate-ladder` to warn of: other tools share these files."""

    model_config = ConfigDict(extra="allow", protected_namespaces=())


class Prices(Lenient):
    cost_input_per_mtok: Amount
    cost_output_per_mtok: Amount
    cost_cached_input_per_mtok: Amount | None = None
    cost_cache_write_per_mtok: Amount | None = None
    cost_cache_write_1h_per_mtok: Amount | None = None


class LongPrompt(Prices):
    above_tokens: Count


class OffPeak(Strict):
    multiplier: Annotated[Decimal, Field(ge=0, le=1)]
    peak_hours_utc: Annotated[
        tuple[Annotated[str, AfterValidator(_hours)], ...], BeforeValidator(as_list)
    ]
    peak_days: tuple[Day, ...] = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Model(Prices):
    api_name: str | None = None
    cli_model_arg: str | None = None
    litellm_name: str | None = None
    long_prompt: LongPrompt | None = None
    off_peak: OffPeak | None = None
    max_cost_per_call_usd: Amount | None = None
    max_tokens: Count | None = None
    context_window: Count | None = None
    price_source: str | None = None
    price_checked_at: date | None = None
    dispatch_allowed: bool = True
    supports_json_schema: bool = False
    supports_temperature: bool = True
    supports_logprobs: bool = False
    thinks: bool | None = None
    accepts: Annotated[tuple[Kind, ...], BeforeValidator(as_list)] = ()
    max_image_tokens: Count | None = None
    effort: Level | None = None
    efforts: Annotated[tuple[Level, ...], BeforeValidator(as_list)] = ()
    cache_marks: Literal["cache_control", "breakpoint", "none"] | None = None
    extra_body: _Body = Field(default_factory=dict)
    scores: dict[TaskClass, Score] = Field(default_factory=dict)
    scores_source: str | None = None


PRICE_KEYS = (*Prices.model_fields, "long_prompt", "off_peak")


class BatchApi(Lenient):
    discount: Annotated[Decimal, Field(ge=0, lt=1)]
    max_requests: Count | None = None
    max_bytes: Count | None = None
    max_queued_tokens: Annotated[int, Field(ge=1, le=10**15)] | None = None


class Provider(Lenient):
    protocol: Literal["openai", "responses", "anthropic", "local", "command", "practice"] | None = (
        None
    )
    enabled: bool = True
    api_key_env: Annotated[str, AfterValidator(_variable)] = ""
    api_key_file: str | None = None
    api_key_command: str | None = None
    api_key_ttl_s: Seconds = 1800
    max_concurrency: Count | None = None
    models: dict[str, Model] = Field(default_factory=dict)

    base_url: Annotated[str, AfterValidator(_url)] | None = None
    stream: bool = True
    stream_usage: bool = True
    auth_header: _Header | None = None
    max_tokens_field: str = "max_tokens"
    effort_field: Literal["reasoning_effort", "reasoning", "thinking"] | None = None
    batch_api: BatchApi | None = None
    extra_headers: dict[_Header, _Header] = Field(default_factory=dict)
    extra_body: _Body = Field(default_factory=dict)

    command: Annotated[tuple[str, ...], BeforeValidator(_argv)] = ()
    output: Literal["text", "claude", "codex", "gemini", "kimi", "opencode"] = "text"
    env: dict[str, str] = Field(default_factory=dict)
    pass_env: Texts = ()
    effort_args: Annotated[tuple[str, ...], BeforeValidator(_argv)] = ()


class LaneName(Lenient):
    provider: str
    model: str


class FallbackEntry(LaneName):
    last_resort: bool = False


class TierEntry(LaneName):
    cost_ratio: Amount | None = None
    second_opinion: LaneName | None = None
    fallback: Annotated[tuple[FallbackEntry, ...], BeforeValidator(as_list)] = ()


class Routing(Lenient):
    tier_map: dict[str, TierEntry] = Field(default_factory=dict)
    escalation_order: tuple[str, ...] = ()
    entry_tiers: tuple[str, ...] | None = None
    grader: str | None = None
    min_score: Score = 7.0


class Policy(Strict):
    floor_tier: str | None = None
    retries_per_tier: Annotated[int, Field(ge=0, le=100)] = 1
    max_total_attempts: Count = 4
    cost_ceiling_multiple: Amount | None = Decimal(4)
    max_output_tokens: Count = 8192
    timeout_s: Seconds = 600
    max_wait_s: Annotated[float, Field(ge=0, le=1_000_000, allow_inf_nan=False)] = 30
    max_fallback_cost_ratio: Amount | None = None
    stop_after_rejections: Annotated[int, Field(ge=0, le=1_000_000_000)] | None = None
    guard: Literal["enforce", "warn"] = "enforce"
    max_tool_calls: Count | None = 200
    max_repeated_calls: Count | None = 10


class Budget(Strict):
    per_chain_usd: Amount | None = None
    daily_usd: Amount | None = None
    monthly_usd: Amount | None = None


class Notify(Strict):
    command: str | None = None


class Review(Strict):
    strict_paths: Texts = ()
    minimal: Demand = "nothing"
    light: Demand = "nothing"
    standard: Demand = "nothing"
    strict: Demand = "nothing"

    @property
    def demands(self) -> set[Demand]:
        return {self.minimal, self.light, self.standard, self.strict}


class Constraint(Strict):
    tag: Annotated[str, AfterValidator(_tag)] | None = None
    task_class: TaskClass | None = None
    require: Texts | None = None
    forbid: Texts = ()


class RegistryFile(Strict):
    providers: dict[str, Provider] = Field(default_factory=dict)
    routing: Routing = Field(default_factory=Routing.model_construct)
    policy: Policy = Field(default_factory=Policy.model_construct)
    modes: dict[str, Policy] = Field(default_factory=dict)
    budget: Budget = Field(default_factory=Budget.model_construct)
    notify: Notify = Field(default_factory=Notify.model_construct)
    review: Review = Field(default_factory=Review.model_construct)
    constraints: tuple[Constraint, ...] = ()
