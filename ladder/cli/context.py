"""What a command works with: the registry, the state folder and a voice."""

import contextlib
import json
import shlex
import sys
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ladder.cli import terminal
from ladder.cli.options import Common
from ladder.errors import UsageError
from ladder.provider_registry.load import RegistryError, find, load
from ladder.provider_registry.registry import Registry
from ladder.redact import Secrets
from ladder.store.state import State, find_folder

if TYPE_CHECKING:
    from ladder.cli.progress import Display


class Context:
    def __init__(self, common: Common) -> None:
        self.common, self.json = common, common.json
        self.display: Display | None = None
        self._warned: set[str] = set()

    @cached_property
    def registry(self) -> Registry:
        return load(find(self.common.registry))

    @cached_property
    def secrets(self) -> Secrets:
        """Looking at the ledger needs no registry, so a broken one does not stand in the way."""
        with contextlib.suppress(RegistryError):
            return self.registry.secrets
        return Secrets()

    @cached_property
    def state(self) -> State:
        """Creates nothing, and repairs what a crash left."""
        state = State(find_folder(self.common.state_dir), self.secrets, create=False)
        state.repair()
        return state

    def state_to_write(self) -> State:
        if not self.state.ledger.exists:
            self.state = State(self.state.folder, self.secrets, create=True)
        return self.state

    def say(self, text: str) -> None:
        if not self.common.quiet:
            self._remark(text)

    def warn(self, text: str) -> None:
        self._warned.add(text)
        self._remark(f"warning: {text}")

    def tell(self, text: str) -> None:
        """A result that needs a person, and so outlasts --quiet."""
        self._remark(text)

    def has_warned(self, text: str) -> bool:
        return text in self._warned

    def working(self, text: str) -> None:
        if self.display:
            self.display.working(text)

    def print_json(self, data: Any) -> None:
        terminal.write(json.dumps(data) + "\n")

    def command(self, *words: str) -> str:
        """A next command, which works as printed."""
        flags = {"--registry": self.common.registry, "--state-dir": self.common.state_dir}
        given = [str(word) for pair in flags.items() if pair[1] for word in pair]
        return shlex.join(["ladder", *words, *given])

    def confirm(self, quote: str) -> bool:
        """Spending that was not approved by --budget needs a yes from a person."""
        if not (terminal.is_terminal(sys.stdin) and terminal.is_terminal(sys.stderr)):
            raise UsageError(f"{quote}. With no terminal to ask at, approve it with --budget USD.")
        print(f"{quote}. Go ahead? [y/N] ", end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip().lower() in ("y", "yes")

    def _remark(self, text: str) -> None:
        if self.display:
            self.display.print(terminal.defused(text))
        else:
            terminal.remark(text)
