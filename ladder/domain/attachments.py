"""The files of a task. Each has its text, and an image or a PDF has its original too."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field, PrivateAttr

from ladder.domain.fields import Count, Strict
from ladder.errors import UsageError

Kind = Literal["image", "pdf"]


class Original(Strict):
    """Describes bytes that are read only when they are to be stored or sent."""

    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    media_type: Literal["image/png", "image/jpeg", "image/webp", "image/gif", "application/pdf"]
    pages: Count = 1
    scan: bool = False  # a PDF whose text layer lacks some of its pages
    _source: Callable[[], bytes] | None = PrivateAttr(None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Original) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.sha256)

    @property
    def kind(self) -> Kind:
        return "pdf" if self.media_type == "application/pdf" else "image"

    def read_from(self, source: Callable[[], bytes]) -> "Original":
        self._source = source
        return self

    def read(self) -> bytes:
        if not self._source:
            raise UsageError(f"no stored file has the hash {self.sha256}. Attach it by its path.")
        return self._source()


class Attachment(Strict):
    path: str
    content: str = ""
    original: Original | None = None
    source_sha256: str | None = None  # of the file itself, if what is sent was made from it
    in_repo: str | None = None  # its path from `--repo`, by which a model is to know it
    implied: bool = False  # `--write` or `--edit` brought it, so it is no part of the fingerprint

    @property
    def label(self) -> str:
        return self.in_repo or self.path

    @property
    def needs_vision(self) -> bool:
        """Whether its text falls short of it, so that a lane must take the original."""
        return bool(self.original and (self.original.kind == "image" or self.original.scan))

    @property
    def identity(self) -> tuple[str, str]:
        # Text that a library read is left out, as it may differ with the library's version.
        whole = self.original.sha256 if self.original else self.content
        return self.path, self.source_sha256 or whole


class Example(Strict):
    input: str
    output: str
