"""The URL of a shared ledger, and keeping its password to ourselves."""

import re
from urllib.parse import unquote

VARIABLE = "LADDER_LEDGER"
URL_FORM = "Write postgresql://USER@HOST/DATABASE. In a password, write @ as %40 and / as %2F."
# Greedy, so that a password with a stray @ or / is still taken whole.
_AFTER_THE_USER = re.compile(r"^(\w+://[^:/@]*):(.*)(?=@)", re.DOTALL)
_AS_A_PARAMETER = re.compile(r"(?<=[?&])(?:ssl)?password=([^&]*)&?")


def is_sound(url: str) -> bool:
    """libpq would take the rest of a password that has a bare @ or / for the host, and show it."""
    found = _AFTER_THE_USER.match(_AS_A_PARAMETER.sub("", url).partition("?user=")[0])
    return url.startswith(("postgresql://", "postgres://")) and not (
        found and {*found[2]} & {"@", "/"}
    )


def without_password(url: str) -> str:
    return _AFTER_THE_USER.sub(r"\1", _AS_A_PARAMETER.sub("", url)).rstrip("?&")


def user_in(url: str) -> str:
    return re.split("[:@/]", url.partition("://")[2])[0]


def passwords_in(url: str) -> set[str]:
    found = [*_AS_A_PARAMETER.findall(url), *(x[2] for x in [_AFTER_THE_USER.match(url)] if x)]
    return {*found, *map(unquote, found)} - {""}
