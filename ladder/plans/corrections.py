"""A person's corrections: which chain each goes to, and storing them all or none."""

from typing import NamedTuple

from ladder.domain import answer_cells, transitions
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.jobs.reader import Services
from ladder.plans import job_tables
from ladder.plans.row_changes import form_fault, has_same_text

_MOST_FAULTS = 1000
CHANGED = "its answer has changed since the export. Export the table again."


class Correction(NamedTuple):
    place: str
    row: tuple[str, str]  # its batch and its key
    replaces: str | None  # the chain's answer when this was planned
    text: str
    origin: str | None = None


class Corrections:
    """They are applied all together, or not at all."""

    def __init__(self, services: Services, how: str) -> None:
        self._services, self._store, self._how = services, services.store, how
        self.by_chain: dict[int, Correction] = {}
        self.faults: list[str] = []
        self._changed_in_the_file: set[job_tables.Place] | None = None  # None with no file

    def present_chain(self, chain: Chain) -> Chain:
        """A correction belongs to the row, which another chain may answer by now."""
        if not (chain.superseded and chain.key):
            return chain
        row, live = self._store.rows.row_of(chain), self._store.by_key(chain.batch, chain.key)
        if row and not has_same_text(chain, row, live.reads if live else ()):
            raise UsageError("its row's text has changed since the export. Export the table again.")
        return live or chain

    def add(self, place: str, chain: Chain, text: str, origin: str | None = None) -> None:
        task = chain.last_run.task
        transitions.require_judgeable(chain, chain.last_run)
        if task.repo:
            raise UsageError("its answer is a patch, which cannot be typed in.")
        if fault := form_fault(self._services, task, text):
            raise UsageError(f"{fault}.")
        correction = Correction(
            place, (chain.batch, chain.key or ""), present_answer(chain), text, origin
        )
        if (first := self.by_chain.setdefault(chain.id or 0, correction)).text != text:
            raise UsageError(f"{first.place} is the same row, edited otherwise.")

    def require_sound(self) -> None:
        if faults := self.faults:
            more = [f"and {len(faults) - _MOST_FAULTS:,} more"] * (len(faults) > _MOST_FAULTS)
            raise UsageError("\n  ".join(["nothing was changed:", *faults[:_MOST_FAULTS], *more]))

    def store(self, who: str) -> None:
        texts = {each.row: each.text for each in self.by_chain.values()}
        changed = self._changed_in_the_file
        seen = None if changed is None else changed | texts.keys()
        rows = dict(job_tables.rows_as_corrected(self._store, texts, seen))
        ids = [chain_id for chain_id, each in self.by_chain.items() if each.row in rows]
        contents, copies = dict[int | None, str](), list[Chain]()
        for chain in self._store.chains(ids):
            content = rows[chain.batch, chain.key or ""].content(chain.reads)
            if content != chain.content:
                contents[chain.id] = content
                copies += filter(None, [transitions.copy_of_the_correction(chain)])

        def apply(chain: Chain) -> None:
            self._apply(who, chain)
            if chain.id in contents:
                transitions.stand_for(chain, contents[chain.id])

        self._store.change_all(list(self.by_chain), apply, added=copies)
        for (batch, key), row in rows.items():
            self._store.flow.set_columns(batch, key, row.data or "")

    def _apply(self, who: str, chain: Chain) -> None:
        """Inside the transaction, where the chain may have moved on since it was planned."""
        place, _, replaces, text, origin = self.by_chain[chain.id or 0]
        transitions.require_judgeable(chain, chain.last_run)
        if present_answer(chain) != replaces:
            raise UsageError(f"nothing was changed: {place}: {CHANGED}")
        transitions.set_answer(chain, text, self._how, who, origin)


def of_one(services: Services, id: str, text: str) -> Corrections:
    chain, dispatch = services.store.find(id)
    transitions.require_judgeable(
        chain, chain.last_run if dispatch is chain.staged_dispatch else dispatch
    )
    if not text.strip():
        raise UsageError("--set needs the answer's text.")
    corrections = Corrections(services, "by --set")
    try:
        corrections.add("your answer", corrections.present_chain(chain), text)
    except UsageError as fault:
        corrections.faults.append(f"your answer: {fault}")
    corrections.require_sound()
    return corrections


def present_answer(chain: Chain) -> str | None:
    return answer_cells.text_of(chain, answer_cells.delivered(chain))
