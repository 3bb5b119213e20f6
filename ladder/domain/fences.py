"""Finds the fenced blocks in a model's reply. Pure.

A Markdown parser will not do, because models misplace fences: they open one in mid-line, close it
on the last line of code, nest blocks without lengthening the outer fence, or leave one end out.
"""

import json
import re
from collections.abc import Iterator

_FENCE = re.compile(r"(?m)(?P<fence>`{3,}|(?<![^\s>])~{3,})(?P<rest>.*)$")
_MARGIN = re.compile(r"[ \t>]*")
_LANGUAGE = re.compile(
    r"(?i)\s*(?:json[5cl]?|py(?:thon3?)?|[jt]sx?|javascript|typescript|(?:ba|z)?sh|shell|sql|ya?ml"
    r"|toml|xml|html|css|csv|text|txt|md|markdown|diff|go|rust|java|ruby|cpp|c)(?:\s+|$|(?=[{\[\"]))"
)
# What may follow an opening fence without being code: a language, a file's name, attributes.
_INFO = re.compile(
    r"""\s*[\w.+#/:-]*(?:\s+[\w./-]+|\s*\{[^{}]*\}|(?:\s+[\w-]+=("[^"]*"|\S+))+)?\s*"""
)
_SENTENCE = re.compile(
    r"[*_]*[A-Z][^=;{}]*[.!?:][*_]*(?:\s*[^\x00-\x7f]+)?|[A-Z][a-z]+(?: [a-z']+)+"
)
_JSON = json.JSONDecoder()


def fenced(text: str) -> str | None:
    """The first block, if there is one."""
    return next(blocks(text), None)


def blocks(text: str) -> Iterator[str]:
    """Each block that is not blank. Those on one line count only if there is no other."""
    text = text.removeprefix("\N{BYTE ORDER MARK}")
    if not _FENCE.search(text) or _json_at(text, 0, r"\s*\Z"):
        return  # in a reply that is all JSON, a fence is part of a string
    inline, found, at = [], False, 0
    while opening := _FENCE.search(text, at):
        before = text[text.rfind("\n", 0, opening.start()) + 1 : opening.start()]
        fence, rest = opening["fence"], opening["rest"]
        language = _LANGUAGE.match(rest)
        code = opening.start("rest") + (language.end() if language else 0)
        if value := _json_at(text, code, rf"\s*{fence}"):
            block, at = value
        elif fence in rest:
            at = text.index(fence, opening.start("rest")) + len(fence)
            inline.append(text[code : at - len(fence)].strip() + "\n")
            continue
        elif not found and (unopened := _before_a_lone_closing_fence(text, opening)):
            block, at = unopened, len(text)
        elif _MARGIN.fullmatch(before) or (fence[0] == "`" and (language or not rest.strip())):
            block, at = _block(text, opening, before)
            if language and not _INFO.fullmatch(rest):
                block = f"{text[code : opening.end()]}\n{block}"
        else:
            at = opening.end()  # a sentence that mentions a fence
            continue
        if block.strip():
            found = True
            yield block
    if not found:
        yield from filter(str.strip, inline)


def in_fence(content: str) -> str:
    """Inside a fence that is longer than any that the content has."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("```+", content))])
    return "\n".join((fence, content.removesuffix("\n"), fence))


def is_prose(line: str) -> bool:
    return bool(_SENTENCE.fullmatch(line.strip()))


def _json_at(text: str, start: int, then: str) -> tuple[str, int] | None:
    """A JSON object or array that is followed by `then`, and where that ends."""
    start += len(text[start : start + 200]) - len(text[start : start + 200].lstrip())
    if text[start : start + 1] not in ("{", "["):
        return None
    try:
        _, end = _JSON.raw_decode(text, start)
    except (ValueError, RecursionError):
        return None
    following = re.compile(then).match(text, end)
    return (text[start:end] + "\n", following.end()) if following else None


def _block(text: str, opening: re.Match[str], before: str) -> tuple[str, int]:
    """The lines after an opening fence, and where they end. With no closing fence, all of them."""
    margin, fence = before if _MARGIN.fullmatch(before) else "", opening["fence"]
    lines = text[opening.end() + 1 :].split("\n")
    bare = [line.removeprefix(margin) if line != margin.rstrip() else "" for line in lines]
    end = _closing_line(bare, fence)
    if end is None:
        end = next((at for at, line in enumerate(bare) if line.rstrip().endswith(fence)), len(bare))
        if end < len(bare):
            bare.insert(end, bare[end].rstrip().rstrip(fence[0]))
            body = bare[: end + 1]
        else:
            body = bare[:-1] if bare[-1] == "" else bare
    else:
        body = bare[:end]
    after = opening.end() + 1 + sum(len(line) + 1 for line in lines[: end + 1])
    return "".join(f"{line}\n" for line in body), after


def _closing_line(lines: list[str], fence: str) -> int | None:
    """A fence that names a language opens an inner block. If they do not pair up, the first bare
    fence ends the outer one, as it does in Markdown.
    """
    depth, first = 0, None
    for at, line in enumerate(lines):
        # A fence that is indented further belongs to the block, as one in a docstring does.
        if len(line) - len(line.lstrip()) >= 4 or not line.lstrip().startswith(fence):
            continue
        rest = line.strip().lstrip(fence[0])
        if rest and not is_prose(rest):
            depth += 1
        elif not depth:
            return at
        else:
            depth, first = depth - 1, first or at
    return first


def _before_a_lone_closing_fence(text: str, fence: re.Match[str]) -> str | None:
    """The code that comes before a reply's only fence, if that fence closes rather than opens."""
    before, after = text[: fence.start()].rstrip(), text[fence.start("rest") :].strip()
    lines, rest = before.split("\n"), fence["rest"].strip()
    if fence["fence"] in after or (rest and not is_prose(rest)):
        return None
    while lines and (is_prose(lines[0]) or _LANGUAGE.fullmatch(lines[0]) or not lines[0].strip()):
        del lines[0]
    if not lines or lines[-1].endswith(":"):
        return None
    code = "\n".join(lines) + "\n"
    closes = not after or is_prose(after.split("\n")[0]) or _json_at(code, 0, r"\s*\Z")
    return code if closes else None
