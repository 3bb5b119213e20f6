"""What `calibrate` found, as figures and in plain words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ladder.domain.money import dollars, to_usd, usd_text
from ladder.reports.data import Data
from ladder.reports.intervals import wilson
from ladder.store.calibrations import Draw, Progress
from ladder.support.plural import counted

_MOST_LABELS, _MOST_CONFUSIONS, _LONGEST_LABEL = 30, 5, 40
_WORTH_SAVING = 0.1
# With prices nearer than this, the rows that must climb eat nearly all of the saving.
_WORTH_RATIO = 5


class Pair(NamedTuple):
    """A sampled row's frozen answer and the reference's. None is one that did not pass."""

    ours: str | None
    theirs: str | None
    matched: bool


class Costs(NamedTuple):
    spent: int  # on the batch so far
    likely: int  # for what is still to be asked
    alone: int  # if the reference had answered every row
    worst: int


@dataclass(eq=False)
class Calibration(Data):
    rows: int
    sample: int
    match: float
    confidence: float | None  # None if nothing is certified
    reference: str
    status: str = "planned"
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
    lines: list[str] = field(default_factory=list)
    _exit_code: int = 0

    def _with_costs(self, costs: Costs) -> None:
        self.likely_cost_usd, self.max_cost_usd = to_usd(costs.likely), to_usd(costs.worst)
        self.reference_alone_usd = to_usd(costs.alone)
        self.pays = costs.spent + costs.likely < costs.alone * (1 - _WORTH_SAVING)


def planned(
    result: Calibration, draw: Draw, costs: Costs, to_ask: int, provable: bool, has_signal: bool
) -> Calibration:
    result._with_costs(costs)
    result.lines = [
        f"The sample is {result.sample:,} of {counted(result.rows, 'row')}. It would send "
        f"{to_ask:,} to {draw.lane}: likely {dollars(costs.likely)}, at most "
        f"{dollars(costs.worst)}.",
        f"The batch has cost {dollars(costs.spent)} so far. The reference alone would cost about "
        f"{dollars(costs.alone)}.",
    ]
    why = None
    if not provable:
        why = f"the sample is too small to prove {_percent(result.match)}, so every row would climb"
    elif not draw.tried and (not result.pays or costs.alone < costs.spent * _WORTH_RATIO):
        why = "the reference costs too little more than the answers that you have"
    if why:
        result.pays = False
        result.lines.append(f"Calibrating will not pay: {why}.")
    elif not has_signal:
        result.lines.append(
            "Every answer has the same score, so doubtful rows cannot be picked out, and more will "
            "climb. --choices on a model with logprobs, or --agree 2, gives a score."
        )
    return result


def incomplete(result: Calibration, unanswered: int, troubles: Sequence[str]) -> Calibration:
    result.status, result.confidence = "incomplete", None
    lacks = f"the sample lacks {counted(unanswered, 'answer')}" if unanswered else "it was stopped"
    result.lines = [
        f"Nothing is certified: {lacks}. The same command finishes it, and pays for nothing twice.",
        *troubles,
    ]
    return result


def certified(
    result: Calibration,
    draw: Draw,
    progress: Progress,
    pairs: Sequence[Pair],
    costs: Costs,
    troubles: Sequence[str],
) -> Calibration:
    result._with_costs(costs)
    result.status, result.claim = "certified", claim_text(draw, progress)
    result.kept, result.exceptions = progress.kept, progress.exception
    result.confidence = draw.claim and draw.claim.confidence
    result.lines = [
        result.claim,
        "Matching is not being right: the reference errs too, and one label can fare worse.",
        f"Of {counted(result.rows, 'row')}: {result.sample:,} sampled, {result.kept:,} kept and "
        f"{result.staged:,} staged.",
        *_agreement(pairs),
        *_money(result, costs),
        *troubles,
    ]
    return result


def claim_text(draw: Draw, progress: Progress) -> str:
    assert draw.claim
    match, confidence, rows, left_out, _ = draw.claim
    text = (
        f"with {_percent(confidence)} confidence, at least {_percent(match)} of these {rows:,} "
        f"answers match those of {draw.lane}"
    )
    text += f" in {', '.join(draw.compare)}" if draw.compare else ""
    if progress.waiting:
        staged = counted(progress.waiting, "staged row")
        text = f"once the reference has answered the {staged}: {text}"
    if progress.exception:
        text += f", except for {counted(progress.exception, 'row')} with no passing answer from it"
    if left_out:
        text += f". That leaves out {counted(left_out, 'row')} that you had judged or discarded"
    if len(draw.tried) > 1:
        text += f". The confidence allows for the {len(draw.tried)} targets tried on this draw"
    return f"{text[0].upper()}{text[1:]}."


def standing_claim(draw: Draw, progress: Progress | None) -> dict[str, Any]:
    """For `report`. `progress` is None if the batch's rows have changed since the draw."""
    claim = draw.claim if progress else None
    if not progress:
        state, text = "void", "Its rows have changed since it was calibrated, so no claim holds."
    elif not claim:
        state, text = "incomplete", "Its calibration is unfinished, and certifies nothing."
    else:
        state, text = "waiting" if progress.waiting else "holds", claim_text(draw, progress)
    return {
        "batch": draw.batch,
        "state": state,
        "match": claim and claim.match,
        "confidence": claim and claim.confidence,
        "reference": draw.tier,
        "staged": progress and progress.waiting,
        "exceptions": progress and progress.exception,
        "claim": text,
    }


def _agreement(pairs: Sequence[Pair]) -> Iterator[str]:
    if not pairs:
        return
    matched = sum(pair.matched for pair in pairs)
    low, high = wilson(matched, len(pairs))
    yield (
        f"The cheap answers' agreement was {matched:,} of {len(pairs):,}, "
        f"{matched / len(pairs):.1%} "
        f"(95% interval {low:.1%} to {high:.1%})."
    )
    given = Counter(_label(pair.ours) for pair in pairs)
    if len(given) <= min(_MOST_LABELS, len(pairs) / 2):
        right = Counter(_label(pair.ours) for pair in pairs if pair.matched)
        yield "By label:"
        for label, count in given.most_common():
            yield f"  {label}: {right[label]:,} of {count:,}, {right[label] / count:.0%}"
    if wrong := Counter((_label(x.ours), _label(x.theirs)) for x in pairs if not x.matched):
        yield "The commonest confusions, cheap answer first:"
        for (ours, theirs), count in wrong.most_common(_MOST_CONFUSIONS):
            yield f"  {ours} → {theirs}: {count:,}"


def _money(result: Calibration, costs: Costs) -> Iterator[str]:
    total = costs.spent + costs.likely
    yield (
        f"This command spent {usd_text(result.cost_usd)}, and the batch has cost "
        f"{dollars(costs.spent)} so far."
    )
    if result.staged:
        yield (
            f"The staged rows will cost about {dollars(costs.likely)}, at most "
            f"{dollars(costs.worst)}."
        )
    beside = (
        f"In all that is {dollars(total)}, against about {dollars(costs.alone)} for the "
        f"reference alone"
    )
    if result.pays:
        yield f"{beside}: {1 - total / costs.alone:.0%} less."
    else:
        yield f"{beside}. Calibrating does not pay here; next time, start on the reference."


def _label(answer: str | None) -> str:
    if answer is None:
        return "(no passing answer)"
    line = " ".join(answer[: _LONGEST_LABEL * 10].split())
    return line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 1]}…"


def _percent(share: float) -> str:
    return f"{share * 100:.10g}%"
