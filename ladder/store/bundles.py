"""Bundle files. The ledger records which folder each belongs in, and `sync` puts it there."""

import json
import re
from collections.abc import Container, Sequence
from pathlib import Path
from typing import Any, get_args

from ladder.domain.homes import PATHS, in_its_place
from ladder.domain.money import to_usd
from ladder.domain.records import Chain, Dispatch, Folder
from ladder.domain.task import MAX_TASK_BYTES, Task
from ladder.errors import UsageError
from ladder.store.chains import Chains
from ladder.store.database import PAGE, Db, marks
from ladder.store.ledger import Ledger
from ladder.support import data_files
from ladder.support.data_files import Document
from ladder.support.files import read_text, write_all_atomically
from ladder.support.redact import Secrets

# Version 2 is version 1 plus sha256 references. It is written only when needed.
SCHEMA_VERSIONS = (1, 2)
FOLDERS: tuple[Folder, ...] = get_args(Folder)
# JSON spells a control character in six bytes, and a staged bundle must be readable again.
_MAX_BYTES = 7 * MAX_TASK_BYTES


_REFILE = """
INSERT INTO unfiled SELECT id, chain_id, ? FROM dispatches WHERE id = ? AND bundle IS NOT NULL
ON CONFLICT DO NOTHING
"""


