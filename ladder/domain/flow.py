"""How a row moves through the steps of a job file. Pure.

The ledger does not record which steps a row has reached. That is worked out here, from the row's
columns and its answers as they now are, so a run and a table can never disagree about it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ladder.domain import answers
from ladder.domain.jobs import Condition, Link, Row, cells_of, digest_of_cells
from ladder.domain.records import DELIVERED, Status
from ladder.domain.task import digest
from ladder.support.data_files import Unquoted, as_text, column_name, typed

ITEM, OF_ITEMS = "item", "items"
# What a dry run takes for an answer that has not been bought yet.
ASSUMED_ITEMS, ASSUMED_FIELD, ASSUMED_TEXT = 10, 40, 2000

# `left out` fails a `where`. `pruned` needs something that is gone, so the step stays as it was.
Reach = Literal["reached", "waiting", "left out", "pruned"]
_WORST_LAST = {status: rank for rank, status in enumerate(Status)} | {Status.SKIPPED: -1}


def holds(condition: Condition, value: Any) -> bool:
    """A list has a value if any of its items does."""
    found = {comparable(x) for x in (value if isinstance(value, list) else [value])}
    return found.isdisjoint(map(comparable, condition.values)) == condition.is_negated


def step_key(job: str, step: str) -> str:
    return f"{job}/{step}"


def owner_of_an_item(key: str) -> str | None:
    """The key of the job's row, if this key has the form of an item's."""
    found = re.fullmatch(r"(.*)#[0-9a-f]{8}(-\d+)?", key, re.DOTALL)
    return found[1] if found else None


def row_key(key: str, is_an_item: bool) -> str:
    """The key of the job's row that one of a step's rows belongs to."""
    return key.rpartition("#")[0] if is_an_item else key


class Answered(NamedTuple):
    """Where one of a step's stored rows stands."""

    key: str
    status: Status
    text: str | None = None
    digest: str | None = None  # of the columns that it was asked with. None fits any.
    attached: str = ""
    step: int | None = None
    is_vouched_for: bool = True  # by a claim or a person
    is_open: bool = False  # a run could take it further
    is_pruned: bool = False
    id: str | None = None
    version: str | None = None  # by which an edited table finds the answer that was exported
    cost: int = 0
    is_listed: bool = True  # if not, it was taken out of the step, as a row is while it waits

    @property
    def is_assumed(self) -> bool:
        return self.status in DELIVERED and self.text is None and not self.is_pruned


class Piece(NamedTuple):
    """One task of a step: for a row, or for one item of its list."""

    key: str
    given: dict[str, str]  # the values of `Link.uses`
    answered: Answered | None  # None if it has not been asked with these values
    is_assumed: bool = False  # it rests on an answer that a dry run has assumed
    new_key: str | None = None  # of an item that has changed, but is still stored under `key`

    @property
    def status(self) -> Status:
        return self.answered.status if self.answered else Status.PENDING


class Stage:
    """One row at one step."""

    def __init__(self, link: Link, reach: Reach, pieces: Sequence[Piece] = ()) -> None:
        self.link, self.reach, self.pieces = link, reach, pieces
        self.answered = [piece.answered for piece in pieces if piece.answered]
        none = Status.PENDING if reach == "waiting" else Status.SKIPPED
        self.status = max((x.status for x in pieces), key=_WORST_LAST.__getitem__, default=none)

    @property
    def lacks_a_claim(self) -> bool:
        return self.link.needs_a_claim and not all(
            x.is_vouched_for or x.is_pruned for x in self.answered if x.status in DELIVERED
        )

    @property
    def lets_through(self) -> bool:
        return self.status in (*DELIVERED, Status.SKIPPED) and not self.lacks_a_claim

    @property
    def has_no_answer(self) -> bool:
        """A `for_each` over an empty list does have one: an empty list."""
        return self.reach == "left out" or (self.status == Status.SKIPPED and bool(self.pieces))

    @property
    def is_assumed(self) -> bool:
        return any(x.is_assumed for x in self.answered)

    @property
    def is_pruned(self) -> bool:
        return self.reach == "pruned" or any(x.is_pruned for x in self.answered)

    def value(self, field: str) -> Any:
        """Of the whole answer if `field` is empty. A `for_each` gives a list, an entry an item."""
        if not (field or self.link.for_each):
            return (self.answered[0].text or "").strip()
        values = [value_at(data, field) for data in self._data]
        return values if self.link.for_each else values[0]

    def text(self, field: str) -> str:
        """As a later step's prompt gets it."""
        return _plain(self.value(field))

    @cached_property
    def _data(self) -> list[Any]:
        texts = [x.text.strip() for x in self.answered if x.text is not None]
        if not self.link.has_schema:
            return texts
        return [answers.data_of(text, Unquoted) for text in texts]


