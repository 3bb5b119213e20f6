"""`--min-confidence` and `--agree`. A miss does not say that the answer is wrong, only unsure."""

from dataclasses import replace

from ladder.checks.base import Check, CheckContext, CheckInputs, Phase, PlannedCall, require_fields
from ladder.domain import answers
from ladder.domain.confidence import in_fields
from ladder.domain.findings import PASSED, Finding
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import Failure
from ladder.provider_registry.registry import Lane, Registry, Tier

# At a lower one, samples repeat each other's mistakes. Some models take no other.
SAMPLING_TEMPERATURE = 1.0
# The model's own failures to answer. After any other, nothing is known of what it would say.
_DISSENTS = (Failure.TRUNCATED, Failure.EMPTY_COMPLETION, Failure.REFUSED, Failure.MODEL_ERROR)


class MinConfidence(Check[float]):
    name = "min_confidence"

    def judge(self, rule: float, context: CheckContext) -> Finding:
        attempt = context.attempt
        if attempt.confidence is None:
            return Finding("unverifiable", f"{attempt.lane} gave no logprobs for its answer")
        fields, sure, where = context.inputs.task.compare, attempt.confidence, ""
        if fields and (own := in_fields(attempt.field_confidence, fields)) is not None:
            sure, where = own, f" in {', '.join(fields)}"
        if sure >= rule:
            return PASSED
        return Finding("uncertain", f"its confidence{where}, {sure:.6g}, is below {rule:g}")

    def validate(self, task: Task, registry: Registry) -> None:
        require_fields(task, "--compare", task.compare)


class Agree(Check[int]):
    name = "agree"
    phase = Phase.PAID
    slow = True

    def validate(self, task: Task, registry: Registry) -> None:
        if task.repo:
            raise UsageError("--agree compares answers, not patches. With --repo, use --check.")
        require_fields(task, "--compare", task.compare)

    def calls(self, inputs: CheckInputs) -> list[PlannedCall]:
        return _opinions(inputs, inputs.tier, self.rules[0]) if inputs.tier else []

    def judge(self, rule: int, context: CheckContext) -> Finding:
        inputs, attempt = context.inputs, context.attempt
        task, lane = inputs.task, inputs.registry.lanes.get(attempt.lane or "")
        if not (inputs.tier and lane):
            return Finding("unverifiable", "the lane that answered is not in the registry")
        data = answers.data_of(context.answer)
        if absent := [x for x in task.compare if answers.MISSING in answers.values_at(data, x)]:
            return Finding("uncertain", f"the answer has no {absent[0]} to compare")
        second = inputs.tier.second_opinion
        if second and (why := _why_not(second, inputs)):
            context.warn(f"{why}, so --agree takes another sample instead", about="no opinion")
        attempt.agreed = 0
        for tier, request, _ in _opinions(inputs, inputs.tier.only(lane), rule):
            reply, asked, reasons = context.ask(tier, request, "opinion")
            if not asked or reply.failure not in (None, *_DISSENTS):
                return Finding("unverifiable", f"no further answer came: {'; '.join(reasons)}")
            other = task.answer_in(reply.text)
            if reply.failure or not task.same_answer(context.answer, other, task.compare):
                said = reply.failure or repr(inputs.registry.secrets.excerpt(other.strip(), 200))
                number = attempt.agreed + 2
                return Finding("uncertain", f"answer {number}, from {asked.name}, differs: {said}")
            attempt.agreed += 1
        return PASSED


def _why_not(lane: Lane, inputs: CheckInputs) -> str | None:
    unread = (f"{lane.name} cannot read {x.path}" for x in lane.cannot_read(inputs.task.files))
    return inputs.registry.forbids(lane, inputs.task) or next(unread, None)


def _opinions(inputs: CheckInputs, tier: Tier, count: int) -> list[PlannedCall]:
    request = replace(inputs.request, logprobs=False)
    warm = replace(request, temperature=max(request.temperature or 0, SAMPLING_TEMPERATURE))
    calls = [PlannedCall(tier, warm)] * (count - 1)
    second: Lane | None = tier.second_opinion
    if second and not _why_not(second, inputs):
        calls[0] = PlannedCall(tier.only(second), request)
    return calls
