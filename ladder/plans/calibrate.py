"""The plan of `calibrate`: which rows it handles, by which method, and what that may cost.

A key's first batch gets one sample. Rows that come later join the key's standing claim. No chain is
ever frozen in two claims, so nothing gets a second draw.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from ladder.calibration import one_sample
from ladder.calibration.coins import COINS
from ladder.calibration.one_sample import Target
from ladder.checks.base import require_fields
from ladder.domain import answers, claims, schemas
from ladder.domain.claims import PERSON, Claim, ClaimRow
from ladder.domain.jobs import Submission
from ladder.domain.records import OPERATOR, PASSED_ITS_CHECKS, Chain, shown_key
from ladder.errors import NoSample, UsageError
from ladder.jobs.reader import Services
from ladder.plans import quotes
from ladder.plans.estimator import CostEstimator, Quote
from ladder.plans.learning import confidence_of
from ladder.plans.plan import Plan, RunOptions, require_count
from ladder.provider_registry.registry import Registry
from ladder.store.database import PAGE
from ladder.support.data_files import suggestion
from ladder.support.plural import counted

Score = tuple[int, float, int]
_ORDER = {"reference": 3, "passing": 2, "failing": 1, "decided": 0}


class Wanted(NamedTuple):
    """What the operator asked of `calibrate`."""

    target: Target
    reference: str | None
    sample: int | None
    compare: list[str]
    standing: bool

    def require_valid(self) -> None:
        require_count(self.sample, "--sample")
        for flag, share in zip(("--match", "--confidence"), self.target, strict=True):
            if not (isinstance(share, float) and 0 < share < 1):
                raise UsageError(f"{flag} is a share between 0 and 1. For 95%, write 0.95.")
        if self.standing and self.sample:
            raise UsageError("--standing picks its own audits, so it cannot go with --sample.")


class Arrival(NamedTuple):
    """Finished rows that no claim covers, all of which were asked the same question."""

    claim: Claim  # as a standing claim would be, if these rows started one
    rows: list[ClaimRow]


class CalibrationPlan(Plan):
    def __init__(self, services: Services, options: RunOptions, batch: str, wanted: Wanted) -> None:
        super().__init__(options, batch=batch)
        self._services, self._store, self.wanted = services, services.store, wanted
        self._estimator = CostEstimator(services.registry, services.store)
        self.quote, self.has_signal, self.unfinished = Quote(), True, 0
        self.draw: Claim | None = None  # the one-sample claim that this run makes or takes further
        self.rows: list[ClaimRow] = []  # all of its rows
        self.arrivals: list[Arrival] = []

        self._store.jobs.require(batch)
        stored = self._store.claims.every(batch)
        live = [x for x in stored if x.method == "sample" and self._store.claims.has_live_rows(x)]
        streams = [x for x in stored if x.method == "standing"]
        self.stream = next((x for x in streams if not x.ended), None)
        earlier = self.stream or next(reversed(live), None)
        self.reference = self._new_claim(earlier)
        drawn = (x for x in live if x.match is None)
        unfinished = next((x for x in drawn if self._store.claims.has_listed_rows(x)), None)
        self.given_up = [x for x in (unfinished, *streams) if x and self._gives_up(x)]
        if self.stream in self.given_up:
            self.stream = None
        live = [x for x in live if x not in self.given_up]
        unclaimed = self._store.claims.unclaimed(batch, self.given_up)
        fresh = [(key, question) for key, question, is_pruned in unclaimed if not is_pruned]
        if unclaimed and not (fresh or stored or wanted.standing):
            raise NoSample(f"every answer of {batch} has been pruned, so none can be compared.")
        has_begun = claims.has_begun([*streams, *live], {question for _, question in fresh})
        if fresh and not (has_begun or wanted.standing):
            self._draw_first_batch(fresh)
            return
        if unfinished and unfinished not in self.given_up:
            self._take_further(unfinished)
        elif live and not (fresh or streams or wanted.standing):
            self._take_further(live[-1])
        self._gather(fresh)

    @property
    def sample(self) -> list[ClaimRow]:
        return [row for row in self.rows if row.sampled]

    @property
    def confidence(self) -> float:
        """Each target that is tried on one sample lowers it, since the luckiest could be picked."""
        tried = self.draw.details["tried"] if self.draw else [self.wanted.target]
        return one_sample.claimed_confidence(Target(*each[:2]) for each in tried)

    def with_chains(self, rows: Sequence[ClaimRow]) -> Iterator[tuple[ClaimRow, Chain]]:
        return zip(rows, self._store.chains([row.chain_id for row in rows]), strict=True)

    def why_it_ends(self, stream: Claim, new: Claim | None = None) -> str | None:
        """What has changed, if a standing claim cannot take the rows that `new` describes."""
        new = new or replace(
            self.reference, question=None, compare=self.reference.compare or stream.compare
        )
        changes = {
            "the prompt or the labels": None not in (new.question, stream.question)
            and new.question != stream.question,
            "the reference": (new.lane, new.model) != (stream.lane, stream.model),
            "--match": new.match != stream.match,
            "--confidence": new.confidence != stream.confidence,
            "--compare": new.compare != stream.compare,
        }
        return " and ".join(name for name, changed in changes.items() if changed) or None

    def price(self, chain: Chain, share: float = 1) -> None:
        """Adds to the quote a row that goes to the reference with this chance."""
        if self.reference.is_by_a_person:
            return
        asked = Submission(chain.last_run.task, self.reference.tier, mode=chain.mode)
        likely, worst = self._estimator.of_audit(asked, self.batch, self.options.provider_batch)
        self.quote.count += 1
        self.quote.likely += round(share * likely)
        self.quote.worst += worst

    def _gives_up(self, claim: Claim) -> bool:
        """Only for another reference, or one could draw again until a sample looked lucky.

        A claim under which an answer was delivered has been relied on, and so stays.
        """
        asked, stored = self.reference, self._store.claims
        if asked.lane == claim.lane and claim.model in (None, asked.model):
            return False
        if claim.method == "sample":
            decided = stored.rows(claim, "r.kept IS NOT NULL AND NOT r.sampled")
            return self.wanted.standing and not decided
        # A model can finish the rows of a claim that has ended. A reviewer may never do so.
        if not claim.is_by_a_person or stored.rows(claim, "r.kept"):
            return False
        return bool(stored.waiting(claim) or stored.undecided(claim))

    def _new_claim(self, earlier: Claim | None) -> Claim:
        registry, wanted = self._services.registry, self.wanted
        name = wanted.reference or (earlier.tier if earlier else registry.order[-1])
        if name not in (*registry.order, PERSON):
            hint = suggestion(name, (*registry.order, PERSON))
            raise UsageError(
                f"--reference {name} is neither a tier of the ladder nor `person`. {hint}"
            )
        lane = registry.tiers[name].primary if name in registry.order else None
        judge, model = (lane.name, lane.api_name) if lane else (OPERATOR, None)
        compare = sorted(wanted.compare) or (earlier.compare if earlier else [])
        return Claim(
            None, self.batch, "standing", name, judge, model, None, compare, *wanted.target
        )

    def _frozen(self, keys: Sequence[str], claim: Claim) -> Iterator[tuple[ClaimRow, Chain]]:
        """The rows that are finished. Any that the reference could not take is refused first."""
        unseen: set[str] | None = None
        has_answers = False
        for _, chain in self._store.rows.with_chains(self.batch, keys):
            if not (chain.id and claims.is_finished(chain)):
                self.unfinished += 1
                continue
            if unseen is None:
                self._choose_fields(claim, chain)
                unseen = set(claim.compare)
            row = claims.freeze(chain, claim)
            if row.state != "decided":
                self._require_open(chain)
            if unseen and (answer := claims.frozen_answer(chain, row)):
                data, has_answers = answers.data_of(answer), True
                unseen = {x for x in unseen if answers.MISSING in answers.values_at(data, x)}
            if row.state == "passing" and chain.last_run.status not in PASSED_ITS_CHECKS:
                self._price_checks(chain)
            yield row, chain
        if unseen and has_answers and not (self.stream and self.stream.compare == claim.compare):
            raise UsageError(f"no answer has the field {min(unseen)!r}. Check --compare.")

    def _choose_fields(self, claim: Claim, chain: Chain) -> None:
        task = chain.last_run.task
        claim.compare = claim.compare or sorted(task.compare)
        require_fields(task, "--compare", claim.compare)
        compared = {
            x: rules for x, rules in task.fields.items() if x in claim.compare or not claim.compare
        }
        free = [name for name, rules in compared.items() if schemas.is_free_text(rules)]
        if free and free != list(compared) and not claim.is_by_a_person:
            others = " ".join(f"--compare {name}" for name in compared if name not in free)
            self._services.progress.warn(
                f"this compares free text ({', '.join(free)}), which two models seldom word alike, "
                f"so most rows may count as mismatches. To leave it out, add: {others}"
            )

    def _draw_first_batch(self, fresh: Sequence[tuple[str, str | None]]) -> None:
        wanted = self.wanted
        draw = self.draw = replace(
            self.reference, method="sample", question=fresh[-1][1], match=None
        )
        frozen = [
            (row, _score(chain, row, draw))
            for row, chain in self._frozen([x[0] for x in fresh], draw)
        ]
        if self.unfinished:
            raise NoSample(
                f"{self.batch} has {counted(self.unfinished, 'unfinished row')}, and a sample of a "
                "part says nothing of the rest. Finish them with the same dispatch command, or add "
                "--standing, which covers rows as they finish."
            )
        self.has_signal = len({score[1:] for _, score in frozen if score[0]}) > 1
        self._rank(frozen, list(map(str, range(len(frozen)))), COINS.randbytes(16))
        ranked = [row for row in self.rows if row.state != "decided"]
        if all(row.state == "reference" for row in ranked):
            raise NoSample(
                f"every row has your answer or {draw.lane}'s, so there is nothing to calibrate."
            )
        if wanted.sample and wanted.sample > len(ranked):
            raise UsageError(
                f"--sample {wanted.sample} is more than the batch's {counted(len(ranked), 'row')}."
            )
        size = wanted.sample or one_sample.sample_size(len(ranked), wanted.target)
        for rank in one_sample.draw(len(ranked), size, COINS):
            ranked[rank].sampled, ranked[rank].kept = True, False
        draw.details = {"tried": [[*wanted.target, draw.compare]]}
        if not self.has_signal:
            self._services.progress.warn(
                "the cheap model gave no sign of which answers it was unsure of, so ladder cannot "
                "pick out the doubtful rows. The claim is just as sound. If that model is often "
                "wrong, --standing (`standing: true` in a job file) saves more"
            )
        self._price_audits(self.sample, draw)

    def _rank(
        self, frozen: Sequence[tuple[ClaimRow, Score]], names: Sequence[str], seed: bytes
    ) -> None:
        self.rows = [
            frozen[at][0] for at in one_sample.ranking([x[1] for x in frozen], names, seed)
        ]
        for rank, row in enumerate(self.rows):
            row.rank = rank

    def _take_further(self, draw: Claim) -> None:
        self.draw, self.rows = draw, self._store.claims.rows(draw)
        asked, tried, size = self.reference, draw.details["tried"], len(self.sample)
        latest = self._store.steps.latest(self.batch)
        if latest and draw.question not in (None, latest.question):
            asked = replace(asked, compare=draw.compare)  # its answers may have other fields
        is_narrower = not draw.compare or set(asked.compare) <= set(draw.compare)
        model = f" (the model {draw.model or draw.lane})" * (asked.tier == draw.tier)
        kept = {
            f"--reference {draw.tier}{model}": (asked.tier, asked.lane) == (draw.tier, draw.lane)
            and (draw.model in (None, asked.model) or draw.match == asked.match),
            f"--sample {size}": self.wanted.sample in (None, size),
            f"--compare {', '.join(draw.compare) or 'none'}": asked.compare in (x[2] for x in tried)
            or (is_narrower and self._has_fields(asked.compare)),
        }
        if changed := [flag for flag, same in kept.items() if not same]:
            raise UsageError(
                f"{self.batch} already has a sample, which was drawn with {changed[0]}. The same "
                "answers never get a second one, since the luckier could then be chosen. Use that "
                "setting, or start afresh under a new key. With --standing (`standing: true` in a "
                "job file), later rows get the new setting, and a sample that another reference "
                "has not finished is given up."
            )
        if asked.compare != draw.compare:
            draw.compare = asked.compare
            # The order owes nothing to the draw, so it may follow the fields that now count.
            frozen = [(row, _score(chain, row, draw)) for row, chain in self.with_chains(self.rows)]
            self._rank(
                frozen, [str(row.chain_id) for row in self.rows], repr(draw.started_at).encode()
            )
            for row in self.sample:
                row.matched = None
            draw.match = None
        if [*self.wanted.target, draw.compare] not in tried:
            tried.append([*self.wanted.target, draw.compare])
            draw.match = None
        if self.confidence <= 0:
            raise UsageError("so much has been tried on this draw that no confidence is left.")
        self._price_audits([row for row in self.sample if row.matched is None], draw)
        for row, chain in self.with_chains(self._store.claims.waiting(draw)):
            if (
                row.state == "passing"
                and chain.attempts[row.attempt or 0].failure
                and not row.sampled
            ):
                self._price_checks(chain)

    def _has_fields(self, fields: Sequence[str]) -> bool:
        found = (claims.frozen_answer(chain, row) for row, chain in self.with_chains(self.sample))
        data = [answers.data_of(answer) for answer in found if answer]
        return all(
            any(answers.MISSING not in answers.values_at(x, field) for x in data)
            for field in fields
        )

    def _gather(self, fresh: Sequence[tuple[str, str | None]]) -> None:
        """Rows that were asked what the standing claim's were come first, so that it goes on."""
        current = self.stream.question if self.stream else None
        order = {
            x: at for at, x in enumerate(dict.fromkeys([current, None, *(x for _, x in fresh)]))
        }
        for question, group in groupby(sorted(fresh, key=lambda x: order[x[1]]), lambda x: x[1]):
            claim = replace(self.reference, question=question, details={})
            if rows := [row for row, _ in self._frozen([key for key, _ in group], claim)]:
                self.arrivals.append(Arrival(claim, rows))
        if self.stream and not self.arrivals and self.reference.compare != self.stream.compare:
            # A misspelt field must not end the claim, so try it on the latest rows.
            list(self._frozen(self._store.rows.keys(self.batch)[-PAGE:], replace(self.reference)))
            self.quote, self.unfinished = Quote(), 0
        if self.stream and not self.why_it_ends(self.stream):
            audits = [
                x for x in self._store.claims.undecided(self.stream) if x.sampled or x.rank is None
            ]
            self._price_audits(audits, self.stream)

    def _price_audits(self, rows: Sequence[ClaimRow], claim: Claim) -> None:
        for row, chain in self.with_chains(rows):
            if claims.has_matched(chain, row, claim) is None and not chain.last_run.provider_batch:
                self._require_open(chain)
                self.price(chain)

    def _price_checks(self, chain: Chain) -> None:
        """An unsure answer that is kept has its other checks run, and those may make calls."""
        registry, task = self._services.registry, chain.last_run.task.without_certainty()
        self.quote.worst += quotes.of_checks(registry, registry.policy(chain.mode), task, None) or 0

    def _require_open(self, chain: Chain) -> None:
        registry, task = self._services.registry, chain.last_run.task
        name = shown_key(chain.key) or chain.last_run.id
        if chain.pruned or task.repo:
            why = "has been pruned" if chain.pruned else "is a patch"
            raise UsageError(f"the answer of {name} {why}, so it cannot be compared.")
        if not self.reference.is_by_a_person:
            self._services.site.require(chain)
            asked = Submission(task, self.reference.tier, mode=chain.mode)
            require_comparable(registry, asked, name, self.options.provider_batch)


def require_comparable(registry: Registry, asked: Submission, name: str, batched: bool) -> None:
    """The submission's tier is the reference."""
    reference = registry.tiers[asked.tier]
    lane, task = reference.primary, asked.task
    unread = [f"{lane.name} cannot read {file.path}" for file in lane.cannot_read(task.files)]
    if closed := registry.forbids(lane, task) or next(iter(unread), None):
        raise UsageError(f"{name} is closed to the reference: {closed}. Use --reference TIER.")
    if batched:
        quotes.require_batchable(registry, task.without_certainty(), reference, asked.mode)


def _score(chain: Chain, row: ClaimRow, claim: Claim) -> Score:
    if not (answer := claims.frozen_attempt(chain, row)):
        return _ORDER[row.state], 0, 0
    return _ORDER[row.state], confidence_of(answer, claim.compare) or 0, answer.agreed
