"""What must be true of a chain before a command may take it over. Each raises if it is not."""

import time

from ladder.domain.records import Chain, Dispatch
from ladder.errors import AlreadyClaimed, UsageError


def require_unowned(chain: Chain, dispatch: Dispatch) -> None:
    if chain.owner:
        raise AlreadyClaimed(
            f"{dispatch.id} is held by {chain.holder}. Try again when that run has ended."
        )


def require_staged(chain: Chain, followup: Dispatch) -> None:
    if followup.bundle == "staged":
        return require_unowned(chain, followup)
    hint = (
        f" Its chain's open bundle is {chain.staged_dispatch.id}." if chain.staged_dispatch else ""
    )
    if not followup.bundle:
        raise UsageError(f"{followup.id} is not a bundle.{hint or ' Its chain has none open.'}")
    note = chain.noted(followup, followup.bundle)
    who = f" by {note.who}" if note and note.who else ""
    when = time.strftime(" at %Y-%m-%d %H:%M:%S UTC", time.gmtime(note.at)) if note else ""
    raise AlreadyClaimed(
        f"{followup.id} was already {followup.bundle}{who}{when}.{hint} "
        f"`ladder show {followup.id}` has the receipt."
    )


def require_judgeable(chain: Chain, dispatch: Dispatch) -> None:
    require_unowned(chain, dispatch)
    if chain.last_run.provider_batch:
        raise AlreadyClaimed(f"{dispatch.id} is out in a provider's batch. Run `ladder collect`.")
    if chain.pruned or chain.kind != "task":
        what = "has been pruned" if chain.pruned else f"is part of no ladder ({chain.kind})"
        raise UsageError(f"{dispatch.id} {what}, so it cannot be judged. Dispatch it again.")
    if dispatch is not chain.last_run:
        what = (
            "is a bundle that has not run"
            if dispatch is chain.staged_dispatch
            else "has been overtaken"
        )
        raise UsageError(
            f"{dispatch.id} {what}. Its chain's latest dispatch is {chain.last_run.id}."
        )
