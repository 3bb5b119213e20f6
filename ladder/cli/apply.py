from ladder import door
from ladder.cli.context import Context
from ladder.cli.options import Common, Id
from ladder.errors import UsageError
from ladder.records import Status
from ladder.store.ledger import Db
from ladder.store.owners import user
from ladder.workspace import repository

EXAMPLE = "ladder apply k3x9"


def command(common: Common, name: Id) -> None:
    """Apply a chain's accepted patch to its repository, whole or not at all."""
    context = Context(common)
    state = context.state

    def apply(db: Db) -> dict[str, object]:
        chain, _ = state.find(db, name)
        dispatch = chain.latest
        door.require_free(chain, dispatch)
        answer, repo = chain.answer_of(dispatch), dispatch.task.repo
        if not (answer and answer.patch and repo):
            why = "It has been pruned" if chain.pruned else "Only work done with --repo leaves one"
            raise UsageError(f"{dispatch.id} has no patch. {why}.")
        if dispatch.status != Status.ACCEPTED:
            raise UsageError(
                f"{dispatch.id} is {dispatch.status}, and only an accepted patch is applied. "
                f"To take it anyway: {context.command('verify', dispatch.id, '--accept')}"
            )
        # A patch that only adds lines can fit twice.
        again = bool(chain.noted(dispatch, "applied")) and repository.holds(repo, answer.patch)
        if not again:
            repository.apply(repo, answer.patch)
            chain.note(dispatch, "applied", repo, user())
            state.put(db, chain)
        return {"id": dispatch.id, "repo": repo, "already_applied": again}

    done = state.ledger.write(apply)
    if context.json:
        context.print_json(done)
    verb = "is already in" if done["already_applied"] else "was applied to"
    context.say(f"the patch of {done['id']} {verb} {done['repo']}; nothing is staged or committed")
