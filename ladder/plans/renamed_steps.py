"""Which of a job file's steps are earlier steps under new names. History follows the question."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from ladder.domain.flow import step_key
from ladder.domain.jobs import Job, Step
from ladder.jobs.job_file import JobFile, JobStep
from ladder.store.store import Store
from ladder.support.data_files import column_name
from ladder.support.plural import counted

StoredForm = Callable[[JobStep], Step]


def renamed_steps(store: Store, file: JobFile, stored_form: StoredForm) -> dict[str, str]:
    """Each new name, by the old one."""
    free, found = _stored_names(store, file), dict[str, str]()
    for step in file.steps:
        # If an earlier step was renamed, this one's prompt had to change with it.
        questions = {x.question for x in (stored_form(step), _as_before(stored_form(step), found))}
        asked_by = [
            name
            for name in free
            if any(store.steps.has_asked(step_key(file.key, name), x) for x in questions)
        ]
        if asked_by:
            free.remove(old := step.link.name if step.link.name in asked_by else asked_by[0])
            found[old] = step.link.name
    found = {old: new for old, new in found.items() if old != new}
    # A name that has a history of its own can be taken only if that history moves too.
    while taken := [
        old
        for old, new in found.items()
        if new not in found and store.jobs.find(step_key(file.key, new))
    ]:
        del found[taken[0]]
    # A step that only copies another's question leaves that one as it is.
    kept = {
        x.link.name for x in file.steps if store.steps.has_asked(x.batch, stored_form(x).question)
    }
    return {} if kept & found.keys() else found


def warnings_of_changed_steps(
    store: Store, file: JobFile, stored_form: StoredForm
) -> Iterator[str]:
    renamed, present = renamed_steps(store, file, stored_form), {x.name for x in file.links}
    for old in _stored_names(store, file):
        if old in renamed:
            yield (
                f"{renamed[old]} is taken to be the step {old}, renamed. A run keeps its answers "
                "and corrections, so it costs less than a dry run says"
            )
        elif old not in present and (judged := store.rows.judged_chains(step_key(file.key, old))):
            yield (
                f"the file no longer has the step {old}, in which a person has decided "
                f"{counted(len(judged), 'row')}. Those count again if you put it back. To rename a "
                "step, change its name in one run and its prompt in another"
            )


def _stored_names(store: Store, file: JobFile) -> list[str]:
    return [link.name for link in (store.jobs.find(file.key) or Job(file.key)).links]


def _as_before(step: Step, renamed: Mapping[str, str]) -> Step:
    """With the old names in its placeholders."""
    old_names = {column_name(new): old for old, new in renamed.items()}
    put_back = partial(
        re.sub, r"(\{\{\s*)([\w-]+)", lambda x: x[1] + old_names.get(column_name(x[2]), x[2])
    )
    task = step.task_file
    texts = {"prompt": put_back(task.prompt), "system": task.system and put_back(task.system)}
    return step._replace(task_file=task.model_copy(update=texts))
