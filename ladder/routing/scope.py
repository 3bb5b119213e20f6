"""`--tier auto`: an entry tier for a task's size and risk. Pure."""

import math
import re
from collections.abc import Sequence

from ladder.domain.task import Task
from ladder.routing.words import instruction, phrases, stems, vocabulary

_TOP = 3  # the points that reach the highest entry tier
_FILES = (3, 10)
_BYTES = (20_000, 100_000)
_FILE_NAME = re.compile(r"(?<![\w/.-])[\w/-]{2,80}\.[a-z]{1,4}\b(?![.(]\w|\()")
_STRUCTURE = vocabulary(
    "architecture architectural redesign rearchitect migration schema data_model alter_table"
)
_SECURITY = vocabulary(
    "security auth authentication authorization authorisation oauth jwt password credentials "
    "encryption encrypt cryptography vulnerability vulnerabilities xss csrf sql_injection "
    "access_control permissions"
)


def choose(task: Task, tiers: Sequence[str]) -> tuple[str, str]:
    """The tier, and why."""
    text = instruction(task.prompt)
    said = {phrase for _, phrase in phrases(stems(text))}
    if task.schemas or "json" in said:
        said.discard("schema")  # the shape of the answer, not of a database
    files = len({*(file.path for file in task.files), *_FILE_NAME.findall(text)})
    size = len(task.prompt) + sum(len(file.content) for file in task.files)
    signs = {
        f"{files} files": sum(files >= bound for bound in _FILES),
        f"{size:,} characters of text": sum(size >= bound for bound in _BYTES),
        "schema or architecture work": 2 * bool(said & _STRUCTURE),
        "security work": 2 * bool(said & _SECURITY),
    }
    share = min(sum(signs.values()), _TOP) / _TOP
    why = (
        ", ".join(sign for sign, points in signs.items() if points) or "small, with no sign of risk"
    )
    return tiers[math.floor(share * (len(tiers) - 1) + 0.5)], why