def status_of(stages: Sequence[Stage]) -> Status:
    """A row's: that of the step that holds it up, if there is one."""
    if held := next((stage for stage in stages if not stage.lets_through), None):
        return Status.PENDING if held.status in DELIVERED else held.status
    return max((stage.status for stage in stages), key=_WORST_LAST.__getitem__)


def with_its_sources(link: Link, links: Sequence[Link]) -> list[Link]:
    """The step, after all those whose answers go into it. None has a condition or needs a claim."""
    wanted, found = {link.alias}, list[Link]()
    for each in reversed(links):
        if each.alias in wanted:
            wanted |= {name.partition(".")[0] for name in (*each.uses, each.for_each or "")}
            found.insert(0, each._replace(where=[], needs_a_claim=False))
    return found


def renamed_uses(link: Link, aliases: Mapping[str, str]) -> dict[str, str]:
    """What each earlier answer that the step uses is called, once those steps are renamed."""
    parts = {name: name.partition(".") for name in link.uses}
    return {
        x: aliases[head] + dot + rest for x, (head, dot, rest) in parts.items() if head in aliases
    }


def stages_of(
    row: Row, links: Sequence[Link], stored: Mapping[str, Mapping[str, Answered]]
) -> list[Stage]:
    """`stored` has this row's entries, by their step's name and then by their keys."""
    walk = _Walk(row)
    for link in links:
        walk.stages[link.alias] = walk.stage(link, stored[link.name])
    return list(walk.stages.values())


