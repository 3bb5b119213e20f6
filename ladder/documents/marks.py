"""What stands in a document's text for something that cannot be put in words."""

import re

PICTURE = "[a picture, not shown]"
SCANNED_PAGE = "[a scanned page, not shown]"
NOT_READ = "[a file, not shown]"
_SCAN = re.compile(rf"(?m)^\[page (\d+)\]\n{re.escape(SCANNED_PAGE)}")
_PAGE = re.compile(r"(?m)^\[page (\d+)\]$")


def pages_of(text: str) -> dict[int, str]:
    """By its number, each page's text with its marker. Empty if the text has no pages."""
    starts = list(_PAGE.finditer(text)) if _PAGE.match(text) else []
    pages: dict[int, int] = {}
    for found in starts:  # a page may quote a marker, so only the next number starts a page
        if not pages or int(found[1]) == next(reversed(pages)) + 1:
            pages[int(found[1])] = found.start()
    ends = [*list(pages.values())[1:], len(text)]
    return {
        number: text[start:end] for (number, start), end in zip(pages.items(), ends, strict=False)
    }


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
