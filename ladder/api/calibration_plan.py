"""A batch's frozen rows and its draw, made or found again, and what finishing them may cost."""

import os
import random
from collections.abc import Iterator, Sequence

from ladder.calibration import one_sample
from ladder.calibration.one_sample import Target
from ladder.domain import answers
from ladder.domain.records import Chain, shown_key
from ladder.errors import UsageError
from ladder.lanes import pricing
from ladder.lanes.messages import Usage
from ladder.plans import quotes
from ladder.provider_registry.registry import Registry
from ladder.runner import reference
from ladder.runner.submitting import require_batchable
from ladder.store.calibrations import Draw, FrozenRow
from ladder.store.store import Store
from ladder.support.data_files import suggestion
from ladder.support.plural import counted


class CalibrationPlan:
    def __init__(
        self,
        registry: Registry,
        store: Store,
        batch: str,
        target: Target,
        tier: str | None,
        sample: int | None,
        compare: Sequence[str],
        provider_batch: bool,
    ) -> None:
        self.provider_batch = provider_batch
        self._registry, self._store, self.target = registry, store, target
        store.batches.require(batch)
        stored = store.calibrations.current(batch)
        name = tier or (stored.tier if stored else registry.order[-1])
        if name not in registry.order:
            hint = suggestion(name, registry.order)
            raise UsageError(f"--reference {name} is not a rung of the climb. {hint}")
        self.tier, self.is_new = registry.tiers[name], not stored
        self.draw = Draw(batch, name, self.tier.primary.name, sorted(compare), sample, [])
        self.rows = store.calibrations.rows(batch) if stored else self._freeze()
        self.ranked = [row for row in self.rows if row.standing != "decided"]
        if stored:
            self._require_same(stored)
            self.draw = stored
        else:
            self._draw_sample()
        self.sample = [row for row in self.ranked if row.sampled]
        self.confidence = one_sample.claimed_confidence(
            map(Target._make, [*self.draw.tried, target])
        )
        if self.confidence <= 0:
            raise UsageError("so much has been tried on this draw that no confidence is left.")
        self._quote()

    def with_chains(self, rows: Sequence[FrozenRow]) -> Iterator[tuple[FrozenRow, Chain]]:
        return zip(rows, self._store.chains([row.chain_id for row in rows]), strict=True)

    def _freeze(self) -> list[FrozenRow]:
        rows: list[FrozenRow] = []
        scores, keys, unfinished = [], [], 0
        unseen = set(self.draw.compare)
        for key, chain in self._store.batches.rows(self.draw.batch):
            if not (chain and reference.is_finished(chain)):
                unfinished += 1
                continue
            row, score = reference.freeze(chain, self.draw.lane)
            if not rows and not self.draw.compare:
                self.draw = self.draw._replace(compare=sorted(chain.last_run.task.compare))
                unseen = set(self.draw.compare)
            if unseen and (answer := reference.frozen_answer(chain, row)):
                data = answers.data_of(answer)
                unseen = {x for x in unseen if answers.MISSING in answers.values_at(data, x)}
            rows.append(row)
            scores.append(score)
            keys.append(key)
        if unfinished:
            raise UsageError(
                f"{self.draw.batch} has {counted(unfinished, 'unfinished row')}, and a part of a "
                "batch says nothing of the rest. Finish it with the same dispatch command."
            )
        if unseen:
            raise UsageError(f"no answer has the field {min(unseen)!r}. Check --compare.")
        self.has_signal = len({score[1:] for score in scores if score[0]}) > 1
        rows = [rows[at] for at in one_sample.ranking(scores, keys, os.urandom(16))]
        for rank, row in enumerate(rows):
            row.rank = rank
        return rows

    def _draw_sample(self) -> None:
        size, count = self.draw.asked_sample, len(self.ranked)
        if all(row.standing == "reference" for row in self.ranked):
            raise UsageError(
                f"every row has your answer or {self.draw.lane}'s, so there is nothing to "
                f"calibrate."
            )
        if size and size > count:
            raise UsageError(f"--sample {size} is more than the batch's {counted(count, 'row')}.")
        size = size or one_sample.sample_size(count, self.target)
        for rank in one_sample.draw(count, size, random.SystemRandom()):
            self.ranked[rank].sampled = True

    def _require_same(self, stored: Draw) -> None:
        size, asked = sum(row.sampled for row in self.rows), self.draw
        kept = {
            f"--reference {stored.tier} ({stored.lane})": asked[1:3] == stored[1:3],
            f"--sample {size}": asked.asked_sample in (None, size),
            f"--compare {', '.join(stored.compare) or 'none'}": asked.compare
            in ([], stored.compare),
        }
        if changed := [flag for flag, same in kept.items() if not same]:
            raise UsageError(
                f"{stored.batch} has been drawn with {changed[0]}. A second draw could be picked "
                "for its luck, so there is only one until the rows change."
            )
        self.has_signal = True

    def _quote(self) -> None:
        """Also refuses a row that the reference could not take, before anything is changed."""
        registry = self._registry
        self.to_ask = self.worst = self.spent = self.likely_sample = self.likely_alone = 0
        for row, chain in self.with_chains(self.ranked):
            task, policy = chain.last_run.task.without_certainty(), registry.policy(chain.mode)
            self._require_open(chain)
            asked = self.tier.primary
            if self.provider_batch:
                require_batchable(registry, task, self.tier, chain.mode)
                asked = asked.in_batches
            first = next((x for x in chain.calls if x.outcome == "answered"), None)
            usage = Usage(first.input_tokens, first.output_tokens) if first else Usage()
            likely = pricing.rates(asked.model, usage.input).less(asked.discount).cost(usage)
            self.spent, self.likely_alone = self.spent + chain.cost, self.likely_alone + likely
            checks = quotes.of_checks(registry, policy, task, self.tier)
            unanswered = (
                row.sampled and reference.has_matched(chain, row, self.draw.compare) is None
            )
            if unanswered and not chain.last_run.provider_batch:
                alone = self.tier.only(asked)
                self.worst += quotes.of_attempt(registry, policy, task, alone, feedback=False)
                self.to_ask, self.likely_sample = self.to_ask + 1, self.likely_sample + likely
            elif row.standing == "passing" and chain.last_run.status not in reference.PASSED:
                self.worst += checks or 0

    def _require_open(self, chain: Chain) -> None:
        task, lane = chain.last_run.task, self.tier.primary
        name = shown_key(chain.key) or chain.last_run.id
        if chain.pruned or task.repo:
            why = "has been pruned" if chain.pruned else "is a patch"
            raise UsageError(f"the answer of {name} {why}, so it cannot be compared.")
        unread = [f"{lane.name} cannot read {file.path}" for file in lane.cannot_read(task.files)]
        if closed := self._registry.forbids(lane, task) or next(iter(unread), None):
            raise UsageError(f"{name} is closed to the reference: {closed}. Use --reference TIER.")
