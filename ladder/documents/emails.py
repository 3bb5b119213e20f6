"""An e-mail as text: its main headers, its body, and its attachments."""

import email
import email.policy
from collections.abc import Callable

from ladder.documents import web_pages
from ladder.documents.marks import NOT_READ
from ladder.errors import UsageError

_HEADERS = ("From", "To", "Cc", "Date", "Subject")


def text_of(data: bytes, name: str, read: Callable[[bytes, str], str]) -> str:
    """`read` is given each attachment's content and name."""
    try:
        message = email.message_from_bytes(data, policy=email.policy.default)
        parts = ["\n".join(f"{x}: {message[x]}" for x in _HEADERS if message[x])]
        if (body := message.get_body(("plain", "html"))) is not None:  # falsy with no header
            text = body.get_content()
            parts.append(web_pages.text_of(text) if body.get_content_subtype() == "html" else text)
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


def text_of_msg(data: bytes, name: str, read: Callable[[bytes, str], str]) -> str:
    """Outlook's own format."""
    from oxmsg import Message

    try:
        message = Message.load(data)
        to = ", ".join(each.email_address for each in message.recipients)
        values = (message.sender, to, None, message.sent_date, message.subject)
        parts = ["\n".join(f"{x}: {y}" for x, y in zip(_HEADERS, values, strict=True) if y)]
        parts.append(message.body or web_pages.text_of(message.html_body or ""))
        files = [(each.file_bytes, each.file_name or "unnamed") for each in message.attachments]
    except Exception as error:  # the container and the library each have their own
        raise UsageError(f"{name} is damaged ({error}).") from None
    parts += (f"[attachment {file}]\n{read(x, file) if x else NOT_READ}" for x, file in files)
    return "\n\n".join(part.strip() for part in parts).replace("\r\n", "\n") + "\n"
