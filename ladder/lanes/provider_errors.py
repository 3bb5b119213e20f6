"""Reading a provider's error: machine codes first, then specific phrases, the status last.

Only error fields come here, never an answer. "Billing", "quota" and "credits" all occur in
ordinary throttling messages, so no rule rests on one such word.
"""

import re
from collections.abc import Iterator
from typing import Any

from ladder.escalation import Failure
from ladder.lanes.messages import Reply, dig, items, number, parse_json

_CODES = {
    Failure.CREDIT_EXHAUSTED: """insufficient_quota credit_balance_exhausted billing_error
        exceeded_current_quota_error insufficient_balance insufficient_credits payment_required
        billing_hard_limit_reached billing_not_active billing_disabled
        usage_limit_reached arrearage spend_limit_exceeded spend_limit_reached usage_limit_exceeded
        blocked_api_access free_limit 1113""",
    Failure.AUTH_REJECTED: """invalid_api_key api_key_invalid api_key_expired authentication_error
        invalid_authentication invalid_authentication_error incorrect_api_key_error unauthenticated
        authentication_failed organization_on_hold account_deactivated organization_deactivated
        organization_restricted unsupported_country_region_territory login_required""",
    Failure.CONTEXT_OVERFLOW: """context_length_exceeded exceed_context_size_error
        context_window_exceeded string_above_max_length request_too_large
        too_many_prompt_tokens 1261""",
    Failure.MODEL_ERROR: "tool_use_failed json_validate_failed",
    Failure.REFUSED: """content_filter content_policy_violation responsibleaipolicyviolation
        moderation_blocked data_inspection_failed prohibited_content cyber_policy 1301
        content_filtered safety_violation invalid_prompt bio_policy
        misalignment_policy_violation""",
    Failure.LANE_DOWN: """overloaded_error server_is_overloaded model_decommissioned
        model_not_found model_deprecated deploymentnotfound capacity_exceeded no_route
        model_not_available model_not_supported model_not_allowed model_access_denied
        invalid_model unknown_model unsupported_model model_terms_required
        model_permission_blocked_org model_permission_blocked_project 1211""",
    Failure.RATE_LIMITED: """rate_limit_exceeded slow_down rate_limit_reached_error
        ramp_limit_exceeded in_flight_budget in_flight_budget_exhausted""",
    Failure.BAD_REQUEST: "unsupported_parameter unsupported_value unknown_parameter",
}

