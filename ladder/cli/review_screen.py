"""What `review` shows of one chain, and the key that answers it. All of it is on stderr."""

import contextlib
import os
import re
import sys
import termios
import tty
from collections.abc import Sequence

from rich.console import Console
from rich.rule import Rule
from rich.table import Table
from rich.text import Text

from ladder.cli.layout import plain
from ladder.domain.money import dollars
from ladder.domain.records import shown_key
from ladder.domain.task import Task
from ladder.reports.receipt import Receipt

_LINES, _CHANGED_LINES, _CHARACTERS_PER_LINE = 6, 14, 70
_MEANINGS = {
    "promote": "send the task to the dearer model, when the review ends",
    "skip": "decide later",
    "discard": "drop the staged step, and leave the task with no answer",
    "accept": "take the answer as it is",
    "correct": "type the right answer yourself",
    "edit": "change the request that the dearer model will get",
    "reject": "say what is wrong with the answer",
    "view all": "see the whole task and answer",
}


def show(receipt: Receipt, place: str, whole: bool, quote: tuple[Task, str] | None) -> None:
    """`quote` has a bundle's task as it would be promoted, and its price."""
    chain = receipt.chain
    latest, followup = chain.last_run, chain.staged_dispatch
    answer, task = chain.answer_of(latest), quote[0] if quote else latest.task
    text = answer.text or "" if answer else ""
    patch = answer.patch.decode(errors="replace") if answer and answer.patch else ""
    # The reply to an `--edit` is only the change in another form, so the change is shown instead.
    change = "" if whole else _changed_lines(patch) or (text if task.edit else "")
    parts = {
        "task": task.prompt,
        "files": _files(task, whole),
        "answer": "" if change and (task.edit or task.write) else text,
        "patch": patch if whole else "",
        "change": change,
        "reasons": "\n".join(latest.reasons),
        "price": f"{dollars(chain.cost)} so far"
        + (f"; to promote it, {quote[1]}" if quote else ""),
    }
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text in parts.items():
        if text:
            lines = _CHANGED_LINES if label == "change" else _LINES
            shown = receipt.scrub(text) if whole else _start(text, receipt, lines)
            grid.add_row(label, plain(shown))
    where = f"{latest.tier} → {followup.tier}" if followup else f"{latest.status} on {latest.tier}"
    title = " · ".join(filter(None, (place, (followup or latest).id, shown_key(chain.key), where)))
    console = Console(stderr=True)
    is_long = whole and len(console.render_lines(grid)) > console.height
    with console.pager() if is_long else contextlib.nullcontext():
        console.print("", Rule(plain(title, "bold"), align="left", style="dim"), grid)


def choose(choices: Sequence[str]) -> str:
    """Each choice is picked by its first letter. The end of input is a quit."""
    menu = Text("  ").join(
        Text.assemble((each[0], "bold reverse"), each[1:]) for each in ("? help", *choices)
    )
    console, keys = Console(stderr=True), [each[0] for each in choices]
    before = termios.tcgetattr(sys.stdin)
    try:
        # Flushing, so that a key pressed twice cannot approve a task that nobody has seen.
        tty.setcbreak(sys.stdin, termios.TCSAFLUSH)
        console.print(menu, end=" > ")
        while (key := _key()) not in keys:
            if key == "?":
                meanings = (f"{x[0]}: {_MEANINGS[x]}" for x in choices if x in _MEANINGS)
                console.print(
                    "Press a choice's first letter.", *meanings, menu, sep="\n", end=" > "
                )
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


def _files(task: Task, whole: bool) -> str:
    if task.repo and not whole:
        return ", ".join(file.label for file in task.files)
    return "\n".join(f"{file.path}:\n{file.content or '(no text)'}" for file in task.files)


def _changed_lines(patch: str) -> str:
    """Each file's name and the lines that change, without git's headers and context."""
    lines = (line for line in patch.split("\n") if not line.startswith(("--- ", "+++ ")))
    named = (re.sub(r"^diff --git .* b/", "@ ", line) for line in lines)
    return "\n".join(line for line in named if line.startswith(("@ ", "+", "-", "GIT binary")))


def _start(text: str, receipt: Receipt, lines: int) -> str:
    characters = lines * _CHARACTERS_PER_LINE
    text = receipt.scrub(text[: 20 * characters]).strip()
    start = "\n".join(text[:characters].split("\n")[:lines])
    return start if start == text else f"{start} …"
