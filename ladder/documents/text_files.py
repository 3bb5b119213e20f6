"""A text file that is too large to hold, read line by line and as often as needed."""

import codecs
import os
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO

from ladder.errors import UsageError
from ladder.support.files import MB, codec, not_text

_LONGEST_LINE = 100 * MB


class TextFile:
    def __init__(self, source: str, limit: int, encoding: str | None = None) -> None:
        """`source` is a path, or `-` for stdin."""
        self._encoding = encoding
        self.name = "stdin" if source == "-" else source
        self.path, self._limit = Path(source), limit
        self._copy: IO[bytes] | None = None
        try:
            if source == "-":
                if sys.stdin is None:
                    raise UsageError("stdin is closed. Pipe the text in, or name a file.")
                self._keep(sys.stdin.buffer)
            else:
                with self.path.open("rb") as file:
                    self._require_size(os.fstat(file.fileno()).st_size)
                    if not self.path.is_file():
                        self._keep(file)
        except OSError as error:
            raise UsageError(f"cannot read {source}: {error.strerror}. Check the path.") from error

    def lines(self) -> Iterator[str]:
        """Whichever line ending the file has, these end in "\\n"."""
        try:
            with self.path.open(encoding=codec(self._encoding)) as file:
                for line in iter(partial(file.readline, _LONGEST_LINE), ""):
                    if "\0" in line:
                        raise not_text(self.name, self._encoding, nul=True)
                    if len(line) == _LONGEST_LINE:
                        raise UsageError(
                            f"{self.name} has a line of over {_LONGEST_LINE // MB} MB."
                        )
                    yield line
        except UnicodeError as error:
            where = f"{self.name}, line {self._first_undecodable_line()}"
            raise not_text(where, self._encoding) from error

    def close(self) -> None:
        if self._copy:
            self._copy.close()

    def _keep(self, pipe: BinaryIO) -> None:
        """A pipe can be read only once."""
        self._copy = tempfile.NamedTemporaryFile(prefix="ladder-")  # noqa: SIM115
        while chunk := pipe.read(MB):
            self._copy.write(chunk)
            self._require_size(self._copy.tell())
        self._copy.flush()
        self.path = Path(self._copy.name)

    def _require_size(self, size: int) -> None:
        if size > self._limit:
            self.close()
            raise UsageError(
                f"{self.name} is over the limit of {self._limit / MB:g} MB. Split or shorten it."
            )

    def _first_undecodable_line(self) -> int:
        decoder, number = codecs.getincrementaldecoder(codec(self._encoding))(), 0
        with self.path.open("rb") as file:
            for line in file:
                number += 1
                try:
                    decoder.decode(line)
                except UnicodeError:
                    break
        return number
