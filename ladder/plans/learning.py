"""Reads a key's rows and labels into the form that `calibration/ranking.py` learns from."""

import json
from collections.abc import Sequence

from ladder.calibration.ranking import Ranker, Signals, doubt_of
from ladder.domain import answers, claims
from ladder.domain.claims import Claim, ClaimRow
from ladder.domain.confidence import in_fields
from ladder.domain.jobs import Row, cells_of
from ladder.domain.records import Attempt, Chain
from ladder.domain.task import Task
from ladder.store.ledger import PAGE
from ladder.store.store import Store

_MOST_LABELS_AT_ONCE = 5000  # older ones are passed over when it starts afresh


def confidence_of(attempt: Attempt, compare: Sequence[str]) -> float | None:
    """Of the fields that are compared, so that the others have no say."""
    own = in_fields(attempt.field_confidence, compare)
    return attempt.confidence if own is None else own


def labels_in(task: Task, answer: str | None, compare: Sequence[str]) -> dict[str, str]:
    if answer is None or not (task.choices or task.schemas):
        return {}
    if task.choices:
        return {"": answer}
    data = answers.data_of(answer)
    values = {
        x: next(answers.values_at(data, x))
        for x in task.label_fields
        if x in compare or not compare
    }
    return {x: json.dumps(value) for x, value in values.items() if value is not answers.MISSING}


def signals_of(
    chain: Chain, frozen: ClaimRow | None, row: Row | None, compare: Sequence[str]
) -> Signals:
    task = chain.dispatches[0].task
    cells = cells_of(row.columns) if row else {}
    text = " ".join(cells[name] for name in chain.reads if name in cells)
    text = text or (task.files[-1].content if row and row.attached and task.files else task.prompt)
    if not (frozen and (attempt := claims.frozen_attempt(chain, frozen))):
        return Signals(text=text)
    doubt = 0.0
    if (confidence := confidence_of(attempt, compare)) is not None:
        doubt = doubt_of(confidence)
    if task.agree:
        # A dissent outweighs the model's own confidence, where it has given one.
        dissent = 1 - 2 * attempt.agreed / (task.agree - 1)
        doubt = dissent if confidence is None else doubt + max(dissent, 0)
    return Signals(doubt, labels_in(task, claims.frozen_answer(chain, frozen), compare), text)


class Learner:
    """The key's ranker. What is saved of it is only a cache, and is made again from the labels."""

    def __init__(self, store: Store, claim: Claim) -> None:
        self._store, self._claim = store, claim
        pruned = store.claims.pruned_count(claim.batch)
        self._identity = [claim.question, claim.compare, claim.lane, claim.model, pruned]
        self.ranker = Ranker.from_bytes(store.claims.read_learned(claim.batch), self._identity)
        self._saved_at = self.ranker.last_label

    def catch_up(self) -> None:
        """A label exists only after its row's coin was used, so no draw can depend on its own."""
        store, claim = self._store, self._claim
        labels = store.claims.labels(claim, self.ranker.last_label, _MOST_LABELS_AT_ONCE)
        for start in range(0, len(labels), PAGE):
            page = labels[start : start + PAGE]
            ids = [chain_id for _, chain_id, _ in page]
            chains, frozen = list(store.chains(ids)), store.claims.rows_of(ids)
            rows = self.rows_of(chains)
            for (label_id, chain_id, place), chain in zip(page, chains, strict=True):
                label, task, was = chain.labels[place], chain.last_run.task, frozen.get(chain_id)
                differed = None
                is_an_audit = was and claim.is_by_a_person and not was.kept
                if (
                    (label.source == "reference" or is_an_audit)
                    and was
                    and (ours := claims.frozen_answer(chain, was))
                ):
                    differed = not task.same_answer(ours, label.text or "", claim.compare)
                signals = signals_of(chain, was, rows.get(chain.key), claim.compare)
                self.ranker.learn(signals, labels_in(task, label.text, claim.compare), differed)
                self.ranker.last_label = label_id

    def features(self, frozen: Sequence[tuple[ClaimRow, Chain]]) -> dict[int, dict[str, float]]:
        """By chain."""
        rows, compare = self.rows_of([chain for _, chain in frozen]), self._claim.compare
        return {
            row.chain_id: self.ranker.features(signals_of(chain, row, rows.get(chain.key), compare))
            for row, chain in frozen
        }

    def rows_of(self, chains: Sequence[Chain]) -> dict[str | None, Row]:
        keys = [chain.key or "" for chain in chains]
        return {row.key: row for row in self._store.jobs.rows(self._claim.batch, keys)}

    def save(self) -> None:
        if self.ranker.last_label != self._saved_at:
            self._store.claims.save_learned(self._claim.batch, self.ranker.to_bytes(self._identity))
