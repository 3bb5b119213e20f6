"""Sorts a review sheet, picks a label from a dropdown, ticks a row and saves. Prints the list."""

import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.table import TableSortField

OK, NUMBER, ANSWER = 0, 1, 2
address = f"pipe,name=ladder{time.time_ns()};urp;"
quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
office = subprocess.Popen(["soffice", "--headless", f"--accept={address}"], **quiet)
here = uno.getComponentContext()
resolver = here.ServiceManager.createInstanceWithContext("com.sun.star.bridge.UnoUrlResolver", here)
for _ in range(600):
    try:
        there = resolver.resolve(f"uno:{address}StarOffice.ComponentContext")
        break
    except NoConnectException:
        time.sleep(0.1)
desktop = there.ServiceManager.createInstanceWithContext("com.sun.star.frame.Desktop", there)
book = desktop.loadComponentFromURL(Path(sys.argv[1]).resolve().as_uri(), "_blank", 0, ())
page = book.Sheets[0]
used = page.createCursor()
used.gotoEndOfUsedArea(True)
descending = TableSortField()
descending.Field, descending.IsAscending = NUMBER, False
by_number = uno.Any("[]com.sun.star.table.TableSortField", (descending,))
used.sort(
    (PropertyValue("SortFields", 0, by_number, 0), PropertyValue("ContainsHeader", 0, True, 0))
)
cell = page.getCellByPosition(ANSWER, 1)
(source,) = book.Sheets.getCellRangesByName(cell.Validation.Formula1)
offered = [label for (label,) in source.DataArray]
cell.String, page.getCellByPosition(OK, 2).String = offered[0], "yes"
book.store()
desktop.terminate()
office.wait()
print(*offered)
