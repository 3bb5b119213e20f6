"""What a command works with: a `Ladder`, and ways to speak to the operator."""

import json
import shlex
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ladder.cli import terminal
from ladder.cli.options import Common
from ladder.errors import NotSetUp
from ladder.support.database_urls import without_password

if TYPE_CHECKING:
    from ladder.api.ladder import Ladder
    from ladder.cli.progress import Display
    from ladder.reports.events import Event
    from ladder.reports.summary import Summary


_HOW_TO_START = """\
no models are set up yet, so nothing was sent. Choose one of these:
  export LADDER_REGISTRY=practice   two pretend models, to learn with. Needs no key.
  ladder init anthropic             or openai, gemini, openrouter, ollama, azure, bedrock, vertex
  ladder init local                 small models on this machine. Needs no key."""


class Context:
    def __init__(self, common: Common) -> None:
        self.common, self.json = common, common.json
        self.display: Display | None = None
        self.on_run_event: Callable[[Event], None] | None = None
        self.may_show_progress = True
        self._warned: set[str] = set()

    @cached_property
    def ladder(self) -> "Ladder":
        from ladder.api.ladder import Ladder

        class Command(Ladder):
            _is_the_command = True

        return Command(
            self.common.registry,
            self.common.state_dir,
            ledger=self.common.ledger,
            progress=self._on_event,
        )

    def require_a_start(self) -> None:
        """Someone who has set nothing up needs to hear how, and not which providers failed."""
        if self.ladder._resources.is_not_set_up and not self.json:
            raise NotSetUp(_HOW_TO_START)

    def show_progress(self, summary: "Summary | None" = None) -> None:
        """A bar for many tasks, or else one live line. Only a person at a terminal gets either."""
        if self.may_show_progress and terminal.is_terminal(sys.stderr) and not self.common.quiet:
            from ladder.cli.progress import Display

            self.display = self.display or Display(summary)

    def hide_progress(self) -> None:
        if display := self.display:
            self.display = None
            display.close()

    def close(self) -> None:
        self.hide_progress()
        if "ladder" in vars(self):
            self.ladder.close()

    def info(self, text: str) -> None:
        """Commentary, which --quiet leaves out."""
        if not self.common.quiet:
            self.notice(text)

    def warn(self, text: str) -> None:
        self._warned.add(text)
        self.notice(f"warning: {text}")

    def notice(self, text: str) -> None:
        """Something that needs a person, and so is printed even with --quiet."""
        if self.display:
            self.display.print(terminal.escaped(text))
        else:
            terminal.remark(text)

    def has_warned(self, text: str) -> bool:
        return text in self._warned

    def print_json(self, data: Any) -> None:
        terminal.write(json.dumps(data) + "\n")

    def command(self, *words: str) -> str:
        """A next command, which works as printed."""
        flags = {"--registry": self.common.registry, "--state-dir": self.common.state_dir}
        flags["--ledger"] = self.common.ledger and without_password(self.common.ledger)
        given = [str(word) for pair in flags.items() if pair[1] for word in pair]
        return shlex.join(["ladder", *words, *given])

    @property
    def approve(self) -> Callable[[str], bool] | None:
        """Asks a person about a quote. None if there is no terminal to ask at."""
        return self._confirm if terminal.is_interactive() else None

    @property
    def ask(self) -> Callable[[str], str] | None:
        """Asks a person for a line of text. None if there is no terminal to ask at."""
        return (lambda question: self._read(f"{question}: ")) if terminal.is_interactive() else None

    def _on_event(self, event: "Event") -> None:
        if event.kind == "working":
            self.show_progress()
            if self.display:
                self.display.doing, self.display.answer = event.text, ""
        elif event.kind == "streaming":
            if self.display:
                self.display.add_to_answer(event.text)
        elif event.kind == "waiting":
            self.show_progress()
            if self.display:
                self.display.doing, self.display.share = event.text, (event.done, event.total)
        elif event.kind == "note":
            self.info(event.text)
        elif event.kind == "warning":
            self.warn(event.text)
        elif event.kind == "error":
            self.notice(f"error: {event.text}")
        elif self.on_run_event:
            self.on_run_event(event)

    def _confirm(self, quote: str) -> bool:
        return self._read(f"{quote}. Go ahead? [y/N] ").lower() in ("y", "yes")

    def _read(self, prompt: str) -> str:
        self.hide_progress()
        print(terminal.escaped(prompt), end="", file=sys.stderr, flush=True)
        return sys.stdin.readline().strip()
