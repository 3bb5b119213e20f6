"""Each file and long text is stored once, by its hash. Tasks and bundles refer to it."""

import hashlib
import json
from functools import lru_cache, partial
from typing import Any, TypeVar

from ladder.domain.task import Task
from ladder.errors import UsageError
from ladder.store.database import Db
from ladder.store.ledger import Ledger
from ladder.support.redact import Secrets

# A shorter text stays in its task, where the operator can read and edit it in a bundle.
LONG = 2000
_REMEMBERED = 8
AnyTask = TypeVar("AnyTask", bound=Task)


class Files:
    def __init__(self, ledger: Ledger, secrets: Secrets) -> None:
        self._ledger, self._secrets = ledger, secrets
        # The rows of a batch mostly share their long texts.
        self._encoded = lru_cache(_REMEMBERED)(self._encode)
        self._texts: dict[str, str] = {}

    def packed(self, task: Task) -> tuple[dict[str, Any], dict[str, bytes]]:
        """The task as data, with keys hidden and long texts replaced; and those texts by hash."""
        data, texts = task.as_data(), {}
        for holder, name in _places(data):
            value = holder[name]
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            if len(text) > LONG:
                sha256, content = self._encoded(text)
                holder[name], texts[sha256] = {"sha256": sha256}, content
        if self._secrets.are_in(json.dumps(data)):
            data = Task.rewritten(data, self._secrets.hide)
        return data, texts

    def task(self, db: Db, body: str, kind: type[AnyTask] = Task) -> AnyTask:  # type: ignore[assignment]
        """The task that `save` gave this body for."""
        body = self._secrets.reveal(body)
        if '"sha256"' not in body:
            return kind.model_validate_json(body)
        return self.attach(kind.model_validate(self.unpacked(db, json.loads(body))))

    def save(self, db: Db, user: int | None, task: Task, uses: str = "file_uses") -> str:
        """Returns the task's body. `user` is a chain or, with `step_files`, a step."""
        data, texts = self.packed(task)
        originals = {file.original.sha256: file.original for file in task.files if file.original}
        for sha256 in (*texts, *originals):
            if not db.execute("SELECT 1 FROM files WHERE sha256 = ?", (sha256,)).fetchone():
                content = texts[sha256] if sha256 in texts else originals[sha256].read()
                db.execute("INSERT INTO files VALUES (?, ?, ?)", (sha256, sha256 in texts, content))
            db.execute(f"INSERT INTO {uses} VALUES (?, ?) ON CONFLICT DO NOTHING", (user, sha256))
        self.attach(task)
        return json.dumps(data, ensure_ascii=False)

    def unpacked(self, db: Db, data: Any) -> Any:
        for holder, name in _places(data):
            if isinstance(holder[name], dict) and holder[name].keys() == {"sha256"}:
                text = self._text(db, str(holder[name]["sha256"]))
                holder[name] = json.loads(text) if name == "examples" else text
        return data

    def attach(self, task: AnyTask) -> AnyTask:
        """From now on its images and PDFs are read from the ledger."""
        for file in task.files:
            if file.original:
                file.original.read_from(partial(self._original, file.original.sha256))
        return task

    def require_originals(self, db: Db, task: Task) -> None:
        for file in task.files:
            if file.original:
                _content(db, file.original.sha256)

    def forget(self, db: Db, chain_id: int | None) -> None:
        db.execute("DELETE FROM file_uses WHERE chain_id = ?", (chain_id,))

    def free_unused(self, db: Db) -> None:
        used = "SELECT sha256 FROM file_uses UNION SELECT sha256 FROM step_files"
        db.execute(f"DELETE FROM files WHERE sha256 NOT IN ({used})")
        self._texts.clear()

    def _encode(self, text: str) -> tuple[str, bytes]:
        content = self._secrets.hide(text).encode()
        return hashlib.sha256(content).hexdigest(), content

    def _text(self, db: Db, sha256: str) -> str:
        if sha256 not in self._texts:
            if len(self._texts) >= _REMEMBERED:
                del self._texts[next(iter(self._texts))]
            self._texts[sha256] = self._secrets.reveal(
                _content(db, sha256).decode(errors="replace")
            )
        return self._texts[sha256]

    def _original(self, sha256: str) -> bytes:
        return self._ledger.read(lambda db: _content(db, sha256))


def _places(data: Any) -> list[tuple[dict[str, Any], str]]:
    """Where a task may hold a long text. A bundle's may have been edited into any shape."""
    if not isinstance(data, dict):
        return []
    files = data["files"] if isinstance(data.get("files"), list) else []
    places = [(data, "system"), (data, "examples"), *((file, "content") for file in files)]
    return [
        (holder, name) for holder, name in places if isinstance(holder, dict) and name in holder
    ]


def _content(db: Db, sha256: str) -> bytes:
    if not (row := db.execute("SELECT content FROM files WHERE sha256 = ?", (sha256,)).fetchone()):
        raise UsageError(f"no stored file has the hash {sha256}. Undo that edit.")
    return bytes(row[0])
