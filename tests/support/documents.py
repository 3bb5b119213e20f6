"""Small real documents and workbooks, and the docs' own code blocks."""

import io
import re
import shutil
import subprocess

import openpyxl
from PIL import Image

from tests.support.operator import ROOT

INVOICES = ROOT / "examples/invoices/invoices"


def picture(format="PNG", size=(40, 30), colour="red"):
    Image.new("RGB", size, colour).save(buffer := io.BytesIO(), format)
    return buffer.getvalue()


def pdf(*contents, page=""):
    """Each of `contents` is the drawing of a page, and `page` has more entries for every one."""
    font = "/Resources <</Font <</F1 <</Type /Font /Subtype /Type1 /BaseFont /Helvetica>> >> >>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(contents)))
    objects = [
        "<</Type /Catalog /Pages 2 0 R>>",
        f"<</Type /Pages /Kids [{kids}] /Count {len(contents)}>>",
    ]
    for at, drawing in enumerate(contents):
        entries = f"/MediaBox [0 0 600 800] /Contents {4 + 2 * at} 0 R {font} {page}"
        objects += [f"<</Type /Page /Parent 2 0 R {entries}>>"]
        objects += [f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream"]
    body = "".join(f"{number} 0 obj {x} endobj\n" for number, x in enumerate(objects, start=1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>\n".encode()


def workbook(path, rows, **more_sheets):
    book = openpyxl.Workbook()
    for name, lines in ({"Sheet": rows} | more_sheets).items():
        page = book[name] if name in book else book.create_sheet(name)
        for line in lines:
            page.append(line)
    book.save(path)
    return path


def sheet(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def edit_cell(path, row, column, value):
    """`row` counts from 0, below the header."""
    book = openpyxl.load_workbook(path)
    book.active.cell(row + 2, next(book.active.values).index(column) + 1).value = value
    book.save(path)


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / "docs" / page).read_text())


def script_of(example):
    return re.search(
        rf"(?s)## {example}\n.*?```sh\n(.*?)```", (ROOT / "examples/README.md").read_text()
    )[1]


def copy_example(ladder, name):
    shutil.copytree(ROOT / "examples" / name, ladder.folder, dirs_exist_ok=True)


def shell(ladder, script):
    options = {"cwd": ladder.folder, "env": ladder.env, "stdin": subprocess.DEVNULL}
    return subprocess.run(script, shell=True, capture_output=True, text=True, **options)
