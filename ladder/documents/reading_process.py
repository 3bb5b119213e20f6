"""Documents are read in a child process, since a library can crash or hang on a strange file."""

import json
import sys
import threading
from pathlib import Path
from typing import Any

from ladder.documents import attachments
from ladder.domain.attachments import Attachment
from ladder.errors import UsageError
from ladder.support.redact import Secrets
from ladder.support.stop import Stop

LONGEST_S = 120.0


class DocumentReader:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets, self._lock = secrets, threading.Lock()
        self._worker: Any = None  # started when it is first needed

    def convert(self, path: Path, name: str, suffix: str) -> Attachment:
        from ladder.support import processes

        with self._lock:
            self._worker = self._worker or processes.Worker(
                processes.python(__name__), self._secrets.environment()
            )
            try:
                found = self._worker.ask([str(path.absolute()), name, suffix], LONGEST_S, Stop())
            except KeyboardInterrupt:
                self._worker.close()  # or its answer would be taken for the next file's
                raise
        if not isinstance(found, dict):
            how = f"took over {LONGEST_S:g} s" if found else "crashed"
            raise UsageError(f"the reader {how} on {name}. Save it afresh, or in another format.")
        if "fault" in found:
            raise UsageError(found["fault"])
        return Attachment.model_validate(found)

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def main() -> None:
    for line in sys.stdin:
        path, name, suffix = json.loads(line)
        try:
            answer = attachments.converted(Path(path), name, suffix).model_dump(mode="json")
        except UsageError as fault:
            answer = {"fault": str(fault)}
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
