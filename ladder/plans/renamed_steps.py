"""Which of a job file's steps are earlier steps under new names. History follows the question."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import count

from ladder.domain.flow import step_key
from ladder.domain.jobs import Job, Link, Step
from ladder.errors import UsageError
from ladder.jobs.job_file import JobFile, JobStep
from ladder.store.store import Store
from ladder.support.data_files import column_name
from ladder.support.plural import counted

_MADE_WAY = "~"  # marks the history of a removed step, whose name another step has taken
StoredForm = Callable[[JobStep], Step]


def renamed_steps(store: Store, file: JobFile, stored_form: StoredForm) -> dict[str, str]:
    """Each new name, by the old one."""
    links, found = {x.name: x for x in _stored_links(store, file)}, dict[str, str]()
    former = (batch.removeprefix(step_key(file.key, "")) for batch in store.jobs.children(file.key))
    names = [*links, *sorted(name for name in former if _MADE_WAY in name)]
    # A step that only copies another's question leaves that one as it is.
    kept = {
        x.link.name for x in file.steps if store.steps.has_asked(x.batch, stored_form(x).question)
    }
    for step in (x for x in file.steps if x.link.name not in kept):
        # If an earlier step was renamed, this one's prompt had to change with it.
        forms = (stored_form(step), _as_before(stored_form(step), found))
        asked_by = [
            name
            for name in names
            if name not in kept | found.keys()
            and any(store.steps.has_asked(step_key(file.key, name), x.question) for x in forms)
        ]
        if asked_by:
            likeness = partial(_likeness, store, file, step, forms, links)
            found[max(asked_by, key=likeness)] = step.link.name
    found = {old: new for old, new in found.items() if old != new}
    # A name that a working step had until now can be taken only if that step moves too.
    working = {name for name in links if store.steps.has_any(step_key(file.key, name))}
    while taken := [old for old, new in found.items() if new in working - found.keys()]:
        del found[taken[0]]
    # Whatever else once had the name makes way.
    for name in set(found.values()) - found.keys():
        if store.jobs.find(step_key(file.key, name)):
            spares = (f"{name}{_MADE_WAY}{number}" for number in count(1))
            found[name] = next(x for x in spares if not store.jobs.find(step_key(file.key, x)))
    return found


def require_clear_renames(store: Store, file: JobFile, renamed: Mapping[str, str]) -> None:
    earlier = {link.name for link in _stored_links(store, file)}
    for step in (x for x in file.steps if x.link.name in renamed.keys() - renamed.values()):
        old, new = step.link.name, renamed[step.link.name]
        if new not in earlier and (judged := store.rows.judged_chains(step.batch)):
            raise UsageError(
                f"{step.place}: {old} has a new prompt, and {new} has its old one. A person has "
                f"decided {counted(len(judged), 'row')} of {old}, and ladder cannot tell which "
                f"step should keep those. Run the job once without {new} to leave them with {old}, "
                f"or once without {old} to move them to {new}."
            )


def store_renames(store: Store, job: Job, file: JobFile, stored_form: StoredForm) -> None:
    if not (renamed := renamed_steps(store, file, stored_form)):
        return
    forms = {step.batch: stored_form(step) for step in file.steps}
    questions = [(x.question, batch, _as_before(x, renamed).question) for batch, x in forms.items()]
    with contextlib.ExitStack() as stack:
        for name in sorted(renamed):  # a `calibrate` under way would save its claim by that name
            stack.enter_context(store.locks.held(step_key(file.key, name)))
        store.jobs.rename_steps(job, renamed, questions)


def warnings_of_changed_steps(
    store: Store, file: JobFile, renamed: Mapping[str, str]
) -> Iterator[str]:
    present = {x.name for x in file.links}
    for old in (link.name for link in _stored_links(store, file)):
        if renamed.get(old) in present:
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


def _stored_links(store: Store, file: JobFile) -> Sequence[Link]:
    return (store.jobs.find(file.key) or Job(file.key)).links


def _likeness(
    store: Store,
    file: JobFile,
    step: JobStep,
    forms: Sequence[Step],
    links: Mapping[str, Link],
    name: str,
) -> tuple[bool, ...]:
    """For when several steps have had one prompt, as on two tiers or for different rows."""
    last, old, new = store.steps.latest(step_key(file.key, name)), links.get(name), step.link
    has_its_settings = bool(last and last.task_file in (x.task_file for x in forms))
    has_its_rows = bool(old and (old.where, old.for_each) == (new.where, new.for_each))
    return name == new.name, bool(old), has_its_settings, has_its_rows


def _as_before(step: Step, renamed: Mapping[str, str]) -> Step:
    """With the old names in its placeholders."""
    old_names = {column_name(new): old for old, new in renamed.items()}
    put_back = partial(
        re.sub, r"(\{\{\s*)([\w-]+)", lambda x: x[1] + old_names.get(column_name(x[2]), x[2])
    )
    task = step.task_file
    texts = {"prompt": put_back(task.prompt), "system": task.system and put_back(task.system)}
    return step._replace(task_file=task.model_copy(update=texts))
