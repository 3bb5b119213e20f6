"""A provider's key, from a variable, a file or a command, and the variables in its address."""

import difflib
import os
import re
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

from ladder.errors import UsageError
from ladder.provider_registry.schema import VARIABLE, Provider, checked_header, checked_url
from ladder.support.files import MB, read_text
from ladder.support.redact import Secrets, names_a_secret
from ladder.support.stop import Stop

_KEY_FIELDS = ("api_key_env", "api_key_file", "api_key_command")
_LONGEST_COMMAND_S = 60
# So that a batch does not run a broken command once for every row.
_FAILURE_STANDS_S = 30


class Key(NamedTuple):
    value: str = ""
    problem: str | None = None

    def __repr__(self) -> str:
        return f"Key(problem={self.problem!r})"


class Credential:
    """The lanes of a provider share one, from any thread."""

    def __init__(self, provider: Provider, folder: Path, problem: str | None = None) -> None:
        self._provider, self._folder, self._lock = provider, folder, threading.Lock()
        self._from_variable = os.environ.get(provider.api_key_env, "").strip()
        self.is_from_command = bool(
            provider.api_key_command and not (self._from_variable or provider.api_key_file)
        )
        # As it was when the registry was loaded. A command has not been run by then.
        self.first = self._key = Key(problem=problem) if problem else self._read()
        self._expires = 0.0

    @property
    def latest(self) -> Key:
        return self._key

    def current(self, secrets: Secrets, stop: Stop, timeout: float) -> Key:
        with self._lock:
            if self.is_from_command and not self.first.problem and time.time() >= self._expires:
                self._key = self._run(secrets, stop, min(timeout, _LONGEST_COMMAND_S))
                lasts = _FAILURE_STANDS_S if self._key.problem else self._provider.api_key_ttl_s
                self._expires = 0 if stop.requested else time.time() + lasts
            return self._key

    def renewed(self, rejected: Key, secrets: Secrets, stop: Stop, timeout: float) -> Key:
        """After a 401. Of many calls that failed with one key, only the first fetches another."""
        with self._lock:
            if self._key is rejected and self.is_from_command:
                self._expires = 0
            elif self._key is rejected and not self._from_variable:
                self._key = self._read()
                secrets.add(self._key.value)
        return self.current(secrets, stop, timeout)

    def _read(self) -> Key:
        """The variable wins over the file, so that a shell can override what cron uses."""
        provider, source = self._provider, self._provider.api_key_env
        if self._from_variable:
            return _well_formed(self._from_variable, source)
        if self.is_from_command:
            return Key()
        faults = [f"{source} is not set"] * bool(source)
        if provider.api_key_file:
            path = self._folder / os.path.expanduser(provider.api_key_file)
            try:
                return _well_formed(read_text(path, MB).strip(), str(path))
            except UsageError as error:
                faults.append(str(error))
        for name in provider.model_extra or ():
            if meant := difflib.get_close_matches(name, _KEY_FIELDS, 1, 0.8):
                faults.append(f"the registry has {name}, which may be a misspelt {meant[0]}")
        return Key(problem=", and ".join(faults) or None)

    def _run(self, secrets: Secrets, stop: Stop, timeout: float) -> Key:
        from ladder.support import processes

        ran = processes.run(
            ["/bin/sh", "-c", self._provider.api_key_command or ""],
            env=os.environ,
            timeout=timeout,
            stop=stop,
            cwd=os.fspath(self._folder),
            stderr=subprocess.PIPE,
            limit=MB,
        )
        secrets.add(ran.stdout.strip())
        if not (ran.code or ran.cut):
            return _well_formed(ran.stdout.strip(), "the output of api_key_command")
        ending = f"was stopped after at most {timeout:g} s" if ran.cut else f"exited {ran.code}"
        said = secrets.excerpt(ran.stderr)
        return Key(problem=f"api_key_command {ending}: {said}".removesuffix(": "))


def _well_formed(value: str, source: str) -> Key:
    if not value:
        return Key(problem=f"{source} is empty")
    if not (value.isascii() and value.isprintable()) or " " in value:
        return Key(ascii(value), f"{source} should hold the key alone, on one line")
    return Key(value)


def with_variables(provider: Provider) -> tuple[Provider, str | None]:
    """With each `${VARIABLE}` of its address and headers filled in, or else why it cannot be."""
    texts = (provider.base_url or "", *provider.extra_headers.values())
    if not (names := [name for text in texts for name in re.findall(VARIABLE, text)]):
        return provider, None
    if missing := next((name for name in names if not os.environ.get(name, "").strip()), None):
        return provider, f"{missing} is not set"

    def filled(text: str) -> str:
        return re.sub(VARIABLE, lambda found: os.environ[found[1]].strip(), text)

    try:
        url = provider.base_url and checked_url(filled(provider.base_url))
        headers = {name: checked_header(filled(x)) for name, x in provider.extra_headers.items()}
    except ValueError as error:
        return provider, f"the address or header made from {', '.join(names)} {error}"
    return provider.model_copy(update={"base_url": url, "extra_headers": headers}), None


def secret_variables(provider: Provider) -> list[str]:
    """Beside its `api_key_env`, those that a provider's entry shows to hold secrets."""
    in_headers = (
        variable
        for header, text in provider.extra_headers.items()
        for variable in re.findall(VARIABLE, text)
        if names_a_secret(variable) or names_a_secret(header.replace("-", "_"))
    )
    return [*filter(names_a_secret, provider.pass_env), *in_headers]
