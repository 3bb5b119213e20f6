"""Finds a check whose script is missing, by reading the command and not running it.

A missing script makes its interpreter exit 1 or 2, which would read as a rejected answer and buy a
retry. A missing program needs no such care: the shell exits 127, which is `unverifiable`.
"""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise

_INTERPRETER = re.compile(r"python[\d.]*|pypy3?|node|ruby|perl|php|lua|Rscript|(?:ba|z|da)?sh")
_HARMLESS_OPTIONS = ("-u", "-B", "-O", "-I", "-s", "-S", "-w")
_PREFIXES = ("!", "exec", "env", "time", "uv", "poetry", "pipenv", "run")
# After one of these, files may have appeared or the shell may look for them elsewhere.
_CHANGES_THE_SCENE = re.compile(
    r"cd|pushd|\.|source|eval"
    r"|make|cmake|ninja|tsc|npm|npx|yarn|cargo|go|gcc|g\+\+|cc|clang|rustc|javac|tar|unzip|git"
    r"|if|for|while|until|case|\{"
)
_TAKE_A_SCRIPT = ("awk", "grep", "jq", "sed")


def missing(commands: Sequence[str], folder: str) -> tuple[str, str] | None:
    """The first command that cannot start in this folder, and why."""
    earlier: list[str] = []
    for command in commands:
        for words in _simple_commands(command):
            if not words or _CHANGES_THE_SCENE.fullmatch(words[0]):
                return None
            if why := _why_not(words, folder, earlier):
                return command, why
            earlier += words
    return None


def _simple_commands(command: str) -> Iterator[list[str]]:
    """The words of each in turn, and an empty list where the shell's grammar gets any harder."""
    lexer = shlex.shlex(command.replace("\n", " ; "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        tokens = [*lexer, ";"]
    except ValueError:
        tokens = ["("]
    words: list[str] = []
    for token in tokens:
        if token in ("||", "<<") or token.startswith("("):
            yield []
        elif token in (";", "&&", "|", "&"):
            yield from [words] if words else []
            words = []
        elif words or not (token in _PREFIXES or re.match(r"\w+=", token)):
            words.append(token)


def scripts(commands: Sequence[str]) -> Iterator[str]:
    """What the commands run, as they spell it."""
    for words in filter(None, (x for command in commands for x in _simple_commands(command))):
        yield _script(words) or words[0]


def _script(words: list[str]) -> str:
    program, *arguments = words
    if _INTERPRETER.fullmatch(os.path.basename(program)):
        return next((word for word in arguments if word not in _HARMLESS_OPTIONS), "")
    return dict(pairwise(arguments)).get("-f", "") if program in _TAKE_A_SCRIPT else ""


def _why_not(words: list[str], folder: str, earlier: list[str]) -> str | None:
    script = _script(words)
    if not re.fullmatch(r"[\w./][\w./ -]*", script) or script.isdigit():
        return None  # an option, a redirection, or a name that the shell would expand
    made_earlier = any(os.path.basename(script) in word for word in earlier)
    exists = made_earlier or os.path.exists(os.path.join(folder, script))
    return None if exists else f"there is no file {script}"
