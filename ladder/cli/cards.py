"""What `review` shows of one chain, and the key that answers it. All of it is on stderr."""

import os
import sys
import termios
import tty
from collections.abc import Sequence

from rich.console import Console
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ladder.cli.layout import plain
from ladder.door import Ticket
from ladder.money import dollars
from ladder.records import Chain
from ladder.redact import Secrets
from ladder.store.batches import shown_key
from ladder.task import Task

_LINES, _CHARACTERS = 6, 400


def show(chain: Chain, secrets: Secrets, place: str, whole: bool, ticket: Ticket | None) -> None:
    latest, followup = chain.latest, chain.waiting
    answer, task = chain.answer_of(latest), ticket.task if ticket else latest.task
    parts = {
        "task": task.prompt,
        "files": _files(task),
        "answer": answer and (answer.text or ""),
        "patch": answer and answer.patch and answer.patch.decode(errors="replace"),
        "reasons": "\n".join(latest.reasons),
        "price": f"{dollars(chain.cost)} so far"
        + (f"; promoting costs at most {dollars(ticket.quote)}" if ticket else ""),
    }
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in parts.items():
        if text:
            grid.add_row(label, plain(secrets.scrub(text) if whole else _start(text, secrets)))
    where = f"{latest.tier} → {followup.tier}" if followup else f"{latest.status} on {latest.tier}"
    title = " · ".join(filter(None, (place, (followup or latest).id, shown_key(chain.key), where)))
    Console(stderr=True).print("", Rule(plain(title, "bold"), align="left", style="dim"), grid)


def choose(choices: Sequence[str]) -> str:
    """Each choice is picked by its first letter. The end of input is a quit."""
    menu = (Text.assemble((each[0], "bold reverse"), each[1:]) for each in choices)
    console, keys = Console(stderr=True), [each[0] for each in choices]
    before = termios.tcgetattr(sys.stdin)
    try:
        # Flushing, so that a key pressed twice cannot approve a card that nobody has seen.
        tty.setcbreak(sys.stdin, termios.TCSAFLUSH)
        console.print(Text("  ").join(menu), end=" > ")
        while (key := _key()) not in keys:
            pass
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSADRAIN, before)
    console.print(choices[keys.index(key)])
    return key


def ask(question: str) -> str:
    print(question, end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def _key() -> str:
    # A whole read, so that an arrow key's escape sequence is not taken for its last letter.
    pressed = os.read(sys.stdin.fileno(), 64).decode(errors="replace")
    return "q" if pressed in ("", "\x04") else pressed


def _files(task: Task) -> str:
    return "\n".join(f"{file.path}:\n{file.content}" for file in task.files)


def _start(text: str, secrets: Secrets) -> str:
    text = secrets.scrub(text[: 20 * _CHARACTERS]).strip()
    start = "\n".join(text[:_CHARACTERS].split("\n")[:_LINES])
    return start if start == text else f"{start} …"
