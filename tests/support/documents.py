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


def copy_example(ladder, name):
    shutil.copytree(ROOT / "examples" / name, ladder.folder, dirs_exist_ok=True)


def shell(ladder, script):
    options = {"cwd": ladder.folder, "env": ladder.env, "stdin": subprocess.DEVNULL}
    return subprocess.run(script, shell=True, capture_output=True, text=True, **options)