# One model is withdrawn, renamed, regional or barred, while the key is good for the others.
_CLOSED_MODEL = (
    r"no (endpoints?|allowed providers) (found|available|are available)"
    r"|has been (decommissioned|deprecated|retired)|not a valid model|(invalid|unknown) model\b"
    r"|model\b.{0,80}(not found|does not exist|not exist|is no longer (available|supported))"
    r"|model( \S+)? (is|was|has been) (not (available|supported|enabled|allowed|accessible)"
    r"|unavailable|blocked|disabled|renamed|withdrawn|removed|discontinued|deprecated)"
    r"|(not have|n.t have|no|not allowed to|not authori[sz]ed to) (access|use)( to)?"
    r"( the| this| that)? model|must be verified to use"
)
# The first match wins, so the most specific come first: a refusal can mention credits, a lack of
# money can mention a rate limit, and an output cap can mention the context.
_PHRASES = (
    (
        Failure.REFUSED,
        r"content (filtering|management) policy|content exists risk|considered high risk"
        r"|(input|prompt|content|request|message|output)s? (was|were|(has|have) been) flagged"
        r"|requires moderation|violat\w+ (our|the) (usage|content) polic|prompt injection"
        r"|(blocked|denied|rejected|refused) (by|for|due to|because of|as a result of) .{0,30}"
        r"(guardrail|safety|content filter|moderation)|limited access to this content"
        r"|(unsafe|sensitive|inappropriate|prohibited|harmful) content|safety.check.type",
    ),
    (Failure.MODEL_ERROR, r"token repeat limit|failed to parse input"),
    (
        Failure.BAD_REQUEST,
        r"schema conversion failed|pattern must start with|(parse|initialize) (grammar|samplers)",
    ),
    (Failure.LANE_DOWN, _CLOSED_MODEL),
    (
        Failure.CREDIT_EXHAUSTED,
        r"credit balance is too low|insufficient (account )?(balance|credits?|funds)"
        r"|(no|out of) (remaining )?credits(?! (were|are|have been|will be) (charged|used|ded))"
        r"|余额不足|credits? (are |is |have been )?(depleted|exhausted)"
        r"|requires more credits|key limit exceeded|limit: 0\b(?!\.\d)"
        r"|balance is (insufficient|too)"
        r"|(reached|hit|exceeded) (your|its|the) (\S+ ){0,3}(usage|spend(ing)?|session|weekly) "
        r"(limit|cap)|(usage|spend(ing)?) (limit|cap) (has been |was )?(reached|exceeded)"
        r"|you.ve hit your limit|exhausted your (daily quota|capacity)|billing hard limit"
        r"|budget has been exceeded|crossed (spend within )?budget|used all available credits",
    ),
    (
        Failure.AUTH_REJECTED,
        r"(invalid|incorrect|missing|wrong) (x-)?api[ -_]key|api key (is |was |has )?(not valid"
        r"|invalid|expired|revoked|reported as leaked)|authentication fail|not logged in"
        r"|(organization|account) (has been|is) (disabled|deactivated|suspended)"
        r"|location is not supported",
    ),
    (Failure.TRUNCATED, r"max_tokens or model output limit was reached"),
    (
        Failure.BAD_REQUEST,
        r"maximum allowed number of output tokens|max_(completion_)?tokens is too large"
        r"|max_(completion_)?tokens\W* must be (less|at most)|valid range of max_tokens",
    ),
    (
        Failure.RATE_LIMITED,
        r"rate.?limit(ed| (is |was )?(exceeded|reached))|too many (concurrent )?requests"
        r"|(tokens|requests) per (min|day)",
    ),
    (
        Failure.CONTEXT_OVERFLOW,
        r"maximum (context|prompt) length|(prompt|input) is too long|exceeded model token limit"
        r"|input token length too long|input token count.{0,30} exceeds"
        r"|exceeds?(ed)? (the )?([\w']+ ){0,3}context (window|length|size|limit)"
        r"|context (window|length|size) (has been |is )?exceeded|reduce the length of the messages"
        r"|(longer|larger|greater) than (the )?(maximum model|(model's )?context) "
        r"(length|window|size)|(prompt|input) (sequence )?length (\S+ )?(is greater|exceeds)"
        r"|(prompt|input) too long",
    ),
    (Failure.REFUSED, r"(was|been) flagged|request blocked"),
    (
        Failure.LANE_DOWN,
        r"overloaded|loading model|over capacity|requires more system memory|900.second timeout",
    ),
)

# Types that stand for a status where there is none, as in a stream.
_TYPE_STATUS = {
    "invalid_request_error": 400,
    "invalid_request": 400,
    "invalid_argument": 400,
    "access_terminated_error": 403,
    "permission_error": 403,
    "permission_denied": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit": 429,
    "resource_exhausted": 429,
    "api_error": 500,
    "server_error": 500,
    "internal_error": 500,
    "internal_server_error": 500,
    "internal": 500,
    "unavailable": 503,
    "unavailable_error": 503,
    "service_unavailable": 503,
    "service_unavailable_error": 503,
    "timeout_error": 504,
}
_STATUSES = {
    400: Failure.BAD_REQUEST,
    401: Failure.AUTH_REJECTED,
    402: Failure.CREDIT_EXHAUSTED,
    403: Failure.AUTH_REJECTED,
    404: Failure.LANE_DOWN,
    405: Failure.BAD_REQUEST,
    408: Failure.LANE_DOWN,
    410: Failure.LANE_DOWN,
    413: Failure.CONTEXT_OVERFLOW,
    415: Failure.BAD_REQUEST,
    422: Failure.BAD_REQUEST,
    429: Failure.RATE_LIMITED,
    498: Failure.LANE_DOWN,
}
_MESSAGE_SIZE = 4000


def error_in(body: Any) -> Any:
    """The error that a body holds, in any of its wrappings."""
    if isinstance(body, list):
        body = dig(body, 0)
    if dig(body, "error"):
        return body["error"]
    return body if "error" in (dig(body, "object"), dig(body, "type")) else None


