"""Which of a job's stored rows each row of a new input is.

A row keeps its answers and corrections whatever becomes of the prompt, the order of the file or the
column that names it. So rows are paired by the strongest evidence first:

1. All their columns are equal.
2. They have the same key of their own.
3. The stored row has no key, and the new one differs only by a new column of ids.
4. One of them has no key, and the columns that the prompt reads are equal.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import count, product

from ladder.domain.jobs import Row, cells_of
from ladder.domain.records import BY_CONTENT, shown_key
from ladder.jobs.batch import Listing
from ladder.store.job_rows import RowHead
from ladder.support.plural import counted

# Rows with one text are told apart by their other columns, up to this many pairs of them.
_MOST_COMPARED = 10_000


def warning_of_rows_that_leave(left: int, listed: int, remedy: str) -> Iterator[str]:
    if left * 2 > listed:
        yield (
            f"this input lacks {left:,} of the {counted(listed, 'earlier row')}, so `results` will "
            f"no longer show them. To keep earlier rows, add {remedy} and send the earlier input "
            "again, which is free. If this is another job, give it a key of its own"
        )


class Matching:
    def __init__(
        self,
        batch: Listing,
        stored: Sequence[RowHead],
        load: Callable[[Sequence[str]], Iterable[Row]],
        append: bool,
        by_key_alone: bool = False,
    ) -> None:
        """`by_key_alone` is for a job file's step, whose rows were paired for the whole job."""
        self._batch, given = batch, batch.given
        self.stored: list[RowHead | None] = [None] * len(batch)  # for each given row
        self.unmatched = {head.key: head for head in stored}
        if by_key_alone:
            self._pair(lambda at: given[at].key, lambda x: x.key)
        else:
            self._pair_by_evidence(load, append)
        self._adds, self._load = append and not by_key_alone, load
        self.renamed: dict[str, str] = {}
        self.keys = self._choose_keys({head.key for head in stored})

    def positions(self, first_free: int) -> Iterator[int]:
        """For added rows: one that is sent again stays in its place, and the others go last."""
        fresh = count(first_free)
        return (x.position if x and x.position is not None else next(fresh) for x in self.stored)

    def warnings(self) -> Iterator[str]:
        """An export that numbers its rows from 1 each night would replace its own history."""
        batch = self._batch
        if not self._adds or batch.step.format == "each":
            return
        pairs = zip(batch.given, self.stored, strict=True)
        edited = {x.key: given for given, x in pairs if x and x.digest not in (None, given.digest)}
        earlier = (row for row in self._load(list(edited)) if row.data)
        count = sum(row.content(batch.reads) != edited[row.key].content for row in earlier)
        if count * 2 > len(batch):
            yield (
                f"this replaces {counted(count, 'earlier row')}, since the input has the same ids "
                "with other text. If these are new rows, give them ids of their own, and send the "
                "earlier input once more: its answers are kept, so that is free"
            )

    def _pair_by_evidence(
        self, load: Callable[[Sequence[str]], Iterable[Row]], append: bool
    ) -> None:
        given = self._batch.given
        self._pair(
            lambda at: (given[at].key, given[at].digest), lambda x: (shown_key(x.key), x.digest)
        )
        self._pair(lambda at: given[at].digest, lambda x: x.digest)
        self._pair(lambda at: given[at].key, lambda x: x.key)
        self._pair(
            lambda at: given[at].digest_without_id,
            lambda x: None if shown_key(x.key) else x.digest,
        )
        # Among added rows, one with the same text as an earlier row is a new row all the same.
        if not append:
            self._pair_by_text(load)
        self._pair(
            lambda at: given[at].fingerprint,
            lambda x: (
                None if shown_key(x.key) or (x.digest if append else x.has_data) else x.fingerprint
            ),
        )

    def _open_places(self) -> list[int]:
        return [at for at, head in enumerate(self.stored) if not head] if self.unmatched else []

    def _pair(
        self, of_given: Callable[[int], Hashable], of_stored: Callable[[RowHead], Hashable]
    ) -> None:
        """Pairs rows that have the same value, in the order in which each side has them."""
        places: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for at in self._open_places():
            places[of_given(at)].append(at)
        places.pop(None, None)
        for head in list(self.unmatched.values()) if places else ():
            if waiting := places.get(of_stored(head)):
                self.stored[waiting.popleft()] = self.unmatched.pop(head.key)

    def _pair_by_text(self, load: Callable[[Sequence[str]], Iterable[Row]]) -> None:
        batch, places = self._batch, self._open_places()
        some_have_no_key = any(not batch.given[at].key for at in places)
        keys = [x.key for x in self.unmatched.values() if x.has_data]
        keys = [key for key in keys if some_have_no_key or not shown_key(key)]
        if not (places and keys):
            return
        reads = batch.reads
        given, stored = defaultdict(list), defaultdict(list)
        for at in places:
            given[batch.given[at].content].append(at)
        for row in load(keys):
            if (content := row.content(reads)) in given:
                stored[content].append(row)
        # If a row with the same text was known by its other columns, the text alone is no proof.
        shared = {row.content for row, head in zip(batch.given, self.stored, strict=True) if head}
        for content, rows in stored.items():
            least = len(reads) + 1 if content in shared else 0
            for at, key in self._likeliest_first(given[content], rows, least):
                is_free = not self.stored[at] and key in self.unmatched
                if is_free and not (batch.given[at].key and shown_key(key)):
                    self.stored[at] = self.unmatched.pop(key)

    def _likeliest_first(
        self, places: list[int], rows: list[Row], least: int
    ) -> Iterable[tuple[int, str]]:
        """Of the pairs that have at `least` so many equal columns."""
        if len(places) * len(rows) > _MOST_COMPARED:
            return zip(places, (row.key for row in rows), strict=False)
        ours = {at: cells_of(self._batch.row(at).columns).items() for at in places}
        theirs = {row.key: cells_of(row.columns).items() for row in rows}
        equal = {(at, key): len(ours[at] & theirs[key]) for at, key in product(ours, theirs)}
        return sorted((pair for pair in equal if equal[pair] >= least), key=lambda x: -equal[x])

    def _choose_keys(self, taken: set[str]) -> list[str]:
        """A row with no key of its own gets one from its columns, and keeps it when they change."""
        counters: defaultdict[str, count[int]] = defaultdict(lambda: count(1))

        def unused(digest: str) -> str:
            return next(
                x for n in counters[digest] if (x := f"{BY_CONTENT}{digest}.{n}") not in taken
            )

        keys = []
        for given, head in zip(self._batch.given, self.stored, strict=True):
            key = given.key or (
                head.key if head and not shown_key(head.key) else unused(given.digest)
            )
            if head and head.key != key:
                self.renamed[head.key] = key
            if displaced := self.unmatched.get(key):  # another column names the rows now
                self.renamed[key] = unused(displaced.digest or "")
            keys.append(key)
        return keys
