"""Word files, presentations, e-books and the like as text. anydoc does the reading."""

import io
import re
from typing import Any

import anydoc

from ladder.documents.archives import require_small_archive
from ladder.errors import UsageError

# Markdown that a reader of the page does not see, and that would keep a value from being found.
_MATHS_OR_MARKUP = re.compile(r"(?s)(\$\$.*?\$\$|\$[^$\n]+\$)|\\([^\w\s]|_)|\*\*|\\(?=\n)")


def text_of(data: bytes, name: str, suffix: str) -> str:
    if suffix == ".docx" or data.startswith(b"PK"):
        require_small_archive(io.BytesIO(data), name)
    if suffix == ".docx":
        from ladder.documents.word import with_everything_in_words

        data = with_everything_in_words(data, name)
    try:
        # Any other `ocr` would upload the file to the library's makers.
        text = anydoc.to_markdown_bytes(data, _format(data, suffix), ocr="reject")
    except anydoc.EncryptedError:
        raise UsageError(f"{name} is encrypted. Save a copy with no password.") from None
    except anydoc.ResourceLimitError as error:
        raise UsageError(f"{name} is too large to read ({error}). Split it.") from None
    except anydoc.ConvertError as error:
        raise UsageError(f"{name} is damaged ({error}).") from None
    return _MATHS_OR_MARKUP.sub(lambda found: found[1] or found[2] or "", text)


def _format(data: bytes, suffix: str) -> Any:
    """A `.doc` is often RTF or docx inside."""
    return anydoc.format_from_bytes(data) or anydoc.format_from_extension(suffix)
