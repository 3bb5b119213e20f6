"""What `calibrate` found or would do, as figures and in plain words."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ladder.calibration.costs import Comparison
from ladder.calibration.intervals import wilson
from ladder.domain import answer_cells
from ladder.domain.claims import Fates
from ladder.domain.money import dollars, to_usd, usd_text
from ladder.domain.records import Status
from ladder.reports.claims import StatedClaim, percent
from ladder.reports.data import Data, repr_of
from ladder.reports.results import EXIT_CODES
from ladder.support.plural import counted

_MOST_LABELS, _MOST_CONFUSIONS, _LONGEST_LABEL, _MOST_FIELDS = 30, 5, 40, 20
_WORTH_SAVING = 0.1
# With prices nearer than this, the rows that must climb eat nearly all of the saving.
_WORTH_RATIO = 5


class Pair(NamedTuple):
    """A sampled row's frozen answer and the reference's. None is one that did not pass."""

    ours: str | None
    theirs: str | None
    matched: bool


class Trouble(NamedTuple):
    text: str
    exit_code: int


@dataclass
class Night:
    """What the standing method did in one run."""

    is_complete: bool = True
    first_ranks: dict[int | None, int] = field(default_factory=dict)  # by claim
    pairs: list[Pair] = field(default_factory=list)
    # Each row's confidence, and whether it was sent up as doubtful.
    confidences: list[tuple[float | None, bool]] = field(default_factory=list)

    @property
    def threshold(self) -> float | None:
        """Every row with a lower confidence than this was sent up."""
        scored = [(x, went_up) for x, went_up in self.confidences if x is not None]
        lowest_left = min((x for x, went_up in scored if not went_up), default=0)
        return lowest_left if any(x < lowest_left for x, _ in scored) else None


@dataclass(eq=False)
class StandingClaim(Data):
    rows: int
    audited: int
    staged: int
    match: float | None
    confidence: float | None
    since: str
    claim: str

    __repr__ = repr_of("claim")


@dataclass(eq=False)
class Calibration(Data):
    match: float
    confidence: float | None  # None if nothing is certified
    reference: str
    status: str = "planned"
    rows: int = 0
    sample: int = 0
    mismatches: int = 0
    kept: int = 0
    staged: int = 0
    exceptions: int = 0
    cost_usd: float = 0.0
    likely_cost_usd: float = 0.0
    max_cost_usd: float = 0.0
    reference_alone_usd: float = 0.0
    pays: bool | None = None
    claim: str | None = None
    standing: StandingClaim | None = None
    field_agreement: dict[str, float] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    _exit_code: int = 0
    _waiting: int = 0
    _is_by_a_person: bool = False

    __repr__ = repr_of("status", "claim", "rows", "staged", "cost_usd")
    _troubles: list[str] = field(default_factory=list)

    def _plan_sample(
        self,
        lane: str,
        to_ask: int,
        quote: tuple[int, int],
        costs: Comparison,
        provable: bool,
        is_new: bool,
    ) -> None:
        """It shows nothing of a stored draw's outcome, or other targets could be tried for free."""
        self._with_costs(costs, *quote)
        self.lines += [
            f"The sample is {self.sample:,} of {counted(self.rows, 'row')}. It would send "
            f"{to_ask:,} to {lane}: likely {dollars(quote[0])}, at most {dollars(quote[1])}.",
            f"The batch has cost {dollars(costs.spent)} so far. The reference alone would cost "
            f"about {dollars(costs.alone)}.",
        ]
        why = None
        if not provable:
            why = (
                f"the sample is too small to prove {percent(self.match)}, so every row would climb"
            )
        elif is_new and (not self.pays or costs.alone < costs.spent * _WORTH_RATIO):
            why = "the reference costs too little more than the answers that you have"
        if why:
            self.pays = False
            self.lines.append(f"Calibrating will not pay: {why}.")

    def _plan_night(
        self,
        quote: tuple[int, int],
        costs: Comparison,
        cheap: float,
        share: float | None,
        learned: int,
    ) -> None:
        """`cheap` is the cost of a first answer, and `share` how many go up in the long run."""
        self._with_costs(costs, *quote)
        if not self.rows:
            self.lines.append("No new row waits for a claim.")
            return
        self.lines.append(
            f"Of {counted(self.rows, 'new row')}, about {self.sample:,} would be audited: likely "
            f"{dollars(quote[0])}, at most {dollars(quote[1])}. About {self.staged:,} more would "
            f"be staged, and cost about {dollars(self.staged * costs.each)}."
        )
        if share is not None and costs.each:
            saving = 1 - share - cheap / costs.each
            self.pays = saving > _WORTH_SAVING
            basis = (
                counted(learned, "paid answer")
                if learned
                else "a guess, as no answer is paid for yet"
            )
            self.lines.append(
                f"A standing claim starts slowly. In the long run about {share:.0%} of such rows "
                f"would go to the reference, and the job would cost {abs(saving):.0%} "
                f"{'less' if saving > 0 else 'more'} than the reference alone. That goes by "
                f"{basis}."
            )

    def _describe(
        self, fates: Fates, pairs: Sequence[Pair], compare: Sequence[str], is_standing: bool
    ) -> None:
        """The rows that this run handled."""
        self.rows, self.sample, self.kept = fates.rows, fates.audited, fates.kept
        self.staged, self.exceptions = fates.waiting, fates.exception + fates.discarded
        self.mismatches = sum(not pair.matched for pair in pairs)
        noun, drawn = ("new row", "audited") if is_standing else ("row", "sampled")
        judge = "the reviewer" if self._is_by_a_person else "the reference"
        sent_up = fates.answered + fates.person - fates.audited
        more = f"{sent_up:,} more answered by {judge}, " * (sent_up > 0)
        self.lines.append(
            f"Of {counted(self.rows, noun)}: {self.sample:,} {drawn}, {more}{self.kept:,} kept and "
            f"{self.staged:,} {'left for a reviewer' if self._is_by_a_person else 'staged'}."
            + f" {fates.undecided:,} are undecided."
            * bool(fates.undecided)
        )
        by_field = _by_field(pairs, compare)
        self.field_agreement = {
            x: sum(y.matched for y in own) / len(own) for x, own in by_field.items()
        }
        if pairs:
            self.lines += [_agreement(pairs, is_standing), *_breakdown(pairs, by_field)]

    def _conclude(
        self,
        claims: Sequence[StatedClaim],
        costs: Comparison,
        worst: int,
        troubles: Sequence[Trouble],
    ) -> None:
        holding = [each for each in claims if each.state in ("waiting", "holds")]
        self._waiting = sum(each.fates.waiting for each in holding)
        self._with_costs(costs, likely := round(self._waiting * costs.each), worst)
        if self._is_by_a_person:
            self.likely_cost_usd, self.max_cost_usd, self.pays = 0, 0, None
            spared, rows = (sum(getattr(x.fates, y) for x in holding) for y in ("kept", "rows"))
            self.lines[:0] = [each.text for each in reversed(holding)]
            self.lines += [f"The reviewer is spared {spared:,} of {counted(rows, 'row')}."] * bool(
                rows
            )
        elif holding:
            caveat = (
                "That model makes mistakes too, so an answer that matches may still be wrong. Some "
                "labels may match less often than others."
            )
            self.lines[:0] = [*(each.text for each in reversed(holding)), caveat]
            self.lines += self._money(costs, likely, worst, self.standing is not None)
        self._troubles = list(dict.fromkeys(each.text for each in troubles if each.text))
        self.lines += self._troubles
        unfinished = Status.HALTED if self.status == "incomplete" else Status.STAGED
        usual = EXIT_CODES[unfinished] if self._waiting or self.status == "incomplete" else 0
        self._exit_code = max((each.exit_code for each in troubles), default=usual)

    def _with_costs(self, costs: Comparison, likely: int, worst: int) -> None:
        self.likely_cost_usd, self.max_cost_usd = to_usd(likely), to_usd(worst)
        self.reference_alone_usd = to_usd(costs.alone)
        self.pays = costs.spent + likely < costs.alone * (1 - _WORTH_SAVING)

    def _money(
        self, costs: Comparison, likely: int, worst: int, is_standing: bool
    ) -> Iterator[str]:
        total = costs.spent + likely
        yield (
            f"This command spent {usd_text(self.cost_usd)}, and these answers have cost "
            f"{dollars(costs.spent)} so far."
        )
        if self._waiting:
            yield f"The staged rows will cost about {dollars(likely)}, at most {dollars(worst)}."
        beside = (
            f"In all that is {dollars(total)}, against about {dollars(costs.alone)} for the "
            "reference alone"
        )
        if self.pays or (is_standing and total < costs.alone):
            yield f"{beside}: {1 - total / costs.alone:.0%} less."
        elif is_standing:
            yield f"{beside}. It saves nothing yet; --dry-run on new rows forecasts the long run."
        else:
            yield f"{beside}. Calibrating does not pay here; next time, start on the reference."