class Bundles:
    def __init__(self, root: Path, ledger: Ledger, chains: Chains, secrets: Secrets) -> None:
        self._root, self._ledger, self._chains, self._secrets = root, ledger, chains, secrets

    def path(self, dispatch_id: str, folder: Folder = "staged") -> Path:
        return self._root / folder / f"{dispatch_id}.json"

    @property
    def are_shared(self) -> bool:
        return self._ledger.is_shared

    @property
    def out_of_date(self) -> bool:
        return bool(
            self._ledger.rows(
                "SELECT 1 FROM unfiled WHERE place = ? LIMIT 1", (self._chains.place,)
            )
        )

    def sync(self) -> None:
        """Write or move each file that has changed in the ledger. Its lock orders the moves."""

        def sync_a_page(db: Db) -> bool:
            place, query = self._chains.place, "SELECT dispatch_id, chain_id FROM unfiled"
            page = dict(db.execute(f"{query} WHERE place = ? LIMIT ?", (place, PAGE)).fetchall())
            chains = self._chains.load_all(db, list(page.values()))
            self.write([(x, x.dispatch(name)) for name, x in zip(page, chains, strict=True)])
            done = f"DELETE FROM unfiled WHERE place = ? AND dispatch_id IN ({marks(page)})"
            db.execute(done, (place, *page))
            return len(page) == PAGE

        while self.out_of_date and self._ledger.write_first(sync_a_page):
            pass

    def restore(self, dispatch_ids: list[str]) -> None:
        """Write again, from the ledger, any of these staged bundles whose file is gone."""
        self._refile([each for each in dispatch_ids if not self.path(each).exists()])

    def keep_only(self, staged: Container[str]) -> None:
        """Moves on the files of bundles that another host has promoted or discarded."""
        if self._ledger.is_shared:
            self._refile([x for x in self.filed("staged") if x not in staged])

    def filed(self, folder: Folder) -> list[str]:
        return [path.stem for path in (self._root / folder).glob("*.json")]

    def _refile(self, dispatch_ids: list[str]) -> None:
        if rows := [(self._chains.place, each) for each in dispatch_ids]:
            self._ledger.write(lambda db: db.executemany(_REFILE, rows))
            self.sync()

    def write(self, bundles: Sequence[tuple[Chain, Dispatch]], *, rewrite: bool = False) -> None:
        """Safe to repeat. A staged or discarded file keeps the operator's edits as they are."""
        files, outdated = {}, []
        for folder in {dispatch.bundle or "" for _, dispatch in bundles}:
            for each in (self._root.parent, self._root, self._root / folder):
                each.mkdir(mode=0o700, parents=True, exist_ok=True)
        for chain, dispatch in bundles:
            assert dispatch.bundle
            target = self.path(dispatch.id, dispatch.bundle)
            others = [self.path(dispatch.id, x) for x in FOLDERS if x != dispatch.bundle]
            if dispatch.bundle != "promoted":
                edited = self.path(
                    dispatch.id, "discarded" if dispatch.bundle == "staged" else "staged"
                )
                if edited.exists():
                    edited.replace(target)
            if rewrite or dispatch.bundle == "promoted" or not target.exists():
                files[target] = self._text(chain, dispatch).encode()
            outdated += others
        write_all_atomically(files, mode=0o600)
        for path in outdated:
            path.unlink(missing_ok=True)

    def follow_folder(self, chain: Chain, old: Path, new: str) -> None:
        """Only the paths in its files are replaced, so that the operator's edits stay as typed."""
        was, now = (json.dumps(str(x), ensure_ascii=False)[:-1].encode() for x in (old, new))
        names = "|".join(PATHS).encode()
        start = re.compile(rb'("(?:%s)":\s*)%s(?=["/])' % (names, re.escape(was)))
        for path in (self.path(x.id, x.bundle) for x in chain.dispatches if x.bundle):
            if path.is_file():
                content = start.sub(lambda found: found[1] + now, path.read_bytes())
                write_all_atomically({path: content}, mode=0o600)

    def _text(self, chain: Chain, dispatch: Dispatch) -> str:
        task, texts = self._chains.files.packed(dispatch.task)
        refers = texts or any(file.original for file in dispatch.task.files)
        contents = _contents(chain, dispatch) | {
            "schema_version": 2 if refers else 1,
            "reasons": list(map(self._secrets.hide, dispatch.cause_reasons)),
            "task": task,
        }
        return json.dumps(contents, indent=2, ensure_ascii=False) + "\n"

    def read(self, path: Path) -> dict[str, Any]:
        text = self._secrets.reveal(read_text(path, _MAX_BYTES))
        data = data_files.parse_json(text, str(path))
        if not isinstance(data, dict) or not {"schema_version", "dispatch_id"} <= data.keys():
            raise UsageError(f"{path} is not a bundle: it lacks schema_version or dispatch_id.")
        if data["schema_version"] not in map(str, SCHEMA_VERSIONS):
            raise UsageError(
                f"{path} has schema_version {data['schema_version']}, and this ladder reads "
                f"up to {max(SCHEMA_VERSIONS)}. Upgrade ladder."
            )
        return data

    def task_in(self, path: Path, chain: Chain, dispatch: Dispatch) -> Task:
        """The task as the operator left it, once the bundle's links match the ledger's."""
        data, recorded = self.read(path), _contents(chain, dispatch)
        for link in ("dispatch_id", "parent_dispatch", "tier_from", "tier_to", "failure_class"):
            if data.get(link) != recorded[link]:
                raise UsageError(
                    f"{path}: {link} is {data.get(link)!r}, but the ledger has "
                    f"{recorded[link]!r}. Only `task` may be edited; `ladder stage --to` picks "
                    "another rung."
                )
        if unknown := sorted(data.keys() - recorded.keys()):
            raise UsageError(f"{path}: {unknown[0]} is not a field of a bundle. Edit only `task`.")
        files = self._chains.files

        def read(db: Db) -> Task:
            whole = files.unpacked(db, data.get("task"))
            task = Task.read(Document(str(path), whole), under=("task",))
            files.require_originals(db, task)
            return files.attach(task)

        task = self._ledger.read(read)
        task = in_its_place(task, dispatch.task) if self.are_shared else task
        # Constraints depend on the tags and the class, so an edit may add tags and nothing more.
        bound = dispatch.task.bound_by(task)
        return task.changed(
            tags=bound.tags, irreversible=bound.irreversible, task_class=bound.task_class
        )


def _contents(chain: Chain, dispatch: Dispatch) -> dict[str, Any]:
    return {
        "schema_version": None,
        "dispatch_id": dispatch.id,
        "parent_dispatch": dispatch.parent_id,
        "tier_from": chain.dispatch(dispatch.parent_id).tier,
        "tier_to": dispatch.tier,
        "failure_class": dispatch.cause,
        "reasons": dispatch.cause_reasons,
        "max_cost_usd": to_usd(dispatch.quote),
        "task": None,
    }
