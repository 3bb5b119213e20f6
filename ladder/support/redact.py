"""Keeps secrets out of what ladder stores, says and hands to other programs."""

import hashlib
import os
import re
import threading
from collections.abc import Iterable
from functools import cache

from ladder.support import database_urls

HIDDEN = "[redacted]"
# Local servers take dummy keys such as "none"; hiding those would mangle ordinary words.
_SHORTEST_KEY = 8
_DUMMY_KEYS = {
    *("anything", "whatever", "placeholder", "dummy-key", "not-needed", "not-required"),
    *("lm-studio", "lmstudio", "llama.cpp", "no-key-required", "sk-no-key-required"),
}
# Set inside a git hook. Inherited, they would point work in a worktree at the operator's checkout.
GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_PASSWORD_FORMS = ("://{1}:{0}@", "PGPASSWORD={}", "PGPASSWORD='{}'", 'PGPASSWORD="{}"')
_KEY_VARIABLE = ("_API_KEY", "_AUTH_TOKEN", "_OAUTH_TOKEN")
_SECRET_NAME = (
    r"(?:api[_-]?key|(?:access|private|secret)[_-]?key(?:[_-]?id)?|_key|secret|token"
    r"|passw(?:or)?d|passphrase|_pass|_pwd|credentials?|authorization)"
)
# In a variable's name, the telling word need not come last: SECRET_KEY_BASE.
_SECRET_VARIABLE = r"(?:(?:SECRET|TOKEN|PASSWORD|API_?KEY)_[A-Z0-9_]{1,40}|(?:PG|DB|SSH)PASS)"


@cache
def _shapes() -> list[tuple[re.Pattern[str], str]]:
    tokens = (
        r"(?:sk|pk|rk|ak)[-_](?:live_|test_)?[\w-]{16,}",
        r"(?:gh[pousr]_|github_pat_|glpat-|gsk_|hf_|xai-|npm_|pypi-)[\w-]{20,}",
        r"xox[a-z]-[\w-]{10,}",
        r"AIza[\w-]{30,}",
        r"(?:AKIA|ASIA)[A-Z0-9]{16}",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    )
    quoted = r"""\\"[^"\n]*\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
    rules = (
        (r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\Z)", HIDDEN),
        (rf"(?<![\w-])(?:{'|'.join(tokens)})", HIDDEN),
        (r"(://[^\s/:@]{0,200}:)[^\s/]{1,500}@", rf"\1{HIDDEN}@"),
        (r"(?i)\b(Bearer |Authorization: Basic )(?=[a-z]*[\d._=-])[\w.~+/=-]{8,}", rf"\1{HIDDEN}"),
        (rf"""(?i)({_SECRET_NAME}\\?["']?\s?:\s*)(?:{quoted})""", rf'\1"{HIDDEN}"'),
        (rf"(?i)({_SECRET_NAME} ?=(?!=) ?)(?:{quoted}|[^\s&;]+)", rf"\1{HIDDEN}"),
        (rf"({_SECRET_VARIABLE}=(?!=))(?:{quoted}|[^\s&;]+)", rf"\1{HIDDEN}"),
        (r"(?im)((?:api[_-]?key|password|secret): )\S+$", rf"\1{HIDDEN}"),
    )
    return [(re.compile(pattern), replacement) for pattern, replacement in rules]


def names_a_secret(variable: str) -> bool:
    return bool(re.search(rf"(?i){_SECRET_NAME}$", variable))


class Secrets:
    """The key values of one registry, and the variables that hold them."""

    def __init__(self, values: Iterable[str] = (), variables: Iterable[str] = ()) -> None:
        self._variables = {*variables, *GIT_LOCATIONS}
        self._ledger: str | None = None
        self._markers: dict[str, str] = {}
        self._keys: list[str] = []
        self._lock = threading.Lock()
        self.add(*values)

    def add(self, *values: str) -> None:
        """Other threads may be reading, so the collections are replaced and never changed."""
        with self._lock:
            # Only someone who has the key can write its marker, so a model cannot ask for it back.
            self._markers = {
                value: f"[key withheld {hashlib.sha256(value.encode()).hexdigest()[:16]}]"
                for value in sorted({*self._markers, *values}, key=len, reverse=True)
                if len(value) >= _SHORTEST_KEY
            }
            self._keys = [value for value in self._markers if value.lower() not in _DUMMY_KEYS]

    def withhold_password_of(self, ledger: str) -> None:
        """From child processes, which may still know the ledger's address, and from requests."""
        self._ledger = ledger
        self._variables.add("PGPASSWORD")
        passwords = database_urls.passwords_in(ledger) | {os.environ.get("PGPASSWORD", "")} - {""}
        # A password may be an ordinary word, so it counts only where it is written as one.
        user = database_urls.user_in(ledger)
        self.add(*(form.format(x, user) for x in passwords for form in _PASSWORD_FORMS))
        if ledger != database_urls.without_password(ledger):
            self.add(ledger)

    def has_a_real_key(self, text: str) -> bool:
        return any(value in text for value in self._keys)

    def are_in(self, text: str) -> bool:
        return any(value in text for value in self._markers)

    def hide(self, text: str) -> str:
        """For storage: swap each key for a marker that `reveal` can undo."""
        for value, marker in self._markers.items():
            text = text.replace(value, marker)
        return text

    def reveal(self, text: str) -> str:
        for value, marker in self._markers.items():
            text = text.replace(marker, value)
        return text

    def redact(self, text: str) -> str:
        """For answers and rows: remove the registry's keys, and change nothing else."""
        for value in self._keys:
            text = text.replace(value, HIDDEN)
        return text

    def scrub(self, text: str) -> str:
        """For messages and feedback: remove keys, and whatever looks like any other secret."""
        text = self.redact(text)
        for pattern, replacement in _shapes():
            text = pattern.sub(replacement, text)
        return text

    def excerpt(self, text: str, limit: int = 2000) -> str:
        """Scrubbed first and cut second, since half a secret no longer looks like one."""
        return shorten(self.scrub(text.strip()), limit)

    def environment(self, *, only_ours: bool = False) -> dict[str, str]:
        """A child's environment, without our keys or (unless `only_ours`) anything named as one."""
        urls = [url for url in (self._ledger, os.environ.get(database_urls.VARIABLE)) if url]
        passwords = {each for url in urls for each in database_urls.passwords_in(url)}
        return {
            name: database_urls.without_password(value) if value in urls else value
            for name, value in os.environ.items()
            if name not in self._variables
            and (value in urls or not any(value == x or f":{x}@" in value for x in passwords))
            and (only_ours or not name.endswith(_KEY_VARIABLE))
            # A dummy key can be an ordinary word that is also in a path, such as PATH or HOME.
            and (
                value in urls
                or self.hide(value) == value
                or (value.startswith("/") and value not in self._markers)
            )
        }


def shorten(text: str, limit: int) -> str:
    """Keep both ends: a test runner names the test first and gives its summary last."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 3]}\n[... cut ...]\n{text[-(limit * 2 // 3 - 15) :]}"
