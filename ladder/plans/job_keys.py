"""Whether a job file may use its key. Jobs with one key share their rows and their answers.

The default key is the file's name. Two jobs can have that in common by chance, and one job can
change it by chance, so in both cases the person is asked to write a key.
"""

import os
from pathlib import Path
from urllib.parse import unquote_to_bytes

from ladder.domain.homes import home
from ladder.domain.jobs import Job
from ladder.domain.progress import Progress
from ladder.errors import UsageError
from ladder.jobs.job_file import JobFile
from ladder.store.jobs import Jobs


def require_free_keys(jobs: Jobs, file: JobFile, progress: Progress) -> None:
    key, job = file.key, jobs.find(file.key)
    taken = [key] if job and not job.links else []
    steps = filter(None, (jobs.find(step.batch) for step in file.steps))
    if taken := taken or [each.key for each in steps if each.parent != key]:
        raise UsageError(
            f"{file.locate('key')}: {taken[0]} is already the key of another batch. Give "
            "this job its own, with `key: NAME`."
        )
    other = job and _other_file(job, file)
    if other and not file.keys.key:
        raise UsageError(
            f"{file.path} has the same name in the ledger as {other}, so the two would share their "
            "rows. If it is a different job, give it a name of its own with the line `key: NAME`. "
            f"If it is the same job, add the line `key: {key}`."
        )
    if other and other.exists():
        progress.warn(
            f"{other} used the key {key} first, and this run shares its rows. If this is a "
            "different job, give it a key of its own"
        )
    if not (job or file.keys.key):
        _require_no_rename(jobs, file)


def owner_of(job: Job, file: JobFile) -> str | None:
    """What `Job.file` is to be. A job stays with its first file for as long as that exists."""
    if (other := _other_file(job, file)) and other.exists():
        return job.file
    return f"{home()}:{Path(os.path.abspath(file.path)).as_uri()}"


def _require_no_rename(jobs: Jobs, file: JobFile) -> None:
    names = [link.name for link in file.links]
    for job in jobs.of_files():
        old = _other_file(job, file)
        is_gone = old and _is_beside(old, file) and not old.exists()
        if old and is_gone and [link.name for link in job.links] == names:
            raise UsageError(
                f"{file.path} looks like {old.name} under a new name. To keep that job's answers "
                f"and corrections, add the line `key: {job.key}`. To buy every row again as a new "
                f"job, add the line `key: {file.key}`."
            )


def _other_file(job: Job, file: JobFile) -> Path | None:
    """The job's own file, unless that is this one. Other hosts' files cannot be compared."""
    if not (job.file and job.file.startswith(prefix := f"{home()}:file://")):
        return None
    path = Path(os.fsdecode(unquote_to_bytes(job.file.removeprefix(prefix))))
    return None if path.name == file.path.name and _is_beside(path, file) else path


def _is_beside(path: Path, file: JobFile) -> bool:
    """A job's paths start at its folder, so a link to it in another folder is another job."""
    return path.parent.resolve() == file.path.parent.resolve()
