"""Which files hold secrets. Wherever ladder or a model picks the files to send, these stay out."""

import os
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from pathlib import Path

_FOLDERS = {
    *(".git", ".hg", ".svn", ".ssh", ".aws", ".azure", ".gcloud", ".gnupg", ".kube", ".docker"),
    *(".password-store", ".terraform"),
}
_NAMES = (
    *("*.env", "*.env[!a-z]*", ".envrc", ".dev.vars"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *("*.key", "*.ppk", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx", "*.tfstate"),
    *(".netrc", ".pgpass", ".npmrc", ".pypirc", ".git-credentials", ".htpasswd", ".vault-token"),
    *(".pg_service.conf", "pg_service.conf"),
    *("credentials", "credentials.json", ".credentials.json", "*_credentials.json"),
)
# A template of a `.env` file has the names and no values. A public key is meant to be shown.
_HARMLESS = re.compile(r"(^|[._-])(example|sample|template|dist|pub)(\.env)?$")
# The key's body must follow, so that code and docs that only mention the header can be sent.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----"
    r"(?:(?:\s|\\[rn])+(?:[\w+/=]{16}|[\w-]+: )|[\s\S]{0,200}?[A-Za-z0-9+/]{40})"
    r"|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{20}"
    # "PRIVATE KEY---" in base64, as in an email or a kubeconfig, at each of its three alignments.
    r"|UFJJVkFURSBLRVktLS|BSSVZBVEUgS0VZLS0t|QUklWQVRFIEtFWS0tL"
)
_COPY = re.compile(r"(~|[._ -](bak|backup|old|orig|save|copy|\d+))+$")

# Given a file's path and its text, says why the file must not be sent, or gives None.
Screen = Callable[[Path, str], str | None]


class SecretFiles:
    def __init__(self, own_files: Iterable[Path] = ()) -> None:
        """`own_files` are ladder's state folder, its registry and the files with its keys."""
        self._own = [path.resolve() for path in own_files]

    def is_ladders_own(self, path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, self._own))

    def why_withheld(self, path: Path, text: str = "") -> str | None:
        """A link is judged by its own name and by the name of what it leads to."""
        if self.is_ladders_own(path):
            return "it is one of ladder's own files"
        for spelling in (Path(os.path.abspath(path)), path.resolve()):
            *folders, name = (part.lower() for part in spelling.parts)
            if found := _FOLDERS.intersection((*folders, name)):
                return f"it is in a {min(found)} folder"
            name = _COPY.sub("", name)
            if any(fnmatchcase(name, glob) for glob in _NAMES) and not _HARMLESS.search(name):
                return "files of that name hold secrets"
        return "it holds a private key" if _PRIVATE_KEY.search(text) else None
