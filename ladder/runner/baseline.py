"""`--baseline`: checks that cannot run, or pass already, could not tell good work from bad."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ladder.domain.findings import Finding, verdict
from ladder.domain.jobs import Submission
from ladder.domain.task import BLANK
from ladder.errors import UsageError, WorkspaceError
from ladder.provider_registry.registry import Registry
from ladder.runner.active import ActiveDispatch
from ladder.runner.checking import Checker
from ladder.runner.workspaces import Workspaces
from ladder.workspace.worktree import Worktree

_ROW_VARIABLES = ("LADDER_KEY", "LADDER_ROW_FILE")
_MOST_FAULTS = 10


class Baseline:
    def __init__(self, registry: Registry, workspaces: Workspaces, checker: Checker) -> None:
        self._registry, self._workspaces, self._checker = registry, workspaces, checker

    def already_passing(self, rows: Iterable[tuple[Submission, str | None]]) -> list[str | None]:
        """The keys of those that do. Each comes with its row's data. A shared command runs once."""
        by_tree: defaultdict[object, list[ActiveDispatch]] = defaultdict(list)
        for submission, data in rows:
            chain, task = submission.new_chain(self._registry.path), submission.task
            active = ActiveDispatch(self._registry, chain, chain.last_run, row=data)
            by_tree[task.repo, task.base, task.setup].append(active)
        passing: list[str | None] = []
        if faults := [fault for jobs in by_tree.values() for fault in self._faults(jobs, passing)]:
            listed = map(self._registry.secrets.excerpt, faults[:_MOST_FAULTS])
            heading = "nothing was bought, because on the untouched tree"
            raise UsageError("\n  ".join([heading, *listed]))
        return passing

    def _faults(self, jobs: list[ActiveDispatch], passing: list[str | None]) -> list[str]:
        seen: dict[object, list[Finding]] = {}
        faults: dict[str, None] = {}
        try:
            with self._workspaces.open(jobs[0]) as tree:
                assert tree
                for active in jobs:
                    findings = list(self._findings(active, tree, seen))
                    if verdict(findings) == "passed":
                        passing.append(active.chain.key)
                    faults |= {x.reason: None for x in findings if x.verdict == "unverifiable"}
        except WorkspaceError as error:
            return [str(error)]
        return list(faults)

    def _findings(
        self, active: ActiveDispatch, tree: Worktree, seen: dict[object, list[Finding]]
    ) -> Iterator[Finding]:
        task = active.task
        bare = BLANK.changed(repo=task.repo, cwd=task.cwd, check_timeout=task.check_timeout)
        for field in ("file_exists", "check"):
            for rule in getattr(task, field):
                of_the_row = any(name in rule for name in _ROW_VARIABLES)
                if (same := (field, rule, of_the_row and active.chain.key)) not in seen:
                    active.dispatch.task = bare.changed(**{field: (rule,)})
                    seen[same] = self._checker.findings(active, tree)
                yield from seen[same]
