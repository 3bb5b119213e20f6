"""A chain, drawn as a tree."""

from rich.text import Text
from rich.tree import Tree

from ladder.cli.layout import plain, status, when
from ladder.cli.terminal import brief
from ladder.domain.money import dollars
from ladder.domain.records import OPERATOR, Attempt, Call, Chain, Dispatch, Note, Outcome, shown_key
from ladder.reports.receipt import Receipt
from ladder.support.plural import counted
from ladder.support.redact import shorten

# These come before a dispatch's attempts. The rest follow from them.
_BEFORE = ("routed", "proposed", "staged", "edited", "promoted", "resumed", "skipped")


def tree(receipt: Receipt) -> Tree:
    chain = receipt.chain
    prompt = brief(receipt.scrub(chain.last_run.task.prompt[:2000]), 140)
    facts = {
        "kind of task": chain.task_class,
        "batch": chain.batch,
        "key": shown_key(chain.key),
        "mode": chain.mode,
    }
    root = Tree(
        Text.assemble(
            status(receipt.result.status),
            f" after {counted(len(chain.calls), 'call')}, {dollars(chain.cost)} in all\n",
            plain(f"task: {prompt or '(pruned)'}\n"),
            plain(", ".join(f"{name}: {value}" for name, value in facts.items() if value), "dim"),
        ),
        guide_style="dim",
    )
    if base := receipt.base:
        more = " with uncommitted work" if base["uncommitted"] else ""
        behind = f"{counted(base['behind'], 'commit')} behind HEAD"
        root.add(plain(f"base: {(base['commit'] or 'no commit')[:12]}{more}, {behind}"))
    for dispatch in chain.dispatches:
        _add_dispatch(root.add(_heading(chain, dispatch)), receipt, dispatch)
    return root


def _heading(chain: Chain, dispatch: Dispatch) -> Text:
    cost = sum(call.cost for call in chain.calls_of(dispatch))
    if dispatch is chain.staged_dispatch:
        state = plain(f"waits for promotion, at most {dollars(dispatch.quote)}", "yellow")
    elif any(x.parent_id == dispatch.id and x.bundle == "promoted" for x in chain.dispatches):
        state = plain(f"climbed, {dollars(cost)}")
    else:
        stop = f" ({dispatch.stop_reason})" if dispatch.stop_reason else ""
        state = Text.assemble(status(Outcome(chain, dispatch).status), f"{stop}, {dollars(cost)}")
    return Text.assemble(plain(dispatch.tier, "bold"), f" {dispatch.id}: ", state)


def _add_dispatch(node: Tree, receipt: Receipt, dispatch: Dispatch) -> None:
    chain = receipt.chain
    if dispatch.cause:
        below = chain.dispatch(dispatch.parent_id).tier
        reason = brief(next(iter(dispatch.cause_reasons), ""), 200)
        node.add(plain(f"why: {dispatch.cause} on {below}: {reason}".rstrip(": ")))
    notes = [note for note in chain.notes if note.dispatch_id == dispatch.id]
    for note in notes:
        if note.kind in _BEFORE:
            node.add(_note(note))
    attempts = {attempt.number: attempt for attempt in chain.attempts_of(dispatch)}
    calls = chain.calls_of(dispatch)
    for number in sorted({*attempts, *(call.attempt for call in calls)}):
        branch = node.add(_attempt(number, attempts.get(number)))
        for call in calls:
            if call.attempt == number:
                branch.add(_call(call))
        if attempt := attempts.get(number):
            _add_work(branch, attempt, receipt)
    told = {reason for attempt in attempts.values() for reason in attempt.reasons}
    for reason in dispatch.reasons:
        if reason not in told:
            node.add(plain(reason))
    for note in notes:
        if note.kind not in _BEFORE:
            node.add(_note(note))


def _attempt(number: int, attempt: Attempt | None) -> Text:
    if not attempt:
        return plain(f"attempt {number}: unfinished")
    end = (
        plain(attempt.failure, "red") if attempt.failure else status(attempt.verdict or "unjudged")
    )
    is_strict = attempt.weight == "strict" and not attempt.failure
    weight = " (under the registry's strictest review rule)" * is_strict
    return Text.assemble(f"attempt {number}: ", end, (weight, "dim"))


def _add_work(branch: Tree, attempt: Attempt, receipt: Receipt) -> None:
    if attempt.text:
        sure = "" if attempt.confidence is None else f" (confidence {attempt.confidence:.4g})"
        whose = "the operator's answer" if attempt.lane == OPERATOR else "answer"
        branch.add(plain(f"{whose}: {brief(receipt.scrub(attempt.text[:4000]), 200)}{sure}"))
    if attempt.patch:
        files = brief(", ".join(attempt.changed_files), 200) or "of this attempt"
        branch.add(plain(f"patch: {files}; --attempt {attempt.number} --diff prints it"))
    for reason in attempt.reasons:
        branch.add(plain(shorten(reason, 600), "dim"))


def _call(call: Call) -> Text:
    role = "" if call.role == "answer" else f"{call.role} "
    cost = dollars(call.cost) if call.outcome else f"{dollars(call.reserved)} held"
    facts = [
        f"{call.input_tokens:,} in, {call.output_tokens:,} out",
        counted(call.tool_calls, "tool call") if call.tool_calls else "",
        "in a provider's batch" if call.batched else f"{call.seconds:.1f} s",
        f"{cost} (estimated)" if call.estimated else cost,
        f"by {call.who}@{call.host}" if call.who else "",
    ]
    return Text.assemble(
        plain(f"{role}{'fallback ' if call.fallback else ''}{call.lane} "),
        status(call.outcome or "pending"),
        f": {', '.join(filter(None, facts))}",
    )


def _note(note: Note) -> Text:
    who = f" by {note.who} at {when(note.at)} UTC" if note.who else ""
    return plain(f"{note.kind}{who}: {note.detail}".rstrip(": "))
