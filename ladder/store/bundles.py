"""Bundle files. The ledger records which folder each belongs in, and `sync` puts it there."""

import json
from pathlib import Path
from typing import Any, get_args

from ladder.domain.money import to_usd
from ladder.domain.records import Chain, Dispatch, Folder
from ladder.domain.task import MAX_TASK_BYTES, Task
from ladder.errors import UsageError
from ladder.store.chains import Chains
from ladder.store.ledger import Db, Ledger
from ladder.support import data_files
from ladder.support.data_files import Document
from ladder.support.files import read_text, write_atomically
from ladder.support.redact import Secrets

# The second is the first, but for tasks that refer to stored files. Only those are marked with it.
SCHEMA_VERSIONS = (1, 2)
FOLDERS: tuple[Folder, ...] = get_args(Folder)
# JSON spells a control character in six bytes, and a staged bundle must be readable again.
_MAX_BYTES = 7 * MAX_TASK_BYTES


class Bundles:
    def __init__(self, root: Path, ledger: Ledger, chains: Chains, secrets: Secrets) -> None:
        self._root, self._ledger, self._chains, self._secrets = root, ledger, chains, secrets

    def path(self, dispatch_id: str, folder: Folder = "staged") -> Path:
        return self._root / folder / f"{dispatch_id}.json"

    @property
    def out_of_date(self) -> bool:
        return bool(self._ledger.rows("SELECT 1 FROM unfiled LIMIT 1"))

    def sync(self) -> None:
        """Write or move each file that has changed in the ledger. Its lock orders the moves."""

        def sync(db: Db) -> None:
            for dispatch_id, chain_id in db.execute("SELECT * FROM unfiled").fetchall():
                chain = self._chains.load(db, chain_id)
                self.write(chain, chain.dispatch(dispatch_id))
            db.execute("DELETE FROM unfiled")

        self._ledger.write_first(sync)

    def restore(self, dispatch_ids: list[str]) -> None:
        """Write again, from the ledger, any of these staged bundles whose file is gone."""
        if missing := [(each,) for each in dispatch_ids if not self.path(each).exists()]:
            mark = "REPLACE INTO unfiled SELECT id, chain_id FROM dispatches WHERE id = ?"
            self._ledger.write(lambda db: db.executemany(mark, missing))
            self.sync()

    def write(self, chain: Chain, dispatch: Dispatch, *, rewrite: bool = False) -> None:
        """Safe to repeat. A staged or discarded file keeps the operator's edits as they are."""
        assert dispatch.bundle
        target, staged = self.path(dispatch.id, dispatch.bundle), self.path(dispatch.id)
        for folder in (self._root, target.parent):
            folder.mkdir(mode=0o700, exist_ok=True)
        if dispatch.bundle == "discarded" and staged.exists():
            staged.replace(target)
        if rewrite or dispatch.bundle == "promoted" or not target.exists():
            task, texts = self._chains.files.packed(dispatch.task)
            refers = texts or any(file.original for file in dispatch.task.files)
            contents = _contents(chain, dispatch) | {
                "schema_version": 2 if refers else 1,
                "reasons": list(map(self._secrets.hide, dispatch.cause_reasons)),
                "task": task,
            }
            text = json.dumps(contents, indent=2, ensure_ascii=False)
            write_atomically(target, text + "\n", mode=0o600)
        for other in FOLDERS:
            if other != dispatch.bundle:
                self.path(dispatch.id, other).unlink(missing_ok=True)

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
