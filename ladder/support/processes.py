"""Child processes that end at a deadline and never outlive ladder, even one that is killed."""

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ladder.support.files import MB
from ladder.support.stop import Stop

MAX_OUTPUT_BYTES = 16 * MB
_POLL_S = 0.05

# The keeper leads the child's process group and blocks on a pipe from ladder, which the kernel
# closes however ladder ends. Children that left the group (agents start their shells in sessions
# of their own) are found, where there is a /proc, by a mark that they inherit.
_KEEPER = """
trap '' HUP INT TERM TTIN TTOU
read -r _
for found in $(grep -lsF "$1" /proc/[0-9]*/environ); do
    found=${found#/proc/}
    kill -KILL "${found%/environ}"
done
kill -KILL 0
"""

Cut = Literal["timeout", "stopped", "flood", "watcher"]


class ProcessGroup:
    """A child and everything that it starts."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str], **options: Any) -> None:
        mark = f"LADDER_CHILD_{os.urandom(8).hex()}"
        self._keeper = subprocess.Popen(
            ["/bin/sh", "-c", _KEEPER, "ladder-keeper", mark],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            process_group=0,
        )
        try:
            self.child = subprocess.Popen(
                argv, env={**env, mark: "1"}, process_group=self._keeper.pid, **options
            )
        except BaseException:
            self._keeper.communicate()
            raise

    def kill(self) -> None:
        if self._keeper.returncode is not None:
            return
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._keeper.communicate(timeout=5)
        # The child may have killed its keeper, so kill the group from here too.
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._keeper.pid, signal.SIGKILL)
        self.child.kill()
        self.child.wait()

    def close(self) -> None:
        self.kill()
        for pipe in (self.child.stdin, self.child.stdout, self.child.stderr):
            if pipe:
                with contextlib.suppress(OSError):
                    pipe.close()


class Finished(NamedTuple):
    code: int
    stdout: str
    stderr: str
    cut: Cut | None


def run(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    timeout: float,
    stop: Stop,
    cwd: str | None = None,
    stdin: str = "",
    stderr: int | None = subprocess.STDOUT,
    watch: Callable[[bytes], bool] = lambda chunk: False,
    limit: int = MAX_OUTPUT_BYTES,
) -> Finished:
    """Run to the end, or until cut. `watch` sees stdout as it comes, and can ask for the cut."""
    # A file, unlike a pipe, cannot block on a child that never reads it.
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode())
        source.seek(0)
        group = ProcessGroup(
            argv, env, cwd=cwd, stdin=source, stdout=subprocess.PIPE, stderr=stderr
        )
    child, deadline = group.child, time.monotonic() + timeout
    out, err = bytearray(), bytearray()
    cut: Cut | None = None
    with contextlib.closing(group), selectors.DefaultSelector() as selector:
        for pipe, received in ((child.stdout, out), (child.stderr, err)):
            if pipe:
                selector.register(pipe, selectors.EVENT_READ, received)
        while cut is None:
            exited = child.poll() is not None
            if exited:
                group.kill()  # a grandchild may be holding the pipes open
            ready = selector.select(_POLL_S if selector.get_map() else 0.002)
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 65536)):
                    selector.unregister(key.fileobj)
                key.data.extend(chunk)
                if key.data is out and watch(chunk):
                    cut = "watcher"
            if exited and not ready:
                break
            if len(out) + len(err) > limit:
                cut = "flood"
            elif stop.abandoned and not exited:
                cut = "stopped"
            elif time.monotonic() > deadline and not exited:
                cut = "timeout"
    return Finished(
        child.returncode, out.decode(errors="replace"), err.decode(errors="replace"), cut
    )


def python(module: str, *arguments: str) -> list[str]:
    """The child imports from where this process does, which its caller may have set by hand.

    Folders that are relative are left out, since the working directory may hold anything.
    """
    library = str(Path(__file__).parents[2])
    path = [x for x in map(str, sys.path) if os.path.isabs(x) and x != os.getcwd()] + [library]
    start = (
        f"import sys, runpy; sys.path[:] = {path!r}; runpy.run_module({module!r}, None, '__main__')"
    )
    return [sys.executable, "-P", "-c", start, *arguments]


class Worker:
    """A long-lived child that answers each line of JSON with another. Not thread-safe."""

    def __init__(self, argv: Sequence[str], env: Mapping[str, str]) -> None:
        self._argv, self._env = argv, env
        self._group: ProcessGroup | None = None

    @property
    def running(self) -> bool:
        return self._group is not None

    def ask(
        self,
        question: Any,
        timeout: float,
        stop: Stop,
        show: Callable[[str], None] | None = None,
    ) -> dict[str, Any] | Cut | None:
        """The answer; or why the child was cut short; or None if it died.

        Lines before the answer that hold a JSON string go to `show`.
        """
        deadline = time.monotonic() + timeout
        pipe = subprocess.PIPE
        self._group = self._group or ProcessGroup(
            self._argv, self._env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
        stdin, stdout = self._group.child.stdin, self._group.child.stdout
        assert stdin and stdout
        with contextlib.suppress(BrokenPipeError):
            stdin.write(json.dumps(question).encode() + b"\n")
            stdin.flush()
        line = b""
        with selectors.PollSelector() as selector:
            selector.register(stdout, selectors.EVENT_READ)
            while not line.endswith(b"\n"):
                if selector.select(_POLL_S):
                    if not (chunk := os.read(stdout.fileno(), 65536)):
                        self.close()
                        return None
                    line += chunk
                    while show and line.startswith(b'"') and b"\n" in line:
                        piece, _, line = line.partition(b"\n")
                        show(json.loads(piece))
                if not line.endswith(b"\n") and (stop.abandoned or time.monotonic() > deadline):
                    self.close()
                    return "stopped" if stop.abandoned else "timeout"
        answer: dict[str, Any] = json.loads(line)
        return answer

    def close(self) -> None:
        if self._group:
            self._group.close()
        self._group = None
