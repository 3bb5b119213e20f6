"""Which part of a reply is the new content of the file that `--write` names. Pure."""

import re
from difflib import SequenceMatcher
from pathlib import PurePath

from ladder.domain.fences import blocks, is_prose

_PROSE_FILES = ("", ".md", ".txt", ".rst", ".adoc", ".log", ".tex")
_REFUSAL = re.compile(
    r"(?i)\b(?:I|we)(?:['\u2019]m| am| are)? (?:can['\u2019]?t|can ?not|won['\u2019]t|will not"
    r"|unable to|not able to|must decline|refuse to)\b"
    r"(?! (?:run|test|execute|verify|confirm|guarantee|be sure)\b)"
)
_APOLOGY = re.compile(r"(?i)\s*(?:I['\u2019]m |I am )?(?:sorry|afraid|unfortunately|as an AI|I\b)")


def new_content(reply: str, path: str, old: str) -> str | None:
    """None if the reply only talks, so that no refusal or question is written over a file."""
    found = list(blocks(reply))
    if not found:
        opening = reply.strip().split("\n")[0]
        refuses = _APOLOGY.match(opening) and _REFUSAL.search(opening)
        chats = is_prose(opening) and PurePath(path).suffix.lower() not in _PROSE_FILES
        return None if refuses or chats else reply
    fresh = [block for block in found if _squeezed(block) not in _squeezed(old)]
    if not fresh:  # all are quotes, unless the change is to delete the rest
        return None if _REFUSAL.search(reply.partition("```")[0]) else found[-1]
    # A reply may show the old code before the new, and how to run it afterwards.
    versions = [block for block in fresh if _resembles(block, old)]
    return versions[-1] if versions else max(fresh, key=len)


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _resembles(block: str, old: str) -> bool:
    return SequenceMatcher(None, old.split(), block.split()).quick_ratio() >= 0.5
