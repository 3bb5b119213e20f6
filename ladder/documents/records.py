"""A file of records: CSV, JSON Lines, a JSON array, or a sheet of a workbook."""

import json
from collections.abc import Callable, Iterator, Set
from pathlib import Path
from typing import Any, Literal

from ladder.documents import tables
from ladder.documents.text_files import TextFile
from ladder.errors import UsageError
from ladder.support.data_files import column_name, parse_json
from ladder.support.files import MB
from ladder.support.plural import counted

Records = Iterator[tuple[str, dict[str, Any]]]  # each with its place in the file
MAX_INPUT_BYTES = 256 * MB
MAX_ROWS = 200_000
_MAX_ARRAY_BYTES = 64 * MB  # it cannot be read a line at a time


def require_few_enough(count: int, name: str) -> None:
    if count > MAX_ROWS:
        raise UsageError(f"{name} is over the limit of {MAX_ROWS:,} tasks. Split the batch.")


class RecordFile:
    def __init__(
        self,
        source: str,
        limit: int = MAX_INPUT_BYTES,
        *,
        sheet: str | None = None,
        sheet_with: str | None = None,
        encoding: str | None = None,
        say: Callable[[str], None] = lambda text: None,
    ) -> None:
        """Of a workbook, it reads `sheet`, or else the one that has the column `sheet_with`."""
        self._sheet_with = sheet_with
        self.letters: dict[str, str] = {}  # of a table's columns, once its records are asked for
        self._file, self._sheet, self._say = TextFile(source, limit, encoding), sheet, say
        self.name, self.delimiter = self._file.name, ""
        try:
            self.format = self._format(Path(source).suffix.lower())
        except UsageError:
            self.close()
            raise

    def _format(self, suffix: str) -> Literal["csv", "workbook", "lines", "array", "parquet"]:
        if suffix in (".numbers", ".pdf", ".docx", ".zip"):
            raise UsageError(
                f"{self.name} is in a format that is not read as a table. Save it as xlsx or CSV."
            )
        if suffix in (".xlsx", ".xlsm", *tables.OTHER_FORMATS):
            return "workbook"
        if self._sheet:
            raise UsageError(f"--sheet names a sheet of a workbook, and {self.name} is none.")
        if suffix == ".parquet":
            return "parquet"
        first = next(filter(str.strip, self._file.lines()), "").lstrip()
        is_json = suffix.endswith(("json", "jsonl"))
        if suffix in (".csv", ".tsv"):
            return "csv"
        if first[:1] == "[" and (is_json or first[1:200].lstrip()[:1] in ("", "{")):
            return "array"
        return "lines" if is_json or first[:1] == "{" else "csv"

    def records(self, wanted: Set[str], naming: tables.Naming = column_name) -> Records:
        """Columns keep their spelling. A table's header is the row that has all the `wanted`."""
        if self.format in ("lines", "array"):
            return self._json_lines() if self.format == "lines" else self._json_array()
        if self.format == "parquet":
            return self._parquet()
        if self.format == "csv":
            table, unit = tables.read(self._file, wanted, MAX_ROWS + 1, naming), "line"
        else:
            from ladder.documents import workbooks

            sheet = workbooks.Wanted(self._sheet, self._sheet_with)
            rows = workbooks.read(self._file.path, self.name, sheet, self._say)
            table, unit = tables.of_rows(self.name, rows, wanted, naming), "row"
        require_few_enough(table.size, self.name)
        self.delimiter = table.delimiter
        self.letters = dict(
            zip(table.headers, map(tables.column_letters, table.places), strict=True)
        )
        if table.title_rows:
            self._say(f"{self.name}: skipped {counted(table.title_rows, 'row')} above the header")
        if table.unnamed:
            self._say(f"{self.name}: left out {counted(table.unnamed, 'column')} with no header")
        return (
            (f"{self.name}, {unit} {number}", dict(zip(table.headers, row.values(), strict=True)))
            for number, row in table.rows
        )

    def close(self) -> None:
        self._file.close()

    def _parquet(self) -> Records:
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise UsageError(
                f"{self.name} needs the `parquet` extra: pip install 'quality-ladder[parquet]'."
            ) from None
        try:
            with pyarrow.parquet.ParquetFile(self._file.path) as file:
                require_few_enough(file.metadata.num_rows, self.name)
                groups = map(file.metadata.row_group, range(file.num_row_groups))
                size, number = sum(group.total_byte_size for group in groups), 0
                for rows in file.iter_batches(16):
                    if (size := size + rows.nbytes) > 2 * MAX_INPUT_BYTES:
                        raise UsageError(
                            f"{self.name} unpacks to over the limit of {MAX_INPUT_BYTES // MB} MB."
                        )
                    for row in json.loads(json.dumps(rows.to_pylist(), default=str)):
                        yield f"{self.name}, row {(number := number + 1)}", row
        except (pyarrow.ArrowException, OSError) as error:
            raise UsageError(f"{self.name} is damaged, or no Parquet file ({error}).") from None

    def _json_lines(self) -> Records:
        file = self._file
        # Counting is far quicker than validating, so a batch that is too long is refused at once.
        require_few_enough(sum(not line.isspace() for line in file.lines()), file.name)
        for number, line in enumerate(file.lines(), start=1):
            if line.isspace():
                continue
            place, line = f"{file.name}, line {number}", line.removesuffix("\n")
            data = None if line.strip() in ("[", "{") else parse_json(line, place)
            if not isinstance(data, dict):
                raise UsageError(
                    f"{place}: JSON Lines has one whole object on each line. `jq -c` writes that."
                )
            yield place, data

    def _json_array(self) -> Records:
        if self._file.path.stat().st_size > _MAX_ARRAY_BYTES:
            raise UsageError(
                f"{self.name} is over the limit of {_MAX_ARRAY_BYTES // MB} MB for a JSON array. "
                "`jq -c '.[]'` turns it into JSON Lines."
            )
        items = parse_json("".join(self._file.lines()), self.name)
        require_few_enough(len(items), self.name)
        for number, item in enumerate(items, start=1):
            if not isinstance(item, dict):
                raise UsageError(f"{self.name}, item {number}: each item should be an object.")
            yield f"{self.name}, item {number}", item
