"""`trial` from its arguments to its plan, and from its results to its files."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ladder.checks.base import require_fields
from ladder.domain import answers
from ladder.domain.money import to_usd
from ladder.domain.records import says_something
from ladder.errors import UsageError
from ladder.jobs import known_answers
from ladder.jobs.known_answers import UNREADABLE, KnownAnswer
from ladder.jobs.output_files import Kind
from ladder.jobs.reader import FilePath, JobReader, Rows, Services
from ladder.jobs.rows import LoadedRows
from ladder.jobs.template import Template
from ladder.plans.estimator import Quote
from ladder.plans.plan import RunOptions
from ladder.plans.trial import TrialPlan, Try, Variant, batch_of, lanes_named
from ladder.reports.accuracy import Comparison, Scored
from ladder.reports.results import Result
from ladder.reports.trial import HEADER, TITLE, Trial, TrialOutcome
from ladder.support.plural import counted

_TABLE, _PAGE = Kind.marked("outcome table", HEADER, True), Kind.marked("comparison", TITLE)
_LEANS_HARD = (
    "these are the rows that a person or the reference answered. Some may have been picked for "
    "being doubtful, so accuracy on all of the job's rows may be higher"
)


class Request(NamedTuple):
    """What is to be asked, and where the right answers are."""

    rows: Rows | None
    each: FilePath | None
    task: FilePath | None
    variants: Sequence[FilePath]
    gold: str | Sequence[str] | Mapping[str, str] | None
    gold_from: str | None
    fields: Mapping[str, Any]

    def require_valid(self) -> None:
        inputs = sum(each is not None for each in (self.rows, self.each, self.gold_from))
        faults = {
            "a trial needs tasks. Give --batch FILE, --each PATH or --gold-from KEY.": not inputs,
            "--batch, --each and --gold-from each give a trial its rows. Use one.": inputs > 1,
            "--gold names a column of --batch FILE. Add that.": self.gold and self.rows is None,
            "each --variant is a task file, so leave --task out.": self.variants and self.task,
            "two variants have the same name. Rename one file.": len(self.task_files)
            < len(self.variants),
        }
        if fault := next((text for text, holds in faults.items() if holds), None):
            raise UsageError(fault)

    @property
    def task_files(self) -> dict[str, FilePath | None]:
        files: Sequence[FilePath | None] = [*self.variants] or [self.task]
        return {Path(file).stem if file else "prompt": file for file in files}


class Outputs(NamedTuple):
    table: FilePath | None
    page: FilePath | None
    min_accuracy: float | None


@contextlib.contextmanager
def planned(
    services: Services,
    options: RunOptions,
    wanted: Request,
    outputs: Outputs,
    lanes: Iterable[str] | None,
    sample: int | None,
    seed: int,
    key: str | None,
) -> Iterator[TrialPlan]:
    wanted.require_valid()
    _require_possible(wanted, outputs)
    registry = services.registry
    tried = lanes_named(
        registry, [lanes] if isinstance(lanes, str) else list(lanes or registry.order)
    )
    readers = {
        name: JobReader(services, file, wanted.fields, is_batch=True)
        for name, file in wanted.task_files.items()
    }
    if wanted.variants and wanted.fields["prompt"] and any(x.own_prompt for x in readers.values()):
        raise UsageError(
            "the PROMPT would replace each variant's own. Leave it out. If it was meant as another "
            "variant, write --variant before each file."
        )
    rows, known = _rows(services, wanted, readers)
    with contextlib.ExitStack() as stack:
        variants = [
            Variant(x, stack.enter_context(readers[x].batch(rows, wanted.each))) for x in readers
        ]
        inputs = set().union(*(reader.inputs for reader in readers.values()))
        for path, kind in ((outputs.table, _TABLE), (outputs.page, _PAGE)):
            if path:
                services.files.require_kind(Path(path), kind, inputs)
        if key and services.store.exists:  # two trials of one key take turns
            stack.enter_context(services.store.locks.held(batch_of(key)))
        plan = TrialPlan(
            services, options, variants, tried, known, sample=sample, seed=seed, key=key
        )
        _check_the_gold(services, plan)
        yield plan


def quoted(plan: TrialPlan, quote: Quote) -> Trial:
    variants = len({each.variant for each in plan.tries})
    text = (
        counted(len(plan.names), "task")
        + f" in {variants} variants" * (variants > 1)
        + f" on {counted(len(plan.lanes), 'lane')}, {quote}"
    )
    return Trial(len(plan.names), to_usd(quote.likely), to_usd(quote.worst), text, plan.form_only)


def finish(
    services: Services,
    trial: Trial,
    plan: TrialPlan,
    results: Mapping[int, Result],
    outputs: Outputs,
) -> None:
    done = [(each, results[each.place]) for each in plan.tries if each.place in results]
    trial.cost_usd = to_usd(plan.options.budget.spent)
    trial._leave_out([x for _, x in done if not says_something(x.status, x.failure_class)])
    judged = [(each, x) for each, x in done if says_something(x.status, x.failure_class)]
    scored = [_scored(plan, each, result) for each, result in judged]
    models = Counter(lane.model_name for lane in plan.lanes)
    has_variants = len({each.variant for each in plan.tries}) > 1
    for (each, result), score in zip(judged, scored, strict=True):
        model = each.lane.model_name if models[each.lane.model_name] == 1 else each.lane.name
        name = f"{each.variant}:{model}" if has_variants else model
        facts = (result.task_class, name, score.is_right, result.chain_cost_usd)
        trial.outcomes.append(TrialOutcome(plan.names[each.row], *facts))
    if plan.known:
        tried = Counter((each.variant, each.lane.name) for each in plan.tries)
        comparison = Comparison(tried, scored)
        trial._compare(comparison, outputs.min_accuracy)
        if outputs.page and scored:
            from ladder.reports.charts.page import comparison_page

            prompts = {x.row: x.task.prompt for x in reversed(plan.tries)}
            rows = [
                (name, prompts[at], plan.known[at].values) for at, name in enumerate(plan.names)
            ]
            page = comparison_page(trial, comparison, rows, services.registry.secrets)
            services.files.save(Path(outputs.page), page.encode(), _PAGE)
    if outputs.table and scored:  # a table that was paid for is not replaced by an empty one
        services.files.save(Path(outputs.table), trial.to_csv().encode(), _TABLE)


def _scored(plan: TrialPlan, tried: Try, result: Result) -> Scored:
    answer, mistakes = result.answer, [("", "", UNREADABLE)] * (result.answer is None)
    if plan.known:
        known = plan.known[tried.row]
        unread = [
            (x, value if x else tried.task.answer_in(value), UNREADABLE)
            for x, value in known.values.items()
        ]
        mistakes = unread if answer is None else known.differences(tried.task, answer)
    shown = answer or result.best_text or ""
    return Scored(tried.variant, tried.lane.name, tried.row, shown, mistakes, result.chain_cost_usd)


def _rows(
    services: Services, wanted: Request, readers: Mapping[str, JobReader]
) -> tuple[Rows | LoadedRows | None, list[KnownAnswer] | None]:
    if wanted.gold_from is not None:
        found = known_answers.from_a_job(services.store, wanted.gold_from)
        services.progress.warn(_LEANS_HARD)
        return found
    if wanted.rows is None or not (wanted.gold or wanted.variants):
        return wanted.rows, None
    columns = known_answers.columns_named(wanted.gold) if wanted.gold else {}
    for name, reader in readers.items():
        if named := Template(reader.fields).columns & {*columns.values()}:
            raise UsageError(
                f"{name} uses {{{{{min(named)}}}}}, which has the right answers. Take it out."
            )
    table = next(iter(readers.values())).load(wanted.rows, columns.values())
    return (
        known_answers.from_columns(table, columns, services.progress) if columns else (table, None)
    )


def _require_possible(wanted: Request, outputs: Outputs) -> None:
    least = outputs.min_accuracy
    if (outputs.page or least is not None) and not (wanted.gold or wanted.gold_from):
        raise UsageError("--html and --min-accuracy need right answers. Add --gold or --gold-from.")
    if least is not None and not 0 <= least <= 1:
        raise UsageError("--min-accuracy is a share between 0 and 1. For 90%, write 0.9.")


def _check_the_gold(services: Services, plan: TrialPlan) -> None:
    """Before anything is paid for: a slip here would make every answer look wrong."""
    strange: dict[str, set[str]] = {}
    can_be_right: set[str] = set()
    for each in plan.tries if plan.known else ():
        values, task = plan.known[each.row].values, each.task
        require_fields(task, "--gold", list(filter(None, values)))
        if task.fields and "" in values and answers.data_of(values[""]) is answers.MISSING:
            raise UsageError(
                f"{each.variant} answers in JSON. Say which field each column has, such as --gold "
                f"{next(iter(task.fields))}=COLUMN."
            )
        if task.choices and "" in values and task.answer_in(values[""]) not in task.choices:
            strange.setdefault(each.variant, set()).add(values[""])
        else:
            can_be_right.add(each.variant)
    for variant, labels in strange.items():
        listed = ", ".join(repr(label[:40]) for label in sorted(labels)[:5])
        if variant not in can_be_right:
            raise UsageError(
                f"none of the right answers, such as {listed}, is one of the choices of {variant}. "
                "Check --gold, or give it the same choices or schema as the right answers have."
            )
        services.progress.warn(f"{variant} has no label for {listed}, so those rows will be wrong")