class _Walk:
    def __init__(self, row: Row) -> None:
        self._row, self._cells = row, cells_of(row.columns)
        self.stages: dict[str, Stage] = {}

    def stage(self, link: Link, stored: Mapping[str, Answered]) -> Stage:
        def sources(names: Sequence[str]) -> list[Stage]:
            heads = (name.partition(".")[0] for name in names)
            return [self.stages[head] for head in heads if head in self.stages]

        needed = sources([*link.uses, link.for_each or ""])
        if self._row.data is None:
            return _as_it_was(link, stored)
        # A row that is sure to be left out need not wait for the steps in between.
        if any(self._rules_out(link, x) for x in link.where) or any(
            x.has_no_answer for x in needed
        ):
            return Stage(link, "left out")
        if not all(stage.lets_through for stage in self.stages.values()):
            return Stage(link, "waiting")
        consulted = [*needed, *sources([condition.name for condition in link.where])]
        if any(stage.is_pruned for stage in consulted):
            return _as_it_was(link, stored)
        is_assumed = any(stage.is_assumed for stage in consulted)
        tasks = dict(self._tasks(link))
        spare = [x for key, x in stored.items() if key not in tasks and x.digest]
        pieces = []
        for key, given in tasks.items():
            found = self._if_current(stored.get(key), given)
            # An item that changed only in what this step does not use is still the same task.
            if not found and (
                found := next((x for x in spare if self._if_current(x, given)), None)
            ):
                spare.remove(found)
                pieces.append(Piece(found.key, given, found, is_assumed, key))
            else:
                pieces.append(Piece(key, given, found, is_assumed))
        return Stage(link, "reached", pieces)

    def _rules_out(self, link: Link, condition: Condition) -> bool:
        head, _, field = condition.name.partition(".")
        if link.for_each and head == ITEM:
            return False
        if not (stage := self.stages.get(head)):
            return not holds(condition, self._cells.get(condition.name))
        if stage.has_no_answer:
            return not holds(condition, None)
        is_known = stage.lets_through and not (stage.is_assumed or stage.is_pruned)
        return is_known and not holds(condition, stage.value(field))

    def _tasks(self, link: Link) -> Iterator[tuple[str, dict[str, str]]]:
        of_item = [name for name in link.uses if link.for_each and name.partition(".")[0] == ITEM]
        given = {name: self._text(name) for name in link.uses if name not in of_item}
        if not link.for_each:
            yield self._row.key, given
            return
        head, _, field = link.for_each.partition(".")
        if (source := self.stages[head]).is_assumed:
            for number in range(ASSUMED_ITEMS):
                yield f"{self._row.key}#{number}", given | stand_ins(of_item)
            return
        lists = source.value(field) if source.link.for_each else [_as_data(source.value(field))]
        tests = [x for x in link.where if x.name.partition(".")[0] == ITEM]
        seen: dict[str, int] = {}
        for item in (item for each in lists if isinstance(each, list) for item in each):
            if all(holds(x, value_at(item, x.name.partition(".")[2])) for x in tests):
                # Named by what it holds, so that it keeps its answer when the list is reordered.
                name = digest(item)[:8]
                seen[name] = seen.get(name, 0) + 1
                own = {x: _plain(value_at(item, x.partition(".")[2])) for x in of_item}
                yield f"{self._row.key}#{name}" + f"-{seen[name]}" * (seen[name] > 1), given | own

    def _text(self, name: str) -> str:
        head, _, field = name.partition(".")
        if not (stage := self.stages[head]).is_assumed:
            return stage.text(field)
        return "?" * (ASSUMED_TEXT if stage.link.is_free_text and not field else ASSUMED_FIELD)

    def _if_current(self, found: Answered | None, given: dict[str, str]) -> Answered | None:
        if not found or found.digest is None:
            return found
        now = digest_of_cells(self._cells | given) if given else self._row.digest
        return found if (found.digest, found.attached) == (now, self._row.attached) else None


def _as_it_was(link: Link, stored: Mapping[str, Answered]) -> Stage:
    return Stage(link, "pruned", [Piece(key, {}, x) for key, x in stored.items()])


def seal_of_items(cell: str) -> str:
    """A table's cell with a list of answers cannot be edited, and this shows if it was.

    A spreadsheet may cut a long cell, so only the start counts, and spaces and quotes do not.
    """
    return OF_ITEMS + digest(re.sub(r"[\s\"'\u2018-\u201f]", "", cell[:30_000]))[:6]


def stand_ins(names: Sequence[str]) -> dict[str, str]:
    return dict.fromkeys(names, "?" * ASSUMED_FIELD)


def value_at(data: Any, field: str) -> Any:
    """A field may be spelt as a column may: in any case, and with spaces or underscores."""
    for step in field.split(".") if field else ():
        found = data.items() if isinstance(data, dict) else ()
        data = next((value for name, value in found if column_name(name) == step), None)
    return None if data is answers.MISSING else data


def comparable(value: Any) -> str:
    """Case and outer space do not count, and 5 is 5.0. A missing value is an empty one."""
    text = _plain(value).strip().casefold()
    number = typed(Unquoted(text)) if text.endswith(".0") else None
    return str(int(number)) if isinstance(number, float) and number.is_integer() else text


def _as_data(value: Any) -> Any:
    return answers.data_of(value, Unquoted) if isinstance(value, str) else value


def _plain(value: Any) -> str:
    return "" if value is None else str(as_text(value))
