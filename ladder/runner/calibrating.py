"""Carries a calibration out: asks the reference about some rows, and keeps or stages the others."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ladder.calibration import one_sample
from ladder.domain import claims, transitions
from ladder.domain.claims import Claim, ClaimRow
from ladder.domain.jobs import Submission
from ladder.domain.records import Chain, Outcome, Status
from ladder.errors import AlreadyClaimed
from ladder.escalation import Action, Failure
from ladder.plans.calibrate import CalibrationPlan
from ladder.plans.plan import Ask, Promote, Routine, Rules, Work
from ladder.plans.promote import ready
from ladder.reports.calibration import Pair, Trouble
from ladder.reports.results import EXIT_CODES
from ladder.runner.active import KEPT, ActiveDispatch, AttemptResult
from ladder.runner.runner import Runner
from ladder.store.database import PAGE
from ladder.support.plural import counted

_UNFINISHED = (Status.UNAVAILABLE, Status.OVER_BUDGET, Status.PENDING)


class CalibrationActions:
    """What both methods do to chains. Each action is safe to repeat after a kill."""

    def __init__(self, runner: Runner, plan: CalibrationPlan) -> None:
        self.runner, self.plan, self.store = runner, plan, runner.services.store
        self.troubles: list[Trouble] = []

    @property
    def is_stopped(self) -> bool:
        return self.runner.handle.stop.requested

    def audit(self, claim: Claim, rows: Sequence[ClaimRow]) -> list[ClaimRow]:
        """Asks the reference about sampled rows. Returns those that it has yet to answer."""
        if unanswered := self._unanswered(claim, rows):
            self._stage(claim, unanswered, "drawn for the sample")
            self.promote(unanswered, "calibrate")
            unanswered = self._unanswered(claim, unanswered)
        if out := sum(
            bool(x.last_run.provider_batch) for _, x in self.plan.with_chains(unanswered)
        ):
            self._wait_for_the_provider(out)
        if unanswered and claim.is_by_a_person:
            self.troubles.append(Trouble("", EXIT_CODES[Status.NEEDS_REVIEW]))
        return unanswered

    def settle(self, claim: Claim, rows: Sequence[ClaimRow]) -> None:
        """Brings each chain into line with whether its row is kept."""
        if not (claim.is_by_a_person or claim.tier in self.runner.services.registry.order):
            return
        moving = [
            x for x, chain in self.plan.with_chains(rows) if claims.must_move(chain, x, claim)
        ]
        self._execute([Routine(partial(self._keep, claim, row)) for row in moving if row.kept])
        self._stage(claim, [row for row in moving if not row.kept], "it is among the doubtful rows")

    def promote(self, rows: Sequence[ClaimRow], approval: str) -> None:
        services, work = self.runner.services, list[Work]()
        rules = Rules(batched=self.plan.options.provider_batch)
        for _, chain in self.plan.with_chains(rows):
            followup, last = chain.staged_dispatch, chain.last_run
            if followup and followup.reference and not chain.owner:
                try:
                    work.append(Promote(ready(services, chain, followup), approval, rules))
                except AlreadyClaimed:
                    continue
            elif last.reference and transitions.can_resume(chain):  # its check could not run
                work.append(
                    Ask(Submission(last.task, last.tier, chain.key, chain.mode), chain, rules)
                )
        self._execute(work)

    def pairs(self, claim: Claim, rows: Sequence[ClaimRow]) -> dict[int, Pair]:
        """By chain."""
        sampled = [x for x in rows if x.sampled and x.matched is not None]
        return {
            row.chain_id: Pair(
                claims.frozen_answer(chain, row),
                claims.reference_answer(chain, row, claim),
                bool(row.matched),
            )
            for row, chain in self.plan.with_chains(sampled)
            if not chain.pruned and claims.was_asked(chain, row, claim)
        }

    def _unanswered(self, claim: Claim, rows: Sequence[ClaimRow]) -> list[ClaimRow]:
        """Records each outcome once, so that no later verdict on the answer can change it."""
        rows = [row for row in rows if row.matched is None]
        listed = self.store.claims.listed([row.chain_id for row in rows])
        if claim.method == "sample" and not self.store.claims.has_live_rows(claim):
            return rows  # the whole batch has changed, and if it changes back the draw goes on
        for row, chain in self.plan.with_chains(rows):
            row.matched = claims.has_matched(chain, row, claim, row.chain_id in listed)
        if known := [row for row in rows if row.matched is not None]:
            self.store.claims.save(claim, known)
        return [row for row in rows if row.matched is None]

    def _stage(self, claim: Claim, rows: Sequence[ClaimRow], why: str) -> None:
        by_chain = {row.chain_id: row for row in rows}

        def stage(chain: Chain) -> None:
            row = by_chain[chain.id or 0]
            if not chain.owner and claims.must_move(chain, replace(row, kept=False), claim):
                chain.last_owner = self.runner.owner.id  # so that this run announces the bundle
                self._climb(
                    ActiveDispatch(self.runner.services.registry, chain, chain.last_run),
                    claim,
                    row,
                    why,
                )

        ids = list(by_chain)
        for start in range(0, len(ids), PAGE):
            self.store.change_all(ids[start : start + PAGE], stage)

    def _climb(self, active: ActiveDispatch, claim: Claim, row: ClaimRow, why: str) -> None:
        if claim.is_by_a_person:
            transitions.refer_to_a_person(active.chain, self.runner.owner.label)
            self.runner.notifier.count(
                "needs_review", active.dispatch.id, "the claim needs a person"
            )
            return
        why = why if row.sampled or row.state == "passing" else "it has no passing answer"
        failure = active.dispatch.failure or Failure.UNCERTAIN
        reasons = active.dispatch.reasons or (why,)
        is_drawn = bool(row.sampled)
        staging = self.runner.staging
        if followup := staging.stage(
            active, claim.tier, failure, reasons, reference=True, blameless=is_drawn
        ):
            followup.sampled = is_drawn
            detail = f"{why}; the cost ceiling and the attempt limit do not apply"
            active.chain.note(followup, "calibrated", detail, self.runner.owner.label)

    def _keep(self, claim: Claim, row: ClaimRow) -> Outcome:
        """An answer that was only unsure is accepted, once its other checks pass."""
        try:
            with self.runner.holding(
                self.store.find(row.dispatch_id).chain.last_run.id, Rules(waiver=KEPT)
            ) as active:
                if claims.must_move(active.chain, row, claim) and not self._accepts(active, row):
                    self._climb(active, claim, row, "it did not pass its other checks")
        except AlreadyClaimed:
            return self.store.find(row.dispatch_id).chain.outcome
        return active.chain.outcome

    def _accepts(self, active: ActiveDispatch, row: ClaimRow) -> bool:
        if not claims.can_keep(active.chain, row):
            return False
        attempt, loop = active.chain.attempts[row.attempt or 0], self.runner.loop
        result, before = AttemptResult(None, (), attempt), vars(attempt).copy()
        if attempt.failure:
            result = loop.checker.recheck(active, attempt)
            if result.refusal or result.failure == Failure.UNVERIFIABLE:
                vars(attempt).update(before)  # so that a rerun tries again
            if result.refusal or result.failure:
                return False
        active.note(
            "calibrated", "kept, as it is not among the doubtful rows", self.runner.owner.label
        )
        loop.conclusion.conclude(active, result, Action("accept"))
        return True

    def _wait_for_the_provider(self, rows: int) -> None:
        text = f"A provider's batch has yet to answer {counted(rows, 'row')}."
        self.troubles.append(Trouble(text, EXIT_CODES[Status.PENDING]))

    def _execute(self, work: Sequence[Work]) -> None:
        if not work or self.is_stopped:
            return
        summary = self.runner.run_part(work)
        if out := summary.at_provider:
            self._wait_for_the_provider(out)
        self.troubles += (Trouble(x, EXIT_CODES[Status.OVER_BUDGET]) for x in summary.budget_advice)
        for status in filter(summary.statuses.get, _UNFINISHED):
            reason = summary.reasons.get(status)
            text = f"{summary.statuses[status]:,} {status}: {reason}" if reason else ""
            self.troubles.append(Trouble(text, EXIT_CODES[status]))


def keep_the_surest(rows: Sequence[ClaimRow], target: one_sample.Target) -> None:
    """Decides each row of a draw whose sample has been answered."""
    ranked, sample = [x for x in rows if x.state != "decided"], [x for x in rows if x.sampled]
    mismatches = [row.rank or 0 for row in sample if not row.matched]
    cut = one_sample.cut(len(ranked), len(sample), mismatches, target)
    for row in ranked:
        row.kept = row.state == "passing" and not row.sampled and (row.rank or 0) < cut


def certify_by_sample(actions: CalibrationActions, draw: Claim) -> bool:
    """Returns whether the draw now has a claim."""
    plan, store = actions.plan, actions.store
    wanted = (plan.wanted.target.match, plan.confidence)
    if (draw.match, draw.confidence) != wanted:
        draw.match = None
        store.claims.save(draw, plan.rows)  # before anything is learnt of this target
        if (
            actions.audit(draw, plan.sample)
            or actions.is_stopped
            or not store.claims.has_live_rows(draw)
        ):
            return False
        keep_the_surest(plan.rows, plan.wanted.target)
        draw.match, draw.confidence = wanted
        store.claims.save(draw, plan.rows)
    actions.settle(draw, store.claims.waiting(draw))
    return store.claims.has_live_rows(draw)
