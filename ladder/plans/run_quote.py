"""What a run of a job file would cost.

A later step's tasks depend on answers that have not been bought, so those are assumed.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import NamedTuple

from ladder.calibration import one_sample
from ladder.calibration.standing import Gate
from ladder.domain import claims, flow
from ladder.domain.flow import Answered
from ladder.domain.records import Status
from ladder.errors import UsageError
from ladder.jobs.job_file import JobStep
from ladder.plans.calibrate import CalibrationPlan
from ladder.plans.dispatch import BatchPlan
from ladder.plans.estimator import CostEstimator, Quote
from ladder.plans.forecast import forecast, stream_of
from ladder.plans.plan import Ask, Reuse
from ladder.plans.run import JobPlan, Survey
from ladder.store.flow import answered_by
from ladder.support.plural import counted


class QuotedStep(NamedTuple):
    step: JobStep
    tasks: int
    answers: Quote
    audits: Quote
    assumptions: list[str]


def quote(plan: JobPlan) -> Iterator[QuotedStep]:
    overlay: dict[tuple[str, str], Answered] = {}
    for at, step in enumerate(plan.steps):
        survey, answers, audits = plan.survey(overlay)[at], Quote(), Quote()
        with plan.batch_plan(step, survey.due) as batch:
            if batch:
                answers = CostEstimator(plan.services.registry, plan.services.store).quote(batch)
                for answered in _expected_answers(batch):
                    key = survey.new_keys.get(answered.key, answered.key)
                    overlay[step.link.name, key] = answered._replace(key=key)
            if step.calls_a_reference:
                audits = _audits(plan, step, survey, batch)
        assumptions = [*_assumptions(step, survey)]
        if plan.options.provider_batch and answers.count:
            assumptions.append("one attempt for each row, since a later run sends any retries")
        yield QuotedStep(step, len(survey.wanted), answers, audits, assumptions)


def _expected_answers(batch: BatchPlan) -> Iterator[Answered]:
    for _, work in batch.work():
        if isinstance(work, Ask):
            yield Answered(work.submission.key or "", Status.ACCEPTED)
        elif isinstance(work, Reuse) and work.chain.stale:
            yield Answered(work.chain.key or "", Status.ACCEPTED)
        elif isinstance(work, Reuse):
            yield answered_by(work.chain, is_vouched_for=True)


def _audits(plan: JobPlan, step: JobStep, survey: Survey, batch: BatchPlan | None) -> Quote:
    """Of the rows that have answers already, and of those that this run would answer."""
    services, wanted, found = plan.services, plan.wanted_of(step), Quote()
    store, earlier = services.store, services.store.claims.every(step.batch)
    if store.jobs.find(step.batch):
        with contextlib.suppress(UsageError):  # the run says why, if it is still so by then
            stored = CalibrationPlan(services, plan.options, step.batch, wanted)
            forecast(stored, store)
            found = stored.quote
    tier = wanted.reference or (earlier[-1].tier if earlier else services.registry.order[-1])
    estimator = CostEstimator(services.registry, store)
    prices = [
        estimator.of_audit(x.submission._replace(tier=tier), step.batch, x.rules.batched)
        for x in (batch.asks() if batch and tier in services.registry.tiers else ())
    ]
    if not prices:
        return found
    likely, worst = sum(x for x, _ in prices) / len(prices), sorted(x for _, x in prices)
    if wanted.standing or claims.has_begun(earlier, {plan.question_of(step)}):
        stream = next((x for x in earlier if x.method == "standing" and not x.ended), None)
        gate = stream_of(stream).gate if stream else Gate(wanted.target)
        gate.admit(len(prices))
        # Doubtful rows have more than the least chance, and any row may be drawn.
        count, most = math.ceil(min(1, 1.5 * gate.least) * len(prices)), sum(worst)
    else:
        count = one_sample.sample_size(len(prices) + survey.uncovered, wanted.target)
        most = count * worst[-1]
    return Quote(found.count + count, found.likely + round(count * likely), found.worst + most)


def _assumptions(step: JobStep, survey: Survey) -> Iterator[str]:
    link = step.link
    rows = len({flow.row_key(x.key, bool(link.for_each)) for x in survey.due if x.is_assumed})
    unknown = f"{counted(rows, 'row')} whose earlier answers are not bought yet"
    if rows and link.where:
        yield f"that `where` keeps all of the {unknown}"
    if rows and link.for_each:
        yield f"that the list has {flow.ASSUMED_ITEMS} items in each of the {unknown}"
    if rows and link.uses:
        yield (
            f"that an earlier label or field has {flow.ASSUMED_FIELD} characters, and any other "
            f"answer {flow.ASSUMED_TEXT:,}"
        )
    if link.learn and survey.due:
        yield "that the student answers no row. Each one that it does answer saves a cheap call"
    if survey.waiting:
        yield f"nothing for {counted(len(survey.waiting), 'row')} that an earlier step holds up"
