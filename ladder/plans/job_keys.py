"""Whether a job file may use its key. Jobs with one key share their rows and their answers.

The default key is the file's name. Two jobs can have that in common by chance, and one job can
change it by chance, so in both cases the person is asked to write a key.
"""

import os
from collections.abc import Iterator
from itertools import product, starmap
from pathlib import Path

from ladder.domain.homes import follow_folder, home
from ladder.domain.jobs import Job
from ladder.domain.records import Chain
from ladder.errors import UsageError
from ladder.jobs.batch import Listing
from ladder.jobs.job_file import JobFile
from ladder.plans.renamed_steps import StoredForm
from ladder.store.database import PAGE
from ladder.store.store import Store


def require_free_keys(store: Store, file: JobFile) -> None:
    key, job = file.key, store.jobs.find(file.key)
    taken = [key] if job and not job.links else []
    steps = filter(None, (store.jobs.find(step.batch) for step in file.steps))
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


def require_no_rename(store: Store, file: JobFile, given: Listing, stored_form: StoredForm) -> None:
    """Of a new job with no key of its own, while the file of one that is like it has gone."""
    for job in () if file.keys.key or store.jobs.find(file.key) else store.jobs.of_files():
        old = _other_file(job, file)
        if (
            old
            and not old.exists()
            and _is_the_same_work(store, job, old, file, given, stored_form)
        ):
            raise UsageError(
                f"{file.path} looks like {old.name} under a new name. To keep that job's answers "
                f"and corrections, add the line `key: {job.key}`. To buy every row again as a new "
                f"job, add the line `key: {file.key}`."
            )


def warning_of_a_shared_key(store: Store, file: JobFile) -> Iterator[str]:
    job = store.jobs.find(file.key)
    if job and (other := _other_file(job, file)) and other.exists():
        yield (
            f"{other} used the key {file.key} first, and this run shares its rows. If this is a "
            "different job, give it a key of its own"
        )


def owner_of(job: Job, file: JobFile) -> str | None:
    """What `Job.file` is to be. A job stays with its first file for as long as that exists."""
    if (other := _other_file(job, file)) and other.exists():
        return job.file
    return f"{home()}:{Path(os.path.abspath(file.path)).as_uri()}"


def follow_a_move(store: Store, file: JobFile) -> None:
    """If the job's folder has moved, its earlier rows write their files and run checks there."""
    if not (old := (store.jobs.find(file.key) or Job(file.key)).former_folder):
        return
    new = os.path.abspath(file.folder)

    def follow(chain: Chain) -> None:
        follow_folder(chain, old, new)
        store.bundles.follow_folder(chain, old, new)

    store.outputs.follow_folder(old, Path(new))
    for batch in () if old.exists() else store.jobs.children(file.key):  # a link still leads there
        ids = store.rows.chains_at_rest(batch, home())
        for start in range(0, len(ids), PAGE):
            store.change_all(ids[start : start + PAGE], follow)


def _is_the_same_work(
    store: Store, job: Job, old: Path, file: JobFile, given: Listing, stored_form: StoredForm
) -> bool:
    is_beside = _is_beside(old, file)
    if is_beside and [x.name for x in job.links] == [x.name for x in file.links]:
        return True
    questions = [stored_form(step).question for step in file.steps]
    batches = store.jobs.batches(job.key)
    if not any(starmap(store.steps.has_asked, product(batches, questions))):
        return False
    # Elsewhere, one prompt is no proof: two teams may have started from the same example.
    digests = {row.digest for row in given.given}
    has_its_rows = any(x.digest in digests for x in store.rows.heads(job.key, given.evidence))
    return is_beside or has_its_rows or file.keys.append


def _other_file(job: Job, file: JobFile) -> Path | None:
    """The job's own file, unless that is this one. Other hosts' files cannot be compared."""
    path = job.local_file
    return None if path and path.name == file.path.name and _is_beside(path, file) else path


def _is_beside(path: Path, file: JobFile) -> bool:
    """A job's paths start at its folder, so a link to it in another folder is another job."""
    return path.parent.resolve() == file.path.parent.resolve()
