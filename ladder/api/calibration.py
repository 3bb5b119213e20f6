"""`calibrate` from its plan to its report."""

from ladder.calibration import costs, one_sample
from ladder.domain.claims import Claim, Fates
from ladder.domain.money import to_usd
from ladder.jobs.reader import Services
from ladder.plans.calibrate import CalibrationPlan
from ladder.plans.forecast import NightForecast
from ladder.reports.calibration import Calibration, standing_claim
from ladder.reports.claims import StatedClaim, stated
from ladder.runner.calibrating import CalibrationActions, certify_by_sample
from ladder.runner.reconsidering import reconsider_all
from ladder.runner.runner import Runner
from ladder.runner.standing import StandingRun
from ladder.store.spend import Scope
from ladder.support.plural import counted


def quoted(services: Services, plan: CalibrationPlan, forecast: NightForecast) -> Calibration:
    result, so_far = _blank(plan), _costs(services, plan)
    quote = (plan.quote.likely, plan.quote.worst)
    if plan.reference.is_by_a_person:
        result.rows = sum(x.state != "decided" for x in plan.rows) + forecast.rows
        result.sample, result.staged = (
            len(plan.sample) + round(forecast.audits),
            round(forecast.staged),
        )
        result.likely_cost_usd, result.max_cost_usd = map(to_usd, quote)
        result.lines.append(
            f"Of {counted(result.rows, 'row')}, about {result.sample:,} would be drawn for a "
            "reviewer, and the doubtful ones go to them too. No model is asked."
        )
        _add_standing(services, plan, result)
        return result
    if plan.draw:
        result.rows, result.sample = sum(x.state != "decided" for x in plan.rows), len(plan.sample)
        provable = one_sample.tolerated(result.rows, result.sample, plan.wanted.target) is not None
        result._plan_sample(
            plan.draw.lane, plan.quote.count, quote, so_far, provable, not plan.draw.id
        )
    if plan.arrivals or not plan.draw:
        result.rows, result.sample, result.staged = map(round, forecast[:3])
        cheap = services.store.spend.on_first_dispatches(Scope(0, plan.batch)) / max(
            so_far.tasks, 1
        )
        result._plan_night(quote, so_far, cheap, forecast.long_run_share, forecast.learned_from)
        if plan.stream and (
            why := plan.why_it_ends(plan.stream, *(x.claim for x in plan.arrivals[-1:]))
        ):
            result.lines.append(f"That would end the standing claim, since {why} changed.")
    if (cap := plan.options.budget.cap) is not None and plan.quote.likely > cap:
        result.lines.append("That is over the --budget, so it would take more than one run.")
    _add_standing(services, plan, result)
    return result


def conducted(runner: Runner, plan: CalibrationPlan) -> Calibration:
    services, store = runner.services, runner.services.store
    actions, result, draw = CalibrationActions(runner, plan), _blank(plan), plan.draw
    for claim in plan.given_up:
        store.claims.give_up(claim)
        services.progress.warn("the unfinished claim is given up, since the reference has changed")
    reconsider_all(actions)
    is_certified = not draw or certify_by_sample(actions, draw)
    standing = StandingRun(actions)
    if is_certified:
        standing.run()
    _settle_every_claim(actions)
    claims, night = stated(store, plan.batch), standing.night
    if night.first_ranks:
        parts = [
            store.claims.fates(x, night.first_ranks[x.id])
            for x in store.claims.every(plan.batch)
            if x.id in night.first_ranks
        ]
        fates = Fates._make(map(sum, zip(*parts, strict=True)))
        result._describe(fates, night.pairs, plan.reference.compare, is_standing=True)
        if threshold := night.threshold:
            result.lines.append(f"Rows with a confidence below {threshold:.3g} were sent up.")
    elif draw:
        fates = next(
            (x.fates for x in claims if x.claim.id == draw.id), None
        ) or store.claims.fates(draw)
        result._describe(
            fates, [*actions.pairs(draw, plan.sample).values()], draw.compare, is_standing=False
        )
        result.mismatches = sum(x.matched is not None and not x.matched for x in plan.sample)
    else:
        result.lines.append("No new row waits for a claim.")
    if plan.unfinished:
        result.lines.append(f"Left {counted(plan.unfinished, 'unfinished row')} for a later run.")
    result.status = "certified" if claims else "empty"
    if not is_certified:
        lacking = sum(row.matched is None for row in plan.sample)
        why = f"the sample lacks {counted(lacking, 'answer')}" if lacking else "it was stopped"
        again = "The same command finishes it, and pays for nothing twice."
        if result._is_by_a_person:
            why = f"{counted(lacking, 'row')} of the sample wait for a reviewer"
            again = "Run the same command again once they have been judged."
        if draw and not store.claims.has_live_rows(draw):
            why, again = "the rows changed while it ran", "Run it again for the new answers."
        result.status, result.confidence, result.kept = "incomplete", None, 0
        result.lines = [f"There is no claim yet: {why}. {again}"]
    elif not night.is_complete:
        result.status = "incomplete"
        result.lines.append(
            "Some rows are not covered yet. The same command goes on with the same draw."
        )
    elif any(x.claim.match is None and x.state != "void" for x in claims):
        result.status = "incomplete"
        result.lines.append("An earlier sample is unfinished. The same command goes on with it.")
    if is_certified and claims:
        result.claim = claims[-1].text
        if not (draw or night.first_ranks):
            _take_the_target(result, claims[-1].claim, services)
    result.cost_usd = to_usd(plan.options.budget.spent)
    result.standing = next(
        (
            standing_claim(x)
            for x in reversed(claims)
            if x.claim.method == "standing" and not x.claim.ended
        ),
        None,
    )
    _, worst, *_ = store.listings.waiting(plan.batch)
    result._conclude(claims, _costs(services, plan), worst, actions.troubles)
    return result


def _settle_every_claim(actions: CalibrationActions) -> None:
    """A row may have been away, or have had another prompt, when its claim decided it."""
    plan, claims = actions.plan, actions.store.claims
    for claim in (x for x in claims.every(plan.batch) if x.match is not None):
        actions.settle(claim, waiting := claims.waiting(claim))
        if plan.options.auto_climb and claim.lane == plan.reference.lane and not actions.troubles:
            actions.promote(waiting, "calibrate --auto-climb")


def _take_the_target(result: Calibration, claim: Claim, services: Services) -> None:
    """With no new row to decide, a new target has been put to no test."""
    if claim.match is not None and (claim.match, claim.confidence) != (
        result.match,
        result.confidence,
    ):
        services.progress.warn(
            "no new row was calibrated, so the claim keeps its own --match and --confidence. Yours "
            "apply from the next new row"
        )
        result.match, result.confidence = claim.match, claim.confidence


def _add_standing(services: Services, plan: CalibrationPlan, result: Calibration) -> None:
    if plan.stream:
        result.standing = standing_claim(StatedClaim.of(services.store, plan.stream))


def _blank(plan: CalibrationPlan) -> Calibration:
    found = Calibration(plan.wanted.target.match, plan.confidence, plan.reference.tier)
    found._is_by_a_person = plan.reference.is_by_a_person
    return found


def _costs(services: Services, plan: CalibrationPlan) -> costs.Comparison:
    tiers = services.registry.tiers
    lane = tiers.get(plan.reference.tier, tiers[services.registry.order[-1]]).primary
    return costs.against(lane, services.store.spend, Scope(0, plan.batch))