def standing_claim(found: StatedClaim) -> StandingClaim:
    claim, fates, *_ = found
    return StandingClaim(
        fates.rows,
        fates.audited,
        fates.waiting,
        claim.match,
        claim.confidence,
        found.since,
        found.text,
    )


def _by_field(pairs: Sequence[Pair], compare: Sequence[str]) -> dict[str, list[Pair]]:
    found: dict[str, list[Pair]] = {}
    for pair in pairs:
        ours, theirs = (answer_cells.cells_of(answer) for answer in pair[:2])
        for path in filter(None, ours | theirs):
            name = ".".join(path)
            if not compare or any(
                f"{name}.".startswith(f"{x}.") or x.startswith(f"{name}.") for x in compare
            ):
                one, other = (
                    _text(cells[path]) if path in cells else None for cells in (ours, theirs)
                )
                found.setdefault(name, []).append(Pair(one, other, one == other))
    return dict(list(found.items())[:_MOST_FIELDS])


def _agreement(pairs: Sequence[Pair], is_standing: bool) -> str:
    matched = sum(pair.matched for pair in pairs)
    found = f"The cheap answers' agreement was {matched:,} of {len(pairs):,}"
    if is_standing:
        return f"{found}. Doubtful rows are audited more often, so over all rows it may be higher."
    low, high = wilson(matched, len(pairs))
    return f"{found}, {matched / len(pairs):.1%} (95% interval {low:.1%} to {high:.1%})."


