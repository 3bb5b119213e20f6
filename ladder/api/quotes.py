"""What a plan will cost, as the dry runs and the questions before spending give it."""

from ladder.domain.money import to_usd
from ladder.jobs.reader import Services
from ladder.lanes.drivers import unavailable_reason
from ladder.plans.dispatch import BatchPlan, TaskPlan
from ladder.plans.estimator import CostEstimator, Quote
from ladder.plans.plan import Ask, Plan, Reuse
from ladder.reports.quotes import DispatchQuote


def of_plan(services: Services, plan: Plan) -> Quote:
    return CostEstimator(services.registry, services.store).quote(plan)


def of_dispatch(services: Services, plan: TaskPlan | BatchPlan) -> DispatchQuote:
    quote = of_plan(services, plan)
    for name in quote.first_on_tier:
        if blocked := unavailable_reason(lane := services.registry.tiers[name].primary):
            services.progress.warn(f"{lane.name} could not run: {blocked.reason}")
    # With nothing to buy, the path that is shown is that of the first task.
    known = (x.submission for _, x in plan.work() if isinstance(x, Reuse) and x.submission)
    paths = (CostEstimator(services.registry, services.store).of_chain(Ask(x)) for x in known)
    path = next(iter(quote.first_on_tier.values()), None) or next(paths, None)
    return DispatchQuote(
        "planned",
        path.tier if path else None,
        next((name for name, _ in quote.classes.most_common(1)), None),
        path.attempts if path else [],
        path.stop_reason if path else None,
        likely_cost_usd=to_usd(quote.likely),
        max_cost_usd=to_usd(quote.worst_with_climbs),
        max_cost_now_usd=to_usd(quote.worst),
        task_classes=list(quote.classes),
        tasks=plan.size,
        to_run=quote.count,
        corrections_set_aside=plan.changes.set_aside if isinstance(plan, BatchPlan) else 0,
        _is_batch=isinstance(plan, BatchPlan),
        _likely_basis=quote.basis,
    )