def read_error(error: Any, status: int | None = None) -> Reply:
    """`error` is an error object or a bare message; `status` is None where HTTP said 200."""
    layers = [error]
    if isinstance(raw := dig(error, "metadata", "raw"), str):  # a gateway quoting its upstream
        layers.append(error_in(parse_json(raw)) or raw)
    if upstream := dig(error, "provider_specific_fields"):  # as LiteLLM does
        layers.append(error_in(upstream) or upstream)
    codes = [code for layer in layers for code in _codes(layer)]
    message = "; ".join(filter(None, map(_message, layers)))[:_MESSAGE_SIZE]
    status = status or _status(error, codes)
    flagged = dig(error, "metadata", "reasons") or dig(error, "metadata", "patterns")
    specific = _by_code(codes) or (Failure.REFUSED if flagged else by_phrase(message))
    failure = specific or _by_status(status) or Failure.UNKNOWN
    reply = Reply(failure, reason=message or " ".join(codes), retry_after=_delay(error, message))
    return reply.but(scope=_scope(failure, status, message))


def _scope(failure: Failure, status: int | None, message: str) -> str:
    if failure == Failure.RATE_LIMITED and (status == 413 or "Request too large" in message):
        return "request"
    if failure == Failure.CREDIT_EXHAUSTED:
        if re.search(r"fewer max_tokens|can only afford [1-9]", message):
            return "request"  # there is money for a smaller one
        return "lasting" if "limit: 0" in message else "passing"
    closed = status in (400, 403, 404, 410) or re.search(_CLOSED_MODEL, message.lower())
    return "lasting" if failure == Failure.LANE_DOWN and closed else "passing"


def with_evidence(reply: Reply, raw: str) -> Reply:
    """If the error could not be classified or had no message, give the raw text as the reason."""
    return reply if reply.reason and reply.failure != Failure.UNKNOWN else reply.but(reason=raw)


def by_phrase(message: str) -> Failure | None:
    text = message.lower()
    return next((failure for failure, pattern in _PHRASES if re.search(pattern, text)), None)


def _codes(error: Any) -> Iterator[str]:
    """The most specific first."""
    found = [
        dig(error, "details", "error_code"),
        *(dig(detail, "reason") for detail in items(dig(error, "details"))),
        dig(error, "metadata", "limit_source"),
        dig(error, "metadata", "reason"),
        dig(error, "metadata", "error_type"),
        dig(error, "innererror", "code"),
        *(dig(error, field) for field in ("code", "type", "status")),
    ]
    # Zhipu's codes are numbers of four digits. One of three digits is an HTTP status.
    codes = (str(x) for x in found if isinstance(x, str) or (isinstance(x, int) and x > 999))
    return (re.sub(r"[.-]", "_", code.lower()) for code in codes)


def _by_code(codes: list[str]) -> Failure | None:
    # Providers put a qualifier in front: project_spend_limit_exceeded, engine_overloaded_error.
    for code in codes:
        for failure, known in _CODES.items():
            if any(code == each or code.endswith(f"_{each}") for each in known.split()):
                return failure
    return None


def _message(error: Any) -> str:
    """Named fields only: others, such as `flagged_input`, echo the prompt."""
    detail = dig(error, "detail")
    found = (error, dig(error, "message"), detail, dig(detail, 0, "msg"), dig(error, "title"))
    return next((text.strip() for text in found if isinstance(text, str)), "")


def _status(error: Any, codes: list[str]) -> int | None:
    for field in ("code", "status", "status_code", "statusCode"):
        if re.fullmatch(r"[45]\d\d", str(dig(error, field))):
            return int(error[field])
    return next((_TYPE_STATUS[code] for code in codes if code in _TYPE_STATUS), None)


def _by_status(status: int | None) -> Failure | None:
    return Failure.LANE_DOWN if status and 500 <= status < 600 else _STATUSES.get(status or 0)


def _delay(error: Any, message: str) -> float | None:
    if (milliseconds := number(dig(error, "retryAfterMs"))) is not None:
        return milliseconds / 1000
    delays = (dig(detail, "retryDelay") for detail in items(dig(error, "details")))
    text = next((f"retry in {delay}" for delay in delays if delay), message)
    pattern = (
        r"(?i)(?:retry|try again) (?:in|after) (?:(\d{1,4})m(?!s))?(\d{1,6}(?:\.\d+)?) ?(ms|s)"
    )
    if match := re.search(pattern, text):
        return int(match[1] or 0) * 60 + float(match[2]) / (1000 if match[3] == "ms" else 1)
    return None
