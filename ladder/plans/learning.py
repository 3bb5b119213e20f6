"""Reads a key's rows and labels into the form that `calibration/ranking.py` learns from."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ladder.calibration.ranking import Ranker, Signals, doubt_of, has_words
from ladder.domain import answers, claims
from ladder.domain.claims import Claim, ClaimRow
from ladder.domain.confidence import in_fields
from ladder.domain.jobs import WORDS, Row, cells_of
from ladder.domain.records import Attempt, Chain, Label
from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.escalation import LEARNED
from ladder.store.database import PAGE
from ladder.store.store import Store

if TYPE_CHECKING:
    from ladder.calibration.neighbours import Neighbours

_CORRECTIONS_REPEATED = 200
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
    text = text_of(task, chain.reads, row) or task.prompt
    if not (frozen and (attempt := claims.frozen_attempt(chain, frozen))):
        return Signals(text=text)
    labels = labels_in(task, claims.frozen_answer(chain, frozen), compare)
    if attempt.lane == LEARNED:
        return Signals(0, labels, text, "overruled" if attempt.number > 1 else "not called")
    doubt = 0.0
    if (confidence := confidence_of(attempt, compare)) is not None:
        doubt = doubt_of(confidence)
    if task.agree:
        # A dissent outweighs the model's own confidence, where it has given one.
        dissent = 1 - 2 * attempt.agreed / (task.agree - 1)
        doubt = dissent if confidence is None else doubt + max(dissent, 0)
    return Signals(doubt, labels, text)


def text_of(task: Task, reads: Sequence[str], row: Row | None) -> str:
    """A row's own words: the columns that a model is shown, and its file."""
    cells = cells_of(row.columns) if row else {}
    files = task.files[-1:] if row and row.attached else ()
    return " ".join([*(cells[x] for x in reads if x in cells), *(x.content for x in files)])


def neighbours_of(model: str | None) -> "tuple[Neighbours | None, Any]":
    """For a step that `learn`s with this model; and what tells that model from any other."""
    if model in (None, WORDS):
        return None, model
    try:
        from ladder.calibration.neighbours import Neighbours
        from ladder.lanes import embeddings
    except ImportError:
        raise UsageError(
            "`learn` needs the extra of that name: pip install '.[learn]' in ladder's folder. "
            "`learn: words` works without it."
        ) from None
    embedder = embeddings.load(model)
    return Neighbours(embedder.embed), embedder.identity


class Learner:
    """The key's ranker. What is saved of it is only a cache, and is made again from the labels."""

    def __init__(self, store: Store, claim: Claim) -> None:
        self._store, self._claim = store, claim
        pruned = store.claims.pruned_count(claim.batch)
        link = store.jobs.link_of(claim.batch)
        neighbours, model = neighbours_of(link and link.learn)
        # A student that answers must know every field, and not only those that are compared.
        self._fields = [] if model else claim.compare
        self._identity = [claim.question, claim.compare, claim.lane, claim.model, pruned, model]
        self.ranker = Ranker(neighbours)
        self.ranker.restore(store.claims.read_learned(claim.batch), self._identity)
        self._saved_at = self.ranker.last_label

    def catch_up(self) -> None:
        """A label exists only after its row's coin was used, so no draw can depend on its own."""
        claim, ranker = self._claim, self.ranker
        found = self._store.claims.labels(claim, ranker.last_label, _MOST_LABELS_AT_ONCE)
        for label_id, label, chain, was, signals in self._read(found):
            task, differed = chain.last_run.task, None
            is_an_audit = label.source == "reference" or (
                was and claim.is_by_a_person and not was.kept
            )
            if is_an_audit and was and (ours := claims.frozen_answer(chain, was)):
                differed = not task.same_answer(ours, label.text or "", claim.compare)
            labels = labels_in(task, label.text, self._fields)
            is_a_correction = label.source == "person" and not is_an_audit
            ranker.learn(signals, labels, differed, chain.id or 0, is_a_correction)
            ranker.last_label = label_id

    def prepare_to_answer(self) -> int:
        """The student of words goes most by what it saw last, so it is shown the corrections again.

        That is not saved, or it would add up from run to run. Returns how many answers it knows.
        """
        self.catch_up()
        self.save()
        examples = self.ranker.student.texts
        if self.ranker.neighbours:
            self.ranker.neighbours.fit()
        found = self._store.claims.labels(self._claim, 0, _CORRECTIONS_REPEATED, by_people=True)
        for _, label, chain, _, signals in self._read(found):
            if label is chain.verdict and has_words(signals.text):
                labels = labels_in(chain.last_run.task, label.text, ())
                self.ranker.student.learn(signals.text, labels)
        return examples

    def _read(
        self, labels: Sequence[tuple[int, int, int]]
    ) -> Iterator[tuple[int, Label, Chain, ClaimRow | None, Signals]]:
        for start in range(0, len(labels), PAGE):
            page = labels[start : start + PAGE]
            ids = [chain_id for _, chain_id, _ in page]
            chains, frozen = list(self._store.chains(ids)), self._store.claims.rows_of(ids)
            rows = self.rows_of(chains)
            for (label_id, chain_id, place), chain in zip(page, chains, strict=True):
                was = frozen.get(chain_id)
                signals = signals_of(chain, was, rows.get(chain.key), self._claim.compare)
                yield label_id, chain.labels[place], chain, was, signals

    def features(self, frozen: Sequence[tuple[ClaimRow, Chain]]) -> dict[int, dict[str, float]]:
        """By chain."""
        rows, compare = self.rows_of([chain for _, chain in frozen]), self._claim.compare
        return {
            row.chain_id: self.ranker.features(signals_of(chain, row, rows.get(chain.key), compare))
            for row, chain in frozen
        }

    def rows_of(self, chains: Sequence[Chain]) -> dict[str | None, Row]:
        keys = [chain.key or "" for chain in chains]
        return {row.key: row for row in self._store.rows.with_keys(self._claim.batch, keys)}

    def save(self) -> None:
        if self.ranker.last_label != self._saved_at:
            self._store.claims.save_learned(self._claim.batch, self.ranker.to_bytes(self._identity))
