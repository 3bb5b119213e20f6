"""An e-mail as text: its main headers, its body, and its attachments."""

import email
import email.policy
import html.parser
from collections.abc import Callable

from ladder.errors import UsageError

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_BREAKS = ("p", "br", "div", "tr", "li", "h1", "h2", "h3", "h4", "table")


def text_of(data: bytes, name: str, read: Callable[[bytes, str], str]) -> str:
    """`read` is given each attachment's content and name."""
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        parts = ["\n".join(f"{x}: {message[x]}" for x in _HEADERS if message[x])]
        if body := message.get_body(("plain", "html")):
            text = body.get_content()
            parts.append(_without_tags(text) if body.get_content_subtype() == "html" else text)
        for part in message.walk():
            is_other = part is not body and (part.get_filename() or part.is_attachment())
            if not part.is_multipart() and (is_other or _is_forwarded_text(part, message)):
                content, file = part.get_payload(decode=True), part.get_filename() or "unnamed"
                assert isinstance(content, bytes)
                parts.append(f"[attachment {file}]\n{read(content, file)}")
    except (LookupError, ValueError, RecursionError) as error:
        raise UsageError(f"{name} is damaged ({error}).") from None
    return "\n\n".join(part.strip() for part in parts).replace("\r\n", "\n") + "\n"


def _is_forwarded_text(part: email.message.Message, message: email.message.Message) -> bool:
    forwarded = (x for x in message.walk() if x.get_content_type() == "message/rfc822")
    return part.get_content_type() == "text/plain" and any(part in x.walk() for x in forwarded)


def _without_tags(markup: str) -> str:
    pieces: list[str] = []

    class Reader(html.parser.HTMLParser):
        def handle_starttag(self, tag: str, attrs: object) -> None:
            pieces.append("\n" if tag in _BREAKS else " | " if tag in ("td", "th") else "")

        def handle_data(self, data: str) -> None:
            if not self.cdata_elem:  # a script or a style
                pieces.append(data)

    (reader := Reader()).feed(markup)
    reader.close()
    return "".join(pieces)
