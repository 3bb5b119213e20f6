"""Whether a job file may use its key. Jobs with one key share their rows and their answers."""

import os

from ladder.domain.homes import home
from ladder.domain.progress import Progress
from ladder.errors import UsageError
from ladder.jobs.job_file import JobFile
from ladder.store.jobs import Jobs


def place_of(file: JobFile) -> str:
    """As `Job.file` has it. A path need not be UTF-8, and the ledger's text must be."""
    return f"{home()}:{os.fsencode(os.path.abspath(file.path)).decode(errors='replace')}"


def require_free_keys(jobs: Jobs, file: JobFile, progress: Progress) -> None:
    key, job = file.key, jobs.find(file.key)
    taken = [key] if job and not job.links else []
    steps = filter(None, (jobs.find(step.batch) for step in file.steps))
    if taken := taken or [each.key for each in steps if each.parent != key]:
        raise UsageError(
            f"{file.locate('key')}: {taken[0]} is already the key of another batch. Give "
            "this job its own, with `key: NAME`."
        )
    # A team's hosts each have their own copy of a job, so only this one's paths are compared.
    if job and job.file and job.file != place_of(file) and job.file.startswith(f"{home()}:"):
        _require_the_same_job(file, job.file.removeprefix(f"{home()}:"), progress)


def _require_the_same_job(file: JobFile, other: str, progress: Progress) -> None:
    """Two files can have one name by chance. One that has moved, or that says so, is one job."""
    if os.path.exists(other) and os.path.samefile(other, file.path):
        return
    if os.path.exists(other) and not file.keys.key:
        raise UsageError(
            f"{file.path} has the same name in the ledger as {other}, so the two would share their "
            "rows. If it is a different job, give it a name of its own with the line `key: NAME`. "
            f"If it is the same job, add the line `key: {file.key}`."
        )
    progress.warn(
        f"the job {file.key} was last run from {other}, and this run goes on with its rows. If "
        "this is a different job, give it a `key` of its own"
    )
