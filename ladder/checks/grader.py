"""Asks the grader tier for a verdict. Its calls are reserved and recorded like any other."""

from collections.abc import Sequence

from ladder.checks import rubric
from ladder.checks.findings import Finding
from ladder.checks.gate import blamed
from ladder.errors import Stopped
from ladder.escalation import Failure
from ladder.lanes.walk import Walk
from ladder.records import Attempt
from ladder.run import Job
from ladder.store.budgets import Refusal


def grade(job: Job, attempt: Attempt, criteria: Sequence[str]) -> list[Finding] | Refusal:
    run, work = job.run, job.task.answer_in(attempt.text)
    if attempt.patch:
        work += f"\n\nThe patch:\n{attempt.patch.decode(errors='replace')}"
    if len(work.encode()) > rubric.MAX_WORK_BYTES:
        return _ungraded(f"the work is over its limit of {rubric.MAX_WORK_BYTES:,} bytes")
    tier = run.registry.tiers[run.registry.file.routing.grader or ""]
    request = rubric.request(job.task, job.policy, criteria, run.secrets.hide(work))
    for _ in range(rubric.ASKS):
        walked = Walk(job, tier, request, attempt.number, "grader").go()
        reply = walked.reply
        if walked.refusal:
            return walked.refusal
        if reply.failure == Failure.INTERRUPTED:
            raise Stopped
        if not walked.lane or reply.failure not in (None, Failure.EMPTY_COMPLETION):
            return _ungraded("; ".join(walked.reasons))
        if walked.lane.name == attempt.lane:
            warning = f"the grader, {attempt.lane}, is the lane that produced the answer"
            job.chain.note(job.dispatch, "warning", warning)
            run.alerts.warn_once(warning, about="own grader")
        if findings := rubric.read(reply.text, criteria):
            for finding in findings:
                job.chain.note(job.dispatch, "graded", run.secrets.excerpt(finding.reason))
            graded = zip(findings, criteria, strict=True)
            return [blamed(finding, "rubric", criterion) for finding, criterion in graded]
    return _ungraded(f"its verdict was unreadable twice: {run.secrets.excerpt(reply.text, 300)!r}")


def _ungraded(why: str) -> list[Finding]:
    return [Finding("unverifiable", f"the grader could not judge: {why}")]
