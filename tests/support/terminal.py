"""The command on a pseudo-terminal of 80 columns."""

import contextlib
import os
import pty
import re
import termios
import threading

from tests.support.operator import eventually


class Terminal:
    def __init__(self, ladder, *words, **env):
        self._ours, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (24, 80))
        env = ladder.env | {"TERM": "xterm-256color"} | env
        self._process = ladder.start(*words, stdin=theirs, stdout=theirs, stderr=theirs, env=env)
        os.close(theirs)
        self.raw, self._seen = b"", 0
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        with contextlib.suppress(OSError):  # Linux reports the far end's closing as an error
            while chunk := os.read(self._ours, 65536):
                self.raw += chunk

    @property
    def text(self):
        return re.sub(r"\x1b\[[\d;?]*[a-zA-Z]|\r", "", self.raw.decode(errors="ignore"))

    def expect(self, words):
        self._seen = eventually(lambda: self.text.find(words, self._seen) + 1)

    def answer(self, prompt, keys):
        self.expect(prompt)
        os.write(self._ours, keys.encode())

    def finish(self):
        code = self._process.wait(60)
        self._reader.join(60)
        os.close(self._ours)
        return code
