"""What stands in a document's text for something that cannot be put in words."""

import re

PICTURE = "[a picture, not shown]"
SCANNED_PAGE = "[a scanned page, not shown]"
NOT_READ = "[a file, not shown]"
_SCAN = re.compile(rf"(?m)^\[page (\d+)\]\n{re.escape(SCANNED_PAGE)}")
_PAGE = re.compile(r"(?m)^\[page \d+\]$")


def scanned_pages(text: str) -> list[str]:
    return _SCAN.findall(text)


def has_a_page_of_text(text: str) -> bool:
    return len(_PAGE.findall(text)) > len(scanned_pages(text))


def what_is_lacking(text: str) -> str | None:
    """For a warning. A small picture, such as a logo, is marked but is not worth one."""
    if pages := scanned_pages(text):
        return f"the picture on page {', '.join(pages[:20])}"
    if SCANNED_PAGE in text:
        return "a page that is a picture"
    return "an attachment that cannot be read" if NOT_READ in text else None


def without_marks(text: str) -> str:
    return _PAGE.sub("", text).replace(PICTURE, "").replace(SCANNED_PAGE, "")
