"""A sequence that is written once and kept on disk, so that its size does not matter."""

import pickle
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from ladder.support.files import MB

Item = TypeVar("Item")


class Spool(Generic[Item]):
    def __init__(self, is_shared: Callable[[object], bool] | None = None) -> None:
        """Values that many items share are kept in memory, and not written with each."""
        self._file = tempfile.SpooledTemporaryFile(4 * MB)  # noqa: SIM115
        self._ends = [0]
        shared: dict[int, Any] = {}

        class Writer(pickle.Pickler):
            def persistent_id(self, value: Any) -> int | None:
                if not (is_shared and is_shared(value)):
                    return None
                shared[id(value)] = value
                return id(value)

        class Reader(pickle.Unpickler):
            def persistent_load(self, name: int) -> Any:
                return shared[name]

        self._writer, self._reader = Writer if is_shared else pickle.Pickler, Reader

    def append(self, item: Item, *, may_share: bool = True) -> None:
        """Looking for shared values takes longer than writing a small item does."""
        self._file.seek(self._ends[-1])
        (self._writer if may_share else pickle.Pickler)(self._file).dump(item)
        self._ends.append(self._file.tell())

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> Item:
        self._file.seek(self._ends[index])
        item: Item = self._reader(self._file).load()
        return item

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))

    def close(self) -> None:
        self._file.close()
