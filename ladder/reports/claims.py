"""A claim in plain words, worked out from its rows as they now are."""

import time
from collections import Counter
from typing import Any, NamedTuple, Self

from ladder.domain.claims import Claim, Fates
from ladder.store.store import Store
from ladder.support.plural import counted


class StatedClaim(NamedTuple):
    claim: Claim
    fates: Fates
    overturned: int  # audits whose reviewer has changed their mind since it was worked out
    is_one_of_several: bool = False

    @classmethod
    def of(cls, store: Store, claim: Claim) -> Self:
        return cls(claim, store.claims.fates(claim), len(store.overturned(claim)))

    @property
    def state(self) -> str:
        if self.fates.gone == self.fates.rows and self.claim.method == "sample":
            return "void"
        if self.claim.match is None or self.overturned:
            return "incomplete"
        return "waiting" if self.fates.waiting or self.fates.undecided else "holds"

    @property
    def since(self) -> str:
        return time.strftime("%Y-%m-%d", time.gmtime(self.claim.started_at))

    @property
    def text(self) -> str:
        claim, fates, overturned, is_one_of_several = self
        if self.state == "void":
            return (
                "None of the answers that were calibrated is in `results` now, so no claim holds."
            )
        if claim.match is None or claim.confidence is None:
            return "There is no claim yet. To finish the calibration, run it or its job again."
        if overturned:
            return (
                f"A reviewer has since refused {counted(overturned, 'answer')} of the sample, so "
                "there is no claim until `calibrate` or the job has run again."
            )
        is_standing = claim.method == "standing"
        which = f"these {fates.rows:,} answers"
        if is_standing or is_one_of_several:
            when = "delivered since" if is_standing else "calibrated on"
            which = f"the {fates.rows:,} answers {when} {self.since}"
        model = (
            f" ({claim.model})"
            if claim.model and not claim.lane.endswith(f"/{claim.model}")
            else ""
        )
        text = (
            f"with {percent(claim.confidence)} confidence, at least {percent(claim.match)} of "
            f"{which} match those of {claim.lane}{model}"
        )
        text += f" in {', '.join(claim.compare)}" if claim.compare else ""
        text += f" or were set by a person ({counted(fates.person, 'row')})" if fates.person else ""
        if claim.is_by_a_person:
            text = (
                f"with {percent(claim.confidence)} confidence, a reviewer would accept at least "
                f"{percent(claim.match)} of {which}"
            ) + f" in {', '.join(claim.compare)}" * bool(claim.compare)
        judge = "a reviewer has judged" if claim.is_by_a_person else "the reference has answered"
        waiting = counted(
            fates.waiting, "waiting row" if is_standing or claim.is_by_a_person else "staged row"
        )
        conditions = {
            f"another run has decided {counted(fates.undecided, 'more row')}": fates.undecided,
            f"{judge} the {waiting}": fates.waiting,
        }
        if unmet := [condition for condition, count in conditions.items() if count]:
            text = f"once {' and '.join(unmet)}, this will hold: {text}"
        exceptions = {
            "with no passing answer from it": fates.exception,
            "that you discarded": fates.discarded,
        }
        if listed := [
            f"{counted(count, 'row')} {why}" for why, count in exceptions.items() if count
        ]:
            text += f", except for {' and '.join(listed)}"
        gone, left_out = counted(fates.gone, "answer"), counted(fates.left_out, "row")
        tried = len(claim.details.get("tried", ()))
        more = {
            "That holds for the running total, and not for each night": is_standing,
            f"That counts {gone} that your table no longer has, so its present rows may match "
            "less often": fates.gone,
            f"That leaves out {left_out} that you had judged or discarded": fates.left_out,
            f"The confidence allows for the {tried} targets tried on this draw": tried > 1,
            f"It takes no more rows, since {claim.ended}": claim.ended,
        }
        return (
            ". ".join([text[0].upper() + text[1:], *(x for x, holds in more.items() if holds)])
            + "."
        )

    def to_dict(self) -> dict[str, Any]:
        """As `report` has it."""
        claim, fates, *_ = self
        holds = self.state in ("waiting", "holds")
        return {
            "batch": claim.batch,
            "method": claim.method,
            "state": self.state,
            "rows": fates.rows,
            "match": claim.match if holds else None,
            "confidence": claim.confidence if holds else None,
            "reference": claim.tier,
            "staged": fates.waiting,
            "exceptions": fates.exception + fates.discarded,
            "claim": self.text,
        }


def stated(store: Store, batch: str | None, since: float = 0) -> list[StatedClaim]:
    """A claim whose answers have all been replaced is shown only if its key has no other."""
    found = [StatedClaim.of(store, x) for x in store.claims.every(batch, since)]
    live = [each for each in found if each.fates.rows > each.fates.gone]
    newest = {each.claim.batch: each for each in (*found, *live)}
    shown = [x for x in found if x.fates.rows > x.fates.gone or x is newest[x.claim.batch]]
    counts = Counter(each.claim.batch for each in shown)
    return [each._replace(is_one_of_several=counts[each.claim.batch] > 1) for each in shown]


def percent(share: float) -> str:
    return f"{share * 100:.10g}%"
