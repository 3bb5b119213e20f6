"""The answers that a step's student offers. None is delivered until the step's claim covers it."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ladder.calibration.ranking import has_words
from ladder.domain import answer_cells
from ladder.domain.claims import Claim
from ladder.domain.jobs import Proposal, Row, Submission
from ladder.domain.records import Chain
from ladder.domain.task import Task
from ladder.plans.learning import Learner, labels_in, text_of
from ladder.store.store import Store


class Proposer:
    def __init__(self, store: Store, claim: Claim) -> None:
        self._store, self._claim = store, claim
        learner = Learner(store, claim)
        self._examples = learner.prepare_to_answer()
        self._ranker = learner.ranker

    @classmethod
    def of(cls, store: Store, batch: str, question: str) -> "Proposer | None":
        """None until the step's present question has a standing claim, and so has had audits."""
        claims = (x for x in store.claims.every(batch) if x.method == "standing" and not x.ended)
        return next((cls(store, x) for x in claims if x.question == question), None)

    def alone(self, submission: Submission, row: Row) -> Proposal | None:
        """For a row that no model has seen, if the student is sure of it."""
        return self._propose(submission.task, submission.reads, row, None)

    def over_cheap_answers(self) -> Iterator[tuple[Chain, Proposal]]:
        """For rows that no claim has frozen yet, where it is confident enough to overrule."""
        store, claim = self._store, self._claim
        keys = [
            x
            for x, question, _ in store.claims.unclaimed(claim.batch)
            if question == claim.question
        ]
        for row, chain in store.rows.with_chains(claim.batch, keys):
            answer, last = answer_cells.delivered(chain), chain.last_run
            is_cheap = answer and not (last.parent_id or claim.is_reference(answer))
            if (
                answer
                and is_cheap
                and not (chain.decided_by_operator or chain.noted(last, "proposed"))
            ):
                cheap = labels_in(last.task, last.task.answer_in(answer.text), ())
                if proposal := self._propose(last.task, chain.reads, row, cheap):
                    yield chain, proposal

    def _propose(
        self, task: Task, reads: Sequence[str], row: Row, cheap: Mapping[str, str] | None
    ) -> Proposal | None:
        text = text_of(task, reads, row)
        if not has_words(text) or any(file.needs_vision for file in task.files):
            return None
        labels = self._ranker.proposal(text, cheap)
        if labels == cheap or labels.keys() != set([""] if task.choices else task.label_fields):
            return None
        return Proposal(labels[""] if task.choices else _as_json(task, labels), self._examples)


def _as_json(task: Task, labels: Mapping[str, str]) -> str:
    data: Any = {}
    for field in task.label_fields:
        data = answer_cells.with_value(data, tuple(field.split(".")), json.loads(labels[field]))
    return json.dumps(data, ensure_ascii=False)
