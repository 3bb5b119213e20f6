"""`verify --batch`: which of a batch's rows are judged again, and which are left."""

import json
from collections import Counter

from ladder.api.run import Run
from ladder.api.verify import recheck
from ladder.checks import gate
from ladder.documents.tables import column_name
from ladder.domain.money import dollars
from ladder.domain.records import Chain, Outcome, shown_key
from ladder.domain.submission import Submission
from ladder.domain.task import BLANK
from ladder.errors import AlreadyClaimed
from ladder.jobs.fields import Fields
from ladder.jobs.template import Template
from ladder.plans import quotes
from ladder.provider_registry.registry import Registry
from ladder.store.store import Store
from ladder.support.plural import counted


class BatchRecheck:
    def __init__(self, registry: Registry, store: Store, batch: str, checks: Fields) -> None:
        self._registry, self._store, self._batch, self._checks = registry, store, batch, checks
        self._template = Template(checks)
        self.keys: list[str] = []
        self._calibrated = store.calibrations.covered(batch)
        left: Counter[str] = Counter()
        dropped: Counter[str] = Counter()
        paid: list[int] = []
        for key, chain in store.batches.rows(batch):
            self.keys.append(key)
            if not chain:
                continue
            if why := self._why_left(chain):
                left[why] += 1
                continue
            dropped.update(self._kinds_dropped(chain))
            if (cost := self._worst_case(chain)) is not None:
                paid.append(cost)
        self.remarks = [f"left {counted(count, 'row')} {why}" for why, count in left.items()]
        self.remarks += (
            f"the new checks replace --{kind.replace('_', '-')} on the {counted(count, 'row')} "
            "that it did not pass"
            for kind, count in dropped.items()
        )
        rows = counted(len(paid), "row")
        self.quote = paid and f"checking {rows} makes calls, at most {dollars(sum(paid))}"

    def judge(self, run: Run, key: str) -> Outcome:
        if not (chain := self._store.by_key(self._batch, key)):
            return Outcome(*Submission(BLANK, "", key).new_chain(self._registry.path, self._batch))
        if not self._why_left(chain):
            try:
                name, checks = chain.last_run.id, self._checks_of(chain)
                return recheck(run, name, checks, every_answer=not self.quote, by_kind=True)
            except AlreadyClaimed:
                chain = self._store.find(chain.last_run.id).chain
        return Outcome(chain, chain.result_dispatch)

    def _checks_of(self, chain: Chain) -> Fields:
        if not self._template.columns:
            return self._checks
        data = json.loads(self._store.batches.data(self._batch, chain.key) or "{}")
        values = {column_name(column): value for column, value in data.items()}
        return self._template.fill(values, shown_key(chain.key) or chain.last_run.id)

    def _kinds_dropped(self, chain: Chain) -> set[str]:
        task, answer = chain.last_run.task, chain.answer_of(chain.last_run)
        unmet = answer.unmet_checks if answer else ()
        return task.checks.keys() - task.rechecked(self._checks, unmet, by_kind=True).checks.keys()

    def _why_left(self, chain: Chain) -> str | None:
        answer = chain.answer_of(chain.last_run)
        if chain.decided_by_operator:
            return "that you have decided"
        if chain.id in self._calibrated:
            return "that calibrate has decided"
        if chain.last_run.provider_batch:
            return "at the provider, with the old checks. Run this again after `ladder collect`"
        if chain.owner or not (answer and answer.is_whole):
            return "with no whole answer to check"
        return None if chain.last_run.task.changed(**self._checks).is_checked else "with no check"

    def _worst_case(self, chain: Chain) -> int | None:
        """Also refuses a check that could not run, before any row has been changed."""
        task = chain.last_run.task
        gate.validate(task.changed(**self._checks_of(chain)), self._registry)
        policy = self._registry.policy(chain.mode)
        tier = self._registry.tiers.get(chain.last_run.tier)
        return quotes.of_checks(self._registry, policy, task.with_checks(self._checks), tier)
