"""The plans of `verify`, which judges answers that exist already and buys no new one."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from ladder.checks import gate
from ladder.domain.jobs import Row, Submission
from ladder.domain.records import Chain, shown_key
from ladder.domain.task import CHECKS
from ladder.errors import UsageError
from ladder.jobs.fields import Fields, Reader, field_name, task_of
from ladder.jobs.reader import Services
from ladder.jobs.template import Template
from ladder.plans import quotes
from ladder.plans.plan import Ask, Decide, Plan, Recheck, Reuse, Rules, RunOptions, Work
from ladder.support.data_files import column_name, suggestion
from ladder.support.plural import counted

_OUTSIDE_WORK = "This work was done elsewhere, and its task is not known."


def checks_in(given: Mapping[str, Any]) -> Fields:
    allowed = (*CHECKS, "compare", "check_timeout")
    if other := next((name for name in given if field_name(name) not in allowed), None):
        raise UsageError(f"{other} is not a check. {suggestion(other, allowed)}")
    return Reader().flags(given)


def of_one(
    options: RunOptions, id: str, accept: bool, reject: str | None, onto: str | None, new: Fields
) -> Plan:
    if onto and (accept or reject is not None):
        raise UsageError("--onto lets the checks judge. Use it first, then give your verdict.")
    if accept and (new or reject is not None):
        raise UsageError(
            "--accept takes the answer as it is, so it goes with no check or --reject."
        )
    if reject is not None and not reject.strip():
        raise UsageError("--reject needs a reason: the next model is told it.")
    return Plan(options, [Decide(id, reject, new) if accept or reject else Recheck(id, new, onto)])


def of_outside_work(services: Services, options: RunOptions, text: str, checks: Fields) -> Plan:
    task = task_of({**checks, "prompt": _OUTSIDE_WORK, "task_class": "general"})
    if not task.is_checked or task.protect or task.asks_certainty or task.in_source:
        raise UsageError("--answer needs checks of its text, such as --schema or --check.")
    gate.validate(task, services.registry)
    submission = Submission(task, services.registry.order[0], kind="advice")
    return Plan(options, [Ask(submission, rules=Rules(on_ladder=False), answer=text)])


class RecheckPlan(Plan):
    """`verify --batch`. A check that could not run is refused before any row is changed."""

    def __init__(self, services: Services, options: RunOptions, batch: str, checks: Fields) -> None:
        self._services, self._checks, self._template = services, checks, Template(checks)
        self._left: Counter[str] = Counter()
        self._dropped: Counter[str] = Counter()
        # Only ids are kept, so that a large batch need not fit in memory.
        self._rows = [
            (row.key, self._check(row, chain)) for row, chain in services.store.rows.listed(batch)
        ]
        super().__init__(options, batch=batch)
        self.size, self.may_share_prefixes = len(self._rows), False
        self.paid = [x.worst_case for _, x in self._rows if x and x.worst_case is not None]
        self.remarks += (f"left {counted(count, 'row')} {why}" for why, count in self._left.items())
        self.remarks += (
            f"the new checks replace --{kind.replace('_', '-')} on the {counted(count, 'row')} "
            "that it did not pass"
            for kind, count in self._dropped.items()
        )

    def work(self) -> Iterator[tuple[int, Work]]:
        others = self._services.store.rows.with_chains(
            self.batch, [k for k, x in self._rows if not x]
        )
        return enumerate(check or Reuse(next(others)[1]) for _, check in self._rows)

    def _check(self, row: Row, chain: Chain) -> Recheck | None:
        if not chain.id:
            return None
        last, registry = chain.last_run, self._services.registry
        answer = chain.answer_of(last)
        if why := self._why_left(chain):
            self._left[why] += 1
            return None
        assert answer
        values = {column_name(column): value for column, value in row.columns.items()}
        new = self._template.fill(values, shown_key(row.key) or last.id)
        task = last.task.rechecked(new, answer.unmet_checks, by_kind=True)
        gate.validate(task, registry)
        self._dropped.update(last.task.checks.keys() - task.checks.keys())
        task = task.without_certainty() if chain.covered else task
        worst = quotes.of_checks(
            registry, registry.policy(chain.mode), task, registry.tiers.get(last.tier)
        )
        return Recheck(last.id, new, of_batch=True, worst_case=worst)

    def _why_left(self, chain: Chain) -> str | None:
        answer = chain.answer_of(chain.last_run)
        if chain.decided_by_operator:
            return "that you have decided"
        if not self._services.site.allows(chain):
            return "whose commands or files belong to another host"
        if chain.last_run.provider_batch:
            return "at the provider, with the old checks. Run this again after `ladder collect`"
        if chain.owner or not (answer and answer.is_whole):
            return "with no whole answer to check"
        return None if chain.last_run.task.changed(**self._checks).is_checked else "with no check"