def _breakdown(pairs: Sequence[Pair], by_field: dict[str, list[Pair]]) -> Iterator[str]:
    if by_field:
        yield "By field, with the commonest confusions, cheap answer first:"
        for name, own in by_field.items():
            right = sum(x.matched for x in own)
            wrong = "".join(f"; {x}" for x in _confusions(own, 3))
            yield f"  {name}: {right:,} of {len(own):,}, {right / len(own):.0%}{wrong}"
        return
    given = Counter(_label(pair.ours) for pair in pairs)
    if len(given) <= min(_MOST_LABELS, len(pairs) / 2):
        rightly = Counter(_label(pair.ours) for pair in pairs if pair.matched)
        yield "By label:"
        for label, count in given.most_common():
            yield f"  {label}: {rightly[label]:,} of {count:,}, {rightly[label] / count:.0%}"
    if confusions := _confusions(pairs, _MOST_CONFUSIONS):
        yield "The commonest confusions, cheap answer first:"
        yield from (f"  {each}" for each in confusions)


def _confusions(pairs: Sequence[Pair], most: int) -> list[str]:
    wrong = Counter(
        (_label(x.ours), _label(x.theirs)) for x in pairs if not x.matched and x.ours != x.theirs
    )
    return [f"{ours} → {theirs}: {count:,}" for (ours, theirs), count in wrong.most_common(most)]


def _text(value: Any) -> str:
    is_whole = isinstance(value, float) and value.is_integer()
    return value if isinstance(value, str) else json.dumps(int(value) if is_whole else value)


def _label(answer: str | None) -> str:
    if answer is None:
        return "(no passing answer)"
    line = " ".join(answer[: _LONGEST_LABEL * 10].split())
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 1]}…"
